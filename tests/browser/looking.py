"""What every state of the panel must meet. `SKILLS_SCREENSHOTS` names a folder for its picture."""

import os

from tests.browser.axe import assert_accessible

SCROLL_AREAS = """panel => [...panel.querySelectorAll('*')].filter(node => {
    const { overflowX, overflowY } = getComputedStyle(node);
    return (/auto|scroll/.test(overflowY) && node.scrollHeight > node.clientHeight)
        || (/auto|scroll/.test(overflowX) && node.scrollWidth > node.clientWidth);
}).length"""


def look(lab, state, within="#jupyter-skills"):
    """Assert that the panel has one scroll area at most, and that axe-core passes `within`."""
    assert lab.sidebar.evaluate(SCROLL_AREAS) <= 1, state
    assert_accessible(lab.page, within)
    if folder := os.environ.get("SKILLS_SCREENSHOTS"):
        theme = lab.page.locator("body").get_attribute("data-jp-theme-name").split()[-1]
        lab.page.locator(within).screenshot(path=f"{folder}/{theme}-{state}.png")
