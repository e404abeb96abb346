"""The formats that CI reads."""

from xml.etree import ElementTree

import pytest

from jupyter_skills.commands.ci import CiCase, formatted
from jupyter_skills.commands.result import Message
from jupyter_skills.errors import Problem
from tests.support import make_skill, write


@pytest.fixture
def skills(root):
    """A workspace below the top of its repository."""
    make_skill(root / "team/skills", "good", description="Forecasts the wind.")
    make_skill(root / "team/skills", "long", description="Steers.", body="A line.\n" * 501)
    make_skill(root / "team/skills", "tide", {"scripts/a,b.py": "\ndef (:\n"})
    write(root, {"team/skills.yaml": ""})


@pytest.mark.parametrize(("folder", "target"), [(".", "team"), ("team", ""), ("team/skills", "")])
def test_github_gets_paths_from_the_top_of_the_repository(
    root, skills, cli, monkeypatch, folder, target
):
    monkeypatch.chdir(root / folder)
    error, warning, summary = cli(f"check {target} --format github", 1).splitlines()
    assert error.startswith("::error file=team/skills/tide/scripts/a%2Cb.py,line=2,title=syntax::")
    assert warning.startswith("::warning file=team/skills/long/SKILL.md,line=5,title=long-body::")
    assert summary == "Checked 3 skills: 1 error, 1 warning."


@pytest.mark.parametrize(("flag", "failed"), [("", ["tide"]), ("--strict", ["long", "tide"])])
def test_junit_has_a_case_for_each_skill(skills, cli, flag, failed):
    top = ElementTree.fromstring(cli(f"check team --format junit {flag}", 1))
    assert (top.get("tests"), top.get("failures")) == ("3", str(len(failed)))
    failures = top.findall("testsuite/testcase[failure]")
    assert [case.get("name") for case in failures] == [f"team/skills/{name}" for name in failed]
    assert "a,b.py:2: error:" in failures[-1].find("failure").text


def test_text_stays_text(root):
    problem = Problem("/skills/team/a", 1, "a::b", "note", "100%\n::error::<b>\x1b潮")
    cases = [CiCase("a", "<a>", "error", [problem])]
    github, junit = (
        formatted(Message(""), kind, cases, "Done.", root).text() for kind in ("github", "junit")
    )
    assert github == "::notice title=a%3A%3Ab::/skills/team/a: 100%25%0A::error::<b>\x1b潮\nDone."
    error = ElementTree.fromstring(junit).find("testsuite/testcase/error")
    assert error.get("message") == "100%\n::error::<b>\\x1b潮"
