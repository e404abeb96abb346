"""Reading what a skill declares."""

import json

import pytest

from jupyter_skills import SkillError
from jupyter_skills.sandbox.environments.declarations import python_declaration
from jupyter_skills.sandbox.environments.package_json import node_declaration
from tests.support import make_skill

HEADER = '# /// script\n# dependencies = [\n#   "{}",\n# ]\n# ///\n'


def declared(ws, files, script="scripts/a.py"):
    make_skill(ws.root / "skills", "lab", {"scripts/a.py": "", **files})
    return python_declaration(ws.find("lab"), [script])


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("scripts/a.py", HEADER.format("Tide_Tables>=1")),
        ("requirements.txt", "# Tides\n\nTide_Tables>=1  # for tides\n"),
        ("scripts/requirements.txt", "--prefer-binary\nTide_Tables>=1 \\\n  --hash=sha256:ab\n"),
        ("pyproject.toml", '[project]\ndependencies = ["Tide_Tables>=1"]\n'),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3"\nTide_Tables = ">=1"\n'),
    ],
)
def test_each_kind_of_declaration(ws, name, text, saved):
    declaration = declared(ws, {name: saved(text)})
    assert [str(each) for each in declaration.requirements] == ["Tide_Tables>=1"]
    assert (declaration.origins, declaration.refusals) == ({"tide-tables": name}, [])


def test_a_header_with_the_line_ends_of_an_old_mac(ws):
    assert declared(ws, {"scripts/a.py": HEADER.format("a").replace("\n", "\r")}).names == ["a"]


def test_a_package_json_that_is_not_json_gets_its_cause(ws):
    make_skill(ws.root / "skills", "lab", {"package.json": '{\n"dependencies": {},\n}'})
    with pytest.raises(SkillError, match=r"json:2: .*a comma follows the last item"):
        node_declaration(ws.find("lab"))


def test_the_nearest_declaration_of_a_package_wins(ws):
    files = {
        "scripts/a.py": HEADER.format("a==1"),
        "scripts/b.py": HEADER.format("unrelated"),
        "scripts/requirements.txt": "a==2\nb==2\n-r ../more.txt\n-r requirements.txt",
        "more.txt": "d",
        "requirements.txt": "b==3\nc==3",
        "assets/requirements.txt": "sample",
    }
    assert list(map(str, declared(ws, files).requirements)) == ["a==1", "b==2", "d", "c==3"]


def test_a_script_gets_the_headers_of_those_that_it_starts(ws):
    files = {f"scripts/{name}.py": HEADER.format(name) for name in ("one", "two")}
    assert declared(ws, {**files, "go.sh": "uv run scripts/one.py"}, "go.sh").names == ["one"]
    assert declared(ws, files, "").names == ["one", "two"]


@pytest.mark.parametrize(
    ("poetry", "inside", "outside"),
    [("^1.2", "1.9", "2.0"), ("^0.2.3", "0.2.9", "0.3"), ("~1.2.3", "1.2.9", "1.3")],
)
def test_poetrys_ranges(ws, poetry, inside, outside):
    files = {"pyproject.toml": f'[tool.poetry.dependencies]\na = "{poetry}"'}
    [requirement] = declared(ws, files).requirements
    assert list(requirement.specifier.filter([inside, outside, "0.1"])) == [inside]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            ("requirements.txt", f"a\n{line}")
            for line in (
                *("--index-url https://example.invalid", "-ihttps://example.invalid", "-f wheels"),
                *("--extra-index-url=https://example.invalid", "-e .", "./b", "b.whl"),
                *("git+https://example.invalid/b", "b @ https://example.invalid/b.whl"),
                "--no-binary :all:",
            )
        ),
        ("pyproject.toml", 'project.dependencies = ["a"]\ntool.uv.sources.a.path = "."'),
        ("pyproject.toml", 'project.dependencies = ["a"]\n[[tool.uv.index]]\nurl = "x"'),
        ("pyproject.toml", '[tool.poetry.dependencies]\na = {git = "x"}'),
    ],
)
def test_a_place_to_install_from_is_refused(ws, name, text):
    [refusal] = declared(ws, {name: text}).refusals
    assert str(refusal).startswith(f"skills/lab/{name}:2: ")
    assert "only from your own package index" in str(refusal)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("requirements.txt", "a\npip install b", r"txt:2: 'pip install b' is not a requirement"),
        ("requirements.txt", "-r ../../x.txt", "not in the skill"),
        ("requirements.txt", "a".encode("utf-16"), "not UTF-8"),
        ("pyproject.toml", "[project", "not valid TOML"),
        ("pyproject.toml", "```toml\n[project]\n```", "Remove the Markdown code fence"),
        ("pyproject.toml", "project = 1", "the form of a pyproject.toml"),
        ("scripts/a.py", '# /// script\n# dependencies = "a"\n# ///', "must be a list"),
        ("scripts/a.py", "# /// script\n# dependencies = [a]\n# ///", "header is not valid TOML"),
        ("uv.lock", "package = [1]", "the form of a lock file"),
    ],
)
def test_mistakes(ws, name, text, message):
    with pytest.raises(SkillError, match=message):
        declared(ws, {name: text})


@pytest.mark.parametrize(
    ("spec", "allowed"),
    [
        *((spec, True) for spec in ("^1.2.3", ">=1 <3 || 4.x", "latest", "", "npm:@a/b@^2")),
        *((spec, False) for spec in ("user/repo", "github:a/b", "file:..", ".", "..", "a.tgz")),
        *((spec, False) for spec in ("https://example.invalid/a", "npm:a@file:b", "~/a")),
    ],
)
def test_npm_packages_come_only_from_the_registry(ws, spec, allowed):
    files = {"package.json": json.dumps({"dependencies": {"a": spec}})}
    make_skill(ws.root / "skills", "lab", files)
    assert bool(node_declaration(ws.find("lab"), "a.js").refusals) != allowed
