import shutil

import pytest

from jupyter_skills import SkillError
from jupyter_skills.errors import LimitError, UnknownSkillError
from jupyter_skills.interpreter.javascript import context


@pytest.fixture
def run(ws):
    return ws.interpreter.cells.run


def test_variables_last_and_a_cell_can_run_again(run):
    cell = """
        const a: number = 1, { b } = await Promise.resolve({ b: 2 })
        let c
        class Box { size = a }
        export function f() { const a = 10; return a }
        enum E { X }
        for (const i of [1]) c = (c ?? 0) + i
    """
    run(cell)
    run(cell)
    assert run("[a, b, c, new Box().size, f(), E.X]") == [1, 2, 1, 1, 10, 0]
    assert run("return { sum: x + a }", variables={"x": 2}) == {"sum": 3}
    assert run("Promise.resolve('import(1) const')") == "import(1) const"


def test_a_cell_may_take_the_name_of_a_built_in(run, capsys):
    run("class Map {}; const JSON = 1, Promise = 2, Object = 3")
    assert run("console.log('\\ud83d', new Set([1])); new Set([JSON])") == {1}
    assert capsys.readouterr().out == "\ufffd Set {1}\n"


def test_imports_follow_edits(run, skill, root):
    source = "export const f = () => {0}; export const N = {0}; export class K {{ n = {0} }}"
    edit = skill("tide", {"index.ts": source.format(1) + "; export default 9"})
    run("const { f } = await import('@/skills/tide')")
    run("import nine, * as m from '@/skills/tide'\nimport { K as L, type T } from '@/skills/tide'")
    assert run("[f(), m.N, nine, new L() instanceof L, Object.keys(m).length]") == [1, 1, 9, 1, 4]
    edit({"index.ts": source.format(2)})
    assert run("[f(), m.N, new L().n]") == [2, 2, 2]
    edit({"index.ts": "\nexport const f = ("})
    assert run("nine") == 9
    with pytest.raises(SkillError, match=r"skills/tide/index\.ts:2: SyntaxError"):
        run("f()")
    edit({"index.ts": source.format(3)})
    assert run("f()") == 3
    shutil.rmtree(root / "skills/tide")
    with pytest.raises(UnknownSkillError):
        run("f()")
    assert "no skill 'tide'" in run("await import('@/skills/tide').catch(e => e.message)")


def test_errors_name_the_line_of_the_cell(run):
    run("type A = 1\n\nfunction old(a: A) {\n\n  return a.b.c\n}")
    with pytest.raises(SkillError) as caught:
        run("interface B {\n}\nold({})")
    assert str(caught.value).splitlines()[1:] == [
        "    at old (<earlier cell>:5)",
        "    at top level (<cell>:3)",
    ]
    with pytest.raises(SkillError, match="<cell>:2: SyntaxError"):
        run("1\nconst = 2\n3")
    with pytest.raises(SkillError, match="Cannot import 'fs'"):
        run("import fs from 'fs'")


def test_a_python_skill_is_called_in_the_kernel(run, skill):
    source = "N = {1: 2}\ndef f(x): return 1 / x\nasync def g(): return 'g'"
    edit = skill("snake", {"i.py": source})
    cell = "const { N, f, g } = await import('@/skills/snake'); [N.get(1), await f(2), await g()]"
    assert run(cell) == [2, 0.5, "g"]
    assert "ZeroDivisionError" in run("await f(0).catch(e => e.message)")
    edit({"i.py": "def f(x): raise KeyError(x)"})
    with pytest.raises(KeyError):
        run("await f(0)")


def test_a_plain_loop_spares_the_variables_and_a_restart_says_that_they_are_gone(run):
    run("const kept = 1")
    with pytest.raises(LimitError, match=r"time limit of 0\.2 s"):
        run("while (true) {}", timeout=0.2)
    assert run("kept") == 1
    with pytest.raises(LimitError, match=r"recursion limit.*variables of earlier code are gone"):
        run("const r = () => r() + 1; r()")
    assert run("typeof kept") == "undefined"


def test_output_is_limited(run, capsys):
    run("for (let i = 0; i < 30; i++) console.log('x'.repeat(1e5))")
    output = capsys.readouterr()
    assert len(output.out) == context.MAX_OUTPUT
    assert output.err.count("is dropped") == 1
