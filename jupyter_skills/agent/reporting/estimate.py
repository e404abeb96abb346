"""What memory and skills cost in an agent's context, estimated without building an agent."""

from collections.abc import Collection
from dataclasses import dataclass

from jupyter_skills.agent.listing import offered, summary
from jupyter_skills.library import Library

LARGE_MEMORY_TOKENS = 5_000


@dataclass(frozen=True)
class Cost:
    """The estimated tokens of one memory file, or of one skill's body."""

    name: str
    tokens: int
    loaded: bool


@dataclass(frozen=True)
class Estimate:
    """Memory and the list of skills are always sent; a body only once it is loaded or read."""

    memory: list[Cost]
    skill_list: int
    bodies: list[Cost]


def estimate_tokens(text: str) -> int:
    """Four ASCII characters make a token; a Chinese character, of three bytes, is one by itself."""
    if text.isascii():
        return (len(text) + 3) // 4
    ascii_length = len(text.encode("ascii", "ignore"))
    other_bytes = len(text.encode(errors="replace")) - ascii_length
    return (ascii_length + 3) // 4 + (other_bytes + 2) // 3


def estimate(library: Library, loaded: Collection[str]) -> Estimate:
    """Estimate the main agent's context, in which the skills `loaded` are loaded."""
    texts = library.agent_memory()
    memory = [Cost(path, estimate_tokens(text), loaded=True) for path, text in texts.items()]
    catalog = library.agent_view().catalog()
    listing = "".join(f"- {s.name}: {summary(s)}\n  {s.manifest_path}\n" for s in offered(catalog))
    skills = (skill for skill in catalog.values() if skill.model_invocable or skill.name in loaded)
    bodies = [Cost(s.name, estimate_tokens(s.body), s.name in loaded) for s in skills]
    return Estimate(memory, estimate_tokens(listing), bodies)
