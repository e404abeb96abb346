"""Copy the tutorial notebooks and their example workspace to a folder."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

import jupyter_skills
from jupyter_skills.commands.result import Message
from jupyter_skills.skill.files import is_unlisted
from jupyter_skills.workspace import Workspace

FIRST = "01-load-and-import.ipynb"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default="skills-tutorial", help="default: skills-tutorial"
    )


def run(workspace: Workspace, args: Namespace) -> Message:
    package = Path(jupyter_skills.__file__).parent
    # A wheel holds them; an editable install has them beside the package.
    origin = next(filter(Path.is_dir, [package / "tutorials", package.parent / "notebooks"]))
    folder = args.folder.expanduser()
    kept = 0
    for file in sorted(origin.rglob("*")):
        name = file.relative_to(origin)
        if file.is_dir() or name.parts[0] == "scratch" or any(map(is_unlisted, name.parts)):
            continue
        if (folder / name).exists():
            kept += 1
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name)
    note = f" Files that were there already ({kept}) are left as they are." if kept else ""
    return Message(f"The tutorials are in {folder}.{note} Begin: `jupyter lab {folder / FIRST}`")
