"""The npm packages that a skill imports, bundled by esbuild.

The skill's own modules stay out of the bundle. So an edit bundles nothing again, and errors keep
the author's lines.
"""

import json
import logging
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from jupyter_skills.errors import SkillError, UnavailableError, logging_suppress
from jupyter_skills.interpreter.errors import SkillImportError
from jupyter_skills.interpreter.javascript.bundle import PackageBundle, is_package
from jupyter_skills.interpreter.javascript.imports import imports
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.sandbox.environments import Environments
from jupyter_skills.sandbox.environments.cache import cache_folder, digest
from jupyter_skills.sandbox.environments.package_json import NodeDeclaration, node_declaration

_log = logging.getLogger(__name__)

_OPTIONS = [
    "--bundle",
    "--format=iife",
    "--global-name=library",
    "--platform=browser",
    "--conditions=worker,module",  # as in a web worker, there is neither Node nor a document
    '--define:process.env.NODE_ENV="production"',
    "--minify-whitespace",
    "--tsconfig-raw={}",
    "--log-level=error",
    "--color=false",
]
_NODE_MODULES = re.compile(
    "node:.*|(assert|buffer|child_process|crypto|events|fs|https?|module|net|os|path|process"
    "|readline|stream|url|util|vm|worker_threads|zlib)(/.*)?"
)
_NO_NODE = "Helpers run without Node's own modules. Code that needs them belongs in a script."


def bundle(
    environments: Environments, importer: Module, spec: str, resolver: Resolver
) -> PackageBundle:
    """Bundle all that an entrypoint imports at once, so that packages share what they use."""
    skill, declaration = importer.skill, declaration_for(importer, spec)
    for name in declaration.files:
        resolver.read(skill, name)  # so that an edit is noticed
    folder = environments.install_node(skill, importer.name, declaration)
    assert folder is not None
    reached = {found for module, found in _imported(resolver) if module.skill.name == skill.name}
    specs = sorted({spec, *(found for found in reached if _is_declared(found, declaration))})
    file = cache_folder().with_name("bundles") / f"{digest([folder.name, specs, _OPTIONS])}.js"
    try:
        if not file.exists():
            _build(environments.esbuild(), folder, specs, file)
        return _read(file)
    except OSError as error:
        raise UnavailableError(f"Cannot bundle {spec!r} into {file.parent}: {error}") from error


def declaration_for(importer: Module, spec: str) -> NodeDeclaration:
    """The `package.json` that names the package `spec`. Raises if there is none."""
    declaration = node_declaration(importer.skill, importer.name)
    if _is_declared(spec, declaration):
        return declaration
    if _NODE_MODULES.fullmatch(spec):
        way_out = _NO_NODE
    elif _package_name(spec) in declaration.names:
        way_out = "The path leads out of the package."
    elif re.fullmatch(r"(@[\w.-]+/)?[\w.-]+", _package_name(spec)):
        way_out = f"Add {_package_name(spec)} to `dependencies` in the skill's package.json."
    else:
        way_out = "Import the skill's own files by a relative path, and a package by its name."
    raise SkillImportError(f"Cannot import {spec!r}. {way_out}", path=importer.path)


def _package_name(spec: str) -> str:
    return "/".join(spec.split("/")[: 1 + spec.startswith("@")])


def _is_declared(spec: str, declaration: NodeDeclaration) -> bool:
    return _package_name(spec) in declaration.names and ".." not in re.split(r"[/\\]", spec)


def _imported(resolver: Resolver) -> Iterator[tuple[Module, str]]:
    """Each import of a package in the modules that the resolver's first one reaches."""
    modules = resolver.modules[:1]
    for module in modules:
        for spec, _, is_type in imports(module) if module.language else ():
            if is_type:
                continue
            if is_package(spec):
                yield module, spec
                continue
            with logging_suppress(_log, f"An import of {spec!r} will fail", SkillError):
                if (reached := resolver.resolve_javascript(module, spec)) not in modules:
                    modules.append(reached)


def _build(tools: Path, folder: Path, specs: list[str], file: Path) -> None:
    esbuild = next(p for p in tools.glob("node_modules/@esbuild/**/esbuild*") if p.is_file())
    entry = "".join(f"export * as {name} from {name};\n" for name in map(json.dumps, specs))
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        output, report = Path(scratch, "bundle.js"), Path(scratch, "inputs.json")
        command = [str(esbuild), *_OPTIONS, f"--outfile={output}", f"--metafile={report}"]
        done = subprocess.run(command, input=entry.encode(), cwd=folder, capture_output=True)
        if done.returncode:
            raise _failure(done.stderr.decode(errors="replace"), specs)
        for name in json.loads(report.read_bytes())["inputs"]:
            if not name.startswith(("node_modules/", "<", "(disabled):")):
                message = f"Cannot bundle {', '.join(specs)}: {name} is in no declared package."
                raise SkillImportError(message)
        os.replace(output, file)


def _failure(said: str, specs: list[str]) -> SkillImportError:
    """The first of esbuild's errors and its place, without the lines that it quotes."""
    found = re.search(r"\[ERROR\] (.*)(?:\n\n +node_modules/(\S+:\d+):\d+:)?", said)
    cause = f"{found[1]}{f' (in {found[2]})' if found[2] else ''}" if found else said[-300:]
    unresolved = re.match('Could not resolve "([^"]+)"', cause)
    hint = f" {_NO_NODE}" if unresolved and _NODE_MODULES.fullmatch(unresolved[1]) else ""
    return SkillImportError(f"Cannot bundle {', '.join(specs)}. {cause}.{hint}")


@lru_cache(maxsize=16)
def _read(file: Path) -> PackageBundle:
    return PackageBundle(file.read_text("utf-8"))
