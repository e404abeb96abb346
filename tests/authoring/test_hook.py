"""The hook that other repositories use, run by the real pre-commit."""

import os
import subprocess
import sys

from tests.support import REPOSITORY, make_skill, write


def test_a_commit_with_a_broken_skill_is_stopped(root, tmp_path):
    hooks = tmp_path / "hooks"
    write(hooks, {".pre-commit-hooks.yaml": (REPOSITORY / ".pre-commit-hooks.yaml").read_bytes()})
    make_skill(root / "plugins/sea/skills", "tide", {"scripts/a.py": "def (:\n"})
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for folder in (hooks, root):
        for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Begin"]):
            subprocess.run(["git", *words], cwd=folder, check=True)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "PRE_COMMIT_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "pre_commit", "try-repo", hooks, "check-skills-system"]
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "tide/scripts/a.py:1: error: SyntaxError" in done.stdout
