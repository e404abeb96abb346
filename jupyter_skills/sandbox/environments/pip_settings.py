"""Where pip would install from. Many environments have no pip, so its files are read directly."""

import configparser
import os
import sys
from collections.abc import Iterator

from jupyter_skills.errors import ConfigError


def pip_settings() -> dict[str, str]:
    """The settings of `pip install`, from pip's files and variables."""
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = _key  # type: ignore[assignment]
    for file in _files():
        try:
            parser.read(file, encoding="utf-8-sig")
        except (configparser.Error, UnicodeError) as error:
            message = "pip's settings cannot be read, so your package index is not known."
            raise ConfigError(message, path=file) from error
    sections = (name for name in ("global", "install") if parser.has_section(name))
    settings = [item for section in sections for item in parser.items(section)]
    settings += [(_key(name[4:]), text) for name, text in os.environ.items() if name[:4] == "PIP_"]
    return {key: value for key, value in settings if value}


def _key(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _files() -> Iterator[str]:
    """pip's files in its order, in which a later one wins."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return
    system = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)]
    user = [os.environ.get("XDG_CONFIG_HOME") or "~/.config"]
    if sys.platform == "darwin":
        system.append("/Library/Application Support")
        user.append("~/Library/Application Support")
    yield from (f"{folder}/pip/pip.conf" for folder in system)
    yield "/etc/pip.conf"
    if not os.path.exists(chosen):
        yield os.path.expanduser("~/.pip/pip.conf")
        yield from (os.path.expanduser(f"{folder}/pip/pip.conf") for folder in user)
    yield f"{sys.prefix}/pip.conf"
    yield chosen
