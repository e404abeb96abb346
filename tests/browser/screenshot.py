"""`python -m tests.browser.screenshot`: make the README's picture from the example workspace."""

import re
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import Lab, Server, button, chromium, make_notebook
from tests.support import REPOSITORY

PICTURE = REPOSITORY / "docs/images/main-loop.png"
CELLS = [
    """from @/skills/order-helpers import groupByStatus

orders = [{"id": "A1", "status": "paid"},
          {"id": "A2", "status": "open"},
          {"id": "A3", "status": "paid"}]
groupByStatus(orders)""",
    '%skills match "what does this parcel cost to ship?"',
]
SPLIT = """() => {
    const { shell } = jupyterapp;
    const notebook = [...shell.widgets('main')].find(widget => widget.context);
    shell.add(shell.currentWidget, 'main', { mode: 'split-right', ref: notebook.id });
    shell.activateById(notebook.id);
}"""


def main(home):
    shop = home / "root/shop"
    litter = shutil.ignore_patterns("*.ipynb", "scratch", "office", ".*")
    shutil.copytree(REPOSITORY / "notebooks", shop, ignore=litter)
    with closing(Server(home, user="me")) as server, chromium() as browser:
        lab = Lab(browser, server, device_scale_factor=1.5).visit()
        lab.page.set_viewport_size({"width": 1440, "height": 700})
        lab.page.add_style_tag(content="body { --jp-ui-font-family: Arial, sans-serif }")
        lab.set_sidebar_width(320)
        lab.open(make_notebook(shop / "orders.ipynb", *CELLS))
        lab.command("notebook:run-all-cells")
        expect(lab.cells.last).to_contain_text("shipping-quote")
        button(lab.skill("order-helpers"), "Load").click()
        lab.save_notebook()
        expect(lab.expand("order-helpers")).to_contain_text("groupByStatus")
        lab.page.evaluate(SPLIT)
        expect(lab.title("Context")).to_have_attribute("data-figure", re.compile("tokens"))
        expect(lab.cells.last).to_be_visible()
        expect(lab.page.locator(".jp-mod-dirty")).to_have_count(0)
        lab.page.mouse.move(0, 0)
        lab.page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
