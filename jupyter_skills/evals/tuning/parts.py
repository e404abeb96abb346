"""Splits a trigger set into the parts for training, validation and the final test."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jupyter_skills.errors import SkillError
from jupyter_skills.evals.suite import Query
from jupyter_skills.skill.files import File

QUERIES_FOR_A_TEST = 20
"""With fewer, no part is held back for the final figure."""


class Parts(NamedTuple):
    training: list[Query]
    """What the proposer learns from."""
    validation: list[Query]
    """What the best description is chosen on."""
    test: list[Query]
    """What its score is reported from."""


def split(queries: Sequence[Query], *, trains: bool) -> Parts:
    """Deal out each kind of query evenly. The same queries give the same parts, in any order."""
    ordered = sorted(queries, key=lambda query: File(query.text.encode()).version)
    wanted, unwanted = ([q for q in ordered if q.should_trigger == s] for s in (True, False))
    if len(wanted) < 1 + trains or len(unwanted) < 1 + trains:
        message = f"Tuning needs at least {1 + trains} of each kind of query: those that should"
        raise SkillError(
            f"{message} trigger the skill, and near misses that should not."
            " Add them to the skill's evals/triggers.json."
        )
    parts = Parts([], [], [])
    training = parts.training if trains else parts.validation
    has_test = len(queries) >= QUERIES_FOR_A_TEST and min(len(wanted), len(unwanted)) >= 3
    hands = [training, parts.validation, *[parts.test] * has_test]
    for kind in (wanted, unwanted):
        for place, query in enumerate(kind):
            hands[place % len(hands)].append(query)
    return parts


def with_failures_to_learn_from(parts: Parts, passed: Mapping[str, bool | None]) -> Parts:
    """If only validation queries fail, swap half of those for training queries of their kind."""
    if any(passed[query.text] is False for query in parts.training):
        return parts
    training, validation = list(parts.training), list(parts.validation)
    spare = [query for query in training if passed[query.text]]
    for failing in [query for query in validation if passed[query.text] is False][::2]:
        if other := next((q for q in spare if q.should_trigger == failing.should_trigger), None):
            spare.remove(other)
            training[training.index(other)], validation[validation.index(failing)] = failing, other
    return Parts(training, validation, parts.test)
