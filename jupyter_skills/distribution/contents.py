"""What of a skill is handed on."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from jupyter_skills.distribution import limits
from jupyter_skills.distribution.ignore import IgnoreRules, repository_of
from jupyter_skills.distribution.origins.archive import submodule_paths
from jupyter_skills.distribution.origins.snapshot import not_whole, submodule_error
from jupyter_skills.skill.files import MANIFEST, File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import fold, parents

EVALS = "evals/"

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1"
_LOSSES = ("broken-link", "file-name", "limit", "outside-link", "unreadable")


class Contents(NamedTuple):
    """A skill's files, with its `SKILL.md` under that name."""

    files: dict[str, File]
    ignored: list[str]
    """The files and folders that were left out because git ignores them."""


def read_contents(
    skill: Skill,
    rules: IgnoreRules | None = None,
    *,
    whole: bool = True,
    wanted: Callable[[str], bool] = bool,
) -> Contents:
    """Read the `wanted` files of a skill within the limits, less those that `rules` ignore.

    If `whole`, a file that the skill's source leaves out, such as a link that leads out, raises.
    """
    start = skill.locate("-")[:-1]
    losses = {p.path.removeprefix(start): p for p in skill.problems if p.code in _LOSSES}
    listed = skill.files.fingerprints()
    ignored = rules.ignored(skill, {*listed, *losses}) if rules else {}
    for name, problem in losses.items():
        if (whole or problem.code == "limit") and name not in ignored and name not in listed:
            raise not_whole(problem.message, problem.path)
    _check_submodules(skill)
    names = [name for name in listed if name not in ignored and wanted(name)]
    limits.SKILL.check(skill.home.location, files=len(names))
    _check_distinct(skill, names)
    files: dict[str, File] = {}
    size = 0
    for name in names:
        file = files[MANIFEST if name == skill.home.manifest else name] = skill.files.read(name)
        size += len(file.data)
        limits.SKILL.check(skill.home.location, size=size)
        if len(file.data) < 1024 and file.data.startswith(_LFS_POINTER):
            way = "Run `git lfs pull` in a clone of the repository, and give that folder."
            raise not_whole(f"This is a Git LFS pointer, not the file. {way}", skill.locate(name))
    return Contents(files, sorted({step for name, step in ignored.items() if wanted(name)}))


def file_hashes(files: Mapping[str, File]) -> dict[str, str]:
    """The SHA-256 of each file, by name."""
    return {name: hashlib.sha256(file.data).hexdigest() for name, file in sorted(files.items())}


def content_hash(files: Mapping[str, File]) -> str:
    """The SHA-256 of what `sha256sum` prints for the files, in the order of their names."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in file_hashes(files).items())
    return f"sha256:{hashlib.sha256(listing.encode(errors='surrogateescape')).hexdigest()}"


def _check_distinct(skill: Skill, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(fold(name), name)) != name:
            cause = f"On a disk that ignores case it would hold {other!r} twice. Rename one."
            raise not_whole(cause, skill.locate(name))
    for name in seen:
        if clash := next((seen[parent] for parent in parents(name) if parent in seen), None):
            cause = f"On a disk that ignores case it would hold {clash!r} twice. Rename one."
            raise not_whole(cause, skill.locate(clash))


def _check_submodules(skill: Skill) -> None:
    """A clone has an empty folder in the place of each submodule that was not fetched."""
    folder = skill.home.folder and skill.home.folder.resolve()
    top = folder and (repository_of(folder) or folder)
    if folder and top and (top / ".gitmodules").is_file():
        with (top / ".gitmodules").open("rb") as stream:
            paths = [top / path for path in submodule_paths(stream.read(2**16))]
        for path in paths:
            if path.is_relative_to(folder) and path.is_dir() and not any(path.iterdir()):
                raise submodule_error(skill.locate(path.relative_to(folder).as_posix()))
