"""What a verb returns: facts that render as JSON, text and HTML."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from jupyter_skills.errors import Problem
from jupyter_skills.text import visible

if TYPE_CHECKING:
    import jinja2
    from markupsafe import Markup


@dataclass(repr=False)
class Result(ABC):
    """Base of every verb's result. Subclasses are declared with `@dataclass(repr=False)`."""

    template: ClassVar[str]
    """The file in `templates/` that draws the result, which it knows as `result`."""
    # These have no annotation, which would make them fields of each subclass.
    gaps = tuple[Problem, ...]()
    """The sources that could not be read, less those that the result's own `problems` name."""
    is_incomplete = False

    def note_gaps(self, gaps: Iterable[Problem], *, of_all: bool) -> None:
        """Add the sources that could not be read. An answer `of_all` sources fails without one."""
        gaps = list(gaps)
        named = {(problem.path, problem.code) for problem in getattr(self, "problems", ())}
        self.gaps = tuple(gap for gap in gaps if (gap.path, gap.code) not in named)
        is_lacking = any(gap.severity == "error" or gap.code == "renamed-source" for gap in gaps)
        self.is_incomplete = of_all and is_lacking

    @property
    def ok(self) -> bool:
        """False if the answer is a failure, which the command line turns into exit code 1."""
        return not self.is_incomplete

    def json(self) -> dict[str, Any]:
        return asdict(self)

    @abstractmethod
    def text(self) -> str: ...

    def html(self) -> str:
        return render(self.template, result=self)

    def json_with_gaps(self) -> dict[str, Any]:
        data = self.json()
        if self.gaps:
            data["problems"] = [*data.get("problems", ()), *map(asdict, self.gaps)]
        return data

    def whole_html(self, template: str | None = None) -> str:
        """The result and its gaps. Another `template` may draw the result."""
        html = render(template, result=self) if template else self.html()
        return html + (render("gaps.html", gaps=self.gaps) if self.gaps else "")

    def _repr_html_(self) -> str:
        return self.whole_html()

    def __repr__(self) -> str:
        return visible("\n".join([self.text(), *map(str, self.gaps)]))


@dataclass(repr=False)
class Message(Result):
    """A result that is only a sentence or two."""

    template = "message.html"
    message: str

    def text(self) -> str:
        return self.message


def render(template: str, /, **values: object) -> str:
    """Fill in one of the templates. Values are escaped, so a skill's text stays text."""
    markup = visible(_templates().get_template(template).render(values))
    # The classes keep MathJax from reading a pair of dollar signs as a formula.
    return f'<div class="jp-Skills-output tex2jax_ignore mathjax_ignore">{markup}</div>'


@cache
def _templates() -> "jinja2.Environment":
    import jinja2  # slow to import, and the command line does without it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jupyter_skills.commands"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["ticks"] = _ticks
    return environment


def _ticks(text: str) -> "Markup":
    """Set what a message has in backticks as code."""
    from markupsafe import Markup, escape

    escaped = str(escape(text))  # on a Markup, `re.sub` would escape our tags too
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))
