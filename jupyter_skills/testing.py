"""Testing a skill on the real agent, with no key and no network."""

from jupyter_skills.agent.scripted import ScriptedModel, call

__all__ = ["ScriptedModel", "call"]
