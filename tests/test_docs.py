"""The README's examples run, and the manual keeps up with the code."""

import pkgutil
import re

import pytest

from jupyter_skills.commands import verbs
from jupyter_skills.testing import ScriptedModel, call
from tests.support import REPOSITORY, write

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


def blocks(page, language):
    text = (REPOSITORY / page).read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture
def course(cli):
    cli("tutorial .")


def test_the_readmes_cells(course, kernel):
    imports, _, agent = (kernel.run(cell).text for cell in blocks("README.md", "python"))
    assert imports.endswith(blocks("README.md", "python")[0].rpartition("# ")[2].strip())
    assert "> delete /skills/shared/order-helpers  [denied]" in agent


def test_the_readmes_commands(course, root, cli):
    for line in blocks("README.md", "console")[0].splitlines():
        cli(line.removeprefix("$ jupyter skills "))
    assert (root / "gift-wrap.skill").exists()


def test_the_readme_opens_a_tutorial_that_exists():
    assert (REPOSITORY / blocks("README.md", "sh")[0].split()[-1]).exists()


def test_the_deployed_agent_pauses_and_goes_on(root, monkeypatch):
    monkeypatch.chdir(root)
    rule = "{operations: [write], paths: [/skills/**], mode: interrupt}"
    write(root, {"skills.yaml": f"permissions: [{rule}]"})
    note = call("write_file", file_path="/skills/project/late/note.md", content="Apologise.")
    names = {"model": ScriptedModel([note, "Kept.", "None."])}
    start, approve, users = blocks("docs/deploying.md", "python")[:3]
    exec(start, names)
    with names["ws"]:
        assert not (root / "skills").exists()
        exec(approve, names)
        assert names["result"]["messages"][-1].text == "Kept."
        exec(users, names)
    assert [message.type for message in names["result"]["messages"]] == ["human", "ai"]
    assert (root / "skills/late/note.md").read_text() == "Apologise."


def test_the_reference_names_every_verb():
    text = (REPOSITORY / "docs/reference.md").read_text()
    for verb in pkgutil.iter_modules(verbs.__path__):
        assert re.search(rf"^\| (`[^`]*`, )*`{verb.name}\b", text, re.MULTILINE), verb.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_architecture_names_modules_that_exist():
    names = re.findall(r"`([\w/]+\.py)`", (REPOSITORY / "docs/architecture.md").read_text())
    assert names
    assert [name for name in names if not (REPOSITORY / "jupyter_skills" / name).exists()] == []
