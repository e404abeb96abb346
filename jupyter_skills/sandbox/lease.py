"""The use of one sandbox: a command is given what it needs, run, and explained."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from jupyter_skills.cancel import Cancelled
from jupyter_skills.config import SandboxConfig
from jupyter_skills.errors import SkillError
from jupyter_skills.sandbox.base import CommandOutcome, Sandbox
from jupyter_skills.sandbox.environments import Environments
from jupyter_skills.sandbox.preparation import Preparation
from jupyter_skills.sandbox.run import Command, Status
from jupyter_skills.sandbox.shell.builder import CommandBuilder
from jupyter_skills.sandbox.shell.locator import SkillLocator
from jupyter_skills.skill.model import Skill


@dataclass
class Lease:
    """One sandbox, for one tenant alone until it is given back."""

    sandbox: Sandbox
    config: SandboxConfig
    status: Status
    environments: Environments

    def builder(self, locator: SkillLocator, work: Collection[str]) -> CommandBuilder:
        """What completes a command for this sandbox, whose work folder has the files `work`."""
        return CommandBuilder(locator, work, self.sandbox.base)

    def run(self, skills: Sequence[Skill], command: Command) -> CommandOutcome:
        """Build what the command's scripts declare, and run it among copies of `skills`."""
        preparation = Preparation(self.sandbox, self.environments, command)
        try:
            command = preparation.command()
        except Cancelled:
            raise SkillError("Interrupted before the command began.") from None
        outcome = self.sandbox.run([*skills, *command.plugins], command, self.config, self.status)
        outcome.run.notes += dict.fromkeys(preparation.notes)
        for path, reason in self.sandbox.mirror.skipped.items():
            if len(skills) == 1 or outcome.run.exit_code:
                outcome.run.notes.append(f"{path} is not in the sandbox. {reason}")
        return outcome
