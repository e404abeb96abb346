"""What the tests of evals share: a model whose choices follow from what it is sent."""

import json
import shlex
from itertools import repeat

from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.testing import ScriptedModel, call
from tests.support import REPOSITORY, write

TIDE = "/skills/shared/tide/SKILL.md"
NOTES = "/skills/personal/notes/SKILL.md"
KERNEL_MODEL = f"""
import sys, threading
sys.path.append({str(REPOSITORY)!r})
from jupyter_skills import current_workspace
from tests.support.evals import TIDE, model, read
calls, free = [], threading.Event()
free.set()
def agent(prompt, system):
    calls.append(prompt)
    if prompt == 'hail':
        free.wait()
    return read(TIDE) if f' {{prompt}}' in system else "No."
current_workspace().model = model(agent, proposer='{{"description": "Use for ebb and flood."}}')
"""
"""A cell that gives a kernel a model, which takes `tide` for a word of its description."""


def verb(ws, line):
    """Run a verb, and return its result."""
    args = VerbParser("skills", verbs).parse_verb(shlex.split(line))
    return args.run(ws, args)


def model(agent, reply=None, **others):
    """`agent` makes each first reply from the prompt and the system prompt, or `reply` all."""

    def answer(messages):
        if messages[-1].type == "tool":
            return f"It says: {messages[-1].text}"
        return agent(messages[-1].text, messages[0].text)

    scripts = {"main": reply or answer, "grader": look_for_words, **others}
    return ScriptedModel({name: repeat(each) for name, each in scripts.items()})


def evaluate(ws, entries, agent, options="", **others):
    """Evaluate `tide` on these entries."""
    text = entries if isinstance(entries, str) else json.dumps(entries)
    write(ws.root, {"shared/tide/evals/evals.json": text})
    ws.model = model(agent, **others)
    return verb(ws, f"eval tide {options}")


def look_for_words(messages):
    """A grader for which an assertion holds if the answer has its last word."""
    record = json.loads(messages[-1].text)
    passed = (text.split()[-1] in record["answer"] for text in record["assertions"])
    return json.dumps([{"passed": each, "evidence": "<i>Seen.</i>"} for each in passed])


def read(path):
    return call("read_file", file_path=path)


def read_tide_if_listed(prompt, system):
    return read(TIDE) if TIDE in system else "I do not know."


def queries(**should_trigger):
    return [{"query": text, "should_trigger": should} for text, should in should_trigger.items()]


def cases(*prompts):
    """Cases whose answer must name the moon, as the text of `tide` does."""
    return [{"prompt": prompt, "assertions": [{"contains": "moon"}]} for prompt in prompts]
