"""Assertions that code grades, and what a model that grades is shown and may reply."""

import io
import json
import zipfile

import pytest
from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from jupyter_skills.evals.grading.documents import text_of
from jupyter_skills.testing import call
from tests.support import write
from tests.support.agent import write_file
from tests.support.evals import TIDE, evaluate, verb
from tests.support.provider import serving

CHECKS = """\
import os, re

def has_rows(files):
    return len(files["out/tides.csv"].read_text().splitlines()) == 2, "Counted."

def only_asserts(answer, steps):
    print("This is no verdict.")
    assert steps[0]["tool"] == "write_file"

def finds_nothing(answer):
    return re.search("absent", answer)

def is_confined():
    return "EVAL_SECRET" not in os.environ

def is_broken(answer):
    return undefined
"""


def graded(ws, assertions, agent=lambda *_: "At six.", **others):
    write(ws.root, {"shared/tide/evals/checks.py": CHECKS})
    entries = [{"prompt": "When?", "assertions": assertions}]
    return evaluate(ws, entries, agent, **others).results.cases[0].runs[0]


def workbook():
    book, data = Workbook(), io.BytesIO()
    book.active.append(["Brest", 6.5, "=B1*2"])
    book.save(data)
    return data.getvalue()


def pdf():
    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, content, data = PdfWriter(), StreamObject(), io.BytesIO()
    content.set_data(b"BT /F1 12 Tf 10 50 Td (High tide) Tj ET")
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    writer.add_blank_page(100, 100).update(named(Resources=named(Font=named(F1=font))))
    writer.pages[0].replace_contents(content)
    writer.write(data)
    return data.getvalue()


def archive(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(name, text)
    return data.getvalue()


def test_code_grades_without_a_model_and_python_runs_in_the_sandbox(ws, monkeypatch):
    monkeypatch.setenv("EVAL_SECRET", "1")
    verdicts = [
        ({"contains": "It says"}, True),
        ({"contains": "it says"}, False),
        ({"regex": r"(?i)^it \w+:"}, True),
        ({"file": "*.csv"}, True),
        ({"file": "ides.csv"}, False),
        ({"contains": "6.5", "file": "tides.csv"}, True),
        ({"contains": "6.5", "file": "other.csv"}, False),
        ({"python": "evals/checks.py:has_rows"}, True),
        ({"python": "evals/checks.py:only_asserts"}, True),
        ({"python": "evals/checks.py:finds_nothing"}, False),
        ({"python": "evals/checks.py:is_confined"}, True),
    ]
    made = write_file("/sandbox/out/tides.csv", "port,m\nBrest,6.5\n")
    run = graded(ws, [each for each, _ in verdicts], lambda *_: made, grader=None)
    assert run.error is None
    assert [(grade.passed, grade.by) for grade in run.grades] == [(v, "code") for _, v in verdicts]


def test_a_broken_check_leaves_the_run_ungraded(ws):
    run = graded(ws, [{"python": "evals/checks.py:is_broken"}])
    assert (run.status, run.grades) == ("ungraded", ())
    assert "name 'undefined' is not defined" in run.error


@pytest.mark.parametrize(
    "reply",
    [
        'See [1] and {this}. ```json\n[{"passed": true, "evidence": "Six."}]\n``` That is [all].',
        '{"verdicts": [{"passed": true, "evidence": "Six."}]}',
        call("verdicts", verdicts=[{"passed": True, "evidence": "Six."}]),
    ],
)
def test_a_verdict_is_found_however_the_grader_gives_it(ws, reply):
    [grade] = graded(ws, ["Says six"], grader=reply).grades
    assert (grade.passed, grade.evidence, grade.by) == (True, "Six.", "model")


@pytest.mark.parametrize("has_structured_output", [True, False])
def test_the_grader_asks_for_structured_output(ws, monkeypatch, has_structured_output):
    write(ws.root, {"shared/tide/evals/evals.json": '[{"prompt": "a", "assertions": ["b"]}]'})
    verdict = '{"verdicts": [{"passed": true, "evidence": ""}]}'

    def reply(body):
        return (400, "No.") if "response_format" in body and not has_structured_output else verdict

    with serving(monkeypatch) as server:
        ws.model = {"name": "openai:qwen3", "base_url": server.url}
        server.replies += [reply] * 6
        results = verb(ws, "eval tide --jobs 1").results
    assert results.statuses == {"finished": 2}
    schema = server.bodies[1]["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["verdicts"]
    assert results.total.with_skill.tokens == 107


def test_the_grader_is_shown_a_workbook_that_a_run_made(ws, root):
    write(root, {"shared/tide/blank.xlsx": workbook()})
    copy = call("execute", command="cp /skills/shared/tide/blank.xlsx out.xlsx")
    graded(ws, ["Has Brest"], lambda _, system: copy if TIDE in system else "No.")
    records = [m[-1].text for m in ws.model.requests if m[0].text.startswith("You grade")]
    shown = [json.loads(record)["files"] for record in records]
    assert {"out.xlsx": "[Sheet Sheet]\nA1: Brest | B1: 6.5 | C1: =B1*2\n"} in shown


def test_documents_give_their_text_or_say_why_not():
    word = '<d xmlns:w="w"><w:p><w:t>High </w:t><w:t>tide</w:t></w:p></d>'
    assert text_of("a.pdf", pdf(), 100) == "[Page 1 of 1]\nHigh tide\n"
    assert text_of("a.docx", archive("word/document.xml", word), 100) == "[document]\nHigh tide\n"
    assert text_of("a.txt", b"abcdef", 3) == "abc\n(The rest is left out.)"
    assert text_of("a.png", b"\x89PNG\0", 100) == "(5 bytes, not text)"
    assert "not a readable .xlsx file" in text_of("a.xlsx", b"Brest", 100)
    assert "past the limit" in text_of("a.docx", archive("word/document.xml", " " * 2**25), 100)
