"""Test an agent with no network."""

from ._scripted import ScriptedModel, call

__all__ = ["ScriptedModel", "call"]
