"""A notebook's cells as a remote model may see them: the code without its data."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import cycle, takewhile

from doctest_complete.holes.cell import without_magics
from doctest_complete.source.lines import LITERAL, masked, splice, without_comments
from doctest_complete.source.syntax import parse, parse_expression
from doctest_complete.values.words import words_in

_NUMBER = re.compile(r"(?<![\w.])(?![01]\b(?!\.))\.?\d[\w.]*")
_STAND_IN = re.compile(r"""(["'])<private \d+>\1|(?:# )?<private \d+>|\bPRIVATE_\d+\b""")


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
        #: How the model spelt each literal that was put back, and the texts that went into others.
        self._spellings: dict[str, str] = {}
        self._inserted: set[str] = set()

    def learn(self, code: str, public: Collection[str], *, allows_slips: bool = False) -> None:
        """A text stays if it is among the `public` ones or, if allowed, is a slip for one."""

        def stays(text: str) -> bool:
            return text in public or bool(
                allows_slips and difflib.get_close_matches(text, public, 1, 0.8)
            )

        # What stands under a cell magic need not be Python, so its words are no names.
        rows = zip(code.split("\n"), without_magics(code).split("\n"), strict=False)
        is_foreign = code.startswith("%%") and not parse(code.partition("\n")[2])
        magics = [row.strip() for row, kept in rows if row.strip() and (is_foreign or row != kept)]
        hidden = (found[0] for found in LITERAL.finditer(code) if not stays(found[0].strip("'\"")))
        self._magics += magics
        for text in (*magics, *hidden, *_NUMBER.findall(masked(code))):
            self._hide(text)

    def _hide(self, text: str) -> None:
        number = len(self._stand_ins) + 1
        spelt = f"'<private {number}>'" if text[0] in "'\"" else f"# <private {number}>"
        self._stand_ins.setdefault(text, f"PRIVATE_{number}" if _NUMBER.fullmatch(text) else spelt)

    def on(self, code: str) -> str:
        for row in self._magics:
            code = code.replace(row, self._stand_ins[row])
        numbers = _NUMBER.finditer(masked(code))
        code = splice(code, [(*m.span(), self._stand_ins.get(m[0], m[0])) for m in numbers])
        return LITERAL.sub(lambda found: self._on_literal(found[0]), code)

    def _on_literal(self, text: str) -> str:
        """A text may hold code, as a query does, or a doctest that we made of the user's rows."""
        if _STAND_IN.fullmatch(text) or not text[1:-1]:
            return text
        if spelling := self._spellings.get(_bare(text)):
            return spelling
        if ">>>" in text or any(part in _bare(text) for part in self._inserted if part):
            self._hide(text)
        return self._stand_ins.get(text) or text[0] + self.on(text[1:-1]) + text[-1]

    def off(self, reply: str) -> str:
        originals = {stand_in: text for text, stand_in in self._stand_ins.items()}

        def whole(found: re.Match[str]) -> str:
            original = originals.get(found[0].replace('"', "'"), found[0])
            if found[1]:
                self._spellings[_bare(original)] = found[0]
            return original

        return _STAND_IN.sub(whole, LITERAL.sub(lambda m: self._off_inside(m, originals), reply))

    def _off_inside(self, literal: re.Match[str], originals: Mapping[str, str]) -> str:
        """Put values back inside a longer text, spelt so that none of them can end it."""
        text = literal[0]
        if literal["comment"] or _STAND_IN.fullmatch(text):
            return text
        prefix = "".join(takewhile(str.isalpha, reversed(literal.string[: literal.start()])))
        for stand_in, original in originals.items():
            if stand_in[0] == "'" and stand_in[1:-1] in text:
                spelt = _spelt(original, text[0], is_format="f" in prefix.lower())
                text = text.replace(stand_in[1:-1], spelt)
                self._inserted.add(_bare(spelt))
                self._spellings[_bare(text)] = literal[0]
        return text


def _spelt(literal: str, quote: str, *, is_format: bool) -> str:
    """A literal's value, as it is written between such quotes."""
    value = str(getattr(parse_expression(literal), "value", literal[1:-1]))
    spelt = "".join(f"\\{each}" if each == quote else repr(each)[1:-1] for each in value)
    return spelt.replace("{", "{{").replace("}", "}}") if is_format else spelt
