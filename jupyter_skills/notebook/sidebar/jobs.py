"""Tells the pages how a long call goes on."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jupyter_skills.notebook.sidebar.protocol import (
    CallMessage,
    CallProgress,
    ProgressMessage,
    encode,
)

REPEAT_SECONDS = 1.0


@contextmanager
def reporting(
    call: CallMessage, target: str, send: Callable[[ProgressMessage], None]
) -> Iterator[Callable[[CallProgress], None]]:
    """Give the function that reports a call's progress. The last report is repeated to the end."""
    if not (job := call.get("job")):
        yield lambda progress: None
        return
    latest, lock, ended = CallProgress(), threading.Lock(), threading.Event()

    def report(progress: CallProgress | None = None) -> None:
        nonlocal latest
        with lock:
            latest = progress or latest
            if not ended.is_set():
                send(
                    ProgressMessage(
                        kind="progress",
                        target=target,
                        call=call["call"],
                        workspace=call["workspace"],
                        job=job,
                        progress=json.loads(encode(latest)),
                    )
                )

    def repeat() -> None:
        while not ended.wait(REPEAT_SECONDS):
            report()

    try:
        threading.Thread(target=repeat, name="skills-job", daemon=True).start()
        report()
        yield report
    finally:
        ended.set()
        with lock:  # a report that is on its way must not come after the answer
            pass
