"""Quotes and brackets that are never closed, and so run on into the lines below."""

from __future__ import annotations

import ast
import re
from keyword import iskeyword

from doctest_complete.holes import marks
from doctest_complete.source.indentation import width
from doctest_complete.source.lines import (
    LITERAL,
    Logical,
    code_rows,
    indent_of,
    logical_line,
    logical_lines,
    masked,
    open_quote,
    row_at,
)
from doctest_complete.source.outline import closing
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import first_word

_NEXT_DEFINITION = re.compile(r"(?<=\S)\s*\n([ \t]*)(?:@\w|(?:async +)?def +\w+ *\(|class +\w+.*:)")


def with_docstrings_closed(text: str) -> tuple[str, tuple[str, ...]]:
    r"""The text with the quotes put in, and a notice for each. Code in their way is an error.

    >>> print(with_docstrings_closed("def f():\n  '''One.\ndef g():\n  '''Two.'''")[0])
    def f():
      '''One.'''
    def g():
      '''Two.'''
    """
    notices, start, added = [], 0, 0
    while start < len(text):
        line = logical_line(text, start)
        if not (said := _meant(line)):
            start = line.end + 1
            continue
        quote, last = said.lstrip().lstrip("rRuU")[:3], said.rpartition("\n")[2]
        fault = f"The docstring on line {row_at(text, start) - added} is never closed."
        if any(map(_is_statement, said.split("\n")[1:])) or _is_expression(last):
            raise InputError(f"{fault} End it with {quote}.")
        quotes = quote if last == said and said[-1] not in "\\\"'" else f"\n{line.indent}{quote}"
        text = text[:start] + said + quotes + text[start + len(said) :]
        start, added = start + len(said + quotes), added + quotes.count("\n")
        notices.append(f"{fault} It was ended above the next definition.")
    return text, tuple(notices)


def with_brackets_closed(text: str) -> tuple[str, tuple[str, ...]]:
    r"""A row that stops at a comment, with brackets that nothing closes, gets a blank that ends it.

    The last row is a line to finish, unless there are blanks above it.

    >>> print(with_brackets_closed("plot(x,  # and y\nshow()")[0])
    plot(x, ____)  # and y
    show()
    """
    if not any(line.closers for line in logical_lines(text)):
        return text, ()
    notices, start, has_blanks = [], 0, False
    while start < len(text):
        line = logical_line(text, start)
        row, *below = code_rows(line.text)
        code = row[: len(masked(row).rstrip())]
        closers = logical_line(code, 0).closers if line.closers else ""
        following = next((each for each in map(masked, below) if each.strip()), "")
        is_an_item = following.rstrip().endswith(",") and not logical_line(following, 0).closers
        goes_on = is_an_item or width(indent_of(following)) > width(line.indent)
        stops = "#" in row[len(code) :] and code.endswith((*"([{,=", *"'\""))
        is_torn = stops and closers and not closers.strip(")]}")
        if is_torn and not goes_on and (following or has_blanks):
            blank = "____" if code[-1] in "([{" else " ____"
            text = text[:start] + code + blank + closers + text[start + len(code) :]
            notices.append(f"The open bracket on line {row_at(text, start)} was taken for a blank.")
            line = logical_line(text, start)
        start, has_blanks = line.end + 1, has_blanks or marks.has_blank(line.text)
    return text, tuple(notices)


def _meant(line: Logical) -> str:
    """The docstring up to the definition that it took in, if it took one in.

    A sound one may quote a definition. It does not also end where that one's docstring begins.
    """
    literal = LITERAL.match(line.text, len(line.text) - len(line.text.lstrip().lstrip("rRuU")))
    if not (literal and literal["long"]):
        return ""
    ends_under_a_header = literal[0][:-3].rstrip("rRuU").rstrip().endswith(":")
    if not (open_quote(literal) or ends_under_a_header):
        return ""
    found = _NEXT_DEFINITION.finditer(line.text, literal.start(), literal.end())
    ends = (each.start() for each in found if width(each[1]) < width(line.indent))
    return line.text[: next(ends, 0)]


def _is_statement(row: str) -> bool:
    """Whether it may be a line of the body, and not prose or an example."""
    code = masked(row).strip()
    is_like_one = iskeyword(first_word(code)) or "=" in code
    return is_like_one and code not in ("True", "False") and closing(row.strip()) is not None


def _is_expression(row: str) -> bool:
    """A call or ``...`` may end a body, and is seldom an example's output."""
    tree = parse_expression(row)
    return row.strip() == "..." or isinstance(tree, ast.Call)
