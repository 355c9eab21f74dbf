'''Write a function's header; get back code that has been run against doctests.

In a notebook, after ``%load_ext doctest_complete``::

    %%complete
    def slugify(title):
        """Lower-case the title and join its words with hyphens."""

From Python, :func:`complete` does the same and returns a :class:`Result`.
Only the names in ``__all__`` are public; the submodules may change in any release.
'''

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doctest_complete.engine.api import answer, complete
    from doctest_complete.judge.result import Result
    from doctest_complete.values.errors import CompleteError

__all__ = ["CompleteError", "Result", "answer", "complete"]

_HOMES = {
    "CompleteError": "values.errors",
    "Result": "judge.result",
    "answer": "engine.api",
    "complete": "engine.api",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that loading the extension stays quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def load_ipython_extension(ipython: Any) -> None:
    """Register ``%%complete`` and ``%doctests``; called by ``%load_ext``."""
    from doctest_complete.notebook.magics import register

    register(ipython)
