"""Fetches commits and reads their files.

Nothing is checked out, so no hook, filter or setting for line ends comes between a commit and the
bytes that are installed.
"""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple, cast

from jupyter_skills.cancel import kill_tree
from jupyter_skills.distribution import limits
from jupyter_skills.distribution.origins.origin import SkillOrigin, without_credentials
from jupyter_skills.distribution.origins.snapshot import Member, Snapshot
from jupyter_skills.errors import LimitError, NotFoundError, SkillError, UnavailableError

MAX_OUTPUT_BYTES = 32 * 2**20
COMMIT = re.compile(r"[0-9a-f]{7,64}")

_REF = re.compile(r"(?![-+])[^\x00-\x20\x7f:*?\[\\^~]+")
_KINDS: dict[bytes, Literal["program", "link", "submodule"]]
_KINDS = {b"100755": "program", b"120000": "link", b"160000": "submodule"}
# A hook that runs us sets these, and they would lead git to the hook's repository.
_OTHER_REPOSITORY = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|.*OBJECT_DIRECTOR.*)")


class GitReply(NamedTuple):
    """How a git command ended."""

    status: int
    output: bytes
    errors: str


def run_git(folder: str | Path, *words: str) -> GitReply:
    """Run git in a folder, within the limits on time and output."""
    with tempfile.TemporaryFile() as errors, _start(folder, words, errors) as process:
        timer = threading.Timer(limits.FETCH_SECONDS, kill_tree, [process])
        timer.start()
        try:
            output = cast(IO[bytes], process.stdout).read(MAX_OUTPUT_BYTES + 1)
            if len(output) > MAX_OUTPUT_BYTES:
                message = (
                    "The repository lists too many files. Clone it, and give a skill's folder."
                )
                raise LimitError(message)
            status = process.wait()
        finally:
            timer.cancel()
            kill_tree(process)
        errors.seek(0)
        said = errors.read(2**16).decode(errors="replace")
    if status < 0:
        said = f"fatal: it was stopped, or took more than {limits.FETCH_SECONDS} s"
    return GitReply(status, output, without_credentials(said))


def _start(
    folder: str | Path, words: Sequence[str], errors: IO[bytes] | int
) -> subprocess.Popen[bytes]:
    if not shutil.which("git"):
        raise UnavailableError("This needs git. Install it, or give a folder or an archive.")
    environment = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
    environment |= {k: v for k, v in os.environ.items() if not _OTHER_REPOSITORY.fullmatch(k)}
    # With lazy fetching, a local repository's own settings could name a command to run.
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    settings = [f"core.hooksPath={os.devnull}", "core.fsmonitor=", "gc.auto=0", "core.fsync=none"]
    settings += ["maintenance.auto=false", "fetch.unpackLimit=1"]
    return subprocess.Popen(
        ["git", *(word for setting in settings for word in ("-c", setting)), *words],
        cwd=folder,
        stdin=subprocess.PIPE if "--batch" in words else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=errors,
        env=environment,
    )


@contextmanager
def open_repository(origin: SkillOrigin) -> Iterator["Repository"]:
    """Make an empty repository, for as long as commits of the origin are needed."""
    with tempfile.TemporaryDirectory(prefix="jupyter-skills-") as folder:
        run_git(folder, "init", "--quiet", "--bare", "--template=")
        with _start(folder, ["--git-dir=.", "cat-file", "--batch"], subprocess.DEVNULL) as reader:
            yield Repository(origin, folder, reader)


class Repository:
    """The commits of one origin, each fetched when it is first asked for."""

    def __init__(self, origin: SkillOrigin, folder: str, reader: subprocess.Popen[bytes]) -> None:
        self._origin = origin
        self._folder = folder
        self._requests = cast(IO[bytes], reader.stdin)
        self._objects = cast(IO[bytes], reader.stdout)
        self._commits: dict[str, str] = {}
        self._failures: dict[str, SkillError] = {}
        self._is_whole = False

    def locate(self, origin: SkillOrigin) -> SkillOrigin:
        """Split the `REF/PATH` of a web page's address. A branch's name may hold slashes."""
        ref, _, path = origin.page.partition("/")
        if path and not COMMIT.fullmatch(ref):
            listed = self._git("ls-remote", "--heads", "--tags", "--", origin.address)
            names = re.findall(r"\trefs/\w+/(.*)", listed.decode(errors="replace"))
            ref = max(
                (n for n in names if f"{origin.page}/".startswith(f"{n}/")), key=len, default=ref
            )
        return replace(origin, ref=origin.ref or ref, path=origin.page[len(ref) + 1 :], page="")

    def commit(self, ref: str | None) -> str:
        """Fetch a branch, a tag, a commit or else the default branch, and name its commit."""
        ref = ref or "HEAD"
        if not _REF.fullmatch(ref):
            raise SkillError(f"{ref!r} cannot name a branch, a tag or a commit.")
        if ref in self._failures:  # many skills may share an origin that is down
            raise self._failures[ref]
        if ref not in self._commits:
            try:
                commit = self._commits[ref] = self._fetch(ref)
            except SkillError as error:
                self._failures[ref] = error
                raise
            self._commits[commit] = commit
        return self._commits[ref]

    def history(self, commit: str, folder: str, count: int) -> list[str]:
        """The latest commits, up to `commit`, that changed a folder."""
        self._fetch_all()
        words = ["--literal-pathspecs", "rev-list", f"-{count}", commit, "--", folder or "."]
        commits = self._git(*words).decode().split()
        self._commits |= {commit: commit for commit in commits}
        return commits

    def snapshot(self, commit: str, folder: str = "") -> Snapshot:
        """The files of a fetched commit: all, or those below a folder."""
        members: dict[str, Member] = {}
        words = ["--literal-pathspecs", "ls-tree", "-rtlz", commit, "--", *filter(None, [folder])]
        for line in self._git(*words).split(b"\0")[:-1]:
            facts, _, path = line.partition(b"\t")
            mode, kind, id, size = facts.split()
            if kind != b"tree":
                length = int(size) if size.isdigit() else 0
                member = Member(_KINDS.get(mode, "file"), length, partial(self._read, id))
                members[path.decode(errors="surrogateescape")] = member
        return Snapshot(members, self._origin.stem, self._origin.shown)

    def _fetch(self, ref: str) -> str:
        is_commit = bool(COMMIT.fullmatch(ref))
        if is_commit and self._is_whole and (commit := self._parse(ref)):
            return commit
        words = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]
        target = ["--", self._origin.address, ref]
        reply = self._run(*words, *([] if self._is_whole else ["--depth=1"]), *target)
        if reply.status > 0 and "does not support shallow" in reply.errors:
            reply = self._run(*words, *target)
        if reply.status > 0 and is_commit:  # it is abbreviated, or the server gives only its tips
            self._fetch_all()
        elif reply.status:
            raise self._failure(reply)
        if commit := self._parse(ref if reply.status else "FETCH_HEAD"):
            return commit
        raise NotFoundError(f"The repository has no commit {ref}.", path=self._origin.shown)

    def _fetch_all(self) -> None:
        if not self._is_whole:
            deepen = ["--unshallow"] * os.path.exists(f"{self._folder}/shallow")
            refs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
            self._git("fetch", "--quiet", *deepen, "--", self._origin.address, *refs)
            self._is_whole = True

    def _parse(self, name: str) -> str:
        words = ["rev-parse", "--quiet", "--verify", f"{name}^{{commit}}"]
        return self._run(*words).output.decode().strip()

    def _read(self, id: bytes) -> bytes:
        self._requests.write(id + b"\n")
        self._requests.flush()
        size = self._objects.readline().rpartition(b" ")[2].strip()
        data = self._objects.read(int(size)) if size.isdigit() else b""
        if not size.isdigit() or self._objects.read(1) != b"\n":
            raise UnavailableError("git cannot read a file of this.", path=self._origin.shown)
        return data

    def _run(self, *words: str) -> GitReply:
        return run_git(self._folder, "--git-dir=.", *words)

    def _git(self, *words: str) -> bytes:
        reply = self._run(*words)
        if reply.status:
            raise self._failure(reply)
        return reply.output

    def _failure(self, reply: GitReply) -> UnavailableError:
        cause = next(iter(re.findall(r"fatal: (.*)", reply.errors)), reply.errors).strip(" .\n")
        message = f"git cannot clone this: {cause}. Check the address, the ref and your access."
        return UnavailableError(message, path=self._origin.shown)
