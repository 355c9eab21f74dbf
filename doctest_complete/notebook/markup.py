"""The pieces of HTML that every view is made of.

Only `Markup` is taken for HTML. Any other string is text, and is escaped wherever it is put.
An untrusted notebook loses the style sheet, so meaning is carried by tags, signs and words.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from doctest_complete.claims.judging.judge import without_frames

Tone = Literal["good", "care", "bad", "info", "plain"]

MAX_VALUE_LENGTH = 2000
UNWRAPPED_LENGTH = 24
_TOKEN_CLASSES = (
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (String, "string"),
    (Number, "number"),
    (Comment, "comment"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Builtin, "name"),
)
# Inline, because Jupyter centres tables and aligns their cells to the right.
_LEFT = "text-align:left"
NOTHING = Markup()
BREAK = Markup("<br>")


def tag(name: str, *content: str, **attributes: object) -> Markup:
    r"""An element. A lone surrogate, which no notebook file can hold, is spelt out.

    >>> print(tag("p", "a < b \ud800", tag("i", "!"), class_="x", data_turn=1, title=None))
    <p class="x" data-turn="1">a &lt; b \ud800<i>!</i></p>
    """
    given = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    html = f"<{name}{given}>{NOTHING.join(content)}</{name}>"
    return Markup(html.encode(errors="backslashreplace").decode())


def prose(text: str) -> Markup:
    """A sentence, with what stands in backticks as code.

    >>> print(prose("Is `a < b` true?"))
    Is <code>a &lt; b</code> true?
    """
    html = Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
    # Several lines hold a table, whose columns must stay in line.
    return tag("code", html, style="white-space:pre-wrap") if "\n" in text.strip() else html


@cache
def _style() -> Markup:
    css = files(__package__).joinpath("view.css").read_text(encoding="utf-8")
    return tag("style", Markup(" ".join(re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL).split())))


def card(tone: Tone, *content: str) -> Markup:
    """A whole view. Its classes keep MathJax 2 and 3 away from dollar signs."""
    return tag("div", *content, class_=f"dc dc-is-{tone} tex2jax_ignore mathjax_ignore") + _style()


def headline(label: str, text: str) -> Markup:
    """A card's first line: a sign and a word in the card's tone, then a sentence."""
    return tag("p", tag("b", label), " ", prose(text), class_="dc-head")


def paragraph(*content: str) -> Markup:
    return tag("p", *content) if any(content) else NOTHING


def small(text: str) -> Markup:
    return tag("small", prose(text)) if text else NOTHING


def facts(*texts: str) -> str:
    """Those that are not empty, as one line of text."""
    return " · ".join(filter(None, texts))


def toned(tone: Tone, text: str) -> Markup:
    return tag("span", text, class_=f"dc-{tone}")


def mark(passed: bool | None, tone: Tone) -> Markup:
    """The sign for an example's outcome. `tone` is for one that passed."""
    if passed is None:
        return tag("span", "·", title="not run")
    if passed:
        return tag("span", "✓", class_=f"dc-{tone}", title="passed")
    return tag("b", "✗", class_="dc-bad", title="failed")


def bullets(items: Iterable[str]) -> Markup:
    html = [tag("li", item) for item in items]
    return tag("ul", *html) if html else NOTHING


def fold(title: str, *content: str, unfolded: bool = False) -> Markup:
    if not any(content):
        return NOTHING
    summary = tag("summary", prose(title))
    return tag("details", summary, tag("div", *content), open="" if unfolded else None)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    body = [[tag("td", cell, style=_LEFT) for cell in row] for row in rows]
    return scrolling([tag("th", each, style=_LEFT) for each in headings], body) if body else NOTHING


def scrolling(
    head: Iterable[Markup], body: Iterable[Iterable[Markup]], **attributes: object
) -> Markup:
    """A table of finished cells, which scrolls sideways where it does not fit."""
    parts = tag("thead", tag("tr", *head)), tag("tbody", *(tag("tr", *row) for row in body))
    return tag("div", tag("table", *parts, style="margin-left:0"), class_="dc-scroll", **attributes)


def value(text: str) -> Markup:
    """An example or an output, for a table cell; cut where it is very long."""
    if len(text) > MAX_VALUE_LENGTH:
        text = f"{text[:MAX_VALUE_LENGTH]}… ({len(text):,} characters)"
    # Only a long single line wraps. Wrapping would scramble a table's columns.
    whole = "dc-whole" if "\n" in text or len(text) <= UNWRAPPED_LENGTH else None
    return tag("pre", text, class_=whole, style="margin:0") if text else NOTHING


def brief(output: str) -> str:
    """An output as text, with a traceback reduced to its exception."""
    rest = without_frames(output)
    return output if rest == output else f"raises {rest}"


def output(text: str) -> Markup:
    return value(brief(text))


def block(content: str) -> Markup:
    """Text that is shown whole, with its spaces."""
    return tag("pre", content, class_="dc-code") if content else NOTHING


def code(source: str) -> Markup:
    """A block of highlighted Python."""
    return block(_highlight(source.rstrip()))


def diff(unified: str) -> Markup:
    """A unified diff of Python, without its file and hunk headers."""
    lines: list[str] = []
    for line in re.sub(r"\A--- .*\n\+\+\+ .*\n", "", unified).splitlines():
        if not line.startswith("@@"):
            change = {"+": "added", "-": "removed"}.get(line[:1])
            lines.append(_coloured(change, f"{line[:1]} " + _highlight(line[1:])))
        elif lines:
            lines.append("⋮")
    return block(Markup("\n").join(lines))


def _highlight(source: str) -> Markup:
    """
    >>> print(_highlight("x < 1"))
    x &lt; <span class="dc-number">1</span>
    """
    parts = []
    for _, token, text in PythonLexer().get_tokens_unprocessed(source):
        name = next((name for kind, name in _TOKEN_CLASSES if kind in token.split()), None)
        parts.append(_coloured(name, text))
    return NOTHING.join(parts)


def _coloured(name: str | None, content: str) -> str:
    return tag("span", content, class_=f"dc-{name}") if name else content
