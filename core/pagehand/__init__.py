"""Python agents that run in a web page."""
