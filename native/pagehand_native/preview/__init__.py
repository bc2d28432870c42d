"""A built site on loopback, with a relay of its own for an agent that uses one."""
