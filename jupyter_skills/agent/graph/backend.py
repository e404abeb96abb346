"""`/skills` and `/memory` as an agent's file tools see them: through the gate."""

import base64
import logging
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial

from deepagents.backends import CompositeBackend
from deepagents.backends import protocol as results
from deepagents.backends import utils as stock

from jupyter_skills import observation
from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.graph.approval import (
    current_act,
    note_denial,
    note_gap,
    note_request,
    outcome,
)
from jupyter_skills.agent.listing import sources_of
from jupyter_skills.agent.specs import AgentSpec
from jupyter_skills.changes.change import Actor, Change
from jupyter_skills.errors import DeniedError, NotFoundError, SkillError, UnavailableError
from jupyter_skills.skill.files import File, decode
from jupyter_skills.sources.paths import MEMORY, SKILLS, normalise, relative

_log = logging.getLogger(__name__)


def composite(
    env: AgentEnvironment, spec: AgentSpec, scratch: results.BackendProtocol
) -> CompositeBackend:
    """All of one agent's files. What lies outside the two mounts is in `scratch`."""
    routes = {f"{top}/": GateBackend(env, spec, top) for top in (SKILLS, MEMORY)}
    return CompositeBackend(default=scratch, routes=dict(routes))


class GateBackend(results.BackendProtocol):
    """One agent's files below `top`. As a route, it takes and gives paths from there."""

    def __init__(self, env: AgentEnvironment, spec: AgentSpec, top: str) -> None:
        self._env = env
        self._spec = spec
        self._top = top

    def ls(self, path: str) -> results.LsResult:
        try:
            folder = self._whole(path)
            self._note_gaps(folder)
            paths = self._sources() if folder == SKILLS else self._files(folder)
        except SkillError as error:
            return results.LsResult(error=_report(error))
        splits = (rest.partition("/") for path in paths if (rest := relative(path, folder)))
        children = sorted({f"{folder}/{name}{slash}" for name, slash, _ in splits}) or paths
        entries = (self._info(child) for child in children)
        return results.LsResult(entries=list(entries))

    def glob(self, pattern: str, path: str | None = None) -> results.GlobResult:
        try:
            paths = self._matching(pattern, self._whole(path))
        except SkillError as error:
            return results.GlobResult(error=_report(error))
        return results.GlobResult(matches=[self._info(path) for path in paths])

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
    ) -> results.GrepResult:
        try:
            paths = self._matching(glob, self._whole(path))
        except SkillError as error:
            return results.GrepResult(error=_report(error))
        matches: list[results.GrepMatch] = []
        for match in self._search(pattern, paths):
            if len(matches) == max_count:
                return results.GrepResult(matches=matches, truncated=True)
            matches.append(match)
        return results.GrepResult(matches=matches)

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> results.ReadResult:
        try:
            data = self._read(file_path).data
        except SkillError as error:
            return results.ReadResult(error=_report(error))
        if stock._get_backend_read_file_type(file_path) == "text":
            try:
                text = decode(data, self._whole(file_path))
            except SkillError as error:
                return results.ReadResult(error=f"{error} A script can read it in the sandbox.")
            window = stock.slice_read_response(stock.create_file_data(text), offset, limit)
            return _noted(window, self._whole(file_path))
        encoded = stock.create_file_data(base64.b64encode(data).decode(), encoding="base64")
        return _noted(results.ReadResult(file_data=encoded), self._whole(file_path))

    def download_files(self, paths: list[str]) -> list[results.FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def write(self, file_path: str, content: str) -> results.WriteResult:
        error = self._change(file_path, partial(self._env.library.gate.write, content=content))
        return results.WriteResult(error, None if error else file_path)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> results.EditResult:
        try:
            file = self._read(file_path)
            decode(file.data, self._whole(file_path))
        except SkillError as error:
            return results.EditResult(error=f"Error: {_report(error)}")
        texts = file.data.decode(), old_string, new_string
        if b"\r\n" in file.data:  # reading shows plain line ends, and the gate puts these back
            texts = _plain(texts[0]), _plain(old_string), _plain(new_string)
        replaced = stock.perform_string_replacement(*texts, replace_all)
        if isinstance(replaced, str):
            return results.EditResult(error=replaced)
        write = partial(self._env.library.gate.write, content=replaced[0], expected=file.version)
        if failure := self._change(file_path, write):
            return results.EditResult(error=failure)
        return results.EditResult(path=file_path, occurrences=replaced[1])

    def delete(self, file_path: str) -> results.DeleteResult:
        error = self._change(file_path, self._env.library.gate.delete)
        return results.DeleteResult(error, None if error else file_path)

    def _change(self, path: str, submit: Callable[..., Change]) -> str | None:
        """Submit a change to the gate. Returns what to tell the agent, unless it was applied."""
        context = self._env.context
        try:
            with context.cancel.shielded() if context.cancel else nullcontext():
                actor = Actor(self._spec.name, "agent", context.user)
                change = submit(self._own(path), actor=actor, act=current_act.get())
        except SkillError as error:
            return f"Error: {_report(error)}"
        if change.status == "applied":
            return None
        note_request(change)
        return outcome(change)

    def _download(self, path: str) -> results.FileDownloadResponse:
        try:
            return results.FileDownloadResponse(path, self._read(path).data)
        except NotFoundError:
            return results.FileDownloadResponse(path, error=results.FILE_NOT_FOUND)
        except SkillError as error:
            return results.FileDownloadResponse(path, error=str(error))

    def _read(self, path: str) -> File:
        return self._env.library.gate.read(self._own(path), checked=True)

    def _search(self, pattern: str, paths: list[str]) -> Iterator[results.GrepMatch]:
        gate = self._env.library.gate
        for path in paths:
            try:
                lines = decode(gate.read(path).data, path).splitlines()
            except SkillError as error:  # binary, too large, gone, or in a source that went down
                _log.debug("A file is not searched: %s", error)
                if isinstance(error, UnavailableError):
                    note_gap(str(error))
                continue
            for number, line in enumerate(lines, 1):
                if pattern in line:
                    yield {"path": path.removeprefix(self._top), "line": number, "text": line}

    def _matching(self, pattern: str | None, folder: str) -> list[str]:
        paths = self._files(folder)
        if not pattern:
            return paths
        try:
            matches = stock.compile_grep_include_glob(pattern.removeprefix(folder))
        except stock.InvalidGlobPatternError as error:
            raise SkillError(str(error)) from None
        return [p for p in paths if matches(relative(p, folder) or p.rpartition("/")[2])]

    def _files(self, folder: str) -> list[str]:
        """The files at or below a path that this agent may read."""
        library = self._env.library
        self._note_gaps(folder)
        paths = library.gate.files(folder, checked=True)
        if not paths and folder != self._top:
            source, name = library.mounts.resolve(folder)
            paths = library.mounts.readable([folder]) if name and source.fingerprint(name) else []
        paths = [path for path in paths if self._spec.reaches(path)]
        if not paths and folder != self._top and f"{folder}/" not in self._sources():
            raise NotFoundError("There is no such file or folder.", path=folder)
        return paths

    def _note_gaps(self, folder: str) -> None:
        """Tell an agent that looks at all sources which of them cannot be read."""
        view = self._env.agent_view(self._spec.prefixes)
        if folder == SKILLS and (down := view.catalog().unavailable):
            note_gap(" ".join(problem.message for problem in down))

    def _sources(self) -> list[str]:
        return [f"{path}/" for path in sources_of(self._env, self._spec)]

    def _own(self, path: str) -> str:
        path = self._whole(path)
        if not self._spec.reaches(path):
            message = f"This is not among the skills of {self._spec.name}, which"
            raise DeniedError(f"{message} {self._spec.reason}.", path=path)
        return path

    def _whole(self, path: str | None) -> str:
        return normalise(self._top + normalise(path or "/"))

    def _info(self, path: str) -> results.FileInfo:
        return {"path": path.removeprefix(self._top), "is_dir": path.endswith("/")}


def _noted(read: results.ReadResult, path: str) -> results.ReadResult:
    """Note a read in the observation of the tool call in progress."""
    if (seen := observation.current.get()) and read.file_data and not read.no_lines_requested:
        seen.files.append(path)
        if read.start_line and read.end_line and read.total_lines:
            seen.lines = read.file_data["content"].split("\n")[
                : read.end_line - read.start_line + 1
            ]
            seen.first_line, seen.total_lines = read.start_line, read.total_lines
    return read


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n")


def _report(error: SkillError) -> str:
    if isinstance(error, DeniedError):
        note_denial()
    return str(error)
