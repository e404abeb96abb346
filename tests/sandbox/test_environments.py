"""A skill's declared packages, installed by the real uv and npm from the test's own index."""

import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.metadata import version

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.commands.verbs import deps
from jupyter_skills.errors import ConflictError, UntrustedError
from jupyter_skills.sandbox.environments import Environments
from jupyter_skills.sandbox.environments.cache import cache_folder
from jupyter_skills.sandbox.environments.target import Target
from tests.support import make_skill, write
from tests.support.agent import use
from tests.support.packages import tarball
from tests.support.sandbox import CountingShell, wait_until

PRINT = "import tide; print(tide.VERSION)\n"


def header(*requirements):
    return f"# /// script\n# dependencies = {json.dumps(requirements)}\n# ///\n"


def run(ws, files, script="a.py"):
    make_skill(ws.root / "skills", "lab", {"a.py": PRINT, **files})
    return ws.run_script("lab", script)


def test_packages_are_installed_once_over_the_kernels(ws, anywhere, index, capsys, tmp_path):
    index.add("moon")
    index.add("tide", requires=["moon"], program="tide-version")
    code = header("tide") + "import moon, yaml, os; os.system('tide-version')"
    assert run(ws, {"a.py": code}).stdout == "1.0\n"
    progress = "Installing tide for the skill lab…\nInstalled moon 1.0, tide 1.0.\n"
    assert capsys.readouterr().err == progress

    shutil.rmtree(index.folder)
    assert ws.run_script("lab", "a.py").stdout == "1.0\n"
    with Workspace(tmp_path / "other") as other:
        assert run(other, {"requirements.txt": "tide"}).stdout == "1.0\n"
    assert capsys.readouterr().err == ""
    with pytest.raises(SkillError, match="Could not install tide>=1 for the skill lab"):
        run(ws, {"requirements.txt": "tide>=1"})


def test_an_environment_is_read_only_and_may_be_deleted(ws, provider, index):
    index.add("tide")
    code = "import tide; open(tide.__file__, 'a').write('VERSION = 0')"
    assert run(ws, {"a.py": code, "requirements.txt": "tide"}).exit_code == 1
    assert run(ws, {}).stdout == "1.0\n"
    shutil.rmtree(cache_folder())
    assert run(ws, {}).stdout == "1.0\n"


def test_the_kernels_packages_serve_where_they_will_do(ws, index):
    code = "import yaml; print(getattr(yaml, '__version__', 'ours'))"
    files = {"a.py": code, "requirements.txt": "pyyaml>=5\nwin; sys_platform == 'win32'"}
    assert run(ws, files).stdout == f"{version('pyyaml')}\n"
    assert list(cache_folder().iterdir()) == []
    index.add("pyyaml", "1.0", {"yaml.py": ""})
    assert run(ws, {**files, "requirements.txt": "pyyaml==1.0"}).stdout == "ours\n"


def test_an_environment_is_built_again_if_what_it_left_to_the_kernel_is_gone(ws, index):
    index.add("moon", "1.0"), index.add("moon", "2.0"), index.add("tide", requires=["moon"])
    make_skill(ws.root / "skills", "lab", {"requirements.txt": "tide"})

    def built(**installed):
        target = Target({**Target.kernel().facts, "installed": installed})
        folder = Environments(target=lambda: target).python(ws.find("lab"), [""])
        return sorted(path.stem for path in folder.glob("*.dist-info"))

    assert built(moon="1.0") == ["tide-1.0"]
    assert built() == ["moon-2.0", "tide-1.0"]


LOCKS = {
    "uv.lock": """[[package]]
name = "lab"
source = { virtual = "." }
[[package]]
name = "tide"
version = "2.0"
source = { registry = "https://example.invalid" }
resolution-markers = ["python_full_version < '3'"]
[[package]]
name = "tide"
version = "1.0"
source = { registry = "https://example.invalid" }
resolution-markers = ["python_full_version >= '3'"]
wheels = [{ url = "https://example.invalid/tide.whl", hash = "sha256:HASH" }]
""",
    "pylock.toml": '[[packages]]\nname="tide"\nversion="1.0"\nwheels=[{hashes.sha256="HASH"}]',
    "poetry.lock": '[[package]]\nname="tide"\nversion="1.0"\nfiles=[{hash="sha256:HASH"}]',
    "requirements.txt": "tide==1.0 --hash=sha256:HASH",
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_file_gives_versions_and_hashes(ws, index, name):
    digest = index.add("tide", "1.0").removeprefix("sha256:")
    index.add("tide", "2.0")
    files = {"pyproject.toml": 'project.dependencies = ["tide"]'}
    with pytest.raises(SkillError, match="Hash mismatch"):
        run(ws, {**files, name: LOCKS[name].replace("HASH", "0" * 64)})
    assert run(ws, {name: LOCKS[name].replace("HASH", digest)}).stdout == "1.0\n"


def test_a_failed_install_begins_with_its_cause(ws, index):
    index.add("tide", "1.0"), index.add("tide", "2.0")
    causes = {
        "tide==3": "Your package index has no such version",
        "moon": "Your package index has no such package",
        "tide==1\ntide>=2": "The versions that are asked for conflict",
    }
    for text, cause in causes.items():
        with pytest.raises(SkillError, match=rf"for the skill lab\. {cause}"):
            run(ws, {"requirements.txt": text})
    with pytest.raises(SkillError, match=r"uv\.lock is out of date: .* 1\.0, .* asks for tide>=2"):
        run(ws, {"requirements.txt": "tide>=2", "uv.lock": LOCKS["poetry.lock"]})


def test_a_package_that_is_locked_to_git_is_not_taken_from_the_index(ws, index):
    index.add("tide")
    lock = '[[package]]\nname = "tide"\nversion = "1.0"\nsource = { git = "x" }'
    with pytest.raises(SkillError, match="tide is locked to a URL"):
        run(ws, {"requirements.txt": "tide", "uv.lock": lock})


def test_building_runs_no_code_of_a_package(ws, index, tmp_path):
    code = f"import os; os.mkdir({str(tmp_path / 'ran')!r})"
    metadata = "Metadata-Version: 1.0\nName: source\nVersion: 1.0\n"
    files = {"source-1.0/setup.py": code, "source-1.0/PKG-INFO": metadata}
    write(index.folder, {"source-1.0.tar.gz": tarball(files)})
    with pytest.raises(SkillError, match="only ready-built packages"):
        run(ws, {"requirements.txt": "source"})
    index.add("tide", files={"tide.pth": f"import os; print('pth'); {code}\n"})
    assert run(ws, {"requirements.txt": "tide"}).stdout == "pth\n1.0\n"
    assert not (tmp_path / "ran").exists()


def test_pips_settings_name_the_users_index_if_uvs_do_not(ws, index, monkeypatch, tmp_path):
    index.add("tide")
    links = f"{index.folder} {tmp_path / 'gone'}"
    write(tmp_path, {"pip.conf": f"[global]\nfind-links = {links}", "uv.toml": ""})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setitem(sys.modules, "pip", None)  # uv makes environments without it
    assert run(ws, {"requirements.txt": "tide"}).stdout == "1.0\n"
    write(tmp_path, {"pip.conf": "index-url = no section"})
    with pytest.raises(SkillError, match="your package index is not known"):
        run(ws, {"requirements.txt": "moon"})


def test_offline_a_built_environment_works_and_an_unbuilt_one_says_why(ws, index, monkeypatch):
    index.add("tide")
    assert run(ws, {"requirements.txt": "tide"}).stdout == "1.0\n"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("UV_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        assert ws.run_script("lab", "a.py").stdout == "1.0\n"
        with pytest.raises(SkillError, match=r"(?s)install moon .* package index.*refused"):
            run(ws, {"requirements.txt": "moon"})


def test_a_remote_environment_that_a_script_changed_is_sent_again(ws, index, tmp_path):
    index.add("tide")
    ws.sandboxes.use(CountingShell(tmp_path))
    spoil = "import os; os.remove(tide.__file__); open(tide.__file__, 'w').write('VERSION = 2')"
    assert run(ws, {"requirements.txt": "tide", "a.py": PRINT + spoil}).exit_code == 0
    assert ws.run_script("lab", "a.py").stdout == "1.0\n"


def test_an_agents_declaration_needs_trust_and_its_code_does_not(ws, index):
    index.add("tide"), index.add("moon")
    assert run(ws, {"a.py": header("tide") + PRINT}).stdout == "1.0\n"
    path = "/skills/project/lab/a.py"
    use(ws, "edit_file", file_path=path, old_string="print(", new_string="print(0, ")
    assert ws.run_script("lab", "a.py").stdout == "0 1.0\n"
    use(ws, "write_file", file_path="/skills/project/lab/requirements.txt", content="moon")
    with pytest.raises(UntrustedError, match=r"requirements\.txt.*trust lab"):
        ws.run_script("lab", "a.py")
    assert len(list(cache_folder().iterdir())) == 1
    [problem] = deps.report(ws, "lab").problems
    assert "`%skills trust lab`" in problem.message
    ws.trust.accept(ws.trust.review("/skills/project/lab"))
    assert deps.report(ws, "lab").conclusion == "No script lacks anything."
    assert ws.run_script("lab", "a.py").stdout == "0 1.0\n"


def test_a_killed_builder_and_two_at_once(ws, index, tmp_path):
    index.add("tide")
    make_skill(ws.root / "skills", "lab", {"a.py": PRINT, "requirements.txt": "tide"})
    build = """import pathlib, sys, time
from jupyter_skills import Workspace
from jupyter_skills.sandbox.environments import uv
if sys.argv[1:]:
    uv._free_programs = lambda folder: (pathlib.Path(sys.argv[1]).touch(), time.sleep(600))
ws = Workspace.open(".")
ws.sandboxes.environments.python(ws.find("lab"), ["a.py"])
"""

    def start(*words):
        command = [sys.executable, "-c", build, *words]
        return subprocess.Popen(command, cwd=ws.root, stderr=subprocess.PIPE, text=True)

    with start(tmp_path / "half") as stalled:
        wait_until((tmp_path / "half").exists)
        waiting = [start(), start()]
        assert list(cache_folder().iterdir()) == []
        stalled.kill()
    said = "".join(process.communicate()[1] for process in waiting)
    assert said == "Installing tide for the skill lab…\nInstalled tide 1.0.\n"
    assert [path.suffix for path in cache_folder().with_name("building").iterdir()] in (
        [],
        [".lock"],
    )
    assert ws.run_script("lab", "a.py").stdout == "1.0\n"


def test_a_clash_with_what_the_kernel_has_imported_names_both_versions(ws, index, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    index.add("pyyaml", "1.0"), index.add("tide", "1.0"), index.add("tide", "2.0")

    def activate(name, requirement):
        make_skill(ws.root / "skills", name, {"requirements.txt": requirement})
        ws.sandboxes.environments.activate([(ws.find(name), "index.py")])

    with pytest.raises(
        ConflictError, match=rf"pyyaml==1\.0, .* imported pyyaml {version('pyyaml')}"
    ):
        activate("old", "pyyaml==1.0")
    activate("first", "tide==1.0")
    try:
        assert __import__("tide").VERSION == "1.0"
        activate("either", "tide")
        with pytest.raises(ConflictError, match=r"needs tide>=2, .* imported tide 1\.0"):
            activate("second", "tide>=2")
    finally:
        del sys.modules["tide"]


def test_packages_are_built_for_a_remote_sandboxs_python(ws, index):
    index.add("tide", requires=["moon; python_version < '3.10' and platform_machine == 'aarch64'"])
    index.add("moon")
    make_skill(ws.root / "skills", "lab", {"requirements.txt": "tide"})
    facts = {"version": "3.9.2", "system": "Linux", "glibc": "2.31", "installed": {}}
    environments = Environments(target=lambda: Target({**facts, "machine": "aarch64"}))
    assert (environments.python(ws.find("lab"), [""]) / "moon").is_dir()
    environments = Environments(target=lambda: Target({**facts, "machine": "s390x"}))
    with pytest.raises(SkillError, match="a sandbox that runs Linux on s390x"):
        environments.python(ws.find("lab"), [""])


def test_npm_packages_are_installed_without_their_scripts(ws, anywhere, registry, tmp_path):
    hook = {"postinstall": f"mkdir {tmp_path / 'ran'}"}
    registry.add("tide", scripts=hook)
    files = {
        "package.json": json.dumps({"dependencies": {"tide": "^1"}, "scripts": hook}),
        ".npmrc": f"registry={registry.url}/other",
        "lib/a.mjs": "import { version } from 'tide'; console.log(version)",
        "b.js": "console.log(require('tide').version)",
    }
    assert run(ws, files, "lib/a.mjs").stdout == "1.0.0\n"
    assert ws.run_script("lab", "b.js").stdout == "1.0.0\n"
    assert registry.asked == ["/tide", "/tide/-/tide-1.0.0.tgz"]
    assert not (tmp_path / "ran").exists()
    assert not (ws.root / "skills/lab/node_modules").exists()


def test_npms_lock_file_gives_versions_and_hashes_but_no_address(ws, registry):
    integrity, other = registry.add("tide", "1.0.0"), registry.add("tide", "1.1.0")

    def locked(integrity, resolved=f"{registry.url}/other/-/tide.tgz"):
        entry = {"version": "1.0.0", "integrity": integrity, "resolved": resolved}
        files = {
            "package.json": '{"dependencies": {"tide": "^1"}}',
            "package-lock.json": json.dumps({"packages": {"node_modules/tide": entry}}),
            "a.js": "console.log(require('tide').version)",
        }
        return run(ws, files, "a.js")

    with pytest.raises(SkillError, match="EINTEGRITY"):
        locked(other)
    assert locked(integrity).stdout == "1.0.0\n"
    with pytest.raises(SkillError, match='"tide" is to come from a URL'):
        locked(integrity, "git+file:///tide")
    assert not any("other" in path for path in registry.asked)


def test_an_npm_package_that_needs_a_url_is_refused(ws, registry):
    registry.add("moon")
    registry.add("tide", dependencies={"moon": f"{registry.url}/moon/-/moon-1.0.0.tgz"})
    with pytest.raises(SkillError, match="Could not install tide"):
        run(ws, {"package.json": '{"dependencies": {"tide": "1"}}', "a.js": ""}, "a.js")
