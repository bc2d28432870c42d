"""Builds SITE/pagehand/: the widget, the Python runtime, the owner's agent and the index."""

from pagehand_native.site.build import Build, build_site

__all__ = ["Build", "build_site"]
