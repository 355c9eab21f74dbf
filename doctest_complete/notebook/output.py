"""A prompt cell's output, in the richest form that its front end can show."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.display import display

from doctest_complete import terminal
from doctest_complete.events import Emit, ignore
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.live import LiveView
from doctest_complete.notebook.verdict import verdict_html
from doctest_complete.result import Result

_layout: Any = None


class Output:
    """One display, which starts as progress and ends as a verdict with no widget in it."""

    def __init__(self, frontend: Frontend) -> None:
        self.token = uuid.uuid4().hex
        self._frontend = frontend
        self._displayed = False

    @contextmanager
    def progress(self) -> Iterator[Emit]:
        if not self._frontend.widgets:
            yield terminal.Progress(sys.stdout) if self._frontend.attended else ignore
            return
        from ipywidgets import HTML

        widget = HTML(layout=_lasting_layout())
        try:
            view = LiveView(lambda html: setattr(widget, "value", html))
            # The text is for a front end that turns out to have no widgets.
            self._display(widget._repr_mimebundle_() | {"text/plain": "Working…"})
            yield view
        except BaseException:
            self._display({"text/plain": ""})
            raise
        finally:
            widget.style.close()
            widget.close()

    def show(self, result: Result, delivery: Delivery) -> dict[str, str]:
        """Show the verdict in place of whatever was there, and return its MIME bundle."""
        text = [terminal.verdict_text(result), *delivery.notes(result)]
        if delivery.shows_code(result):
            text += ["", result.full_output]
        bundle = {"text/plain": "\n".join(text).encode(errors="backslashreplace").decode()}
        if not self._frontend.kernel:
            print(bundle["text/plain"])
            return bundle
        bundle["text/html"] = verdict_html(result, delivery, self.token)
        self._display(bundle)
        return bundle

    def append(self, widget: Any) -> None:
        display(widget._repr_mimebundle_()[0] | {"text/plain": ""}, raw=True)

    def _display(self, bundle: dict[str, Any]) -> None:
        display(bundle, raw=True, display_id=self.token, update=self._displayed)
        self._displayed = True


def _lasting_layout() -> Any:
    """The layout of every view, which is never closed.

    When its last widget closes, JupyterLab ends the kernel thread that takes widgets' messages.
    A widget that opens in that moment, as the question's does, would never be heard.
    """
    global _layout
    if _layout is None or _layout.comm is None:
        from ipywidgets import Layout

        _layout = Layout()
    return _layout
