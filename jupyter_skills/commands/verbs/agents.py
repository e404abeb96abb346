"""Show the agent and its subagents: who sees which skill, and why."""

from argparse import Namespace
from dataclasses import dataclass

from jupyter_skills.agent.listing import offered
from jupyter_skills.agent.specs import MAIN, AgentSpec, agent_specs
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class AgentFacts:
    name: str
    description: str
    reason: str
    model: str | None
    """Its own, if it does not use the main agent's."""
    skills: list[str]
    """The virtual paths of those that it is told of."""
    loaded: list[str]
    """The names of those whose instructions are in its prompt."""
    unseen: dict[str, str]
    """Why it is not told of each of the others, by path."""

    @property
    def remarks(self) -> list[str]:
        model = [f"model {self.model}"] if self.model else []
        return model + ([f"loaded: {', '.join(self.loaded)}"] if self.loaded else [])


@dataclass(repr=False)
class Tree(Result):
    template = "agents.html"
    agents: list[AgentFacts]
    """The main agent, and then its subagents."""

    def text(self) -> str:
        lines = []
        for agent in self.agents:
            branch, stem = ("└─ ", "   ") if agent is self.agents[-1] else ("├─ ", "│  ")
            branch, stem = ("", "│") if agent.name == MAIN else (branch, stem)
            lines.append(f"{branch}{agent.name}: {'; '.join([agent.reason, *agent.remarks])}")
            lines += [f"{stem}  {path}" for path in agent.skills or ["(no skills)"]]
            lines += [f"{stem}  not {path}: {why}" for path, why in agent.unseen.items()]
        return "\n".join(lines)


def run(workspace: Workspace, args: Namespace) -> Tree:
    return tree(workspace)


def tree(workspace: Workspace) -> Tree:
    return Tree([_facts(workspace, spec) for spec in agent_specs(workspace)])


def _facts(workspace: Workspace, spec: AgentSpec) -> AgentFacts:
    catalog = workspace.agent_view(spec.prefixes).catalog()
    readable = {skill.path: catalog.shadowed_by(skill) for skill in catalog.all}
    unseen = {}
    for path in (skill.path for skill in workspace.skills.all):
        if winner := readable.get(path):
            unseen[path] = f"shadowed by {winner.path}"
        elif path not in readable:
            unseen[path] = "a rule denies reading it" if spec.reaches(path) else "not named"
    manual = [skill.path for skill in catalog.values() if not skill.model_invocable]
    unseen |= dict.fromkeys(manual, "it has `disable-model-invocation`")
    loaded = workspace.loaded if spec.name == MAIN else ()
    return AgentFacts(
        *(spec.name, spec.description, spec.reason, str(spec.model) if spec.model else None),
        skills=[skill.path for skill in offered(catalog)],
        loaded=[name for name in loaded if name in catalog],
        unseen=unseen,
    )
