"""A step's outcome as static HTML: the head of its table, its figures, and what changed."""

from __future__ import annotations

from markupsafe import Markup

from doctest_complete.notebook import markup
from doctest_complete.notebook.markup import BREAK, NOTHING, tag
from doctest_complete.values.preview import Column, Preview, Table

_MISSING = tag("small", tag("i", "missing"))
_FIGURE = Markup(
    '<img alt="The figure that the step draws" style="max-width:100%" '
    'src="data:image/png;base64,{}">'
)


def preview_html(preview: Preview | None) -> Markup:
    if preview is None:
        return NOTHING
    parts = [
        markup.block(preview.output),
        _table(preview.table) if preview.table else "",
        *map(_FIGURE.format, preview.figures),
        *map(_page, preview.pages),
        markup.bullets(map(markup.prose, preview.changes)),
    ]
    return tag("div", NOTHING.join(parts) or markup.block(preview.text), class_="dc-preview")


def _table(table: Table) -> Markup:
    body = (map(_value, table.columns, row) for row in table.rows)
    shown = markup.scrolling(map(_heading, table.columns), body, tabindex=0)
    return shown + markup.small(table.size)


def _heading(column: Column) -> Markup:
    # An untrusted notebook loses the style sheet, and keeps the tag.
    name = tag("ins", column.name, title="new or changed") if column.is_changed else column.name
    return _cell("th", column, name, BREAK, tag("small", column.dtype))


def _value(column: Column, text: str | None) -> Markup:
    return _cell("th" if column.is_label else "td", column, _MISSING if text is None else text)


def _cell(name: str, column: Column, *content: str) -> Markup:
    style = "text-align:right" if column.is_number else "text-align:left"
    return tag(name, *content, class_="dc-changed" if column.is_changed else None, style=style)


def _page(html: str) -> Markup:
    """In a frame of its own, since it comes from code that the user has not chosen to run."""
    return tag(
        "iframe",
        title="What the step shows",
        sandbox="allow-scripts",
        style="width:100%;height:24em;border:0;background:#fff;resize:vertical",
        srcdoc=f'<body style="font:13px system-ui,sans-serif">{html}',
    )
