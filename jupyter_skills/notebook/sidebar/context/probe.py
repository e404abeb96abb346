"""The child process that measures what Deep Agents adds to a request, in an empty workspace.

`python -m ...probe MODEL` prints the tokens of each part as JSON. No provider's client is made.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.agent.specs import GENERAL_PURPOSE, MAIN
from jupyter_skills.commands.verbs.context import measure
from jupyter_skills.notebook.sidebar.context.overhead import PROMPTED, TOOLS, Overhead
from jupyter_skills.workspace import Workspace

_CONFIG = {
    "sources": {"project": {"path": "skills"}},
    "subagents": [
        {"name": PROMPTED, "description": ".", "system_prompt": ".", "skills": ["/skills/"]}
    ],
}
_PROVIDERS = {"claude": "anthropic", "gpt": "openai"}
"""For a model that is named without its provider."""


class NamedModel(ScriptedModel):
    """Passes for a model by its name, from which Deep Agents chooses instructions and tools."""

    model_name: str = ""
    provider: str = ""

    def _get_ls_params(self, stop: Any = None, **options: Any) -> Any:
        return {"ls_provider": self.provider, "ls_model_name": self.model_name}


def probe(root: Path, name: str) -> Overhead:
    (root / "skills").mkdir()
    (root / "AGENTS.md").write_text(".")
    (root / "skills.yaml").write_text(json.dumps(_CONFIG))
    model = NamedModel()
    if ":" not in name:
        name = f"{_PROVIDERS.get(name.partition('-')[0], '')}:{name}"
    model.provider, _, model.model_name = name.partition(":")
    overhead: Overhead = {}
    with Workspace(root) as workspace:
        workspace.model = model
        for agent in (MAIN, GENERAL_PURPOSE, PROMPTED):
            parts = overhead[agent] = {}
            for part in measure(workspace, agent).parts:
                label = TOOLS if part.kind == "tool" else part.label
                parts[label] = parts.get(label, 0) + part.tokens
    return overhead


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        json.dump(probe(Path(folder), sys.argv[1]), sys.stdout)
