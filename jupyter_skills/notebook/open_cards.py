"""The request cards that still wait for an answer.

The sidebar's thread sees what other processes settle. It reaches the cards through this module,
and so need not import ipywidgets.
"""

from collections.abc import Callable

followers: set[Callable[[], None]] = set()


def refresh() -> None:
    for follow in followers.copy():
        follow()
