"""Finds syntax errors in a skill's code and data, running none of it."""

import posixpath
import re
import shutil
import subprocess
import sys
import tomllib
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from dataclasses import replace
from importlib.util import decode_source

import yaml

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.errors import Problem, Severity, SkillError
from jupyter_skills.interpreter.analysis import syntax_problem
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.python import outline
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.json_text import load_json
from jupyter_skills.skill.model import Skill

MAX_DATA_BYTES = 2**20

_LANGUAGES = {
    ".py": "python",
    **dict.fromkeys((".sh", ".bash"), "shell"),
    **dict.fromkeys((".js", ".cjs"), "script"),
    **dict.fromkeys((".mjs", ".ts", ".mts"), "module"),
    **dict.fromkeys((".json", ".toml", ".yaml", ".yml"), "data"),
}
_SHEBANG = re.compile(rb"#!.*?[/ ](python|(?:ba|da|z)?sh)[\d.]*\b")
_IS_MODULE = re.compile(rb"^(?:import|export)\b", re.MULTILINE)
_ALLOWS_COMMENTS = re.compile(r"[jt]sconfig|devcontainer|\.eslintrc|\.vscode/")
SAMPLES = re.compile(
    r"(?:^|/)(?:assets|examples?|fixtures?|references?|resources|samples?|templates?)/"
    r"|^evals/(?![^/]*\.json$)"
)
_TEMPLATE = re.compile(
    r"\{\{ *[\w.$-][^{}\n]{0,200}\}\}|[{<]%[^%\n]{0,200}%[}>]|(?<![\w>])<[A-Za-z][\w .-]{0,80}/?>"
)
_RELATIVE_IMPORT = re.compile(
    r"^[ \t]*(?:import|export|const|let|var|\})[^'\"`\n]*?(?:from|import|require\()"
    r" *['\"](\.\.?/[^'\"\n]+)['\"]",
    re.MULTILINE,
)


def check_syntax(
    skill: Skill, bundle: Bundle, checked: Container[str], parser: Engine
) -> Iterator[Problem]:
    """Check every file of code or data but those that have been `checked` already."""
    for name, data in bundle.data.items():
        if name in checked or not (language := _language(name, data)):
            continue
        problem = _problem(skill, bundle, name, language, parser)
        if language in ("script", "module") and not problem:
            problem = _lost_import(bundle, name)
        if not problem:
            continue
        if SAMPLES.search(name):
            problem = replace(problem, severity="note")
        elif name.startswith(("test/", "tests/")):
            problem = replace(problem, severity="warning")
        if problem.code != "syntax":
            yield problem
        elif not _is_template(bundle, name, problem.line or 1):
            yield excused(bundle, name, problem, "note")
        elif language != "data":
            message = "This does not parse, and looks like a template that is filled in first."
            yield replace(problem, severity="note", message=message)


def excused(bundle: Bundle, name: str, problem: Problem, severity: Severity) -> Problem:
    """A syntax error as it is, unless the file is right for a later Python than this one."""
    if name not in bundle.data or _language(name, bundle.data[name]) != "python":
        return problem
    from jupyter_skills.authoring.check.newer_python import needed_release

    if not (release := needed_release(bundle.text(name))):
        return problem
    here = f"{sys.version_info.major}.{sys.version_info.minor}"
    message = f"This needs Python {release}, so it does not run on the {here} that is here."
    return bundle.problem(name, problem.line or 1, "newer-python", message, severity)


def _language(name: str, data: bytes) -> str | None:
    language = _LANGUAGES.get(posixpath.splitext(name)[1].lower())
    if language in (None, "shell") and data.startswith((b"#!", BOM_UTF8 + b"#!")):
        shebang = _SHEBANG.match(data.removeprefix(BOM_UTF8))
        return {b"python": "python", b"zsh": "zsh"}.get(shebang[1], "shell") if shebang else None
    return language


def _is_template(bundle: Bundle, name: str, line: int) -> bool:
    """Whether the file is filled in before it is used, so that it need not parse as it is."""
    text = bundle.text(name)
    if _TEMPLATE.search("\n".join(text.split("\n", line)[max(0, line - 2) : line])):
        return True
    return bool(re.search("(?i)template|tmpl", posixpath.basename(name)) and _TEMPLATE.search(text))


def _problem(
    skill: Skill, bundle: Bundle, name: str, language: str, parser: Engine
) -> Problem | None:
    data = bundle.data[name]
    if language == "python":
        return _python(bundle, name)
    if language in ("shell", "zsh"):
        return _line_ends(bundle, name) or (_shell(bundle, name) if language == "shell" else None)
    if language == "data":
        return _data(bundle, name)
    if b"\0" in data:  # such as a video, which is also named .ts
        return None
    if language == "script" and (name.endswith(".cjs") or not _IS_MODULE.search(data)):
        return _by_grammar(bundle, name)
    problem = syntax_problem(skill, name, parser)
    # Node runs a script, and may take what the engine does not. Two refusals leave no doubt.
    if problem and not _by_grammar(bundle, name):
        return replace(problem, severity="warning")
    return problem


def _python(bundle: Bundle, name: str) -> Problem | None:
    try:
        source = decode_source(bundle.data[name])
    except (SyntaxError, UnicodeDecodeError):
        message = "Python cannot read this file's encoding. Save it as UTF-8."
        return bundle.problem(name, 1, "encoding", message, "error")
    try:
        outline.compile_tree(outline.parse(source, name), name, name)
    except SkillError as error:
        return _syntax_error(bundle, name, error.line or 1, error.message)
    return None


def _line_ends(bundle: Bundle, name: str) -> Problem | None:
    data = bundle.data[name]
    index = 0 if data.startswith(BOM_UTF8) else data.find(b"\r\n")
    if index < 0:
        return None
    line = data.count(b"\n", 0, index) + 1
    message = "A shell cannot read Windows line ends or a byte-order mark. Save it with LF."
    # Further down, the line may be a comment, or text that is meant to have them.
    severity: Severity = "error" if line == 1 else "warning"
    return bundle.problem(name, line, "shell-line-ends", message, severity)


def _shell(bundle: Bundle, name: str) -> Problem | None:
    data = bundle.data[name]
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
    return _syntax_error(bundle, name, line, f"SyntaxError: {message}")


def _by_grammar(bundle: Bundle, name: str) -> Problem | None:
    """Node allows more in a script than the engine does in a module, so only the grammar judges."""
    from jupyter_skills.interpreter.javascript import tree

    root = tree.parse(bundle.text(name))
    faults = (node for node in tree.walk(root) if node.is_error or node.is_missing)
    if not root.has_error or not (fault := next(faults, None)):
        return None
    what = f"`{fault.type}` is missing" if fault.is_missing else "this is not JavaScript"
    return _syntax_error(bundle, name, fault.start_point.row + 1, f"SyntaxError: {what}")


def _lost_import(bundle: Bundle, name: str) -> Problem | None:
    """The first file that a script imports and that is not there under any ending."""
    text = bundle.text(name)
    for found in _RELATIVE_IMPORT.finditer(text):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[1]))
        stem = re.sub(r"\.[cm]?[jt]sx?$", "", path)
        is_outside = path.startswith(".") or "node_modules" in path
        if not is_outside and not any(
            f"{n}.".startswith((f"{stem}.", f"{stem}/")) for n in bundle.names
        ):
            message = f"This imports {path!r}, which is not in the skill. Add it, or correct this."
            return bundle.problem(name, text.count("\n", 0, found.end()) + 1, "import", message)
    return None


def _data(bundle: Bundle, name: str) -> Problem | None:
    """Data is read by programs that this cannot see, so a fault in it is never an error."""
    data = bundle.data[name]
    if len(data) > MAX_DATA_BYTES or _ALLOWS_COMMENTS.search(name):
        return None
    try:
        text = decode(data, name)
        if name.lower().endswith(".json"):
            load_json(text, name)
        elif name.lower().endswith(".toml"):
            tomllib.loads(text)
        else:
            for _ in yaml.parse(text, yaml.CBaseLoader):
                pass
    except SkillError as error:
        return bundle.problem(name, error.line or 1, "syntax", error.message)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return bundle.problem(name, 1, "syntax", f"This is not TOML: {error}.")
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        message = f"This is not YAML: {cause or 'it has a control character'}."
        line = min(mark.line, text.rstrip().count("\n")) + 1 if mark else 1
        return bundle.problem(name, line, "syntax", f"{message} Check the quotes and indentation.")
    return None


def _syntax_error(bundle: Bundle, name: str, line: int, message: str) -> Problem:
    sentence = message if message.endswith((".", "?")) else f"{message}."
    return bundle.problem(name, line, "syntax", f"{sentence} Correct this line.", "error")
