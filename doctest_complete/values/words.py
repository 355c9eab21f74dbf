"""Small pieces of wording that messages and views share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "round"), counted(1200, "token")
    ('1 round', '1,200 tokens')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """
    >>> listed(["a", "b"]), listed(["a", "b", "c", "d", "e"])
    ('a and b', 'a, b, c and 2 more')
    """
    shown = items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def shortened(text: str, length: int) -> str:
    """
    >>> shortened("a long word", 9), shortened("short", 9)
    ('a long...', 'short')
    """
    return text if len(text) <= length else text[: length - 3] + "..."


def transcript(source: str, output: str = "") -> str:
    r"""A statement and its output, as they stand in a docstring.

    >>> transcript("f(1,\n  2)", "3")
    '>>> f(1,\n...   2)\n3'
    """
    return ">>> " + source.replace("\n", "\n... ") + (f"\n{output}" if output else "")


def printable(text: str) -> str:
    r"""
    >>> print(printable("é\x1b[2J\n"))
    é\x1b[2J\n
    """
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def one_line(text: str) -> str:
    r"""Spaces between quotes are the user's data, and stay.

    >>> one_line(" drop  '  '\n here")
    "drop '  ' here"
    """
    return re.sub(
        r"""(["'`]).*?\1|\s+""", lambda found: found[0] if found[1] else " ", text.strip()
    )


def fenced(code: str) -> str:
    return f"```python\n{code}\n```"


def words_in(text: str) -> list[str]:
    """
    >>> words_in("t.unit_price > 3")
    ['t', 'unit_price', '3']
    """
    return re.findall(r"\w+", text)


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text, and not as part of a longer word.

    >>> mentions("the unit price", "unit price"), mentions("the units", "unit")
    (True, False)
    """
    return re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text) is not None


def first_word(text: str) -> str:
    """
    >>> first_word("return_code = 1"), first_word("return(x)"), first_word("(x)")
    ('return_code', 'return', '')
    """
    return "".join(takewhile(lambda letter: letter.isalnum() or letter == "_", text))


def has_any(text: str, parts: Iterable[str]) -> bool:
    return any(part in text for part in parts)


def has_address(text: str) -> bool:
    """Whether it shows where an object is in memory, and so differs from run to run."""
    return " at 0x" in text


def blanked(text: str) -> str:
    """Spaces in the place of all but the line ends."""
    return "\n".join(" " * len(row) for row in text.split("\n"))


def with_blank_lines_marked(output: str) -> str:
    r"""An output as doctest spells it.

    >>> with_blank_lines_marked("a\n \nb\n")
    'a\n<BLANKLINE>\nb\n'
    """
    *rows, last = output.split("\n")
    return "\n".join([*(row if row.strip() else "<BLANKLINE>" for row in rows), last])


def names_an_exception(word: str) -> bool:
    return word[:1].isupper() and word.endswith(("Error", "Exception"))
