"""A notebook's cells as a remote model may see them: the code without its data."""

from __future__ import annotations

import difflib
import keyword
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, cycle, filterfalse, pairwise, takewhile

from doctest_complete.holes.cell import magics_in, untimed, without_magics
from doctest_complete.source.lines import LITERAL, masked, splice, without_comments
from doctest_complete.source.syntax import parse, parse_expression
from doctest_complete.values.words import words_in

_WORD = re.compile(r"(?P<number>(?<![\w.])(?![01]\b(?!\.))\.?\d[\w.]*)|\w+")
#: What a word processor makes of quotes.
_CURLY = frozenset("\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb`\u00b4")
_BEFORE_CODE = {"f", "query", "eval", "read_sql", "read_sql_query", "sql", "execute"}
_STAND_IN = re.compile(r"""(?:\br)?(["'])<private \d+>\1|(?:# )?<private \d+>|\bPRIVATE_\d+\b""")


def has_stand_in(code: str) -> bool:
    """One that a comment only speaks of does no harm."""
    is_whole = any(found[0][0] != "<" for found in _STAND_IN.finditer(code))
    return is_whole or _STAND_IN.search(without_comments(code)) is not None


def _bare(literal: str) -> str:
    """What stays the same when a literal is written with other quotes."""
    return literal.translate(str.maketrans("\n\t", "nt", "'\"\\"))


def unmasked(reply: str, code: str, sent: str) -> str:
    """The reply, with each literal of the user's `code` that was masked in what was `sent`.

    >>> unmasked('f(y="#", x="#")', "g(x='a', y='b')", "g(x='#', y='#')")
    "f(y='b', x='a')"
    """

    def key(found: re.Match[str]) -> tuple[str, ...]:
        return _bare(found[0]), *words_in(found.string[: found.start()])[-1:]

    originals = defaultdict[tuple[str, ...], list[str]](list)
    for own, shown in zip(LITERAL.finditer(code), LITERAL.finditer(sent), strict=False):
        if own[0] != shown[0]:
            originals[key(shown)].append(own[0])
    in_turn = {text: cycle(literals) for text, literals in originals.items()}
    return LITERAL.sub(lambda found: next(in_turn.get(key(found), iter(())), found[0]), reply)


class Disguise:
    """Stand-ins for the literals and comments of cells that are no part of the prompt.

    >>> disguise = Disguise()
    >>> disguise.learn("t[t['name'] == 'Ann'].pay.sum() > 5200  # Ann left", {"name"})
    >>> disguise.on("t[t['name'] == 'Ann'].pay.sum() > 5200  # Ann left")
    "t[t['name'] == '<private 1>'].pay.sum() > PRIVATE_3  # <private 2>"
    >>> disguise.off('t.name == "<private 1>" and PRIVATE_3')
    "t.name == 'Ann' and 5200"
    """

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._magics: list[str] = []
        #: The stand-ins of single words.
        self._in_code: dict[str, str] = {}
        self._in_texts: dict[str, str] = {}
        #: The prefixes that each literal was seen with, which a model may not keep to.
        self._prefixes = defaultdict[str, set[str]](set)
        #: How the model spelt each literal that was put back, and the texts that went into others.
        self._spellings: dict[str, str] = {}
        self._inserted: set[str] = set()

    def learn(self, code: str, public: Collection[str], *, allows_slips: bool = False) -> None:
        """A text stays if it is among the `public` ones or, if allowed, is a slip for one.

        So does such a slip in a text that holds code, whose other words are hidden.
        """

        def stays(text: str) -> bool:
            return text in public or (allows_slips and _is_slip(text, public))

        # What stands under a cell magic need not be Python, so its words are no names.
        is_foreign = code.startswith("%%") and not parse(without_magics(code))
        rows = (code if is_foreign else magics_in(untimed(code))).split("\n")
        magics = [row.strip() for row in rows if row.strip()]
        self._magics += magics
        for text in magics:
            self._hide(text)
        for found in (each for each in LITERAL.finditer(code) if not stays(each[0].strip("'\""))):
            self._prefixes[found[0]].add(_prefix(found))
            is_code = allows_slips and _holds_code(found)
            words = [each[0] for each in _WORD.finditer(found[0]) if is_code]
            if any(stays(word) and word not in public for word in words):
                self._hide_words(self._in_texts, filterfalse(stays, words))
            else:
                self._hide(found[0])
        numbers = (each[0] for each in _WORD.finditer(masked(code)) if each["number"])
        self._hide_words(self._in_code, chain(numbers, filterfalse(stays, _misquoted(code))))

    def _hide(self, text: str) -> None:
        number = len(self._stand_ins) + 1
        spelt = f"'<private {number}>'" if text[0] in "'\"" else f"# <private {number}>"
        self._stand_ins.setdefault(text, spelt)

    def _hide_words(self, hidden: dict[str, str], words: Iterable[str]) -> None:
        for word in words:
            hidden[word] = self._stand_ins.setdefault(word, f"PRIVATE_{len(self._stand_ins) + 1}")

    def on(self, code: str) -> str:
        for row in self._magics:
            code = code.replace(row, self._stand_ins[row])
        words = _WORD.finditer(masked(code))
        code = splice(code, [(*m.span(), self._in_code.get(m[0], m[0])) for m in words])
        return LITERAL.sub(lambda found: self._on_literal(found[0]), code)

    def _on_literal(self, text: str) -> str:
        """A text may hold code, as a query does, or a doctest that we made of the user's rows."""
        if _STAND_IN.fullmatch(text) or not text[1:-1]:
            return text
        if spelling := self._spellings.get(_bare(text)):
            return spelling
        if ">>>" in text or any(part in _bare(text) for part in self._inserted if part):
            self._hide(text)
        if text in self._stand_ins:
            return self._stand_ins[text]
        text = _WORD.sub(lambda found: self._in_texts.get(found[0], found[0]), text)
        return text[0] + self.on(text[1:-1]) + text[-1]

    def off(self, reply: str) -> str:
        originals = {stand_in: text for text, stand_in in self._stand_ins.items()}

        def whole(found: re.Match[str]) -> str:
            stand_in = found[0].removeprefix("r")
            original = originals.get(stand_in.replace('"', "'"), stand_in)
            if found[1]:
                self._spellings[_bare(original)] = stand_in
            seen = self._prefixes[original]
            if seen in ({""}, {"r"}) and not _prefix(found):
                return min(seen) + original
            return found[0].removesuffix(stand_in) + original

        return _STAND_IN.sub(whole, LITERAL.sub(lambda m: self._off_inside(m, originals), reply))

    def _off_inside(self, literal: re.Match[str], originals: Mapping[str, str]) -> str:
        """Put values back inside a longer text, spelt so that none of them can end it."""
        text = literal[0]
        if literal["comment"] or _STAND_IN.fullmatch(text):
            return text
        for stand_in, original in originals.items():
            if stand_in[0] == "'" and stand_in[1:-1] in text:
                spelt = _spelt(original, text[0], is_format="f" in _prefix(literal).lower())
                text = text.replace(stand_in[1:-1], spelt)
                self._inserted.add(_bare(spelt))
                self._spellings[_bare(text)] = literal[0]
        return text


def _holds_code(literal: re.Match[str]) -> bool:
    before = words_in(literal.string[: literal.start()])[-1:]
    return bool(literal["short_end"]) and not _BEFORE_CODE.isdisjoint(before)


def _is_slip(word: str, public: Collection[str]) -> bool:
    """A label with one more word may be the name of a dummy column, which ends in a value.

    >>> _is_slip("warrd", ["ward"]), _is_slip("Edward", ["ward"])
    (True, False)
    >>> [_is_slip(word, ["diagnosis"]) for word in ("diagnossis", "misdiagnosis", "diagnosis_hiv")]
    [True, False, False]
    """
    near = difflib.get_close_matches(word, public, 1, 0.8)
    near = [each for each in near if not word.startswith(f"{each}_") or word[-1].isdigit()]
    return any(
        abs(len(word) - len(each)) < 2 or (word.isidentifier() and "_" in word + each)
        for each in near
    )


def _prefix(literal: re.Match[str]) -> str:
    return "".join(takewhile(str.isalpha, reversed(literal.string[: literal.start()])))


def _misquoted(code: str) -> Iterator[str]:
    """The words of a line whose quotes have gone wrong, as any of them may be part of a text."""
    if parse(without_magics(code)):
        return
    for row, bare in zip(code.split("\n"), masked(code).split("\n"), strict=False):
        is_open = any(each["short"] and not each["short_end"] for each in LITERAL.finditer(row))
        is_stuck = any(a == "'" and b.isalpha() for a, b in pairwise(bare))
        if is_open or is_stuck or not _CURLY.isdisjoint(bare):
            yield from (w for w in words_in(bare) if not (keyword.iskeyword(w) or f".{w}(" in bare))


def _spelt(literal: str, quote: str, *, is_format: bool) -> str:
    """A literal's value, as it is written between such quotes."""
    value = str(getattr(parse_expression(literal), "value", literal[1:-1]))
    spelt = "".join(f"\\{each}" if each == quote else repr(each)[1:-1] for each in value)
    return spelt.replace("{", "{{").replace("}", "}}") if is_format else spelt
