"""What an editor does for a skill's file, and the links that lead to it. One kernel serves most."""

import json
import os
import re
import uuid
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from jupyter_skills import Workspace
from jupyter_skills.authoring.check.check import check
from tests.browser.axe import assert_accessible
from tests.browser.lab import Lab, button, make_notebook
from tests.support import manifest, write

CONFIG = "sources: {project: {path: skills}, personal: {store: sqlite, scope: user}}"
everywhere = pytest.mark.parametrize("source", ["project", "personal"])


@dataclass
class Bench:
    """A page with a notebook, and its workspace as another process has it."""

    lab: Lab
    ws: Workspace

    def __post_init__(self):
        page = self.lab.page
        self.status = page.get_by_role("group", name="Skill status")
        self.notice = page.get_by_role("alert", name="Skill notice")
        self.underlines = self.lab.editor.locator(".cm-lintRange")
        self.tab = page.locator("#jp-main-dock-panel .lm-mod-current")
        write(self.ws.root, {"skills.yaml": CONFIG})
        (self.ws.root / "skills").mkdir(exist_ok=True)
        self.notebook = make_notebook(self.ws.root / "editor.ipynb")
        self.lab.open(self.notebook)

    def skill(self, source, files=None, **fields):
        """Make a skill with a name and a description of its own, and return its path."""
        name = f"s{uuid.uuid4().hex[:6]}"
        text = manifest(name, f"Turns {name}a into {name}b and {name}c.", **fields)
        for each, content in {**(files or {}), "SKILL.md": text}.items():
            self.ws.write(f"/skills/{source}/{name}/{each}", content)
        return f"/skills/{source}/{name}"

    def edit(self, skill):
        """Open a skill's SKILL.md as a link to it would, and return its path."""
        path = f"{skill}/SKILL.md"
        self.lab.open_file(self.ws, path)
        expect(self.status).to_contain_text("Description")
        return path

    def run(self, code):
        self.lab.open(self.notebook)
        return self.lab.run(code)

    def text(self):
        return self.lab.page.evaluate("jupyterapp.shell.currentWidget.context.model.toString()")

    def line(self):
        script = "jupyterapp.shell.currentWidget.content.editor.getCursorPosition().line + 1"
        return self.lab.page.evaluate(script)

    def autosaves(self):
        """Let autosave run a few times, for all but the notebook."""
        self.lab.page.evaluate(
            """async () => {
                [...jupyterapp.shell.widgets('main')]
                    .filter(widget => widget.hasClass('jp-NotebookPanel'))
                    .forEach(widget => (widget.context.model.dirty = false));
                const manager = await jupyterapp.resolveRequiredService(
                    jupyterapp.pluginRegistry._plugins
                        .get('@jupyterlab/docmanager-extension:manager').provides);
                Object.assign(manager, { autosaveInterval: 0.05, autosave: true });
                await new Promise(resolve => setTimeout(resolve, 500));
                manager.autosave = false;
            }"""
        )

    def save_as(self, path):
        self.lab.command("docmanager:save-as")
        self.lab.dialog.get_by_role("textbox").fill(path)
        button(self.lab.dialog, "Save").click()

    def path(self):
        return self.lab.page.evaluate("jupyterapp.shell.currentWidget.context.localPath")


@pytest.fixture(scope="module")
def shared(browser, server):
    root = server.root / "editor"
    (root / ".git").mkdir(parents=True)
    lab = Lab(browser, server).visit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_SKILLS_USER", "ada")
        ws = Workspace.open(root)
    with ws:
        yield Bench(lab, ws)
    lab.shut_down_kernels()
    lab.page.close()


@pytest.fixture
def bench(shared):
    yield shared
    shared.lab.page.keyboard.press("Escape")  # a dialog that a failed test left open
    shared.lab.page.evaluate(
        """() => [...jupyterapp.shell.widgets('main')]
            .filter(widget => !widget.hasClass('jp-NotebookPanel'))
            .forEach(widget => widget.dispose())"""
    )
    errors, shared.lab.errors[:] = list(shared.lab.errors), []
    assert not errors


@everywhere
def test_problems_are_underlined_and_fixed_before_a_save(bench, source):
    lab, skill = bench.lab, bench.skill(source)
    path = bench.edit(skill)
    saved = bench.ws.read(path)
    expect(bench.status).to_contain_text("No problems")

    body = "😀 <b>Read</b> [this](lost.md).\n" + "a" * 366
    lab.type_over(manifest("wrong", "Predicts tides.", body))
    expect(bench.underlines.first).to_contain_text("name")
    expect(bench.underlines.last).to_contain_text("lost.md")
    expect(bench.status).to_contain_text("2 warnings")
    expect(bench.status).to_contain_text("Description: 15 of 1,024 characters")
    expect(bench.status).to_contain_text("Body: about 101 of 5,000 tokens")

    bench.underlines.first.hover()
    lab.page.get_by_role("button", name="Fix").click()
    expect(bench.status).to_contain_text("1 warning ")
    assert bench.text() == manifest(Path(skill).name, "Predicts tides.", body)
    assert bench.ws.read(path) == saved


def test_a_problem_is_read_and_fixed_by_keyboard(bench):
    lab, skill = bench.lab, bench.skill("project")
    bench.edit(skill)
    lab.type_over(manifest(Path(skill).name, "Harbours: their depth."))
    expect(bench.status).to_contain_text("1 warning")
    lab.page.keyboard.press("F8")
    problems = lab.page.get_by_role("listbox", name="Diagnostics")
    expect(problems).to_be_focused()
    expect(problems.get_by_role("option", selected=True)).to_contain_text("unquoted-value")
    assert_accessible(lab.page, ".jp-FileEditor .cm-panels")
    lab.page.keyboard.press("f")
    expect(bench.status).to_contain_text("No problems")
    expect(lab.editor).to_be_focused()
    assert "'Harbours: their depth.'" in bench.text()

    lab.page.keyboard.press("ControlOrMeta+z")
    button(bench.status, "1 warning (F8)").click()
    problems.get_by_text("Fix (F)").click()
    expect(bench.status).to_contain_text("No problems")


def test_underlines_follow_other_files_and_go_while_the_kernel_is_busy(bench):
    lab, skill = bench.lab, bench.skill("project", body="[A](a.md)\n\n[B](b.md)\n")
    bench.edit(skill)
    expect(bench.status).to_contain_text("2 warnings")
    bench.ws.write(f"{skill}/a.md", "A")
    expect(bench.status).to_contain_text("1 warning ")

    lab.open(bench.notebook)
    with lab.busy():
        lab.page.locator("#jp-main-dock-panel .lm-TabBar-tab", has_text="SKILL.md").click()
        lab.editor.press_sequentially("\n")
        expect(bench.status).to_have_text("Not checked while the kernel is busy.")
        expect(bench.underlines).to_have_count(0)
    expect(bench.status).to_contain_text("warning")


@everywhere
def test_an_open_file_follows_a_change(bench, source):
    lab, skill = bench.lab, bench.skill(source, body="One.\nTwo.\n")
    path = bench.edit(skill)
    lab.editor.get_by_text("Two.").click()
    bench.ws.write(path, bench.text().replace(Path(skill).name, "wrong", 1))
    expect(bench.status).to_contain_text("1 warning")
    check(bench.ws, [skill], repair=True)
    expect(bench.status).to_contain_text("No problems")
    assert (bench.text(), bench.line()) == (bench.ws.read(path), 6)
    expect(bench.tab).not_to_have_class(re.compile("dirty"))

    expect(bench.run(f"%%skill_write {path}\nFrom a cell.")).to_contain_text("Wrote")
    lab.open_file(bench.ws, path)
    expect(lab.editor).to_have_text("From a cell.")

    bench.ws.write(path, "")
    expect(lab.editor).to_have_text("")
    lab.type_over("Mine.")
    lab.save()
    expect(bench.tab).not_to_have_class(re.compile("dirty"))
    assert bench.ws.read(path) == "Mine."


@everywhere
def test_unsaved_edits_are_kept_until_the_user_chooses(bench, source):
    lab, path = bench.lab, bench.edit(bench.skill(source))
    lab.type_over("Mine.")
    bench.ws.write(path, "Theirs.")
    expect(bench.notice).to_contain_text("changed elsewhere")
    bench.autosaves()
    expect(lab.dialog).to_have_count(0)
    assert (bench.text(), bench.ws.read(path)) == ("Mine.", "Theirs.")
    button(bench.notice, "Discard My Edits").click()
    expect(lab.editor).to_have_text("Theirs.")

    lab.type_over("Mine again.")
    bench.ws.write(path, "Theirs again.")
    button(bench.notice, "Save My Edits…").click()
    lab.dialog.get_by_role("button", name="Overwrite").click()
    expect(bench.notice).to_have_count(0)
    assert bench.ws.read(path) == "Mine again."

    lab.type_over("Autosaved.")
    bench.autosaves()
    expect(bench.tab).not_to_have_class(re.compile("dirty"))


@everywhere
def test_a_save_does_not_bring_back_a_deleted_skill_unasked(bench, source):
    lab, skill = bench.lab, bench.skill(source, {"a.md": "A"})
    path = bench.edit(skill)
    lab.type_over("Mine.")
    bench.ws.delete(skill)
    expect(bench.notice).to_contain_text("deleted")
    bench.autosaves()
    expect(lab.dialog).to_have_count(0)
    lab.save()
    expect(lab.dialog).to_contain_text("none of the others")
    lab.page.keyboard.press("Enter")
    expect(lab.dialog).to_have_count(0)
    assert bench.ws.gate.files(skill) == []

    lab.save()
    button(lab.dialog, "Save This File").click()
    expect(bench.notice).to_have_count(0)
    assert bench.ws.read(path) == "Mine."


def test_save_as_from_a_store(bench):
    lab, skill = bench.lab, bench.skill("personal", {"old.md": "Old."})
    text = bench.ws.read(bench.edit(skill))
    expect(bench.tab).to_have_attribute("title", re.compile(f"Saved: .*{datetime.now():/%y},"))
    folder = os.path.dirname(bench.path())

    bench.save_as(f"{folder}/.env")
    expect(lab.dialog).to_contain_text("never listed")
    lab.page.keyboard.press("Escape")
    bench.save_as(f"{folder}/new.md")
    expect(bench.tab).to_contain_text("new.md")
    bench.save_as(f"{folder}/old.md")
    lab.dialog.get_by_role("button", name="Overwrite").click()
    expect(bench.tab).to_contain_text("old.md")
    bench.save_as("copy.md")
    expect(bench.tab).to_contain_text("copy.md")
    assert bench.ws.read(f"{skill}/new.md") == bench.ws.read(f"{skill}/old.md") == text
    assert (lab.server.root / "copy.md").read_text() == text


@everywhere
@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("index.ts", "\nexport function f() {\n  throw new Error('No.');\n}\n"),
        ("index.py", "\ndef f():\n    raise ValueError('No.')\n"),
    ],
    ids=["typescript", "python"],
)
def test_a_line_in_an_error_opens_its_file(bench, source, name, code):
    skill = Path(bench.skill(source, {name: code}, entrypoint=name)).name
    output = bench.run(f"%load_skill {skill}\n{skill}.f()")
    link = output.locator(".jp-Skills-fileLink", has_text=f"{name}:3").first
    link.click() if source == "project" else link.press("Enter")
    expect(bench.lab.editor).to_be_focused()
    assert (bench.text(), bench.line()) == (code, 3)


def test_a_file_that_a_run_made_opens(bench):
    script = "open('the sums.csv', 'w').write('a,1')\n"
    script += "open('a.xlsx', 'wb').write(bytes(range(256)))\nraise ValueError\n"
    skill = Path(bench.skill("personal", {"scripts/a.py": script})).name
    output = bench.run(f"%skill_run {skill} a.py")
    output.get_by_role("link", name="the sums.csv").click()
    expect(bench.lab.editor).to_have_text("a,1")
    expect(bench.lab.editor).to_have_attribute("aria-readonly", "true")

    bench.lab.open(bench.notebook)
    output.get_by_role("link", name="a.xlsx").click()
    with bench.lab.page.expect_download() as download:
        button(bench.lab.dialog, "Download").click()
    assert download.value.suggested_filename == "a.xlsx"
    assert download.value.path().read_bytes() == bytes(range(256))

    output.get_by_role("link", name='a.py", line 3').click()
    expect(bench.lab.editor).to_be_focused()
    assert (bench.text(), bench.line()) == (script, 3)


def test_the_transcripts_of_an_eval_open(bench):
    files = {
        "evals/evals.json": json.dumps({"evals": [{"id": 1, "prompt": "When is high tide?"}]}),
        "evals/triggers.json": json.dumps([{"query": "Rain?", "should_trigger": False}]),
    }
    skill = Path(bench.skill("project", files)).name
    output = bench.run(
        "from jupyter_skills import current_workspace, testing\n"
        "current_workspace().model = testing.ScriptedModel(['At six.'] * 3)\n"
        f"%skills eval {skill} --runs 1"
    )
    for section, name, folder in [
        ("Transcripts of the queries", "run-1", "query-1"),
        ("side by side", "transcript.txt", "eval-1/with_skill"),
    ]:
        bench.lab.open(bench.notebook)
        output.locator("summary", has_text=section).click()
        output.get_by_role("link", name=name).first.click()
        expect(bench.tab).to_have_attribute("title", re.compile(f"{folder}/run-1/transcript.txt"))
        expect(bench.lab.editor).to_contain_text("At six.")


def test_the_config_is_followed_and_is_not_taken_for_a_skill(bench):
    bench.lab.command("docmanager:open", path="editor/skills.yaml")
    expect(bench.lab.editor).to_have_text(CONFIG)
    write(bench.ws.root, {"skills.yaml": CONFIG + "\ncheck: {ignore: [long-body]}"})
    expect(bench.lab.editor).to_contain_text("long-body")
    expect(bench.status).to_have_count(0)


def test_a_store_file_with_no_kernel(lab, ws):
    bench = Bench(lab, ws)
    path = bench.edit(bench.skill("personal", body="[A](a.md)\n"))
    saved = ws.read(path)
    expect(bench.underlines.first).to_be_visible()
    lab.shut_down_kernels()
    expect(bench.status).to_contain_text("Not checked")
    expect(bench.underlines).to_have_count(0)
    lab.type_over("Mine.")
    bench.autosaves()
    expect(lab.dialog).to_have_count(0)

    lab.page.evaluate(
        "[...jupyterapp.shell.widgets('main')].find(w => w.hasClass('jp-NotebookPanel')).dispose()"
    )
    lab.page.on("dialog", lambda dialog: dialog.accept())
    lab.reload()
    expect(bench.notice).to_contain_text("Open a notebook")
    lab.open(bench.notebook)
    lab.page.locator("#jp-main-dock-panel .lm-TabBar-tab", has_text="SKILL.md").click()
    expect(bench.status).to_contain_text("1 warning")
    expect(lab.editor).to_have_text(saved, use_inner_text=True)
    expect(lab.dialog).to_have_count(0)
