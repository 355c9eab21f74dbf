"""In a trial: show a value as the notebook would, through IPython's formatters."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn
from unittest import mock

from doctest_complete.source import inert
from doctest_complete.tables import frames

FIGURE_DPI = 80
#: Those that need no formatter, and so spare a trial the import of IPython.
_PLAIN_HOMES = ("builtins", "collections", "datetime", "decimal", "numpy", "pandas.core")


def bundle_of(value: Any) -> dict[str, Any]:
    """Its rich forms by their MIME types. It raises what the notebook would show in their place."""
    home = inert.home(value)
    if frames.library(value) or home == "pandas" or home.startswith(_PLAIN_HOMES):
        return {}
    from IPython.core.formatters import DisplayFormatter
    from IPython.core.getipython import get_ipython
    from IPython.core.pylabtools import print_figure

    formatter = DisplayFormatter()
    formatter.ipython_display_formatter.enabled = formatter.mimebundle_formatter.enabled = True
    as_png = partial(print_figure, dpi=FIGURE_DPI)
    formatter.formatters["image/png"].for_type_by_name("matplotlib.figure", "Figure", as_png)

    # A formatter that fails only prints its traceback, and so do some libraries' own.
    with ExitStack() as stack:
        stack.enter_context(mock.patch("traceback.print_exception", _raise_again))
        if shell := get_ipython():
            stack.enter_context(mock.patch.object(shell, "showtraceback", _raise_again))
        bundle: dict[str, Any] = formatter.format(value, exclude=["text/plain"])[0]
    return bundle


def _raise_again(*arguments: Any, **options: Any) -> NoReturn:
    raise
