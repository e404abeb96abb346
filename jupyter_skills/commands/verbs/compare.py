"""Show what changed from one iteration of `eval` to another: the skill, the gain and what flipped.

It reads the kept results, and calls no model.
"""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help="a skill's name, path or folder")
    add("old", nargs="?", metavar="ITERATION", help="default: the one before the last")
    add("new", nargs="?", metavar="ITERATION", help="default: the last")
    add("-o", "--output", metavar="FOLDER", help="where `eval -o` kept the iterations")
    add("--html", metavar="FILE", help="also write the result as one page")


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.commands.evals.compared import Compared
    from jupyter_skills.evals.comparison import Comparison
    from jupyter_skills.evals.records import Iterations

    wider, skill = mounted_skill(workspace, args.name)
    iterations = Iterations(wider.root, skill, args.output)
    comparison = Comparison.of(iterations, [name for name in (args.old, args.new) if name])
    result = Compared(iterations, comparison, comparison.diff())
    if args.html:
        numbers = f"{comparison.old.number} and {comparison.new.number}"
        result.save_page(args.html, f"{skill.name}, iterations {numbers}")
    return result
