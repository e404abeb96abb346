"""Runs one command, holds it to its limits, and reports what it printed and made."""

from __future__ import annotations

import json
import os
import select
import shutil
import subprocess
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from . import folders, opened, processes
from .protocol import MAX_PROCESSES, Exit, MadeFile, Opened, Output, Stale, Stop, Stream, Task

TICK = 0.05
"""Seconds between two looks at the limits."""
DISK_TICK = 0.5


def emit(event: Output | MadeFile | Opened | Exit | Stale) -> None:
    print(json.dumps(event), flush=True)


class Supervisor:
    """`confine` runs in the child before the command does; `abandoned` says when to give up."""

    def __init__(
        self,
        task: Task,
        work: Path,
        abandoned: Callable[[], bool],
        confine: Callable[[], None] | None = None,
    ) -> None:
        self._task = task
        self._work = work
        self._abandoned = abandoned
        self._confine = confine
        self._ended = threading.Event()
        self._stopped: Stop | None = None

    def run(self) -> None:
        with opened.watching(self._task["watch"]) as names:
            self._run(names)

    def _run(self, names: opened.Lister) -> None:
        folders.apply(self._work, self._task["work"])
        before = folders.survey(self._work)
        temporary = _temporary_files(self._task)
        with folders.lending(self._work, self._task["lent"]):
            code = self._execute()
        emit({"event": "opened", "names": names()})
        left = self._return_files(before)
        new = sorted(_temporary_files(self._task) - temporary)[:100]
        emit(Exit(event="exit", code=code, stopped=self._stopped, left=left, temporary=new))

    def _execute(self) -> int:
        try:
            process = self._start()
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            cause = "command not found" if missing else error.strerror
            _emit_output("stderr", os.fsencode(f"{self._task['argv'][0]}: {cause}\n"))
            return 127 if missing else 126
        return self._supervise(process)

    def _start(self) -> subprocess.Popen[bytes]:
        env = {**os.environ, **self._task["env"], **self._task["secrets"]}
        env["JUPYTER_SKILLS_PYTHON"] = sys.executable
        for name, first in self._task["search_paths"].items():
            env[name] = os.pathsep.join(filter(None, [*first, env.get(name)]))
        with _pipe_from(self._task["stdin"]) as stdin:
            return subprocess.Popen(
                self._task["argv"],
                cwd=self._work,
                env=env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if self._task["merge_streams"] else subprocess.PIPE,
                start_new_session=True,
                preexec_fn=self._confine,
            )

    def _supervise(self, process: subprocess.Popen[bytes]) -> int:
        # A thread each, so that the limits hold even while nobody reads what we forward.
        jobs = (self._watch, self._watch_disk, self._forward)
        threads = [threading.Thread(target=job, args=[process]) for job in jobs]
        with process:
            for thread in threads:
                thread.start()
            process.returncode = processes.wait(process.pid)
            self._ended.set()
            for thread in threads:
                thread.join()
        return process.returncode

    def _stop(self, process: subprocess.Popen[bytes], reason: Stop) -> None:
        self._stopped = self._stopped or reason
        processes.kill(process.pid)

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + self._task["seconds"]
        while not self._ended.wait(TICK):
            tree = processes.tree()
            if self._abandoned():
                self._stop(process, "interrupt")
            elif time.monotonic() > deadline:
                self._stop(process, "timeout")
            elif len(tree) > MAX_PROCESSES:
                self._stop(process, "processes")
            elif processes.exceeds(tree, self._task["memory_bytes"]):
                self._stop(process, "memory")

    def _watch_disk(self, process: subprocess.Popen[bytes]) -> None:
        """Stop a command that adds to folders which are too full. It may still clear them out."""
        places = [str(self._work), self._task["env"]["TMPDIR"]]
        before = None
        while not self._ended.wait(DISK_TICK):
            used = sum(map(folders.space_used, places))
            if before is not None and used > max(before, self._task["disk_bytes"]):
                self._stop(process, "disk")
            before = used

    def _forward(self, process: subprocess.Popen[bytes]) -> None:
        streams: dict[int, Stream] = {}
        if process.stdout:
            streams[process.stdout.fileno()] = "stdout"
        if process.stderr:
            streams[process.stderr.fileno()] = "stderr"
        room = self._task["output_bytes"]
        while streams and room >= 0:
            ended = self._ended.is_set()
            ready = select.select(list(streams), [], [], TICK)[0]
            if ended and not ready:
                return
            for pipe in ready:
                if data := os.read(pipe, 2**16):
                    _emit_output(streams[pipe], data[: max(room, 0)])
                    room -= len(data)
                else:
                    del streams[pipe]
        if room < 0:
            self._stop(process, "output")

    def _return_files(self, before: dict[str, tuple[int, int, int]]) -> int:
        """Send the files that changed, the shallowest first. Returns how many found no room."""
        after = folders.survey(self._work)
        for name in before.keys() - after.keys():
            emit({"event": "file", "name": name, "data": None})
        # A virtual environment has thousands of files, and works nowhere else.
        venvs = tuple(n.removesuffix("pyvenv.cfg") for n in after if n.endswith("/pyvenv.cfg"))
        changed = [n for n in after if after[n] != before.get(n) and not n.startswith(venvs)]
        room, sent = self._task["returned_bytes"], 0
        for name in sorted(changed, key=lambda name: name.count("/")):
            file, size = self._work / name, after[name][0]
            if size <= room and sent < self._task["returned_files"] and os.access(file, os.R_OK):
                emit({"event": "file", "name": name, "data": b64encode(file.read_bytes()).decode()})
                room, sent = room - size, sent + 1
        return len(changed) - sent


def _temporary_files(task: Task) -> set[str]:
    """What the temporary folder holds, and the home folder in it, less what is hidden."""
    found: set[str] = set()
    for prefix, variable in (("", "TMPDIR"), ("home/", "HOME")):
        with suppress(OSError):
            found.update(prefix + n for n in os.listdir(task["env"][variable]) if n[0] != ".")
    return found


def _pipe_from(path: str | None) -> BinaryIO:
    """Relay a file through a pipe. Given a named one, `cat /dev/stdin` would wait for ever."""

    def relay(source: BinaryIO, pipe: BinaryIO) -> None:
        with suppress(OSError), source, pipe:
            shutil.copyfileobj(source, pipe)

    if path is None:
        return open(os.devnull, "rb")
    reader, writer = os.pipe()
    ends = open(path, "rb", buffering=0), open(writer, "wb", buffering=0)  # noqa: SIM115
    threading.Thread(target=relay, args=ends, daemon=True).start()
    return open(reader, "rb")


def _emit_output(stream: Stream, data: bytes) -> None:
    try:
        emit({"event": "output", "stream": stream, "data": b64encode(data).decode()})
    except OSError:  # the kernel is gone, which the watching thread will see
        sys.stdout = None
