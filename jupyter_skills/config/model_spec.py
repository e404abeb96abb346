"""A model that is given as a mapping: its name, and the settings for its class."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from jupyter_skills.errors import ConfigError

EXAMPLE = '{name: "openai:qwen3", base_url: "http://localhost:8080/v1"}'


@dataclass(frozen=True, repr=False)
class ModelSpec:
    """A model's name and settings. The settings may hold a key, so no text of it shows them."""

    name: str
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> "ModelSpec":
        """Read `{name: ..., base_url: ..., timeout: ...}`. Other keys are for the model's class."""
        options = {key: value for key, value in mapping.items() if value is not None}
        name, timeout = options.pop("name", None), options.get("timeout", 1)
        if not isinstance(name, str) or not name.strip():
            raise ConfigError(f"A model needs a `name`, as in {EXAMPLE}.")
        if type(timeout) not in (int, float) or not 0 < timeout < math.inf:
            raise ConfigError("A model's `timeout` must be a number of seconds above 0.")
        if "base_url" in options and not _address(options["base_url"]):
            raise ConfigError(f"A model's `base_url` must be an HTTP address, as in {EXAMPLE}.")
        return cls(name.strip(), options)

    def __repr__(self) -> str:
        address = _address(self.options.get("base_url"))
        return f"{self.name} at {address}" if address else self.name


def _address(url: object) -> str | None:
    """A URL's host and port, without any password; or the `$NAME` that stands for the URL."""
    if not isinstance(url, str):
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme in ("http", "https"):
        return parts.netloc.rpartition("@")[2]
    return url if url.startswith("$") and url[1:].isidentifier() else None
