"""Search over the index that `pagehand build` writes, from a folder or over HTTP."""

from ._editions import Edition
from ._index import Passage, SearchError
from ._markdown import plain_text
from ._question import is_small_talk
from ._site import Hit, Site, both_ends, current_site, use_site

__all__ = [
    "Edition",
    "Hit",
    "Passage",
    "SearchError",
    "Site",
    "both_ends",
    "current_site",
    "is_small_talk",
    "plain_text",
    "use_site",
]
