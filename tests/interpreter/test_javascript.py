import inspect
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jupyter_skills import SkillError
from jupyter_skills.errors import LimitError
from jupyter_skills.interpreter import resolver
from jupyter_skills.interpreter.errors import ScriptError, SkillImportError, SkillSyntaxError
from tests.support import make_skill, manifest, write


def test_functions_constants_defaults_and_async(load):
    tide = load("""
        export const LIMIT: number = 3;
        export enum Side { Port = "port" }
        export const add = (a: number, b: number) => a + b;
        export async function later(x: string) { return await Promise.resolve([x]); }
        export default function () { return "default"; }
        export const tools = { factor: 2, scale(x: number) { return x * this.factor; } };
        export let count = 0;
        export function bump() { count++; }
    """)
    assert (tide.LIMIT, tide.Side, tide.add(1, 2)) == (3, {"Port": "port"}, 3)
    assert (tide.later("a"), tide.default(), tide.tools.scale(4)) == (["a"], "default", 8)
    assert (tide.bump(), tide.count) == (None, 1)
    assert dir(tide) == ["LIMIT", "Side", "add", "bump", "count", "default", "later", "tools"]
    assert not hasattr(tide, "nothing")
    with pytest.raises(SkillError, match=r"no export 'latter'\. Did you mean 'later'"):
        tide.latter  # noqa: B018
    with pytest.raises(SkillError, match="cannot be assigned"):
        tide.LIMIT = 4


def test_signature_doc_and_keywords(load):
    top = load("""
        /**
         * The largest few.
         * @param n how many
         */
        export function top(rows: number[], n = 2, { reverse = false }: Options = {}): number[] {
          return [rows.slice(0, n), reverse];
        }
    """).top
    assert (top.__name__, top.__doc__) == ("top", "The largest few.\n@param n how many")
    shown = "(rows: number[], n=2, options: Options = {}, *, reverse=false) -> number[]"
    assert str(inspect.signature(top)) == shown
    assert top(rows=[1, 2, 3], reverse=True) == [[1, 2], True]
    with pytest.raises(TypeError, match="unexpected keyword argument 'm'"):
        top([], m=1)


def test_own_files_json_and_other_skills(load, skill):
    skill("moon", {"i.js": "export { name } from './utils'", "utils.js": "export let name = 'm'"})
    tide = load(
        {
            "scripts/index.ts": """
                import { name } from "./utils";
                import { b } from "./b.js";
                import { c } from "../lib";
                import data, { rate } from "../assets/data.json" with { type: "json" };
                import type { Gone } from "some-package";
                import * as moon from "@/skills/moon";
                export const all = async () =>
                  [name, b, c, data, rate, moon.name, (await import("./late.ts")).default];
            """,
            "scripts/utils.ts": "export const name: string = 't'",
            "scripts/b.ts": b"\xef\xbb\xbfexport const b = `1\r\n2`\r\n",
            "scripts/late.ts": "export default 5",
            "lib/index.js": "export const c = 3",
            "assets/data.json": '{"rate": 4}',
        }
    )
    assert tide.all() == ["t", "1\n2", 3, {"rate": 4}, 4, "m", 5]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("lodash", "Cannot import 'lodash'. Add lodash to `dependencies`"),
        ("node:fs", "Cannot import 'node:fs'"),
        ("/etc/passwd", "Cannot import '/etc/passwd'"),
        ("../snake/i.js", "outside the skill"),
        ("./utlis", "no such module. Did you mean 'utils.ts'"),
        ("@/skills/snake", "only skills of its own language"),
        ("@/skills/snake/i.py", "only a skill's entrypoint"),
        ("@/skills/snak", "There is no skill 'snak'. Did you mean 'snake'"),
    ],
)
def test_refused_imports_are_named_with_their_line(load, skill, spec, message):
    skill("snake", {"i.py": ""})
    with pytest.raises(SkillError, match=message) as caught:
        load({"index.ts": f"type A = 1;\n\nimport x from '{spec}';\nx();", "utils.ts": ""})
    assert (caught.value.path, caught.value.line) == ("skills/tide/index.ts", 3)


@pytest.mark.parametrize(
    ("entrypoint", "message"),
    [
        (None, "has no entrypoint"),
        ("../x.ts", "outside the skill"),
        ("run.sh", "must end in"),
        ("index.js", "does not exist. Did you mean 'index.ts'"),
    ],
)
def test_bad_entrypoints(ws, root, entrypoint, message):
    make_skill(root / "skills", "tide", {"index.ts": ""}, entrypoint=entrypoint)
    with pytest.raises(SkillImportError, match=rf"SKILL\.md.*{message}"):
        ws.import_skill("tide")


def test_a_thrown_error_has_the_authors_files_functions_and_lines(load):
    tide = load(
        {
            "index.ts": """import { check } from "./check";
interface Order {
  id: number;
  items: Item[];
}

export function total(
  orders: Order[],
): number {
  return orders
    .map((order: Order) => order.items)
    .map(items =>
      check(items));
}
export function shout() { throw "no"; }
""",
            "check.ts": "type A = {\n  a: 1\n}\n\nexport function check(items: A[]) {\n\n"
            "  if (!items)\n    throw new RangeError('no items');\n  return items[0].a.b.c;\n}",
        }
    )
    with pytest.raises(ScriptError) as caught:
        tide.total([{}])
    assert str(caught.value).splitlines() == [
        "skills/tide/check.ts:8: RangeError: no items",
        "    at check (skills/tide/check.ts:8)",
        "    at <anonymous> (skills/tide/index.ts:13)",
        "    at total (skills/tide/index.ts:12)",
    ]
    with pytest.raises(ScriptError, match=r"check\.ts:9: TypeError"):
        tide.total([{"items": []}])
    with pytest.raises(ScriptError, match=r'index\.ts: shout\(\) threw "no"'):
        tide.shout()


@pytest.mark.parametrize("name", ["index.ts", "index.js"])
def test_every_kind_of_statement_has_its_own_line(load, name):
    bodies = [
        "return a.b.c",
        "const { x } = a.b",
        "if (a.b.c) f0()",
        "if (!a) return 1; else\nreturn a.b.c",
        "for (const x of a.b) {}",
        "switch (1) { case 1:\nlet y = missing }",
        "return [a].map(\nx => x.b.c)",
        "return String(a)\n.trim()\n.nothing()",
    ]
    source, lines = "", []
    for number, body in enumerate(bodies):
        source += f"export function f{number}(a) {{\nString(a)\n\n{body} }}\n"
        lines.append(source.count("\n"))
    tide = load({name: source})
    for number, line in enumerate(lines):
        with pytest.raises(ScriptError, match=rf"^skills/tide/{name}:{line}: .*\n.*"):
            getattr(tide, f"f{number}")({})


@pytest.mark.parametrize(
    ("name", "source", "line"),
    [
        ("a.ts", "type A = 1;\n/* a\nb */\nconst t = `\n`;\nconst b = = 2;\nlet c;\n", 6),
        ("a.ts", "export function f() {\n  return 1;\n\n", 2),
        ("a.ts", "type A = {\n a: 1 }\nlet a: A;\n\nlet a: A;\nlet b;", 5),
        ("a.js", "\n\nlet b = = 2;\n", 3),
        ("a.json", '{\n"a": 1,\nb: 2}', 3),
    ],
)
def test_a_syntax_error_has_the_authors_line(load, name, source, line):
    with pytest.raises(SkillSyntaxError) as caught:
        load({"index.ts": f"import './{name}'", name: source})
    assert (caught.value.path, caught.value.line) == (f"skills/tide/{name}", line)


def test_an_error_class_is_blamed_where_it_is_thrown(load):
    f = load(
        "class A extends Error {}\nclass B extends A {}\nexport function f() { throw new B() }"
    ).f
    with pytest.raises(ScriptError, match=r"^skills/tide/index\.ts:3: "):
        f()


def test_an_empty_module_and_a_star_import(ws, load):
    assert dir(load("")) == []
    load("export const N = 1, PATTERN = /a/")
    assert ws.interpreter.import_names("@/skills/tide", "*") == {"N": 1}


def test_other_failures_to_load(load):
    with pytest.raises(SkillError, match=r"index\.ts: .*export 'b' in module 'skills/tide/a\.ts'"):
        load({"index.ts": "import { b } from './a'; b()", "a.ts": "export const a = 1"})
    with pytest.raises(SkillError, match=r"index\.ts:2: .*without the APIs of Node"):
        load("\nmodule.exports = {}")
    with pytest.raises(SkillError, match=r"index\.ts: The file is not UTF-8"):
        load({"index.ts": "// é".encode("latin-1")})
    with pytest.raises(LimitError, match="limit of 8 MiB"):
        load(" " * (resolver.MAX_MODULE_BYTES + 1))


def test_the_number_of_modules_is_limited(load, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_MODULES", 3)
    with pytest.raises(LimitError, match="more than 3 modules"):
        load({f"m{n}.js": f"import './m{n + 1}.js'" for n in range(5)})


RUNAWAY = """
export function spin() {
  while (true) {}
}
export async function spinLater() { while (true) await 0; }
export function heavy() { const a = Array(2e5).fill("x"); while (true) JSON.stringify(a); }
export function deep(n: number): number { return n ? deep(n - 1) + 1 : 0; }
export function hog() { const a = []; while (true) a.push(new Array(1e5).fill(1)); }
export function crumbs() { let a = null; while (true) a = { a }; }
export const gulp = () => new Uint8Array(2e7).length;
export const never = () => new Promise(() => {});
"""


@pytest.mark.parametrize(
    ("function", "args", "timeout", "message"),
    [
        ("spin", [], 0.2, r"index\.ts.*: spin\(\) ran past the time limit of 0\.2 s"),
        ("spinLater", [], 0.2, "time limit"),
        ("heavy", [], 0.2, "time limit"),
        ("deep", [-1], 60, r"index\.ts: deep\(\) ran past the recursion limit"),
        ("hog", [], 60, r"hog\(\) ran past the memory limit of 16 MB"),
        ("crumbs", [], 60, "memory limit of 16 MB"),
        ("gulp", [], 60, "memory limit of 16 MB"),
        ("deep", ["x" * 10**7], 60, "memory limit of 16 MB"),
        ("never", [], 60, "promise that nothing is left to settle"),
    ],
)
def test_a_runaway_ends_and_the_next_call_works(load, root, function, args, timeout, message):
    write(root, {"skills.yaml": "interpreter: {memory_mb: 16}"})
    tide = load(RUNAWAY)
    runaway = getattr(tide, function)
    write(root, {"skills.yaml": f"interpreter: {{timeout: {timeout}, memory_mb: 16}}"})
    with pytest.raises(SkillError, match=message):
        runaway(*args)
    write(root, {"skills.yaml": ""})
    assert tide.deep(2000) == 2000


def test_edits_reach_functions_that_were_already_imported(ws, skill):
    edit_moon = skill("moon", {"index.ts": "export const phase = 1"})
    source = "import { phase } from '@/skills/moon'; import { u } from './u';\n"
    edit = skill(
        "tide",
        {"index.ts": source + "export const f = () => [phase, u]", "u.js": "export const u = 1"},
    )
    tide = ws.import_skill("tide")
    f = tide.f
    assert f() == [1, 1]
    edit_moon({"index.ts": "export const phase = 2"})
    assert f() == [2, 1]
    edit({"u.ts": "export const u = 3"})
    assert f() == [2, 3]
    edit({"u.ts": "export const u = "})
    for _ in range(2):
        with pytest.raises(SkillSyntaxError):
            f()
    edit({"index.ts": "/** New. */ export const f = () => 4; export const N = 5"})
    assert (f(), f.__doc__, tide.N, dir(tide)) == (4, "New.", 5, ["N", "f"])
    edit({"SKILL.md": manifest("tide", entrypoint="i.py"), "i.py": "def f(): return 'py'"})
    assert f() == "py"
    edit({"i.py": ""})
    with pytest.raises(SkillError, match="no export 'f'"):
        f()


def test_a_touch_keeps_the_modules_state(load, root):
    count = load("let n = 0; export const count = () => ++n").count
    assert count() == 1
    os.utime(root / "skills/tide/index.ts", (1, 1))
    write(root, {"skills/tide/SKILL.md": manifest("tide", "Other.", entrypoint="index.ts")})
    assert count() == 2


@pytest.mark.parametrize(
    ("entry", "code", "sibling", "value"),
    [
        ("i.ts", "import { n } from './n'; export const f = () => n", "n.ts", "export const n = "),
        ("i.py", "def f():\n    from n import n\n    return n", "n.py", "n = "),
    ],
)
def test_a_skill_in_a_store(ws, root, store, entry, code, sibling, value):
    write(root, {"skills.yaml": f"sources:\n  mine: {{store: {store}, scope: user}}"})
    files = {"SKILL.md": manifest("tide", entrypoint=entry), entry: code, sibling: value + "1"}
    for name, text in files.items():
        ws.write(f"/skills/mine/tide/{name}", text)
    f = ws.import_skill("tide").f
    assert f() == 1
    ws.write(f"/skills/mine/tide/{sibling}", value + "2")
    assert f() == 2


def test_console_reaches_the_streams(load, capsys):
    load("console.log('a %s', 1, {b: [NaN, 'c']}); console.error(new Map([[1, 2n]]))")
    assert capsys.readouterr() == ('a 1 {"b": [NaN, "c"]}\n', "Map {1: 2n}\n")


def test_threads_closing_and_a_killed_engine(ws, load):
    before = set(psutil.Process().children()), set(threading.enumerate())
    double = load("export const double = (n: number) => 2 * n").double
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(double, range(100))) == list(range(0, 200, 2))
    (child,) = set(psutil.Process().children()) - before[0]
    child.kill()
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    assert double(1) == 2
    ws.close()
    assert set(psutil.Process().children()) <= before[0]
    assert set(threading.enumerate()) <= before[1]
    assert double(2) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_the_engine_works_where_the_address_space_is_limited(root, skill):
    skill("tide", {"index.ts": "export const grow = () => new Uint8Array(1e8).fill(1).length"})
    code = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)\n"
        "from jupyter_skills import import_skill; print(import_skill('tide').grow())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root) == b"100000000\n"
