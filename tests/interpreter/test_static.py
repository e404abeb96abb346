"""Exports and analysis, neither of which runs anything of a skill."""

import pytest

from jupyter_skills.interpreter.analysis import analyse, syntax_problem
from jupyter_skills.interpreter.exports import exports, import_line


def test_exports_of_typescript(ws, skill):
    source = """
import { helper } from "./more";
export type Order = { id: number };
interface Hidden {}
/** Groups them.
 *
 * At length. */
export function group<T>(
  orders: T[],
  key?: string,
): T[][];
export function group<T>(orders: T[], key?: string): T[][] { return []; }
// The tax.
// In parts.
export const RATE = 0.2, { a, b: c } = { a: 1, b: 2 };
export const twice = async x => 2 * x;
export class Cart {}
export { helper as assist, Hidden };
export type { Other } from "./more";
export * from "./more";
export * as more from "./more";
export default function main(...args: string[]) {}
"""
    more = "/** Helps. */ export function helper(): void {}\nexport * from './index'"
    skill("tide", {"index.ts": source, "more.ts": more})
    found = {export.name: export for export in exports(ws.find("tide"))}
    assert [export.signature for export in found.values()] == [
        "group<T>(orders: T[], key?: string): T[][]",
        "RATE = 0.2",
        "a",
        "c",
        "async twice(x)",
        "class Cart",
        "assist(): void",
        "more",
        "default(...args: string[])",
        "helper(): void",
    ]
    summaries = [found[name].summary for name in ("group", "RATE", "assist")]
    assert summaries == ["Groups them.", "The tax. In parts.", "Helps."]
    assert sorted(found) == dir(ws.import_skill("tide"))


def test_exports_of_python(ws, skill):
    skill("moon", {"i.py": "def phase(): ..."})
    source = """
raise SystemExit("this must not run")
from os.path import join
from utils import helper as assist
from @/skills/moon import phase
RATE: float = 0.2
def total(rows: list, *, tax=True) -> float:
    "Sums."
def _private(): ...
"""
    edit = skill("tide", {"i.py": source, "utils.py": "def helper(x): ..."})
    assert [(export.signature, export.doc) for export in exports(ws.find("tide"), ws)] == [
        ("assist(x)", ""),
        ("phase()", ""),
        ("RATE: float", ""),
        ("total(rows: list, *, tax=True) -> float", "Sums."),
    ]
    edit({"i.py": source + "__all__ = ['total', 'RATE']"})
    assert import_line(ws.find("tide")) == "from @/skills/tide import total, RATE"
    edit({"i.py": "def ("})
    assert import_line(ws.find("tide")) == "import @/skills/tide"


def places(analysis):
    return [(p.path.removeprefix("skills/tide/"), p.line, p.code) for p in analysis.problems]


def test_analysis_of_typescript(ws, skill):
    source = """import { a } from "./a.js";
import { Only } from "types-only";
import type { T } from "./types";
import pad from "left-pad";
export { b } from "./gone";
const x: Only = pad(a, await import("./data.json"), import("@/skills/nothing"));
while (true) {}
"""
    files = {
        "a.ts": "type A = 1\n\nexport let a: A;\nlet a: A;",
        "types.ts": "",
        "data.json": "\n{,}",
    }
    skill("tide", {"index.ts": source, **files, "unused.ts": "\nlet = = 1\n\n"})
    analysis = analyse(ws.find("tide"), ws, ws.interpreter.parser)
    assert analysis.files == ["index.ts", "a.ts", "types.ts", "data.json"]
    assert places(analysis) == [
        ("index.ts", 4, "import"),
        ("index.ts", 5, "import"),
        ("index.ts", 6, "import"),
        ("a.ts", 4, "syntax"),
        ("data.json", 2, "syntax"),
    ]
    assert syntax_problem(ws.find("tide"), "unused.ts", ws.interpreter.parser).line == 2


def test_analysis_of_python(ws, skill):
    source = """import json, utils
from lib import deep
from . import gone
import not_a_package_anywhere
try:
    import nor_this
except ImportError:
    pass
from @/skills/nothing import x
from ... import y
"""
    skill("tide", {"s/i.py": source, "s/utils.py": "\nreturn", "lib/deep.py": "", "unused.py": ""})
    analysis = analyse(ws.find("tide"), ws, ws.interpreter.parser)
    assert analysis.files == ["s/i.py", "s/utils.py", "lib/deep.py"]
    assert sorted(places(analysis)) == [
        ("s/i.py", 3, "import"),
        ("s/i.py", 9, "import"),
        ("s/i.py", 10, "import"),
        ("s/utils.py", 2, "syntax"),
    ]


def test_missing_exports_and_globals(ws, skill):
    source = """import main, { a, far, nope, Shape, type Other, Color } from "./lib";
import { rate, tax } from "./data.json";
export { Shape as Form } from "./lib";
export * as all from "./lib";
declare const injected: number;
enum Size { S = 1, M = S * 2 }
const shape: Shape = { main, a, far, nope, Color, rate, tax, URL, shared };
export function f(this: void, { x, y = x }: any, ...rest: typeof Shape[]): x is string {
  for (const [key] of rest) try { fetch(key); } catch ({ message }) { return message; }
  if (typeof window !== "undefined") return window.top;
  label: for (;;) break label;
  return [y, arguments, (z => z), class Own { m = Own }, process.env, injected, strucuredClone];
}
"""
    lib = "export const a = 1; export type Shape = {}; export enum Color {}; export * from './far'"
    far = "export const far = 1; export default 2; (globalThis as any).shared = 1"
    skill("tide", {"index.ts": source, "lib.ts": lib, "far.ts": far, "data.json": '{"rate": 1}'})
    problems = analyse(ws.find("tide"), ws, ws.interpreter.parser).problems
    assert [(p.line, p.code, p.severity) for p in problems] == [
        *[(line, "missing-export", "error") for line in (1, 1, 2, 3)],
        (9, "missing-global", "warning"),
        *[(12, "missing-global", "error")] * 3,
    ]
    named = ["'default'", "'nope'", "'tax'", "'Shape'", "`fetch`", "`process`", "`injected`"]
    for problem, name in zip(problems, [*named, "Did you mean 'structuredClone'"], strict=True):
        assert name in problem.message

    skill(
        "moon",
        {
            "i.py": "from lib import phase, phaze\nfrom wild import any",
            "wild.py": "from os import *",
            "lib.py": "if 1:\n    def phase(): ...",
        },
    )
    [problem] = analyse(ws.find("moon"), ws, ws.interpreter.parser).problems
    assert problem.message == "'lib' has no export 'phaze'. Did you mean 'phase'?"


def test_one_declared_package_does_not_excuse_another(skill, cli):
    skill("moon", {"i.py": "phase = 1"})
    source = "from @/skills/moon import phase\nimport gauge\nimport pptx"
    skill("tide", {"i.py": source, "requirements.txt": "gauge"})
    found = [p for p in cli("check tide --json")["problems"] if p["path"].endswith(".py")]
    assert [(p["line"], p["code"]) for p in found] == [(3, "import-not-installed")]


def test_a_missing_entrypoint(ws, root, skill):
    skill("tide", {"index.ts": ""})
    (root / "skills/tide/index.ts").unlink()
    assert places(analyse(ws.find("tide"), None, ws.interpreter.parser)) == [
        ("SKILL.md", 5, "entrypoint")
    ]
    assert exports(ws.find("tide")) == []


@pytest.mark.parametrize("name", ["i.ts", "i.js", "i.py"])
def test_absurd_nesting_is_a_problem_and_no_crash(ws, skill, name):
    skill("tide", {name: "x = " + "[" * 50_000 + "]" * 50_000})
    assert [
        problem.code for problem in analyse(ws.find("tide"), None, ws.interpreter.parser).problems
    ] == ["syntax"]
    assert exports(ws.find("tide")) == []


def test_a_python_name_that_nothing_sets(ws, skill):
    source = """import os.path
class Shop:
    gross = [tax for _ in "a"]
    def add(self, *rest: "Row", **more: Row): return self, rest, more
def start():
    global RATE
    RATE = [n for n in range(3) if (last := n)]
def total(rows):
    return os.sep, RATE, Shop, len(rows), __file__, FEES
"""
    skill("tide", {"index.py": source})
    problems = analyse(ws.find("tide"), ws, ws.interpreter.parser).problems
    assert [(p.line, p.message.split()[0]) for p in problems] == [(3, "`tax`"), (9, "`FEES`")]
