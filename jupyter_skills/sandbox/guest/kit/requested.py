"""Holding the packages that a command asks for against those that its Python has.

As a program it takes the words after `pip install`, and succeeds if there is nothing to install.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module, metadata
from typing import Any

_HEADER = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)+?)# ///[ \t]*$", re.MULTILINE)
_NEXT_PACKAGE = re.compile(r",(?=[A-Za-z][^\]]*(?:\[|$))")
_IDLE_OPTIONS = re.compile(r"-q+|--(?:quiet|user|system|break-system-packages|no-cache(?:-dir)?)")
_ONLY_DECLARED = "The sandbox installs only packages that the skill itself names."


def check(options: list[str], script: str, refuse: bool) -> None:
    """Say what this Python lacks of `uv run`'s options and of a script's header.

    With `refuse`, another version ends the process. A missing package fails its own import.
    """
    is_wrong = False
    for origin, texts in _requests(options, script):
        try:
            for text, version in _unmet(texts):
                have = f"version {version} is installed" if version else "it is not installed"
                _say(f"{origin} asks for {text}, but {have}. {_ONLY_DECLARED}")
                is_wrong = is_wrong or bool(version)
        except (ImportError, OSError, ValueError) as error:
            _say(f"The packages that {origin} asks for were not checked: {error}")
    if is_wrong and refuse:
        _say("Nothing was run. Ask for the installed version, or declare the other in the skill.")
        os._exit(1)


def _requests(options: list[str], script: str) -> Iterator[tuple[str, Iterable[str]]]:
    for option, _, value in (each.partition("=") for each in options):
        if option == "--with-requirements":
            yield value, _in_file(value)
        elif option in ("-p", "--python"):
            version = ".".join(map(str, sys.version_info[:3]))
            if re.fullmatch(r"[\d.]+", value) and not f"{version}.".startswith(f"{value}."):
                _say(f"`{option}` asks for Python {value}, but scripts run on {version}.")
        else:
            yield f"`{option}`", _NEXT_PACKAGE.split(value)
    if script:
        yield f"The header of {os.path.basename(script)}", _in_header(script)


def _in_header(script: str) -> Iterator[str]:
    with open(script, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    if found := _HEADER.search(text):
        toml = "\n".join(line[2:] for line in found[1].splitlines())
        yield from import_module("tomllib").loads(toml).get("dependencies", [])
    elif re.search(r"^# /// script[ \t]*$", text, re.MULTILINE):
        raise ValueError("it does not end with the line `# ///`.")


def _in_file(name: str) -> Iterator[str]:
    with open(name, encoding="utf-8-sig") as file:
        lines = file.read().replace("\\\n", " ").splitlines()
    for line in (re.sub(r"(^|\s)#.*|\s--hash.*", "", line).strip() for line in lines):
        if other := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            yield from _in_file(os.path.join(os.path.dirname(name), other[1]))
        elif line:
            yield line


def _unmet(texts: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    """The requirements that are not met, each with the version that is installed, if any."""
    for text in texts:
        requirement = _parse(text)
        if requirement.marker and not requirement.marker.evaluate():
            continue
        found = next(iter(metadata.distributions(name=requirement.name)), None)
        if found is None:
            yield text, None
        elif requirement.url or not requirement.specifier.contains(found.version, prereleases=True):
            yield text, found.version


def _parse(text: str) -> Any:
    try:
        module = import_module("packaging.requirements")
    except ImportError:  # a remote sandbox may have only pip
        module = import_module("pip._vendor.packaging.requirements")
    return module.Requirement(text)


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _is_installed(words: list[str]) -> bool:
    texts: list[str] = []
    rest = iter(word for word in words if not _IDLE_OPTIONS.fullmatch(word))
    try:
        for word in rest:
            texts += _in_file(next(rest, "")) if word in ("-r", "--requirement") else [word]
        return bool(texts) and not any("[" in text for text in texts) and not any(_unmet(texts))
    except (ImportError, OSError, ValueError):  # pip reads more, and says what is wrong
        return False


if __name__ == "__main__":
    sys.exit(0 if _is_installed(sys.argv[1:]) else 1)
