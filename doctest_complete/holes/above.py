"""Examples that stand above a ``def``, bare or in comments."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace
from itertools import takewhile

from doctest_complete.holes.anatomy import functions_among
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.indentation import DEFAULT_UNIT
from doctest_complete.source.lines import Edit, logical_lines, masked, splice
from doctest_complete.source.outline import outline

_PROMPT = re.compile(r"\s*(#\s*)?>>> ")
_HEADER = ("@", "def ", "async def ")


def with_examples_inside(text: str) -> tuple[str, tuple[str, ...]]:
    r'''The text with the examples that stand above a ``def`` in its docstring, and a notice.

    >>> with_examples_inside(">>> f(1)\n2\ndef f(x):")[0]
    'def f(x):\n    """\n    >>> f(1)\n    2\n    """'
    '''
    lines = list(logical_lines(text)) if ">>>" in text else []
    edits: list[Edit] = []
    start = None
    for line in lines:
        if start is None and _PROMPT.match(line.text):
            start = line.start
        elif start is not None and " ".join(line.text.split()).startswith(_HEADER):
            edits += _moved_inside(text, start, line.start)
            start = None
    notice = "The examples above the `def` were moved into its docstring."
    return splice(text, edits), (notice,) if edits else ()


def _moved_inside(text: str, start: int, end: int) -> list[Edit]:
    rows = textwrap.dedent(text[start:end]).rstrip().split("\n")
    is_commented = rows[0].startswith("#")
    if is_commented:
        # The comments end where code begins, and what is not in an example stays.
        said = takewhile(lambda row: row[:1] in "#", rows)
        rows = textwrap.dedent("\n".join(row[1:] for row in said)).rstrip().split("\n")
    rows = re.split(r"\n\s*\n(?!\s*>>>)", "\n".join(rows))[0].split("\n")
    between = "\n".join(text[start:end].split("\n")[len(rows) :])
    if is_commented and masked(between).strip():
        return []
    stop = end - len(between) if is_commented or between.strip() else end
    function = next(functions_among(text[end:], outline(text[end:])), None)
    if function is None or function.own_name not in "".join(rows):
        return []
    if function.inline and function.docstring:
        return []
    indent = function.indent(DEFAULT_UNIT)
    old = Docstring.read(function.documentation) or Docstring("r" if "\\" in "".join(rows) else "")
    new = "".join(f"\n{indent}{row}" if row else "\n" for row in rows)
    old = old.able_to_hold(new)
    prose = old.inner.rstrip() + "\n" if old.inner.strip() else ""
    docstring = str(replace(old, inner=f"{prose}{old.spell(new)}\n{indent}"))
    if function.docstring:
        (left, right), written = function.docstring, docstring
    elif function.inline:
        (left, right), written = function.inline, f"\n{indent}{docstring}\n{indent}"
    else:
        (left, right), written = (function.opening_end,) * 2, f"\n{indent}{docstring}"
    return [(start, stop, ""), (end + left, end + right, written)]
