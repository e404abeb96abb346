"""The manual's examples run as they are printed."""

import pytest
from deepagents.backends import FilesystemBackend

from jupyter_skills.testing import ScriptedModel, call
from tests.support import REPOSITORY, make_skill, write
from tests.support.manual import blocks, example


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


def test_the_cells_of_the_other_pages(course, root, kernel):
    kernel.run(example("reference", "Workspace.open") + "ws = current_workspace()")
    kernel.run("orders = [{'status': 'paid'}]")
    kernel.run(example("interpreter-skills", "%%skill_js"))
    assert kernel.run("list(groups)").text == "['paid']"
    locale = example("interpreter-skills", "toLocaleString")
    shown = kernel.run(f"%%skill_js\n{locale}").text.replace("\\xa0", " ").replace("\xa0", " ")
    assert locale.partition("// ")[2].strip() in shown

    kernel.run(example("agents", "ScriptedModel"))
    assert "Order A-102 is late." in kernel.run(example("agents", "%%skill_agent")).text

    kernel.run("def rate(): return 0.25\ndef total(net): return net * (1 + rate())")
    assert kernel.run(example("authoring", "%skills new") + "total(8)").text.endswith("10.0")

    kernel.run("path = ws.skills['sales-tax'].path + '/SKILL.md'")
    kernel.run(example("permissions", "ws.version"))
    assert kernel.run("ws.read(path).splitlines()[-1]").text == "'One more line.'"

    sample = root / "skills/shared/sales-report/assets/sample.csv"
    write(root, {"sales.csv": sample.read_bytes()})
    kernel.run(example("sandbox", "ws.run_script"))
    assert kernel.run("run.exit_code, len(run.files)").text == "(0, 1)"
    kernel.run(example("testing", "missing.csv"))


def test_the_example_tests_pass(root, cli):
    files = {
        "scripts/index.ts": "export const total = (all: number[]) => all.reduce((a, b) => a + b)",
        "tests/test_total.py": example("testing", "def test_total"),
        "tests/total.test.ts": example("testing", "vitest"),
    }
    make_skill(root / "skills", "order-helpers", files, entrypoint="scripts/index.ts")
    assert "2 passed" in cli("test order-helpers")


def test_the_interpreter_in_an_agent_of_ones_own(root):
    make_skill(root / "skills", "tide", {"i.js": "export const at = 6 * 7"}, entrypoint="i.js")
    model = ScriptedModel([call("eval", code='(await import("@/skills/tide")).at'), "Done."])
    names = {"model": model, "backend": FilesystemBackend(root, virtual_mode=True)}
    exec(example("interpreter-skills", "InterpreterMiddleware"), names)
    messages = names["agent"].invoke({"messages": [("user", "When?")]})["messages"]
    names["interpreter"].close()
    assert messages[-2].text == "42"
