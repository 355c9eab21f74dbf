"""Find ``>>>`` examples in a reply, more leniently than the doctest parser does."""

from __future__ import annotations

import re

from doctest_complete.source.indentation import outdent
from doctest_complete.source.lines import indent_of, logical_line, masked
from doctest_complete.source.replies import is_remark
from doctest_complete.source.shallow import parse, parse_expression
from doctest_complete.values import Example

_PROMPT = re.compile(r"""(?P<margin>\s*(?:[rR]?(?:"{3}|'{3}))?)>>>[ \t]*(?P<source>.*)""")
_CONTINUATION = re.compile(r"\s*\.\.\.( ?)(.*)")
_QUOTES = re.compile(r"""([rR]?)("{3}|'{3})""")
_LAST_OF_TRACEBACK = re.compile(r" ?[A-Za-z_][\w.]*(?::.*)?")
_NOT_OUTPUT = re.compile(r"\s*(?:```|~~~|(?:async def|def|class|return|import|from) \w|@\w)")


def session_examples(answer: str) -> list[Example]:
    r"""Each prompt's source and output, as they were written.

    >>> [(e.source, e.want) for e in session_examples(">>>f(1,\n  2)\n\n3\nThat is all.")]
    [('f(1,\n2)', '3')]
    """
    rows = _rows(answer.expandtabs(4))
    starts = [number for number, row in enumerate(rows) if _PROMPT.match(row)]
    ends = [*starts[1:], len(rows)]
    return [_example(rows[start:end]) for start, end in zip(starts, ends, strict=False)]


def _rows(answer: str) -> list[str]:
    """The lines as doctest would see them: a docstring's escapes are read, and its end is a fence.

    Only a doubled backslash is read. A lone ``\\n`` in a plain docstring is the model's slip.
    """
    rows = []
    quotes, raw = "", True
    for row in answer.split("\n"):
        if not quotes and (opening := _QUOTES.match(row.lstrip())):
            raw, quotes = bool(opening[1]), opening[2]
            row = indent_of(row) + row.lstrip()[opening.end() :]
            rows.append("```")
        # With no opening seen, quotes at the end of a line still close a docstring.
        closer = quotes or next((q for q in ('"""', "'''") if row.count(q) == 1), "")
        closes = bool(closer) and row.rstrip().endswith(closer)
        if closes:
            row = row.rstrip().removesuffix(closer)
        rows.append(row if raw else row.replace("\\\\", "\\"))
        if closes:
            rows.append("```")
            quotes, raw = "", True
    return rows


def _example(rows: list[str]) -> Example:
    prompt = _PROMPT.match(rows[0])
    assert prompt
    margin = indent_of(rows[0])
    lines, rest = [prompt["source"]], rows[1:]
    while rest and (line := _continuation(lines, rest[0], margin)) is not None:
        lines.append(line)
        del rest[0]
    return Example("\n".join(lines).rstrip(), _output(rest, margin), "drafted")


def _continuation(lines: list[str], row: str, margin: str) -> str | None:
    """The next line of the source, whether or not the model put ``...`` before it."""
    source = "\n".join(lines)
    last = masked(source).rstrip()
    unfinished = last.endswith((":", "\\")) or bool(logical_line(source, 0).closers)
    in_block = len(lines) > 1 and bool(indent_of(lines[-1]))
    if dots := _CONTINUATION.match(row):
        if not dots[2].strip():
            return "" if unfinished or in_block else None
        if not (dots[1] or unfinished):
            return None
        return "    " + dots[2] if last.endswith(":") and not indent_of(dots[2]) else dots[2]
    if not row.strip() or row.lstrip().startswith("```"):
        return None
    line = outdent(row, margin)
    if unfinished and not last.endswith(":"):
        return outdent(line, "    ")
    if unfinished or (in_block and indent_of(line) and parse(f"{source}\n{line}")):
        return line if indent_of(line) else "    " + line
    return None


def _output(rows: list[str], margin: str) -> str:
    """The lines after a source that are its output, and not what the model went on to say."""
    output: list[str] = []
    gap = 0
    for row in rows:
        if _NOT_OUTPUT.match(row):
            break
        if not row.strip():
            gap += 1
            continue
        if _ends_output(output, row.strip(), gap):
            break
        output += ["<BLANKLINE>"] * (gap if output else 0) + [outdent(row, margin).rstrip()]
        gap = 0
    return "\n".join(output)


def _ends_output(output: list[str], row: str, gap: int) -> bool:
    so_far = "\n".join(output).strip()
    if so_far.startswith("Traceback"):
        return len(output) > 1 and bool(_LAST_OF_TRACEBACK.fullmatch(output[-1]))
    is_words = bool(re.match(r"[-*\d.\s]*[A-Za-z`]+\b.* ", row)) and is_remark(row)
    is_word = re.fullmatch(r"(?!True|False|None)[A-Za-z_]\w*", so_far)
    if parse_expression(so_far) and not is_word:
        return bool(gap) or is_words or row.startswith("#")
    # What was printed may itself be words, so only a blank line can set a remark apart from it.
    is_error = re.match(r"Traceback|[\w.]*(?:Error|Exception)\b", row)
    is_comment = (
        is_remark(row) and not is_error and (row.endswith((".", ":")) or row.count(" ") > 4)
    )
    return bool(gap) and ((is_comment and not parse(row)) or row.startswith("#"))
