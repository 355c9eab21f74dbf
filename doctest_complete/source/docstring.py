"""A docstring as it is spelt in the source, so that one line can change and the rest stay."""

from __future__ import annotations

import ast
import re
import textwrap
from dataclasses import dataclass, replace

from doctest_complete.source.lines import LITERAL, open_quote
from doctest_complete.source.syntax import parse_expression

_ESCAPE = re.compile(r"\n|\\(?:[0-7]{1,3}|x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|.)", re.DOTALL)
#: Characters that a source file cannot hold as they are, or that editors do not keep.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class Docstring:
    prefix: str = ""
    quote: str = '"""'
    #: The text between the quotes, escapes and all.
    inner: str = ""

    @classmethod
    def read(cls, literal: str) -> Docstring | None:
        """From a statement's text; None unless that is a docstring.

        >>> Docstring.read("r'one'")
        Docstring(prefix='r', quote="'''", inner='one')
        """
        prefix = literal[0] if literal.startswith(("r", "R", "u", "U")) else ""
        found = LITERAL.match(literal, len(prefix))
        if found and found.end() == len(literal) and not found["comment"] and not open_quote(found):
            quote = found["long"] or found["short"]
            return cls(prefix, quote[0] * 3, found[0][len(quote) : -len(quote)])
        # Several strings side by side, or one in brackets.
        value = _value_of(literal) if literal[len(prefix) :].startswith(("(", '"', "'")) else None
        return None if value is None else cls(inner=cls().spell(value, is_last=True))

    @classmethod
    def of(cls, text: str, indent: str) -> Docstring:
        r"""One that says `text` and stands at this indent.

        >>> Docstring.of("one", "  ").inner, Docstring.of("one\ntwo", "  ").inner
        ('one', 'one\n  two\n  ')
        """
        inner = cls().spell(text, is_last="\n" not in text)
        if "\n" in text:
            inner = textwrap.indent(inner, indent).removeprefix(indent) + f"\n{indent}"
        return cls(inner=inner)

    def __str__(self) -> str:
        return f"{self.prefix}{self.quote}{self.inner}{self.quote}"

    @property
    def raw(self) -> bool:
        return self.prefix.lower() == "r"

    @property
    def value(self) -> str | None:
        """The text as Python reads it; None where an escape is not valid."""
        return self.inner if self.raw or "\\" not in self.inner else _value_of(str(self))

    def line_spans(self) -> list[tuple[int, int]]:
        r"""Where in `inner` each line of `value` is spelt.

        >>> Docstring(inner=r"a\nb" + "\nc").line_spans()
        [(0, 1), (3, 4), (5, 6)]
        """
        spans, start = [], 0
        for mark in re.finditer("\n", self.inner) if self.raw else _ESCAPE.finditer(self.inner):
            if mark[0] == "\n" or _value_of(f'"{mark[0]}"') == "\n":
                spans.append((start, mark.start()))
                start = mark.end()
        return [*spans, (start, len(self.inner))]

    def spell(self, text: str, *, is_last: bool = False) -> str:
        r"""`text` as it is written between these quotes: before a line end, unless it `is_last`.

        >>> print(Docstring().spell(r"'\n'"), Docstring("r").spell(r"'\n'"))
        '\\n' '\n'
        """
        if self.raw:
            return text
        mark = self.quote[0]
        closing = rf"{mark}{{3,}}|{mark}+\Z" if is_last else f"{mark}{{3,}}"
        text = text.replace("\\", "\\\\")
        text = re.sub(closing, lambda run: f"\\{mark}" * len(run[0]), text)
        return _UNWRITABLE.sub(lambda found: ascii(found[0])[1:-1], text)

    def able_to_hold(self, text: str) -> Docstring:
        """This docstring, or the same without its ``r`` where that could not spell `text`."""
        if self.raw and (self.quote in text or _UNWRITABLE.search(text)):
            plain = replace(self, prefix="")
            return replace(plain, inner=plain.spell(self.inner, is_last=True))
        return self


def _value_of(literal: str) -> str | None:
    node = parse_expression(literal)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
