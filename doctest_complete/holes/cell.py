"""What a cell may hold besides Python: IPython's own lines, or plain words."""

from __future__ import annotations

import ast
import re

from doctest_complete.holes import marks
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.lines import Logical, indent_of, logical_line, logical_lines, masked
from doctest_complete.source.prose import DATA_FILE, is_prose
from doctest_complete.source.syntax import definitions, parse
from doctest_complete.values.words import blanked

_MAGIC = re.compile(
    r"""[ \t]* (?: (?: \w[\w.,\ ]* =\ * )? (?: %{1,2}[A-Za-z] | !(?!=) ) (?: \\\n | [^\n] )*
                 | \?{1,2}[\w.]+ \ *$ | [\w.]+\?{1,2} \ *$ )""",
    re.VERBOSE | re.MULTILINE,
)
_CERTAINLY_CODE = re.compile(r"\s*(?:async\s+)?def\s+\w+\s*[(\[]")
_LIKE_CODE = re.compile(
    r"""= | [\w)\]][(\[] | [\w)\]']\.[A-Za-z_] | ^\s*[a-z_]\w*\.$ | ^\s*[@\[{] | ^\.\.\.$
      | ^\s*(?:import|from|def|class)\b | ^\s*(?:if|for|while|with|try)\b.*:
    """,
    re.VERBOSE | re.ASCII,
)


def without_docstrings(cell: str) -> ast.Module:
    """What it does, whatever examples its functions have been given."""
    tree = tree_in(cell)
    for *_, node in definitions(tree):
        node.body = node.body[ast.get_docstring(node) is not None :]
    return tree


def without_magics(text: str) -> str:
    r"""The text at the same length, with each ``%``, ``!`` or ``?`` line blank.

    >>> without_magics("%time f(\nx = (1\n% 2)")
    '        \nx = (1\n% 2)'
    """
    pieces, start = [], 0
    while start <= len(text):
        if magic := _MAGIC.match(text, start):
            indent = indent_of(magic[0])
            # In a block, something has to stand in its place.
            stand_in = f"{indent}0" if indent else ""
            pieces.append(stand_in + blanked(magic[0][len(stand_in) :]))
        else:
            pieces.append(logical_line(text, start).text)
        start += len(pieces[-1]) + 1
    return "\n".join(pieces)


def magics_in(cell: str) -> str:
    """Its ``%`` and ``!`` lines, which no trial runs."""
    rows = zip(cell.split("\n"), without_magics(cell).split("\n"), strict=True)
    return "\n".join(row for row, kept in rows if row != kept)


def untimed(cell: str) -> str:
    r"""The cell with the statements that ``%time`` would run, in place of those lines.

    >>> untimed("%time f()\nx = %time g()\n%time cd data")
    'f()\nx = g()\n%time cd data'
    """
    parts = {row: row.partition("%time ") for row in magics_in(cell).split("\n")}
    plain = {row: start + end.strip() for row, (start, _, end) in parts.items()}
    plain = {row: code for row, code in plain.items() if parse(code.strip())}
    return "\n".join(plain.get(row, row) for row in cell.split("\n"))


def is_plain_words(text: str) -> bool:
    """Whether there is no code in it. A sentence that happens to parse is still no code.

    >>> is_plain_words("fibonacci"), is_plain_words("like sum(xs) but faster")
    (True, True)
    >>> is_plain_words("df.gro")
    False
    """
    if _is_about_a_file(text):
        return True
    rows = [row for row in masked(without_magics(text)).split("\n") if row.strip()]
    has_code = bool(parse(text)) or any("=" in row and parse(row) for row in rows)
    lines = list(logical_lines(without_magics(text)))
    has_blank = bool(rows) and any(_is_a_gap(line, has_code) for line in lines)
    if has_blank or any(_CERTAINLY_CODE.match(row) or _is_import(row) for row in rows):
        return False
    if rows and (is_prose(rows[0]) or rows[0].lstrip().startswith(">>>")):
        return True
    return not any(_LIKE_CODE.search(row.rstrip()) for row in rows)


def _is_about_a_file(text: str) -> bool:
    """A verb and a path may pass for Python.

    >>> [_is_about_a_file(text) for text in ("load ../a.csv", "import a.csv as t", "x = r.json")]
    [True, True, False]
    """
    verb, path, *_ = *text.split(), "", ""
    return verb.isalpha() and bool(DATA_FILE.fullmatch(path)) and "\n" not in text.strip()


def _is_a_gap(line: Logical, is_among_code: bool) -> bool:
    """Words may end in dots too. Code assigns to one name, or is one name below a comment."""
    if not line.is_code:
        return is_among_code and marks.is_only_a_mark(line.text)
    target, sign, _ = masked(line.text).partition("=")
    is_tight = len(target.split()) == 1 and bool(sign or line.start)
    return (is_among_code or is_tight) and marks.has_blank(line.text)


def _is_import(row: str) -> bool:
    return row.startswith(("import ", "from ")) and parse(row) is not None


def tree_in(cell: str) -> ast.Module:
    """The tree of a cell's Python, which is empty if that does not parse."""
    return tree_of(without_magics(cell))
