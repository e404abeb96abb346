"""Finds the paths in a skill's Markdown, and how sure it is that each means a file of the skill."""

import posixpath
import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from jupyter_skills.authoring.check.bundle import line_at
from jupyter_skills.skill.model import SkillLocation

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_SUSPECTS = 100
"""Of each kind on one page, as weighing one reads the text above it."""


class Certainty(IntEnum):
    """How sure it is that a path starts at the skill's folder."""

    DOUBTFUL = 0
    """Something near it suggests an example, or the project that the skill works on."""
    RELATIVE = 1
    """It is a plain path, such as `scripts/a.py`."""
    NAMED = 2
    """It starts at words for the folder, such as `<skill-path>`, which a model fills in."""
    FILLED = 3
    """It starts at a placeholder that tools fill in, such as `{baseDir}`."""


class Mention(NamedTuple):
    path: str
    """From the skill's folder, which it may lead out of."""
    line: int
    certainty: Certainty = Certainty.RELATIVE


class _Command(NamedTuple):
    path: str
    certainty: Certainty
    is_direct: bool
    """Whether it runs the file with no interpreter before it."""
    lead: str
    """Its line, up to `word`, which is the path as it is written."""
    word: str
    end: int


_LINK = re.compile(r"\](?:\(\s*|:[ \t]*)(<[^>\n]+>|(?:[^\s()]|\([^\s()]*\))+)")
_QUOTED = re.compile(r"`([^\s`/]+/[^\s`#:]+\.[A-Za-z]\w{0,7})(?:#[\w-]*)?`")
_SCRIPT = re.compile(r"\.(?:py|sh|bash|[cm]?js|m?ts|rb|pl|ps1|R)(?![\w/-]|\.\w)")
_PATH_BEFORE = re.compile(r"(?:[^\s`'\"(\[=|;&,]|(?<=\})\"|(?<=_DIR)\")*\Z")
_NOT_A_FILE = re.compile(r"^(?:[a-zA-Z][\w+.-]*:|[/~]|www\.)|[{}<>\[\]$*\0…]|\.\.\.")
_STAND_IN = re.compile(
    r"(?i)(?:^|/)(?:(?:your|my|some|example|foo|xxx)(?:[_-][\w-]*)?|script(?:[_-]name)?|name)\.\w+$"
)
_FILLED = re.compile(r"(?:\{baseDir\}|\$\{?(?:CLAUDE_)?SKILL_DIR\}?)\"?/")
_PLUGIN = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?\"?/")
_NAMED = re.compile(
    r"(?i)(?:\$?\{+|<|\$)(?:(?:this|current)[_-]?)?skill[_-]?(?:base[_-]?)?"
    r"(?:dir|directory|folder|path|root)(?:\}+|>)?\"?/"
)
_RUNNER = re.compile(
    r"\b(?:python[\d.]*|bash|sh|zsh|source|node|tsx|ts-node|bun|ruby|perl|pwsh|Rscript|run|execute)"
    r":?(?: +--?[\w=-]+)* +[`'\"]?\Z",
    re.IGNORECASE,
)
_SHELLS = ("", "bash", "console", "powershell", "sh", "shell", "terminal", "text", "zsh")
_MOVE = re.compile(r"(?:^|[`(;&$] ?)[ \t]*(?:cd|pushd) +([^\s;&`]+)", re.MULTILINE)
_ON_A_PROJECT = re.compile(
    r"^[\s$]*(?:cargo|docker|git|go|helm|kubectl|make|npm run|pytest)\b", re.MULTILINE
)
_EXAMPLE = re.compile(r"(?i)\be\.g\.|\bexamples?\b|\bsuch as\b|\bif (?:\w+ ){0,3}(?:has|ex)")
_MAKING = re.compile(
    r"(?i)(?:\b(?:creat|writ|sav|generat|add)(?:e|es|ed|ing)?"
    r"(?:[\w ]{0,40} (?:as|at|called|in|into|named|to)|(?: (?:an?|file|new|script|the))*):? [`*]*"
    r"|(?: >|\btee| -o) *)(?:\./)?\Z"
)


class Page:
    """One Markdown text of the skill at `home`.

    Parsing Markdown is slow, so it is done only once a pattern has found a path that is `wanted`.
    """

    def __init__(self, name: str, text: str, first_line: int, home: SkillLocation) -> None:
        self.name = name
        self._text = text
        self._first_line = first_line
        self._home = home
        self._definitions: dict[str, Any] = {}

    def links(self, wanted: Callable[[str], bool]) -> Iterator[Mention]:
        """The targets of links and images, less those in code."""

        def path_of(url: str) -> str | None:
            target, certainty = self._from_folder(unquote(re.split("[#?]", url)[0]))
            if _NOT_A_FILE.search(target) or not ("." in target or "/" in target):
                return None
            start = posixpath.dirname(self.name) if certainty is Certainty.RELATIVE else ""
            path = posixpath.normpath(posixpath.join(start, target))
            # Many pages in references/ link as if they lay beside SKILL.md.
            return path if wanted(path) and wanted(posixpath.normpath(target)) else None

        suspects = _LINK.findall(self._text) if "]" in self._text else ()
        if not any(path_of(found.strip("<>")) for found in suspects):
            return
        for block in (b for b in self._blocks if b.type == "inline" and "]" in b.content):
            line = self._first_line + (block.map[0] if block.map else 0)
            [inline] = _markdown().parseInline(block.content, self._definitions)
            for token in inline.children or ():
                line += token.type in ("softbreak", "hardbreak")
                url = token.attrs.get("href") or token.attrs.get("src")
                if url and (path := path_of(str(url))):
                    yield Mention(path, line)

    def quoted(self, wanted: Callable[[str], bool]) -> Iterator[Mention]:
        """The paths that stand alone in backticks, outside blocks of code."""
        every = _QUOTED.finditer(self._text) if "`" in self._text else ()
        paths = ((found, *self._path(found[1])) for found in every)
        suspects = ((found, path, c) for found, path, c in paths if path and wanted(path))
        for found, path, certainty in islice(suspects, MAX_SUSPECTS):
            line = line_at(self._text, found.end())
            is_example = self._fence(line) or _EXAMPLE.search(self._before(found.start()))
            if not is_example and not self._is_made(found[1], found.end()):
                yield Mention(path, self._first_line - 1 + line, certainty)

    def commands(self, wanted: Callable[[str, bool], bool]) -> Iterator[Mention]:
        """The scripts that commands run. `wanted` is also told whether one is run directly."""
        suspects = (each for each in self._commands() if wanted(each.path, each.is_direct))
        for command in islice(suspects, MAX_SUSPECTS):
            line = line_at(self._text, command.end)
            certainty = self._in_context(command.certainty, line, command.lead)
            if certainty is not None and not self._is_made(command.word, command.end):
                yield Mention(command.path, self._first_line - 1 + line, certainty)

    def _commands(self) -> Iterator[_Command]:
        for found in _SCRIPT.finditer(self._text) if "/" in self._text else ():
            before = self._before(found.end())
            word = next(_PATH_BEFORE.finditer(before))[0] if "/" in before else ""
            path, certainty = self._path(word)
            is_relative = certainty is Certainty.RELATIVE
            if not path or (is_relative and not path.startswith("scripts/")):
                continue
            lead = before.removesuffix(word)
            has_flags = self._text.startswith(" -", found.end())
            is_direct = lead.strip(' $"')[-1:] in ("", "`") and (word[:2] == "./" or has_flags)
            if is_direct or not is_relative or _RUNNER.search(lead):
                yield _Command(path, certainty, is_direct, lead, word, found.end())

    def _before(self, index: int) -> str:
        """The text that leads up to a position on its line."""
        return self._text[max(0, index - 200) : index].rpartition("\n")[2]

    def _in_context(self, certainty: Certainty, line: int, lead: str) -> Certainty | None:
        """Weigh a command by what is round it. None means that it is about other files."""
        fence = self._fence(line)
        language = (fence.info.split() or [""])[0].lower() if fence else ""
        if language in ("markdown", "md", "yaml", "yml"):  # a sample of another file
            return None
        doubt: object = language not in _SHELLS or _EXAMPLE.search(lead)
        if certainty is Certainty.RELATIVE:
            lines = self._text.split("\n", line)[: line - 1]
            above = "\n".join([*lines, lead])
            near = "\n".join([*lines[fence.map[0] if fence and fence.map else line :], lead])
            if language not in _SHELLS or self._leaves(above if "git clone" in above else near):
                return None
            doubt = doubt or self._leaves(above) or (fence and _ON_A_PROJECT.search(fence.content))
        elif "SKILL_DIR=" in self._text or "PLUGIN_ROOT=" in self._text:
            doubt = True
        return Certainty.DOUBTFUL if doubt else certainty

    def _leaves(self, text: str) -> bool:
        """Whether the last `cd` in the text goes to another folder than the skill's."""
        moves = [word.strip("\"'/") + "/" for word in _MOVE.findall(text)]
        return bool(moves) and self._from_folder(moves[-1])[1] is Certainty.RELATIVE

    def _is_made(self, word: str, end: int) -> bool:
        """Whether the text, up to `end`, tells its reader to make the file."""
        uses = re.compile(re.escape(word.removeprefix("./"))).finditer(self._text, 0, end)
        starts = (use.start() for use in islice(uses, 5))
        return any(_MAKING.search(self._text, max(0, start - 80), start) for start in starts)

    def _path(self, word: str) -> tuple[str | None, Certainty]:
        path, certainty = self._from_folder(word)
        is_file = path and not _NOT_A_FILE.search(path) and not _STAND_IN.search(path)
        return posixpath.normpath(path) if is_file else None, certainty

    def _from_folder(self, word: str) -> tuple[str, Certainty]:
        """Take off the start of a path that stands for the skill's folder."""
        if start := _FILLED.match(word):
            return word[start.end() :], Certainty.FILLED
        if start := _NAMED.match(word):
            return word[start.end() :], Certainty.NAMED
        head, own, rest = word.partition(f"/{self._home.folder_name}/")
        if own and re.match(r"(?!\w+://|\.\./)(?:.*/)?skills(?:/[^/]+)?$", head):
            return rest, Certainty.NAMED
        if (plugin := self._home.plugin_files) and (start := _PLUGIN.match(word)):
            way = posixpath.join(plugin.skills, *self._home.path.split("/")[3:])
            return posixpath.relpath(".", way) + "/" + word[start.end() :], Certainty.FILLED
        if start := _PLUGIN.match(word):  # outside a plugin, the sandbox looks in the skills
            return re.sub("^skills/", "../", word[start.end() :]), Certainty.DOUBTFUL
        return word, Certainty.RELATIVE

    def _fence(self, line: int) -> "Token | None":
        """The block of code that a line, from 1, lies in."""
        fences = (block for block in self._blocks if block.type == "fence")
        return next((f for f in fences if f.map and f.map[0] < line <= f.map[1]), None)

    @cached_property
    def _blocks(self) -> "list[Token]":
        """The blocks, with the text inside them left unparsed."""
        blocks: list[Token] = []
        text = self._text.replace("\r\n", "\n")
        _markdown().block.parse(text, _markdown(), self._definitions, blocks)
        return blocks


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt()
