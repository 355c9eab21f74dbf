"""Take the rest of one line from a reply."""

from __future__ import annotations

import keyword
import re

from doctest_complete.holes.target import Target
from doctest_complete.source.lines import (
    indent_of,
    logical_line,
    masked,
    splice,
    without_comments,
)
from doctest_complete.source.replies import FENCE, is_remark
from doctest_complete.source.shallow import parse
from doctest_complete.values.words import first_word, words_in

#: After these, a word is a new token, and a space before it is needed or usual.
_WANTS_SPACE = re.compile(r"(?:,|\s[-+*/%<>=!&|^@]+)$")
_JOINING_WORDS = ("and", "as", "else", "for", "if", "import", "in", "is", "not", "or")


def read_line(answer: str, target: Target) -> str:
    shown_above, _, typed = target.shown.rpartition("\n")
    above = target.layout.head.rpartition("\n")[0]
    carried_on = _after_rows(answer, shown_above)
    if not typed.strip():
        return _whole_line(answer, carried_on, above, target)
    if carried_on is not None and carried_on.lstrip().startswith(typed.strip()):
        return _finish(typed, carried_on.lstrip().removeprefix(typed.strip()))
    text = "\n".join(_rows(answer))
    if (rest_of_copy := _after_copy(text, above, typed)) is not None:
        return _finish(typed, rest_of_copy)
    rows = [row for row in text.split("\n") if row.strip() and not row.lstrip().startswith("#")]
    if not rows or _is_rewrite(rows, above):
        return ""
    rest = _finish(typed, _attached(typed, text[text.index(rows[0]) :]))
    is_another_statement = typed.endswith(")") and _closes(typed) and rest[:1].isidentifier()
    return "" if is_another_statement else rest


def _after_rows(answer: str, shown: str) -> str | None:
    """What follows these lines, where the reply repeats them all at any indentation."""
    rows = [re.escape(row.strip()) for row in shown.split("\n") if row.strip()]
    copy = re.search(r"\s*\n\s*".join(rows) + r"[ \t]*$", answer, re.MULTILINE) if rows else None
    return answer[copy.end() :] if copy else None


def _rows(answer: str) -> list[str]:
    """The lines that may be code. The rest of a line seldom parses, so fences decide."""
    rows = answer.split("\n")
    fences = [number for number, row in enumerate(rows) if FENCE.match(row.lstrip())]
    if len(fences) > 1 or (fences and all(map(_is_words, rows[: fences[0]]))):
        spans = zip(fences[::2], [*fences[1::2], len(rows)], strict=False)
        if inside := [row for start, end in spans for row in rows[start + 1 : end]]:
            return inside
    if inline := re.fullmatch(r"[^`'\"]*`+(?:python )?([^`\n]+)`+[^`]*", answer):
        return [inline[1]]
    return [row.removesuffix("```") for row in rows if not _is_words(row)]


def _is_words(row: str) -> bool:
    return not row.strip() or (row[0].isupper() and is_remark(row) and not parse(row))


def _after_copy(text: str, above: str, typed: str) -> str | None:
    """What follows the typed text where the reply repeats it, give or take spaces and quotes."""
    tokens = re.findall(r"\w+|\S", typed)
    pattern = r"[ \t]*".join("['\"]" if token in "'\"" else re.escape(token) for token in tokens)
    if typed[-1].isspace() and tokens[-1].isidentifier():
        pattern += r"\b"
    earlier = [row.strip() for row in above.split("\n") if row.strip()]

    def merit(copy: re.Match[str]) -> tuple[bool, bool]:
        previous = text[: copy.start()].rstrip().rpartition("\n")[2].strip()
        row = text[copy.start() :].partition("\n")[0].strip()
        return row not in earlier, [previous] == earlier[-1:]

    copies = list(re.finditer(r"^[ \t]*" + pattern, text, re.MULTILINE))
    return text[max(copies, key=merit).end() :] if copies else None


def _is_rewrite(rows: list[str], above: str) -> bool:
    """Whether the reply is the function or the line over again, without the typed text in it."""
    first = rows[0].strip()
    if len(rows) > 1 and first in (row.strip() for row in above.split("\n")):
        return True
    return first.startswith(("def ", "class ", "return ", "raise ", "assert ", "while ", "with "))


def _attached(typed: str, rest: str) -> str:
    """Join a reply that is only the rest of the line, or that repeats the typed text's end.

    >>> _attached("result =", "df.x"), _attached("import Ordered", "OrderedDict")
    (' df.x', 'Dict')
    >>> _attached("return", "x"), _attached("import Ordered", "Dict"), _attached("x", "if y")
    (' x', 'Dict', ' if y')
    """
    bare = rest.lstrip(" \t")
    for token in re.finditer(r"\w+|\S", typed):
        tail = typed[token.start() :].rstrip()
        if bare.startswith(tail) and words_in(tail):
            shorter = bare[len(tail) :]
            if not _closes(typed + bare) or _closes(typed + shorter):
                return shorter
    if _in_string(typed):
        return rest
    last_word = first_word(typed[::-1])[::-1]
    spaced = (
        indent_of(rest) == " "
        or keyword.iskeyword(last_word)
        or (" " in bare and bare.partition(" ")[0] in _JOINING_WORDS)
        or (re.match(r"[-+*/%<>=!&|]+ ", bare) and re.search(r"[\w)\]]$", typed))
        or _WANTS_SPACE.search(typed)
        or (typed.endswith(":") and not logical_line(typed, 0).closers.startswith("]"))
    )
    return " " + bare if spaced else bare


def _finish(typed: str, rest: str) -> str:
    """One line: a statement that the reply spread over several is folded into it."""
    if typed[-1].isspace():
        trailing = typed[len(typed.rstrip()) :]
        rest = rest.removeprefix(trailing) if _in_string(typed) else rest.lstrip(" \t")
    statement = logical_line(typed + rest, 0)
    if not statement.closers and "\n" in statement.text:
        folded = _folded(statement.text)
        if folded.startswith(typed.rstrip()) and "\n" not in folded and _closes(folded):
            return folded[len(typed) :]
    return rest.partition("\n")[0].rstrip()


def _folded(statement: str) -> str:
    plain = without_comments(statement)
    gaps = re.finditer(r"([(\[{])?[ \t]*\\?\n\s*([)\]}.])?", masked(plain))
    return splice(plain, ((*gap.span(), "".join(gap.groups("")) or " ") for gap in gaps)).rstrip()


def _closes(line: str) -> bool:
    return bool(parse(line.strip()) or parse(line.strip() + " pass"))


def _in_string(typed: str) -> bool:
    return logical_line(typed, 0).closers[:1] in ("'", '"')


def _whole_line(answer: str, carried_on: str | None, above: str, target: Target) -> str:
    """The next line, for a cursor at the start of one. It is indented if the reply shows how."""
    previous = above.rstrip().rpartition("\n")[2]
    if carried_on is not None:
        rows = [answer.removesuffix(carried_on).rpartition("\n")[2], *carried_on.split("\n")]
    else:
        rows = _rows(answer)
    rows = [row for row in rows if row.strip()]
    anchor = next((row for row in rows if row.strip() == previous.strip()), None)
    if anchor is not None:
        rows = rows[rows.index(anchor) + 1 :]
    if not rows or FENCE.match(rows[0].lstrip()):
        return ""
    if anchor is None or not target.layout.head.endswith("\n"):
        return rows[0].strip()
    depth = len(indent_of(previous)) + len(indent_of(rows[0])) - len(indent_of(anchor))
    return target.layout.unit[0] * depth + rows[0].strip()
