import pytest

from jupyter_skills.interpreter.syntax import IMPORTER, python_name, rewrite


def importer(spec, *names):
    skill = spec.removeprefix("@/skills/")
    if names == ("*",):
        return {"every": skill}
    return [f"{skill}.{name}" for name in names] or skill


@pytest.mark.parametrize(
    ("source", "bound"),
    [
        ("from @/skills/a-b import f, g as h  # why", {"f": "a-b.f", "h": "a-b.g"}),
        ("import @/skills/a-b as m, @/skills/3d-kit", {"m": "a-b", "_3d_kit": "3d-kit"}),
        ("if 1:\n\tfrom @/skills/a import (\n f,  # it's (f)\n g,\n)\n", {"f": "a.f", "g": "a.g"}),
        ("from @/skills/a \\\n  import f, \\\n g\r\n", {"f": "a.f", "g": "a.g"}),
        ("x = '#'; from @/skills/a import f; y = f", {"x": "#", "f": "a.f", "y": "a.f"}),
        ("if 1: import @/skills/潮汐", {"潮汐": "潮汐"}),
        ("from @/skills/a import *", {"every": "a"}),
        ("from @/skills/a import default as d, $x as x", {"d": "a.default", "x": "a.$x"}),
    ],
)
def test_statements(source, bound):
    variables = {IMPORTER: importer, "__builtins__": {"globals": globals}}
    exec(rewrite(source), variables)
    assert {name: value for name, value in variables.items() if name[:2] != "__"} == bound
    assert rewrite(source).count("\n") == source.count("\n")


@pytest.mark.parametrize(
    "source",
    [
        "'from @/skills/a import f'",
        'x = """\nfrom @/skills/a import f\n\\"""\nimport @/skills/a\n"""',
        "x = 'a\\\nimport @/skills/a\\\n'",
        "# note: from @/skills/a import f",
        "y = a @ b / skills\n@decorate\ndef f(): '@/skills/a'",
        "!echo a; import @/skills/a",
        "%load_skill @/skills/a",
        "from @/skills/a import",
        "from @/skills/a import (f g)",
    ],
)
def test_everything_else_is_left_alone(source):
    assert rewrite(source) == source


def test_python_names():
    assert [python_name(name) for name in ("a-b", "class", "2.x")] == ["a_b", "class_", "_2_x"]
