"""Applies the safe repairs to a skill's files: through the gate, if it is in a workspace."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.authoring.check.fixing.repairs import repair
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.changes.diffs import diff
from jupyter_skills.changes.gate import Gate, skill_contents
from jupyter_skills.errors import ConflictError, Problem, SkillError
from jupyter_skills.skill.files import MANIFEST, File
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill, SkillLocation
from jupyter_skills.sources import disk
from jupyter_skills.sources.source import Edit, version_of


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
    try:
        for edit, codes in _edits(skill, problems, catalog):
            _write(home, edit, gate, act)
            done.codes += codes
            done.diff += diff([edit], home.location)
        is_misnamed = any(problem.code == "manifest-name" for problem in problems)
        if is_misnamed and MANIFEST not in home.files.fingerprints():
            _rename(home, gate, act)
            done.codes.append("manifest-name")
            done.diff += f"rename from {home.locate()}\nrename to {home.locate(MANIFEST)}\n"
    except SkillError as error:
        done.refused = error.message
    except OSError as error:
        done.refused = f"This cannot be changed: {error.strerror}."
    return done


def _edits(
    skill: Skill, problems: Sequence[Problem], catalog: Catalog
) -> Iterator[tuple[Edit, list[str]]]:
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


def _write(home: SkillLocation, edit: Edit, gate: Gate | None, act: str) -> None:
    name, before, after, _ = edit
    assert before
    assert after
    if gate:
        path = f"{home.path}/{name}"
        gate.write(path, after.data, expected=before.version, approved=True, act=act)
    elif home.files.read(name) != before:
        raise ConflictError("This has just changed. Check it again.")
    else:
        disk.put(os.path.realpath(f"{home.disk_path}/{name}"), after)


def _rename(home: SkillLocation, gate: Gate | None, act: str) -> None:
    if not gate:
        os.rename(f"{home.disk_path}/{home.manifest}", f"{home.disk_path}/{MANIFEST}")
        return
    files: dict[str, File] = skill_contents(*gate.mounts.resolve(home.path))
    version = version_of(files)
    files[MANIFEST] = files.pop(home.manifest)
    # Any action but a write would count as a person having seen what an agent wrote in the file.
    gate.replace(home.path, files, action="write", expected=version, act=act)
