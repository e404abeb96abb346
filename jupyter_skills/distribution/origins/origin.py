"""Reads the ways in which people write where a skill is."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.skill.files import is_manifest

_ARCHIVE = re.compile(r"\.(skill|zip|tar|tar\.gz|tgz)$", re.IGNORECASE)
_ARCHIVE_ROUTE = re.compile(r"/[^/]+/[^/]+/(zipball|tarball|zip/|tar\.gz/)")
_URL = re.compile(r"(?P<site>(?P<scheme>[a-z]+)://[^/]*)(?P<path>[^?]*)(?P<query>\?.*)?")
_SCP = re.compile(r"(\w[\w.-]*@)?\w[\w.-]+:(?!:|//)\S+")
_HOST = re.compile(r"\w[\w-]*(\.[\w-]+)+(:\d+)?/[^/]+/.+")
_SHORTHAND = re.compile(r"(?P<repo>\w[\w-]*/[\w.-]+)(/(?P<path>[^@]*))?(@(?P<skill>.+))?")
_PAGE = re.compile(r"(?P<repo>/.+?(?=/-/)|/[^/]+/[^/]+)(/-)?/(tree|blob|commit)/(?P<rest>.+)")
_RAW = re.compile(r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/(refs/(?:heads|tags)/)?")
_PREFIXES = {"github:": "https://github.com/", "gitlab:": "https://gitlab.com/", "git+": ""}
_HARMLESS_PARAMETER = re.compile(r"(ref|ref_type|sha|path|version|format|raw|dl|download)=[^&]*")


@dataclass(frozen=True)
class SkillOrigin:
    """A repository, an archive or a folder, and what the text said about a part of it."""

    kind: Literal["git", "archive", "download", "folder"]
    address: str = field(repr=False)
    """A URL, which may hold a credential, or an absolute path."""
    ref: str | None = None
    path: str = ""
    """The folder in it to look below."""
    skill: str | None = None
    page: str = ""
    """`REF/PATH` from the address of a web page. Only the repository knows where `REF` ends."""

    @property
    def shown(self) -> str:
        return without_credentials(self.address)

    @property
    def stem(self) -> str:
        """What a skill at the very top is called, if it has no usable name of its own."""
        last = re.split(r"[/\\:]", self.shown.partition("?")[0].rstrip("/"))[-1]
        return _ARCHIVE.sub("", last).removesuffix(".git").strip(".") or "skill"

    def recorded(self, root: Path) -> str:
        """The text for the lock file of the workspace at `root`, which `parse_origin` reads."""
        if not os.path.isabs(self.address):
            return self.shown
        relative = Path(os.path.relpath(self.address, root)).as_posix()
        return relative if relative.startswith("../") else f"./{relative}"


def parse_origin(text: str, ref: str | None = None, start: Path = Path()) -> SkillOrigin:
    """Understand what a person pasted. A path is taken from the folder `start`."""
    text = text.strip()
    path = os.path.abspath(start / os.path.expanduser(text))
    origin = _local(path, ref) if text and os.path.exists(path) else _remote(text, start)
    if ref and origin.kind != "git":
        raise SkillError("Only a git repository has a `--ref`. Leave it out.", path=origin.shown)
    return replace(origin, ref=ref) if ref else origin


def without_credentials(text: str) -> str:
    """Take passwords and tokens out of each URL in a text. An SSH user's name is no secret."""
    text = re.sub(r"(?<=ssh://)([^/:\s]*):[^/\s]*@", r"\1@", text)
    text = re.sub(r"(?<=://)(?<!ssh://)[^/\s]*@", "", text)
    return re.sub(r"(https?://[^\s?]*)\?([^\s']*)", _without_secret_parameters, text)


def _without_secret_parameters(url: re.Match[str]) -> str:
    query = "&".join(filter(_HARMLESS_PARAMETER.fullmatch, url[2].split("&")))
    return f"{url[1]}?{query}" if query else url[1]


def _local(path: str, ref: str | None) -> SkillOrigin:
    if os.path.isdir(path):
        is_bare = all(os.path.exists(f"{path}/{name}") for name in ("HEAD", "objects", "refs"))
        return SkillOrigin("git" if is_bare or ref else "folder", path)
    if is_manifest(os.path.basename(path)):
        return SkillOrigin("folder", os.path.dirname(path))
    return SkillOrigin("archive", path)


def _remote(pasted: str, start: Path) -> SkillOrigin:
    text, _, fragment = pasted.partition("#")
    for prefix, meaning in _PREFIXES.items():
        if text.startswith(prefix):
            text = meaning + text.removeprefix(prefix)
    text = re.sub(r"^(https://)?(www\.)?github\.com/", "https://github.com/", text)
    text = _RAW.sub(r"https://github.com/\1/blob/", text)
    ref = unquote(fragment) or None
    if url := _URL.fullmatch(text):
        return _from_url(url, ref)
    # A slip in a local path must not send its words to a server.
    if not os.path.exists(start / text.partition("/")[0]):
        if _HOST.fullmatch(text):
            return _remote(f"https://{pasted}", start)
        if _SCP.fullmatch(text):
            return SkillOrigin("git", text, ref)
        if (short := _SHORTHAND.fullmatch(text)) and not _ARCHIVE.search(text):
            address = f"https://github.com/{short['repo']}"
            return SkillOrigin("git", address, ref, _folder(short["path"] or ""), short["skill"])
    message = "There is no such file or folder. Give an archive, a folder, a URL or OWNER/REPO."
    raise NotFoundError(message, path=without_credentials(pasted))


def _from_url(url: re.Match[str], ref: str | None) -> SkillOrigin:
    site, path = url["site"], url["path"].rstrip("/")
    if url["scheme"] not in ("https", "http", "ssh", "git", "file"):
        message = "Only https, http, ssh, git and file URLs are fetched."
        raise SkillError(message, path=without_credentials(url[0]))
    if url["scheme"] == "file" and _ARCHIVE.search(path) and os.path.isfile(unquote(path)):
        return SkillOrigin("archive", unquote(path))
    if url["scheme"] in ("https", "http"):
        page = _PAGE.fullmatch(path)
        if _ARCHIVE.search(path) or (not page and _ARCHIVE_ROUTE.search(path)):
            return SkillOrigin("download", url[0].replace("/blob/", "/raw/", 1) if page else url[0])
        if page:
            return SkillOrigin("git", site + page["repo"], page=_folder(unquote(page["rest"])))
        short = _SHORTHAND.fullmatch(path[1:])
        if site == "https://github.com" and short and short["path"]:
            return SkillOrigin("git", f"{site}/{short['repo']}", ref, _folder(short["path"]))
    if re.search(r"[^/]@", path) and not os.path.exists(unquote(path)):  # as pip writes a ref
        path, _, ref = path.rpartition("@")
    return SkillOrigin("git", site + path, ref)


def _folder(path: str) -> str:
    folder, _, base = path.strip("/").rpartition("/")
    return folder if is_manifest(base) else path.strip("/")
