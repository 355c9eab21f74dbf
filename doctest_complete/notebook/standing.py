"""The verdict on a result cell that stands, and whether it needs new code after all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from doctest_complete.engine.conclusion import blank
from doctest_complete.engine.existing import rechecked
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import asking
from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.corrections import only_examples_differ
from doctest_complete.notebook.effect import defines
from doctest_complete.values.attempts import Check
from doctest_complete.values.settings import Settings


def recheck(
    shell: Any,
    cell: Cell,
    prompt: str,
    settings: Settings,
    answers: Sequence[Check] = (),
    name: str = "",
    *,
    may_lose: bool = False,
    has_run: bool = False,
) -> Result:
    """`name` is that of the prompt's function now, which the cell may have been given too."""
    assert cell.tag is not None
    # A tag of version 1 holds no result, and none holds a prompt that has a credential.
    stored = cell.stored or replace(blank(prompt), name=cell.tag.name, full_output="")
    if cell.is_prompt:
        words = "Its drafts are in the result cell."
        return replace(asking(blank(prompt), words), name=cell.tag.name, summary=words)
    # With no summary there is no verdict to keep, and the cell is judged as if it were edited.
    delivered = stored.full_output if cell.edited or not stored.summary else cell.source
    stored = replace(stored, prompt=stored.prompt or prompt, full_output=delivered)
    if name and defines(cell.source, name) and not defines(cell.source, stored.name):
        stored = replace(stored, name=name, parts=())
    return rechecked(
        cell.source, stored, settings, shell.user_ns, answers, may_lose=may_lose, has_run=has_run
    )


def needs_new_code(cell: Cell, checked: Result) -> bool:
    """Whether the model's own code fails a corrected example, or uses a name that is gone."""
    assert cell.tag is not None
    failing = [check for check in checked.examples if check.passed is False]
    stored = cell.stored
    if cell.tag.filled or not failing:
        return False
    if cell.edited:
        return stored is not None and only_examples_differ(stored, cell.source)
    return any(check.fault and check.fault.error_type == "NameError" for check in failing)
