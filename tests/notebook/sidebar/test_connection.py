import base64
import shutil

from jupyter_skills.notebook.sidebar.protocol import MAX_EDIT_BYTES
from tests.support import make_skill, manifest, write
from tests.support.sidebar import Sidebar, descriptions

STORE = "sources:\n  personal: {store: sqlite, scope: user}\n"


def test_changes_on_disk_are_pushed(root, kernel):
    sidebar = Sidebar(kernel.client, root.parent)
    assert sidebar.state["skills"] == []

    make_skill(root / "skills", "tides", description="First.")
    sidebar.until(lambda state: descriptions(state) == {"tides": "First."})
    assert sidebar.state["skills"][0]["served"] == "workspace/skills/tides"

    shutil.rmtree(root / "skills")
    make_skill(root / "skills", "tides", description="Second.")
    sidebar.until(lambda state: descriptions(state) == {"tides": "Second."})
    write(root, {"skills/tides/SKILL.md": manifest("tides", "Third.")})
    sidebar.until(lambda state: descriptions(state) == {"tides": "Third."})
    assert "skills" not in sidebar.updates[-1], "only the one row is sent"


def test_looking_runs_nothing_and_stays_light(root, kernel):
    code = "open('ran', 'w')\ndef height(hour: int): ...\n"
    make_skill(root / ".agents/skills", "tides", {"main.py": code}, entrypoint="main.py")
    kernel.run("import jupyter_skills as js\njs.current_workspace().tools = [lambda hour: 1]")
    sidebar = Sidebar(kernel.client, root)
    sidebar.until(lambda state: state["context"]["main"]["total"] and not state["unchecked"])

    line = sidebar.call("import_line", path="/skills/agents/tides")["result"]
    assert line == "from @/skills/tides import height"
    assert sidebar.state["skills"][0]["served"] is None
    assert [each.name for each in root.iterdir() if each.name != ".git"] == [".agents"]
    heavy = {"deepagents", "langchain_core", "langgraph", "ipywidgets", "quickjs_rs"}
    kernel.run(f"import sys\nassert not {heavy} & set(sys.modules)")


def test_a_folder_in_the_home_folder_becomes_a_source(root, start_kernel, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    make_skill(tmp_path / "home/.claude/skills", "tides")
    sidebar = Sidebar(start_kernel().client)

    assert sidebar.call("other_folders")["result"] == [{"folder": "~/.claude/skills", "skills": 1}]
    sidebar.call("add_source", folder="~/.claude/skills")
    assert list(descriptions(sidebar.state)) == ["tides"]
    assert sidebar.call("other_folders")["result"] == []


def test_a_restore_does_only_what_was_shown(root, ws, kernel):
    file = make_skill(root / "skills", "tides", description="First.") / "SKILL.md"
    change = ws.write("/skills/project/tides/SKILL.md", manifest("tides", "Second."))
    sidebar = Sidebar(kernel.client)
    shown = sidebar.call("preview_restore", id=change.id)["result"]
    assert shown["loss"] is None

    file.write_text(manifest("tides", "Third."))
    answer = sidebar.call("restore_change", id=change.id, shown=shown["diff"])
    assert answer["error"] == "ConflictError"
    shown = sidebar.call("preview_restore", id=change.id)["result"]
    assert "overwrites later work" in shown["loss"]
    sidebar.call("restore_change", id=change.id, shown=shown["diff"])
    assert descriptions(sidebar.state) == {"tides": "First."}


def test_it_follows_the_kernel_to_another_workspace(root, kernel):
    make_skill(root / "skills", "tides")
    make_skill(root / "other/skills", "winds")
    sidebar = Sidebar(kernel.client)
    first = sidebar.state["workspace"]["id"]
    kernel.client.execute("%cd other")
    sidebar.until(lambda state: "winds" in descriptions(state))

    path = "/skills/project/tides/SKILL.md"
    answer = sidebar.call("write", workspace=first, path=path, text="x", expected=None)
    assert "another workspace" in answer["message"]
    assert not (root / "other/skills/tides").exists()


def test_a_save_names_the_version_that_it_replaces(root, ws, kernel):
    write(root, {"skills.yaml": STORE})
    path = "/skills/personal/tides/SKILL.md"
    ws.write(path, manifest("tides", "First."))
    sidebar = Sidebar(kernel.client)
    version = sidebar.call("read", path=path, format=None)["result"]["version"]

    ws.write(path, manifest("tides", "From another process."))
    sidebar.until(lambda state: descriptions(state) == {"tides": "From another process."})
    for expected in (version, None):
        answer = sidebar.call("write", path=path, text="Mine.", expected=expected)
        assert answer["error"] == "ConflictError"
    saved = sidebar.call("write", path=path, text="Mine.", expected=ws.version(path))
    assert saved["result"]["version"] == ws.version(path)
    assert ws.read(path) == "Mine."


def test_what_cannot_be_done_is_refused_with_the_reason(root, kernel):
    files = {"logo.png": b"\x89PNG\xff", "big.txt": "x" * (MAX_EDIT_BYTES + 1)}
    files["main.py"] = "raise SystemExit('no tide')\n"
    make_skill(root / "skills", "tides", files, entrypoint="main.py")
    rule = "permissions: [{operations: [write], paths: ['/skills/**'], mode: deny}]\n"
    write(root, {"skills.yaml": rule})
    sidebar = Sidebar(kernel.client)

    def read(name, format):
        return sidebar.call("read", path=f"/skills/project/tides/{name}", format=format)

    assert "not UTF-8" in read("logo.png", "text")["message"]
    assert base64.b64decode(read("logo.png", "base64")["result"]["content"]) == files["logo.png"]
    assert "limit of 1 MiB" in read("big.txt", "text")["message"]
    assert read("gone.txt", "text")["error"] == "NotFoundError"
    assert not read("SKILL.md", "text")["result"]["writable"]
    denied = sidebar.call("write", path="/skills/project/tides/a.txt", text="", expected=None)
    assert "rule 1" in denied["message"]
    assert "no tide" in sidebar.call("load", name="tides")["message"]
    assert "not in a source" in sidebar.call("can", path="/etc/hosts")["message"]

    assert "name: Input should be a valid string" in sidebar.call("load", name=7)["message"]
    assert "force: Extra inputs" in sidebar.call("unload", name="tides", force=True)["message"]
    assert "format: Input should be" in read("SKILL.md", "json")["message"]
    assert "no call '__init__'" in sidebar.call("__init__")["message"]
