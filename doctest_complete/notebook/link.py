"""The kernel's end of link.js, which reads and edits cells, and makes the verdict's buttons work.

The widget is never displayed, so a saved notebook holds no trace of it.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any, ClassVar

import anywidget
import ipywidgets
import traitlets

from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.controls import Controls
from doctest_complete.notebook.frontend import Frontend

#: How long a page may take to send its cells. One that has not is not waited for again.
LOOK_SECONDS = 15.0

Message = Mapping[str, Any]
_layout: Any = None


def lasting_layout() -> Any:
    """The layout of every widget, which is never closed.

    When its last widget closes, JupyterLab ends the kernel thread that takes widgets' messages.
    A widget that opens in that moment would never be heard.
    """
    global _layout
    if _layout is None or _layout.comm is None:
        _layout = ipywidgets.Layout()
    return _layout


class Link(anywidget.AnyWidget):
    _esm = files(__package__).joinpath("link.js").read_text(encoding="utf-8")
    _is_page_silent: ClassVar[bool] = False

    # These are state and not messages, so that a page that loads late still gets them.
    cell_id = traitlets.Unicode().tag(sync=True)
    #: Names the verdict in the page.
    token = traitlets.Unicode().tag(sync=True)
    #: The connection of the one page that edits the notebook, of all that may have it open.
    page = traitlets.Unicode().tag(sync=True)
    #: Whether the kernel waits for the notebook's cells.
    looking = traitlets.Bool().tag(sync=True)
    #: The HTML for each slot of the verdict.
    controls: Any = traitlets.Dict().tag(sync=True)
    #: The verdict's MIME bundle, for a page that was reloaded and misses display updates.
    view: Any = traitlets.Dict().tag(sync=True)
    #: Changes to the notebook that the page has yet to report on, and the result cell's tag.
    edit: Any = traitlets.Dict().tag(sync=True)
    tag: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, frontend: Frontend, token: str, on_message: Callable[[Message], None]):
        super().__init__(
            cell_id=frontend.cell_id,
            token=token,
            page=frontend.connection,
            looking=frontend.attended,
            layout=lasting_layout(),
        )
        self._on_message = on_message
        self.on_msg(self._receive)

    def look(self, kernel: Any) -> list[Cell] | None:
        """The notebook's cells, if the page sends them.

        They come as `input` gets its text, since a widget's messages wait for the cell to end.
        """
        deadline = time.monotonic() + (0.05 if Link._is_page_silent else LOOK_SECONDS)
        try:
            while self.looking and time.monotonic() < deadline:
                if kernel.stdin_socket.poll(20):
                    content = kernel.session.recv(kernel.stdin_socket)[1]["content"]
                    Link._is_page_silent = False
                    if content.get("token") == self.token:
                        return [Cell.read(cell) for cell in content["cells"]]
            Link._is_page_silent |= self.looking
            return None
        finally:
            self.looking = False

    def show(self, controls: Controls) -> None:
        self.controls = controls.by_slot()

    def tell(self, status: Message) -> None:
        self.send(status)

    def _receive(self, _: Any, message: Message, buffers: Any) -> None:
        Link._is_page_silent = False
        self.page = message.get("page", self.page)
        self._on_message(message)
