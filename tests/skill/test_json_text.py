"""JSON as people paste it."""

import pytest

from jupyter_skills.errors import SkillError
from jupyter_skills.skill.json_text import load_json


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("```json\n[]\n```\n", 1, "Markdown code fence"),
        ("[]\n```\n", 2, "Markdown code fence"),
        ('{\n  // why\n  "a": 1\n}', 2, "no comments"),
        ('{\n  "a": 1 /* why */\n}', 2, "no comments"),
        ("[\n  1,\n]", 2, "comma follows the last"),
        ('{"a": 1,\n\n}', 1, "comma follows the last"),
        ("{'a': 1}", 1, "double quotes"),
        ("{“a”: 1}", 1, "curly"),
        ('{"a": True}', 1, "Python's spelling"),
        ("{\na: 1}", 2, "no quotes"),
        ('["C:\\Users"]', 1, "backslash"),
        ('["one\ntwo"]', 1, "line break"),
        ('{"a": [1\n\n', 1, "ends too early"),
        ("Here it is!\n[]", 1, "other text comes before"),
        ("[\n<<<<<<< HEAD\n1]", 2, "merge conflict"),
        (" \n", 1, "empty"),
        ('["a"\n"b"]', 2, "expecting ',' delimiter"),
        ("[" * 100_000, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_cause_is_named(text, line, cause):
    with pytest.raises(SkillError, match=cause) as raised:
        load_json(text, "a.json")
    assert (raised.value.path, raised.value.line) == ("a.json", line)


def test_what_looks_like_a_mistake_inside_a_string_is_text():
    assert load_json('{"a": "// ```,]"}', "a.json") == {"a": "// ```,]"}
