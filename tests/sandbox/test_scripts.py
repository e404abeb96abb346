"""`ws.run_script`."""

import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jupyter_skills import SkillError
from jupyter_skills.sandbox import transfers
from jupyter_skills.sandbox.pool import MAX_IDLE
from jupyter_skills.sandbox.scripts import list_scripts
from tests.support import make_skill, program, write
from tests.support.sandbox import run_code


def test_the_shebang_or_the_extension_chooses_the_interpreter(ws, anywhere):
    program("node")
    scripts = {
        "a.py": "print('ran')",
        "a.sh": "[[ 1 ]] && echo ran",
        "a.js": "console.log('ran')",
        "a.mjs": "import { EOL } from 'node:os'; process.stdout.write('ran' + EOL)",
        "bare": "#!/usr/bin/env python3\nprint('ran')",
        "misnamed.py": "#!/bin/bash -e\necho ran",
        "elsewhere.py": "#!/opt/gone/bin/python3.9\nprint('ran')",
        "uv.py": "#!/usr/bin/env -S uv run --script\nprint('ran')",
        "windows.py": "\ufeff#!/usr/bin/env python3\r\nprint('ran')\r\n",
        "-c 名.py": "print('ran')",
    }
    for name, code in scripts.items():
        run = run_code(ws, code, name=name)
        assert (run.stdout, run.stderr, run.exit_code) == ("ran\n", "", 0), name


def test_arguments_stay_arguments(ws, anywhere):
    words = [
        "a b",
        "",
        "$(touch x)",
        "; exit 3",
        "'\"",
        "*",
        "--",
        "-c",
        "line\nline",
        "张三",
        "/skills",
    ]
    run = run_code(ws, "import json, sys; print(json.dumps(sys.argv[1:]))", *words, 7)
    assert json.loads(run.stdout) == [*words, "7"]


def test_bytes_that_are_not_utf8_survive(ws, anywhere):
    data = bytes(range(256))
    make_skill(ws.root / "skills", "lab", {"assets/a.bin": data})
    code = 'cat; cat in.bin >&2; mkdir out; cp "$SKILL_DIR/assets/a.bin" out/; exit 3'
    run = run_code(ws, code, name="a.sh", stdin=data, inputs={"in.bin": data})
    assert (run.stdout_bytes, run.stderr_bytes, run.exit_code) == (data, data, 3)
    assert run.stdout.endswith(r"\xfe\xff")
    assert {name: path.read_bytes() for name, path in run.files.items()} == {"out/a.bin": data}


def test_inputs_are_files_or_folders_and_come_back_only_if_changed(ws, provider, tmp_path):
    write(tmp_path, {"a.csv": "a", "data/b.csv": "b"})
    inputs = [str(tmp_path / "a.csv"), tmp_path / "data"]
    run = run_code(ws, "cat a.csv data/b.csv; echo >> a.csv", name="a.sh", inputs=inputs)
    assert (run.stdout, list(run.files)) == ("ab", ["a.csv"])
    assert (tmp_path / "a.csv").read_text() == "a"


def test_each_run_starts_clean(ws, anywhere):
    code = 'ls -A; ls "$TMPDIR" | grep left; mkdir a; touch a/b "$TMPDIR/left"; chmod 0 a'
    runs = [run_code(ws, code, name="a.sh") for _ in range(2)]
    assert [(run.stdout, list(run.files)) for run in runs] == [("", ["a/b"])] * 2


def test_output_and_input_stream(ws, provider):
    """The script ends only if its question is seen, and answered, while it runs."""
    reader, writer = os.pipe()
    with open(reader, "rb") as stdin, open(writer, "wb", buffering=0) as answer:
        run = run_code(
            ws,
            "print(input('Name? ').upper())",
            stdin=stdin,
            on_output=lambda stream, data: answer.write(b"ada\n"),
        )
    assert run.stdout == "Name? ADA\n"


def test_a_pipe_that_has_ended_can_be_opened_by_name(ws, anywhere):
    with subprocess.Popen(["echo", "piped"], stdout=subprocess.PIPE) as echo:
        run = run_code(ws, "cat; cat /dev/stdin", name="a.sh", stdin=echo.stdout, timeout=20)
    assert (run.stdout, run.exit_code) == ("piped\n", 0)


@pytest.mark.parametrize(("stdin", "read"), [(None, ""), ("é", "é"), (io.BytesIO(b"x"), "x")])
def test_kinds_of_standard_input(ws, stdin, read):
    assert run_code(ws, "cat", name="a.sh", stdin=stdin).stdout == read


@pytest.mark.parametrize(
    ("name", "code", "advice"),
    [
        ("a.py", "import pptx", "deps lab --add python-pptx"),
        ("a.py", "import shop_tools.extra", "lacks shop_tools. Find out which package"),
        ("a.js", "require('@shop/left-pad/sub')", "lacks @shop/left-pad. Find out"),
        ("a.mjs", "import 'shop-pad' // npm i shop-pad", "--add npm:shop-pad"),
        ("a.sh", "shop-convert a b", "no program shop-convert"),
        ("a", "#!/usr/bin/env shop-lang", "no program shop-lang"),
        ("a.py", "import subprocess; subprocess.run(['shop-cut'])", "no program shop-cut"),
    ],
)
def test_a_missing_dependency_names_the_package(ws, provider, name, code, advice):
    program("node")
    assert advice in run_code(ws, code, name=name).notes[0]


@pytest.mark.parametrize(
    ("script", "options", "message"),
    [
        ("scripts/mian.py", {}, "Did you mean 'scripts/main.py'"),
        ("../other/scripts/main.py", {}, "has no file"),
        ("notes.txt", {}, "notes.txt: Nothing says how to run"),
        ("crlf.sh", {}, "crlf.sh:1: A shell cannot read"),
        ("main.py", {"timeout": 0}, "above 0"),
        ("main.py", {"inputs": ["gone.csv"]}, "gone.csv: Cannot read this input"),
        ("main.py", {"inputs": {"../a": b""}}, "inside the work folder"),
    ],
)
def test_mistakes(ws, script, options, message):
    files = {"scripts/main.py": "", "notes.txt": "", "scripts/crlf.sh": "echo\r\n"}
    for name in ("lab", "other"):
        make_skill(ws.root / "skills", name, files)
    with pytest.raises(SkillError, match=message):
        ws.run_script("lab", script, **options)


def test_scripts_are_listed(ws):
    names = ["a.py", "b", "lib/c.sh", "__init__.py", "data.json", "index.ts"]
    files = {f"scripts/{name}": "" for name in names}
    make_skill(ws.root / "skills", "lab", files, entrypoint="./scripts/index.ts")
    assert list_scripts(ws.skills["lab"]) == ["scripts/a.py", "scripts/b", "scripts/lib/c.sh"]


def test_only_the_latest_runs_keep_their_files(ws, monkeypatch):
    monkeypatch.setattr(transfers, "KEPT_RUNS", 2)
    runs = [run_code(ws, "touch made", name="a.sh") for _ in range(3)]
    assert [run.files["made"].exists() for run in runs] == [False, True, True]


def test_many_skills_and_threads_at_once(ws):
    names = [f"lab-{number}" for number in range(MAX_IDLE + 3)]
    for name in names:
        make_skill(ws.root / "skills", name, {"a.sh": f"echo {name} $1"})
    calls = [(name, str(number)) for number, name in enumerate(names * 3)]
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda call: ws.run_script(call[0], "a.sh", call[1]), calls)
        assert [tuple(run.stdout.split()) for run in runs] == calls


def test_a_local_run_does_without_deep_agents(ws, provider):
    make_skill(ws.root / "skills", "lab", {"a.sh": ""})
    code = """import sys, jupyter_skills
assert jupyter_skills.Workspace.open(".").run_script("lab", "a.sh").exit_code == 0
assert not {"deepagents", "langchain_core", "langgraph"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=ws.root, check=True)
