"""Going live: the relay as a folder for a host, and a check of what is up."""
