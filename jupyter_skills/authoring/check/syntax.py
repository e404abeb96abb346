"""Finds syntax errors in a skill's Python, shell, JavaScript and TypeScript, running none of it."""

import posixpath
import re
import shutil
import subprocess
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from dataclasses import replace

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.errors import Problem, Severity, SkillError
from jupyter_skills.interpreter.analysis import syntax_problem
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.python import outline
from jupyter_skills.skill.model import Skill

_LANGUAGES = {
    ".py": "python",
    ".sh": "shell",
    ".bash": "shell",
    ".js": "script",
    ".cjs": "script",
    ".mjs": "module",
    ".ts": "module",
    ".mts": "module",
}
_SHEBANG = re.compile(rb"#!.*?[/ ](?:(python)[\d.]*|(?:ba|da)?sh)\b")
_IS_MODULE = re.compile(rb"^(?:import|export)\b", re.MULTILINE)
# A file in these folders does not stop the skill from working, and may be a template or a sample.
_SEVERITIES: dict[str, Severity] = {
    "tests": "warning",
    **dict.fromkeys(("assets", "evals", "examples", "references", "templates"), "note"),
}


def check_syntax(
    skill: Skill, bundle: Bundle, checked: Container[str], parser: Engine
) -> Iterator[Problem]:
    """Check every file of code but those that have been `checked` already."""
    for name in bundle.data:
        if name not in checked and (problem := _problem(skill, bundle, name, parser)):
            severity = _SEVERITIES.get(name.partition("/")[0], "error")
            way = " Correct this line." if problem.message.startswith("SyntaxError") else ""
            message = f"{problem.message.rstrip('.')}.{way}"
            yield replace(problem, line=problem.line or 1, severity=severity, message=message)


def _problem(skill: Skill, bundle: Bundle, name: str, parser: Engine) -> Problem | None:
    data = bundle.data[name]
    suffix = posixpath.splitext(name)[1]
    language = _LANGUAGES.get(suffix)
    if language in (None, "shell") and data.removeprefix(BOM_UTF8).startswith(b"#!"):
        shebang = _SHEBANG.match(data.removeprefix(BOM_UTF8))
        language = ("python" if shebang[1] else "shell") if shebang else None
    if language == "python":
        return _python(bundle, name)
    if language == "shell":
        return _shell(bundle, name)
    if language == "script" and (suffix == ".cjs" or not _IS_MODULE.search(data)):
        return _commonjs(bundle, name)
    return syntax_problem(skill, name, parser) if language and b"\0" not in data else None


def _python(bundle: Bundle, name: str) -> Problem | None:
    try:
        outline.compile_tree(outline.parse(bundle.text(name), name), name, name)
    except SkillError as error:
        return bundle.problem(name, error.line or 1, "syntax", error.message)
    return None


def _shell(bundle: Bundle, name: str) -> Problem | None:
    data = bundle.data[name]
    if data.startswith(BOM_UTF8) or data.partition(b"\n")[0].endswith(b"\r"):
        message = "A shell cannot read Windows line ends or a byte-order mark. Save it with LF."
        return bundle.problem(name, 1, "shell-line-ends", message)
    if not (bash := shutil.which("bash")):
        return None
    # -n only parses. A script may turn extglob on, which -n would not get to see.
    command = [bash, "--norc", "-n", "-O", "extglob"]
    parsed = subprocess.run(command, input=data, capture_output=True, env={"LC_ALL": "C"})
    found = re.search(r"line (\d+): (?!warning)(.*)", parsed.stderr.decode(errors="replace"))
    if not parsed.returncode or not found:
        return None
    line = min(int(found[1]), data.rstrip().count(b"\n") + 1)
    message = found[2].removeprefix("syntax error").lstrip(": ")
    message = re.sub(r"`(.*?)'(?!')", r"`\1`", message)
    return bundle.problem(name, line, "syntax", f"SyntaxError: {message}")


def _commonjs(bundle: Bundle, name: str) -> Problem | None:
    """Node allows more in a script than the engine does in a module, so only the grammar judges."""
    from jupyter_skills.interpreter.javascript import tree

    root = tree.parse(bundle.text(name))
    faults = (node for node in tree.walk(root) if node.is_error or node.is_missing)
    if not root.has_error or not (fault := next(faults, None)):
        return None
    what = f"`{fault.type}` is missing" if fault.is_missing else "this is not JavaScript"
    return bundle.problem(name, fault.start_point.row + 1, "syntax", f"SyntaxError: {what}")
