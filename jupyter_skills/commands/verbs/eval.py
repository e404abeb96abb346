"""Measure on the real agent whether a skill is taken when it should be, and whether it helps.

It runs the trigger sets and the cases in the skill's evals/, each run in a throw-away copy of the
workspace. This calls the model, so `--dry-run` first says how often.
"""

import sys
from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.result import Message, Result
from jupyter_skills.workspace import Workspace

MAX_JOBS = 32


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help="a skill's name, path or folder")
    add("--file", action="append", default=[], help="in place of those in evals/; may be repeated")
    add("--only", choices=("triggers", "cases"))
    add("--runs", type=positive(int), help="default: 3 of a query, 1 of each side of a case")
    add("--jobs", type=positive(int, MAX_JOBS), default=4, help="how many run at once (4)")
    add("--threshold", type=positive(float, 1), default=0.5, help="the rate that triggers (0.5)")
    add("--model", help="in place of the workspace's")
    add("--grader", metavar="MODEL", help="default: the agent's model")
    add("--load", action="store_true", help="load the skill for cases, so it need not be found")
    add("-o", "--output", metavar="FOLDER", help="default: .jupyter-skills/evals/NAME")
    add("--dry-run", action="store_true", help="only say how many runs it would make")


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.evals.plan import Plan
    from jupyter_skills.evals.suite import read_suite

    with mounted_skill(workspace, args.name) as (wider, skill):
        suite = read_suite(skill, args.file)
        if args.only:
            (suite.cases if args.only == "triggers" else suite.queries).clear()
        plan = Plan.of(wider, skill, suite, args.runs)
        if args.dry_run:
            return Message(plan.describe())

        from tqdm import tqdm

        from jupyter_skills.commands.evaluated import Evaluated
        from jupyter_skills.evals.evaluation import Evaluation, Options

        options = Options(
            args.model, args.grader, args.jobs, args.threshold, args.load, args.output
        )
        evaluation = Evaluation(wider, plan, options)
        # A cell shows standard error as if it were a fault, and a pipe wants only the result.
        stream = sys.stderr if hasattr(sys.stdout, "buffer") else sys.stdout
        print(plan.describe(), file=stream, flush=True)
        with tqdm(total=len(plan.runs), unit="run", file=stream, ncols=72) as bar:
            return Evaluated(evaluation.run(bar.update))
