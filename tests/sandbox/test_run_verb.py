"""`jupyter skills run` and `%skill_run`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import make_skill, write

SCRIPTS = {
    "scripts/echo.py": "import sys; print(sys.argv[1:], open('in.csv').read(), sys.stdin.read())",
    "scripts/ask.sh": 'echo ready; read answer; printf "$answer\\377"; echo oops >&2; exit 3',
    "scripts/draw.sh": "printf 'caf\\303'; sleep 0.1; printf '\\251'; echo x | tee a.png '<b>.txt'",
}
RUN = [str(Path(sys.executable).with_name("jupyter-skills")), "run"]


@pytest.fixture(autouse=True)
def _lab(root, monkeypatch):
    make_skill(root / "skills", "lab", SCRIPTS)
    write(root, {"in.csv": "rows"})
    monkeypatch.chdir(root)


def test_the_command_line_streams_both_ways_and_fails_with_the_script():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*RUN, "lab", "ask.sh"], **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        process.stdin.write(b"yes\n")
        process.stdin.flush()
        assert process.wait() == 1  # although its input is still open
        assert process.stdout.read() == b"yes\xff"
        assert process.stderr.read().startswith(b"oops\nExit code 3 (")


def test_json_and_the_scripts_own_options():
    words = ["--", "--json", "--timeout", "-h"]
    command = [*RUN, "--json", "--input", "in.csv", "lab", "scripts/echo.py", *words]
    result = json.loads(subprocess.check_output(command, input=b"piped"))
    assert (result["stdout"], result["exit_code"]) == (f"{words} rows piped\n", 0)
    assert result["sandbox"]["network"] is False


def test_with_no_script_it_names_them():
    done = subprocess.run([*RUN, "lab"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "scripts/ask.sh, scripts/draw.sh" in done.stderr


def test_the_magic(kernel):
    cell = kernel.run("%skill_run --input in.csv --stdin in.csv lab echo.py 'a b' {x} $HOME")
    assert cell.text.startswith("['a b', '{x}', '$HOME'] rows rows\nExit code 0")

    cell = kernel.run("%skill_run lab draw.sh")
    assert cell.text.startswith("caféx\n")
    assert '<img src="data:image/png;base64,eAo="' in cell.html
    assert "&lt;b&gt;.txt" in cell.html
    assert "no network" in cell.html

    assert "Exit code 3" in kernel.run("%skills run lab ask.sh").html
    assert "Did you mean 'lab'" in kernel.run("%skill_run lap a.py", fails=True).error


def test_a_terminal_gets_colours_and_no_other_escape_code(root):
    script = r"printf '\033['; sleep 0.1; printf '31mred\033]0;title\007\033[2J'; touch $'\033[2J'"
    write(root, {"skills/lab/a.sh": script})
    ours, terminal = os.openpty()
    subprocess.run([*RUN, "lab", "a.sh"], stdin=terminal, stdout=terminal, stderr=terminal)
    shown = os.read(ours, 2**16)
    os.close(ours), os.close(terminal)
    assert shown.startswith(b"\033[31mred\\x1b]0;title\\x07\\x1b[2J\033[0mExit code 0")
    assert shown.count(b"\033") == 2
