"""A notebook file, edited as text so that all but the changed cells stay byte for byte.

Writing through nbformat would sort the keys, indent anew, drop a byte-order mark and add ids.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from nbformat import v4

from doctest_complete.notebook.cells import Cell as TaggedCell
from doctest_complete.notebook.cells import results_by_prompt
from doctest_complete.values import files
from doctest_complete.values.errors import InputError

Cell = dict[str, Any]
#: For each of a notebook's cells, the cells that are to stand in its place.
Draft = list[list[Cell]]
#: The first minor version whose cells have ids. An id in an earlier one is invalid.
MINOR_WITH_IDS = 5

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class NewerFormat(InputError):
    """The notebook may hold things that this nbformat, and so `fill`, would not understand."""

    exit_code = 3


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

    @cached_property
    def tagged(self) -> list[TaggedCell]:
        """Its cells, each with what its metadata says of a result."""
        return [TaggedCell.read({"source": "", **cell}) for cell in self.cells]

    @cached_property
    def results(self) -> dict[int, int]:
        """For the place of each prompt that has a result cell, that cell's place."""
        return results_by_prompt(self.tagged)

    def draft(self) -> Draft:
        """One that changes nothing."""
        return [[cell] for cell in self.cells]

    def edited(self, draft: Draft) -> bytes:
        """The file's bytes with the draft's cells, in the layout that the file already has."""
        text = self._text
        root = text.index("{")
        spans = list(_spans(text, _value_starts(text, root)["cells"]))
        encoder, new_line = _layout(text[root:])
        usual_gap = encoder.item_separator + new_line
        # What stands before each cell, and then its text.
        pieces: list[str] = []
        for index, (start, end) in enumerate(spans):
            for at, cell in enumerate(draft[index]):
                pieces.append(text[spans[index - 1][1] : start] if index and not at else usual_gap)
                if cell == self.cells[index]:
                    pieces.append(text[start:end])
                else:
                    pieces.append(encoder.encode(cell).replace("\n", new_line))
        whole = text[: spans[0][0]] + "".join(pieces[1:]) + text[spans[-1][1] :]
        # This spells a lone surrogate as JSON does.
        return whole.encode(self._encoding, "backslashreplace")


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


def _layout(text: str) -> tuple[json.JSONEncoder, str]:
    """An encoder that spells JSON as this notebook does, and what starts the line of a cell."""
    opening = re.match(r'\{\s*?(?:(\r\n|\r|\n)([ \t]*))?"[^"]*"(\s*:[ ]?)', text)
    line_end, indent, colon = opening.groups("") if opening else ("", "", ": ")
    comma = ", " if colon.endswith(" ") and not line_end else ","
    # Jupyter itself escapes nothing but control characters.
    escapes = text.isascii() and re.search(r"(?<!\\)\\u(?!00[0-7])", text) is not None
    encoder = json.JSONEncoder(
        indent=indent if line_end else None, separators=(comma, colon), ensure_ascii=escapes
    )
    return encoder, line_end + indent * 2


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
