"""SKILL.md files as authors write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.skill.parser import parse

HOME = SkillLocation(
    "project", "/skills/project/tide", "skills/tide", "tide", "SKILL.md", files=None
)
CLEAN = "---\nname: tide\ndescription: Reads tide tables.\n---\nBody.\n"


def read(text):
    return parse(text if isinstance(text, bytes) else text.encode(), HOME)


def described(value):
    return read(CLEAN.replace(" Reads tide tables.", value))


def with_fields(lines):
    return read(CLEAN.replace("---\nBody", f"{lines}\n---\nBody"))


def found(skill):
    return [(problem.line, problem.severity, problem.code) for problem in skill.problems]


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        (CLEAN, []),
        (CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("---", "---  "), []),
        ("\ufeff" + CLEAN, [(1, "warning", "byte-order-mark")]),
        ("\n \n" + CLEAN, [(1, "warning", "leading-blank")]),
    ],
)
def test_the_way_a_file_is_saved_does_not_alter_the_skill(text, problems):
    skill = read(text)
    assert (skill.name, skill.description, skill.body) == ("tide", "Reads tide tables.", "Body.\n")
    assert found(skill) == problems
    assert all("Stock Deep Agents" in problem.message for problem in skill.problems)


def test_a_file_may_end_at_the_closing_fence():
    skill = read(CLEAN.removesuffix("\nBody.\n"))
    assert skill.body == ""
    assert found(skill) == [(4, "warning", "no-final-newline")]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Reads tides. Use for: harbours", "Reads tides. Use for: harbours"),
        (" It's for: gauge #4", "It's for: gauge #4"),
        (" Use when:", "Use when:"),
        (" Reads tides.\n  Use for: harbours", "Reads tides. Use for: harbours"),
        ("\n  Reads tides. Use for: harbours", "Reads tides. Use for: harbours"),
        (" [beta] Reads tides", "[beta] Reads tides"),
        (' "Tides" and more', '"Tides" and more'),
        (" `tide` tables", "`tide` tables"),
        (" **Reads** tides", "**Reads** tides"),
    ],
)
def test_prose_without_quotes_is_read_whole(typed, meant):
    skill = described(typed)
    assert skill.description == meant
    assert found(skill) == [(3, "warning", "unquoted-value")]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Reads tides --- high and low.", "Reads tides --- high and low."),
        (" >\n  Reads\n  tides: all.", "Reads tides: all."),
        (" |\n  Reads\n  ---\n  tides.", "Reads\n---\ntides."),
        (" Reads\n  tides.", "Reads tides."),
        (' "Gauge #4: daily"  # a comment', "Gauge #4: daily"),
        (" Reads C# files", "Reads C# files"),
    ],
)
def test_every_form_of_yaml_text_is_read(typed, meant):
    skill = described(typed)
    assert (skill.description, skill.problems) == (meant, ())


def test_what_a_comment_takes_from_the_description_is_shown():
    skill = described(" 潮汐 Reads gauge #4 daily.")
    assert found(skill) == [(3, "warning", "comment-in-value")]
    assert "'#4 daily.' is lost" in skill.problems[0].message


def test_metadata_stays_as_typed():
    skill = with_fields("metadata:\n  version: 1.10\n  draft: no\n  updated: 2026-02-30\n  n: 3")
    assert skill.metadata == {"version": "1.10", "draft": "no", "updated": "2026-02-30", "n": "3"}
    assert found(skill) == [
        (5, "note", "altered-value"),
        (6, "note", "altered-value"),
        (7, "warning", "invalid-value"),
    ]


def test_a_colon_under_metadata_spoils_only_its_own_value():
    skill = with_fields("metadata:\n  hint: see: this\n  coast: north")
    assert skill.metadata == {"hint": "see: this", "coast": "north"}
    assert found(skill) == [(5, "warning", "unquoted-value")]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" {coast: north}", {"coast": "north"}),
        ("\n  ports: [a, {b: c}]", {"ports": ["a", {"b": "c"}]}),
    ],
)
def test_metadata_keeps_its_structure(typed, meant):
    skill = with_fields(f"metadata:{typed}")
    assert skill.metadata == meant
    assert [p.severity for p in skill.problems] == ["note"]


def test_keys_with_no_value_are_absent():
    skill = with_fields("license:\ncompatibility:\nmetadata:\nallowed-tools:")
    assert (skill.license, skill.compatibility, skill.metadata) == (None, None, {})
    assert (skill.allowed_tools, skill.problems) == ((), ())


@pytest.mark.parametrize(
    "typed", [" Read Grep", " Read, Grep", " [Read, Grep]", "\n- Read\n- Grep"]
)
def test_tools_in_any_form(typed):
    skill = with_fields(f"allowed-tools:{typed}")
    assert skill.allowed_tools == ("Read", "Grep")
    assert found(skill) == [(4, "note", "tools-list")] * ("[" in typed)


def test_a_tool_keeps_its_parentheses():
    skill = with_fields("allowed-tools: Bash(tide show *) Read")
    assert skill.allowed_tools == ("Bash(tide show *)", "Read")
    assert found(skill) == [(4, "warning", "tools-split")]


def test_an_unknown_key_is_kept():
    skill = with_fields("disable-model-invocation: true\nlicence: MIT")
    assert skill.extra == {"disable-model-invocation": "true", "licence": "MIT"}
    assert found(skill) == [(4, "note", "unknown-key"), (5, "warning", "unknown-key")]


@pytest.mark.parametrize(
    ("typed", "meant", "severity"),
    [
        ("licence", "license", "warning"),
        ("disable-model-invokation", "disable-model-invocation", "warning"),
        ("disableModelInvocation", "disable-model-invocation", "warning"),
        ("when-to-use", "when_to_use", "warning"),
        ("allowed_tools", "allowed-tools", "warning"),
        ("user_invocable", "user-invocable", "note"),
        ("disallowed-tools", None, "note"),
        ("version", None, "note"),
    ],
)
def test_a_mistyped_key_names_the_one_that_was_meant(typed, meant, severity):
    skill = with_fields(f"{typed}: true")
    [problem] = skill.problems
    assert problem.message.partition("Did you mean ")[2] == (f"{meant!r}?" if meant else "")
    assert (problem.severity, skill.model_invocable) == (severity, True)


@pytest.mark.parametrize(
    ("typed", "invocable"),
    [("true", False), ("'True'", False), ("yes", False), ("false", True), ("", True)],
)
def test_a_skill_can_be_kept_from_the_model(typed, invocable):
    skill = with_fields(f"disable-model-invocation: {typed}")
    assert (skill.model_invocable, found(skill)) == (invocable, [(4, "note", "unknown-key")])


def test_a_doubtful_value_keeps_the_skill_from_the_model():
    skill = with_fields("disable-model-invocation: ture")
    assert not skill.model_invocable
    assert (4, "warning", "wrong-type") in found(skill)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" At sea. Say: ebb", "At sea. Say: ebb"),
        (" >\n  At\n  sea.", "At sea."),
        ("\n  - At sea\n  - In port", "At sea; In port"),
        ("", None),
    ],
)
def test_when_to_use(typed, meant):
    assert with_fields(f"when_to_use:{typed}").when_to_use == meant


@pytest.mark.parametrize(
    ("line", "name", "code"),
    [
        ("name: Tide", "Tide", "name-format"),
        ("name: tides", "tides", "name-mismatch"),
        ("name:", "tide", "missing-name"),
    ],
)
def test_a_doubtful_name_loads(line, name, code):
    skill = read(CLEAN.replace("name: tide", line))
    assert (skill.name, found(skill)) == (name, [(2, "warning", code)])


def test_a_long_description_is_kept_whole():
    skill = described(" " + "x" * 1025)
    assert (len(skill.description), found(skill)) == (1025, [(3, "warning", "too-long")])


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "line", "code", "cause"),
    [
        (CLEAN.replace(" Reads tide tables.", ""), 3, "missing-description", "no description"),
        (CLEAN.replace("description", "descripton"), 1, "missing-description", "by `descripton`"),
        (CLEAN.replace("tables", "tablés").encode("cp1252"), 3, "encoding", "encoding"),
        (CLEAN.encode("utf-16"), 1, "encoding", "encoding"),
        (CLEAN.encode("utf-16-le"), 1, "encoding", "encoding"),
        ("Body.\n", 1, "no-frontmatter", "no frontmatter"),
        ("", 1, "no-frontmatter", "no frontmatter"),
        ("\n---\nname: tide\n", 2, "unclosed-frontmatter", "never closed"),
        ("---\n---\n", 2, "yaml-syntax", "no fields"),
        (CLEAN.replace("Reads", '"Reads'), 3, "yaml-syntax", "not YAML"),
        (CLEAN.replace("Reads", "\x07"), 3, "yaml-syntax", "control characters"),
        (f"---\n{BOMB}---\n", 13, "limit", "20,000 values"),
        (f"---\na: {'[' * 50_000}\n---\n", 2, "limit", "32 levels"),
        (f"---\na: {'x' * 200_000}\n---\n", 1, "limit", "131,072 characters"),
    ],
    ids=range(14),
)
def test_what_cannot_load_says_why_and_where(text, line, code, cause):
    skill = read(text)
    assert isinstance(skill, BrokenSkill)
    assert found(skill) == [(line, "error", code)]
    assert cause in skill.problems[0].message


PIECES = [*"\n\n\n :#-'\"[]{}&*!|>?%\t\r\x85\u2028", "  ", ": ", "---", "a", "<<", "=", "0x", "1_"]
PIECES += ["\nname: ", "\ndescription: ", "\nmetadata:\n  ", "\nallowed-tools: ", "2026-13-01"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_no_frontmatter_makes_the_parser_raise(pieces):
    skill = read(f"---\ndescription: x{''.join(pieces)}\n---\n")
    errors = [problem for problem in skill.problems if problem.severity == "error"]
    assert isinstance(skill, Skill) == (not errors)
