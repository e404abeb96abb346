# ruff: noqa: E501
"""`deps`, and the same findings in `check`."""

import json

import pytest

from tests.support import make_skill, write

GUARDED = "try:\n    import {}\nexcept ImportError:\n    {}\n"
CASES = [
    ({"a.py": "import os, skimage.io\nfrom fitz import x"}, "skimage=scikit-image fitz=pymupdf"),
    ({"a.py": "import ladlekit"}, "ladlekit=None"),
    ({"a.py": "import ladle_kit", "README.md": "`pip install -U 'ladle-kit>=2'`"}, "ladle_kit=ladle-kit"),
    ({"a.py": "import ladle  # pip install -i https://example.org ladle"}, "ladle=None"),
    ({"a.py": "import ladle  # pip install git+https://example.org/ladle"}, "ladle=None"),
    ({"scripts/a.py": "from scripts.b import c\nimport b\nfrom . import d", "scripts/b.py": ""}, ""),
    ({"a.py": "import skimage", "requirements.txt": "Scikit_Image"}, ""),
    ({"a.py": "import ladlekit, fitz", "requirements.txt": "kitchen-tools"}, "fitz=pymupdf"),
    ({"a.py": '"""\nimport ladle\n"""\nif TYPE_CHECKING:\n    import fitz'}, ""),
    ({"a.py": GUARDED.format("ladle", "ladle = None")}, ""),
    ({"a.py": GUARDED.format("ladle", "sys.exit('Install it.')")}, "ladle=None"),
    ({"a.py": "def f():\n    c = ['no-ladle', x]\n    subprocess.run(c)"}, "no-ladle=None"),
    ({"a.sh": "f() { echo; }\nf | timeout 5 no-ladle\ncat <<END\nno call\nEND"}, "no-ladle=None"),
    ({"a.sh": "command -v no-ladle && no-ladle"}, ""),
    ({"a.js": "require('fs'); require('./b'); import('@no/ladle/x') // require('c')"}, "@no/ladle=None"),
    ({"a.ts": "import type T from 't'; import 'node:fs'; import d from 'dayjs'"}, "dayjs=dayjs"),
    ({"assets/a.py": "import ladle", "tests/test_a.py": "import ladle", "test_b.py": "import ladle"}, ""),
    ({"no_ladle.py": "subprocess.run(['no_ladle'])"}, "no_ladle=None"),
    ({"a.py": "if platform.system() == 'Darwin':\n    c = ['no-ladle']\nsubprocess.run(c)"}, ""),
    ({"a.py": "import ladle", "README.md": "uv run --with ladle a.py"}, "ladle=ladle"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "missing"), CASES)
def test_what_is_missing_and_what_is_suggested(root, cli, files, missing):
    make_skill(root / "skills", "lab", files)
    found = cli("deps lab --json")["missing"]
    assert [f"{need['name']}={need['package']}" for need in found] == missing.split()
    warnings = [p for p in cli("check lab --json")["problems"] if p["severity"] == "warning"]
    assert {(p["path"], p["line"]) for p in warnings} == {(n["path"], n["line"]) for n in found}


def test_examples_and_what_only_this_machine_has(root, cli):
    body = "```python\nimport fitz, my_module\n```\n"
    make_skill(root / "skills", "lab", {"a.py": "import yaml"}, body=body)
    found = cli("deps lab --json")
    assert [(n["name"], n["line"]) for n in found["optional"]] == [("fitz", 6)]
    assert (found["missing"], found["suggested"]) == ([], ["pyyaml"])


def test_add_declares_only_what_is_suggested(root, cli):
    files = {"a.py": "import fitz, ladlekit", "b.js": "require('dayjs')"}
    folder = make_skill(root / "skills", "lab", files)
    assert cli("deps lab --add --json")["declared"] == ["pymupdf", "npm:dayjs@*"]
    assert (folder / "requirements.txt").read_text() == "pymupdf\n"
    assert "Wrote" not in cli("deps lab --add PyMuPDF npm:dayjs")


def test_add_keeps_the_rest_of_each_file(root, cli):
    manifest = '{\n\t"name": "é",\n\t"dependencies": {\n\t\t"zod": "^3"\n\t}\n}\n'
    old = "# Ours.\r\nPy_PDF==1  # why\r\npy-pdf-more"
    folder = make_skill(root / "skills", "lab", {"requirements.txt": old, "package.json": manifest})
    cli("deps lab --add py-pdf>=6 moon npm:zod@^4")
    new = b"# Ours.\r\npy-pdf>=6  # why\r\npy-pdf-more\r\nmoon\r\n"
    assert (folder / "requirements.txt").read_bytes() == new
    assert (folder / "package.json").read_text() == manifest.replace("^3", "^4")


@pytest.mark.parametrize("word", ["'a @ https://example.org/a.whl'", "npm:a@github:b/c", "a/b"])
def test_add_refuses_all_if_one_is_no_package(root, cli, word):
    folder = make_skill(root / "skills", "lab")
    assert "is not a" in cli(f"deps lab --add moon {word}", 1)
    assert [file.name for file in folder.iterdir()] == ["SKILL.md"]


def test_a_declaration_that_would_be_refused(root, cli):
    make_skill(root / "skills", "lab", {"requirements.txt": "moon\n-i https://example.org"})
    [problem] = cli("check lab --json")["problems"]
    assert (problem["code"], problem["line"]) == ("declaration", 2)


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("a.py", '\n# /// script\n# dependencies = ["a"]\nimport os', 2, "end with the line `# ///`"),
        ("a.py", '\ufeff#/// script\r\n# dependencies = ["a"]\r\n# ///\r\n', 1, "must begin with"),
        ("a.py", '# /// script\n# dependecies = ["a"]\n# ///\n', 2, "Did you mean `dependencies`?"),
        ("a.py", '# /// script\n# requires = ["a"]\n# ///\n', 2, "`requires` is not read"),
        ("pyproject.toml", '[project]\nDependencies = ["a"]', 2, "Did you mean `dependencies`?"),
        ("package.json", '{"devDependencies": {},\n"dependancies": {}}', 2, "`dependancies` is not"),
    ],
)  # fmt: skip
def test_a_declaration_with_a_slip_is_not_passed_over(root, cli, name, text, line, words):
    make_skill(root / "skills", "lab", {"a.py": "", "a.js": "", name: text})
    [problem] = cli("check lab --json")["problems"]
    assert (problem["code"], problem["line"]) == ("declaration", line)
    assert words in problem["message"]
    assert words in cli(f"run lab {'a.js' if name == 'package.json' else 'a.py'}", 1)


def test_a_folder_of_tools_has_the_program(root, cli, tmp_path):
    make_skill(root / "skills", "lab", {"a.sh": "no-ladle"})
    write(tmp_path, {"tools/bin/no-ladle": "#!/bin/sh\necho stirred"})
    (tmp_path / "tools/bin/no-ladle").chmod(0o755)
    write(root, {"skills.yaml": json.dumps({"sandbox": {"tools": [str(tmp_path / "tools")]}})})
    assert cli("deps lab --json")["missing"] == []
    assert cli("run --json lab a.sh")["stdout"] == "stirred\n"
    write(root, {"skills.yaml": "sandbox: {tools: [..]}"})
    assert "holds your home folder, the workspace" in cli("run lab a.sh", 1)
