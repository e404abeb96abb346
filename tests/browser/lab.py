"""A real JupyterLab on loopback, and a page of it in Chromium."""

import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from tests.support import program, write

PATIENCE_MS = 60_000
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
SERVER_FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "docmanager-extension/plugin": {"autosave": False},
}


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


class Server:
    """Serves `home / "root"`, and keeps all its settings and state under `home`."""

    def __init__(self, home, user="ada", command=(sys.executable, "-m", "jupyterlab")):
        self.home = home
        self.root = home / "root"
        self.root.mkdir(parents=True, exist_ok=True)
        self.token = uuid.uuid4().hex
        for name, values in SETTINGS.items():
            file = f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
            write(home, {file: json.dumps(values)})
        environment = os.environ | {
            "IPYTHONDIR": str(home / "ipython"),
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "JUPYTER_SKILLS_USER": user,
            "JUPYTER_TOKEN": self.token,
            "XDG_CACHE_HOME": str(home / "cache"),
        }
        with (home / "server.log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, *SERVER_FLAGS], cwd=self.root, env=environment, stdout=log, stderr=log
            )
        self.url = self._wait_for_url()

    def _wait_for_url(self):
        while self.process.poll() is None:
            # The server writes this page once it has described itself in the JSON file.
            if any(self.home.glob("runtime/jpserver-*-open.html")):
                [info] = self.home.glob("runtime/jpserver-*.json")
                return json.loads(info.read_text())["url"]
            time.sleep(0.05)
        raise RuntimeError((self.home / "server.log").read_text())

    def close(self):
        self.process.terminate()
        self.process.wait()


def make_notebook(file, *cells, kernel="python3"):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(cell) for cell in cells or [""]],
        metadata={"kernelspec": {"name": kernel, "display_name": kernel}},
    )
    write(file.parent, {file.name: nbformat.writes(notebook)})
    return file


class Lab:
    """One browser tab, with a layout of its own and the sidebar in view."""

    def __init__(self, browser, server, **options):
        self.server = server
        self.page = browser.new_page(viewport={"width": 1280, "height": 900}, **options)
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.sidebar = self.page.get_by_role("region", name="Skills", exact=True)
        self.tab = self.page.locator(".lm-TabBar-tab[data-id='jupyter-skills']")
        self.dialog = self.page.locator(".jp-Dialog")
        self.editor = self.page.locator(".jp-FileEditor:visible .cm-content")
        self.cells = self.page.locator(".jp-NotebookPanel:visible .jp-Cell")

    def visit(self, *, show_sidebar=True):
        self.page.goto(f"{self.server.url}lab/workspaces/{uuid.uuid4()}?token={self.server.token}")
        self._wait_until_restored()
        if show_sidebar:
            self.tab.click()
        return self

    def reload(self):
        """Reload the page, once the server has the layout that it is to restore."""
        self.page.evaluate(
            """async () => {
                const { serviceManager, shell } = jupyterapp;
                const isSaved = ({ data }) => data['layout-restorer:data']?.main.current
                    ?.includes(shell.currentWidget.context?.path ?? shell.currentWidget.id);
                const id = location.pathname.split('/')[3];
                while (!isSaved(await serviceManager.workspaces.fetch(id))) {
                    await new Promise(resolve => setTimeout(resolve, 100));
                }
            }"""
        )
        self.page.reload()
        self._wait_until_restored()

    def wait_until_layout_has(self, panel):
        """Wait until the server knows which panel is open on the left."""
        self.page.evaluate(
            """async panel => {
                const id = location.pathname.split('/')[3];
                const left = async () => (await jupyterapp.serviceManager.workspaces.fetch(id))
                    .data['layout-restorer:data']?.left.current;
                while (await left() !== panel) {
                    await new Promise(resolve => setTimeout(resolve, 100));
                }
            }""",
            panel,
        )

    def set_sidebar_width(self, width):
        box, mouse = self.sidebar.bounding_box(), self.page.mouse
        mouse.move(box["x"] + box["width"] + 2, 400)
        mouse.down()
        mouse.move(box["x"] + width + 2, 400)
        mouse.up()

    def _wait_until_restored(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored.then(() => {})")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, name, /, **args):
        """Start a command. It may go on, as one that shows a dialog does."""
        self.page.evaluate(
            "([name, args]) => void jupyterapp.commands.execute(name, args)", [name, args]
        )

    def open(self, file):
        """Open a notebook, or bring it to the front, and wait for its kernel."""
        self.page.evaluate(
            """async path => {
                const panel = await jupyterapp.commands.execute('docmanager:open', { path });
                await panel.sessionContext.ready;
            }""",
            Path(file).relative_to(self.server.root).as_posix(),
        )

    def open_file(self, ws, path, line=None):
        """Open a workspace's file by its virtual path, as a link to it does."""
        source, name = ws.gate.mounts.resolve(path)
        served = Places(ws.root, str(self.server.root)).served(
            source.folder and source.folder / name
        )
        place = {"path": path, "served": served}
        self.command(
            "jupyter-skills:open-file", workspace=WorkspaceView(ws).id, place=place, line=line
        )

    def run(self, code):
        """Start a new last cell in the current notebook, and return its output area."""
        index = self.page.evaluate(
            """source => {
                const { content } = jupyterapp.shell.currentWidget;
                const index = content.widgets.length;
                content.model.sharedModel.insertCell(index, { cell_type: 'code', source });
                content.activeCellIndex = index;
                content.deselectAll();
                void jupyterapp.commands.execute('notebook:run-cell');
                void content.scrollToItem(index);
                return index;
            }""",
            code,
        )
        cell = f".jp-NotebookPanel:visible .jp-Cell[data-windowed-list-index='{index}']"
        return self.page.locator(f"{cell} .jp-OutputArea")

    @contextmanager
    def busy(self):
        """Keep the current notebook's kernel in a cell."""
        flag = self.server.home / uuid.uuid4().hex
        wait = f"while not os.path.exists({str(flag)!r}): time.sleep(0.02)"
        expect(self.run(f"import os, time\nprint('busy')\n{wait}")).to_contain_text("busy")
        try:
            yield
        finally:
            flag.touch()

    def skill(self, name):
        """A skill's row, with its Load button."""
        row = self.page.locator(".jp-Skills-name").get_by_text(name, exact=True)
        return self.sidebar.locator(".jp-Skills-skill", has=row)

    def expand(self, name):
        """Open a skill's page from its row."""
        self.section("Skills")
        self.skill(name).locator(".jp-Skills-row").click()
        return self.page.locator(".jp-SkillPage:has(.jp-SkillPage-body:visible)")

    def title(self, name):
        """The title of a section of the sidebar. Its `data-figure` is the figure beside it."""
        return self.sidebar.locator(".jp-AccordionPanel-title", has_text=name)

    def section(self, name):
        """A section of the sidebar, opened in place of the one that was open."""
        title = self.title(name)
        if title.get_attribute("aria-expanded") != "true":
            title.click()
        return self.sidebar.locator(f".jp-Skills-{name.lower()}")

    def type_over(self, text):
        """Replace all that the editor holds."""
        self.editor.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def save(self):
        self.editor.press("ControlOrMeta+s")

    def save_notebook(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    def choose(self, command, *choices):
        """Run a command from the palette by keyboard, and answer its questions."""
        self.page.keyboard.press("ControlOrMeta+Shift+c")
        self.page.locator(".lm-CommandPalette-input").fill(command)
        expect(self.page.locator(".lm-CommandPalette-item.lm-mod-active")).to_contain_text(command)
        self.page.keyboard.press("Enter")
        for choice in choices:
            self.dialog.get_by_role("combobox").select_option(choice)
            button(self.dialog, "Ok").press("Enter")

    def shut_down_kernels(self):
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
