"""Sources of each kind in turn."""

import pytest

from tests.support import write


@pytest.fixture(params=["folder", "sqlite", "postgres"])
def configure(request, root):
    """Writes a skills.yaml whose shared and personal sources are of each kind in turn."""
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    store = {"sqlite": "sqlite", "postgres": "$SKILLS_DB"}.get(request.param)

    def configure(shared="allow", personal="allow", rules=""):
        text = "sources:\n"
        for name, scope in [("shared", "org"), ("personal", "user")]:
            where = f"store: {store}, scope: {scope}" if store else f"path: {name}"
            text += f"  {name}: {{{where}}}\n"
            if not store:
                (root / name).mkdir(exist_ok=True)
        text += f"permissions:\n{rules}"
        for name, mode in [("shared", shared), ("personal", personal)]:
            text += f"  - {{operations: [write], paths: ['/skills/{name}/**'], mode: {mode}}}\n"
        write(root, {"skills.yaml": text})

    configure()
    return configure
