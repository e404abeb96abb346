"""What the widgets share: showing one with a fallback, and HTML that looks like an output."""

from typing import Any

import ipywidgets
from IPython.display import display

from jupyter_skills.text import visible


def show(widget: Any, html: str, text: str, **metadata: object) -> None:
    """Display a widget, beside HTML and text for wherever no kernel is behind it."""
    bundle = {**widget._repr_mimebundle_(), "text/html": html, "text/plain": visible(text)}
    display(bundle, raw=True, metadata=metadata)


def html_view() -> Any:
    view = ipywidgets.HTML(layout={"margin": "0"})
    view.add_class("jp-RenderedHTMLCommon")
    return view
