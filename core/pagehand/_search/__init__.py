"""Search over the index that `pagehand build` writes, from a folder or over HTTP."""

from ._index import Passage, SearchError
from ._markdown import plain_text
from ._site import Hit, Site, current_site, use_site

__all__ = ["Hit", "Passage", "SearchError", "Site", "current_site", "plain_text", "use_site"]
