"""What never reaches a browser: the command line, site build, indexer, relay and terminal."""
