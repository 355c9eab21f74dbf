"""Recognise credentials, by their name, by their look or by their value, and mask them."""

from __future__ import annotations

import ast
import csv
import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, pairwise
from numbers import Integral
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from doctest_complete.source import inert
from doctest_complete.source.bindings import tree_of
from doctest_complete.values.words import words_in

MASK = "<redacted>"

_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|secret|credential|(?<![a-z])(?:pwd|pw|creds|db_?pass)(?![a-z])"
)
_KEY = (
    r"(?:api|access|private|auth|license|signing|encryption|account|subscription)[_-]?key"
    r"|token(?![a-z])|authorization|(?<![a-z])(?:auth|dsn|cookie|bearer)(?![a-z])|(?-i:_KEY\b)"
)
_PASSWORD_NAME = re.compile(_PASSWORD, re.IGNORECASE)
_NAME = re.compile(f"{_PASSWORD}|{_KEY}", re.IGNORECASE)
_ASSIGNED = re.compile(
    rf"""(?P<name>(?:{_PASSWORD}|{_KEY})\w{{0,30}}) (?:["']\]?)?
         (?: \s{{0,9}}:\s?[\w.\[\]| ]{{1,30}}= | \s{{0,9}}[=:]
           | (?-i:(?<=[A-Z]["'])), (?=[^,\n]{{1,200}}\)) )
         \s{{0,9}} \(? \s{{0,20}} [bru]? (?P<quote>"{{3}}|'{{3}}|["'])
         (?P<secret>(?:\\.|(?!(?P=quote)).){{1,4000}}) (?:(?P=quote)|$)
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_LOOKS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z))",
        r"://[^\s/:@'\"]{0,200}:(?P<secret>[^\s/'\"{}]{1,200})@",
        r"\b(?:Bearer|Basic) (?P<secret>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{8,})",
        r"(?i)(?:[;?&](?:sig|(?:api_?)?key|(?:access_)?token)|[;?& ](?:password|pwd))="
        r"(?P<secret>(?=[^\s;&'\"]*\d)[\w%+/=!-]{6,})(?=[;&'\" ])",
        r"(?m)^\s?[#%!] ?(?:env |export |set_env )?[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)[= ]"
        r"(?P<secret>[^\s'\"]{6,})$",
        r"(?<![\w-])(?P<secret>(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|pypi-|npm_)"
        r"(?=[\w-]*(?:\d|[A-Z]|[a-z]{16}))[\w-]{16,}|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{20,}"
        r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    )
]
_WORDS = re.compile(r"[<\[].*[>\]]|[a-z]{3,9}(?:_[a-z]{2,9})+")
_LONG_WORD = re.compile(r"(?P<secret>[A-Za-z\d+/_-]{32,}={0,2})")
#: A doctest with its output, or a line that says what a call gives.
_EXAMPLE = re.compile(
    r"""(?m)^[ \t#]*>>> .*(?:\n(?![ \t]*(?:$|"{3}|'{3}|```))(?<!"{3}\n)(?<!'{3}\n).*)*"""
    r"|^\s*assert\b.*|^(?!\s*def ).*\S ?[-=]> .*"
)
_FILE_NAME = re.compile(r"""["']([\w~./\\:-]{2,200})["']""")
_SETTING = re.compile(r"""([\w.-]{1,60})["']?[ \t]*[=:][ \t]*["']?([^\s"',]{6,400})""")
_LARGEST_FILE = 100_000
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
#: How far into a container to look for a credential's name.
_ITEMS, _DEPTH = 100, 3
_START, _SHORTEST = 3, 6
#: Of a longer column, the rest are masked only where they are shown under its name.
_MOST_ROWS = 1_000_000
_HISTORY = re.compile(r"__\w+__|_i{0,3}\d*|_[iod]h|In|Out")
_CUT = r"""(?=["']?(?:\.\.\.|…))"""


class Credentials:
    """Those of a notebook and of the environment, as they were when this was made."""

    def __init__(
        self, namespace: Mapping[str, Any] | None = None, folder: str | None = None
    ) -> None:
        self._folder = Path(folder or "")
        with suppress(OSError):  # The working directory may have been deleted.
            self._folder = self._folder.absolute()
        #: By their first letters in lower case, since a column may hold a million.
        self._known: dict[str, set[str]] = defaultdict(set)
        names = namespace or {}
        typed = _asked_for(names.get("In"))
        self.add(_among(names, _DEPTH, set(), typed))
        self.add(_in_environment(typed))
        self._files: set[str] = set()

    def learn(self, code: str) -> None:
        """Note those that code spells outside its examples."""
        self.add(secret for secret in _spelt(without_examples(code)) if secret != MASK)

    def learn_files(self, code: str) -> None:
        """Note those in the small files that code names."""
        names = {*_FILE_NAME.findall(code), *([".env"] if "dotenv" in code else [])}
        for name in names - self._files:
            self._files.add(name)
            with suppress(OSError, ValueError, RuntimeError):
                self.add(_in_file(self._folder / Path(name).expanduser()))

    def mask(self, text: str, typed: str = "", code: str = "") -> str:
        """A mere look, or a likeness to a short one, is no reason to mask what is in `typed`.

        A word is masked only in quotes, unless the text is what some `code` without it gave.

        >>> Credentials({"pw": "open sesame"}).mask("OPEN SESAME, 'open ses'..., pwd='x'", "x")
        "<redacted>, '<redacted>'..., pwd='x'"
        """
        for secret in sorted(self._suspects(text.lower()), key=len, reverse=True):
            if not (_is_wordlike(secret) and re.search(_pattern(secret), typed)):
                is_bare = bool(code) and len(secret) >= _SHORTEST and secret not in code
                text = re.sub(_pattern(secret, is_bare), MASK, text)
        text = _ASSIGNED.sub(
            lambda found: _masked(found, _assigns_secret(found) and found["secret"] not in typed),
            text,
        )
        for look in _LOOKS:
            text = look.sub(lambda found: _masked(found, found["secret"] not in typed), text)
        return text

    def add(self, secrets: Iterable[str]) -> None:
        for secret in filter(None, secrets):
            self._known[secret[:_START].lower()].add(secret)

    def _suspects(self, text: str) -> Iterator[str]:
        """Those that the text may hold, whole or cut short."""
        starts: Iterable[str] = self._known
        if len(self._known) > _ITEMS:
            starts = {text[at : at + n] for at in range(len(text)) for n in range(1, _START + 1)}
        for alike in (self._known.get(start, ()) for start in starts if start in text):
            yield from (each for each in alike if len(alike) < _ITEMS or each[:20].lower() in text)


def redact(text: str, namespace: Mapping[str, Any] | None = None) -> str:
    """The text with each credential masked, and each random word that is in no example.

    >>> redact("connect('db://ann:hunter2@host', password='x', eos_token='</s>')")
    "connect('db://ann:<redacted>@host', password='<redacted>', eos_token='</s>')"
    """
    return without_random_words(Credentials(namespace).mask(text))


def without_random_words(text: str, harmless: str = "") -> str:
    """A digest in an example, or in `harmless`, is no secret. Elsewhere it may be a key."""
    harmless += "".join(_EXAMPLE.findall(text))
    return _LONG_WORD.sub(
        lambda word: _masked(word, _is_random(word[0]) and word[0] not in harmless), text
    )


def without_examples(code: str) -> str:
    r"""
    >>> without_examples("a = 1\n>>> f(a)\n2\n\nassert f(a)\nb = 2").split()
    ['a', '=', '1', 'b', '=', '2']
    """
    return _EXAMPLE.sub("", code)


def is_credential_name(name: str) -> bool:
    """
    >>> [is_credential_name(name) for name in ("DB_PASSWORD", "hf_token", "tokens", "author")]
    [True, True, False, False]
    """
    return bool(_NAME.search(name))


def is_credential(name: str, value: str) -> bool:
    """Whether a named text is one. A parser's `token` and a table's `SORT_KEY` are short words."""
    if name.lower().endswith(("_pattern", "_regex", "_chars", "_alphabet", "token_re")):
        return False
    if _PASSWORD_NAME.search(name):
        return bool(value.strip())
    if not is_credential_name(name):
        return False
    is_generic = re.search(r"(?i)token|(?-i:_KEY\b)", name) and not re.search(r"(?i)api.?key", name)
    return not is_generic or (len(value) >= 8 and not _WORDS.fullmatch(value))


def _assigns_secret(found: re.Match[str]) -> bool:
    before = found.string[: found.start("quote")][-200:].rpartition("\n")[2]
    # In `input("Password: ")` the quote closes a string. In "the user's" it does neither.
    opens = re.sub(r"(?<=\w\w)'(?=\w)", "", before).count(found["quote"]) % 2 == 0
    return (opens or '"""' in before) and is_credential(found["name"], found["secret"])


def _spelt(text: str) -> Iterator[str]:
    yield from (found["secret"] for found in _ASSIGNED.finditer(text) if _assigns_secret(found))
    yield from (found["secret"] for look in _LOOKS for found in look.finditer(text))


def in_columns(table: Any) -> Iterator[str]:
    """The values of a pandas or polars table's columns that are named as secrets."""
    kind = (
        inert.class_name(type(table)) if inert.home(table).startswith(("pandas", "polars")) else ""
    )
    names = table.columns if kind == "DataFrame" else [table.name] if kind == "Series" else ()
    for name in {name for name in names if type(name) is str and is_credential_name(name)}:
        column = table[name] if kind == "DataFrame" else table
        yield from in_column(name, column.head(_MOST_ROWS).to_numpy().ravel())


def in_column(name: str, column: Iterable[object]) -> list[str]:
    """All of its values, if its name and some of them are those of a credential."""
    values = [str(value) for value in column if isinstance(value, str | Integral)]
    return values if any(is_credential(name, value) for value in values[:_ITEMS]) else []


def _asked_for(cells: object) -> set[str]:
    """The variables, attributes and keys to which a cell gave what `getpass` had asked for."""
    asking = (cell for cell in cells if "getpass" in str(cell)) if type(cells) is list else ()
    names: set[str] = set()
    for node in (node for cell in asking for node in ast.walk(tree_of(cell))):
        if (
            isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.keyword)
            and node.value
        ):
            before, asks, _ = ast.unparse(node).partition("getpass(")
            names.update(words_in(before.partition("=")[0])[-1:] if asks else ())
        elif isinstance(node, ast.Dict):
            items = zip(node.keys, map(ast.unparse, node.values), strict=True)
            names.update(str(getattr(key, "value", key)) for key, it in items if "getpass(" in it)
    return names


def _among(
    values: Mapping[Any, Any], depth: int, seen: set[int], typed: Collection[str], holder: str = ""
) -> Iterator[str]:
    """Those among named values, and inside their containers, tables, objects and modules."""
    for key, value in list(values.items()):
        name = key if type(key) is str else holder
        if _HISTORY.fullmatch(name):
            continue
        if type(value) is str or type(value) is bytes:
            text = value[:4000] if isinstance(value, str) else value[:4000].decode("latin-1")
            if name in typed or is_credential(name, text) or _PASSWORD_NAME.search(holder):
                yield text
            if depth == _DEPTH or "://" in text:
                yield from (found["secret"] for look in _LOOKS for found in look.finditer(text))
        elif depth and id(value) not in seen and len(seen) < 100 * _ITEMS:
            seen.add(id(value))
            yield from in_columns(value)
            yield from _among(
                _members(value), depth - 1, seen, typed, name if inert.is_container(value) else ""
            )


def _members(value: Any) -> Mapping[Any, Any]:
    if inert.is_a(value, dict):
        return {k: v for k, v in islice(dict.items(value), _ITEMS) if type(k) is str}
    if type(value) is list or type(value) is tuple:
        return dict(enumerate(value[:_ITEMS]))
    has_own_home = inert.is_a(value, ModuleType) or inert.is_a(value, type)
    if type(value) is FunctionType:  # It may use its module's.
        value, has_own_home = sys.modules.get(inert.home(value)), True
        if inert.home(value) == "__main__":
            return {}
    return {} if has_own_home and inert.is_library(inert.home(value)) else inert.attributes(value)


def _in_environment(typed: Collection[str]) -> Iterator[str]:
    for name, value in list(os.environ.items()):
        # A short one is most often a switch or a stock word: ``AUTH=1``, ``DB_PASSWORD=test``.
        is_odd = name.endswith("PASSWORD") and len(value) > 3 and not value.isalpha()
        is_named = name not in ("PWD", "OLDPWD") and is_credential(name, value)
        if (is_named and (is_odd or len(value) >= 8)) or name in typed:
            yield value
        elif "://" in value:
            yield from _spelt(value)


def _in_file(file: Path) -> Iterator[str]:
    if file.is_file() and file.suffix.lower() in _SEPARATORS:
        yield from _in_rows(file)
    if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
        text = file.read_text(errors="replace")
        yield from (value for name, value in _SETTING.findall(text) if is_credential(name, value))
        yield from _spelt(text)
        is_named = is_credential_name(file.stem) or "key" in words_in(
            file.name.lower().replace("_", " ")
        )
        if is_named and len(text.split()) == 1:
            yield text.strip()


def _in_rows(file: Path) -> Iterator[str]:
    """The values of a text table's columns that are named as secrets."""
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text, suppress(csv.Error):
        reader = csv.DictReader(text, restval="", delimiter=_SEPARATORS[file.suffix.lower()])
        names = list(filter(is_credential_name, reader.fieldnames or ()))
        rows = list(islice(reader, _MOST_ROWS if names else 0))
        for name in names:
            yield from in_column(name, [row[name] for row in rows])


def _is_wordlike(secret: str) -> bool:
    return len(secret) < _SHORTEST or (len(secret) < 12 and secret.replace("_", "").isalpha())


def _pattern(secret: str, is_bare: bool = False) -> str:
    """It as it may be shown: whole, escaped by `repr`, in another case, or cut short."""
    whole = "|".join(map(re.escape, dict.fromkeys([repr(secret)[1:-1], secret])))
    if _is_wordlike(secret):
        return rf"\b(?:{whole})\b" if is_bare else rf"(?<=['\"])(?:{whole})(?=['\"])"
    starts = "|".join(re.escape(secret[:end]) for end in range(min(len(secret), 160), 5, -1))
    return rf"(?i){whole}|(?:{starts}){_CUT}"


def _masked(found: re.Match[str], is_secret: bool = True) -> str:
    if not is_secret:
        return found[0]
    start, end = (position - found.start() for position in found.span("secret"))
    return found[0][:start] + MASK + found[0][end:]


def _is_random(word: str) -> bool:
    """Whether it changes between digits, capitals and small letters more often than names do.

    >>> _is_random("9f86d081884c7d659a2feaa0c55ad015"), _is_random("StableDiffusionImg2ImgPipeline")
    (True, False)
    """
    kinds = [(letter.isdigit(), letter.isupper()) for letter in word if letter.isalnum()]
    changes = sum(a != b and (a, b) != ((False, True), (False, False)) for a, b in pairwise(kinds))
    return any(map(str.isdigit, word)) and changes >= 0.27 * len(word) and word.count("_") < 4
