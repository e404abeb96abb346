"""What every Python in a sandbox does as it starts. It imports little, so as to cost little."""

import os
import sys

_HERE = os.path.dirname(os.path.realpath(__file__))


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
                adapter = ModuleType("shared_memory")
                SourceFileLoader(adapter.__name__, f"{_HERE}/shared_memory.py").exec_module(adapter)
                adapter.adapt(module)

        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = AdaptingLoader(name, spec.origin)
        return spec


if os.environ.get("JUPYTER_SKILLS_NO_SHM"):
    sys.meta_path.insert(0, _MultiprocessingFinder())  # type: ignore[arg-type]
