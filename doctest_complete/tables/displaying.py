"""In a trial: show a value as the notebook would, through IPython's formatters."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn
from unittest import mock

from doctest_complete.source import inert
from doctest_complete.tables import frames
from doctest_complete.values.preview import Preview
from doctest_complete.values.words import counted

#: A richer form than this is left out of a preview.
MOST_CHARACTERS = 2_000_000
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


def with_bundles(preview: Preview, bundles: Iterable[Mapping[str, Any]]) -> Preview:
    """With each bundle in the one form that a front end would choose."""
    figures, pages, others = [], [], []
    for bundle in bundles:
        own = {kind: bundle[kind] for kind in bundle if kind.startswith("application/vnd.")}
        if own and "application/vnd.jupyter.widget-view+json" not in own:
            others.append(json.dumps(own))
        elif png := bundle.get("image/png"):
            figures.append(png if isinstance(png, str) else base64.b64encode(png).decode())
        elif page := bundle.get("text/html") or bundle.get("image/svg+xml"):
            pages.append(page)
    count = len(figures) + len(pages) + len(others)
    return replace(
        preview,
        text="\n".join(
            filter(None, [f"[{counted(count, 'figure')}]" if count else "", preview.text])
        ),
        figures=tuple(figures),
        pages=tuple(each for each in pages if len(each) <= MOST_CHARACTERS),
        bundles=tuple(each for each in others if len(each) <= MOST_CHARACTERS),
    )
