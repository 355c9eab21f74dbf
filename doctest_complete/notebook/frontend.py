"""What the request that is running says about the front end that sent it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Frontend:
    #: Whether there is a kernel at all; terminal IPython has none.
    kernel: bool = False
    #: Whether a person is watching. A program that executes notebooks takes no input.
    attended: bool = True
    widgets: bool = False
    #: JupyterLab or Notebook 7, whose cells a widget can reach.
    editable: bool = False
    cell_id: str = ""
    #: Tells the page that sent it from others that have the same notebook open.
    connection: str = ""
    #: In seconds, by the front end's clock.
    sent_at: float = 0.0

    @classmethod
    def of(cls, shell: Any) -> Frontend:
        if not hasattr(shell, "get_parent"):
            return cls()
        request = shell.get_parent() or {}
        metadata = request.get("metadata") or {}
        date = request.get("header", {}).get("date")
        return cls(
            kernel=True,
            attended=bool(request.get("content", {}).get("allow_stdin")),
            # No message says "I show widgets". Those front ends that do, name their cells.
            widgets="cellId" in metadata or "colab" in metadata,
            editable="cellId" in metadata and "deletedCells" in metadata,
            cell_id=str(metadata.get("cellId") or (metadata.get("colab") or {}).get("cell_id", "")),
            connection=request.get("header", {}).get("session", ""),
            sent_at=date.timestamp() if isinstance(date, datetime) else 0.0,
        )
