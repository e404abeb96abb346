"""How JavaScript reaches a Python entrypoint: in the kernel for a person, never for an agent."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from jupyter_skills.interpreter.errors import ConversionError
from jupyter_skills.interpreter.module import SkillModule
from jupyter_skills.sandbox.guest import call
from jupyter_skills.sandbox.guest.values import CodecError
from jupyter_skills.skill.model import Skill


class CallResult(NamedTuple):
    encoded: str
    output: str = ""
    """What the Python printed, if that has not been shown."""


class PythonRunner(Protocol):
    """Runs the two functions of `sandbox/guest/call.py` on a skill's entrypoint, somewhere."""

    def describe(self, skill: Skill) -> CallResult: ...

    def call(self, skill: Skill, function: str, arguments: str) -> CallResult: ...


class LocalPython:
    """Runs Python in this process, by way of an import, so that the guard applies."""

    def __init__(self, import_skill: Callable[[str], SkillModule]) -> None:
        self._import_skill = import_skill

    def describe(self, skill: Skill) -> CallResult:
        return CallResult(call.describe(self._import_skill(skill.name).__link__.everything()))

    def call(self, skill: Skill, function: str, arguments: str) -> CallResult:
        found = getattr(self._import_skill(skill.name), function)
        try:
            return CallResult(call.call(found, arguments))
        except CodecError as error:
            raise ConversionError(str(error), path=skill.locate(skill.entrypoint)) from None
