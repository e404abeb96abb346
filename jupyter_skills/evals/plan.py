"""Which runs an eval is to make, on which two sides, and about what they will cost."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

from jupyter_skills.agent.reporting.estimate import estimate_tokens
from jupyter_skills.errors import ConflictError, DeniedError, LimitError, NotFoundError, SkillError
from jupyter_skills.evals import manifest, versions
from jupyter_skills.evals.records import Iterations
from jupyter_skills.evals.results import MEMORY, NO_SKILL, PREVIOUS, Kind, Trial
from jupyter_skills.evals.suite import EVALS, Query, Suite
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import paths
from jupyter_skills.sources.disk import folder_mode
from jupyter_skills.workspace import Workspace

MAX_RUNS = 5_000
QUERY_RUNS = 3
CASE_RUNS = 1
CASE_CALLS = 3
"""How many model calls an estimate takes a case to have, until a run of it has been counted."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """How to run trials. The verb `eval` documents each."""

    model: Any = None
    grader: Any = None
    runs: int | None = None
    jobs: int = 4
    threshold: float = 0.5
    steps: int = 6
    load: bool = False
    baseline: str = NO_SKILL
    output: str | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Options":
        """The options among a verb's arguments."""
        return cls(
            **{each.name: arguments[each.name] for each in fields(cls) if each.name in arguments}
        )


class Side(NamedTuple):
    """An overlay on which to run trials, and the skill's name there."""

    workspace: Workspace
    name: str


class Plan:
    """One eval's runs. Making it raises what is wrong, and runs and writes nothing."""

    def __init__(self, workspace: Workspace, skill: Skill, suite: Suite, options: Options) -> None:
        check_offered(workspace, skill, needs_listing=bool(suite.queries) or not options.load)
        if not (suite.queries or suite.cases):
            message = 'There is nothing to run. Put `[{"query": …, "should_trigger": true}]` in'
            message += " evals/triggers.json, or cases in evals/evals.json. `tune` drafts queries."
            raise NotFoundError(message, path=skill.home.location)
        self.workspace, self.skill, self.suite, self.options = workspace, skill, suite, options
        self.iterations = Iterations(workspace.root, skill, options.output)
        self.version = versions.current(skill)
        self.earlier = self._earlier()
        """The baseline, if that is an earlier version."""
        self.baseline = self.earlier.label if self.earlier else options.baseline
        self.runs = self._runs()
        self.side = side_of(workspace, skill, self.version.files, suite)
        self.baseline_side = self._baseline_side()

    @property
    def folder_mode(self) -> int:
        """The results hold the skill's files, so they are as private as any of those."""
        if self.workspace.sources[self.skill.source].scope == "user":
            return 0o700
        files = {**self.version.files, **self.suite.own_files}
        files = self.workspace.gate.guarded(self.skill.path, files, with_top=True)
        return reduce(and_, (folder_mode([file]) for file in files.values()), 0o777)

    def describe(self) -> str:
        """Say how many runs there will be, and why."""
        queries, cases, times = len(self.suite.queries), len(self.suite.cases), self.options.runs
        baseline = {NO_SKILL: "without", MEMORY: "as memory"}.get(self.baseline)
        sides = f", with the skill and {baseline}" if baseline else f", now and {self.baseline}"
        parts = []
        if queries:
            noun, both = "query" if queries == 1 else "queries", sides * bool(self.earlier)
            parts.append(f"{queries} {noun} × {times or QUERY_RUNS}{both}")
        if cases:
            parts.append(f"{cases} case{'s' * (cases != 1)} × {times or CASE_RUNS}{sides}")
        graded = len(self._model_graded(self.runs))
        grading = f" A model grades {graded} of them, in one call each." if graded else ""
        return f"Runs of the agent: {len(self.runs):,} ({'; '.join(parts)}).{grading}"

    def tokens(self, runs: Sequence[Trial]) -> int:
        """Estimate the tokens that making and grading these runs will send."""
        base, body = request_tokens(self.side, self.options), estimate_tokens(self.skill.body)
        total = len(self._model_graded(runs)) * (body + 1_000)
        counted, is_memory = self._counted(), self.baseline == MEMORY
        as_memory = request_tokens(self.baseline_side, self.options) if is_memory else 0
        for run in (run for run in runs if not run.has_finished):
            if run.is_query:
                total += query_tokens(self.suite.queries[run.index], base)
            else:
                prompt = self.suite.cases[run.index].prompt
                has_body = run.kind == "with_skill" or self.baseline != NO_SKILL
                request = base + body * has_body
                if is_memory and run.kind == "without_skill":
                    request = as_memory
                guess = CASE_CALLS * (request + estimate_tokens(prompt))
                total += round(counted.get(prompt) or guess)
        return total

    def added_tokens(self) -> tuple[int, int]:
        """Estimate what the skill and the baseline each add to a request that has neither."""
        sides = self._without(), self.side, self.baseline_side
        neither, skill, baseline = (request_tokens(side, self.options) for side in sides)
        return skill - neither, baseline - neither

    def _counted(self) -> dict[str, float | None]:
        """By its prompt, the tokens that a case took with the skill in the last iteration."""
        try:
            cases = self.iterations.get().results.cases
        except SkillError as error:
            _log.debug("No iteration informs the estimate: %s", error)
            return {}
        return {case.prompt: case.with_skill.tokens for case in cases}

    def _model_graded(self, runs: Sequence[Trial]) -> list[Trial]:
        cases = ((run, self.suite.cases[run.index]) for run in runs if not run.is_query)
        return [run for run, case in cases if any(a.kind == "text" for a in case.assertions)]

    def _earlier(self) -> versions.Version | None:
        baseline = self.options.baseline
        if baseline == PREVIOUS:
            return versions.previous(self.workspace, self.skill, self.version, self.iterations)
        return None if baseline in (NO_SKILL, MEMORY) else versions.at_ref(self.skill, baseline)

    def _runs(self) -> list[Trial]:
        queries: list[Kind] = ["trigger", "baseline_trigger"] if self.earlier else ["trigger"]
        cases: list[Kind] = ["with_skill", "without_skill"]
        groups = [
            (len(self.suite.queries), self.options.runs or QUERY_RUNS, queries),
            (len(self.suite.cases), self.options.runs or CASE_RUNS, cases),
        ]
        check_runs(sum(entries * times * len(kinds) for entries, times, kinds in groups))
        return [
            Trial(kind, index, number + 1)
            for entries, times, kinds in groups
            for index in range(entries)
            for number in range(times)
            for kind in kinds
        ]

    def _without(self) -> Side:
        return Side(self.side.workspace.with_overlay(hide=[self.skill.name]), self.skill.name)

    def _baseline_side(self) -> Side:
        skill, files = self.skill, self.version.files
        if self.earlier:
            earlier = dict.fromkeys(files) | dict(self.earlier.files)
            return side_of(self.workspace, skill, earlier, self.suite, self.earlier.label)
        if self.baseline == NO_SKILL:
            return self._without()
        if not self.suite.cases:
            message = "`--baseline memory` compares cases, and there are none. Put some in"
            raise NotFoundError(f"{message} evals/evals.json.", path=skill.home.location)
        # Its other files stay where they are, so that only the way to the text differs.
        has_more = len(files) > 1
        text = skill.body + f"\n\nThe files named above are in {skill.path}/.\n" * has_more
        changes = {f"{paths.MEMORY}/skill-{skill.home.folder_name}.md": File(text.encode())}
        if has_more:
            unlisted = manifest.not_offered(skill, files[skill.home.manifest].data)
            changes[skill.manifest_path] = File(unlisted)
        hide = [] if has_more else [skill.name]
        return Side(self.side.workspace.with_overlay(hide=hide, files=changes), skill.name)


def side_of(
    workspace: Workspace,
    skill: Skill,
    files: Mapping[str, File | None],
    suite: Suite,
    label: str = "now",
) -> Side:
    """An overlay in which a skill has these files, whatever is edited later, and no answers."""
    named = {**files, **dict.fromkeys(suite.hidden)}
    changes = {f"{skill.path}/{name}": file for name, file in named.items()}
    overlay = workspace.with_overlay(hide_parts=[EVALS], files=changes)
    for found in overlay.skills.values():
        if found.path == skill.path:
            return Side(overlay, found.name)
    raise SkillError(f"The skill does not load as it was ({label}).", path=skill.locate())


def request_tokens(side: Side, options: Options) -> int:
    """Estimate what each call of the main agent's model sends before the conversation."""
    with side.workspace.with_overlay() as workspace:
        workspace.model = workspace.agents.choose(options.model)
        request = workspace.agents.capture()
    texts = [text for _, text in request.system]
    return sum(map(estimate_tokens, [*texts, json.dumps(request.tools, default=str)]))


def query_tokens(query: Query, base: int) -> int:
    """Estimate what a run sends. A hit ends at the first reply, and a miss may look around."""
    return (1 if query.should_trigger else 2) * (base + estimate_tokens(query.text))


def check_runs(runs: int) -> None:
    if runs > MAX_RUNS:
        raise LimitError(f"This is past the limit of {MAX_RUNS:,} runs. Lower `--runs`.")


def check_offered(workspace: Workspace, skill: Skill, *, needs_listing: bool = True) -> None:
    """Every run would miss a skill that the agent is not offered."""
    if needs_listing and not skill.model_invocable:
        message = "`disable-model-invocation` keeps this skill from every model. Remove it, or"
        raise SkillError(f"{message} use `eval --only cases --load`.", path=skill.locate())
    seen = workspace.agent_view().catalog()
    if skill.path not in (each.path for each in seen.all):
        message = "A rule keeps agents from reading this skill. Change it in skills.yaml."
        raise DeniedError(message, path=skill.path)
    if winner := seen.shadowed_by(skill):
        message = f"{winner.path} has the same name, so the agent would get that. Rename one."
        raise ConflictError(message, path=skill.locate())
