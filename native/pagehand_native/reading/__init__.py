"""A site's folder as Markdown pages. All is kept but what is surely not content."""

from ._blocks import LINK, Block, escape, link_share, without_marker
from ._claims import Claims
from ._files import Files, Omissions, find_pages
from ._site import SitePage, read_pages, unread_text

__all__ = [
    "LINK",
    "Block",
    "Claims",
    "Files",
    "Omissions",
    "SitePage",
    "escape",
    "find_pages",
    "link_share",
    "read_pages",
    "unread_text",
    "without_marker",
]
