"""What of this machine a local sandbox may read: the interpreters and the installed packages."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/opt/homebrew/bin")

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/var/cache/fontconfig"),
    *("/System/Library", "/Library/Fonts", "/Library/Developer", "/private/var/select"),
    *(f"/opt/homebrew/{name}" for name in ("bin", "Cellar", "lib", "opt", "share")),
    *(f"/etc/{name}" for name in ("alternatives", "fonts", "ld.so.cache", "localtime")),
    *(f"/etc/{name}" for name in ("mime.types", "ssl/openssl.cnf", "crypto-policies")),
    *(f"/etc/{name}" for name in ("libreoffice", "papersize", "ImageMagick-6", "ImageMagick-7")),
    *(f"/etc/{name}" for name in ("debian_version", "lsb-release", "os-release")),
)
_JAVA_SETTINGS = "java*/*"
"""Below `/etc`. Java does not start without them. Those of `management` can hold passwords."""
_NETWORK = (
    *(f"/etc/{name}" for name in ("hosts", "nsswitch.conf", "resolv.conf", "services")),
    *(f"/etc/{name}" for name in ("ssl/certs", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust")),
)
# Never the whole of a prefix, whose `etc` and `conda-meta` can hold tokens.
_IN_PREFIX = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg", "ssl", "Python", "Resources")
_SITES = ("site-packages", "dist-packages")
_PROJECT_FILES = ("pyproject.toml", "setup.py", ".git", ".env")


class ReadAllowlist:
    """Works out the paths to grant. None holds the home folder or one of `private`.

    A private folder among the installed packages is the exception: to leave it out would keep
    Python from listing them.
    """

    def __init__(self, private: Iterable[Path], network: bool, tools: Sequence[Path] = ()) -> None:
        home = Path.home()
        folders = (*private, home, home / ".local/share", Path(tempfile.gettempdir()))
        real = (folder.resolve() for folder in folders)
        self._private = [path for path in real if set(_SITES).isdisjoint(path.parts)]
        self.links: dict[Path, str] = {}
        """The symbolic links that lead to the paths, with their targets."""
        self.packages: dict[str, Path] = {}
        """Packages whose folder is out of reach, so that they must be offered from another."""
        self.python_path: list[str] = []
        self.programs = program_folders(tools)
        self.node = _node()
        self.node_modules = self.node.parent.parent / "lib/node_modules" if self.node else None

        wanted = [*map(Path, _SYSTEM + _NETWORK if network else _SYSTEM), *self._python()]
        wanted += [path for path in Path("/etc").glob(_JAVA_SETTINGS) if path.name != "management"]
        wanted += [path for folder in tools for path in self._tool(folder)]
        if self.node:
            wanted += [self.node, self.node.parent.parent / "lib"]
        granted = {part for path in wanted for part in self._grant(path)}
        self.paths = sorted(path for path in granted if granted.isdisjoint(path.parents))
        """Real paths, none inside another."""
        self.links = {
            link: target for link, target in self.links.items() if granted.isdisjoint(link.parents)
        }

    def _tool(self, folder: Path) -> list[Path]:
        """Take a folder of programs, or a prefix such as a conda environment, or its `bin`."""
        if folder.name == "bin" and (folder.parent / "conda-meta").is_dir():
            folder = folder.parent
        if not (folder / "bin").is_dir():
            return [folder]
        if (folder / "conda-meta").is_dir() or self._holds_private(folder.resolve()):
            return [folder / name for name in (*_IN_PREFIX, "share", "fonts", "etc/fonts")]
        return [folder]

    def _python(self) -> Iterator[Path]:
        yield Path(sys.executable)
        for prefix in map(Path, {sys.prefix, sys.base_prefix, sys.base_exec_prefix}):
            yield from (prefix / name for name in _IN_PREFIX)
            if not self._holds_private(prefix.resolve()):
                yield prefix / "share"
        yield Path(sysconfig.get_path("stdlib"))
        # By name, since a `.pth` file can lay one environment over another.
        sites = [path for path in sys.path if path.endswith(_SITES)]
        yield from map(Path, sites)
        for folder in _editable_folders(sites):
            yield from self._importable(folder)
        for folder in map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
            if folder.is_absolute():
                self.python_path.append(str(folder))
                yield from self._importable(folder)
        for name, module in list(sys.modules.items()):
            if name.startswith("__editable___"):  # how setuptools installs a flat project
                for target in getattr(module, "MAPPING", {}).values():
                    yield from (Path(target), Path(f"{target}.py"))

    def _importable(self, folder: Path) -> Iterator[Path]:
        """Give a folder of packages whole, but of a project's folder only what can be imported."""
        is_project = any((folder / name).exists() for name in _PROJECT_FILES)
        if not is_project and not self._holds_private(folder.resolve()):
            yield folder
            return
        for child in _children(folder):
            if child.suffix == ".py" or (child / "__init__.py").exists():
                spec = PathFinder.find_spec(child.stem, [*sys.path, str(folder)])
                if spec and spec.origin and Path(spec.origin).is_relative_to(child):
                    yield from self._offer(child, child.name)

    def _offer(self, path: Path, name: str) -> Iterator[Path]:
        """Add a package to `packages`, piece by piece if something private lies in it."""
        if not self._holds_private(path.resolve()):
            self.packages.setdefault(name, path)
            yield path
        elif path.resolve() not in self._private and not path.is_symlink():
            for child in _children(path):
                yield from self._offer(child, f"{name}/{child.name}")

    def _grant(self, path: Path) -> Iterator[Path]:
        """Give the real path, or if it holds something private, the rest of what is in it."""
        if not os.path.exists(path):
            return
        real = self._follow(path)
        if not self._holds_private(real):
            yield real
        elif real not in self._private:
            for child in _children(real):
                if not (child.is_symlink() and self._holds_private(child.resolve())):
                    yield from self._grant(child)

    def _holds_private(self, path: Path) -> bool:
        return any(private.is_relative_to(path) for private in self._private)

    def _follow(self, path: Path) -> Path:
        """Resolve a path, and note each link on the way."""
        real = Path("/")
        for part in path.parts[1:]:
            real = real.parent if part == ".." else real / part
            if real.is_symlink():
                self.links[real] = os.readlink(real)
                real = self._follow(real.parent / self.links[real])
        return real


def program_folders(tools: Iterable[Path]) -> list[str]:
    """The PATH of a local sandbox that is given these folders of programs."""
    own = (folder / "bin" if (folder / "bin").is_dir() else folder for folder in tools)
    return [*map(str, own), os.path.dirname(sys.executable), *SYSTEM_PATH]


def _children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [child for child in folder.iterdir() if os.access(child, os.R_OK)]
    return []


def _editable_folders(sites: Iterable[str]) -> Iterator[Path]:
    """The folders that `.pth` files add to the import path."""
    for folder in map(Path, sites):
        for file in folder.glob("*.pth"):
            for line in file.read_text(errors="replace").splitlines():
                if (added := os.path.abspath(folder / line.strip())) in sys.path:
                    yield Path(added)


def _node() -> Path | None:
    found = shutil.which("node")
    return _real_node(found) if found else None


@cache
def _real_node(found: str) -> Path:
    """See through a version manager's shim, which would not work without the home folder."""
    if os.path.dirname(found) not in SYSTEM_PATH:
        with suppress(OSError, subprocess.SubprocessError):
            command = [found, "--print", "process.execPath"]
            found = subprocess.check_output(command, text=True, timeout=10).strip()
    return Path(found).resolve()
