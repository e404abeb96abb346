"""Checking text that is not saved."""

import pytest

from jupyter_skills.authoring.check.check import check
from jupyter_skills.authoring.check.draft import check_draft
from tests.support import make_skill, manifest, write

TIDE = "/skills/project/tide"
DESCRIPTION = "Predicts the height of tides in a harbour."
CLEAN = manifest("tide", DESCRIPTION, entrypoint="index.ts")
FILES = {"index.ts": "export const a = 1;\n", "scripts/a.py": "", "scripts/a.sh": ""}


def facts(problems):
    return [(each.line, each.code, each.severity, each.message) for each in problems]


@pytest.mark.parametrize("configure", ["folder", "sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("SKILL.md", CLEAN, []),
        ("SKILL.md", "", ["no-frontmatter"]),
        ("SKILL.md", "\ufeff" + CLEAN, ["byte-order-mark"]),
        ("SKILL.md", CLEAN.replace("tide\n", "tides\n"), ["name-mismatch"]),
        ("SKILL.md", CLEAN + "潮 See [this](lost.md).\n", ["broken-link"]),
        ("index.ts", "\nimport { a } from './lost';\nexport const b = a;\n", ["import"]),
        ("index.ts", "\nexport const = ;\n", ["syntax"]),
        ("scripts/a.py", "\n\ndef (:\n", ["syntax"]),
        ("scripts/a.sh", "if true; then\n", ["syntax"]),
        ("references/new.md", "[A](b.md)\n", ["broken-link"]),
    ],
)
def test_a_draft_has_the_problems_that_check_finds_once_it_is_saved(
    configure, ws, name, text, codes
):
    folder = "/skills/personal/tide"
    for each, content in {"SKILL.md": CLEAN, **FILES}.items():
        ws.write(f"{folder}/{each}", content)
    history = len(ws.history())
    draft = check_draft(ws, f"{folder}/{name}", text)
    assert len(ws.history()) == history
    assert not check(ws, [folder]).problems

    ws.write(f"{folder}/{name}", text)
    saved = [each for each in check(ws, [folder]).problems if each.path.endswith(name)]
    assert facts(draft.problems) == facts(saved)
    assert [each.code for each in saved] == codes


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_fix_repairs_one_kind_of_problem(root, ws, line_end):
    write(root / "skills/tide", {"SKILL.md": manifest("tide").replace("\n", line_end)})
    text = "\n" + manifest("tides", DESCRIPTION, body="[A](b.md)\n")
    problems = check_draft(ws, f"{TIDE}/SKILL.md", text).problems
    assert {each.code: each.fixed for each in problems} == {
        "leading-blank": text.lstrip(),
        "name-mismatch": text.replace("name: tides", "name: tide"),
        "broken-link": None,
    }
    assert not (root / ".jupyter-skills").exists()


def test_a_draft_keeps_the_line_ends_that_a_save_would_keep(root, ws):
    make_skill(root / "skills", "tide", {"scripts/a.sh": "#!/bin/sh\r\necho 1\r\n"})
    [problem] = check_draft(ws, f"{TIDE}/scripts/a.sh", "#!/bin/sh\necho 2\n").problems
    assert (problem.code, problem.fixed) == ("shell-line-ends", None)


def test_the_size_of_a_manifest(root, ws):
    make_skill(root / "skills", "tide", FILES)
    size = check_draft(ws, f"{TIDE}/SKILL.md", manifest("tide", "潮汐 😀", body="a" * 400)).size
    assert (size.description_length, size.body_tokens) == (4, 100)
    assert check_draft(ws, f"{TIDE}/SKILL.md", "").size is None
    assert check_draft(ws, f"{TIDE}/index.ts", "").size is None


def test_a_draft_sees_what_lies_beside_its_skill(root, ws):
    make_skill(root / "skills", "tide")
    write(root / "skills", {"here.md": ""})
    text = manifest("tide", DESCRIPTION, body="[A](../here.md)\n\n[B](../lost.md)\n")
    [problem] = check_draft(ws, f"{TIDE}/SKILL.md", text).problems
    assert (problem.line, problem.code) == (7, "broken-link")


def test_a_linked_skill_is_no_rival_of_itself(root, ws):
    write(root, {"skills.yaml": "sources: {project: {path: skills}, linked: {path: linked}}"})
    folder = make_skill(root / "skills", "tide", description=DESCRIPTION)
    (root / "linked").mkdir()
    (root / "linked/tide").symlink_to(folder)
    text = manifest("tides", DESCRIPTION)
    drafts = [check_draft(ws, f"{top}/SKILL.md", text) for top in (TIDE, "/skills/linked/tide")]
    write(folder, {"SKILL.md": text})
    assert "name-mismatch" in [each.code for each in drafts[0].problems]
    assert facts(drafts[0].problems) == facts(drafts[1].problems) == facts(check(ws).problems)


def test_a_file_belongs_to_the_innermost_skill_or_to_none(root, ws):
    make_skill(make_skill(root / "skills", "tide"), "inner")
    write(root, {"AGENTS.md": "", "skills/README.md": ""})
    assert check_draft(ws, f"{TIDE}/inner/a.py", "").skill == "inner"
    assert check_draft(ws, "/skills/project/README.md", "") is None
    assert check_draft(ws, "/memory/AGENTS.md", "") is None
