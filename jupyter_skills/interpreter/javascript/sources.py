"""The JavaScript that stands in for what is not JavaScript: JSON files and Python skills."""

import json

from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.errors import SkillSyntaxError
from jupyter_skills.interpreter.resolver import Module
from jupyter_skills.skill.json_text import load_json


def json_module(module: Module) -> str:
    """Export a JSON file's value as the default, and the keys of an object by name."""
    try:
        value = load_json(module.source, module.path)
        json.dumps(value, allow_nan=False)
    except SkillError as error:
        raise SkillSyntaxError(error.message, path=error.path, line=error.line) from None
    except ValueError:
        message = "This is not JSON, which has no NaN or Infinity. Write null."
        raise SkillSyntaxError(message, path=module.path) from None
    keys = value if isinstance(value, dict) and len(value) <= 1000 else ()
    named = {key: f"data[{json.dumps(key)}]" for key in keys if key.isidentifier()}
    data = f"const data = JSON.parse({json.dumps(module.source)});"
    return data + _module({**named, "default": "data"})


def python_module(spec: str, described: str) -> str:
    """Export a Python skill's constants, and async functions that ask the host to call its own."""
    exports = json.loads(described)
    call = "{{ {0}: (...args) => __skills.python({1}, {0}, args) }}[{0}]"
    calls = {name: call.format(json.dumps(name), json.dumps(spec)) for name in exports["functions"]}
    data = {name: f"__skills.decode({json.dumps(v)})" for name, v in exports["constants"].items()}
    return _module(calls | data)


def _module(values: dict[str, str]) -> str:
    return "".join(
        f"const _{number} = {value}; export {{ _{number} as {json.dumps(name)} }};"
        for number, (name, value) in enumerate(values.items())
    )
