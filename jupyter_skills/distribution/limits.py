"""How much may be packed or installed."""

from typing import NamedTuple

from jupyter_skills.errors import LimitError

FETCH_SECONDS = 300


class SizeLimit(NamedTuple):
    """A limit on a set of files."""

    files: int
    size: int
    advice: str

    def check(self, shown: str | None, *, files: int = 0, size: int = 0) -> None:
        """Refuse what people know as `shown` if it has too many files or bytes."""
        if files > self.files or size > self.size:
            limit = f"{self.files:,} files" if files > self.files else f"{self.size // 2**20} MiB"
            raise LimitError(f"This is past the limit of {limit}. {self.advice}", path=shown)


SKILL = SizeLimit(5_000, 100 * 2**20, "Leave bulky data out.")
ARCHIVE = SizeLimit(50_000, 500 * 2**20, "Unpack it yourself, and give the folder.")
INSTALL = SizeLimit(50_000, 500 * 2**20, "Take fewer skills at a time.")
