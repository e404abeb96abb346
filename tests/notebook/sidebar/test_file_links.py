"""Finding the files that an output names, and reading what a run left."""

import pytest

from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.notebook.sidebar.calls import editing
from jupyter_skills.notebook.sidebar.calls.file_links import file_links
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from tests.support import make_skill, write

CONFIG = "sources: {project: {path: skills}, personal: {store: sqlite, scope: user}}"
RUN = ".jupyter-skills/runs/1/the result"
INDEX = {"path": "/skills/project/tide/index.ts", "served": "workspace/skills/tide/index.ts"}
SPACED = {"path": "/skills/project/tide/a b.py", "served": "workspace/skills/tide/a b.py"}
STORED = {"path": "/skills/personal/notes/a.py", "served": None}


@pytest.fixture
def view(root, ws):
    write(root, {"skills.yaml": CONFIG, RUN: "42", ".venv/lib/a.py": "", "../outside.py": ""})
    make_skill(root / "skills", "tide", {"index.ts": "", "a b.py": ""})
    ws.write(STORED["path"], "")
    view = WorkspaceView(ws)
    view.places = Places(root, str(root.parent))
    return view


def links(view, text):
    units = text.encode("utf-16-le")
    return [
        (units[2 * each.start : 2 * each.end].decode("utf-16-le"), each.place, each.line)
        for each in file_links(view, [text])[0]
    ]


def test_the_ways_in_which_errors_name_a_line(view, root):
    text = f"""😀 ScriptError: skills/tide/index.ts:11: No.
        at f (/skills/project/tide/index.ts:2:7)
      File "{root}/skills/tide/a b.py", line 3, in <module>
    File /skills/personal/notes/a.py:4, in f()
    Look at skills/tide/index.ts."""
    assert links(view, text) == [
        ("skills/tide/index.ts:11", INDEX, 11),
        ("/skills/project/tide/index.ts:2", INDEX, 2),
        (f'{root}/skills/tide/a b.py", line 3', SPACED, 3),
        ("/skills/personal/notes/a.py:4", STORED, 4),
        ("skills/tide/index.ts", INDEX, None),
    ]


def test_only_files_of_the_workspace_are_linked(view):
    names = "other/skills/tide/index.ts:1 skills/tide/index.tsx skills/tide/lost.py:1 os.path"
    names += " .venv/lib/a.py:1 ../outside.py:1 /skills/none/a.py .jupyter-skills/store.sqlite \0.a"
    assert links(view, names) == []


def test_a_wrong_config_is_linked(view, root):
    write(root, {"skills.yaml": "sources: ["})
    assert links(view, "ConfigError: skills.yaml:1: See skills/tide/index.ts") == [
        ("skills.yaml:1", {"path": None, "served": "workspace/skills.yaml"}, 1)
    ]


def test_what_a_run_made_can_only_be_read(view, root):
    [(_, place, _)] = links(view, RUN)
    file = editing.read(view, place["path"], "text")
    assert (file.content, file.writable) == ("42", False)
    with pytest.raises(NotFoundError):
        editing.write(view, place["path"], "43", file.version)

    (root / ".jupyter-skills/runs/link").symlink_to(root / "skills.yaml")
    for name in ("link", "../store.sqlite", "1", "lost"):
        with pytest.raises(SkillError):
            editing.read(view, f"/.jupyter-skills/runs/{name}", "base64")
