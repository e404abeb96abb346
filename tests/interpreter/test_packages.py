"""The packages that an entrypoint declares, in a cell, in its tests and for an agent."""

import json
import subprocess
import sys

import pytest

from jupyter_skills import SkillError
from jupyter_skills.changes.change import Actor
from jupyter_skills.errors import ConflictError
from jupyter_skills.interpreter.errors import ScriptError
from jupyter_skills.sandbox.environments.builder import ESBUILD_VERSION
from jupyter_skills.sandbox.environments.cache import cache_folder
from jupyter_skills.sandbox.environments.npm import cache_key
from jupyter_skills.sandbox.environments.package_json import NodeDeclaration
from jupyter_skills.sandbox.environments.target import Target
from tests.support import REPOSITORY, missing, write
from tests.support.agent import use
from tests.support.packages import index, registry  # noqa: F401

VERSION = "def version():\n    import gauge\n    return gauge.VERSION\n"
BOTH = "(await import('@/skills/one')).both()"


@pytest.fixture
def npm(registry):  # noqa: F811
    """A registry with a CommonJS package and an ES one. esbuild is the one that built ours."""
    tools = REPOSITORY / "libraries"
    if not (tools / "node_modules").exists():
        missing("`npm ci` has not been run in libraries/")
    key = cache_key(
        NodeDeclaration({"dependencies": {"esbuild": ESBUILD_VERSION}}), Target.kernel()
    )
    cache_folder().mkdir(parents=True)
    (cache_folder() / key).symlink_to(tools)
    old = "class Box {}; Object.assign(module.exports, { Box, fail() { throw new Error('no') } })"
    registry.add("old", files={"index.js": old, "disk.js": "require('fs')", "env.js": "process.x"})
    new = "import old from 'old'; export const box = () => new old.Box(); export default 7"
    registry.add("@sea/new", files={"index.js": new}, type="module", dependencies={"old": "1"})
    return registry


def package_json(*names):
    return json.dumps({"dependencies": dict.fromkeys(names, "1")})


def test_npm_packages_of_both_kinds(ws, skill, npm, cli):
    source = """import seven, { box, type Gone } from "@sea/new";
import { Box } from "./more";
import * as old from "old";
export const report = async () => [seven, box() instanceof Box, (await import("old")).Box === Box];
export function fail(): void {
  old.fail();
}"""
    test = "import { box } from '@sea/new'; test('it', () => expect(box()).toBeTruthy())"
    files = {"more.ts": "export * from 'old'", "package.json": package_json("old", "@sea/new")}
    edit = skill("tide", {"index.ts": source, "tests/a.test.js": test, **files})
    tide = ws.import_skill("tide")
    assert tide.report() == [7, True, True]
    with pytest.raises(ScriptError, match=r"skills/tide/index\.ts:6: Error: no"):
        tide.fail()
    asked = len(npm.asked)
    code = "await (await import('@/skills/tide')).report()"
    assert use(ws, "eval", code=code).text == "[7, true, true]"
    assert len(npm.asked) == asked
    assert cli("check tide --json")["problems"] == []
    assert "1 passed" in cli("test tide")

    edit({"package.json": package_json("old")})
    with pytest.raises(SkillError, match=r"index\.ts:1: .* Add @sea/new to `dependencies`"):
        tide.report()


def test_what_cannot_be_bundled_says_why(ws, skill, npm, tmp_path):
    (tmp_path / "outside.json").write_text('"private"')
    npm.add("far", files={"index.js": f"require({str(tmp_path / 'outside.json')!r})"})
    for line, message in {
        "import 'old/disk'": r'index\.js:2: .*"fs" \(in old/disk\.js:1\)\. Helpers run without',
        "import 'old/env'": "The package 'old/env' did not load. ReferenceError: process is not",
        "import { nope } from 'old'": "Could not find export 'nope' in module 'old'",
        "import 'old/../far'": "leads out of the package",
        "import 'far'": "outside.json is in no declared package",
        "import 'node:fs'": "Code that needs them belongs in a script",
    }.items():
        skill("tide", {"index.js": f"\n{line}", "package.json": package_json("old", "far")})
        with pytest.raises(SkillError, match=message):
            ws.import_skill("tide")


def test_a_package_that_an_agent_adds_needs_trust(ws, skill, npm):
    skill("tide", {"index.js": "import 'old'"})
    path = "/skills/project/tide/package.json"
    ws.gate.write(path, package_json("old"), actor=Actor("main", "agent"))
    assert "%skills trust tide" in use(ws, "eval", code="await import('@/skills/tide')").text
    assert npm.asked == []


def test_python_packages_and_a_clash(ws, skill, index, cli, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "path", sys.path[:])
    index.add("gauge", "1.0")
    index.add("gauge", "2.0")
    index.add("probe")
    source = "def version():\n    import gauge\n    return gauge.VERSION"
    test = "import gauge, probe\ndef test_it(): assert gauge.VERSION == '1.0'"
    tests = {"tests/test_a.py": test, "tests/requirements.txt": "probe"}
    skill("one", {"i.py": source, "requirements.txt": "gauge==1.0", **tests})
    skill("two", {"i.py": f"# /// script\n# dependencies = ['gauge>=2']\n# ///\n{source}"})
    one, two = ws.import_skill("one"), ws.import_skill("two")
    try:
        assert one.version() == "1.0"
        with pytest.raises(ConflictError, match=r"needs gauge>=2, .* imported gauge 1\.0"):
            two.version()
    finally:
        del sys.modules["gauge"]
    code = "const of = async n => (await import(`@/skills/${n}`)).version();"
    assert use(ws, "eval", code=f"{code} [await of('one'), await of('two')]").text == (
        '["1.0", "2.0"]'
    )
    assert "1 passed" in cli("test one")


@pytest.fixture
def pair(ws, skill, index, monkeypatch):  # noqa: F811
    """Makes `one`, which imports `two`. Each imports gauge, of which there are three versions."""
    monkeypatch.setattr(sys, "path", sys.path[:])
    for version in ("1.0", "2.0", "3.0"):
        index.add("gauge", version)
    both = "from @/skills/two import version as other\ndef both(): return other() + version()"

    def make(one, two):
        skill("one", {"i.py": VERSION + both, "requirements.txt": one})
        skill("two", {"i.py": VERSION, "requirements.txt": two})

    yield make
    sys.modules.pop("gauge", None)


@pytest.mark.parametrize(
    ("one", "two"), [("gauge>=1", "gauge==2.0"), ("gauge==2.0", "gauge"), ("gauge<3", "gauge>1")]
)
def test_a_helper_and_the_skill_that_it_imports_get_a_version_for_both(ws, cli, pair, one, two):
    pair(one, two)
    assert "declaration" not in cli("check one")
    assert ws.import_skill("one").both() == "2.02.0"
    assert ws.import_skill("two").version() == "2.0"
    assert use(ws, "eval", code=BOTH).text == '"2.02.0"'


@pytest.mark.parametrize(
    ("one", "cause"),
    [
        ("gauge==1.0", "one needs gauge==1.0 and two needs gauge>=2, but they run in one process"),
        ("gauge<2", "Could not install gauge<2, gauge>=2 for the skills one, two"),
    ],
)
def test_where_no_version_suits_both_a_cell_and_an_agent_say_so(ws, cli, pair, one, cause):
    pair(one, "gauge>=2")
    with pytest.raises(SkillError, match=cause):
        ws.import_skill("one")
    assert cause in use(ws, "eval", code=BOTH).text
    assert (cause in cli("check one")) == ("==" in one)


def test_a_skills_tests_get_the_skills_that_it_imports_and_the_same_version(root, cli, pair):
    pair("gauge", "gauge==2.0")
    test = "import gauge\nfrom jupyter_skills import import_skill\n"
    test += "def test_it(): assert import_skill('one').both() == 2 * gauge.VERSION == '2.02.0'"
    write(root, {"skills/one/tests/test_a.py": test})
    assert "1 passed" in cli("test one")


@pytest.mark.parametrize(
    "files",
    [
        {"one/examples/demo.py": "from @/skills/two import version"},
        {"one/i.py": f"'Like import_skill(\"@/skills/two\").'\n{VERSION}"},
        {"one/i.py": f"import @/skills/two\n{VERSION}", "two/requirements.txt": "--no-index"},
    ],
)
def test_what_is_not_imported_or_not_declared_is_no_clash(ws, root, pair, files):
    pair("gauge==1.0", "gauge==2.0")
    write(root / "skills", {"one/i.py": VERSION} | files)
    assert ws.import_skill("one").version() == "1.0"
    assert use(ws, "eval", code="(await import('@/skills/one')).version()").text == '"1.0"'


def test_the_packages_of_an_unseen_skill_are_not_installed_for_its_importer(ws, pair):
    pair("", "gauge")
    ws.gate.write("/skills/project/two/more.py", "", actor=Actor("main", "agent"))
    before = sys.path[:]
    with pytest.raises(SkillError, match="%skills trust two"):
        ws.import_skill("one")
    assert sys.path == before


def test_a_skill_with_no_packages_loads_no_installer(root, skill):
    skill("one", {"i.py": "f = 1"})
    skill("two", {"i.ts": "export const f = 1"})
    code = (
        "import sys; from jupyter_skills import import_skill\n"
        "print(import_skill('one').f + import_skill('two').f, *sys.modules)"
    )
    total, *modules = subprocess.check_output([sys.executable, "-c", code], cwd=root).split()
    assert total == b"2"
    assert b"jupyter_skills.sandbox.environments" not in modules
