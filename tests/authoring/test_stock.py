"""The verdict on stock Deep Agents, held against its real loader."""

import random

import pytest
import skills_ref
from deepagents.backends import FilesystemBackend
from deepagents.middleware.skills import SkillsMiddleware

from jupyter_skills.authoring.check.check import check
from tests.support import make_skill, manifest, write

CLEAN = manifest("tide")
DESCRIPTIONS = [
    *(
        "Use for: harbours",
        "Gauge #4 daily.",
        "High --- low.",
        ">\n  One\n  two.",
        "|\n  One\n  two.",
    ),
    *("One\n  two.", "", "yes", "1.10", "[a, b]", "'Quoted: fine'", '"A \\u00e9"', "A\tB", "潮汐"),
    *("x" * 1100, "!loud words", "*star", "@you", "null"),
]
FIELDS = [
    *("", "license:\n", "license: 2.0\n", "compatibility: Linux\n", "hooks:\n  a: [1]\n"),
    *("metadata:\n  version: 1.10\n", "metadata:\n  draft: no\n", "metadata:\n  at: 2026-02-30\n"),
    *("metadata: {coast: north}\n", "metadata:\n  a: [1]\n", "metadata: text\n"),
    *("metadata:\n  a: b\n", "metadata:\n  no: b\n", "metadata:\n  b: Null\n", "license: NULL\n"),
    *("allowed-tools: [Read, Bash]\n", "allowed-tools: Read, Bash\n", "allowed-tools: Bash(a *)\n"),
]
SAVED = [
    *(str.encode, str.encode, lambda text: text.replace("\n", "\r\n").encode()),
    *(lambda text: text.encode("utf-8-sig"), lambda text: text.encode("utf-16")),
    *(lambda text: f"\n{text}".encode(), lambda text: text.partition("\nBody")[0].encode()),
]


def stock_verdict(root, skill):
    """Ask the real loader, and compare its answer with what the author meant."""
    loader = SkillsMiddleware(
        backend=FilesystemBackend(root, virtual_mode=True), sources=["/skills/"]
    )
    try:
        [seen] = loader.before_agent({}, None, {})["skills_metadata"]
    except ValueError:  # it found none, or it failed on a value
        return "drops"
    meant = skill and {
        "name": skill.name,
        "description": skill.description,
        "license": skill.license,
        "compatibility": skill.compatibility,
        "allowed_tools": list(skill.allowed_tools),
        "metadata": skill.metadata,
    }
    is_whole = meant and not any(problem.code == "comment-in-value" for problem in skill.problems)
    return "loads" if is_whole and meant.items() <= seen.items() else "alters"


def assert_agreement(root, ws):
    [report] = check(ws).reports
    assert report.stock == stock_verdict(root, next(iter(ws.skills.values()), None)), report
    assert report.stock == "loads" or report.problems
    return report.stock


def test_on_files_as_authors_write_them(root, ws):
    choose = random.Random(0).choice
    cases = [(text, "", str.encode) for text in DESCRIPTIONS]
    cases += [("Tides.", field, str.encode) for field in FIELDS]
    cases += [(choose(DESCRIPTIONS), choose(FIELDS), choose(SAVED)) for _ in range(150)]
    verdicts = set()
    for description, field, save in cases:
        text = f"---\nname: tide\ndescription: {description}\n{field}---\nBody.\n"
        write(root, {"skills/tide/SKILL.md": save(text)})
        verdicts.add(assert_agreement(root, ws))
    assert verdicts == {"loads", "alters", "drops"}


@pytest.mark.parametrize(
    "field",
    [
        *(
            field
            for field in FIELDS
            if not field.startswith(("metadata: text", "metadata:\n  a: ["))
        ),
        *("allowed-tools:\n  - Read\n", "allowed-tools: []\n", "metadata: {}\n"),
        *("license: &a MIT\n", "license: !!str MIT\n", "license: A\nlicense: B\n"),
        *("when_to_use: At sea.\n", f"compatibility: {'x' * 501}\n"),
    ],
    ids=lambda field: field[:30],
)
def test_the_verdict_on_the_specification_is_the_reference_validators(root, ws, field):
    write(root, {"skills/tide/SKILL.md": CLEAN.replace("---\nBody", f"{field}---\nBody")})
    [report] = check(ws).reports
    assert report.meets_spec == (not skills_ref.validate(root / "skills/tide"))
    assert report.meets_spec or report.problems


@pytest.mark.parametrize("path", ["tide/skill.md", "sea/tide/SKILL.md", "SKILL.md"])
def test_on_files_that_it_never_finds(root, ws, path):
    write(root / "skills", {path: CLEAN})
    assert assert_agreement(root, ws) == "drops"


def test_on_a_linked_skill(root, ws, tmp_path):
    (root / "skills").mkdir()
    (root / "skills/tide").symlink_to(make_skill(tmp_path, "tide"))
    assert assert_agreement(root, ws) == "drops"
