"""Tell a step from a request for a function, and say what it asks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from doctest_complete.holes.cell import is_plain_words, without_magics
from doctest_complete.holes.prompt import check_size
from doctest_complete.holes.template import has_holes
from doctest_complete.source.lines import with_lf
from doctest_complete.source.syntax import Definition, parse
from doctest_complete.tables import frames, history
from doctest_complete.tables.history import Names
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings

DATA_FILE = re.compile(r"[\w./~-]*\w\.(?:csv|tsv|parquet|jsonl?|xlsx?|feather|npy)(?:\.gz)?\b")
AS_FUNCTION = re.compile(
    r"(?i)(?:now |please )?(?:make|turn|wrap) (?:it|this|that) (?:in |into )?a function"
    r"(?: (?:called|named) `?(?P<name>[a-z_]\w*)`?)?\.?"
)
_FIX = re.compile(
    r"(?is)(?:please )?(?:fix|repair|debug) (?:it|this|that|(?:the|this|that|my) "
    r"(?:last |previous |above )?(?:\w*error|exception|traceback|cell)(?: above)?)"
    r"(?:[.!]?|[.,:;] (?P<hint>.+))"
)
_FUNCTION = re.compile(
    r"(?i)^(?:function|method|helper)\b|\b(?:an?|new) (?:\w+ ){0,2}(?:function|decorator|helper)\b"
    r"|\b(?:function|method|class|generator) (?:that|which|to|called|named)\b"
    r"|\bdoctests?\b|>>>|\) ?[-=]>|^\w+\([\w, ]*\)"
)
_CHANGE = re.compile(
    r"(?i)(?:change|make|fix|repair|rewrite|edit|modify|update|refactor|extend|speed up) "
    r"(?:the )?(?:function )?`?(\w+)"
)
#: Words about any value of a kind, and so about no variable in particular.
_ANY_VALUE = re.compile(
    r"(?i)\bgiven\b|(?<!\bas )(?<!\bto )(?<!\binto )\b(?:an?|any|two) (?:\w+ )?(?:string|list|"
    r"number|integer|int|float|dict|dictionary|text|word|sentence|dataframe|array|file|date)s?\b"
)
_REFERS_BACK = re.compile(
    r"(?i)^(?:now|then|also|and|same|instead)\b|\bthe (?:last )?result\b"
    r"|^(?:(?!an? )\w+ ){1,4}"
    r"(?:it|them|(?:that|this|these|those)(?=\W*$| (?:as|by|to|in|table)\b))\b"
)
_ABOUT_TABLES = re.compile(
    r"(?i)^(?:drop|keep|filter|pivot)\b"
    r"|\b(?:rows?|columns?|the (?:table|data)|missing values|plot|chart|histogram)\b"
)
_FILLER = """a all an and are as at by count each for from has i id in is it mean no not number of
    on or per sum the to total value with"""
FILLER = frozenset(_FILLER.split())


@dataclass(frozen=True)
class Wish:
    prompt: str
    words: str = ""
    #: The user's own code, down to the comment that holds the words.
    lead: str = ""
    #: The statements to fix.
    broken: str = ""

    @property
    def refers_back(self) -> bool:
        return bool(_REFERS_BACK.search(self.words))

    def corrected(self, text: str) -> Wish:
        """With more words, which the prompt holds too, so that it asks the same next time."""
        text = " ".join(text.split())
        words = f"{self.words.rstrip('.')}; {text}" if self.words else text
        if self.lead:
            lead = f"{self.lead}\n# {text}"
            return replace(self, prompt=lead, words=words, lead=lead)
        return replace(self, prompt=self.prompt if self.broken else words, words=words)


def wish_in(task: Task, settings: Settings, names: Names) -> Wish | None:
    """What the task asks, if it is a step."""
    forced, text = settings.task == "step", with_lf(task.prompt).strip()
    if task.record_type or (not forced and (settings.task or settings.contract)):
        return None
    if (hint := fix_asked(text, settings)) is not None:
        return Wish(task.prompt, hint, "", history.failed_cell(names))
    check_size(task.prompt)
    code, comment = _split(text)
    words = " ".join((comment or text).split())
    if code and not is_plain_words(text):
        return _in_code(task.prompt, text, comment, settings)
    if forced or _is_about_data(words, names):
        return Wish(task.prompt, words)
    return None


def fix_asked(prompt: str, settings: Settings) -> str | None:
    """Where it asks for a fix of the cell that raised last, any words on how."""
    if settings.repair and not prompt.strip():
        return ""
    fix = _FIX.fullmatch(prompt.strip())
    return fix and (fix["hint"] or "")


def wish_behind(prompt: str, broken: str) -> Wish:
    """What a stored step asked. `broken` is the code that it fixed, if any."""
    text = with_lf(prompt).strip()
    code, comment = _split(text)
    if broken:
        return Wish(prompt, broken=broken)
    return Wish(prompt, " ".join((comment or text).split()), text if code and comment else "")


def named(words: str, names: Iterable[str]) -> list[str]:
    """The variables that the words name, in their order there.

    >>> named("join a copy of Sales with t, but don't sort a name", ["a", "name", "t", "sales"])
    ['sales', 't']
    """
    names, found = set(names), []
    for word in re.finditer(r"(?<![\w.])(?<!\w')\w+", words):
        name = word[0] if word[0] in names else word[0].lower()
        before, after = words[: word.start()], words[word.end() :]
        is_any = re.search(r"(?i)\b(?:an?|any|given|list of) $", before)
        is_word = name in FILLER and re.match(r" (?!(?:and|by|with|to|in|from)\b)", after)
        if name in names and not is_any and not is_word:
            found.append(name)
    return list(dict.fromkeys(found))


def stems(text: str) -> set[str]:
    """
    >>> sorted(stems("the unitPrice of customer_id in Cities"))
    ['city', 'customer', 'price', 'unit']
    """
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    singular = (re.sub(r"(?<=\w\w)s$", "", re.sub(r"ies$", "y", part)) for part in parts)
    return set(singular) - FILLER


def column_stems(table: Any) -> list[set[str]]:
    return [stems(field.name) for field in (*frames.index_fields(table), *frames.fields(table))]


def _split(text: str) -> tuple[str, str]:
    r"""The code, and the words of the comment in which it ends.

    >>> _split("x = 1  # one\n# double\n# it")
    ('x = 1  # one', 'double it')
    """
    rows = text.split("\n")
    cut = len(rows)
    while cut and rows[cut - 1].startswith("#"):
        cut -= 1
    return "\n".join(rows[:cut]), " ".join(row.lstrip("# ") for row in rows[cut:]).strip()


def _in_code(prompt: str, text: str, comment: str, settings: Settings) -> Wish | None:
    tree, forced = parse(without_magics(text)), settings.task == "step"
    if settings.repair:
        defines = re.search(r"(?m)^\s*(?:async def|def|class) ", text)
        return Wish(prompt, broken=text) if forced or not defines else None
    if tree and comment and (forced or (_asks_for_lines(tree, comment) and not has_holes(text))):
        return Wish(prompt, comment, lead=text)
    if forced and tree:
        raise InputError("Say what the step is to do, in a comment on the cell's last line.")
    return Wish(prompt, " ".join(text.split())) if forced else None


def _asks_for_lines(tree: ast.Module, comment: str) -> bool:
    """A comment after a definition is about that; so is any in a cell that has a stub."""
    if not tree.body or isinstance(tree.body[-1], Definition) or _FUNCTION.search(comment):
        return False
    ends = [node.body[-1] for node in ast.walk(tree) if isinstance(node, Definition)]
    is_finished = all(isinstance(end, ast.Return | Definition) for end in ends)
    return is_finished and is_plain_words(comment)


def _is_about_data(words: str, names: Names) -> bool:
    data = history.data_in(names)
    tables = [name for name in data if frames.library(data[name])]
    if AS_FUNCTION.fullmatch(words):
        return bool(history.last_step(names).code)
    change = _CHANGE.match(words)
    if _FUNCTION.search(words) or (change and type(names.get(change[1])) is FunctionType):
        return False
    if named(words, tables) or DATA_FILE.search(words):
        return True
    if _ANY_VALUE.search(words):
        return False
    if named(words, data):
        return True
    if _REFERS_BACK.search(words) and (tables or history.last_step(names).name):
        return True
    meant = stems(re.sub(r"(?i)\b(?:an?|any) \w+", "", words))
    columns = [column for name in tables for column in column_stems(data[name]) if column]
    fits = any(column <= meant or len(column & meant) > 1 for column in columns)
    return fits or bool(tables and _ABOUT_TABLES.search(words))
