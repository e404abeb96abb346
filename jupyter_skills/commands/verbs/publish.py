"""Replace the shared copy of a skill with yours, whole, whatever the rules say.

Given a source or a folder of skills, it publishes each: that is how skills get into a store.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from jupyter_skills.catalog.catalog import cannot_load
from jupyter_skills.changes.transfer import Copy
from jupyter_skills.commands.changes import Changes, Preview
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.errors import NotFoundError
from jupyter_skills.library import Library
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.sources.paths import normalise, relative, within
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, a virtual path, or a folder")
    parser.add_argument(
        "--to", metavar="SOURCE", help="default: where it was forked from, or shared"
    )
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")
    parser.add_argument("--force", action="store_true", help="replace changes that you do not have")


def run(workspace: Workspace, args: Namespace) -> Changes | Preview:
    folder = Path(args.name).expanduser().resolve()
    if _choose(workspace.library, args.name, None) or not folder.is_dir():
        return _publish(workspace, args.name, args)
    wider = workspace.with_folder(folder)
    return _publish(wider, f"/skills/{list(wider.sources)[-1]}", args)


def _publish(workspace: Workspace, name: str, args: Namespace) -> Changes | Preview:
    library = workspace.library
    chosen = _choose(library, name, args.to and library.mounts.source(args.to).name)
    if not chosen and name.startswith("/skills/"):
        raise NotFoundError("There is no skill in this to publish.", path=args.name)
    copies = [_plan(library, skill, args.to) for skill in chosen or [workspace.find(name)]]
    if len({copy.path for copy in copies}) < len(copies):
        raise UsageError("Two of these skills have one folder name. Publish them one by one.")
    changed = [copy for copy in copies if copy.edits]
    if not changed:
        return Changes("There is nothing to publish: the two are the same.", [])
    paths = ", ".join(copy.path for copy in changed)
    if args.dry_run:
        return Preview(f"This would change {paths}.", "".join(copy.diff() for copy in changed))
    for copy in [] if args.force else changed:
        library.transfer.check_target(copy)
    changes = [library.transfer.publish(copy) for copy in changed]
    return Changes.of(f"Published to {paths}. Your copy stays where it is.", changes)


def _choose(library: Library, name: str, target: str | None) -> list[Skill | BrokenSkill]:
    """The skills below a path or a folder; or, of a name, the last copy outside the target."""
    catalog = library.catalog()
    skills: list[Skill | BrokenSkill] = [*catalog.all, *catalog.broken]
    skills = [skill for skill in skills if skill.home.source != target]
    named = [s for s in skills if name == (s.name if isinstance(s, Skill) else s.home.folder_name)]
    if named:
        order = list(library.sources)
        return [max(named, key=lambda skill: order.index(skill.home.source))]
    folder = Path(name).expanduser().resolve()
    return [skill for skill in skills if _lies_in(skill.home, name, folder)]


def _lies_in(home: SkillLocation, path: str, folder: Path) -> bool:
    if path.startswith("/skills/") and within(home.path, normalise(path)):
        return True
    return home.folder is not None and home.folder.resolve().is_relative_to(folder)


def _plan(library: Library, skill: Skill | BrokenSkill, to: str | None) -> Copy:
    if isinstance(skill, BrokenSkill):
        raise cannot_load(skill)
    fork = library.transfer.origin(skill)
    if not (to or fork or "shared" in library.sources):
        raise UsageError("Name the source to publish to, with `--to`.")
    target = library.mounts.source(to or (fork.origin.split("/")[2] if fork else "shared"))
    paths = [fork.origin] if fork else []
    paths += [other.path for other in library.catalog().all if other.name == skill.name]
    folders = (relative(path, target.path) for path in paths)
    folder = next((folder for folder in folders if folder is not None), skill.home.folder_name)
    return library.transfer.plan(skill, target, folder)
