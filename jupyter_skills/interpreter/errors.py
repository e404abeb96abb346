"""How importing and calling a skill can fail."""

from jupyter_skills.errors import SkillError


class SkillImportError(SkillError):
    """An entrypoint, or something that it imports, cannot be had."""


class SkillSyntaxError(SkillError):
    """A module does not parse."""


class ScriptError(SkillError):
    """A skill's code, or a cell of JavaScript, threw an error."""


class NoExportError(SkillError, AttributeError):
    """A skill exports nothing of that name."""


class ConversionError(SkillError, TypeError):
    """A value cannot pass between Python and JavaScript unchanged."""
