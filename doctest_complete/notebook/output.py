"""A prompt cell's output, in the richest form that its front end can show."""

from __future__ import annotations

import json
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from IPython.display import display

from doctest_complete.judge.result import Result
from doctest_complete.notebook import terminal
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.notebook.live import LiveView
from doctest_complete.notebook.verdict import unfinished_html, verdict_html
from doctest_complete.source.credentials import Credentials
from doctest_complete.values.events import Emit, ignore

if TYPE_CHECKING:
    from doctest_complete.notebook.link import Link


class Output:
    """One display, which starts as progress and ends as a verdict with no widget in it."""

    def __init__(self, shell: Any, frontend: Frontend) -> None:
        self.token = uuid.uuid4().hex
        self._shell = shell
        #: The prompt's own request, once its cell has ended.
        self._request: Any = None
        self._frontend = frontend
        self._displayed: set[str] = set()

    @contextmanager
    def progress(self, page: Link | None) -> Iterator[Emit]:
        """`page` is a link that has been heard from. What it draws ends with the kernel."""
        if not self._frontend.widgets:
            yield terminal.ProgressLines(sys.stdout) if self._frontend.attended else ignore
            return
        try:
            if page:
                view = LiveView(lambda html: setattr(page, "controls", {"progress": html}))
                self._display({"text/html": unfinished_html(self.token), "text/plain": ""})
                yield view
            else:
                with self._widget() as view:
                    yield view
        except BaseException:
            self._display({"text/plain": ""})
            raise

    def show(self, result: Result, delivery: Delivery) -> dict[str, str]:
        """Show the verdict in place of whatever was there, and return its MIME bundle."""
        result, delivery = _without_credentials(result, delivery)
        text = [terminal.verdict_text(result), *delivery.notes(result)]
        if delivery.shows_code(result):
            text += ["", result.full_output]
        bundle = {"text/plain": "\n".join(text).encode(errors="backslashreplace").decode()}
        if not self._frontend.kernel:
            print(bundle["text/plain"])
            return bundle
        bundle["text/html"] = verdict_html(result, delivery, self.token)
        self._display(bundle)
        charts = result.preview.bundles if result.preview else ()
        if "chart" in self._displayed or (charts and not self._request):
            self._display(json.loads(charts[0]) if charts else {"text/plain": ""}, "chart")
        return bundle

    def finish(self, controls: Any) -> None:
        """The cell is ending. `controls` is a widget to go below the verdict, if any."""
        if controls:
            display(_view_of(controls, ""), raw=True)
        self._request = self._shell.get_parent() if self._frontend.kernel else None

    @contextmanager
    def _widget(self) -> Iterator[LiveView]:
        from ipywidgets import HTML

        from doctest_complete.notebook.link import lasting_layout

        widget = HTML(layout=lasting_layout())
        try:
            view = LiveView(lambda html: setattr(widget, "value", html))
            self._display(_view_of(widget, "Working…"))
            yield view
        finally:
            widget.style.close()
            widget.close()

    def _display(self, bundle: dict[str, Any], part: str = "") -> None:
        name = self.token + part
        if self._request:
            # `display` would send it as output of whichever request is the latest, or capture it.
            kernel = self._shell.kernel
            content = {"data": bundle, "metadata": {}, "transient": {"display_id": name}}
            kernel.session.send(kernel.iopub_socket, "update_display_data", content, self._request)
        else:
            display(bundle, raw=True, display_id=name, update=part in self._displayed)
            self._displayed.add(part)


def _view_of(widget: Any, text: str) -> dict[str, Any]:
    """Its MIME bundle. `text` is for a front end that turns out to have no widgets."""
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return {"application/vnd.jupyter.widget-view+json": view, "text/plain": text}


def _without_credentials(result: Result, delivery: Delivery) -> tuple[Result, Delivery]:
    """One that the user typed stays in their cells, and is masked where the verdict quotes them."""
    known = Credentials()
    known.learn("\n".join([result.prompt, *(each.code for each in result.attempts)]))
    mask = partial(known.mask, typed="\n".join(f"{c.source}\n{c.want}" for c in result.examples))
    held_back = tuple(map(mask, result.held_back))
    attempts = tuple(replace(each, code=mask(each.code)) for each in result.attempts)
    result = replace(result, diff=mask(result.diff), attempts=attempts)
    result = replace(result, full_output=mask(result.full_output), held_back=held_back)
    return result, replace(delivery, unsaved=mask(delivery.unsaved))
