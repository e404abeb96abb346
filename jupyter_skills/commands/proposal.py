"""What a verb is about to do, so that a person can look at it first."""

from abc import ABC, abstractmethod

from jupyter_skills.commands.result import Result


class Proposal(ABC):
    """A plan with its two results. Carrying it out does what the preview showed, or raises."""

    gives_commands = True
    """Whether the results say what to type next. A page has buttons for that."""

    @property
    def is_needed(self) -> bool:
        """False if there is nothing to do."""
        return True

    @property
    def loss(self) -> str | None:
        """Says what work would be overwritten, which takes `force`."""
        return None

    @abstractmethod
    def preview(self) -> Result: ...

    @abstractmethod
    def carry_out(self, *, force: bool = False) -> Result: ...

    def following(self, result: Result) -> "Proposal | None":
        """What can be done next with the result of `carry_out`."""
        return None

    def result(self, *, dry_run: bool, force: bool = False) -> Result:
        """What the verb answers."""
        return self.preview() if dry_run else self.carry_out(force=force)
