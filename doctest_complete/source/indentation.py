"""Shift code left and right without changing what it means.

A line that begins inside a string is part of that string's value, so it is never shifted.
"""

from __future__ import annotations

from doctest_complete.source.lines import code_rows, indent_of, logical_lines

DEFAULT_UNIT = "    "


def dedent_code(text: str, *, docstrings: bool = False) -> str:
    r"""Remove the indent that all statements share. Comments and continuation lines lose what
    they have of it. With `docstrings`, so do the lines of a string that is a whole statement.

    >>> dedent_code("    x = '''a\n    b'''\n# note\n    y = [\n  1]")
    "x = '''a\n    b'''\n# note\ny = [\n1]"
    """
    lines = list(logical_lines(text))
    statements = [line for line in lines if line.is_code]
    statements = statements or [line for line in lines if line.text.strip()]
    margin = min((line.indent for line in statements), key=width, default="")
    rows = []
    for line in lines:
        own = line.text.split("\n") if docstrings and line.is_string else code_rows(line.text)
        rows += [outdent(row, margin) for row in own]
    return "\n".join(rows)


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
        for row in code_rows(line.text):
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
