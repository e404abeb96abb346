"""The file tools, through the gate."""

import pytest

from jupyter_skills import SkillError
from jupyter_skills.testing import call
from tests.support import make_skill, manifest, write
from tests.support.agent import NOTE, configure, furnish, play, use, write_file

AGENTS = ["main", "general-purpose", "reviewer"]


@pytest.fixture(autouse=True)
def _furnished(root):
    furnish(root)


def results(ws, *calls, agent="main"):
    return [(step.state, step.text) for step in play(ws, list(calls), agent=agent).steps[:-1]]


def test_ls_glob_and_grep_work_from_the_top_down(ws):
    found = results(
        ws,
        call("ls", path="/"),
        call("ls", path="/skills"),
        call("ls", path="/skills/shared/tide/"),
        call("ls", path="/memory"),
        call("glob", pattern="**/SKILL.md", path="/skills"),
        call("glob", pattern="/skills/shared/**/*.ts"),
        call("glob", pattern="/skills/shared/**/*.ts", path="/skills"),
        call("grep", pattern="Cork", path="/skills", output_mode="content"),
        call("grep", pattern="Cork", path="/skills/shared/tide/references/ports.md"),
        call("grep", pattern="UTC"),
        call("grep", pattern="moon", glob="*.ts"),
    )
    tide = "/skills/shared/tide"
    assert [text for _, text in found] == [
        str(["/memory/", "/skills/"]),
        str(["/skills/personal/", "/skills/shared/"]),
        str([f"{tide}/SKILL.md", f"{tide}/index.ts", f"{tide}/references/"]),
        str(["/memory/AGENTS.md"]),
        str(["/skills/personal/notes/SKILL.md", f"{tide}/SKILL.md"]),
        str([f"{tide}/index.ts"]),
        str([f"{tide}/index.ts"]),
        f"{tide}/references/ports.md:\n  2: Cork",
        f"{tide}/references/ports.md",
        "/memory/AGENTS.md",
        "No matches found",
    ]


def test_an_unknown_path_under_the_mounts_is_an_error_and_any_other_is_scratch(ws, root):
    before = sorted(root.glob("[!.]*/**/*"))
    trace = play(
        ws,
        [
            write_file("/skills/personl/x/SKILL.md"),
            write_file("/skills/x.md"),
            write_file("/memory/other.md"),
            call("ls", path="/skills/shared/nothing"),
            call("read_file", file_path="/memory/skills.yaml"),
            call("delete", file_path="/skills"),
            write_file("/draft.md"),
        ],
    )
    assert [step.state for step in trace.steps[:-1]] == [*["error"] * 5, "denied", "done"]
    assert "Did you mean 'personal'?" in trace.steps[0].text
    assert trace.files == {"/draft.md": b"Hello.\n"}
    assert sorted(root.glob("[!.]*/**/*")) == before
    assert play(ws).files == {}


@pytest.mark.parametrize("agent", AGENTS)
def test_no_agent_changes_a_denied_source(ws, root, agent):
    ports = "/skills/shared/tide/references/ports.md"
    found = results(
        ws,
        write_file("/skills/shared/.x/SKILL.md"),
        call("edit_file", file_path=ports, old_string="Cork", new_string="Oban"),
        call("delete", file_path="/skills/shared/tide"),
        agent=agent,
    )
    assert all(state == "denied" and "rule 1" in text for state, text in found), found
    assert ws.read(ports) == "Brest\nCork\n"
    assert ws.history() == []


@pytest.mark.parametrize("agent", AGENTS)
def test_what_is_denied_for_reading_is_not_listed_loaded_searched_or_imported(ws, root, agent):
    ws.load("tide")
    configure(root, hidden=["/skills/shared/tide/**", "/memory/**"])
    listed, globbed, searched, read, edited, imported = results(
        ws,
        call("ls", path="/skills/shared"),
        call("glob", pattern="**/*"),
        call("grep", pattern="moon"),
        call("read_file", file_path="/skills/shared/tide/SKILL.md"),
        call("edit_file", file_path="/memory/AGENTS.md", old_string="UTC", new_string="CET"),
        call("eval", code='await import("@/skills/tide")'),
        agent=agent,
    )
    assert all("tide" not in text for _, text in (listed, globbed, searched))
    assert (read[0], edited[0], imported[0]) == ("denied", "denied", "error")
    prompt = str(ws.agents.capture(agent).system)
    assert not any(word in prompt for word in ("tide", "moon", "UTC"))


def test_a_custom_subagent_reaches_only_the_skills_that_it_names(ws):
    listed, searched, read, wrote = results(
        ws,
        call("ls", path="/skills"),
        call("grep", pattern="brief"),
        call("read_file", file_path="/skills/personal/notes/SKILL.md"),
        write_file(),
        agent="reviewer",
    )
    assert (listed[1], searched[1]) == ("['/skills/shared/']", "No matches found")
    assert read[0] == wrote[0] == "denied"
    assert "names /skills/shared in skills.yaml" in read[1]


def test_changes_are_in_the_history_under_the_agents_name(ws):
    use(ws, "write_file", agent="clerk", file_path=NOTE, content="One\n")
    use(ws, "delete", file_path=NOTE)
    changes = [(change.action, str(change.actor)) for change in ws.history()]
    assert changes == [("delete", "ada's agent main"), ("write", "ada's agent clerk")]


def test_an_edit_keeps_line_ends_and_a_byte_order_mark(ws, root):
    write(root, {"personal/notes/note.md": b"\xef\xbb\xbfone\r\ntwo\r\nthree"})
    use(ws, "edit_file", file_path=NOTE, old_string="one\ntwo", new_string="1\n2\n2.5")
    assert (root / "personal/notes/note.md").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n2.5\r\nthree"


def test_binary_files_are_shown_as_media_or_refused_and_never_searched(ws, root):
    write(root / "personal/notes", {"a.png": b"\x89PNG\xff moon", "b.dat": b"\xff moon"})
    image, data, searched = results(
        ws,
        call("read_file", file_path="/skills/personal/notes/a.png"),
        call("read_file", file_path="/skills/personal/notes/b.dat"),
        call("grep", pattern="moon", path="/skills/personal"),
    )
    assert image[0] == "done"
    assert data[0] == "error"
    assert "not UTF-8" in data[1]
    assert searched[1] == "No matches found"


def test_a_store_serves_as_a_folder_does(ws, root, store):
    configure(root, personal=f"{{store: {store}}}")
    assert use(ws, "ls", path="/skills/personal").state == "done"
    path = "/skills/personal/memo/SKILL.md"
    edit = call("edit_file", file_path=path, old_string="Body", new_string="Soul")
    trace = play(ws, write_file(path, manifest("memo")), edit, call("grep", pattern="Soul"))
    assert trace.steps[2].text == path
    assert ws.skills["memo"].body.strip() == "Soul."


class TestTrust:
    """Python that an agent wrote runs outside the sandbox only once a person has seen it."""

    @pytest.fixture
    def rate(self, ws, root):
        files = {
            "main.py": "from .rate import RATE\ndef rate(): return RATE",
            "rate.py": "RATE = 1",
        }
        make_skill(root / "personal", "sums", files, entrypoint="main.py")
        rate = ws.import_skill("sums").rate
        assert rate() == 1
        return rate

    def expect_trust_to_be_needed(self, ws, name, action):
        with pytest.raises(SkillError, match=f"%skills trust {name}"):
            action()
        ws.close()  # the mark outlasts the process
        with pytest.raises(SkillError, match=f"%skills trust {name}"):
            ws.import_skill(name)
        ws.trust.accept(ws.trust.review(ws.skills[name].path))
        assert ws.import_skill(name).rate() == 2

    def test_a_changed_sibling(self, ws, rate):
        play(ws, write_file("/skills/personal/sums/rate.py", "RATE = 2"))
        self.expect_trust_to_be_needed(ws, "sums", rate)

    def test_a_changed_entrypoint(self, ws, root, rate):
        write(root, {"personal/sums/other.py": "def rate(): return 2"})
        path = "/skills/personal/sums/SKILL.md"
        use(ws, "edit_file", file_path=path, old_string="main.py", new_string="other.py")
        self.expect_trust_to_be_needed(ws, "sums", rate)

    def test_a_new_skill_that_shadows_an_imported_one(self, ws, root):
        make_skill(root / "shared", "fees", {"m.py": "def rate(): return 1"}, entrypoint="m.py")
        rate = ws.import_skill("fees").rate
        skill = write_file("/skills/personal/fees/SKILL.md", manifest("fees", entrypoint="m.py"))
        play(ws, [skill, write_file("/skills/personal/fees/m.py", "def rate(): return 2")])
        self.expect_trust_to_be_needed(ws, "fees", rate)

    def test_an_approved_write_needs_no_trust(self, ws, root, rate):
        configure(root, mode="interrupt")
        trace = play(ws, write_file("/skills/personal/sums/rate.py", "RATE = 2"))
        ws.approve(*trace.requests)
        assert rate() == 2
