"""Which paths in SKILL.md mean a file of the skill, and what a copy of it would lack."""

import pytest

from jupyter_skills.authoring.check.check import check
from jupyter_skills.authoring.check.references import lacking_files
from tests.support import make_skill, write


def block(text, language="bash"):
    return f"```{language}\n{text}\n```\n"


COMMANDS = [
    (block("python scripts/lost.py"), "error"),
    (block("cd {baseDir}\npython scripts/lost.py"), "error"),
    (block('python3 "${CLAUDE_SKILL_DIR}/scripts/lost.py"'), "error"),
    (block("uv run <skill-path>/scripts/lost.py"), "error"),
    (block("bash ~/.claude/skills/tide/scripts/lost.sh"), "error"),
    (block("python {baseDir}/scripts/theirs.py"), "error"),
    ("To generate the report, run `python scripts/lost.py`.", "error"),
    (block("python scripts/theirs.py"), "warning"),
    (block("pytest tests/\npython scripts/lost.py"), "warning"),
    ("For example: `python scripts/lost.py`", "warning"),
    (block("SKILL_DIR=~/other\npython $SKILL_DIR/scripts/lost.py"), "warning"),
    (block("./scripts/project.sh"), "note"),
    (block('curl "${BASE}/x/y.py"'), None),
    (block('python "$BASE_DIR/scripts/lost.py"'), None),
    (block("bash <SKILLS_DIR>/tide/scripts/a.sh"), None),
    (block("bash <SKILLS_DIR>/NAME/scripts/lost.sh"), None),
    (block("bun ${OTHER_SKILL_DIR}/scripts/lost.ts"), None),
    (block("git clone https://example.org/r && cd r\npython scripts/lost.py"), None),
    (block("git clone https://example.org/r\ncd r") + block("python scripts/lost.py"), None),
    ("Run `cd app && python scripts/lost.py`.", None),
    (block("python scripts/script_name.py"), None),
    (block("- run: python scripts/lost.py", "yaml"), None),
    (block("python {baseDir}/scripts/lost.py", "markdown"), None),
    ("Create `scripts/lost.py`.\n" + block("python scripts/lost.py"), None),
    (block("cat > scripts/lost.py <<END\nEND\npython scripts/lost.py"), None),
]


@pytest.mark.parametrize(("body", "severity"), COMMANDS, ids=range(len(COMMANDS)))
def test_a_missing_script_is_an_error_only_if_it_is_certain(root, ws, body, severity):
    make_skill(root / "skills", "tide", {"scripts/a.sh": ""}, body=body)
    make_skill(root / "skills", "wind", {"scripts/theirs.py": ""}, description="Forecasts gales.")
    write(root, {"scripts/project.sh": ""})
    assert [problem.severity for problem in check(ws).problems] == [severity] * bool(severity)


def test_what_a_copy_would_lack(root, ws):
    body = """\
Read [the guide](../wind/SKILL.md), [all of these](references/) and `references/a.md`.
Run `python scripts/a.py --key token.json`.
Compare with evals/answers.csv, and never with [what is nowhere](lost.md).
"""
    names = ["references/a.md", "scripts/a.py", "token.json", "evals/answers.csv", "dist/i.js"]
    files = dict.fromkeys([*names, "unnamed.txt"], "")
    make_skill(root / "skills", "tide", files, body=body, entrypoint="./dist/i.js")
    make_skill(root / "skills", "wind")
    problems = lacking_files(ws.skills["tide"], ["SKILL.md", *names[:2]])
    assert [(problem.line, problem.message.split("'")[1]) for problem in problems] == [
        (5, "dist/i.js"),
        (7, "../wind/SKILL.md"),
        (8, "token.json"),
        (9, "evals/answers.csv"),
    ]
