"""Load a skill, import its helper, edit it and call it again."""

from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
from tests.support import make_skill

HELPERS = """\
/** Groups orders by their status. */
export function groupByStatus(orders: { id: number; status: string }[]) {
  const groups: Record<string, number[]> = {};
  for (const order of orders) (groups[order.status] ??= []).push(order.id);
  return groups;
}
"""


def test_load_import_edit_and_run_again(lab, root):
    files = {"scripts/index.ts": HELPERS}
    make_skill(root / "skills", "order-helpers", files, entrypoint="scripts/index.ts")
    lab.open(make_notebook(root / "orders.ipynb"))
    skill = lab.expand("order-helpers")
    expect(skill).to_contain_text("Groups orders by their status.")
    loaded = lab.section("Context").get_by_role("row").filter(has_text="loaded")
    expect(loaded).to_contain_text("(0)")

    lab.run("%load_skill order-helpers")
    expect(skill.get_by_text("loaded", exact=True)).to_be_visible()
    expect(loaded).to_contain_text("(1)")
    button(skill, "Insert Import").click()
    expect(lab.cells.last).to_contain_text("from @/skills/order-helpers import groupByStatus")
    lab.command("notebook:run-cell")
    call = "groupByStatus([{'id': 7, 'status': 'paid'}])"
    expect(lab.run(call)).to_contain_text("{'paid': [7]}")

    button(skill.get_by_role("region", name="Entrypoint"), "scripts/index.ts").click()
    expect(lab.editor).to_contain_text("groupByStatus")
    lab.type_over(HELPERS.replace("order.id", "order.id * 2") + "export const RATE = 2;\n")
    lab.save()
    expect(skill).to_contain_text("RATE")
    lab.open(root / "orders.ipynb")
    expect(lab.run(call)).to_contain_text("{'paid': [14]}")

    button(skill, "Unload").click()
    expect(loaded).to_contain_text("(0)")
    lab.run("del order_helpers")
    button(skill, "Load").click()
    expect(lab.run("order_helpers.RATE * 21")).to_contain_text("42")
