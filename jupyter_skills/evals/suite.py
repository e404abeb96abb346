"""Reads trigger sets and cases, in the forms that other tools write them."""

import logging
import posixpath
import re
import symtable
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NoReturn

import regex

from jupyter_skills.errors import NotFoundError, SkillError, did_you_mean
from jupyter_skills.skill.files import File, decode
from jupyter_skills.skill.json_text import load_json
from jupyter_skills.skill.model import Skill
from jupyter_skills.skill.yaml_text import Key, YamlError, load
from jupyter_skills.sources import disk

MAX_SUITE_BYTES = 5 * 2**20
EVALS = "evals"
"""A skill's folder of cases. No run sees it, as it holds the answers."""
CASES, TRIGGERS = f"{EVALS}/evals.json", f"{EVALS}/triggers.json"

_OWN_FILES = re.compile(r"evals/(?:evals|eval[_-]set|[^/]*(?:trigger|queries)[^/]*)\.json", re.I)
_OTHER_FILES = re.compile(r"evals/[^/]*\.json", re.I)
_PROMPT = ("prompt", "question", "query")
_EXPECTED = ("expected_output", "ground_truth")
_ASSERTIONS = ("assertions", "expectations", "expected_behavior")
_KEYS = ("id", "files", "expected_skill", "should_trigger", *_PROMPT, *_EXPECTED, *_ASSERTIONS)
_LABELS = ("eval_id", "eval_name", "name", "skills", "written_by")
"""Other keys of the forms that are read. Any key beyond these is reported."""
_CODE = ("contains", "regex", "python", "file")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Query:
    text: str
    should_trigger: bool
    by_model: bool = False
    """Whether a model wrote it, and no person has said that they reviewed it."""


@dataclass(frozen=True)
class Assertion:
    """What must hold of a run. A model grades `text`, and code grades the other kinds."""

    kind: Literal["text", "contains", "regex", "python", "file"]
    value: str
    file: str | None = None
    """The file in which `contains` or `regex` looks, in place of the answer."""

    def __str__(self) -> str:
        subject = self.file or "The answer"
        words = {
            "contains": f"{subject} contains {self.value!r}",
            "regex": f"{subject} matches /{self.value}/",
            "python": f"{self.value} passes",
            "file": f"The file {self.value} is made",
        }
        return words.get(self.kind, self.value)


@dataclass(frozen=True)
class Case:
    id: str
    prompt: str
    expected: str
    assertions: tuple[Assertion, ...]
    files: dict[str, bytes]
    should_trigger: bool | None = None
    """Whether the agent is meant to take the skill, if the case says."""


@dataclass
class Suite:
    queries: list[Query] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    own_files: dict[str, File] = field(default_factory=dict)
    """The skill's files that the queries and cases were read from."""
    hidden: list[str] = field(default_factory=list)
    """The skill's files outside `evals/` that hold answers, and which no run may see either."""
    ignored: set[str] = field(default_factory=set)
    """The keys that mean nothing to `eval`."""

    @property
    def triggers(self) -> list[Query]:
        """The queries, and the prompts of the cases that say whether they should trigger."""
        cases = [
            Query(c.prompt, c.should_trigger) for c in self.cases if c.should_trigger is not None
        ]
        return list({query.text: query for query in [*cases, *self.queries]}.values())

    def notes(self) -> list[str]:
        """What a reader of this suite's figures must know."""
        drafted = sum(query.by_model for query in self.queries)
        notes = [f"Model-written queries, not yet reviewed: {drafted}."] if drafted else []
        keys = ", ".join(map(repr, sorted(self.ignored)))
        return notes + [f"Keys in the eval files that are ignored: {keys}."] * bool(keys)


def read_suite(skill: Skill, paths: Sequence[str] = ()) -> Suite:
    """Read the files at `paths`, or else those in the skill's `evals/`."""
    suite = Suite()
    for path in paths:
        place = Path(path).expanduser().resolve()
        try:
            file = disk.read(str(place), MAX_SUITE_BYTES, path)
        except OSError as error:
            raise SkillError(f"This cannot be read: {error.strerror}.", path=path) from None
        if file is None:
            raise NotFoundError("There is no such file.", path=path)
        _Reader(skill, path, file.data).add_to(suite)
        if skill.home.folder and place.is_relative_to(top := skill.home.folder.resolve()):
            suite.hidden.append(name := place.relative_to(top).as_posix())
            suite.own_files[name] = file
    for name in () if paths else sorted(filter(_OTHER_FILES.fullmatch, skill.files.fingerprints())):
        if _OWN_FILES.fullmatch(name) or _holds_a_case(skill, name):
            file = suite.own_files[name] = skill.files.read(name, MAX_SUITE_BYTES)
            _Reader(skill, skill.locate(name), file.data).add_to(suite)
    return suite


def _holds_a_case(skill: Skill, name: str) -> bool:
    """Anthropic's guide has one case to a file, and gives that file no name."""
    try:
        return b'"expected_behavior"' in skill.files.read(name, MAX_SUITE_BYTES).data
    except SkillError as error:
        _log.debug("%s is taken for an input file: %s", name, error)
        return False


class _Reader:
    """One file. Each entry's own keys say whether it is a query or a case."""

    def __init__(self, skill: Skill, path: str, data: bytes) -> None:
        self._skill = skill
        self._path = path
        self._text = decode(data, path)
        self._ignored: set[str] = set()

    def add_to(self, suite: Suite) -> None:
        if not self._text.strip():
            self._refuse((), "The file is empty. Give it a list of entries, or delete it.")
        queries, ids = {q.text: q for q in suite.queries}, {case.id for case in suite.cases}
        for key, entry in self._entries():
            if not isinstance(entry, dict):
                self._refuse(key, 'An entry must be an object, with a "prompt" or a "query".')
            self._check_keys(entry, key, (*_KEYS, *_LABELS))
            is_case = entry.keys() & {"files", *_EXPECTED, *_ASSERTIONS}
            if not is_case and entry.keys() & {"query", "should_trigger"}:
                # A set that was split for training repeats its queries, which must count once.
                query = self._query(entry, key)
                if queries.setdefault(query.text, query).should_trigger != query.should_trigger:
                    self._refuse(key, 'This query is given twice, with each "should_trigger".')
                continue
            suite.cases.append(case := self._case(entry, key, number=len(suite.cases) + 1))
            if case.id in ids:
                self._refuse((*key, "id"), f"Two cases have the id {case.id!r}. Change one.")
            ids.add(case.id)
            scripts = (a.value.rpartition(":")[0] for a in case.assertions if a.kind == "python")
            suite.hidden += scripts
        suite.queries[:] = queries.values()
        suite.ignored |= self._ignored

    def _check_keys(self, entry: dict[str, Any], key: Key, known: Sequence[str]) -> None:
        """Refuse a misspelt key, whose value would have no effect, and note any other."""
        absent = [name for name in known if name not in entry]
        for name in (name for name in entry if name not in known):
            if hint := did_you_mean(name, known, 0.9) or did_you_mean(name, absent, 0.8):
                self._refuse((*key, name), f"There is no key {name!r}.{hint}")
            self._ignored.add(name)

    def _entries(self) -> list[tuple[Key, Any]]:
        document = load_json(self._text, self._path, self._object)
        top: Key = ()
        if isinstance(document, dict):
            if "evals" not in document and document.keys() & _PROMPT:
                return [((), document)]
            top, document = ("evals",), document.get("evals")
        if not isinstance(document, list):
            self._refuse(top, 'This must be a list of entries, or have one under "evals".')
        return [((*top, index), entry) for index, entry in enumerate(document)]

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, value in pairs:
            if name in found:
                raise SkillError(f"An object has the key {name!r} twice.", path=self._path)
            found[name] = value
        return found

    def _query(self, entry: dict[str, Any], key: Key) -> Query:
        text = self._string(entry, key, ("query", *_PROMPT), required=True)
        return Query(text, self._should_trigger(entry, key), entry.get("written_by") == "model")

    def _should_trigger(self, entry: dict[str, Any], key: Key) -> bool:
        if not isinstance(value := entry.get("should_trigger"), bool):
            message = '"should_trigger" must be true or false, with no quotes.'
            self._refuse((*key, "should_trigger"), message)
        return value

    def _case(self, entry: dict[str, Any], key: Key, number: int) -> Case:
        expected = self._string(entry, key, _EXPECTED)
        items = (item for name in _ASSERTIONS for item in _items(entry, key, name))
        assertions = [self._assertion(*item) for item in items]
        if expected and not assertions:
            assertions = [Assertion("text", f"The result agrees with: {expected}")]
        files = [(at, self._text_at(at, name)) for at, name in _items(entry, key, "files")]
        should = entry["expected_skill"] == self._skill.name if "expected_skill" in entry else None
        id = entry.get("id", entry.get("eval_id"))
        id = int(id) if isinstance(id, float) and id.is_integer() else id
        return Case(
            id=_sound(str(number if id is None else id)),
            prompt=self._string(entry, key, _PROMPT, required=True),
            expected=expected,
            assertions=tuple(dict.fromkeys(assertions)),
            files={posixpath.normpath(name): self._file(name, at)[1] for at, name in files},
            should_trigger=self._should_trigger(entry, key)
            if "should_trigger" in entry
            else should,
        )

    def _assertion(self, key: Key, item: Any) -> Assertion:
        if not isinstance(item, dict):
            return Assertion("text", self._text_at(key, item).strip())
        kinds: list[Any] = [kind for kind in _CODE if kind in item]
        if not kinds and (text := item.get("text") or item.get("description")):
            return Assertion("text", self._text_at(key, text).strip())
        if not kinds or (kinds[1:] and (kinds[1:] != ["file"] or kinds[0] == "python")):
            hint = "".join(did_you_mean(name, _CODE) for name in item if name not in _CODE)
            self._refuse(key, f"An assertion is text, or has one of: {', '.join(_CODE)}.{hint}")
        self._check_keys(item, key, (*_CODE, "text", "description", "name"))
        value, *file = (self._text_at((*key, kind), item[kind]) for kind in kinds)
        if kinds[0] == "regex":
            try:
                regex.compile(value)
            except regex.error as error:
                self._refuse(key, f"This is no regular expression: {error}.")
        if kinds[0] == "python":
            value = self._function(value, key)
        return Assertion(kinds[0], value, *file)

    def _function(self, spec: str, key: Key) -> str:
        """Check, before any run is paid for, that a function is there. This runs nothing."""
        script, _, function = spec.rpartition(":")
        if not script.endswith(".py") or not function.isidentifier():
            self._refuse(key, 'Name a function like "evals/checks.py:has_total".')
        script, data = self._file(script, key)
        path = self._skill.locate(script)
        try:
            names = symtable.symtable(decode(data, path), path, "exec").get_identifiers()
        except (SyntaxError, ValueError) as error:
            message = f"This is not Python: {getattr(error, 'msg', error)}."
            raise SkillError(message, path=path, line=getattr(error, "lineno", None)) from None
        if function not in names:
            hint = did_you_mean(function, names)
            self._refuse(key, f"{script} has no function {function!r}.{hint}")
        return f"{script}:{function}"

    def _string(
        self, entry: dict[str, Any], key: Key, names: Sequence[str], *, required: bool = False
    ) -> str:
        name = next((name for name in names if entry.get(name) is not None), names[0])
        value = "" if entry.get(name) is None else entry[name]
        if not isinstance(value, str) or (required and not value.strip()):
            self._refuse((*key, name), f'This entry needs text under "{name}".')
        return _sound(value.strip())

    def _text_at(self, key: Key, value: Any) -> str:
        if not isinstance(value, str) or not value.strip():
            name = next(part for part in reversed(key) if isinstance(part, str))
            self._refuse(key, f'"{name}" takes text here, in quotes.')
        return _sound(value)

    def _file(self, name: str, key: Key) -> tuple[str, bytes]:
        names, path = self._skill.files.fingerprints(), posixpath.normpath(name)
        found = next((each for each in (path, f"{EVALS}/{path}") if each in names), None)
        if not found:
            hint = did_you_mean(path, names) or " Give its path from the skill's folder."
            self._refuse(key, f"The skill has no file {name!r}.{hint}")
        return found, self._skill.files.read(found).data

    def _refuse(self, key: Key, message: str) -> NoReturn:
        line = 1
        with suppress(YamlError):  # JSON is YAML, whose parser knows the lines
            lines = load(self._text.replace("\t", " ")).lines
            line = next((lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in lines), 1)
        raise SkillError(message, path=self._path, line=line)


def _items(entry: dict[str, Any], key: Key, name: str) -> list[tuple[Key, Any]]:
    """The items of a list, which may be absent or be given as its one item."""
    value = [] if entry.get(name) in (None, "") else entry[name]
    items = value if isinstance(value, list) else [value]
    return [((*key, name, index), item) for index, item in enumerate(items)]


def _sound(text: str) -> str:
    """JSON can spell half a character, which nothing can send or save."""
    return text.encode(errors="replace").decode()
