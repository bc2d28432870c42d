"""What `build.py` runs: makes the files that ship to browsers, and the distribution."""
