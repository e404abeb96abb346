"""Brings an origin's changes into a skill that may have local edits."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from jupyter_skills.distribution.contents import file_hashes
from jupyter_skills.distribution.origins.git import run_git
from jupyter_skills.skill.files import File
from jupyter_skills.sources.paths import parents

MAX_MERGE_BYTES = 4 * 2**20


class MergeBase(NamedTuple):
    """A skill as it was installed."""

    hashes: Mapping[str, str]
    files: Mapping[str, File]
    """The contents, where they can still be had. Without them a file merges whole or not at all."""

    @classmethod
    def of(cls, files: Mapping[str, File]) -> "MergeBase":
        return cls(file_hashes(files), files)


class Merged(NamedTuple):
    files: dict[str, File]
    """Where there is a conflict, this has the origin's file."""
    kept: list[str]
    """The files whose local edits stay."""
    conflicts: list[str]


def merge(base: MergeBase, local: Mapping[str, File], new: Mapping[str, File]) -> Merged:
    """Merge the local files and the origin's new ones, which both began as `base`."""
    merged = Merged({}, [], [])
    for name in sorted({*base.hashes, *local, *new}):
        ours, theirs, old = local.get(name), new.get(name), base.files.get(name)
        result = theirs
        if _is_at(theirs, base.hashes.get(name)):
            result = ours
            if not _is_at(ours, base.hashes.get(name)):
                merged.kept.append(name)
        elif not _is_at(ours, base.hashes.get(name)) and not same_text(ours, theirs):
            if ours and theirs and old and (data := _merge_lines(old, ours, theirs)) is not None:
                result = File(data)
                merged.kept.append(name)
            else:
                merged.conflicts.append(name)
        if result and ours and theirs and not result.link:
            is_chmod = old is not None and ours.executable != old.executable
            result = File(result.data, (ours if is_chmod else theirs).executable)
        if result:
            merged.files[name] = result
    _resolve_folder_clashes(merged, new)
    return merged


def same_text(one: File | None, other: File | None) -> bool:
    """Whether two files differ at most in the line ends, as git on Windows changes them."""
    if one is None or other is None:
        return one is other
    return one.data == other.data or _with_lf(one.data) == _with_lf(other.data)


def _is_at(file: File | None, digest: str | None) -> bool:
    if file is None or digest is None:
        return file is None and digest is None
    return any(
        hashlib.sha256(data).hexdigest() == digest for data in (file.data, _with_lf(file.data))
    )


def _with_lf(data: bytes) -> bytes:
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def _merge_lines(old: File, ours: File, theirs: File) -> bytes | None:
    if ours.link or any(len(file.data) > MAX_MERGE_BYTES for file in (old, ours, theirs)):
        return None
    with tempfile.TemporaryDirectory(prefix="jupyter-skills-") as folder:
        Path(folder, "ours").write_bytes(ours.data if b"\r\n" in old.data else _with_lf(ours.data))
        Path(folder, "old").write_bytes(old.data)
        Path(folder, "theirs").write_bytes(theirs.data)
        reply = run_git(folder, "merge-file", "--stdout", "ours", "old", "theirs")
    return None if reply.status else reply.output


def _resolve_folder_clashes(merged: Merged, new: Mapping[str, File]) -> None:
    """One side may have a file where the other has a folder."""
    clashes = [(n, parent) for n in merged.files for parent in parents(n) if parent in merged.files]
    for name in {parent if name in new else name for name, parent in clashes}:
        del merged.files[name]
        merged.conflicts.append(name)
        merged.kept[:] = [each for each in merged.kept if each != name]
