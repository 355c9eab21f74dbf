"""Tell a reply's code from its prose and fences.

A fence inside a statement that parses belongs to a string, and is left alone.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from doctest_complete.source.lines import logical_line, logical_lines, masked, with_lf
from doctest_complete.source.prose import is_prose
from doctest_complete.source.syntax import parse

FENCE = re.compile(r"(?:```+|^\s*~~~+)(?:[ \t]*(?P<language>[\w+-]+)[ \t]*$|python3? )?")
ELIDED = "It has `{}` in place of code. Write every line."
_PYTHON = {None, "python", "python3", "py", "ipython", "pycon"}
#: How a list, a quotation, a session, a tag or a sentence begins.
_OPENING = re.compile(r"""[-*>`<|\d]|[^\x00-\x7f]|[A-Z][a-z']*[!:.,]*(?:$| [\w`*'"(])""")
#: How a comment begins that a model writes in place of code which it did not copy.
_ELIDING = ("...", "…", "rest of the code", "rest of your", "rest of the function", "existing code")
#: What goes round a line of code so that it parses alone, whichever clause it is.
_SURROUNDINGS = (
    "{}",
    "{}\n pass",
    "if 0: pass\n{}\n pass",
    "{}\n pass\nfinally: pass",
    "try: pass\n{}\n pass",
    "{}\ndef f(): pass",
)


def code_blocks(answer: str) -> list[str]:
    r"""The stretches of Python in an answer, in order.

    >>> code_blocks("Sure!\n```python\nx = 1\n```\n```bash\nls\n```\nOr else:\ny = 2")
    ['x = 1', 'y = 2']
    """
    blocks: list[list[str]] = [[]]
    foreign = False
    for unit, is_code in _units(with_lf(answer)):
        if not is_code and (fence := FENCE.search(unit)):
            before, after = unit[: fence.start()], FENCE.sub("", unit[fence.end() :])
            if before.strip() and not foreign and not is_remark(before.strip()):
                blocks[-1].append(before)
            foreign = (fence["language"] and fence["language"].lower()) not in _PYTHON
            blocks.append([after.strip()] if _is_statement(after) else [])
        elif not is_code and is_remark(unit if blocks[-1] else unit.lstrip()):
            blocks.append([])
        elif not foreign and (blocks[-1] or unit.strip()):
            blocks[-1].append(unit)
    texts = ["\n".join(block).strip("\n") for block in blocks]
    inline = filter(_is_statement, re.findall(r"`([^`\n]+)`", answer))
    return [text for text in texts if text.strip()] or list(inline)


def elision(old: str, new: str) -> str:
    r"""A new comment that stands in for lines of the `old` code, which are gone.

    >>> [elision("a\nb", new) for new in ("A\n# ... rest as before", "a\nb  # unchanged", "A")]
    ['# ... rest as before', '', '']
    """
    before, after = (sum(line.is_code for line in logical_lines(text)) for text in (old, new))
    if after >= before:
        return ""
    comments = (line.text.strip() for line in logical_lines(new) if not line.is_code)
    new_ones = (each for each in comments if each not in old)
    return next((each for each in new_ones if each.lower().lstrip("# (").startswith(_ELIDING)), "")


def is_remark(row: str) -> bool:
    """Whether a line that does not parse is the model's words, and not broken code.

    >>> is_remark("Here's how it works:"), is_remark("total = sum(xs 1"), is_remark("for x in xs")
    (True, False, False)
    """
    is_sentence = re.match(r"[\w',]+ \w+ \w", row) and is_prose(masked(row))
    return bool(_OPENING.match(row) or is_sentence) and not keyword.iskeyword(row.split(" ")[0])


def _units(text: str) -> Iterator[tuple[str, bool]]:
    """Each statement, however many lines it has, and each other line, with which it is."""
    position = 0
    while position <= len(text):
        line = logical_line(text, position)
        is_code = line.is_code and not line.closers and _is_statement(line.text)
        unit = line.text if is_code else line.text.partition("\n")[0]
        yield unit, is_code
        position += len(unit) + 1


def _is_statement(text: str) -> bool:
    text = text.strip()
    return bool(text) and any(parse(each.format(text)) for each in _SURROUNDINGS)
