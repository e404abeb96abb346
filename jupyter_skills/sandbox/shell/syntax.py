"""The programs that some shell text starts. Reading it runs nothing."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_BASH = Language(tree_sitter_bash.language())
_QUERY = Query(_BASH, "(command) @command (function_definition name: (word) @function)")
_WRAPPERS = frozenset({"env", "exec", "nice", "nohup", "sudo", "time", "timeout", "xargs"})
_OF_A_WRAPPER = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|\{\}")
_BUILTIN_NAMES = """
    . : [ alias bg break builtin caller cd command compgen complete continue declare dirs disown
    echo eval exec exit export false fg getopts hash history jobs kill let local mapfile popd
    printf pushd pwd read readarray readonly return set shift shopt source test time times trap
    true type typeset ulimit umask unalias unset wait
    case do done elif else esac fi for function if in select then until while
"""
BUILTINS = frozenset(_BUILTIN_NAMES.split())


class Word(NamedTuple):
    text: str
    """Without its quotes."""
    start: int
    end: int
    """Where it stands in the UTF-8 of the whole text."""


class ShellCall(NamedTuple):
    words: list[Word]
    """The program and its arguments, less what only wraps it, such as `timeout 5`."""
    line: int

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0].text)


class ShellText:
    """The `calls` in some shell text, in order, and the names of the `functions` that it has."""

    def __init__(self, text: str) -> None:
        self._source = text.encode(errors="replace")
        root = Parser(_BASH).parse(self._source).root_node
        found = QueryCursor(_QUERY).captures(root)
        commands = sorted(found.get("command", []), key=lambda node: node.start_byte)
        self.calls = [call for node in commands for call in self._call(node)]
        self.functions = {self._word(node).text for node in found.get("function", [])}
        self.is_whole = not root.has_error
        """Whether all of it could be read."""

    def _call(self, command: Node) -> Iterator[ShellCall]:
        parts = ("name", "argument")
        words = [self._word(n) for part in parts for n in command.children_by_field_name(part)]
        while words and words[0].text in _WRAPPERS:
            del words[0]
            while words and _OF_A_WRAPPER.fullmatch(words[0].text):
                del words[0]
        if words:
            yield ShellCall(words, command.start_point[0] + 1)

    def _word(self, node: Node) -> Word:
        text = self._source[node.start_byte : node.end_byte].decode(errors="replace")
        return Word(re.sub(r"[\"']|\\(?= )", "", text), node.start_byte, node.end_byte)
