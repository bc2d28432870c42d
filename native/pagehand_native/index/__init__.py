"""The indexer: from a folder of HTML to the files that `pagehand._search` reads."""

from ._build import BuiltIndex, build_index, open_site, whole_page

__all__ = ["BuiltIndex", "build_index", "open_site", "whole_page"]
