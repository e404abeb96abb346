"""What an entrypoint exports, read from its text. Nothing of the skill runs."""

import keyword
import logging
from dataclasses import replace

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import SkillError, logging_suppress
from jupyter_skills.interpreter.javascript import outline as javascript
from jupyter_skills.interpreter.outline import Export, Outline, Reference
from jupyter_skills.interpreter.python import outline as python
from jupyter_skills.interpreter.python.sources import resolve_import
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

__all__ = ["Export", "exports", "exports_of", "import_line"]

_log = logging.getLogger(__name__)


def exports(skill: Skill, view: SkillView | None = None) -> list[Export]:
    """List what a skill exports, as far as can be read. `view` finds what other skills lend it."""
    if skill.entrypoint:
        resolver = Resolver(view)
        with logging_suppress(_log, f"Cannot list the exports of {skill.name}", SkillError):
            return exports_of(resolver.entry(skill), resolver)
    return []


def import_line(skill: Skill, view: SkillView | None = None) -> str | None:
    """A statement that imports what the skill exports, if it has an entrypoint."""
    if not skill.entrypoint:
        return None
    spec = IMPORT_PREFIX + skill.name
    names = [export.name for export in exports(skill, view)]
    if 0 < len(names) <= 8 and all(n.isidentifier() and not keyword.iskeyword(n) for n in names):
        return f"from {spec} import {', '.join(names)}"
    return f"import {spec}"


def exports_of(module: Module, resolver: Resolver) -> list[Export]:
    """List what any module exports."""
    # Hundreds of modules may each pass on the next one's exports.
    with logging_suppress(_log, f"Cannot list the exports of {module.path}", RecursionError):
        return list(_collect(module, resolver, {}).values())
    return []


def _collect(
    module: Module, resolver: Resolver, seen: dict[str, dict[str, Export]]
) -> dict[str, Export]:
    if module.virtual_path in seen:
        return seen[module.virtual_path]
    found = seen[module.virtual_path] = {}
    is_python = module.language == "python"

    def lent(spec: str) -> dict[str, Export]:
        with logging_suppress(_log, f"Cannot follow {spec!r} from {module.path}", SkillError):
            if not is_python:
                return _collect(resolver.resolve_javascript(module, spec), resolver, seen)
            if other := resolve_import(resolver, module, spec):
                return _collect(other, resolver, seen)
        return {}

    outline = _outline(module)
    for name, export in outline.exports.items():
        if not isinstance(export, Reference):
            found[name] = export
        elif original := lent(export.spec).get(export.name):
            signature = original.signature.replace(original.name, name, 1)
            found[name] = replace(original, name=name, signature=signature)
        elif not is_python:  # what Python imports from a library is not the skill's to export
            found[name] = Export(name, name)
    for spec in outline.stars:
        for name, export in list(lent(spec).items()):
            if name != "default":
                found.setdefault(name, export)
    return found


def _outline(module: Module) -> Outline:
    if module.language == "python":
        return python.outline(module.source)
    if module.language is None:
        return Outline()
    return javascript.outline(module.source)
