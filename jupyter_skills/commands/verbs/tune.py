"""Find a description that triggers a skill when it should, and only then.

It tries your candidates, or those that a model proposes, on the skill's trigger set. With no
trigger set, it drafts one. It first says what it will cost, and changes nothing without `--apply`.
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.evals.running import Forecast, add_trial_options
from jupyter_skills.commands.result import Result
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.commands.evals.tuned import Drafted, Tuned

ROUNDS, MAX_ROUNDS = 3, 50


def configure(parser: ArgumentParser) -> None:
    add_trial_options(parser, runs="3 of a query")
    add = parser.add_argument
    add("--candidate", nargs="+", action="extend", default=[], metavar="TEXT", help="one to try")
    add("--rounds", type=_rounds, help="how many a model proposes: 3, or with `--candidate` none")
    add("--proposer", metavar="MODEL", help="default: the agent's model")
    add("--apply", action="store_true", help="write the best description, or the draft")
    parser.set_defaults(on_command_line=False)


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.commands.evals.tuned import Tuned
    from jupyter_skills.evals.plan import Options
    from jupyter_skills.evals.suite import read_suite
    from jupyter_skills.evals.tuning.tuner import Tuner

    wider, skill = mounted_skill(workspace, args.name)
    suite = read_suite(skill, args.file)
    if not suite.triggers:
        return _draft(wider, skill, args)
    if args.apply:
        wider.gate.permit(skill.manifest_path)
    rounds = args.rounds if args.rounds is not None else 0 if args.candidate else ROUNDS
    tuner = Tuner(wider, skill, suite, Options.of(vars(args)), args.candidate, rounds)
    if not args.dry_run:
        wider.agents.check_model(args.model)
    forecast = Forecast.of(tuner.describe(), tuner.runs, tuner.tokens())
    if args.dry_run:
        return forecast
    with args.progress(forecast.message, tuner.runs) as progress:
        result = Tuned(tuner.run(args.proposer, progress), tuner)
    return _finish(result, args)


def _draft(workspace: Workspace, skill: Skill, args: Namespace) -> Result:
    from jupyter_skills.commands.evals.tuned import Drafted
    from jupyter_skills.evals.saving import save_queries
    from jupyter_skills.evals.suite import TRIGGERS
    from jupyter_skills.evals.tuning import proposer
    from jupyter_skills.evals.tuning.neighbours import neighbours_of

    if args.apply:
        workspace.gate.permit(f"{skill.path}/{TRIGGERS}")
    neighbours = neighbours_of(workspace, skill)
    words = "There is no trigger set, so a model drafts one, in one call."
    forecast = Forecast.of(words, 0, proposer.draft_tokens(skill, neighbours))
    if args.dry_run:
        return forecast
    model = workspace.agents.check_model(args.proposer or args.model)
    with args.progress(forecast.message, 0):
        entries = proposer.draft(model, skill, neighbours)
    result = Drafted(skill.name, entries, partial(save_queries, workspace, skill, entries))
    return _finish(result, args)


def _finish(result: "Tuned | Drafted", args: Namespace) -> Result:
    if args.on_command_line:
        result.how_to_apply = result.ON_THE_COMMAND_LINE
    return result.apply() if args.apply else result


def _rounds(text: str) -> float:
    return 0 if text == "0" else positive(int, MAX_ROUNDS)(text)
