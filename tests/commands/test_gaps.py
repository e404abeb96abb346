"""A source that is down, damaged or renamed is never shown as empty, and text stays visible."""

import pytest

from jupyter_skills import SkillError
from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.testing import ScriptedModel
from tests.support import make_skill, manifest, write
from tests.support.agent import NOTE, configure, furnish, play, use, write_file
from tests.support.sidebar import Sidebar

STORE = "{store: sqlite, scope: user}"
NAMED = "'personal'"


def result_of(ws, line):
    args = VerbParser("skills", verbs).parse_verb(line.split())
    return args.run(ws, args)


@pytest.fixture
def stored(ws, root):
    furnish(root, personal=STORE)
    ws.write("/skills/personal/diary/SKILL.md", manifest("diary"))
    configure(root, personal=STORE, mode="interrupt")
    assert ws.write(NOTE, "Asked.").status == "pending"


def damage(ws):
    ws.close()
    (ws.root / ".jupyter-skills/store.sqlite").write_bytes(b"damaged" * 999)


def rename(ws):
    write(ws.root, {"skills.yaml": f"sources: {{shared: {{path: shared}}, mine: {STORE}}}"})


@pytest.fixture
def damaged(ws, stored):
    damage(ws)


OF_ALL = ["list", "pending", "history", "history diary", "resume", "check", "agents", "overlap"]


@pytest.mark.parametrize("line", [*OF_ALL, "match tides", "context"])
def test_an_answer_for_all_sources_names_a_damaged_one_and_fails(ws, cli, damaged, line):
    shown = cli(line, 1)
    assert shown.count("[source-unavailable]") == 1
    assert "No request is open" not in shown
    [problem] = [p for p in cli(f"{line} --json", 1)["problems"] if p["severity"] == "error"]
    assert NAMED in problem["message"]
    result = result_of(ws, line)
    assert NAMED in repr(result)
    assert "&#39;personal&#39;" in result._repr_html_()


@pytest.mark.parametrize(
    "line", ["show diary", "restore diary", "restore tide", "test", "reject 1"]
)
def test_not_found_names_a_damaged_source(cli, damaged, line):
    assert NAMED in cli(line, 1)


@pytest.mark.parametrize("line", ["show tide", "history /skills/shared/tide", "check tide"])
def test_an_answer_from_another_source_names_it_and_succeeds(cli, damaged, line):
    assert NAMED in cli(line)


def test_a_name_is_not_restored_while_its_last_act_may_be_unknown(ws, root, stored):
    write(root, {"skills.yaml": f"sources: {{shared: {{path: shared}}, personal: {STORE}}}"})
    ws.write("/skills/shared/tide/a.md", "A.")
    damage(ws)
    with pytest.raises(SkillError, match="not known"):
        ws.restore("tide")
    assert [problem.path for problem in ws.history().problems] == ["/skills/personal"]
    assert ws.restore("/skills/shared/tide").status == "applied"


@pytest.mark.parametrize("mishap", [damage, rename])
def test_a_paused_run_waits_for_its_source(ws, cli, stored, mishap):
    assert play(ws, write_file()).status == "paused"
    mishap(ws)
    assert "could not go on" in cli("resume", 1)
    assert len(ws.agents.paused.all()) == 1


@pytest.mark.parametrize("line", [*OF_ALL, "show diary", "restore diary"])
def test_a_renamed_source_is_named(ws, cli, stored, line):
    rename(ws)
    shown = cli(line, 1)
    assert f"name it {NAMED}" in shown
    assert "No request is open." not in shown


def test_a_database_that_is_down_is_not_an_empty_workspace(root, cli, postgres, postgres_server):
    write(root, {"skills.yaml": "sources: {personal: {store: $SKILLS_DB}}"})
    postgres_server.stop()
    try:
        shown = cli("list", 1) + cli("pending", 1)
    finally:
        postgres_server.start()
    assert shown.count(NAMED) == 2
    assert "No skills" not in shown


def test_an_agent_is_told_of_a_damaged_source_if_it_would_have_had_it(ws, damaged):
    for agent, is_told in {"main": True, "clerk": True, "reviewer": False}.items():
        model = ScriptedModel(["Done."])
        ws.agents.run("Go.", model=model, agent=agent)
        assert ("is unavailable" in model.requests[0][0].text) == is_told
    for tool, arguments, found in [
        ("ls", {"path": "/skills"}, "/skills/shared"),
        ("glob", {"pattern": "**/SKILL.md"}, "/skills/shared/tide"),
        ("grep", {"pattern": "Brest"}, "ports.md"),
    ]:
        reply = use(ws, tool, **arguments).text
        assert found in reply
        assert f"incomplete. The source {NAMED} is unavailable" in reply
    assert "is damaged" in use(ws, "ls", path="/skills/personal").text


def test_the_sidebar_and_a_cell_name_a_damaged_source(root, damaged, kernel):
    state = Sidebar(kernel.client, root).state
    assert any(NAMED in problem["message"] for problem in state["workspace"]["problems"])
    assert "&#39;personal&#39; is unavailable" in kernel.run("%skills show tide").html


def test_escape_codes_and_direction_marks_are_spelled_out(ws, root):
    make_skill(root / "skills", "tide", description='"x\\e[2J\\u202ey"')
    result = result_of(ws, "list")
    assert "x\\x1b[2J\\u202ey" in repr(result)
    assert "x\\x1b[2J\\u202ey" in result.html()
    assert SkillError("a\x1b[2J")._render_traceback_() == ["SkillError: a\\x1b[2J"]
