"""JSON values one at a time, from JSON Lines, an array or indented objects, in bounded memory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from doctest_complete.errors import InputError

#: The most that one value may take. RepoEval's largest record takes a hundredth of it.
MAX_CHARACTERS = 1_000_000

_TOO_LARGE = (
    f"The record is longer than the limit of {MAX_CHARACTERS:,} characters. "
    "Shorten its prompt from the start."
)
_UNDECODED = re.compile("[\udc80-\udcff]")
# Strings are matched whole, so that the brackets and commas in them do not count.
_TOKEN = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*(?P<closed>")?|[][{},\n]')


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
    split = _split_lines if one_a_line else _split_document
    for line, text in split(chain(head, pieces)):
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


def _split_document(pieces: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Cut the text into the elements of a top-level array, or into top-level objects."""
    line = start = 1
    depth = size = 0
    in_array = False
    parts: list[str] = []
    for token in _tokens(pieces):
        if not parts and token == "[" and not in_array:
            in_array = True
        elif depth == 0 and token in ",]":
            if parts:
                yield start, "".join(parts)
            parts, size, in_array = [], 0, in_array and token == ","
        elif parts or token.strip():
            start = start if parts else line
            depth += (token in "[{") - (token in "]}")
            if size <= MAX_CHARACTERS:
                parts.append(token)
                size += len(token)
            if depth <= 0 and token in "]}":
                yield start, "".join(parts)
                parts, size, depth = [], 0, 0
        line += token == "\n"
    if parts or in_array:
        yield start, "".join(parts) or "["


def _tokens(pieces: Iterator[str]) -> Iterator[str]:
    """Strings, brackets, commas, line ends and the text between them. None is empty."""
    carried = ""
    for piece in pieces:
        text, carried, position = carried + piece, "", 0
        for match in _TOKEN.finditer(text):
            if position < match.start():
                yield text[position : match.start()]
            position = match.end()
            if match[0][0] == '"' and not match["closed"] and text[position:] in ("", "\\"):
                # The string goes on in the next piece. Of a huge one, keep enough to refuse it.
                yield from _overflow(match[0])
                carried = match[0] if len(match[0]) <= MAX_CHARACTERS else '"'
                carried, position = carried + text[position:], len(text)
            else:
                yield match[0]
        if position < len(text):
            yield text[position:]
    if carried:
        yield carried


def _overflow(string: str) -> list[str]:
    return [string] if len(string) > MAX_CHARACTERS else []


def _parse(text: str) -> object:
    if len(text) > MAX_CHARACTERS:
        return InputError(_TOO_LARGE)
    if _UNDECODED.search(text):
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
