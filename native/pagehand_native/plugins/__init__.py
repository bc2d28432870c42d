"""Pagehand inside other programs: MkDocs, Sphinx and pytest."""
