"""Reading a failed command's output for what it lacked, and for what the sandbox refused it."""

import os
import posixpath
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from jupyter_skills.sandbox.environments import known
from jupyter_skills.sandbox.guest.protocol import HOME, KIT, SKILLS, TEMP, WORK
from jupyter_skills.sandbox.run import Command, ScriptResult, Status
from jupyter_skills.sandbox.shell.locator import PLACEHOLDER
from jupyter_skills.skill.model import Skill

_READ_CHARACTERS = 6000

_PYTHON = re.compile(r"No module named '?(\w+)'?$", re.MULTILINE)
_NODE = re.compile(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)")
_NAME = r"(\w[\w.+-]*)"
_PROGRAM = re.compile(
    rf"(?:^|: ){_NAME}: command not found$|^\S+: \d+: {_NAME}: not found$|\bspawn\w* {_NAME} ENOENT"
    rf"|env: ['‘]?{_NAME}['’]?: No such file"
    rf"|in _execute_child\n.*\nFileNotFoundError: .*: '{_NAME}'$",
    re.MULTILINE,
)
_NETWORK = re.compile(
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable"
    r"|Could(?: not|n't) (?:resolve host|connect to server)|unable to resolve host|EAI_AGAIN"
    r"|nodename nor servname|ENOTFOUND|ENETUNREACH|UnknownHostException|Connection refused"
    r"|ECONNREFUSED|connect E(?:ACCES|PERM)|urlopen error"
    r"|socket\.py.*\n(?:.*\n){1,3}PermissionError"
)
_SOCKET_REFUSED = re.compile(r"socket\.py.*\n(?:.*\n){1,3}PermissionError: \[Errno 1\]")
_INSTALLING = re.compile(r"No matching distribution found|No module named pip|ENOTCACHED")
_READ_ONLY = re.compile(r"[Rr]ead-only file system|EROFS")
_REFUSED = re.compile(r"[Pp]ermission denied|EACCES|Operation not permitted")
_REFUSED_FILE = re.compile(r"[Pp]ermission denied(?::|, \w+) '[^/]|: Permission denied$")
_ABSENT = re.compile(r"(?i)no such file|ENOENT|not found|not exist|cannot find|can't open")
_PATH = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|([^\s'":,()\[\]]*[/.][^\s'":,()\[\]]+)""")
_SYSTEM = ("/bin", "/dev", "/lib", "/proc", "/sys", "/usr", sys.prefix, sys.base_prefix)


def advice(kind: str, name: str, skill: str, text: str) -> tuple[str | None, str]:
    """The package that brings a module or a program, if it is known, and what to do about it.

    Args:
        kind: `python`, `npm` or `program`.
        name: What is missing.
        skill: The name of the skill that needs it.
        text: All that the skill says.
    """
    if kind == "program":
        package = known.PROGRAMS.get(name)
        return package, f"Install {package or 'it'}, or add its folder to `sandbox.tools`."
    package = (known.npm_package if kind == "npm" else known.python_package)(name, text)
    command = f"`%skills deps {skill} --add {'npm:' * (kind == 'npm')}{package or 'PACKAGE'}`"
    if package:
        return package, f"Declare it with {command}."
    return None, f"Find out which package brings it, and declare that with {command}."


def missing_dependency(output: str, status: Status, skill: Skill | None = None) -> list[str]:
    """Say what to declare or install, if some code's output tells of something missing."""
    output = output[-_READ_CHARACTERS:]

    def advise(kind: str, name: str) -> str:
        text = known.text_of(skill) if skill else ""
        return advice(kind, name, skill.name if skill else "NAME", text)[1]

    if (found := _PYTHON.search(output)) and found[1] not in {"pip", *sys.stdlib_module_names}:
        for name in skill.files.fingerprints() if skill else ():
            before, own, _ = f"/{name.removesuffix('.py')}/".partition(f"/{found[1]}/")
            if own and name.endswith(".py"):
                where = before.strip("/") or "the skill's top"
                return [f"{found[1]} is the skill's own, but {where} is not on Python's path."]
        return [f"Python lacks {found[1]}. {advise('python', found[1])}"]
    if found := _NODE.search(output):
        return [f"Node lacks {found[1]}. {advise('npm', found[1])}"]
    if found := _PROGRAM.search(output):
        name = found[found.lastindex or 0]
        way = advise("program", name) if status.local else "Install it in that sandbox."
        return [f"The sandbox has no program {name}. {way}"]
    return []


def explain(run: ScriptResult, command: Command, base: str, for_person: bool) -> list[str]:
    """Notes on why a command failed, where the cause is the sandbox or what it lacks.

    An agent is not told which files exist outside, so only notes `for_person` look at those.
    """
    failed = bool(run.exit_code) and not run.stopped
    output = f"{run.stdout[-_READ_CHARACTERS:] * failed}\n{run.stderr[-_READ_CHARACTERS:]}"
    notes = missing_dependency(output, run.sandbox, command.skill) if failed else []
    is_curl = run.exit_code in (6, 7) and "curl " in command.argv[-1]
    if run.sandbox.network is False and failed and _INSTALLING.search(output):
        name = command.skill.name if command.skill else "NAME"
        notes.append(
            "A command cannot install packages, as the sandbox has no network. Those that a skill "
            f"declares are installed before it starts: `%skills deps {name} --add PACKAGE`."
        )
    elif run.sandbox.network is False and (is_curl or _NETWORK.search(output)):
        notes.append(
            "The sandbox has no network. `sandbox: {network: true}` in skills.yaml allows it."
        )
    elif run.sandbox.provider == "nono" and _SOCKET_REFUSED.search(output):
        notes.append(
            "With the network allowed, nono refuses Unix sockets. bubblewrap allows them, and so "
            "does nono with `sandbox: {network: false}`."
        )
    elif run.sandbox.provider == "nono" and run.exit_code == 243 and "npm" in command.argv[-1]:
        notes.append(
            "npm was refused a file, such as the `cafile` that this machine's npm settings name. "
            "Add its folder to `sandbox.tools`."
        )
    notes += _about_files(output, run, base, for_person)
    if failed and command.argv[:2] == ["bash", "-c"] and _ABSENT.search(output):
        found = PLACEHOLDER.search(command.argv[2])
        if found and f"{found['start'].strip('${}')}=" not in command.argv[2]:
            notes.append(
                f"{found['start']} stands for the folder of a skill or of its plugin, but none "
                f"here has `{found['rest'].strip('/')}`. Use the file's full path."
            )
    for note in notes[:1] if for_person and run.sandbox.local else ():
        program = re.match(rf"The sandbox has no program {_NAME}\.", note)
        if program and (place := shutil.which(program[1])):
            notes[0] += f" This machine has it in {os.path.dirname(place)}."
    return notes


def _about_files(output: str, run: ScriptResult, base: str, for_person: bool) -> Iterator[str]:
    """At most one note, about the last file that an error names."""
    for line in reversed(output.splitlines()):
        is_refused = _READ_ONLY.search(line) or _REFUSED.search(line)
        paths = ["".join(parts) for parts in _PATH.findall(line[:1000])]
        if not (is_refused or _ABSENT.search(line)) or line.lstrip().startswith("File "):
            continue
        # A shell begins its message with the script's own path.
        paths = paths[1:] if re.match(r"\S*[/.]\S*: (?:line )?\d+: ", line) else paths
        for path in paths:
            inside = path.removeprefix(base) if path.startswith(base) else ""
            if is_refused and _is_within(inside, SKILLS, KIT):
                yield (
                    "A skill's folder and its packages are read-only in the sandbox. Write to the "
                    "work folder, which is where a command starts, and its files come back."
                )
                return
            is_ours = _is_within(inside, SKILLS, WORK, KIT) or (base and inside)
            if run.sandbox.local and not is_ours and (note := _outside(path, line, for_person)):
                yield note
                return
        # nono refuses a write as it does anything else. 126 is a file that could not be started.
        is_write = run.sandbox.provider == "nono" and run.exit_code != 126
        is_write = is_write and not any(path.startswith("/") for path in paths)
        if _READ_ONLY.search(line) or (is_write and _REFUSED_FILE.search(line)):
            yield (
                "In the sandbox only the work folder, where a command starts, can be written to. "
                "A skill's folder is read-only, so run its scripts without `cd`."
            )
            return


def _outside(path: str, line: str, for_person: bool) -> str | None:
    if _is_within(path, *_SYSTEM):
        return None
    if _is_within(path, HOME):
        path = f"~{path.removeprefix(HOME)}"
    if for_person and os.path.exists(os.path.expanduser(path)):
        return (
            f"{path} is on this machine, but outside the sandbox. `--input {path}` copies it into "
            f"the work folder, as `{Path(path).name}`."
        )
    is_refused = _READ_ONLY.search(line) or _REFUSED.search(line)
    has_folder = for_person and os.path.isdir(posixpath.dirname(path))
    if path.startswith("/") and not _is_within(path, TEMP) and not for_person:
        return f"{path} is outside the sandbox, which has only {SKILLS} and {WORK}."
    if path.startswith("/") and (is_refused or (has_folder and posixpath.dirname(path) != TEMP)):
        return (
            f"{path} is outside the sandbox. A script reads and writes in its work folder: "
            "`--input` copies files in, and `-o FOLDER` copies out those that it makes."
        )
    return None


def _is_within(path: str, *folders: str) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
