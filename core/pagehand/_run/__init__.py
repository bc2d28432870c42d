"""Doing a session's pending work. The session decides; this layer only acts."""
