"""Copies of skills on disk, for runs that must not touch the real ones."""

from pathlib import Path

from jupyter_skills.skill.model import Skill


def copy_skill(skill: Skill, folder: Path, without: tuple[str, ...] = ()) -> None:
    """Write a skill's listed files into a folder, less those whose names begin with `without`."""
    for name in skill.files.fingerprints():
        if not name.startswith(without):
            file, path = skill.files.read(name), folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            if file.executable:
                path.chmod(0o755)
