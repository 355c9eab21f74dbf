"""A notebook file, edited as text so that all but the changed cells stay byte for byte.

Writing through nbformat would sort the keys, indent anew, drop a byte-order mark and add ids.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nbformat import v4

from doctest_complete.values import files
from doctest_complete.values.errors import InputError

Cell = dict[str, Any]
#: The first minor version whose cells have ids. An id in an earlier one is invalid.
MINOR_WITH_IDS = 5

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class NewerFormat(InputError):
    """The notebook may hold things that this nbformat, and so `fill`, would not understand."""


@dataclass(frozen=True)
class CellEdit:
    """A cell that `replaces` the one at `index`, or else goes after it. None removes that one."""

    index: int
    cell: Cell | None
    replaces: bool


class Document:
    def __init__(self, path: str, *, to_edit: bool = True) -> None:
        self.path = path
        self.data = files.read_bytes(path)
        self._encoding = json.detect_encoding(self.data)
        try:
            self._text = self.data.decode(self._encoding)
            notebook = json.loads(self._text)
        except UnicodeDecodeError:
            raise InputError(f"{path} is not valid {self._encoding}. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise _no_notebook(path, f"it is not valid JSON ({error})") from None
        if to_edit and self._text.encode(self._encoding) != self.data:
            raise InputError(f"{path} cannot be written back in its byte order. Save it as UTF-8.")
        _check_version(path, notebook, to_edit)
        _check_shape(path, notebook)
        self.cells: list[Cell] = notebook["cells"]
        self.metadata: dict[str, Any] = notebook.get("metadata", {})
        self.has_ids: bool = notebook.get("nbformat_minor", 0) >= MINOR_WITH_IDS

    def edited(self, edits: Sequence[CellEdit]) -> bytes:
        """The file's bytes with the edits made, in the layout that the file already has."""
        text = self._text
        root = text.index("{")
        spans = list(_spans(text, _value_starts(text, root)["cells"]))
        style = _Style.of(text, root)
        replaced = {edit.index: edit.cell for edit in edits if edit.replaces}
        added = {edit.index: edit.cell for edit in edits if not edit.replaces}
        # Each cell's text, with what stands between it and the one before.
        pieces: list[tuple[str, str]] = []
        for index, (start, end) in enumerate(spans):
            gap = text[spans[index - 1][1] : start] if index else ""
            if (cell := replaced.get(index, self.cells[index])) is not None:
                pieces.append(
                    (gap, style.dump(cell) if cell != self.cells[index] else text[start:end])
                )
            if cell := added.get(index):
                pieces.append((style.between_cells, style.dump(cell)))
        cells = "".join(gap * bool(at) + cell for at, (gap, cell) in enumerate(pieces))
        return (text[: spans[0][0]] + cells + text[spans[-1][1] :]).encode(self._encoding)


def source_of(cell: Cell) -> str:
    r"""
    >>> source_of({"source": ["a\n", "b"]}), source_of({"source": "a\nb"})
    ('a\nb', 'a\nb')
    """
    return "".join(cell.get("source", ""))


def with_source(cell: Cell, source: str) -> Cell:
    """A code cell keeps its outputs only while it keeps its code."""
    if source == source_of(cell):
        return cell
    return {**cell, "execution_count": None, "outputs": [], "source": source.splitlines(True)}


def has_tag(cell: Cell, tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", [])


@dataclass(frozen=True)
class _Style:
    """How a file spells its JSON."""

    #: Empty where the file is all on one line.
    line_end: str
    indent: str
    colon: str
    escapes_non_ascii: bool

    @classmethod
    def of(cls, text: str, root: int) -> _Style:
        opening = re.compile(r'\{\s*?(?:(\r\n|\r|\n)([ \t]*))?"[^"]*"(\s*:[ ]?)').match(text, root)
        line_end, indent, colon = opening.groups("") if opening else ("", "", ": ")
        # Jupyter itself escapes nothing but control characters.
        escapes = text[root:].isascii() and re.search(r"(?<!\\)\\u(?!00[0-7])", text)
        return cls(line_end, indent, colon, bool(escapes))

    @property
    def comma(self) -> str:
        return ", " if self.colon.endswith(" ") and not self.line_end else ","

    @property
    def between_cells(self) -> str:
        return self.comma + self.line_end + self.indent * 2

    def dump(self, cell: Cell) -> str:
        text = json.dumps(
            cell,
            indent=self.indent if self.line_end else None,
            separators=(self.comma, self.colon),
            ensure_ascii=self.escapes_non_ascii,
        )
        text = _SURROGATE.sub(lambda found: json.dumps(found[0])[1:-1], text)
        return text.replace("\n", self.line_end + self.indent * 2)


def _spans(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """Where each item of the valid JSON array at `opening` is; of an object, each key and value.

    >>> list(_spans('[1, "ab"]', 0))
    [(1, 2), (4, 8)]
    """
    end = opening + 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        yield gap.end(), end


def _value_starts(text: str, opening: int) -> dict[str, int]:
    spans = _spans(text, opening)
    return {json.loads(text[start:end]): next(spans)[0] for start, end in spans}


def _check_version(path: str, notebook: Any, to_edit: bool) -> None:
    if not isinstance(notebook, dict):
        raise _no_notebook(path, "it is not a JSON object")
    major, minor = notebook.get("nbformat"), notebook.get("nbformat_minor", 0)
    if not (isinstance(major, int) and isinstance(minor, int)):
        raise _no_notebook(path, "it has no 'nbformat' and 'nbformat_minor' that are whole numbers")
    if to_edit and (major, minor) > (v4.nbformat, v4.nbformat_minor):
        raise NewerFormat(
            f"{path} has notebook format {major}.{minor}, and the installed nbformat knows up to "
            f"{v4.nbformat}.{v4.nbformat_minor}, so it was not rewritten. Upgrade nbformat."
        )
    if major < v4.nbformat:
        raise InputError(
            f"{path} has the old notebook format {major}. Open it in Jupyter and save it."
        )


def _check_shape(path: str, notebook: dict[str, Any]) -> None:
    """Check only what `fill` relies on: Jupyter opens many files that break the full schema."""
    if not isinstance(notebook.get("cells"), list):
        raise _no_notebook(path, "it has no list of 'cells'")
    if not isinstance(notebook.get("metadata", {}), dict):
        raise _no_notebook(path, "its 'metadata' is not an object")
    for number, cell in enumerate(notebook["cells"], 1):
        if not isinstance(cell, dict) or not isinstance(cell.get("cell_type"), str):
            raise _no_notebook(path, f"cell {number} has no 'cell_type'")
        if not _is_text(cell.get("source", "")):
            raise _no_notebook(path, f"the source of cell {number} is not text")
        metadata = cell.get("metadata", {})
        if not isinstance(metadata, dict) or not isinstance(metadata.get("tags", []), list):
            raise _no_notebook(path, f"the metadata of cell {number} is malformed")


def _is_text(source: object) -> bool:
    return isinstance(source, str | list) and all(isinstance(part, str) for part in source)


def _no_notebook(path: str, cause: str) -> InputError:
    return InputError(f"{path} is no notebook: {cause}. Give an .ipynb file that Jupyter opens.")
