"""What `check` finds, and what it leaves alone."""

import re
import sys

import psutil
import pytest

from jupyter_skills.authoring.check.check import check
from jupyter_skills.config.codes import CODES
from tests.support import REPOSITORY, make_skill, manifest, write

SAMPLES = (
    "postgresql://user:password123@db/x\nredis://:$PASSWORD_1@db\nhttps://a:${TOKEN_1}@host\n"
    "Authorization: Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9...\n"
)
KEY = "sk-ant-" + "api03-Zk81hQp2Lw9XbT4mNc7RvY5a"
TS = {"entrypoint": "index.ts"}
PY = {"entrypoint": "main.py"}
RANDOM = "from random import choice as pick\n\ndef f():\n    return pick('ab')\n"
CRLF = "#!/usr/bin/env python3\r\n"
BOTH_SOURCES = "sources: {a: {path: a}, b: {path: b}}"


def found(cli, line="check", code=0):
    problems = cli(f"{line} --json", code)["problems"]
    return [
        (p["path"].rpartition("/tide/")[2], p["line"], p["code"], p["severity"]) for p in problems
    ]


FAULTS = [
    (TS, {}, "SKILL.md:5 entrypoint error"),
    ({"entrypoint": "../other.ts"}, {"../other.ts": ""}, "SKILL.md:5 entrypoint error"),
    (TS, {"index.ts": "\nexport { a } from './lost';\n"}, "index.ts:2 import error"),
    (TS, {"index.ts": "import { unused } from './lost';\n"}, "index.ts:1 import warning"),
    (TS, {"index.ts": "import 'node:fs';\n"}, "index.ts:1 import error"),
    (TS, {"index.ts": "export * from '@/skills/lost';\n"}, "index.ts:1 import error"),
    (PY, {"main.py": "from .lost import a\n"}, "main.py:1 import error"),
    (PY, {"main.py": "import no_such_package\n"}, "main.py:1 import-not-installed warning"),
    (TS, {"index.ts": "type A = 1;\n\nexport const a = ;\n"}, "index.ts:3 syntax error"),
    ({}, {"scripts/a.py": "print(1)\ndef (:\n"}, "scripts/a.py:2 syntax error"),
    ({}, {"scripts/a.sh": "echo a\nif then\n"}, "scripts/a.sh:2 syntax error"),
    ({}, {"scripts/a": "#!/bin/sh\nfi\n"}, "scripts/a:2 syntax error"),
    (
        {},
        {"scripts/a.js": "const fs = require('fs');\nlet = = 1;\n"},
        "scripts/a.js:2 syntax error",
    ),
    ({}, {"assets/sample.py": "def {{ name }}():\n"}, "assets/sample.py:1 syntax note"),
    ({}, {"scripts/a.sh": "echo a\r\n"}, "scripts/a.sh:1 shell-line-ends error"),
    ({"body": "One.\nSee [it](references/a.md).\n"}, {}, "SKILL.md:6 broken-link warning"),
    ({"body": "[It](A.md)\n"}, {"a.md": ""}, "SKILL.md:5 broken-link warning"),
    ({"body": "`python scripts/b.py`\n"}, {"scripts/a.py": ""}, "SKILL.md:5 missing-script error"),
    ({"body": "\nbash {baseDir}/b.sh\n"}, {}, "SKILL.md:6 missing-script error"),
    (
        TS,
        {"index.ts": "\nexport const a = () => Date.now();\n"},
        "index.ts:2 nondeterministic note",
    ),
    (PY, {"main.py": RANDOM}, "main.py:4 nondeterministic note"),
    ({"description": "Helps with stuff."}, {}, "SKILL.md:3 vague-description warning"),
    ({"description": "'TODO: say what.'"}, {}, "SKILL.md:3 vague-description warning"),
    (
        {"body": "Read `references/a.md`.\n"},
        {"references/b.md": ""},
        "SKILL.md:5 missing-file warning",
    ),
    ({"body": "Read `references/a.md`.\n"}, {}, "SKILL.md:5 missing-file note"),
    ({"body": "[It]({baseDir}/a.md)\n"}, {}, "SKILL.md:5 broken-link warning"),
    ({"body": "[It](../../a.md)\n"}, {"../../a.md": ""}, "SKILL.md:5 outside-file note"),
    ({"body": "Run `./scripts/a.py`.\n"}, {"scripts/a.py": ""}, "SKILL.md:5 not-runnable warning"),
    ({"body": "`scripts/a.py -v`\n"}, {"scripts/a.py": CRLF}, "SKILL.md:5 not-runnable warning"),
    ({"body": "Open /Users/bob/tides.csv.\n"}, {}, "SKILL.md:5 local-path warning"),
    ({}, {"scripts/a.py": r"A = 'C:\\Users\\bob\\a'"}, "scripts/a.py:1 local-path warning"),
    ({"body": "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> b\n"}, {}, "SKILL.md:5 merge-conflict warning"),
    ({}, {"a.png": "version https://git-lfs.github.com/spec/v1\n"}, "a.png:1 lfs-pointer warning"),
    ({}, {"a.md": "\nCafé".encode("cp1252")}, "a.md:2 encoding warning"),
    ({}, {"scripts/a.py": "'é'".encode("cp1252")}, "scripts/a.py:1 encoding error"),
    ({}, {"scripts/a.sh": "echo a\necho b\r\n"}, "scripts/a.sh:2 shell-line-ends warning"),
    ({}, {"scripts/a": "#!/bin/zsh\r\n"}, "scripts/a:1 shell-line-ends error"),
    ({}, {"scripts/a.js": "\nconst b = require('./b');\n"}, "scripts/a.js:2 import warning"),
    ({}, {"agents/openai.yaml": "a:\n  b: c: d\n"}, "agents/openai.yaml:2 syntax warning"),
    ({}, {"evals/evals.json": "```json\n[]\n```\n"}, "evals/evals.json:1 syntax warning"),
    ({}, {"scripts/a.py": "\ndef {{NAME}}():\n    pass\n"}, "scripts/a.py:2 syntax note"),
    ({}, {"scripts/a.mjs": "export const a = <App />;\n"}, "scripts/a.mjs:1 syntax note"),
    ({"description": "Builds a <tide-card>."}, {}, "SKILL.md:3 upload-refused note"),
    ({"body": "A line.\n" * 501}, {}, "SKILL.md:5 long-body warning"),
    ({"body": "潮汐" * 4000}, {}, "SKILL.md:5 long-body warning"),
    ({"body": "One.\nT\u200bwo.\n"}, {}, "SKILL.md:6 invisible-unicode warning"),
    ({}, {"notes.txt": f"\nkey = {KEY}\n"}, "notes.txt:2 secret warning"),
    ({}, {"a.md": f"{SAMPLES}postgresql://ada:{KEY[-12:]}@db/x"}, "a.md:5 secret warning"),
]


@pytest.mark.parametrize(("fields", "files", "expected"), FAULTS, ids=[f[2] for f in FAULTS])
def test_each_fault_has_its_code_and_line(root, cli, fields, files, expected):
    make_skill(root / "skills", "tide", files, **fields)
    name, line, code, severity = re.split("[: ]", expected)
    assert found(cli, code=severity == "error") == [(name, int(line), code, severity)]
    shown = cli("check tide --strict", severity != "note")
    assert f"skills/tide/{name}:{line}: {severity}: " in shown
    assert KEY not in shown


def test_a_good_skill_gives_no_problem(root, cli):
    body = """\
See [the guide](references/my%20guide.md#top), [the site](https://example.org/a.md) and [top](#top).
Run `python scripts/a.py --fast`, or `bash "$SKILL_DIR/scripts/a.sh"`. A project may have its own
scripts/build.py, such as `scripts/lint.py`. Save the notes as `references/notes.md`, in
/home/user/notes/ or at https://example.org/home/tides/.
Set API_KEY=your-api-key-goes-here-0123456789. 👩‍🔬 می‌خواهم

```md
[An example](not/there.md)
```
"""
    files = {
        "references/my guide.md": "[Back](../SKILL.md)\n",
        "scripts/a.py": "\ufeffimport yaml\r\n",
        "scripts/a.sh": "shopt -s extglob\nls !(a)\n",
        "scripts/a.js": "#!/usr/bin/env node\nif (!module) return;\n",
        "index.ts": "import type { A } from 'pkg';\nexport const day = (t: A) => new Date(t);\n",
        "tsconfig.json": "{ // Comments are allowed here.\n}",
        "chart/values.yaml": "a: {{ .Values.a | quote }}: b\n",
        "logo.png": b"\x89PNG\0\xff",
    }
    make_skill(root / "skills", "tide", files, body=body, **TS)
    assert found(cli, "check --strict") == []
    assert "meets the specification; stock Deep Agents loads it" in cli("check")


def test_the_example_skills_are_clean(cli):
    report = cli(f"check {REPOSITORY / 'notebooks/skills'} --strict --json")
    assert (len(report["skills"]), report["problems"]) == (3, [])


def test_nothing_of_a_skill_runs(root, cli):
    mark = root / "ran"
    files = {
        "main.py": f"open({str(mark)!r}, 'w')\n",
        "scripts/a.sh": f"touch {mark}\necho $(touch {mark})\n",
        "scripts/a.mjs": "while (true) {}\n",
    }
    make_skill(root / "skills", "tide", files, **PY)
    assert found(cli) == []
    assert not mark.exists()


def test_no_process_outlives_the_workspace(root, ws):
    make_skill(root / "skills", "tide", {"index.ts": "export const lives = ;\n"}, **TS)
    before = set(psutil.Process().children())
    assert [problem.code for problem in check(ws).problems] == ["syntax"]
    assert set(psutil.Process().children()) - before
    ws.close()
    assert not set(psutil.Process().children()) - before


def test_shadowed_skills_and_descriptions_that_are_alike(root, cli):
    write(root, {"skills.yaml": BOTH_SOURCES})
    make_skill(root / "a", "tide", description="Reads tide tables for a harbour.")
    make_skill(root / "b", "tide", description="Reads tide tables for a harbour.")
    make_skill(root / "b", "winds", description="Forecasts the wind. Use when sailing.")
    assert found(cli) == [("SKILL.md", 2, "shadowed", "note")]
    make_skill(root / "b", "ebb", description="Use to read the tide table of harbours.")
    [problem] = cli("check ebb --json")["problems"]
    assert (problem["code"], problem["line"]) == ("similar-description", 3)
    assert "'tide'" in problem["message"]


def test_it_takes_any_folder_and_leaves_no_state(root, tmp_path, cli):
    clone = tmp_path / "clone"
    make_skill(clone / "plugins/sea/skills", "tide")
    write(clone, {"extras/broken/SKILL.md": "No frontmatter.\n"})
    report = cli(f"check {clone} --json", 1)
    assert [(s["name"], s["stock"]) for s in report["skills"]] == [
        ("broken", "drops"),
        ("tide", "loads"),
    ]
    assert found(cli, f"check {clone}/plugins/sea/skills/tide/SKILL.md") == []
    assert not [*root.glob(".jupyter-skills"), *clone.rglob(".jupyter-skills")]
    assert "no such folder" in cli(f"check {clone}/lost", 1)


def test_a_skill_in_a_store_is_checked_and_fixed_with_history(root, ws, cli):
    write(root, {"skills.yaml": "sources: {team: {store: sqlite}}"})
    path = "/skills/team/tide/SKILL.md"
    ws.write(path, manifest("tide", "Reads tides. Use for: harbours"))
    assert found(cli) == [("SKILL.md", 3, "unquoted-value", "warning")]
    assert found(cli, "check --fix") == []
    assert "+description: 'Reads tides. Use for: harbours'" in ws.history()[0].diff()


LATER = {
    'print(f"{row["a"]:>{width}} {f"{1}"}")\n': (3, 12),
    "def first[T](items: list[T]) -> T: ...\ntype Pair[T] = tuple[T, T]\n": (3, 12),
    'a = f"{\n1\n}"\nb = t"{a}"\n': (3, 14),
    "try:\n    pass\nexcept OSError, KeyError:\n    pass\n": (3, 14),
}


@pytest.mark.parametrize("source", LATER)
def test_later_python_is_no_error_and_excuses_none(root, cli, source):
    make_skill(root / "skills", "tide", {"scripts/a.py": source})
    problems = cli("check --strict --json")["problems"]
    needs = [
        (p["code"], "needs Python {}.{}".format(*LATER[source]) in p["message"]) for p in problems
    ]
    assert needs == [("newer-python", True)] * (sys.version_info < LATER[source])
    make_skill(root / "skills", "tide", {"scripts/a.py": f"{source}print 'two'\n"})
    assert [problem[2:] for problem in found(cli, code=1)] == [("syntax", "error")]


@pytest.mark.parametrize(
    ("name", "description", "files", "verdict", "reason"),
    [
        ("tide", "Reads tides.", 199, "accepts", ""),
        ("tide", "Reads tides.", 200, "refuses", "more than 200 files"),
        ("café", "Reads tides.", 0, "refuses", "not ASCII"),
        ("claude-tides", "Reads tides.", 0, "refuses", "reserved word"),
        ("tide", "Reads tides.\nversion: 2", 0, "refuses", "a key is not in"),
        ("tide", "Reads tides of > 2 m.", 0, "unknown", "`<` or `>`"),
    ],
)
def test_the_verdict_on_an_upload(root, cli, name, description, files, verdict, reason):
    bundled = {f"{n}.txt": "" for n in range(files)} | {"evals/unpacked.txt": ""}
    make_skill(root / "skills", name, bundled, description=description)
    report = cli("check --json")
    [skill] = report["skills"]
    assert (skill["upload"], reason in skill["upload_reason"]) == (verdict, True)
    assert len(report["problems"]) == (verdict == "refuses")


def test_a_sample_skill_inside_another_fails_nothing(root, cli):
    make_skill(root / "skills", "tide", {"assets/sample/SKILL.md": "No frontmatter."})
    assert [p[2:] for p in found(cli)] == [
        ("no-frontmatter", "warning"),
        ("nested-skill", "warning"),
    ]


def test_repeated_causes_fold(root, cli):
    for number in range(12):
        description = f"Gauge {number}.\nversion: 1"
        make_skill(
            root / "skills", f"s{number}", description=description, body="A.\n" * (501 + number)
        )
    make_skill(root / "skills", "tide", description="Ebb.\nlicence: MIT")
    shown = cli("check")
    [version] = [line for line in shown.splitlines() if "`version`" in line]
    assert version.endswith("skills/s10/SKILL.md:4 and 9 more. [unknown-key]")
    assert (shown.count("[long-body]"), shown.count("Did you mean 'license'")) == (4, 1)
    assert "does not meet the specification: 13 skills (s0, s1 and 11 more)" in shown
    assert "13 warnings, 12 notes. `--all` lists each." in shown
    assert cli("check --all").count("[long-body]") == 12
    assert len(cli("check --json")["problems"]) == 25


def test_ignored_problems_are_counted_and_neither_fail_nor_are_fixed(root, cli):
    make_skill(root / "skills", "tide", {"a.sh": "ls\r\n"}, body="A.\n" * 501)
    make_skill(root / "skills", "wind", {"a.sh": "ls\r\n"}, description="Forecasts gales.")
    write(root, {"skills.yaml": "check:\n  ignore: [long-body, shell-line-ends:ti*]\n"})
    assert "1 error. Ignored 2 problems." in cli("check", 1)
    assert "no problems. Ignored 3" in cli("check --strict --ignore shell-line-ends")
    assert [fix["path"] for fix in cli("check --fix --json")["fixes"]] == ["skills/wind"]
    assert "Did you mean 'long-body'" in cli("check --ignore long-bdy", 2)
    write(root, {"skills.yaml": "check:\n  ignore: [long-bdy]\n"})
    assert "skills.yaml:2: There is no check code 'long-bdy'" in cli("check", 1)


def test_the_manual_lists_every_code():
    """A code is the text that stands before a message or a severity where a problem is made.

    `tests` is a code of `test`, and not of `check`.
    """
    listed = re.findall(
        r"^\| `([a-z-]+)` \|", (REPOSITORY / "docs/check-codes.md").read_text(), re.M
    )
    files = (REPOSITORY / "jupyter_skills").rglob("*.py")
    source = "".join(file.read_text() for file in files if file.parent.name != "sidebar")
    makers = r"(?:[pP]roblem|report|_warn|_Unloadable)\((?:[^()\"]|\([^()]*\))*?,\s+\"([a-z-]+)\","
    made = {
        *re.findall(makers, source),
        *re.findall(r'(?:code, \w+ = |_Remark\()"([a-z-]+)"', source),
    }
    assert made - {"error", "warning", "tests"} == set(listed) == CODES


def test_one_problem_of_no_skill_can_be_ignored(root, cli):
    make_skill(root / "skills", "tide")
    for name in ("gone", "lost"):
        (root / "skills" / name).symlink_to("nowhere")
    for entry in ("broken-link:gone", "broken-link:skills/g*"):
        problems = cli(f"check --json --ignore {entry}")["problems"]
        assert [problem["path"] for problem in problems] == ["skills/lost"]
