"""The kernel's end of link.js, which reads and edits cells, and makes the verdict's buttons work.

In JupyterLab the widget is never displayed, so a saved notebook holds no trace of it.
"""

from __future__ import annotations

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextvars import copy_context
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import traitlets

from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.frontend import Frontend
from doctest_complete.values.errors import CompleteError
from doctest_complete.values.events import Event, Step

#: Each link holds a result. Past this many, the oldest verdict loses its buttons.
MAX_OPEN = 32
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
    _open: ClassVar[dict[str, Link]] = {}
    _is_page_silent: ClassVar[bool] = False

    # These are state and not messages, so that a page that loads late still gets them.
    cell_id = traitlets.Unicode().tag(sync=True)
    #: Names the verdict in the page.
    token = traitlets.Unicode().tag(sync=True)
    #: Whether the controls go into the verdict's own HTML. Otherwise the widget is displayed.
    in_verdict = traitlets.Bool().tag(sync=True)
    #: Whether the kernel waits for the notebook's cells.
    looking = traitlets.Bool().tag(sync=True)
    #: The HTML for each slot of the verdict.
    controls: Any = traitlets.Dict().tag(sync=True)
    #: The verdict's MIME bundle, for a page that was reloaded and misses display updates.
    view: Any = traitlets.Dict().tag(sync=True)
    #: Changes to the notebook that the page has yet to report on, and the result cell's tag.
    edit: Any = traitlets.Dict().tag(sync=True)
    tag: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        frontend: Frontend,
        token: str,
        on_report: Callable[[Message], None],
        on_click: Callable[[Message], None],
        on_close: Callable[[], None],
    ) -> None:
        self._on_report, self._on_click, self._on_close = on_report, on_click, on_close
        super().__init__(
            cell_id=frontend.cell_id,
            token=token,
            in_verdict=frontend.editable,
            looking=frontend.editable and frontend.attended,
            layout=lasting_layout(),
        )
        self._working = threading.Lock()
        self._stopping = threading.Event()
        self.on_msg(self._receive)
        if earlier := self._open.get(self.cell_id):
            earlier.close()
        self._open[self.cell_id or token] = self
        for oldest in list(self._open.values())[:-MAX_OPEN]:
            oldest.close()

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

    def hear(self, event: Event) -> None:
        """The `Emit` of the work on a click, which is where Stop takes effect."""
        if self._stopping.is_set():
            self._stopping.clear()
            raise KeyboardInterrupt
        if isinstance(event, Step) and event.name == "generate":
            text = f"Asking the model, round {event.round}…"
            self.send({"busy": True, "text": text, "stoppable": not _hears_interrupts()})

    def close(self) -> None:
        if self.comm is not None:
            self._open.pop(self.cell_id or self.token, None)
            self._on_close()
        super().close()

    def _receive(self, _: Any, message: Message, buffers: Any) -> None:
        Link._is_page_silent = False
        if "report" in message:
            self._on_report(message["report"])
        elif message.get("action") == "stop":
            self._stopping.set()
        elif _hears_interrupts():
            self._take(message)
        else:
            # This thread has to stay free for the Stop button's message.
            arguments = [self._take, message]
            threading.Thread(target=copy_context().run, args=arguments, daemon=True).start()

    def _take(self, click: Message) -> None:
        if not self._working.acquire(blocking=False):
            return  # The same verdict is open in two pages.
        refusal = ""
        try:
            self._stopping.clear()
            self._on_click(click)
        except CompleteError as error:
            refusal = str(error)
        except BaseException as error:
            # Output from a button reaches no cell, and the form would wait for ever.
            refusal = f"That was not taken: {error!r}"
            logging.getLogger(__name__).exception("A click failed. Please report this.")
            raise
        finally:
            self._working.release()
            self.send({"busy": False, "text": refusal})


def saved_cells() -> list[Cell]:
    """The cells as they were last saved, for a page that cannot run link.js."""
    try:
        notebook = json.loads(Path(os.environ["JPY_SESSION_NAME"]).read_bytes())
        return [Cell.read(cell) for cell in notebook["cells"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []


def _hears_interrupts() -> bool:
    """JupyterLab can have widgets' messages handled on a thread, which no interrupt reaches."""
    return threading.current_thread() is threading.main_thread()
