"""Shift code left and right without changing what it means.

A line that begins inside a string is part of that string's value, so it is never shifted.
"""

from __future__ import annotations

from doctest_complete.steps.lines import indent_of, logical_lines, string_rows

DEFAULT_UNIT = "    "


def dedent_code(text: str) -> str:
    r"""Remove the indent that all statements share. Comments and continuation lines lose what
    they have of it.

    >>> dedent_code("    x = '''a\n    b'''\n# note\n    y = [\n  1]")
    "x = '''a\n    b'''\n# note\ny = [\n1]"
    """
    lines = [line for line in logical_lines(text) if line.text.strip()]
    statements = [line for line in lines if line.is_code] or lines
    margin = min((line.indent for line in statements), key=width, default="")
    frozen = string_rows(text)
    return "\n".join(
        row if number in frozen else outdent(row, margin)
        for number, row in enumerate(text.split("\n"))
    )


def indent_code(code: str, indent: str, unit: str | None = None) -> str:
    r"""Put `indent` before dedented code. With `unit`, each of its blocks steps in by that much.

    >>> indent_code("if x:\n    y = '''a\n b'''", "\t", unit="\t")
    "\tif x:\n\t\ty = '''a\n b'''"
    """
    rows: list[str] = []
    levels = [0]
    for line in logical_lines(code):
        own = new = line.indent
        if unit is not None:
            depth = sum(level < width(own) for level in levels)
            # A statement that lines up with no open block is an error, and has to stay one.
            if not line.is_code:
                new = unit * depth
            elif width(own) in levels or depth == len(levels):
                levels[depth:] = [width(own)]
                new = unit * depth
        frozen = string_rows(line.text)
        for number, row in enumerate(line.text.split("\n")):
            if number in frozen:
                rows.append(row)
            else:
                rows.append(indent + new + outdent(row, own) if row.strip() else "")
    return "\n".join(rows)


def width(indent: str) -> int:
    """An indent's width, with tabs as Python counts them."""
    return len(indent.expandtabs())


def outdent(row: str, margin: str) -> str:
    """One line without the margin, or without as much of it as the line has."""
    if not row.strip():
        return ""
    if row.startswith(margin):
        return row[len(margin) :]
    own = indent_of(row)
    return " " * (width(own) - width(margin)) + row[len(own) :]
