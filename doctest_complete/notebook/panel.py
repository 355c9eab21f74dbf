"""The controls as ordinary widgets, for a front end whose page we cannot reach.

They need no script of ours, which such a front end would have to fetch from elsewhere.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets

from doctest_complete.notebook.controls import Controls


class Panel:
    def __init__(self, on_click: Callable[[Mapping[str, Any]], None]) -> None:
        self._on_click, self._turn, self._box_action = on_click, 0, ""
        self._buttons = ipywidgets.HBox(layout=ipywidgets.Layout(flex_flow="row wrap"))
        self._box = ipywidgets.Textarea(rows=1)
        self._send = self._button("", "")
        self._stop = self._button("Stop", "stop")
        self._status = ipywidgets.Label()
        form = ipywidgets.HBox([self._box, self._send, self._status, self._stop])
        self.widget = ipywidgets.VBox([self._buttons, form])
        self.tell({"busy": False, "text": ""})

    def show(self, controls: Controls) -> None:
        self._turn, self._box_action = controls.turn, controls.box.action
        old = self._buttons.children
        self._box.placeholder, self._send.description = controls.box.hint, controls.box.label
        self._buttons.children = [
            self._button(each.label + each.aside, each.action, each.option)
            for each in controls.buttons
        ]
        _close(old)

    def tell(self, status: Mapping[str, Any]) -> None:
        self._status.value = status["text"]
        self._stop.layout.display = None if status.get("stoppable") else "none"
        if not (status["busy"] or status["text"]):
            self._box.value = ""

    def close(self) -> None:
        _close([self.widget])

    def _button(self, label: str, action: str, option: int = 0) -> Any:
        def clicked(_: object) -> None:
            click = {"turn": self._turn, "option": option, "text": self._box.value}
            self._on_click(click | {"action": action or self._box_action})

        button = ipywidgets.Button(description=label, layout=ipywidgets.Layout(width="auto"))
        button.on_click(clicked)
        return button


def _close(widgets: Iterable[Any]) -> None:
    for widget in filter(None, widgets):
        parts = [getattr(widget, name, None) for name in ("layout", "style")]
        _close([*getattr(widget, "children", ()), *parts])
        widget.close()
