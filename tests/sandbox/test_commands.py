"""Commands work as skills write them, for an agent, for `%%skill_sh` and for `run`."""

import json
import socket
from importlib.metadata import version

import pytest

from jupyter_skills.testing import call
from tests.support import make_skill, program, write
from tests.support.agent import play
from tests.support.sandbox import configure, run_code

COOK = """\
from scripts.pot import LITRES
import pathlib, sys, tide
print(LITRES, tide.VERSION, open("assets/salt.txt").read(), pathlib.Path(__file__).parts[-3])
"""
SOUP = {
    "scripts/cook.py": COOK,
    "scripts/pot.py": "LITRES = 7",
    "scripts/stir.sh": 'cd "$(dirname "$0")/.." && cat assets/salt.txt',
    "assets/salt.txt": "salt",
    "requirements.txt": "tide",
}
COOKING = [
    "python scripts/cook.py",
    "timeout 50 uv run --quiet ./scripts/cook.py",
    "python3 -m scripts.cook",
    "cd /skills/project/soup && uv run scripts/cook.py",
    "python /skills/project/soup/scripts/cook.py",
    'python3 "${CLAUDE_SKILL_DIR}/scripts/cook.py"',
    'python3 "$SKILL_DIR"/scripts/cook.py',
    "uv run {baseDir}/scripts/cook.py",
    "python skills/soup/scripts/cook.py",
    "python ~/.claude/skills/soup/scripts/cook.py",
    "python /mnt/skills/public/soup/scripts/cook.py",
    "cd .claude/skills/soup && python scripts/cook.py",
    "python <skill-path>/scripts/cook.py",
    "python ${CLAUDE_PLUGIN_ROOT}/skills/soup/scripts/cook.py",
]
COOKED = "7 1.0 salt soup"


def execute(command):
    return call("execute", command=command)


def read(path):
    return call("read_file", file_path=path)


def answers(ws, *calls):
    return [step.text for step in play(ws, *calls).steps if step.tool]


def shell(ws, text, name=None, **options):
    return ws.sandboxes.run_shell(ws.agent_view(), text, name, **options)


@pytest.fixture
def soup(ws, index):
    index.add("tide")
    make_skill(ws.root / "skills", "soup", SOUP)


def test_each_way_to_name_a_script(ws, soup, anywhere):
    for command in COOKING:
        run = shell(ws, command)
        assert (run.stdout, run.notes, run.files) == (f"{COOKED}\n", [], {}), command
    assert shell(ws, "bash scripts/stir.sh").stdout == "salt"
    assert ws.run_script("soup", "{baseDir}/scripts/cook.py").stdout == f"{COOKED}\n"


def test_commands_that_expect_to_start_in_the_skill(ws, provider):
    program("npm")
    files = {
        "scripts/a.js": "console.log(7)",
        "scripts/b.ts": "enum E { X = 7 }\nconsole.log(E.X)",
        "package.json": '{"scripts": {"a": "node scripts/a", "b": "tsx scripts/b.ts"}}',
        "assets/c.txt": "7\n",
    }
    folder = make_skill(ws.root / "skills", "lab", files)
    for command in (
        "cd scripts && node a.js",
        "npm run --silent a",
        "npm run --silent b",
        f"cd {folder}/scripts && node a.js",
        f"node {folder}/scripts/a.js",
        "cat skills/lab/assets/c.txt",
    ):
        run = shell(ws, command, "lab")
        assert (run.stdout, run.notes, run.files) == ("7\n", [], {}), run.stderr
    for writing in ("echo > a", "python -c \"open('a.txt', 'w')\""):
        [note] = shell(ws, f"cd $SKILL_DIR && {writing}", "lab").notes
        assert "folder is read-only" in note


def test_commands_that_set_up_an_environment(ws, soup, provider):
    for setup in (
        "pip install -q -r requirements.txt && uv pip install 'tide<2' pyyaml",
        "python -m venv .venv && . .venv/bin/activate && pip install tide",
        "uv venv && source .venv/bin/activate",
    ):
        run = shell(ws, f"{setup} && python -c 'import yaml' && {COOKING[0]}", "soup", new=True)
        assert (run.stdout, run.notes, run.files) == (f"{COOKED}\n", [], {}), run.stderr
    [note] = shell(ws, "pip install tide==2", "soup").notes
    assert "cannot install packages" in note


def test_code_in_no_skill_gets_the_versions_of_the_skill_that_was_read_last(ws, soup, index):
    index.add("pyyaml", "1.0", {"yaml.py": "__version__ = '1.0'"})
    code = "import yaml; print(yaml.__version__)"
    for name, text in {"old": "pyyaml==1.0", "new": "pyyaml>=5"}.items():
        files = {"requirements.txt": text, "a.py": code, "a.sh": "python $(dirname $0)/a.py"}
        make_skill(ws.root / "skills", name, files)
    soup, old, new = (read(f"/skills/project/{name}/SKILL.md") for name in ("soup", "old", "new"))
    inline = execute(f"python -c 'import tide; {code}'")
    both = execute("bash /skills/project/old/a.sh; bash /skills/project/new/a.sh")
    *_, first, _, second, scripts = answers(ws, soup, old, inline, new, inline, both)
    assert first.startswith("1.0\n[Sandbox")
    assert second.startswith(f"{version('pyyaml')}\n")
    assert "The scripts of old get pyyaml==1.0" in second
    assert scripts.startswith(f"1.0\n{version('pyyaml')}\n")


def test_a_version_that_a_command_asks_for_is_never_ignored(ws, soup):
    own = "printf '# /// script\\n# dependencies = [\"tide==2\"]\\n# ///\\nprint(1)' > t.py"
    for command in (
        "uv run --with tide==2 scripts/cook.py",
        "uv run --with=pyyaml,tide==2 python -c 'print(1)'",
        "echo tide==2 > r.txt; uv run --with-requirements r.txt scripts/cook.py",
        f"{own}; uv run t.py",
    ):
        run = shell(ws, command, "soup")
        assert (run.exit_code, run.stdout) == (1, ""), command
        assert "asks for tide==2, but version 1.0 is installed" in run.stderr
    run = shell(ws, "python t.py", "soup")
    assert (run.stdout, "asks for tide==2" in run.stderr) == ("1\n", True)
    run = shell(
        ws, "uv run -w 'tide>=1,<2' --with-requirements requirements.txt scripts/cook.py", "soup"
    )
    assert (run.stdout, run.stderr) == (f"{COOKED}\n", "")


def test_a_sitecustomize_that_is_out_of_reach_hides_no_package(ws, soup, provider, tmp_path):
    write(tmp_path, {"outside.py": ""})
    link = f"mkdir site; ln -s {tmp_path}/outside.py site/sitecustomize.py"
    run = shell(ws, f"{link}; PYTHONPATH=$PWD/site {COOKING[0]}")
    assert (run.stdout, run.stderr) == (f"{COOKED}\n", "")


def test_an_agent_means_the_skill_that_it_read_last(ws, soup):
    make_skill(ws.root / "skills", "stew", {"scripts/cook.py": "print('stew')"})
    which, _, stew, _, soup, salt, own = answers(
        ws,
        execute(COOKING[0]),
        read("/skills/project/stew/SKILL.md"),
        execute(COOKING[5]),
        read("/skills/project/soup/SKILL.md"),
        execute(COOKING[0]),
        read("{baseDir}/assets/salt.txt"),
        execute("python -c 'import tide; print(tide.VERSION)'; cat assets/salt.txt"),
    )
    assert "Several skills have scripts/cook.py" in which
    assert stew.startswith("stew\n")
    assert soup.startswith(COOKED)
    assert "salt" in salt
    assert own.startswith("1.0\nsalt")


def test_uv_run_with_installs_only_what_a_person_saw_in_the_skill(ws, index):
    for name in ("tide", "moon"):
        index.add(name), index.add(name, "2.0")
    make_skill(ws.root / "skills", "lab", body='Run `uv run --with "tide>=1,<2",pyyaml python -`.')
    tide, moon = (f"uv run --with {n} python -c 'import {n}; {n}.main()'" for n in ("tide", "moon"))
    note = call("write_file", file_path="/skills/project/lab/b.md", content=moon)
    calls = read("/skills/project/lab/SKILL.md"), execute(tide), execute(moon), note, execute(moon)
    _, named, unnamed, _, unseen = answers(ws, *calls)
    assert named.startswith("1.0\n")
    assert "only packages that the skill itself names" in unnamed
    assert "trust lab" in unseen
    assert "No module named 'moon'" in unseen


def test_the_work_folders_files_come_first_and_text_stays_text(ws, soup):
    text = "mkdir scripts; echo 'print(1)' > scripts/cook.py; python scripts/cook.py"
    assert shell(ws, text, "soup").stdout == "1\n"
    assert shell(ws, "python scripts/cook.py", "soup").stdout == "1\n"
    assert shell(ws, f"cat <<END\n{COOKING[0]}\nEND", "soup", new=True).stdout == f"{COOKING[0]}\n"
    copy = "cp -r $SKILL_DIR .; sed -i 's/cat/wc -c/' soup/scripts/*.sh; bash soup/scripts/stir.sh"
    assert shell(ws, copy, "soup").stdout == "4 assets/salt.txt\n"
    changed = shell(ws, "sed -i s/a/i/ assets/salt.txt", "soup").files
    assert changed["assets/salt.txt"].read_text() == "silt"
    assert (ws.root / "skills/soup/assets/salt.txt").read_text() == "salt"


def test_a_script_does_not_take_the_skills_readme_for_the_projects(ws):
    code = "import os; print(os.path.exists('README.md'), os.listdir())"
    make_skill(ws.root / "skills", "lab", {"README.md": "", "a.py": code})
    assert ws.run_script("lab", "a.py").stdout == "False []\n"


def test_a_plugins_shared_files(ws, anywhere):
    plugin = ws.root / "plugins/kitchen"
    market = {"plugins": [{"name": "kitchen", "source": "./plugins/kitchen"}]}
    write(ws.root, {".claude-plugin/marketplace.json": json.dumps(market)})
    write(plugin, {"scripts/all.sh": 'cat "$CLAUDE_PLUGIN_ROOT/skills/soup/a.txt"'})
    write(plugin, {"prompts/p.md": "prompt"})
    own = {"a.txt": "soup", "a.sh": "cat $CLAUDE_PLUGIN_ROOT/prompts/p.md"}
    make_skill(plugin / "skills", "soup", own)
    command = "bash ${CLAUDE_PLUGIN_ROOT}/scripts/all.sh"
    assert shell(ws, command, "soup").stdout == "soup"
    assert ws.run_script("soup", command.split()[1]).stdout == "soup"
    assert ws.run_script("soup", "a.sh").stdout == "prompt"
    manifest = ws.find("soup").manifest_path
    _, ran, refused = answers(ws, read(manifest), execute(command), read("{baseDir}/prompts/p.md"))
    assert ran.startswith("soup")
    assert "Read it with `execute`" in refused


def test_a_workspace_that_is_a_plugin_gives_only_what_a_person_named(root, request):
    files = {".claude-plugin/plugin.json": '{"name": "k"}', "lib/a": "lib", "private/a": "hush"}
    write(root, files)
    ws = request.getfixturevalue("ws")
    make_skill(ws.root / "skills", "soup", body="cat ${CLAUDE_PLUGIN_ROOT}/lib/a")
    asking = "cat ${CLAUDE_PLUGIN_ROOT}/lib/a ${CLAUDE_PLUGIN_ROOT}/private/a"
    skill = ws.find("soup")
    note = call("write_file", file_path=f"{skill.path}/b.md", content=asking)
    *_, printed = answers(ws, read(skill.manifest_path), note, execute(asking))
    assert printed.startswith("lib")
    assert "hush" not in printed


def test_run_has_the_skills_that_a_script_names(ws):
    make_skill(ws.root / "skills", "other", {"a.txt": "beside"})
    assert run_code(ws, 'cat "$SKILL_DIR/../other/a.txt"', name="a.sh").stdout == "beside"


def test_typescript_on_this_node(ws):
    program("npm")
    files = {
        "scripts/a.ts": "import { b } from './b';\nenum E { X = 2 }\nconsole.log(b * E.X);",
        "scripts/b.ts": "export const b: number = 21;",
    }
    make_skill(ws.root / "skills", "lab", files)
    assert ws.run_script("lab", "a.ts").stdout == "42\n"
    assert shell(ws, "npx tsx scripts/a.ts").stdout == "42\n"


def test_the_result_says_what_the_sandbox_refused(ws, provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"sales.csv": ""})
    with socket.create_server(("127.0.0.1", 0)) as server:
        cases = {
            f"open({str(tmp_path / 'sales.csv')!r})": "is on this machine, but outside the sandbox",
            "open('sales.csv')": "`--input sales.csv` copies it",
            f"open({str(tmp_path / 'new.csv')!r}, 'w')": "`-o FOLDER` copies out",
            "open(__file__ + '.log', 'w')": "read-only in the sandbox",
            f"import socket; socket.create_connection({server.getsockname()})": "has no network",
            "import os; open(os.environ['TMPDIR'] + '/lunch.csv', 'w')": "/tmp/lunch.csv did not",
            "import os; open(os.path.expanduser('~/a.pdf'), 'w')": "~/a.pdf did not come back",
        }
        for code, note in cases.items():
            run = run_code(ws, code)
            assert note in " ".join(run.notes), run.stderr
    assert run_code(ws, "raise SystemExit('costs.csv: not found')").notes == []


def test_nono_says_why_a_unix_socket_fails_with_the_network(ws):
    configure(ws, provider="nono", network=True)
    run = run_code(ws, "import socket; socket.socket(socket.AF_UNIX)")
    assert "nono refuses Unix sockets" in run.notes[0]


def test_an_agent_is_not_told_which_outside_files_exist(ws, tmp_path):
    configure(ws, provider="bubblewrap")  # under nono, the system's own errors tell them apart
    write(tmp_path, {"a.csv": ""})
    there, absent = answers(ws, *(execute(f"cat {tmp_path}/{name}.csv") for name in "ab"))
    assert there.replace("a.csv", "b.csv") == absent


def test_output_goes_to_a_folder_and_loses_nothing(root, cli):
    make_skill(root / "skills", "lab", {"a.sh": "echo new | tee a.txt .profile skills.yaml b.txt"})
    write(root, {"out/a.txt": "old", "kept.txt": "kept"})
    (root / "out/b.txt").symlink_to(root / "kept.txt")
    assert cli("run --json -o out lab a.sh")["files"]["a.txt"] == str(root / "out/a.txt")
    left = {file.name: file.read_text() for file in (root / "out").iterdir()}
    assert left == {"a.txt": "new\n", "b.txt": "kept"}
    assert [file.read_text() for file in root.glob(".jupyter-skills/runs/*/.replaced/*")] == ["old"]


def test_the_magics(root, kernel):
    make_skill(root / "skills", "lab", {"scripts/a.sh": "tr a-z A-Z < $1"})
    write(root, {"in.txt": "soup"})
    kernel.run("%%skill_sh lab --input in.txt -o out\nbash scripts/a.sh in.txt > big.txt")
    assert (root / "out/big.txt").read_text() == "SOUP"
    assert "SOUP" in kernel.run("%%skill_sh\ncat big.txt").text
    kernel.run("result = %skill_run --input in.txt lab a.sh in.txt")
    shown = kernel.run("print(result.ok, result.exit_code, result.stdout, result.files)").text
    assert "True 0 SOUP {}" in shown
    kernel.run(
        "from jupyter_skills.testing import ScriptedModel, call\n"
        "model = ScriptedModel([call('execute', command='bash scripts/a.sh in.txt|tee b'), 'OK'])"
    )
    kernel.run("%%skill_agent -m model --input in.txt -o trace --output made\nShout it.")
    assert {file.name: file.read_text() for file in (root / "made").iterdir()} == {"b": "SOUP"}
    shown = kernel.run("print(trace.prompt, trace.steps[0].text)").text
    assert "Input files: /sandbox/in.txt SOUP" in shown
