"""The result of `compare`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from jupyter_skills.commands.evals import report
from jupyter_skills.commands.evals.progress import progress
from jupyter_skills.commands.evals.report import Bar, Block, Chart, Heading, Lines, Patch, Table
from jupyter_skills.commands.evals.sides import Column, SideBySide
from jupyter_skills.evals.comparison import Comparison, Flip
from jupyter_skills.evals.records import Iterations
from jupyter_skills.evals.results import plain


@dataclass(repr=False)
class Compared(report.EvalReport):
    """Two iterations. A gain is the second's over the first."""

    iterations: Iterations
    comparison: Comparison
    diff: str | None

    def json(self) -> dict[str, Any]:
        comparison = self.comparison
        return {
            "skill": comparison.new.results.skill,
            "iterations": [comparison.old.number, comparison.new.number],
            "gain": plain(comparison.gain),
            "trigger_gain": plain(comparison.trigger_gain),
            "changed": [asdict(flip) for flip in comparison.flips()],
            "diff": self.diff,
            "notes": [*self._cautions(), *self._notes()],
        }

    def blocks(self) -> Iterator[Block]:
        comparison = self.comparison
        old, new = comparison.old, comparison.new
        yield Heading(f"{new.results.skill}, from iteration {old.number} to {new.number}")
        if self.diff is None:
            yield Lines(["The skill's change is not known, as format 1 did not keep its files."])
        else:
            yield Patch(self.diff) if self.diff else Lines(["The skill is the same in both."])
        yield Lines(self._cautions())
        gains = [
            ("Gain in pass rate", comparison.case_gain, ("case", "cases"), comparison.cases),
            (
                "Gain in triggering",
                comparison.trigger_gain,
                ("query", "queries"),
                comparison.queries,
            ),
        ]
        for label, gain, nouns, shared in gains:
            if shared:
                yield Chart([Bar(label, gain)])
                yield Lines([report.verdict(gain, *nouns)])
        if flips := comparison.flips():
            yield Table(["Flipped", "Query or case", "What changed"], [*map(_row, flips)])
        else:
            has_shared = comparison.cases or comparison.queries
            yield Lines(["Nothing flipped." if has_shared else "They share no query or case."])
        columns = [
            (Column(old, before, "with_skill"), Column(new, after, "with_skill"))
            for before, after in comparison.cases
        ]
        yield SideBySide((f"Iteration {old.number}", f"Iteration {new.number}"), columns)
        yield from progress(self.iterations, max(old, new, key=lambda each: each.number))
        yield Lines([*self._notes(), report.METHOD])

    def _cautions(self) -> list[str]:
        """What else may have caused the gain. It is read before the gain."""
        comparison = self.comparison
        causes = [str(each) for each in comparison.differences if each.confounds]
        if ids := ", ".join(comparison.expecting_otherwise):
            causes.append(f"The expected output changed, in these cases: {ids}.")
        lead = "Something else differs, so a gain or a loss may not come from the skill."
        return [lead, *causes] if causes else []

    def _notes(self) -> list[str]:
        old, new = self.comparison.old.results, self.comparison.new.results
        notes = [str(each) for each in self.comparison.differences if not each.confounds]
        if not (old.setup and new.setup):
            notes.append("Format 1 did not keep the options or the workspace, which may differ.")
        if unshared := self.comparison.unshared_assertions:
            notes.append(f"Assertions that only one of them has are left out: {unshared}.")
        if unshared := self.comparison.unshared:
            notes.append(f"Queries and cases that only one of them has are left out: {unshared}.")
        return notes + ["The replies were scripted."] * (old.scripted or new.scripted)


def _row(flip: Flip) -> list[str]:
    if flip.kind == "query":
        change = f"Right in {flip.before:.0%} of its runs, and then in {flip.after:.0%}"
        return ["better" if flip.after > flip.before else "WORSE", report.line(flip.text), change]
    changes = [*(f"Now fails: {t}" for t in flip.broken), *(f"Now holds: {t}" for t in flip.fixed)]
    way = "both ways" if flip.fixed and flip.broken else "better" if flip.fixed else "WORSE"
    return [way, f"{flip.id}: {report.line(flip.text)}", "; ".join(changes)]
