"""The calls of the tab Evals of a skill's page."""

from typing import Literal

from jupyter_skills.notebook.page.cards import Card, parse_verb, run_verb
from jupyter_skills.notebook.page.evals import Baseline, IterationRow, iteration_rows
from jupyter_skills.notebook.page.proposals import Outcome, ProposalView
from jupyter_skills.notebook.sidebar.registry import query
from jupyter_skills.notebook.sidebar.view import WorkspaceView


@query
def eval_history(view: WorkspaceView, path: str) -> list[IterationRow]:
    """List a skill's iterations, newest first."""
    return iteration_rows(view.workspace, view.workspace.find(path))


@query
def eval_card(view: WorkspaceView, path: str, iteration: int, against: int | None) -> Card:
    """Give an iteration, or what changed from the iteration `against` to it."""
    if against is None:
        return Card.of(run_verb(view.workspace, "eval", f"--show={iteration}", "--", path))
    return Card.of(run_verb(view.workspace, "compare", "--", path, str(against), str(iteration)))


@query
def propose_trials(
    view: WorkspaceView,
    path: str,
    action: Literal["eval", "resume", "tune"],
    model: str = "",
    baseline: Baseline = "none",
) -> ProposalView:
    """Say what an eval or a tuning would cost. This calls no model."""
    from jupyter_skills.notebook.page.spending import Spending

    words = ["tune"] if action == "tune" else ["eval", f"--baseline={baseline}"]
    words += ["--resume"] * (action == "resume") + [f"--model={model}"] * bool(model)
    args = parse_verb(*words, "--", path)
    spending = Spending(view.workspace, args, lambda progress: view.report(progress))
    return view.proposals.show(spending, keep_for=path if action == "tune" else None)


@query
def last_tuning(view: WorkspaceView, path: str) -> Outcome | None:
    """Give a skill's last tuning in this kernel, unless it has been saved or discarded."""
    return view.proposals.kept(path)


@query
def discard_tuning(view: WorkspaceView, path: str) -> None:
    """Forget a skill's last tuning."""
    view.proposals.discard(path)
