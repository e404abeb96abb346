"""Refuses a plain `import` of an unseen file, which `sys.path` can lead to from any code.

Every kernel loads this as it starts, so the rest is imported only when there is a file to check.
"""

import os
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from itertools import pairwise
from types import ModuleType

PACKAGE_FOLDERS = frozenset({"site-packages", "dist-packages"})
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LIBRARY = os.path.dirname(os.__file__) + os.sep
_thread = threading.local()


class UnseenImportGuard:
    """Stands before Python's own finder of files, and checks what that finds."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        origin = spec and spec.origin
        if origin and not _is_installed(origin) and not getattr(_thread, "is_checking", False):
            _thread.is_checking = True
            try:
                _check(origin)
            finally:
                _thread.is_checking = False
        # Another finder may have come between the two, and must then be asked first.
        is_next = any(pair == (UnseenImportGuard, PathFinder) for pair in pairwise(sys.meta_path))
        return spec if is_next else None


def guard_imports() -> None:
    """Put the guard in place for this process, once."""
    finders = list(sys.meta_path)
    if UnseenImportGuard not in finders and PathFinder in finders:
        finders.insert(finders.index(PathFinder), UnseenImportGuard)
        sys.meta_path = finders  # replaced, as another thread may be going through it


def _is_installed(origin: str) -> bool:
    is_package = not PACKAGE_FOLDERS.isdisjoint(origin.split(os.sep))
    return is_package or origin.startswith((_OURS, _LIBRARY))


def _check(origin: str) -> None:
    from jupyter_skills.changes.record.path import record_path

    if os.path.exists(record_path()):
        from jupyter_skills.changes.record.database import require_seen

        require_seen(origin)
