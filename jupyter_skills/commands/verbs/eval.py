"""Measure on the real agent whether a skill triggers when it should, and whether it helps.

It runs the trigger sets and the cases in the skill's evals/, and keeps the results as an iteration.
What a run writes is thrown away. This calls the model, so `--dry-run` first says what it will cost.
"""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.evals.running import Forecast, add_trial_options
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add_trial_options(parser, runs="3 of a query, 1 of each side of a case")
    add = parser.add_argument
    add("--baseline", default="none", help="none (the default), previous, memory, or a git ref")
    add("--only", choices=("triggers", "cases"))
    add("--grader", metavar="MODEL", help="default: the agent's model")
    add("--load", action="store_true", help="load the skill for cases, so it need not be found")
    add("-o", "--output", metavar="FOLDER", help="default: .jupyter-skills/evals/NAME")
    add("--html", metavar="FILE", help="also write the result as one page")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--resume", action="store_true", help="go on with the last iteration")
    add("--show", nargs="?", const="", metavar="ITERATION", help="run nothing, and show the last")


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.commands.evals.evaluated import Evaluated
    from jupyter_skills.evals.plan import Options, Plan
    from jupyter_skills.evals.records import Iterations
    from jupyter_skills.evals.suite import read_suite

    wider, skill = mounted_skill(workspace, args.name)
    iterations = Iterations(wider.root, skill, args.output)
    if args.show is not None:
        iteration = iterations.get(args.show)
        iteration.results  # noqa: B018 (reports a damaged one)
    else:
        from jupyter_skills.evals.evaluation import Evaluation

        suite = read_suite(skill, args.file)
        if args.only:
            (suite.cases if args.only == "triggers" else suite.queries).clear()
        plan = Plan(wider, skill, suite, Options.of(vars(args)))
        resumed = Evaluation(plan, resume=True) if args.resume else None
        due = resumed.due if resumed else plan.runs
        words = plan.describe() + f" Still to make or grade: {len(due):,}." * args.resume
        if args.dry_run:
            return Forecast.of(words, len(due), plan.tokens(due))
        evaluation = resumed or Evaluation(plan)
        with args.progress(words, len(due)) as progress:
            iteration = evaluation.run(progress)
        workspace.notify()  # a skill's page lists the iterations
    result = Evaluated(iterations, iteration)
    if args.html:
        result.save_page(args.html, f"{skill.name}, iteration {iteration.number}")
    return result
