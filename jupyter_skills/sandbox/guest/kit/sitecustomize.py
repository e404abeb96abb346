"""What every Python in a sandbox does as it starts. It imports little, so as to cost little."""

import os
import site
import sys


def _add_folders() -> None:
    """Put the skill and its packages after the standard library, and before all other packages.

    Each line of the variable has a script and its folders. Any other program gets them all.
    """
    lines = [line.split("\t") for line in os.environ.get("JUPYTER_SKILLS_PATH", "").splitlines()]
    if len(lines) > 1:
        script = os.path.realpath(sys.argv[0])
        lines = [line for line in lines if line[0] == script] or lines
        os.environ["JUPYTER_SKILLS_PATH"] = "\n".join(map("\t".join, lines))
    before = sys.path[:]
    for _, skill, packages in lines:
        if skill and skill not in sys.path:
            sys.path.append(skill)
        if packages:
            site.addsitedir(packages)
    added = [place for place in sys.path if place not in before]
    sites = (n for n, place in enumerate(before) if place.endswith("-packages"))
    first = next(sites, len(before))
    sys.path[:] = [*before[:first], *added, *before[first:]]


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
                file = os.environ["JUPYTER_SKILLS_KIT"] + "/guest/nono/shared_memory.py"
                adapter = ModuleType("shared_memory")
                SourceFileLoader(adapter.__name__, file).exec_module(adapter)
                adapter.adapt(module)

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
    _add_folders()
    if os.environ.get("JUPYTER_SKILLS_NO_SHM"):
        sys.meta_path.insert(0, _MultiprocessingFinder())  # type: ignore[arg-type]
    _run_the_hidden_one()
