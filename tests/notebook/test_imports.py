"""The main loop in a real kernel: load, import, call, edit, call again."""

import re
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support import make_skill, write

SOURCE = """
/** Groups orders by their status. */
export function groupByStatus(orders: { status: string }[]) {
  return Object.groupBy(orders, order => order.status);
}
export function spin() { console.log("spinning"); while (true) {} }
export function heavy() {
  console.log("spinning");
  const big = Array(2e5).fill("x");
  while (true) JSON.stringify(big);
}
"""


@pytest.fixture(autouse=True)
def folder(root):
    make_skill(root / "skills", "order-notes")
    files = {"scripts/index.ts": SOURCE}
    return make_skill(root / "skills", "order-helpers", files, entrypoint="scripts/index.ts")


def test_load_import_call_and_edit(kernel, folder):
    heavy = "deepagents langchain_core pydantic ipywidgets quickjs_rs wasmtime".split()  # noqa: SIM905
    ours = "sorted(m for m in __import__('sys').modules if m.startswith('jupyter_skills'))"
    assert kernel.run(f"len({ours})").text == "5"  # the extension and the import guard
    kernel.run("%load_ext jupyter_skills\n%load_ext jupyter_skills\n%reload_ext jupyter_skills")
    cell = kernel.run(
        "%load_skill order-helpers\n"
        "from @/skills/order-helpers import groupByStatus\n"
        "groupByStatus([{'status': 'open'}])"
    )
    assert "Does one thing." in cell.html
    assert cell.text.endswith("{'open': [{'status': 'open'}]}")
    assert kernel.run(f"set({heavy}) & set(__import__('sys').modules)").text == "set()"
    kernel.run("%load_skill @/skills/order-helpers as helpers\n%load_skill skills/order-notes")
    loaded = kernel.run("import jupyter_skills; jupyter_skills.current_workspace().loaded")
    assert loaded.text == "('order-helpers', 'order-notes')"

    write(folder, {"scripts/index.ts": "export const groupByStatus = () => 'new'"})
    calls = "groupByStatus(), order_helpers.groupByStatus(), helpers.groupByStatus()"
    assert kernel.run(calls).text == "('new', 'new', 'new')"
    nested = "def f():\n    from @/skills/order-helpers import (\n  groupByStatus as g,\n)\n"
    assert kernel.run(f"%%time\n{nested}    return g()\nf()").text.endswith("'new'")

    write(folder, {"scripts/index.ts": "\nexport const = 1"})
    error = kernel.run("groupByStatus()", fails=True).error
    assert re.fullmatch(r"SkillSyntaxError: skills/order-helpers/scripts/index\.ts:2: .*", error)
    for line, message in [("order-helper", "Did you mean"), ("order-helpers as 1", "variable")]:
        assert message in kernel.run(f"%load_skill {line}", fails=True).error


def test_skill_js(kernel):
    kernel.run("orders = [{'status': 'open'}]; n = 2")
    cell = """%%skill_js -i orders,n -o groups
const { groupByStatus } = await import("@/skills/order-helpers");
const groups = groupByStatus(orders);
console.log("of", n, `
import @/skills/x`);
"""
    assert kernel.run(cell).text == kernel.run(cell).text == "of 2 \nimport @/skills/x\n"
    kernel.run("%%skill_js --out names\nObject.keys(groups)")
    assert kernel.run("groups, names").text == "({'open': [{'status': 'open'}]}, ['open'])"
    assert kernel.run("%%skill_js\n({ n })").text == "{'n': 2}"
    assert kernel.run("%%skill_js\n(() => 1)").text == "[Function (anonymous)]\n"
    assert "<cell>:3: TypeError" in kernel.run("%%skill_js\n\nconst z = n.a.b", fails=True).error
    assert "Did you mean 'orders'" in kernel.run("%%skill_js -i order\n1", fails=True).error
    assert kernel.run("%%skill_js --reset\ntypeof groups").text == "'undefined'"


def test_help_and_completion(kernel):
    def matches(code):
        content = kernel.client.complete(code, reply=True, timeout=120)["content"]
        return [code[: content["cursor_start"]] + match for match in content["matches"]]

    assert matches("%load_skill order-") == ["%load_skill order-helpers", "%load_skill order-notes"]
    for start in ("from ", "import ", '%%skill_js\nawait import("'):
        assert matches(f"{start}@/skills/ord") == [f"{start}@/skills/order-helpers"]
    for start in ("", "spin, ", "(\n  spin,\n  "):
        line = f"from @/skills/order-helpers import {start}gr"
        assert matches(line) == [f"{line}oupByStatus"]
    kernel.run("import @/skills/order-helpers as m\nfrom @/skills/order-helpers import *")
    assert matches("m.gro") == ["m.groupByStatus"]
    for name in ("m.groupByStatus", "groupByStatus"):
        reply = kernel.client.inspect(name, reply=True, timeout=120)
        text = reply["content"]["data"]["text/plain"]
        assert "orders: { status: string }[]" in text
        assert "Groups orders by their status." in text


def start_spinning(kernel, code):
    request = kernel.client.execute(code, stop_on_error=False)
    while kernel.client.get_iopub_msg(timeout=120)["msg_type"] != "stream":
        pass
    return request


def test_the_stop_button_and_the_kernels_death(kernel):
    kernel.run("import @/skills/order-helpers as m")
    kernel.run("%%skill_js\nconst kept = 1")
    for code in ("m.spin()", "m.heavy()", "%%skill_js\nconsole.log('spinning'); for (;;);"):
        start_spinning(kernel, code)
        kernel.manager.interrupt_kernel()
        assert kernel.client.get_shell_msg(timeout=20)["content"]["ename"] == "KeyboardInterrupt"
        assert kernel.run("m.groupByStatus([])").text == "{}"
    assert kernel.run("%%skill_js\nkept").text == "1"

    process = psutil.Process(int(kernel.run("import os; os.getpid()").text))
    start_spinning(kernel, "m.heavy()")
    children = process.children()
    assert len(children) == 2
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:  # until the test's time limit
                time.sleep(0.05)


def test_plain_ipython(root, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    typed = """%load_skill order-helpers
def f():
    from @/skills/order-helpers import groupByStatus
    return groupByStatus([{"status": "open"}])

print("got", list(f()))
"""
    command = [sys.executable, "-m", "IPython", "--simple-prompt", "--no-banner"]
    done = subprocess.run(command, input=typed, cwd=root, capture_output=True, text=True)
    assert "got ['open']" in done.stdout, done.stdout + done.stderr
