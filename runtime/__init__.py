"""Pyodide as Pagehand ships it. README.md says what is where."""
