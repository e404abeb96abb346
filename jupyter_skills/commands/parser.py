"""The argument parser of the verbs and the magics."""

import argparse
import pkgutil
import shlex
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from jupyter_skills.commands.gaps import naming_gaps
from jupyter_skills.errors import SkillError, did_you_mean


class UsageError(SkillError):
    """The arguments are wrong."""


class Parser(argparse.ArgumentParser):
    """Raises `UsageError` where argparse would exit. After `--help` it raises `SystemExit`."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage().strip()}")

    def split(self, line: str) -> list[str]:
        """Split a magic's line into words as a shell would, expanding nothing."""
        try:
            return shlex.split(line)
        except ValueError as error:
            self.error(str(error))

    def parse_line(self, line: str) -> argparse.Namespace:
        return self.parse_args(self.split(line))


class VerbParser(Parser):
    """Parses a verb from any of `packages`, and leaves its function in `args.run`."""

    def __init__(self, prog: str, *packages: ModuleType) -> None:
        super().__init__(prog=prog, description="A workbench for Agent Skills.")
        self._verbs = {
            module.name: f"{package.__name__}.{module.name}"
            for package in packages
            for module in pkgutil.iter_modules(package.__path__)
        }
        self._parsers = self.add_subparsers(metavar="VERB", parser_class=Parser, required=True)

    def parse_verb(self, words: list[str]) -> argparse.Namespace:
        """Parse a command, which is `list` if it names no verb."""
        if not words or words[0] == "--json":
            words = [*(words[1:] or ["list"]), *words[:1]]
        if not words[0].startswith("-") and words[0] not in self._verbs:
            hint = did_you_mean(words[0], self._verbs) or f" Try `{self.prog} --help`."
            raise UsageError(f"There is no verb {words[0]!r}.{hint}")
        for name in words[:1] if words[0] in self._verbs else sorted(self._verbs):
            if name not in self._parsers.choices:
                self._add_verb(name)
        return self.parse_args(words)

    def _add_verb(self, name: str) -> None:
        """Import a verb. That is slow, so it is done only for the one that is used, or for help."""
        verb = import_module(self._verbs[name])
        summary = (verb.__doc__ or "").partition("\n")[0]
        parser = self._parsers.add_parser(name, help=summary, description=verb.__doc__)
        parser.add_argument("--json", action="store_true", help="give the result as JSON")
        parser.set_defaults(run=naming_gaps(name, verb.run))
        if hasattr(verb, "configure"):
            verb.configure(parser)
