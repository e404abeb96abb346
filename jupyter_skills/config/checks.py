"""Settings that have the right types, and yet cannot be what their author meant."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jupyter_skills.changes.rules import Rule
from jupyter_skills.config.codes import wrong_entry
from jupyter_skills.config.model import Config
from jupyter_skills.errors import did_you_mean
from jupyter_skills.layout.finder import DEFAULT_SOURCES, Layout
from jupyter_skills.skill.files import MANIFEST
from jupyter_skills.skill.yaml_text import Key
from jupyter_skills.sources.memory.source import memory_name
from jupyter_skills.sources.paths import fold
from jupyter_skills.sources.spec import SourceSpec

_NAME = re.compile(r"\w[\w.-]*")
_STORE = re.compile(r"sqlite|\$[A-Za-z_]\w*")
_WILDCARD = re.compile(r"[*?\[{]")


class Mistake(NamedTuple):
    key: Key
    message: str


def mistakes(config: Config, root: Path, *, default_sources: bool) -> Iterator[Mistake]:
    sources = config.sources
    if default_sources:
        sources = {name: SourceSpec(path) for name, path in DEFAULT_SOURCES.items()}
        sources |= Layout(root).sources if config.permissions or config.subagents else {}
    folders = {n: root / os.path.expanduser(s.path) if s.path else None for n, s in sources.items()}
    yield from _sources(config)
    yield from _store(("conversations",), config.conversations)
    yield from _memory(config)
    yield from _limits(config)
    for index, rule in enumerate(config.permissions):
        yield from _rule(("permissions", index), rule, folders)
    yield from _subagents(config, folders)
    for index, entry in enumerate(config.check.ignore):
        if reason := wrong_entry(entry):
            yield Mistake(("check", "ignore", index), reason)


def _sources(config: Config) -> Iterator[Mistake]:
    if not config.org:
        yield Mistake(("org",), "`org` is empty. Name the organisation, or leave the key out.")
    folded = [fold(name) for name in config.sources]
    for name, spec in config.sources.items():
        key = ("sources", name)
        if not _NAME.fullmatch(name) or folded.count(fold(name)) > 1:
            message = "Use letters, digits and hyphens, and differ by more than letter case."
            yield Mistake(key, f"{name!r} cannot name a source. {message}")
        if bool(spec.path) == bool(spec.store):
            yield Mistake(key, f"Give the source {name!r} either a `path` or a `store`.")
        if spec.store and (spec.shallow or spec.plugin):
            yield Mistake(key, "Only a folder source takes `shallow` or `plugin`.")
        if spec.store:
            yield from _store((*key, "store"), spec.store)


def _store(key: Key, value: str) -> Iterator[Mistake]:
    if not _STORE.fullmatch(value):  # it is not quoted, as it may hold a password
        message = f"`{key[-1]}` is `sqlite`, or `$NAME` for a variable that holds a PostgreSQL URL."
        yield Mistake(key, message + did_you_mean(value, ["sqlite"]))


def _memory(config: Config) -> Iterator[Mistake]:
    names = [memory_name(location) for location in config.memory]
    for index, name in enumerate(names):
        if name in ("", ".", ".."):
            yield Mistake(("memory", index), "Each entry of `memory` must name a file.")
        if name in names[:index]:
            yield Mistake(("memory", index), f"Two files would be /memory/{name}. Rename one.")


def _limits(config: Config) -> Iterator[Mistake]:
    limits: dict[Key, object] = {("max_steps",): config.max_steps}
    for section in ("interpreter", "sandbox"):
        limits |= {(section, name): v for name, v in vars(getattr(config, section)).items()}
    for key, value in limits.items():
        if isinstance(value, int | float) and type(value) is not bool and not 0 < value < math.inf:
            yield Mistake(key, f"`{key[-1]}` must be a number above 0.")
    for index, name in enumerate(config.sandbox.env):
        if not name.isidentifier():
            yield Mistake(("sandbox", "env", index), "`env` takes only the names of variables.")


def _rule(key: Key, rule: Rule, folders: dict[str, Path | None]) -> Iterator[Mistake]:
    if not rule.operations or not rule.paths:
        yield Mistake(key, "A rule needs at least one operation and one path.")
    if rule.mode == "interrupt" and "read" in rule.operations:
        message = "Reading cannot wait for approval. Use `interrupt` with `[write]` alone."
        yield Mistake((*key, "mode"), message)
    for index, pattern in enumerate(rule.paths):
        if reason := _misplaced(pattern, folders):
            yield Mistake((*key, "paths", index), reason)
        elif _names_folders(pattern, folders):
            better = pattern.rstrip("*").rstrip("/") if pattern.endswith("/*") else pattern
            message = f"{pattern!r} names a folder, and so covers nothing in it."
            yield Mistake(
                (*key, "paths", index), f"{message} Write {better.rstrip('/') + '/**'!r}."
            )


def _misplaced(pattern: str, folders: dict[str, Path | None]) -> str | None:
    """Say why no virtual path can match the pattern, if none can."""
    parts = pattern.rstrip("/").split("/")
    if parts[0] or not pattern or "\\" in pattern or {"", ".", ".."} & set(parts[1:]):
        return f"{pattern!r} must be a plain path from the root, such as '/skills/shared/**'."
    top, source = [*parts, "*", "*"][1:3]
    if top not in ("skills", "memory") and not _WILDCARD.search(top):
        hint = did_you_mean(top, ["skills", "memory"])
        return f"{pattern!r} lies under neither /skills/ nor /memory/.{hint}"
    if top == "skills" and source not in folders and not _WILDCARD.search(source):
        hint = did_you_mean(source, folders) or f" The sources are: {', '.join(folders)}."
        return f"{pattern!r} lies in no source.{hint}"
    return None


def _names_folders(pattern: str, folders: dict[str, Path | None]) -> bool:
    parts = pattern.split("/")[1:]
    if pattern.endswith("/") or "**" in parts:
        return pattern.endswith("/")
    if len(parts) == 1 or parts[0] != "skills":
        return len(parts) == 1
    folder = folders.get(parts[1]) if len(parts) > 2 else None
    if folder and folder.joinpath(*parts[2:]).exists():
        return folder.joinpath(*parts[2:]).is_dir()
    holds_files = folder is not None and (folder / MANIFEST).exists()
    return len(parts) == 2 or (len(parts) == 3 and "." not in parts[2] and not holds_files)


def _subagents(config: Config, folders: dict[str, Path | None]) -> Iterator[Mistake]:
    taken = {"main", "general-purpose"}
    for index, subagent in enumerate(config.subagents):
        key = ("subagents", index)
        if subagent.name in taken or not _NAME.fullmatch(subagent.name):
            message = "Use letters, digits and hyphens, and a name that no other agent has."
            yield Mistake((*key, "name"), f"{subagent.name!r} cannot name a subagent. {message}")
        taken.add(subagent.name)
        if not subagent.description.strip():
            message = "`description` is empty. The main agent chooses a subagent by it."
            yield Mistake((*key, "description"), message)
        for number, path in enumerate(subagent.skills):
            if not path.startswith("/skills") or _WILDCARD.search(path):
                message = f"{path!r} must be a source's or a skill's path, such as /skills/shared/."
                yield Mistake((*key, "skills", number), message)
            elif reason := _misplaced(path, folders):
                yield Mistake((*key, "skills", number), reason)
