"""Accessibility checks, by axe-core."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page, selector):
    """Fail on a serious or critical finding within the elements that a CSS selector names."""
    violations = Axe().run(page, context=selector).response["violations"]
    findings = [
        f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not findings, "\n\n".join(findings)
