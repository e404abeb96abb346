import pytest

from jupyter_skills import SkillError, Workspace
from tests.support import make_skill, write

FULL = """\
org: acme
sources:
  shared: {path: skills/shared}
  personal: {store: sqlite, scope: user}
memory: [AGENTS.md]
permissions:
  - {operations: [write], paths: ["/skills/shared/**"], mode: deny}
  - operations: [write]
    paths: ["/skills/personal/**"]
    mode: interrupt
subagents:
  - name: reviewer
    description: Reviews reports.
    system_prompt: Check every figure.
    skills: [/skills/shared/]
model: anthropic:claude-sonnet-4-6
sandbox: {provider: local, network: false, timeout: 60}
"""


@pytest.mark.parametrize(
    "text", [FULL, "\ufeff" + FULL, FULL.replace("\n", "\r\n"), "---\n" + FULL]
)
def test_every_key_is_read(ws, root, text):
    write(root, {"skills.yaml": text})
    config = ws.config
    assert (config.org, list(config.sources)) == ("acme", ["shared", "personal"])
    assert [rule.mode for rule in config.permissions] == ["deny", "interrupt"]
    assert config.subagents[0].skills == ("/skills/shared/",)
    assert (config.sandbox.network, config.sandbox.timeout) == (False, 60)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "sources:\npermissions:\n"])
def test_an_empty_file_gives_the_defaults(ws, root, text):
    write(root, {"skills.yaml": text, "AGENTS.md": ""})
    assert (list(ws.config.sources), ws.config.memory) == (["project"], ("AGENTS.md",))


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("permissions:", "permisions:", 6, "Did you mean 'permissions'"),
        ("scope: user", "scop: user", 4, "Did you mean 'scope'"),
        ("scope: user", "scope: users", 4, "Did you mean 'user'"),
        ("mode: deny", "mode: Deny", 7, "Did you mean 'deny'"),
        ("mode: interrupt", "mode:", 10, "`mode` takes"),
        ("- operations: [write]", "- operations: [read]", 10, "Reading cannot wait"),
        ("- operations: [write]", "- operations: write", 8, "must be a list"),
        ("personal/**", "personal/", 9, "Write '/skills/personal/**'"),
        ("personal/**", "personal", 9, "Write '/skills/personal/**'"),
        ("personal/**", "personal/*", 9, "Write '/skills/personal/**'"),
        ("personal/**", "personal/tide", 9, "Write '/skills/personal/tide/**'"),
        ("shared/**", "shared/tide/scripts", 7, "names a folder"),
        ("personal/**", "persnal/**", 9, "Did you mean 'personal'"),
        ("/skills/personal/**", "/skill/personal/**", 9, "Did you mean 'skills'"),
        ("/skills/personal/**", "skills/personal/**", 9, "from the root"),
        ("store: sqlite", "store: sqllite", 4, "Did you mean 'sqlite'"),
        ("store: sqlite", "store: 'postgresql://u:s3cret@db/x'", 4, "`$NAME`"),
        ("store: sqlite", "store: sqlite, path: x", 4, "either a `path` or a `store`"),
        ("  personal:", "  Shared:", 3, "letter case"),
        ("  personal:", "  shared:", 4, "given twice"),
        ("    description: Reviews reports.\n", "", 12, "`description` is missing"),
        ("[/skills/shared/]", "[/skills/share/]", 15, "Did you mean 'shared'"),
        ("timeout: 60", "timeout: soon", 17, "must be a number"),
        ("timeout: 60", "timeout: -1", 17, "above 0"),
        ("provider: local", "provider: bubblewarp", 17, "Did you mean 'bubblewrap'"),
        ("[AGENTS.md]", "[AGENTS.md, ../AGENTS.md]", 5, "Two files"),
        ("[AGENTS.md]", "[AGENTS.md", 5, "cannot be read as YAML"),
        (FULL, "- a", 1, "must be a mapping"),
        ("    mode:", "\tmode:", 10, "with a tab"),
        ("org: ", "org:\xa0", 1, "no-break"),
        ("memory: ", "memory：", 5, "full-width colon"),
    ],
    ids=range(31),
)
def test_a_mistake_is_an_error_with_its_line(root, right, wrong, line, message):
    make_skill(root / "skills/shared", "tide", {"scripts/a.py": ""})
    write(root, {"skills.yaml": FULL.replace(right, wrong)})
    with pytest.raises(SkillError) as caught:
        Workspace.open(root)
    assert str(caught.value).startswith(f"skills.yaml:{line}: ")
    assert message in str(caught.value)
    assert "s3cret" not in str(caught.value)


def test_a_slip_in_the_file_lifts_no_rule(ws, root):
    write(root, {"skills.yaml": FULL.replace("deny", "denied")})
    for _ in range(2):
        with pytest.raises(SkillError, match="denied"):
            ws.write("/skills/shared/x.md", "")
    write(root, {"skills.yaml": FULL})
    assert ws.can("write", "/skills/shared/x.md").rule.line == 7


def test_the_user_comes_from_the_environment(root, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_USER", "hub")
    assert Workspace(root).user == "ada"
    monkeypatch.delenv("JUPYTER_SKILLS_USER")
    assert Workspace(root).user == "hub"
