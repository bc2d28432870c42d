"""The indexer: from a folder of HTML to the files that `pagehand._search` reads."""

from ._build import BuiltIndex, build_index, open_site
from ._editions import Stated, describe
from ._folders import name_by_content
from ._pages import IndexedPage

__all__ = [
    "BuiltIndex",
    "IndexedPage",
    "Stated",
    "build_index",
    "describe",
    "name_by_content",
    "open_site",
]
