"""What memory and skills cost in an agent's context, estimated without building an agent."""

from dataclasses import dataclass

from jupyter_skills.library import Library

LARGE_MEMORY_TOKENS = 5_000


@dataclass(frozen=True)
class Cost:
    """The estimated tokens of one memory file, or of one skill's body."""

    name: str
    tokens: int
    loaded: bool


def estimate_tokens(text: str) -> int:
    """Four ASCII characters make a token; a Chinese character, of three bytes, is one by itself."""
    if text.isascii():
        return (len(text) + 3) // 4
    ascii_length = len(text.encode("ascii", "ignore"))
    other_bytes = len(text.encode(errors="replace")) - ascii_length
    return (ascii_length + 3) // 4 + (other_bytes + 2) // 3


def memory_costs(library: Library) -> list[Cost]:
    """The memory files that the main agent is sent."""
    texts = library.agent_memory()
    return [Cost(path, estimate_tokens(text), loaded=True) for path, text in texts.items()]
