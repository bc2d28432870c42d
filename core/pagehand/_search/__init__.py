"""Search over the index that `pagehand build` writes, from a folder or over HTTP."""

from ._excerpt import blocks_of
from ._index import Passage, SearchError
from ._site import Hit, Site, current_site, use_site

__all__ = ["Hit", "Passage", "SearchError", "Site", "blocks_of", "current_site", "use_site"]
