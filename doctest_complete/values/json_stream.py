"""JSON values one at a time, from JSON Lines, an array or indented objects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from doctest_complete.values.errors import InputError

#: The most that one value may take. RepoEval's largest record takes a hundredth of it.
MAX_CHARACTERS = 1_000_000

_TOO_LARGE = (
    f"The record is longer than the limit of {MAX_CHARACTERS:,} characters. "
    "Shorten its prompt from the start."
)
UNDECODED = re.compile("[\udc80-\udcff]")
_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder()


def values(pieces: Iterable[str]) -> Iterator[tuple[int, object]]:
    r"""Each value with its line number, or an InputError in place of one that cannot be read.

    `pieces` are lines; one over the limit may come in several.

    >>> list(values(['{"a": 1}\n', '\n', '{"a": 2}']))
    [(1, {'a': 1}), (3, {'a': 2})]
    >>> list(values(['[\n', ' {"a": 1},\n', ' {"a": 2}\n', ']\n']))
    [(2, {'a': 1}), (3, {'a': 2})]
    """
    pieces = iter(pieces)
    head, one_a_line = _read_head(pieces)
    whole = chain(head, pieces)
    for line, text in _split_lines(whole) if one_a_line else _split_document("".join(whole)):
        yield line, _parse(text)


def _read_head(pieces: Iterator[str]) -> tuple[list[str], bool]:
    """Read no more than it takes to tell whether there is one value a line."""
    head: list[str] = []
    first = ""
    for piece in pieces:
        head.append(piece)
        text = piece.strip()
        if not text:
            continue
        if first.startswith("["):
            return head, first.endswith("]") and text.startswith("{")
        if first:
            # A torn line is followed by a new object; the start of an indented one is not.
            return head, piece.startswith("{") or len(first) > MAX_CHARACTERS
        first = text
        if not first.startswith(("[", "{")) or isinstance(_parse(first), dict):
            return head, True
    return head, not first.startswith("[")


def _split_lines(pieces: Iterator[str]) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(pieces, 1):
        rest = text
        while rest and not rest.endswith("\n"):
            rest = next(pieces, "")
        # Files that were joined have a byte-order mark at the start of each part.
        if text.lstrip("\ufeff").strip():
            yield line, text.lstrip("\ufeff").removesuffix("\n")


def _split_document(text: str) -> Iterator[tuple[int, str]]:
    """Cut the text into the elements of top-level arrays, or into top-level objects."""
    line, counted, end, in_array = 1, 0, 0, False
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        if text[start] == "[]"[in_array]:
            end, in_array = start + 1, not in_array
            continue
        try:
            end = _DECODER.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            # It spoils only itself: the next object starts in its column, or after its brace.
            margin = text[text.rfind("\n", 0, start) + 1 : start]
            ahead = r"(?<=\})\s*," if margin.strip() else rf"\n{margin}"
            following = re.compile(ahead + r"(?=\ ?\{)").search(text, start)
            end, in_array = (following.start(), in_array) if following else (len(text), False)
        yield line, text[start:end]
    if in_array:
        yield line, "["


def _parse(text: str) -> object:
    if len(text) > MAX_CHARACTERS:
        return InputError(_TOO_LARGE)
    if UNDECODED.search(text):
        return InputError("The text is not UTF-8. Save the file as UTF-8.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    return InputError(
        f"This is not valid JSON: {cause}. Give one object a line, or an array of objects."
    )
