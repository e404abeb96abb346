"""Splits a trigger set into the parts for training, validation and the final test."""

from collections.abc import Sequence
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
        raise SkillError(f"{message} trigger the skill, and near misses that should not.")
    parts = Parts([], [], [])
    training = parts.training if trains else parts.validation
    has_test = len(queries) >= QUERIES_FOR_A_TEST and min(len(wanted), len(unwanted)) >= 3
    hands = [training, parts.validation, *[parts.test] * has_test]
    for kind in (wanted, unwanted):
        for place, query in enumerate(kind):
            hands[place % len(hands)].append(query)
    return parts
