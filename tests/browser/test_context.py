"""The section Context."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
from tests.support import make_skill, write

CONFIG = "subagents: [{name: reviewer, description: Reviews., skills: [/skills/project/winds]}]\n"


def total(context):
    figure = context.get_by_role("row", name="In every request").get_by_role("cell")
    expect(figure).to_contain_text("≈")
    return int(re.sub(r"\D", "", figure.inner_text()))


def test_context_is_that_of_the_chosen_agent_as_it_is_now(lab, root):
    write(root, {"skills.yaml": CONFIG, "AGENTS.md": "Answer in French. " * 20})
    make_skill(root / "skills", "tides", body="A step. " * 500)
    make_skill(root / "skills", "winds", description="Forecasts the wind at one harbour.")
    lab.open(make_notebook(root / "context.ipynb"))
    context = lab.section("Context")
    costs = context.get_by_role("table", name="By skill").get_by_role("rowheader")
    expect(costs).to_have_text(["AGENTS.md memory", "winds", "tides"])
    main = total(context)
    expect(lab.title("Context")).to_have_attribute("data-figure", f"≈ {main:,} tokens")

    context.get_by_role("combobox", name="Agent").select_option("reviewer")
    expect(costs).to_have_text(["winds"])
    reviewer = total(context)
    assert reviewer < main - 1000
    expect(lab.run("import sys\n'deepagents' in sys.modules")).to_contain_text("False")

    for agent, estimate in {"reviewer": reviewer, "main": main}.items():
        context.get_by_role("combobox", name="Agent").select_option(agent)
        expect(context).to_contain_text(f"Estimate for {agent}")
        button(context, "Measure").click()
        expect(context).to_contain_text(f"Request of {agent}")
        assert estimate == pytest.approx(total(context), rel=0.05)

    context.get_by_text("Memory: the text").click()
    expect(context.locator("pre")).to_contain_text("French")
    write(root, {"AGENTS.md": "Answer in German. " * 20})
    expect(context).to_contain_text("Estimate for main")
    expect(context).not_to_contain_text("French")

    lab.run("%load_skill tides")
    expect(costs.first).to_have_text("tides loaded")
    assert total(context) > main + 1000
