"""Show what agents changed in a skill unapproved, and let its Python run outside the sandbox."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.changes.change import diff
from jupyter_skills.commands.changes import Changes, Preview
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, path or folder")
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")


def run(workspace: Workspace, args: Namespace) -> Changes | Preview:
    skill, library = workspace.find(args.name), workspace.library
    unseen = library.trust.unseen(skill)
    if not unseen:
        return Changes(f"No agent has changed {skill.name} without approval.", [])
    if args.dry_run:
        top = library.sources[skill.source].path
        return Preview(f"Agents changed {skill.name} as follows.", diff(unseen, top))
    change = library.trust.accept(skill)
    message = f"{skill.name} is trusted with these changes. Read them before you run its code;"
    return Changes.of(f"{message} `restore {change.id}` takes them back.", [change])
