"""One module for each `pagehand` command: a docstring, `add_arguments` and `run`."""
