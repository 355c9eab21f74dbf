"""The comments that delivery writes, and how to know them again when a result comes back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress

from doctest_complete.source.lines import Edit, logical_lines
from doctest_complete.values.attempts import Check
from doctest_complete.values.words import printable

PARTIAL = "# PARTIAL: doctest-completion could not get this code to pass. Check it before use."
TODO = "# TODO: doctest-completion could not produce a passing example for this case."
_SKIPPED = "# DOCTEST SKIPPED — Tier 5"
_NOTE = "# DOCTEST NOTE:"
_CONTINUED = "#     "
_FIELDS = ("Attempted", "Input", "Expected", "Got", "To fix", "Reason", "Context", "To test")
_MAX_ROWS, _MAX_COLUMNS = 8, 400
_WHOSE = {"user": "your example", "drafted": "a drafted example", "observed": "an observed example"}


@dataclass(frozen=True)
class Skipped:
    """Why nothing could be run."""

    reason: str
    context: str
    to_test: str


def todo_comment(check: Check, fix: str) -> list[str]:
    got = check.got
    if check.fault and not got:
        got = f"{check.fault.error_type}: {check.fault.error_message}"
    failure = f", which failed with {check.failure}" if check.failure else ""
    return [
        TODO,
        *_field("# Attempted:", _WHOSE[check.origin] + failure),
        *_field("# Input:", check.source),
        *_field("# Expected:", check.want or "no output"),
        *_field("# Got:", got or "no output"),
        *_field("# To fix:", fix or "Correct the code or the example, whichever is wrong."),
    ]


def skipped_comment(skipped: Skipped) -> list[str]:
    return [
        _SKIPPED,
        *_field("# Reason:", skipped.reason),
        *_field("# Context:", skipped.context),
        *_field("# To test:", skipped.to_test),
    ]


def note_comment(note: str) -> list[str]:
    return _field(_NOTE, note)


def earlier_comments(text: str, start: int, end: int) -> Iterator[Edit]:
    """Edits that remove the PARTIAL line, and what delivery wrote between two offsets."""
    if text.startswith(f"{PARTIAL}\n"):
        yield 0, len(PARTIAL) + 1, ""
    lines = list(logical_lines(text[:end], start))
    for line in compress(lines, _are_ours(each.text for each in lines)):
        yield line.start, line.end + 1, ""


def without_remarks(text: str) -> str:
    """Any text, less the comments that delivery wrote, which may quote what a run gave."""
    rows = text.split("\n")
    return "\n".join(row for row, ours in zip(rows, _are_ours(rows), strict=True) if not ours)


def _are_ours(rows: Iterable[str]) -> Iterator[bool]:
    ours = False
    for row in map(str.lstrip, rows):
        # An editor may have trimmed an empty row of an output.
        carries_on = row.rstrip() == "#" or row.startswith(
            (_CONTINUED, *(f"# {name}:" for name in _FIELDS))
        )
        ours = row.startswith((TODO, _SKIPPED, _NOTE)) or (ours and carries_on)
        yield ours


def _field(label: str, text: str) -> list[str]:
    r"""A label and any text as comment lines, which nothing in the text can break out of.

    >>> _field("# Got:", "one\ntwo\r\0")
    ['# Got: one', '#     two\\r\\x00']
    """
    rows = text.strip("\n").split("\n")
    if len(rows) > _MAX_ROWS:
        rows[_MAX_ROWS:] = [f"... and {len(rows) - _MAX_ROWS} more lines"]
    rows = [row if len(row) <= _MAX_COLUMNS else f"{row[:_MAX_COLUMNS]}..." for row in rows]
    first, *more = map(printable, rows)
    return [f"{label} {first}".rstrip(), *(_CONTINUED + row for row in more)]
