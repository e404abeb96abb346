"""Reads trigger sets and cases, in the forms that other tools write them."""

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from jupyter_skills.errors import NotFoundError, SkillError, did_you_mean
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.model import Skill
from jupyter_skills.skill.yaml_text import Key, YamlError, load
from jupyter_skills.sources import disk

MAX_SUITE_BYTES = 5 * 2**20

_OWN_FILES = re.compile(r"evals/(?:evals|eval[_-]set|[^/]*(?:trigger|queries)[^/]*)\.json", re.I)
_PROMPT = ("prompt", "question")
_EXPECTED = ("expected_output", "ground_truth")
_ASSERTIONS = ("assertions", "expectations", "expected_behavior")
_KEYS = ("id", "files", "expected_skill", *_PROMPT, *_EXPECTED, *_ASSERTIONS)


@dataclass(frozen=True)
class Query:
    text: str
    should_trigger: bool


@dataclass(frozen=True)
class Case:
    id: str
    prompt: str
    expected: str
    assertions: tuple[str, ...]
    files: dict[str, bytes]
    should_trigger: bool | None = None
    """Whether the agent is meant to take the skill, if the case says."""


@dataclass
class Suite:
    queries: list[Query] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)


def read_suite(skill: Skill, paths: Sequence[str] = ()) -> Suite:
    """Read the files at `paths`, or else those in the skill's `evals/`."""
    suite = Suite()
    for path in paths:
        try:
            file = disk.read(str(Path(path).expanduser()), MAX_SUITE_BYTES, path)
        except OSError as error:
            raise SkillError(f"This cannot be read: {error.strerror}.", path=path) from None
        if file is None:
            raise NotFoundError("There is no such file.", path=path)
        _Reader(skill, path, file.data).add_to(suite)
    for name in () if paths else filter(_OWN_FILES.fullmatch, skill.files.fingerprints()):
        data = skill.files.read(name, MAX_SUITE_BYTES).data
        _Reader(skill, skill.locate(name), data).add_to(suite)
    return suite


class _Reader:
    """One file. Each entry's own keys say whether it is a query or a case."""

    def __init__(self, skill: Skill, path: str, data: bytes) -> None:
        self._skill = skill
        self._path = path
        self._text = decode(data, path)

    def add_to(self, suite: Suite) -> None:
        if not self._text.strip():
            self._refuse((), "The file is empty. Give it a list of entries, or delete it.")
        try:
            document = json.loads(self._text, object_pairs_hook=self._object)
        except (ValueError, RecursionError) as error:
            way = "Check the quotes, and remove any comment, code fence or last comma."
            message = f"This is not JSON: {getattr(error, 'msg', error)}. {way}"
            raise SkillError(message, path=self._path, line=getattr(error, "lineno", 1)) from None
        top: Key = ("evals",) if isinstance(document, dict) else ()
        entries = document.get("evals") if top else document
        if not isinstance(entries, list):
            self._refuse(top, 'This must be a list of entries, or have one under "evals".')
        for index, entry in enumerate(entries):
            key = (*top, index)
            if not isinstance(entry, dict):
                self._refuse(key, 'An entry must be an object, with a "prompt" or a "query".')
            if "query" in entry:
                suite.queries.append(self._query(entry, key))
                continue
            case = self._case(entry, key, number=len(suite.cases) + 1)
            if any(case.id == other.id for other in suite.cases):
                self._refuse((*key, "id"), f"Two cases have the id {case.id!r}. Change one.")
            suite.cases.append(case)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("an object has one key twice")
        return found

    def _query(self, entry: dict[str, Any], key: Key) -> Query:
        if not isinstance(entry.get("should_trigger"), bool):
            message = '"should_trigger" must be true or false, with no quotes.'
            self._refuse((*key, "should_trigger"), message)
        return Query(self._string(entry, key, ("query",), required=True), entry["should_trigger"])

    def _case(self, entry: dict[str, Any], key: Key, number: int) -> Case:
        for name in entry.keys() - _KEYS:  # a misspelt key would go ungraded without a word
            if hint := did_you_mean(name, _KEYS, cutoff=0.9):
                self._refuse((*key, name), f"There is no key {name!r}.{hint}")
        expected = self._string(entry, key, _EXPECTED)
        assertions = [text for name in _ASSERTIONS for text in self._strings(entry, key, name)]
        if expected and not assertions:
            assertions = [f"The result agrees with: {expected}"]
        files = self._strings(entry, key, "files")
        names_skill = "expected_skill" in entry
        return Case(
            id=str(number if entry.get("id") is None else entry["id"]),
            prompt=self._string(entry, key, _PROMPT, required=True),
            expected=expected,
            assertions=tuple(dict.fromkeys(assertions)),
            files={posixpath.normpath(name): self._file(name, (*key, "files")) for name in files},
            should_trigger=entry["expected_skill"] == self._skill.name if names_skill else None,
        )

    def _string(
        self, entry: dict[str, Any], key: Key, names: Sequence[str], *, required: bool = False
    ) -> str:
        name = next((name for name in names if entry.get(name) is not None), names[0])
        value = "" if entry.get(name) is None else entry[name]
        if not isinstance(value, str) or (required and not value.strip()):
            self._refuse((*key, name), f'This entry needs text under "{name}".')
        return _sound(value.strip())

    def _strings(self, entry: dict[str, Any], key: Key, name: str) -> list[str]:
        value = [] if entry.get(name) in (None, "") else entry[name]
        texts = []
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            text = (item.get("text") or item.get("description")) if isinstance(item, dict) else item
            if not isinstance(text, str) or not text.strip():
                self._refuse((*key, name, index), f'Each entry of "{name}" must be text.')
            texts.append(_sound(text.strip()))
        return texts

    def _file(self, name: str, key: Key) -> bytes:
        names, path = self._skill.files.fingerprints(), posixpath.normpath(name)
        found = next((each for each in (path, f"evals/{path}") if each in names), None)
        if not found:
            hint = did_you_mean(path, names) or " Give its path from the skill's folder."
            self._refuse(key, f"The skill has no file {name!r}.{hint}")
        return self._skill.files.read(found).data

    def _refuse(self, key: Key, message: str) -> NoReturn:
        line = 1
        with suppress(YamlError):  # JSON is YAML, whose parser knows the lines
            lines = load(self._text.replace("\t", " ")).lines
            line = next((lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in lines), 1)
        raise SkillError(message, path=self._path, line=line)


def _sound(text: str) -> str:
    """JSON can spell half a character, which nothing can send or save."""
    return text.encode(errors="replace").decode()
