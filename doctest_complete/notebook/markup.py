"""The pieces of HTML that every view is made of.

A parameter named `html` takes markup. Any other takes plain text, and escapes it.
An untrusted notebook loses the style sheet, so meaning is carried by tags, signs and words.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape as escape_html
from importlib.resources import files
from typing import Literal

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
_LEFT = 'style="text-align:left"'


def escape(text: str) -> str:
    r"""Text as HTML. A lone surrogate, which no notebook file can hold, is spelt out.

    >>> print(escape("a < b \ud800"))
    a &lt; b \ud800
    """
    return escape_html(text.encode(errors="backslashreplace").decode())


def prose(text: str) -> str:
    """A sentence, with what stands in backticks as code.

    >>> prose("Is `a < b` true?")
    'Is <code>a &lt; b</code> true?'
    """
    html = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    # Several lines hold a table, whose columns must stay in line.
    return f'<code style="white-space:pre-wrap">{html}</code>' if "\n" in text.strip() else html


@cache
def _style() -> str:
    css = files(__package__).joinpath("view.css").read_text(encoding="utf-8")
    return " ".join(re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL).split())


def card(tone: Tone, *html: str) -> str:
    """A whole view. Its classes keep MathJax 2 and 3 away from dollar signs."""
    classes = f"dc dc-is-{tone} tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">{"".join(html)}</div><style>{_style()}</style>'


def headline(label: str, text: str) -> str:
    """A card's first line: a sign and a word in the card's tone, then a sentence."""
    return f'<p class="dc-head"><b>{escape(label)}</b> {prose(text)}</p>'


def paragraph(html: str) -> str:
    return f"<p>{html}</p>" if html else ""


def small(text: str) -> str:
    return f"<small>{prose(text)}</small>" if text else ""


def toned(tone: Tone, text: str) -> str:
    return f'<span class="dc-{tone}">{escape(text)}</span>'


def mark(passed: bool | None, tone: Tone = "good") -> str:
    """The sign for an example's outcome. `tone` is for one that passed."""
    if passed is None:
        return '<span title="not run">·</span>'
    if passed:
        return f'<span class="dc-{tone}" title="passed">✓</span>'
    return '<b class="dc-bad" title="failed">✗</b>'


def bullets(html: Iterable[str]) -> str:
    items = "".join(f"<li>{item}</li>" for item in html)
    return f"<ul>{items}</ul>" if items else ""


def fold(title: str, html: str, *, unfolded: bool = False) -> str:
    if not html:
        return ""
    summary = f"<summary>{prose(title)}</summary>"
    return f"<details{' open' if unfolded else ''}>{summary}<div>{html}</div></details>"


def table(headings: Sequence[str], html: Iterable[Sequence[str]]) -> str:
    """Rows of cells under `headings`. It scrolls sideways where it does not fit."""
    rows = "".join(
        "<tr>" + "".join(f"<td {_LEFT}>{cell}</td>" for cell in row) + "</tr>" for row in html
    )
    if not rows:
        return ""
    head = "".join(f"<th {_LEFT}>{escape(heading)}</th>" for heading in headings)
    return (
        '<div class="dc-scroll"><table style="margin-left:0">'
        f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
    )


def value(text: str) -> str:
    """An example or an output, for a table cell; cut where it is very long."""
    if len(text) > MAX_VALUE_LENGTH:
        text = f"{text[:MAX_VALUE_LENGTH]}… ({len(text):,} characters)"
    # Only a long single line wraps. Wrapping would scramble a table's columns.
    whole = ' class="dc-whole"' if "\n" in text or len(text) <= UNWRAPPED_LENGTH else ""
    return f'<pre{whole} style="margin:0">{escape(text)}</pre>' if text else ""


def output(text: str) -> str:
    """Like `value`, with a traceback reduced to its exception."""
    brief = without_frames(text)
    return value(text if brief == text else f"raises {brief}")


def verbatim(text: str) -> str:
    """A block of text, whole and uncoloured."""
    return _block(escape(text))


def code(source: str) -> str:
    """A block of highlighted Python."""
    return _block(_highlight(source.rstrip()))


def diff(unified: str) -> str:
    """A unified diff of Python, without its file and hunk headers."""
    lines: list[str] = []
    for line in re.sub(r"\A--- .*\n\+\+\+ .*\n", "", unified).splitlines():
        if line.startswith("@@"):
            lines += ["⋮"] if lines else []
            continue
        html = f"{escape(line[:1])} {_highlight(line[1:])}"
        change = {"+": "added", "-": "removed"}.get(line[:1])
        lines.append(f'<span class="dc-{change}">{html}</span>' if change else html)
    return _block("\n".join(lines))


def _block(html: str) -> str:
    return f'<pre class="dc-code">{html}</pre>' if html else ""


def _highlight(source: str) -> str:
    """
    >>> _highlight("x < 1")
    'x &lt; <span class="dc-number">1</span>'
    """
    parts = []
    for _, token, text in PythonLexer().get_tokens_unprocessed(source):
        name = next((name for kind, name in _TOKEN_CLASSES if kind in token.split()), None)
        parts.append(f'<span class="dc-{name}">{escape(text)}</span>' if name else escape(text))
    return "".join(parts)
