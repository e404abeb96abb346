"""Applies the safe repairs to a skill's files, through the gate."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.authoring.check.fixing.repairs import repair
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.changes.diffs import diff
from jupyter_skills.changes.gate import Gate, skill_contents
from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.skill.files import MANIFEST, File
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill, SkillLocation
from jupyter_skills.sources.source import Edit, version_of
from jupyter_skills.workspace import Workspace


@dataclass
class Fix:
    """The repairs of one skill. If `refused` says why they stopped, those listed were made."""

    path: str
    codes: list[str] = field(default_factory=list)
    diff: str = ""
    refused: str | None = None


def fix(
    skill: Skill, problems: Sequence[Problem], catalog: Catalog, gate: Gate | None, act: str
) -> Fix:
    """Repair those of a skill's problems whose remedy is beyond doubt, as part of one `act`."""
    home = skill.home
    done = Fix(home.location)
    is_misnamed = any(problem.code == "manifest-name" for problem in problems)
    try:
        edits = list(repairing_edits(skill, problems, catalog))
        is_misnamed = is_misnamed and MANIFEST not in home.files.fingerprints()
        if not edits and not is_misnamed:
            return done
        with nullcontext((gate, home.path)) if gate else _visiting(home) as (through, path):
            for edit, codes in edits:
                assert edit.before
                assert edit.after
                file, seen = f"{path}/{edit.name}", edit.before.version
                through.write(file, edit.after.data, expected=seen, approved=True, act=act)
                done.codes += codes
                done.diff += diff([edit], home.location)
            if is_misnamed:
                _rename(through, path, home.manifest, act)
                done.codes.append("manifest-name")
                done.diff += f"rename from {home.locate()}\nrename to {home.locate(MANIFEST)}\n"
    except SkillError as error:
        done.refused = error.message
    return done


def is_fixable(skill: Skill, problems: Sequence[Problem], catalog: Catalog) -> bool:
    """Whether `fix` would repair any of these problems."""
    is_misnamed = any(problem.code == "manifest-name" for problem in problems)
    return is_misnamed or any(repairing_edits(skill, problems, catalog))


@contextmanager
def _visiting(home: SkillLocation) -> Iterator[tuple[Gate, str]]:
    """A gate for a skill that is in no source, and its path there. Its history is not kept."""
    with TemporaryDirectory(prefix="jupyter-skills-") as state, Workspace(state) as workspace:
        view = workspace.with_folder(Path(str(home.disk_path)).resolve())
        try:
            yield view.gate, list(view.sources.values())[-1].path
        finally:
            workspace.resources.discard_backup()


def repairing_edits(
    skill: Skill, problems: Sequence[Problem], catalog: Catalog
) -> Iterator[tuple[Edit, list[str]]]:
    """The edits that would repair a skill's problems, each with the codes that it ends."""
    home = skill.home
    file = home.files.read(home.manifest)
    wanted = {problem.code for problem in problems}
    data, codes = repair(file.data, home, wanted, lambda skill: _may_name(skill, catalog))
    if codes:
        yield Edit(home.manifest, file, file._replace(data=data)), codes
    scripts = {problem.path for problem in problems if problem.code == "shell-line-ends"}
    for name in home.files.fingerprints():
        if home.locate(name) in scripts:
            file = home.files.read(name)
            data = file.data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
            yield Edit(name, file, file._replace(data=data)), ["shell-line-ends"]


def _may_name(skill: Skill, catalog: Catalog) -> bool:
    """Whether taking its folder's name would neither shadow a skill nor break an import."""
    name = skill.home.folder_name
    if name == skill.name:
        return True
    if name in catalog:
        return False
    spec = f"{IMPORT_PREFIX}{skill.name}".encode()
    importers = (other for other in catalog.all if skill.entrypoint and other.entrypoint)
    return not any(spec in data for each in importers for data in Bundle(each.home).data.values())


def _rename(gate: Gate, path: str, manifest: str, act: str) -> None:
    files: dict[str, File] = skill_contents(*gate.mounts.resolve(path))
    version = version_of(files)
    files[MANIFEST] = files.pop(manifest)
    # Any action but a write would count as a person having seen what an agent wrote in the file.
    gate.replace(path, files, action="write", expected=version, act=act)
