"""Where a line task's cursor stands."""

from __future__ import annotations

import re

from doctest_complete.holes.target import LinePlace
from doctest_complete.source.lines import indent_of
from doctest_complete.source.outline import Block, outline

_TYPE_ALIAS = re.compile(
    r"""type\s+\w+ | \w+\s*:\s*(?:\w+\.)?TypeAlias\b
      | [A-Z]\w*\s*=\s*(?:\w+\.)?(?:TypeVar|NewType|ParamSpec|Union|Optional|Literal|Callable)\b
      | [A-Z][A-Z0-9]*[a-z][^\W_]*\s*=\s*(?:$|(?:\w+\.)?(?i:list|dict|tuple|set|mapping|sequence)\[)
    """,
    re.VERBOSE,
)
_CONSTANT = re.compile(r"(?:_*[A-Z][A-Z0-9_]+|__\w+__)\s*(?::|=(?!=))")


def cell_up_to_cursor(text: str, blocks: list[Block], asked: bool) -> str:
    """A cell cut at its cursor. Trailing newlines count only after a line that cannot go on.

    `asked` says that the user called for a line task.
    """
    written = len(text.rstrip())
    line_end = (text + "\n").index("\n", written)
    trailing = text[line_end:].rstrip("\n").rpartition("\n")[2]
    on_next_line = f"{text[:line_end]}\n{trailing}"
    if not blocks:
        return on_next_line
    last = blocks[-1]
    ends_in_comment = written > last.line.start + len(last.line.indent) + len(last.code)
    is_docstring = last.line.is_string and last.parent is not None and last.previous is None
    if ends_in_comment or is_docstring or (last.opens and line_end < len(text)):
        return on_next_line
    # An indent typed on a line of its own is a cursor, where a line can start there.
    may_end = last.line.closers or (asked and re.search(r"[\w)\]}']\Z", last.code))
    return on_next_line if trailing and may_end else text[:line_end]


def block_at_cursor(code: str, blocks: list[Block], unit: str) -> Block:
    """The statement in which `code` ends. Past the last, one that stands where the code will."""
    if blocks and blocks[-1].line.end == len(code):
        return blocks[-1]
    start = code.rfind("\n") + 1
    row = code[start:]
    indent = indent_of(row) if row.strip() else _next_indent(code, blocks, row, unit)
    return outline(f"{code[:start]}{indent}pass")[-1]


def place_of(block: Block, in_function: bool) -> LinePlace:
    """What kind of line this is. Inside a function, that is all that matters."""
    if in_function:
        return "function"
    if block.keyword in ("import", "from"):
        return "import"
    if block.keyword == "@":
        return "decorator"
    if block.keyword not in ("def", "class") and any(b.keyword == "class" for b in block.path()):
        return "class attribute"
    if _TYPE_ALIAS.match(block.code):
        return "type alias"
    return "constant" if _CONSTANT.match(block.code) else "statement"


def _next_indent(code: str, blocks: list[Block], typed: str, unit: str) -> str:
    """The likeliest indent for a new line on which only `typed` stands."""
    if not blocks:
        return typed
    last = blocks[-1]
    own = last.line.indent
    comment = code[last.line.end :].rstrip().rpartition("\n")[2]
    if last.opens:
        deeper = [each for each in (typed, indent_of(comment)) if len(each) > len(own)]
        return deeper[0] if deeper else own + unit
    levels = [block.line.indent for block in last.path()]
    if typed and (typed in levels or len(typed) > len(own)):
        return typed
    if comment and indent_of(comment) in levels:
        return indent_of(comment)
    if last.parent and last.keyword in ("return", "raise", "break", "continue"):
        return last.parent.line.indent
    return own
