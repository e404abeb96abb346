"""Working out which skills a command is about, and which of their files it needs."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from jupyter_skills.sandbox.base import is_plain_name
from jupyter_skills.sandbox.environments import known
from jupyter_skills.sandbox.environments.files import DeclarationFiles
from jupyter_skills.sandbox.guest.protocol import SKILLS, WORK, Loan
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.paths import translate
from jupyter_skills.sandbox.providers.allowlist import SYSTEM_PATH
from jupyter_skills.sandbox.run import Command
from jupyter_skills.sandbox.scripts import language_of
from jupyter_skills.sandbox.shell.loans import named_files
from jupyter_skills.sandbox.shell.locator import (
    PLACEHOLDER,
    PLUGIN_VARIABLES,
    SkillFile,
    SkillLocator,
)
from jupyter_skills.sandbox.shell.syntax import BUILTINS, ShellCall, ShellText, Word
from jupyter_skills.skill.model import Skill

MAX_SKILLS_IN_USE = 5
"""How many skills, the latest first, give their packages to code that is in no skill."""

_INTERPRETER = re.compile(r"python[\d.]*|uv|pip3?|pytest|node|np[mx]|tsx|ts-node|bun")
_SHELLS = ("bash", "sh", "source", ".")
_TYPESCRIPT = re.compile(r".*\.[cm]?tsx?")
# It opens the path, since under nono `[ -f ]` also finds a file that is out of reach.
_OWN_OR_SKILLS = b'"$(p=%b; { true <"$p"; } 2>/dev/null && readlink -f "$p" || printf %%s %b)"'


class CommandBuilder:
    """Completes one command.

    Args:
        locator: Knows the skills, and which of them are in use.
        work: The names of the files in the work folder, which come before a skill's.
        base: What the sandbox puts before `/skills` and `/sandbox`.
    """

    def __init__(self, locator: SkillLocator, work: Collection[str], base: str) -> None:
        self._locator = locator
        self._work = work
        self._base = base
        self._scripts: dict[str, SkillFile] = {}
        self._lent: dict[str, Loan] = {}
        self._text = ""
        self._runs_other_code = self._has_typescript = False

    @property
    def places(self) -> dict[str, str]:
        """Where a process finds the folders that a command knows by other paths."""
        return {folder: self._base + folder for folder in (SKILLS, WORK)}

    def shell(self, text: str, seconds: float) -> Command:
        """The command that has bash run `text`."""
        self._text = self._locator.fill(text)
        self._locator.use(file.skill for file in self._locator.named_in(self._text))
        source = self._text.encode(errors="replace")
        for word, file in reversed(list(self._read(self._text, WORK))):
            # The command may itself have made a file there by then, which comes first.
            path = source[word.start : word.end], shlex.quote(file.path).encode()
            source = source[: word.start] + _OWN_OR_SKILLS % path + source[word.end :]
        argv = ["bash", "-c", translate(source.decode(), self.places)]
        return self._complete(Command(argv, seconds))

    def script(self, file: SkillFile, before: list[str], words: list[str], limit: float) -> Command:
        """The command that runs one script, with words before its path and after it."""
        self._scripts[file.path] = file
        arguments = []
        for word in words:
            filled = self._locator.fill(word) if PLACEHOLDER.match(word) else word
            is_path = filled != word and filled.startswith(SKILLS)
            arguments.append(self._base + filled if is_path else word)
            self._lend_named(word)
        return self._complete(
            Command([*before, self._base + copy_path(file.path), *arguments], limit)
        )

    def _read(self, text: str, folder: str) -> Iterator[tuple[Word, SkillFile]]:
        """Note what the calls need. Gives the scripts and folders that need their full path."""
        for call in ShellText(text).calls:
            if call.program in ("cd", "pushd"):
                to = call.words[-1].text if call.words[1:] else "~"
                for skill in self._locator.in_use[:1] if folder == WORK else ():
                    self._lend_own(skill, posixpath.normpath(to))
                folder = posixpath.normpath(posixpath.join(folder, to))
                if entered := self._by_real_place(folder):
                    self._locator.use([entered.skill])
                    folder = entered.path
                    yield call.words[-1], entered
                continue
            started, words = _started(call), [word.text for word in call.words]
            file = self._find(started.text, folder) if started else self._module(words, folder)
            if file:
                self._scripts[file.path] = file
                self._locator.use([file.skill] * (file.skill in self._locator.skills))
                if started and not started.text.startswith(f"{SKILLS}/"):
                    yield started, file
            elif _INTERPRETER.fullmatch(call.program) or not _is_plain_program(call):
                self._runs_other_code = True
                self._has_typescript |= bool(started and _TYPESCRIPT.fullmatch(started.text))
            if words[:2] in (["npm", "run"], ["npm", "start"], ["npm", "test"]) and folder == WORK:
                self._lend_named("package.json")
                self._lend_named("scripts/")
            if call.program in _SHELLS and "-c" in words:
                self._note_inner(words[-1])
            for word in call.words[1:] if folder == WORK else ():
                if word != started:
                    self._lend_named(word.text.rpartition("=")[2])

    def _note_inner(self, text: str) -> None:
        for word, file in self._read(text, WORK):
            if is_plain_name(name := posixpath.normpath(word.text)):
                self._lend(name, file)

    def _find(self, path: str, folder: str) -> SkillFile | None:
        path = posixpath.normpath(posixpath.join(folder, path))
        if (name := path.removeprefix(f"{WORK}/")) != path:
            if self._is_own(name):
                return None
            return self._locator.having(name) or self._locator.elsewhere(name)
        if file := self._locator.at(path):
            return file if file.name and file.exists else None
        # Such as `/mnt/skills/pdf/a.py`, which is where another product keeps the skill.
        return self._locator.elsewhere(path) if "/skills/" in path[1:] else None

    def _by_real_place(self, path: str) -> SkillFile | None:
        """What a full path names in a skill, if it goes by the place where the skill is kept."""
        name = path.removeprefix(f"{WORK}/")
        if path.startswith(f"{SKILLS}/") or (name != path and self._is_own(name)):
            return None
        if not (file := self._locator.elsewhere(name, or_top=True)):
            return None
        home = file.skill.home
        places = (f"{home.location}/", f"{home.disk_path}/")
        return file if "skills/" in name or f"{name}/".startswith(places) else None

    def _module(self, words: Sequence[str], folder: str) -> SkillFile | None:
        """The file that `python -m` runs. Python finds it by itself, as the skill is in use."""
        if "-m" not in words[:-1] or not _INTERPRETER.fullmatch(posixpath.basename(words[0])):
            return None
        stem = words[words.index("-m") + 1].replace(".", "/")
        names = [f"{stem}.py", f"{stem}/__main__.py"] if "/" in stem or folder != WORK else []
        return next(filter(None, (self._find(name, folder) for name in names)), None)

    def _is_own(self, path: str) -> bool:
        """Whether the work folder has a path, or the command writes to it."""
        path = posixpath.normpath(path)
        written = rf"(?:>|\btee(?: -a)?|\b(?:cp|mv) [^;&|\n]+ ) *['\"]?(?:\./)?{re.escape(path)}\b"
        is_there = any(f"{name}/".startswith(f"{path}/") for name in self._work)
        return is_there or bool(re.search(written, self._text))

    def _lend_named(self, word: str) -> None:
        """Show a skill's file in the work folder, if an argument names it by a relative path."""
        name = posixpath.normpath(word)
        for skill in self._locator.in_use[:1] if "/" in word or "." in name[1:] else ():
            self._lend_own(skill, name)
        is_relative = "/" in name and is_plain_name(name)
        if is_relative and (file := self._by_real_place(f"{WORK}/{name}")) and file.name:
            self._lend(name, file)

    def _lend_own(self, skill: Skill, name: str) -> None:
        if (file := SkillFile(skill, name)).exists and not self._is_own(name):
            self._lend(name, file)

    def _lend(self, name: str, file: SkillFile) -> None:
        # A script must know its real place. Data is copied, as the command may write to it.
        is_code = name == "scripts" or language_of(name) is not None
        self._lent[name] = Loan(source=self._base + file.path, copy=not is_code)

    def _complete(self, command: Command) -> Command:
        locator, texts = self._locator, [self._text]
        for script in self._scripts.values():
            files = DeclarationFiles(script.skill)
            texts.append(files.glance(script.name))
            for name in named_files(texts[-1], files.names):
                if name not in self._work:
                    self._lend(name, SkillFile(script.skill, name))
        skill = locator.in_use[0] if locator.in_use else None
        env = {}
        if skill and any("PLUGIN_ROOT" in text for text in texts):
            locator.plugin_of(skill, "\n".join(texts))
        if skill and (plugin := locator.plugins.get(skill.source)):
            env = dict.fromkeys(PLUGIN_VARIABLES, self._base + plugin.path)
        scripts: list[tuple[Skill, str]] = list(self._scripts.values())
        if self._runs_other_code:
            scripts += ((each, "") for each in locator.in_use[:MAX_SKILLS_IN_USE])
        return replace(
            command,
            env=env,
            skill=skill,
            scripts=scripts,
            asked=set(map(known.package_name, known.packages_after_with("\n".join(texts)))),
            plugins=list(locator.plugins.values()),
            typescript=self._has_typescript,
            lent=self._lent,
            links={link: self._base + target for link, target in locator.links.items()},
        )


def _started(call: ShellCall) -> Word | None:
    """The word that names the script which a call runs."""
    first, *arguments = call.words
    if not _INTERPRETER.fullmatch(call.program) and call.program not in _SHELLS:
        return first if "/" in first.text else None
    for word in arguments:
        if word.text in ("-c", "-e", "-m", "-"):
            break
        if language_of(word.text):
            return word
    return None


def _is_plain_program(call: ShellCall) -> bool:
    """Whether a call starts one of the system's programs, which needs no skill's packages."""
    if call.program in _SHELLS or "/" in call.words[0].text:
        return False
    return call.program in BUILTINS or bool(shutil.which(call.program, path=":".join(SYSTEM_PATH)))
