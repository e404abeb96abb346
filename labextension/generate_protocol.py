"""Write `src/protocol.ts` from the Python types of the sidebar's messages and calls."""

import ast
import dataclasses
import inspect
import itertools
import json
import textwrap
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from jupyter_skills.notebook.extension import COMM_TARGET
from jupyter_skills.notebook.sidebar import protocol, registry

TARGET = Path(__file__).parent / "src/protocol.ts"
HEADER = "// Generated from the Python types by `npm run protocol`. Do not edit."
SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}


class TypeScriptModule:
    """Spells Python types in TypeScript. A dataclass or TypedDict `X` becomes an interface `IX`."""

    def __init__(self) -> None:
        self._classes: dict[str, type] = {}
        self._interfaces: dict[str, str] = {}

    def text(self) -> str:
        constants = {"COMM_TARGET": COMM_TARGET}
        constants |= {name: value for name, value in vars(protocol).items() if name.isupper()}
        calls = [self._call(*each) for each in sorted(registry.handlers().items())]
        self.spell(protocol.State)
        self.spell(protocol.RunMark)
        self.spell(protocol.RequestMark)
        sections = [
            HEADER,
            "\n".join(f"export const {k} = {json.dumps(v)};" for k, v in constants.items()),
            f"export type ToKernel = {self.spell(protocol.ToKernel)};",
            f"export type FromKernel = {self.spell(protocol.FromKernel)};",
            interface("ICalls", "What a page can ask of the kernel.", calls),
            *(text for _, text in sorted(self._interfaces.items())),
        ]
        return "\n\n".join(sections) + "\n"

    def spell(self, hint: Any) -> str:
        origin, args = get_origin(hint), get_args(hint)
        if hint in (Any, object):
            return "unknown"
        if hint in SCALARS:
            return SCALARS[hint]
        if origin is Literal:
            return " | ".join(map(json.dumps, args))
        if origin in (Union, UnionType):
            return " | ".join(map(self.spell, args))
        if origin is list or (origin is tuple and args[-1] is ...):
            item = self.spell(args[0])
            return f"({item})[]" if " | " in item else f"{item}[]"
        if origin is tuple:
            return f"[{', '.join(map(self.spell, args))}]"
        if origin is dict and args[0] is str:
            return f"Record<string, {self.spell(args[1])}>"
        if dataclasses.is_dataclass(hint) or is_typeddict(hint):
            return self._declare(hint)
        raise TypeError(f"{hint} cannot be sent to a page.")

    def _declare(self, cls: type) -> str:
        name = f"I{cls.__name__}"
        if name in self._classes:
            assert self._classes[name] is cls, f"Two classes are named {cls.__name__}."
            return name
        self._classes[name] = cls
        hints, docs = get_type_hints(cls), docstrings(cls)
        keys = hints if is_typeddict(cls) else [field.name for field in dataclasses.fields(cls)]
        members = [f"{comment(docs.get(key))}{key}: {self.spell(hints[key])};" for key in keys]
        self._interfaces[name] = interface(name, docs[""], members)
        return name

    def _call(self, name: str, handler: registry.CallHandler) -> str:
        params = "; ".join(
            f"{key}{'' if default is ... else '?'}: {self.spell(hint)}"
            for key, (hint, default) in handler.parameters.items()
        )
        params = f"{{ {params} }}" if params else "Record<string, never>"
        result = get_type_hints(handler.function)["return"]
        result = "void" if result is NoneType else self.spell(result)
        return f"{comment(handler.function.__doc__)}{name}(params: {params}): {result};"


def docstrings(cls: type) -> dict[str, str | None]:
    """The docstring of each field of a class, and under "" that of the class."""
    docs = {}
    for each in reversed(cls.__mro__):
        if each.__module__.startswith("jupyter_skills"):
            [definition] = ast.parse(textwrap.dedent(inspect.getsource(each))).body
            docs[""] = ast.get_docstring(definition)
            for pair in itertools.pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(key)), ast.Expr(ast.Constant(str(doc))):
                        docs[key] = doc
    return docs


def interface(name: str, doc: str | None, members: list[str]) -> str:
    body = textwrap.indent("\n".join(members), "  ")
    return f"{comment(doc)}export interface {name} {{\n{body}\n}}"


def comment(doc: str | None) -> str:
    """The first paragraph of a docstring."""
    summary = " ".join((doc or "").split("\n\n")[0].split()).replace("*/", "*\\/")
    return f"/** {summary} */\n" if summary else ""


if __name__ == "__main__":
    TARGET.write_text(TypeScriptModule().text(), encoding="utf-8")
