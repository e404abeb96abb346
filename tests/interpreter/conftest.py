import pytest

from tests.support import make_skill, write


@pytest.fixture
def skill(root):
    """Write a skill whose entrypoint is its first file, and return a function that edits it."""

    def make(name, files):
        folder = make_skill(root / "skills", name, files, entrypoint=next(iter(files)))
        return lambda files: write(folder, files)

    return make


@pytest.fixture
def load(ws, skill):
    """Write the skill `tide` and import it."""

    def load(files):
        skill("tide", {"index.ts": files} if isinstance(files, str) else files)
        return ws.import_skill("@/skills/tide")

    return load
