"""Save an agent's run as a case of a skill, or its prompt as a query, for `eval` to run."""

from argparse import ArgumentParser, Namespace

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.agent.specs import MAIN
from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help="the skill's name")
    add("variable", nargs="?", help="one that holds a trace; default: the last cell's run")
    add("--assert", dest="texts", action="append", default=[], metavar="TEXT", help="for a grader")
    add("--contains", action="append", default=[], metavar="TEXT", help="what the answer must hold")
    add("--trigger", choices=("yes", "no"), help="save a query that should trigger, or should not")
    add("--alone", action="store_true", help="save a follow-up without the turns before it")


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
    if trace.is_follow_up and not args.alone:
        raise SkillError(
            "This run followed earlier turns, which `eval` would not have. Run the whole request"
            " with `%%skill_agent --new`, or add `--alone` if its prompt needs none of them."
        )
    if args.trigger:
        entry = {"query": trace.prompt, "should_trigger": args.trigger == "yes"}
        changes = [save_queries(workspace, skill, [entry])]
    else:
        changes = save_case(workspace, skill, trace, assertions)
    is_saved = all(change.status == "applied" for change in changes)
    words = ["Saved." if is_saved else "It is saved once this is approved."]
    if trace.agent != MAIN:
        words.append(f"The run was {trace.agent}'s, but `eval` sends the prompt to the main agent.")
    if skill.name in trace.loaded and not args.trigger:
        words.append("The run had the skill loaded, which `eval` does only with `--load`.")
    return Changes.of(" ".join(words), changes)
