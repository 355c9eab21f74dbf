"""Tell a reply's code from its prose, fences and reasoning.

A fence or a tag inside a statement that parses belongs to a string, and is left alone.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from doctest_complete.source.lines import LITERAL, logical_line, open_quote
from doctest_complete.source.syntax import parse

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_END_OF_TURN = re.compile(r"<\|(?:im_end|endoftext|eot_id|end)\|>\s*\Z")
FENCE = re.compile(r"(?:```+|^\s*~~~+)(?:[ \t]*(?P<language>[\w+-]+)[ \t]*$|python3? )?")
_PYTHON = {None, "python", "python3", "py", "ipython", "pycon"}
_SENTENCE = re.compile(
    r"""[-*>`<|\d] | [^\x00-\x7f]                     # a list, a quotation, a session, a tag
      | [A-Z][a-z']* (?: [!:.,]*$ | [!:.,]*\ [\w`*'"(] )
      | [\w',]+ (?: \ [\w',]+ ){3}
    """,
    re.VERBOSE,
)
#: What goes round a line of code so that it parses alone, whichever clause it is.
_SURROUNDINGS = (
    "{}",
    "{}\n pass",
    "if 0: pass\n{}\n pass",
    "{}\n pass\nfinally: pass",
    "try: pass\n{}\n pass",
    "{}\ndef f(): pass",
)


def answer_of(text: str) -> str:
    r"""A reply with LF line ends and without its reasoning.

    >>> answer_of("maybe 3? No.</think>2"), answer_of("<think>cut off"), answer_of("f('</think>')")
    ('2', '', "f('</think>')")
    """
    text = _END_OF_TURN.sub("", re.sub(r"\r\n?", "\n", text).lstrip("\ufeff"))
    if not _TAG.search(text):
        return text
    kept: list[str] = []
    position, thinking = 0, False
    while position <= len(text):
        unit, is_code = _unit(text, position)
        tag = None if is_code else _unquoted_tag(unit)
        if tag is None:
            kept += [] if thinking else [unit]
            position += len(unit) + 1
            continue
        if tag[1] and not thinking:
            kept.clear()
        elif not thinking and tag.start():
            kept.append(unit[: tag.start()])
        thinking = not tag[1]
        position += tag.end()
    return "\n".join(kept)


def code_blocks(answer: str) -> list[str]:
    r"""The stretches of Python in an answer, in order.

    >>> code_blocks("Sure!\n```python\nx = 1\n```\n```bash\nls\n```\nOr else:\ny = 2")
    ['x = 1', 'y = 2']
    """
    blocks: list[list[str]] = [[]]
    foreign = False
    for unit, is_code in _units(answer):
        if not is_code and (fence := FENCE.search(unit)):
            before, after = unit[: fence.start()], FENCE.sub("", unit[fence.end() :])
            if before.strip() and not foreign and not is_prose(before.strip()):
                blocks[-1].append(before)
            foreign = (fence["language"] and fence["language"].lower()) not in _PYTHON
            blocks.append([after.strip()] if _is_statement(after) else [])
        elif not is_code and is_prose(unit if blocks[-1] else unit.lstrip()):
            blocks.append([])
        elif not foreign and (blocks[-1] or unit.strip()):
            blocks[-1].append(unit)
    texts = ["\n".join(block).strip("\n") for block in blocks]
    return [text for text in texts if text.strip()] or _inline_code(answer)


def is_prose(row: str) -> bool:
    """Whether a line that does not parse is words, and not broken code.

    >>> is_prose("Here's how it works:"), is_prose("total = sum(xs"), is_prose("for x in xs")
    (True, False, False)
    """
    return bool(_SENTENCE.match(row)) and not keyword.iskeyword(row.split(" ")[0])


def _inline_code(answer: str) -> list[str]:
    return [span for span in re.findall(r"`([^`\n]+)`", answer) if _is_statement(span)]


def _units(text: str) -> Iterator[tuple[str, bool]]:
    position = 0
    while position <= len(text):
        unit, is_code = _unit(text, position)
        yield unit, is_code
        position += len(unit) + 1


def _unit(text: str, start: int) -> tuple[str, bool]:
    """The statement at `start`, however many lines it has; failing that, one line of text."""
    line = logical_line(text, start)
    if line.is_code and not line.closers and _is_statement(line.text):
        return line.text, True
    return line.text.partition("\n")[0], False


def _is_statement(text: str) -> bool:
    text = text.strip()
    return bool(text) and any(parse(shape.format(text)) for shape in _SURROUNDINGS)


def _unquoted_tag(row: str) -> re.Match[str] | None:
    strings = [
        range(*literal.span())
        for literal in LITERAL.finditer(row)
        # An apostrophe follows a word; a quote does not.
        if not open_quote(literal) and not row[: literal.start()][-2:].isalpha()
        if not literal["comment"] or row.startswith(" ")
    ]
    tags = _TAG.finditer(row)
    return next((tag for tag in tags if not any(tag.start() in s for s in strings)), None)
