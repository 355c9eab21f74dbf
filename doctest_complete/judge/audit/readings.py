"""In a trial: what a version of a function from `sites` has counted."""

from __future__ import annotations

from typing import Any


def readings(names: dict[str, Any]) -> tuple[int, set[int]]:
    """The steps that it took, and the first lines of the statements that it ran."""
    steps, lines, _ = names["_planted"]
    return steps, lines
