"""Reports a JavaScript error in the author's terms: their files, functions and lines."""

import re
from dataclasses import dataclass
from typing import Any

from jupyter_skills.errors import SkillError, place
from jupyter_skills.interpreter.errors import ConversionError, ScriptError, SkillSyntaxError
from jupyter_skills.interpreter.javascript.lines import original_line

NOT_NODE = "Skills run as standard ES modules, without the APIs of Node or a browser."

_PLACE = r"(?P<name>skill:[\w.]+|eval_script):(?P<line>\d+):(?P<column>\d+)"
_FRAME = re.compile(rf"at (?:(?P<function>.*) \()?{_PLACE}")
_ABSENT = re.compile(
    r"(require|module|exports|process|Buffer|__dirname|fetch|setTimeout|setInterval|crypto|window"
    r"|document) is not defined"
)


@dataclass
class SourceText:
    """A module or a cell, as written and as run."""

    path: str
    source: str
    code: str | None = None
    """What ran, if types had to be stripped."""

    def original_line(self, line: int, column: int) -> int | None:
        if self.code is None:
            return line
        return original_line(self.source, self.code, line, column)


class Scripts:
    """The code that one context has been given.

    QuickJS gives all cells one name, so each is run below the lines of those before it.
    """

    def __init__(self) -> None:
        self.modules: dict[str, SourceText] = {}
        self.cells: list[tuple[int, SourceText]] = []

    def add_cell(self, script: SourceText) -> int:
        """Returns the number of lines to leave above the cell."""
        offset = 0
        if self.cells:
            above, last = self.cells[-1]
            offset = above + (last.code or "").count("\n") + 1
            last.path = "<earlier cell>"
        self.cells.append((offset, script))
        return offset

    def frames(self, stack: str) -> list[tuple[str, str, int | None]]:
        """The function, path and line of each frame that is the author's, innermost first."""
        located = ((match["function"], self._locate(match)) for match in _FRAME.finditer(stack))
        return [(function or "", *where) for function, where in located if where]

    def translate(self, text: str) -> str:
        """Put the author's places into text that may hold a stack."""
        return re.sub(_PLACE, lambda m: place(*at) if (at := self._locate(m)) else m[0], text)

    def error(self, thrown: dict[str, Any], what: str, path: str | None) -> SkillError:
        """Explain a thrown value. `what` was running, in the file `path`."""
        name, message = thrown["name"], thrown["message"]
        for key in re.findall(r"skill:[\w.]+", message):
            if key in self.modules:
                message = message.replace(key, self.modules[key].path)
        message = re.sub(r"package:[0-9a-f]+:", "", message)
        if name == "ConversionError":
            return ConversionError(f"{what}: {message}", path=path)
        if _ABSENT.match(message):
            message += f". {NOT_NODE}"
        frames = self.frames(thrown["stack"])
        lines = [f"{name}: {message}" if name else f"{what} threw {message}"]
        lines += [
            f"    at {function or '<anonymous>'} ({place(file, number)})".replace(
                "<eval>", "top level"
            )
            for function, file, number in frames
            if function and (len(frames) > 1 or function not in ("<eval>", "<anonymous>"))
        ]
        # An error of the parser has a place but no function; one of `JSON.parse` has both.
        running = any(function for function, _, _ in frames)
        kind = SkillSyntaxError if name == "SyntaxError" and not running else ScriptError
        _, path, line = frames[0] if frames else ("", path, None)
        return kind("\n".join(lines), path=path, line=line)

    def _locate(self, match: re.Match[str]) -> tuple[str, int | None] | None:
        line, script = int(match["line"]), self.modules.get(match["name"])
        if match["name"] == "eval_script" and self.cells:
            offset, script = next(cell for cell in reversed(self.cells) if cell[0] < max(line, 1))
            line -= offset
        return (script.path, script.original_line(line, int(match["column"]))) if script else None
