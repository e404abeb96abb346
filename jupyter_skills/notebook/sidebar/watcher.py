"""Notices that files have changed, at no cost while they have not."""

import threading
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path

import watchfiles

from jupyter_skills.skill.files import is_unlisted

QUIET_MS = 50
"""Changes are reported once there has been none for this long."""
LONGEST_WAIT_MS = 500


class Watcher:
    """Calls `changed`, on a thread of its own, after anything changes below the folders."""

    def __init__(self, folders: Mapping[Path, Hashable], changed: Callable[[], None]) -> None:
        self.folders = folders
        self.failure: str | None = None
        """Why the folders cannot be watched, as when the system's limit on watches is reached."""
        self._changed = changed
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="skills-watcher", daemon=True)
        if folders:
            self._thread.start()

    def close(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join()

    def _watch(self) -> None:
        batches = watchfiles.watch(
            *self.folders,
            watch_filter=None,
            step=QUIET_MS,
            debounce=LONGEST_WAIT_MS,
            stop_event=self._stop,
            rust_timeout=LONGEST_WAIT_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            for number, batch in enumerate(batches):
                # The first batch stands also for what changed before the watch was in place.
                if number == 0 or any(self._is_listed(Path(path)) for _, path in batch):
                    self._changed()
        except (OSError, RuntimeError) as error:
            self.failure = str(error)
            self._changed()

    def _is_listed(self, path: Path) -> bool:
        below = [path.relative_to(top) for top in self.folders if path.is_relative_to(top)]
        return not below or any(not any(map(is_unlisted, rest.parts)) for rest in below)
