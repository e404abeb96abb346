"""The Python that an environment is built for: the kernel's, or a remote sandbox's."""

import os
import sys
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.guest.kit.facts import PythonFacts, gather

_PROCESSORS = {"x86_64": ("x86_64", "x64"), "aarch64": ("aarch64", "arm64")}
_PROCESSORS["arm64"] = _PROCESSORS["aarch64"]


@dataclass(frozen=True)
class Target:
    facts: PythonFacts

    @classmethod
    def kernel(cls) -> "Target":
        """The kernel's Python, with the packages that a local sandbox sees too."""
        shared = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        sites = ("site-packages", "dist-packages")
        return cls(gather(p for p in sys.path if p.endswith(sites) or (p and p in shared)))

    @property
    def installed(self) -> dict[str, str]:
        return self.facts["installed"]

    @property
    def python(self) -> str:
        """The version without its last part, such as `3.11`."""
        return ".".join(self.facts["version"].split(".")[:2])

    @property
    def platform(self) -> tuple[str, str, str]:
        return self.facts["system"], self.facts["machine"], self.facts["glibc"]

    def needs(self, requirement: Requirement) -> bool:
        """Whether a requirement applies here, given its marker."""
        markers = {
            "python_version": self.python,
            "python_full_version": self.facts["version"],
            "platform_system": self.facts["system"],
            "platform_machine": self.facts["machine"],
            "sys_platform": {"Windows": "win32"}.get(self.platform[0], self.platform[0].lower()),
        }
        return requirement.marker is None or requirement.marker.evaluate(markers)

    def has(self, requirement: Requirement) -> bool:
        """Whether a version that the requirement admits is installed."""
        version = self.installed.get(canonicalize_name(requirement.name))
        return version is not None and requirement.specifier.contains(version, prereleases=True)

    def uv_options(self) -> list[str]:
        """What tells uv to install for this Python, where it is not like the kernel's."""
        here = Target(gather([]))
        options = ["--python-version", self.facts["version"]] * (self.python != here.python)
        if self.platform == here.platform:
            return options
        system, _, glibc = self.platform
        if system == "Darwin":
            kind = "apple-darwin"
        elif glibc:
            minor = min(int(glibc.split(".")[1]), 40)
            kind = f"manylinux_2_{minor if minor > 30 else 28 if minor >= 28 else 17}"
        else:
            kind = "unknown-linux-musl"
        return [*options, "--python-platform", f"{self._processor()[0]}-{kind}"]

    def npm_options(self) -> list[str]:
        """What tells npm to install for this machine, where it is not like the kernel's."""
        if self.platform == Target(gather([])).platform:
            return []
        system, _, glibc = self.platform
        libc = "glibc" if glibc else "musl"
        return [f"--os={system.lower()}", f"--cpu={self._processor()[1]}", f"--libc={libc}"]

    def _processor(self) -> tuple[str, str]:
        system, machine, _ = self.platform
        if system not in ("Linux", "Darwin") or machine not in _PROCESSORS:
            raise UnavailableError(
                f"Packages cannot be prepared for a sandbox that runs {system} on {machine}. "
                "Install them in that sandbox yourself."
            )
        return _PROCESSORS[machine]
