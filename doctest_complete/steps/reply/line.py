"""Take the rest of one line from a reply."""

from __future__ import annotations

import keyword
import re

from doctest_complete.steps.lines import LITERAL, indent_of, logical_line, logical_lines, masked
from doctest_complete.steps.reply.markup import FENCE, code_blocks, is_prose
from doctest_complete.steps.syntax import parse
from doctest_complete.values import Target

#: After these, a word is a new token, and a space before it is needed or usual.
_WANTS_SPACE = re.compile(r"(?:,|\s[-+*/%<>=!&|^@:]+|:|[)\]}])$")
_JOINING_WORD = re.compile(r"(?:and|as|else|for|if|import|in|is|not|or)\s")


def read_line(answer: str, target: Target) -> str:
    above, _, typed = target.shown.rpartition("\n")
    if not typed.strip():
        return _whole_line(answer, above, target)
    # The usual case: the reply carries on from the prompt as it was shown.
    _, shown, rest = answer.partition(target.shown.rstrip())
    if shown and above:
        return _finish(typed, rest)
    text = "\n".join(_rows(answer))
    if (rest_of_copy := _after_copy(text, above, typed)) is not None:
        return _finish(typed, rest_of_copy)
    rows = [row for row in text.split("\n") if row.strip() and not row.lstrip().startswith("#")]
    if not rows or _is_rewrite(rows, above, typed):
        return ""
    return _finish(typed, _attached(typed, text[text.index(rows[0]) :]))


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
    return not row.strip() or (row[0].isupper() and is_prose(row) and not parse(row))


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


def _is_rewrite(rows: list[str], above: str, typed: str) -> bool:
    """Whether the reply is the function or the line over again, without the typed text in it."""
    first = rows[0].strip()
    if len(rows) > 1 and first in (row.strip() for row in above.split("\n")):
        return True
    return bool(re.match(r"(?:def|class|return|raise|assert|while|with)\s", first))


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
        if bare.startswith(tail) and re.search(r"\w", tail):
            shorter = bare[len(tail) :]
            if not _closes(typed + bare) or _closes(typed + shorter):
                return shorter
    if _in_string(typed):
        return rest
    last_word = re.split(r"\W", typed)[-1]
    spaced = (
        indent_of(rest) == " "
        or keyword.iskeyword(last_word)
        or _JOINING_WORD.match(bare)
        or (re.match(r"[-+*/%<>=!&|]+ ", bare) and re.search(r"[\w)\]]$", typed))
        or (_WANTS_SPACE.search(typed) and (typed[-1] not in ")]}" or bare[:1].isalpha()))
    )
    return " " + bare if spaced else bare


def _finish(typed: str, rest: str) -> str:
    """One line: a statement that the reply spread over several is folded into it."""
    if typed[-1].isspace():
        trailing = typed[len(typed.rstrip()) :]
        rest = rest.removeprefix(trailing) if _in_string(typed) else rest.lstrip(" \t")
    first = rest.partition("\n")[0]
    if not _in_string(typed + first):
        first = first.partition("```")[0] if "```" in masked(typed + first) else first
    statement = logical_line(typed + rest, 0)
    if statement.closers or "\n" not in statement.text:
        return first.rstrip()
    folded = _folded(statement.text)
    fits = folded.startswith(typed.rstrip()) and "\n" not in folded and _closes(folded)
    return folded[len(typed) :] if fits else first.rstrip()


def _folded(statement: str) -> str:
    plain = LITERAL.sub(lambda found: "" if found["comment"] else found[0], statement)
    parts = []
    position = 0
    for gap in re.finditer(r"([(\[{])?(,)?[ \t]*\\?\n\s*([)\]}.])?", masked(plain)):
        comma = "" if gap[3] == "]" or gap[3] == "}" else gap[2] or ""
        space = "" if gap[1] or gap[3] else " "
        parts += [plain[position : gap.start()], gap[1] or "", comma, space, gap[3] or ""]
        position = gap.end()
    return "".join([*parts, plain[position:]]).rstrip()


def _closes(line: str) -> bool:
    return bool(parse(line.strip()) or parse(line.strip() + " pass"))


def _in_string(typed: str) -> bool:
    return logical_line(typed, 0).closers[:1] in ("'", '"')


def _whole_line(answer: str, above: str, target: Target) -> str:
    """The next line, for a cursor at the start of one, with the indent that is still missing."""
    earlier = [row for row in above.split("\n") if row.strip()]
    _, shown, rest = answer.partition(above.rstrip()) if earlier else ("", "", "")
    rows = [row for row in (rest.split("\n")[1:] if shown else _rows(answer)) if row.strip()]
    anchor = earlier[-1] if earlier else ""
    if not shown:
        stripped = [row.strip() for row in rows]
        if anchor.strip() in stripped:
            position = stripped.index(anchor.strip())
            anchor, rows, shown = rows[position], rows[position + 1 :], anchor
        elif not rows and (blocks := code_blocks(answer)):
            rows = blocks[0].split("\n")
    if not rows or FENCE.match(rows[0].lstrip()):
        return ""
    prompt_above, _, typed = target.prompt.replace("\r\n", "\n").rpartition("\n")
    if typed:
        return rows[0].strip()
    real = indent_of(prompt_above.rstrip().rpartition("\n")[2])
    if shown:
        step = len(indent_of(rows[0])) - len(indent_of(anchor))
        return (real[:1] or " ") * (len(real) + step) + rows[0].strip()
    return (indent_of(rows[0]) or _next_indent(prompt_above)) + rows[0].strip()


def _next_indent(above: str) -> str:
    last = [line for line in logical_lines(above) if line.is_code][-1:]
    if not last:
        return ""
    opens = last[0].closers or masked(last[0].text).rstrip().endswith(":")
    unit = "\t" if "\t" in last[0].indent else "    "
    return last[0].indent + (unit if opens else "")
