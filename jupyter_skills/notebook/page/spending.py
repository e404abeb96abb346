"""The runs of a page that cost money: `eval` and `tune`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from jupyter_skills.agent.models import describe
from jupyter_skills.commands.evals.running import Forecast
from jupyter_skills.commands.evals.tuned import Drafted, Tuned
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Message, Result
from jupyter_skills.errors import ConflictError
from jupyter_skills.notebook.sidebar.protocol import CallProgress
from jupyter_skills.workspace import Workspace


class Spending(Proposal):
    """A command that calls a model. It runs only at the cost, and on the model, that it named."""

    def __init__(
        self, workspace: Workspace, args: Namespace, report: Callable[[CallProgress], None]
    ) -> None:
        self._workspace, self._args, self._report = workspace, args, report
        self._forecast = self._estimate()

    def preview(self) -> Result:
        return Message(self._forecast)

    def carry_out(self, *, force: bool = False) -> Result:
        if (now := self._estimate()) != self._forecast:
            raise ConflictError(f"The cost has changed, so nothing was run. {now}")
        return self._run(progress=self._progress)

    def following(self, result: Result) -> Proposal | None:
        if isinstance(result, Tuned | Drafted) and result.can_apply:
            result.how_to_apply = ""
            return Applying(result)
        return None

    def _estimate(self) -> str:
        agents = self._workspace.agents
        forecast = self._run(dry_run=True)
        assert isinstance(forecast, Forecast)
        model = describe(agents.check_model(self._args.model))
        return f"{forecast.message} The model is {model}."

    def _run(self, **changed: object) -> Result:
        result: Result = self._args.run(self._workspace, Namespace(**vars(self._args) | changed))
        return result

    @contextmanager
    def _progress(self, plan: str, runs: int) -> Iterator[Callable[[], object]]:
        done = count(1)
        self._report(CallProgress(done=0, total=runs))
        yield lambda: self._report(CallProgress(done=next(done), total=runs))


@dataclass
class Applying(Proposal):
    """Writes what `tune` found, with no further run."""

    tuned: Tuned | Drafted

    def preview(self) -> Result:
        return self.tuned

    def carry_out(self, *, force: bool = False) -> Result:
        return self.tuned.apply()
