"""`check --fix` changes what it must, and no other byte."""

import pytest

from tests.support import make_skill, manifest, write

BASE = "---\n# Ours.\nname: tide  # short\ndescription: Reads tides.\n"
BASE += "license:   MIT\n---\nBody. \n\n潮汐"
DESCRIPTION = "Reads tides."


def change(old, new):
    return BASE.replace(old, new)


def field(text):
    return change("license:", f"{text}license:")


REPAIRS = {
    "byte-order-mark": (f"\ufeff{BASE}", BASE),
    "leading-blank": (f"\n\n{BASE}", BASE),
    "no-final-newline": (BASE.partition("\nBody")[0], BASE.partition("Body")[0]),
    "unquoted-value": (
        change(DESCRIPTION, "It's for: ports"),
        change(DESCRIPTION, "'It''s for: ports'"),
    ),
    "comment-in-value": (change(DESCRIPTION, "Gauge #4."), change(DESCRIPTION, "'Gauge #4.'")),
    "invalid-value": (
        field("metadata:\n  at: 2026-02-30\n"),
        field("metadata:\n  at: '2026-02-30'\n"),
    ),
    "tools-list": (
        field("allowed-tools: [Read, 'Bash(tide:*)']  # ours\n"),
        field("allowed-tools: Read Bash(tide:*)  # ours\n"),
    ),
    "name-format": (change("tide  #", "Tide  #"), BASE),
    "name-mismatch": (change("tide  #", "tides  #"), BASE),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("code", REPAIRS)
def test_a_repair_leaves_every_other_byte(root, cli, code, newline):
    before, after = (text.replace("\n", newline).encode() for text in REPAIRS[code])
    file = root / "skills/tide/SKILL.md"
    write(file.parent, {file.name: before})
    report = cli("check --fix --strict --json")
    assert file.read_bytes() == after
    assert [fix["codes"] for fix in report["fixes"]] == [[code]]
    assert report["skills"][0]["stock"] == "loads"
    assert cli("check --fix --json")["fixes"] == []


def test_it_shows_the_diff_of_several_repairs_outside_a_workspace(tmp_path, cli):
    folder = tmp_path / "clone/tide"
    write(folder, {"skill.md": f"\ufeff{manifest('Tide')}", "a.sh": "echo a\r\n"})
    (folder / "a.sh").chmod(0o755)
    shown = cli(f"check {folder} --fix --strict")
    assert {"-name: Tide", "+name: tide"} <= set(shown.splitlines())
    assert "Fixed 4 problems" in shown
    assert {file.name: file.read_text() for file in folder.iterdir()} == {
        "SKILL.md": manifest("tide"),
        "a.sh": "echo a\n",
    }
    assert (folder / "a.sh").stat().st_mode & 0o111


def test_what_is_in_doubt_is_left_to_a_person(root, cli):
    files = {
        "skills/note/SKILL.md": manifest("note", "Reads tides. # check this"),
        "skills/tide/SKILL.md": manifest("tides", "Ebb.", entrypoint="a.js"),
        "skills/tide/a.js": "export const a = 1;\n",
    }
    write(root, files)
    imports = {"a.js": "export { a } from '@/skills/tides';\n"}
    make_skill(root / "skills", "user", imports, entrypoint="a.js")
    report = cli("check --fix --json")
    assert [p["code"] for p in report["problems"]] == ["comment-in-value", "name-mismatch"]
    assert {name: (root / name).read_text() for name in files} == files


def test_tools_in_one_string_stay_a_string(root, cli):
    text = field("allowed-tools: Bash(tide show *) Read\n")
    write(root, {"skills/tide/SKILL.md": text})
    assert cli("check --fix --json")["fixes"] == []
    assert (root / "skills/tide/SKILL.md").read_text() == text


def test_when_to_use_gets_its_end_back(root, ws, cli):
    write(root, {"skills/tide/SKILL.md": field("when_to_use: At gauge #4.\n")})
    assert ws.skills["tide"].when_to_use == "At gauge"
    cli("check --fix")
    assert ws.skills["tide"].when_to_use == "At gauge #4."


def test_a_deny_rule_holds(root, cli):
    cli("init")
    text = manifest("Tide")
    write(root, {"skills/shared/tide/SKILL.md": text})
    assert "not fixed: Writing /skills/shared/tide/SKILL.md is denied" in cli("check --fix")
    assert (root / "skills/shared/tide/SKILL.md").read_text() == text


def test_the_whole_fix_is_one_act(root, ws, cli):
    files = {"tide/SKILL.md": manifest("Tide"), "tide/a.sh": "a\r\n", "wind/a.sh": "a\r\n"}
    write(root / "skills", {**files, "wind/SKILL.md": manifest("wind")})
    cli("check --fix")
    acts = [change.act for change in ws.history()]
    assert acts == acts[:1] * 3
    cli("restore tide")
    now = [(root / "skills" / name).read_bytes().decode() for name in files]
    assert now == [manifest("Tide"), "a\r\n", "a\n"]


def test_a_list_of_tools_stays_if_one_has_a_space(root, cli):
    write(root, {"skills/tide/SKILL.md": field('allowed-tools: [Read, "Bash(git add:*)"]\n')})
    assert cli("check --fix --strict --json")["fixes"] == []
