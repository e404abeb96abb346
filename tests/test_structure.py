"""Conventions of the source that no linter checks."""

import ast
from collections import defaultdict

import grimp

from tests.support import REPOSITORY


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for file in (REPOSITORY / "jupyter_skills").rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                places[node.name].append(file.relative_to(REPOSITORY).as_posix())
    shared = {name: files for name, files in places.items() if len(files) > 1}
    assert not shared, str(shared)


def test_no_two_modules_import_each_other():
    graph = grimp.build_graph("jupyter_skills", exclude_type_checking_imports=True, cache_dir=None)
    imports = {(a, b) for a in graph.modules for b in graph.find_modules_directly_imported_by(a)}
    assert {(a, b) for a, b in imports if a < b and (b, a) in imports} == set()
