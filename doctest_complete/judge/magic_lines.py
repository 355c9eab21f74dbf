"""No trial runs a cell's ``%`` and ``!`` lines, so code may fail there for want of what they do."""

from __future__ import annotations

import re

from doctest_complete.source.imports import is_importable
from doctest_complete.values import Fault
from doctest_complete.values.words import mentions, words_in

#: These bind names that their own line does not show.
_BINDS_ANYTHING = re.compile(r"%(run|pylab|store\s+-r\s*$)", re.MULTILINE)
#: After these there may be files that their own line does not name.
_BRING_FILES = ("%cd", "!unzip", "!tar", "!git", "!gdown", "!kaggle")


def may_bind(magics: str, name: str) -> bool:
    """
    >>> may_bind("files = !ls", "files"), may_bind("%run a.py", "f"), may_bind("!ls", "f")
    (True, True, False)
    """
    is_any = _BINDS_ANYTHING.search(magics) and name and not is_importable(name)
    return name in words_in(magics) or bool(is_any)


def line_needed_by(code: str, magics: str, fault: Fault) -> str:
    """The magic line that may have brought the file, or set the variable, that `code` lacked."""
    lacks_a_file = fault.error_type == "FileNotFoundError"
    path = set(words_in(fault.error_message.partition("'")[2]))
    for row in magics.split("\n"):
        command, _, rest = row.strip().partition(" ")
        names_it = command[:1] == "!" and not path.isdisjoint(words_in(rest))
        moves = lacks_a_file and (names_it or command in _BRING_FILES)
        sets = command in ("%env", "%set_env") and words_in(rest)[:1]
        if moves or (sets and mentions(f"{code} {fault.error_message}", sets[0])):
            return row.strip()
    return ""
