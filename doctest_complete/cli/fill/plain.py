"""``fill --plain``: results in place of prompts, and nothing left that needs the extension."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Mapping, Sequence

from doctest_complete.cli import say
from doctest_complete.cli.fill.document import Cell, Document, Draft, source_of, with_source
from doctest_complete.cli.fill.results import ResultCell
from doctest_complete.cli.fill.slots import Slot, code_in
from doctest_complete.holes.cell import without_magics
from doctest_complete.notebook.cells import KEY
from doctest_complete.source.lines import masked
from doctest_complete.source.syntax import Definition, parse

_PROMPT = r"%complete"
_SET_UP = r"%(?:re|un)?load_ext +doctest_complete|%config +CompleteMagics"
_DOCTESTS = "import doctest; doctest.testmod()"
_STILL_NEEDED = re.compile(r"\b(?:import|from) +doctest_complete\b")


def plain_draft(document: Document, slots: Sequence[Slot], answers: Mapping[int, str]) -> Draft:
    """`answers` has the code for each slot that has any, by the slot's place."""
    draft, slot_at = document.draft(), {slot.index: slot for slot in slots}
    places = {slot.index: ResultCell(document, slot) for slot in slots}
    gone = {places[index].index for index in answers}
    for index, cell in enumerate(document.cells):
        if slot := slot_at.get(index):
            source = answers.get(index) or _unfilled(slot.asked.prompt)
            gone.add(places[index].twin(source))
            if "--out" in slot.asked.flags:
                say(f"The variable that --out names in {slot} is no longer set.")
        elif index in gone:
            source = ""
        elif cell["cell_type"] != "code" or not source_of(cell).strip():
            continue
        else:
            if any("%doctests" in row and "--out" in row for row in source_of(cell).split("\n")):
                say(f"The variable that --out names in cell {index + 1} is no longer set.")
            source = _replaced(code_in(document.cells, index), _SET_UP, "")
            source = without_prompt_lines(_replaced(source, "%doctests", _DOCTESTS))
        if _STILL_NEEDED.search(masked(source)):
            say(f"Cell {index + 1} imports doctest_complete, and so still needs it.")
        draft[index] = [_untagged(cell, source)] if source.strip() else []
    return draft


def without_prompt_lines(source: str) -> str:
    r"""A ``%complete`` among other lines is no slot, and must not ask a model either.

    >>> without_prompt_lines("x = 1\n%complete plot x\ny = '''\n%complete it\n'''")
    "x = 1\ny = '''\n%complete it\n'''"
    """
    return _replaced(source, _PROMPT, "")


def _replaced(source: str, magic: str, code: str) -> str:
    """The source, with `code` for each line that calls the magic."""
    rows = []
    for row, blanked in zip(source.split("\n"), without_magics(source).split("\n"), strict=True):
        found = re.match(rf"(\s*)(?:{magic})\b", row) if row != blanked else None
        if not found or code or found[1]:
            rows.append(found[1] + (code or "pass") if found else row)
    return "\n".join(rows)


def _unfilled(prompt: str) -> str:
    r"""A stub stays for the reader to finish. Anything else would not run.

    >>> _unfilled("def f(): ..."), _unfilled("the mean of x")
    ('def f(): ...', '# the mean of x')
    """
    tree = parse(without_magics(prompt))
    is_stub = tree and all(
        isinstance(node, Definition | ast.Import | ast.ImportFrom) for node in tree.body
    )
    return prompt if is_stub else textwrap.indent(prompt, "# ")


def _untagged(cell: Cell, source: str) -> Cell:
    cell = with_source(cell, source)
    if KEY not in cell.get("metadata", {}):
        return cell
    return {**cell, "metadata": {k: v for k, v in cell["metadata"].items() if k != KEY}}
