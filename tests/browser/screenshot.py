"""`python -m tests.browser.screenshot`: make the README's picture from the example workspace."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import Lab, Server, chromium, make_notebook
from tests.support import REPOSITORY

PICTURE = REPOSITORY / "docs/images/main-loop.png"
CELLS = [
    "%load_skill order-helpers",
    """from @/skills/order-helpers import groupByStatus

orders = [{"id": "A1", "status": "paid"},
          {"id": "A2", "status": "open"},
          {"id": "A3", "status": "paid"}]
groupByStatus(orders)""",
]


def main(home):
    shop = home / "root/shop"
    litter = shutil.ignore_patterns("*.ipynb", "scratch", ".*")
    shutil.copytree(REPOSITORY / "notebooks", shop, ignore=litter)
    with closing(Server(home, user="me")) as server, chromium() as browser:
        lab = Lab(browser, server, device_scale_factor=1.5).visit()
        lab.page.set_viewport_size({"width": 1440, "height": 1000})
        lab.page.add_style_tag(content="body { --jp-ui-font-family: Arial, sans-serif }")
        lab.set_sidebar_width(320)
        lab.open(make_notebook(shop / "orders.ipynb", *CELLS))
        lab.command("notebook:run-all-cells")
        expect(lab.cells.last).to_contain_text("'paid': [")
        expect(lab.expand("order-helpers")).to_contain_text("groupByStatus")
        lab.command("docmanager:save")
        module = "shop/skills/shared/order-helpers/scripts/index.ts"
        lab.command("docmanager:open", path=module, options={"mode": "split-right"})
        expect(lab.editor).to_contain_text("groupByStatus")
        expect(lab.page.locator(".jp-mod-dirty")).to_have_count(0)
        lab.page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
