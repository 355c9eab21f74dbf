"""Tell a sentence from a line of code."""

from __future__ import annotations

import keyword
import re
from itertools import pairwise

from doctest_complete.values.words import first_word, has_any

DATA_FILE = re.compile(
    r"[\w./~-]*\w\.(?:csv|tsv|parquet|jsonl?|xlsx?|feather|np[yz]|sqlite3?|(?:duck)?db"
    r"|(?<!np\.)(?<!numpy\.)(?<!math\.)(?<!torch\.)log)(?:\.gz)?\b"
)
_KEYWORDS = frozenset(keyword.kwlist) - {"True", "False", "None"}
_SOFT_KEYWORDS = frozenset({"match", "case", "type"})
_TOKEN = re.compile(r"(?:\b[rbfuRBFU]{1,2})?'+|\w+|\S")


def is_prose(code: str) -> bool:
    """Whether masked code has two words side by side, which no Python does."""
    tokens = _TOKEN.findall(code)
    if tokens and tokens[0] in _SOFT_KEYWORDS and has_any(code, ":=(."):
        del tokens[0]
    return any(
        _is_operand(left) and _is_operand(right) and not (left[-1] == right[-1] == "'")
        for left, right in pairwise(tokens)
    )


def _is_operand(token: str) -> bool:
    return token not in _KEYWORDS and bool(first_word(token) or token.startswith("'"))
