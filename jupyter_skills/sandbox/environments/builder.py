"""Finding or building the environment that a skill's files declare."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from jupyter_skills.cancel import CancelScope
from jupyter_skills.errors import UnavailableError, UntrustedError
from jupyter_skills.sandbox.environments import npm, uv
from jupyter_skills.sandbox.environments.cache import building, cache_folder
from jupyter_skills.sandbox.environments.declarations import PythonDeclaration, python_declaration
from jupyter_skills.sandbox.environments.files import DeclarationError, Replaced
from jupyter_skills.sandbox.environments.joint import Declarer, declarers, joined
from jupyter_skills.sandbox.environments.package_json import NodeDeclaration, node_declaration
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.skill.model import Skill

ESBUILD_VERSION = "0.28.2"

Declaration = TypeVar("Declaration", PythonDeclaration, NodeDeclaration)


class Environments:
    """Builds each environment on first use, with progress on standard error.

    Args:
        before_agents: Gives what a person last saw of each file of a skill that an agent has
            changed since, with None for a file that an agent made.
        target: Gives the Python and the machine to install for.
        cancel: Ends a build early.
    """

    def __init__(
        self,
        before_agents: Callable[[Skill], Mapping[str, bytes | None]] = lambda skill: {},
        target: Callable[[], Target] = Target.kernel,
        cancel: CancelScope | None = None,
    ) -> None:
        self._before_agents = before_agents
        self._target = target
        self._cancel = cancel

    def for_target(self, target: Callable[[], Target]) -> "Environments":
        """The same, for the Python and the machine of another sandbox."""
        return Environments(self._before_agents, target, self._cancel)

    def python(
        self, skill: Skill, files: Sequence[str], imported: Sequence[tuple[Skill, str]] = ()
    ) -> Path | None:
        """The folder of Python packages for some of a skill's files, if they need any more.

        It also suits the entrypoints that they have `imported`.
        """
        own = Declarer(skill, files, python_declaration(skill, files))
        return self.install_together([own, *declarers(imported)])

    def install_together(self, parts: Sequence[Declarer]) -> Path | None:
        """The one folder of Python packages that suits them all, if they need any more."""
        if not (parts := [part for part in parts if part.declaration.requirements]):
            return None
        target = self._target()
        declaration = joined(parts, target)
        if not (wanted := uv.lacking(declaration, target)):
            return None
        for part in parts:
            self._admit_python(*part)
        key = uv.cache_key(declaration, target)
        if folder := uv.find(key, target):
            return folder
        skills = f"skill{'s' * (len(parts) > 1)} {_listed([part.skill.name for part in parts])}"
        subject = f"{_listed([str(each) for each in wanted])} for the {skills}"
        with building(key, subject, self._cancel) as build:
            if folder := uv.find(key, target):
                return folder
            build.say(f"Installing {subject}…")
            try:
                return uv.install(build, key, declaration, target)
            except UnavailableError as error:
                if not (other := declaration.other_python(target.facts["version"])):
                    raise
                raise UnavailableError(f"{other} {error.message}") from error

    def activate(self, entrypoints: Sequence[tuple[Skill, str]]) -> None:
        """Let this process import the packages of entrypoints that run together. A clash raises."""
        from jupyter_skills.sandbox.environments import activation

        parts = declarers(entrypoints)
        if parts and not activation.is_served(parts):
            activation.activate(parts, self.install_together(parts))

    def node(self, skill: Skill, file: str) -> Path | None:
        """The folder that holds the `node_modules` of one of a skill's files, if it has any."""
        return self.install_node(skill, file, node_declaration(skill, file))

    def install_node(self, skill: Skill, file: str, declaration: NodeDeclaration) -> Path | None:
        """As `node`, for a caller that has read the declaration of that file."""
        if not declaration.names:
            return None
        self.check(skill, file, declaration)
        return self._npm(declaration, f"{_listed(declaration.names)} for the skill {skill.name}")

    def node_tools(self, versions: Mapping[str, str]) -> Path:
        """The folder that holds the `node_modules` of tools that this package pins."""
        return self._npm(NodeDeclaration({"dependencies": dict(versions)}), _listed([*versions]))

    def esbuild(self) -> Path:
        """The folder that holds the `node_modules` of esbuild."""
        return self.node_tools({"esbuild": ESBUILD_VERSION})

    def check(
        self, skill: Skill, file: str, declaration: PythonDeclaration | NodeDeclaration
    ) -> None:
        """Raise what a run of a file would raise before it installs anything."""
        if isinstance(declaration, NodeDeclaration):
            if declaration.names:
                self._admit(skill, declaration, lambda seen: node_declaration(skill, file, seen))
        elif uv.lacking(declaration, self._target()):
            self._admit_python(skill, [file], declaration)

    def _admit_python(
        self, skill: Skill, files: Sequence[str], declaration: PythonDeclaration
    ) -> None:
        asked = declaration.asked
        self._admit(skill, declaration, lambda seen: python_declaration(skill, files, seen, asked))

    def _npm(self, declaration: NodeDeclaration, subject: str) -> Path:
        target = self._target()
        key = npm.cache_key(declaration, target)
        if not (folder := cache_folder() / key).is_dir():
            with building(key, subject, self._cancel) as build:
                if not folder.is_dir():
                    build.say(f"Installing {subject}…")
                    npm.install(build, key, declaration, target)
        return folder

    def _admit(
        self, skill: Skill, declaration: Declaration, read: Callable[[Replaced], Declaration]
    ) -> None:
        """Raise unless a declaration is one that a person has seen, and one that may be built."""
        if seen := self._before_agents(skill):
            before: Declaration | None
            try:
                before = read(seen)
            except DeclarationError:
                before = None
            if before != declaration:
                files = [*declaration.files, *(before.files if before else [])]
                changed = ", ".join(sorted(seen.keys() & files) or sorted(seen))
                raise UntrustedError(
                    f"An agent changed the packages that {skill.name} declares ({changed}), so "
                    f"they are not installed. A person can review that with "
                    f"`%skills trust {skill.name}`."
                )
        for refusal in declaration.refusals:
            raise refusal


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")
