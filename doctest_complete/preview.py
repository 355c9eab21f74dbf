"""What a step's outcome looks like, as values that a result can store."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Preview:
    #: The outcome as a terminal shows it.
    text: str = ""
