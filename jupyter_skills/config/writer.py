"""Writes `skills.yaml`: a first one, and a further source in one that exists."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from jupyter_skills.config.model import Config
from jupyter_skills.config.reader import read_config
from jupyter_skills.errors import ConfigError, ConflictError, NotFoundError
from jupyter_skills.layout.finder import source_name
from jupyter_skills.sources import disk
from jupyter_skills.sources.spec import SourceSpec
from jupyter_skills.sources.state import CONFIG
from jupyter_skills.sources.walk import holds_manifest

_BLOCK = re.compile(r"^\ufeff?sources:[ \t]*(?:#.*)?\r?\n(?=(?:\s*(?:#.*)?\n)*([ \t]+)\S)", re.M)


def source_lines(sources: Mapping[str, SourceSpec], indent: str = "  ") -> str:
    """The entries under `sources` for these folders."""
    lines = []
    for name, spec in sources.items():
        fields = [f"path: {_scalar(str(spec.path))}", *["shallow: true"] * spec.shallow]
        fields += [f"plugin: {_scalar(spec.plugin)}"] if spec.plugin else []
        lines.append(f"{indent}{_scalar(name)}: {{{', '.join(fields)}}}\n")
    return "".join(lines)


def add_source(root: Path, config: Config, folder: str) -> str:
    """Put a folder before the sources, so that it takes no skill's name. The rest stays as it is.

    The root becomes a source of the skills directly in it, and of nothing else.
    """
    path = root / os.path.expanduser(folder)
    if not path.is_dir():
        raise NotFoundError("There is no such folder.", path=folder)
    for name, spec in config.sources.items():
        if spec.path and (root / os.path.expanduser(spec.path)).resolve() == path.resolve():
            raise ConflictError(f"This is the source {name!r} already.", path=folder)
    shallow = path.resolve() == root and not holds_manifest(str(root))
    spec = SourceSpec(disk.slashed(os.path.normpath(folder)), shallow=shallow)
    name, file = source_name(spec, config.sources), root / CONFIG
    text = file.read_bytes().decode() if file.exists() else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    if block := _BLOCK.search(text):
        line = source_lines({name: spec}, block[1]).replace("\n", newline)
        text = text[: block.end()] + line + text[block.end() :]
    elif "sources" in read_config(text.encode(), root)[1]:
        line = source_lines({name: spec}).strip()
        raise ConfigError(f"`sources` is on one line. Add this to it yourself: {line}", path=CONFIG)
    else:
        kept = {n: s for n, s in config.sources.items() if (root / str(s.path)).is_dir()}
        lines = f"sources:\n{source_lines({name: spec} | kept)}"
        if "project" not in kept and "project" in config.sources:
            (root / "skills").mkdir()  # which is where a new skill goes
            lines += source_lines({"project": config.sources["project"]})
        text += newline * bool(text.strip()) + lines.replace("\n", newline)
    read_config(text.encode(), root)
    disk.write_whole(os.path.realpath(file), text.encode())
    return name


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w./~-]+", text) and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)
