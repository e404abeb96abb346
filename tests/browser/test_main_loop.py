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
    row = lab.skill("order-helpers")
    lab.run("%load_skill order-helpers")
    expect(row.get_by_text("loaded", exact=True)).to_be_visible()
    lab.choose("Insert Skill Import", "order-helpers (project)")
    expect(lab.cells.last).to_contain_text("from @/skills/order-helpers import groupByStatus")
    lab.command("notebook:run-cell")
    call = "groupByStatus([{'id': 7, 'status': 'paid'}])"
    expect(lab.run(call)).to_contain_text("{'paid': [7]}")

    lab.choose("Open Skill File", "order-helpers (project)", "scripts/index.ts")
    expect(lab.editor).to_contain_text("groupByStatus")
    lab.type_over(HELPERS.replace("order.id", "order.id * 2") + "export const RATE = 2;\n")
    lab.save()
    expect(lab.expand("order-helpers")).to_contain_text("RATE")
    lab.open(root / "orders.ipynb")
    expect(lab.run(call)).to_contain_text("{'paid': [14]}")

    button(row, "Unload").click()
    lab.run("del order_helpers")
    button(row, "Load").click()
    expect(lab.run("order_helpers.RATE * 21")).to_contain_text("42")
