"""What every Python in a sandbox does as it starts. It imports little, so as to cost little."""

import os
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _add_folders(script: str) -> bool:
    """Put a skill and its packages after the standard library, and before all other packages.

    Each line of the variable has a script and its folders. Code in no skill gets those of the first
    line's skill. The other skills come last, so they only add what is missing.

    Returns whether a line is this script's own.
    """
    lines = [line.split("\t") for line in os.environ.get("JUPYTER_SKILLS_PATH", "").splitlines()]
    own = [line for line in lines if line[0] == script]
    if len(lines) > 1:
        lines = own or [line for line in lines if _is_within(script, line[1:])] or lines
        os.environ["JUPYTER_SKILLS_PATH"] = "\n".join(map("\t".join, lines))
    before = sys.path[:]
    _append([line for line in lines if line[1] == lines[0][1]])
    added = [place for place in sys.path if place not in before]
    first = next((n for n, place in enumerate(before) if _is_shared_site(place)), len(before))
    sys.path[:] = [*before[:first], *added, *before[first:]]
    _append([line for line in lines if line[1] != lines[0][1]])
    return bool(own)


def _append(lines: "list[list[str]]") -> None:
    for _, skill, packages in lines:
        if skill and skill not in sys.path:
            sys.path.append(skill)
        if packages:
            site.addsitedir(packages)


def _is_within(file: str, folders: "list[str]") -> bool:
    return any(file.startswith(f"{os.path.realpath(each)}/") for each in folders if each)


def _is_shared_site(place: str) -> bool:
    """Whether a folder holds packages, other than those of a command's own virtual environment."""
    return place.endswith("-packages") and not os.path.exists(f"{place}/jupyter-skills.pth")


def _can_list(place: str) -> bool:
    """nono refuses the project folder of an editable package, and pip gives up on that."""
    try:
        os.close(os.open(place, os.O_RDONLY))
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _check_requests(script: str) -> None:
    """Have `requested` look at `uv run`'s options, and at a header that no builder has read."""
    options = os.environ.pop("JUPYTER_SKILLS_UV_RUN", None)
    has_header = False
    if script and os.path.isfile(script):
        try:
            with open(script, "rb") as file:
                has_header = b"# /// script" in file.read(2**16)
        except OSError:  # Python is about to say so
            return
    if options or has_header:
        words = (options or "").splitlines()
        _load("kit/requested.py").check(words, script * has_header, refuse=options is not None)


def _load(name: str) -> "Any":
    """A module of the guest, which is not on a script's path."""
    from importlib.machinery import SourceFileLoader
    from types import ModuleType

    module = ModuleType(os.path.basename(name)[:-3])
    file = f"{os.environ['JUPYTER_SKILLS_KIT']}/guest/{name}"
    SourceFileLoader(module.__name__, file).exec_module(module)
    return module


class _MultiprocessingFinder:
    """Has `shared_memory` adapt `multiprocessing`, if a script imports that."""

    def find_spec(self, name: str, path: "list[str] | None", target: object = None) -> object:
        if name not in ("multiprocessing", "multiprocessing.heap"):
            return None
        from importlib.machinery import PathFinder, SourceFileLoader
        from types import ModuleType

        class AdaptingLoader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                _load("nono/shared_memory.py").adapt(module)

        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = AdaptingLoader(name, spec.origin)
        return spec


def _run_the_hidden_one() -> None:
    """Run the `sitecustomize` that this one takes the place of."""
    for file in (os.path.join(place, "sitecustomize.py") for place in sys.path):
        try:
            with open(file, "rb") as source:
                code = source.read()
        except OSError:  # there is none, or it is a link into /etc, as Debian's is
            continue
        if file != __file__:
            exec(compile(code, file, "exec"), {"__name__": __name__, "__file__": file})
            return


if __name__ == "sitecustomize":
    # `-c` and `-m` are no files, even where the command starts in a skill's folder.
    _script = os.path.realpath(sys.argv[0]) if sys.argv[0][:1] not in ("", "-") else ""
    _is_prepared = _add_folders(_script)
    if os.environ.get("JUPYTER_SKILLS_NO_SHM"):
        sys.path[:] = filter(_can_list, sys.path)
        sys.meta_path.insert(0, _MultiprocessingFinder())  # type: ignore[arg-type]
    _check_requests("" if _is_prepared else _script)
    _run_the_hidden_one()
