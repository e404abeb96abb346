"""Save an agent's run as a case of a skill, or its prompt as a query, for `eval` to run."""

from argparse import ArgumentParser, Namespace

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import NotFoundError
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help="the skill's name")
    add("variable", nargs="?", help="one that holds a trace; default: the last cell's run")
    add("--assert", dest="texts", action="append", default=[], metavar="TEXT", help="for a grader")
    add("--contains", action="append", default=[], metavar="TEXT", help="what the answer must hold")
    add("--trigger", choices=("yes", "no"), help="save a query that should trigger, or should not")


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.agent.reporting.trace import Trace
    from jupyter_skills.evals.saving import save_case, save_queries
    from jupyter_skills.notebook.runs import kernel_runs

    shell, skill = InteractiveShell.instance(), workspace.find(args.name)
    trace = shell.user_ns.get(args.variable) if args.variable else kernel_runs(shell).last
    if not isinstance(trace, Trace):
        lack = f"`{args.variable}` holds no trace" if args.variable else "No agent has run yet"
        raise NotFoundError(f"{lack}. Run a `%%skill_agent` cell first.")
    assertions = [*args.texts, *({"contains": text} for text in args.contains)]
    if args.trigger and assertions:
        raise UsageError("A query has no assertions. Give `--trigger` or assertions.")
    if args.trigger:
        entry = {"query": trace.prompt, "should_trigger": args.trigger == "yes"}
        change = save_queries(workspace, skill, [entry])
    else:
        change = save_case(workspace, skill, trace, assertions)
    saved = "Saved." if change.status == "applied" else "It is saved once this is approved."
    return Changes.of(saved, [change])
