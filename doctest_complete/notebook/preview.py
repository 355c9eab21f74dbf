"""A step's outcome as static HTML: the head of its table, its figures, and what changed."""

from __future__ import annotations

from doctest_complete.notebook import markup
from doctest_complete.values.preview import Column, Preview, Table


def preview_html(preview: Preview) -> str:
    parts = [
        markup.verbatim(preview.output),
        _table(preview.table) if preview.table else "",
        *map(_figure, preview.figures),
        *map(_page, preview.pages),
        markup.bullets(map(markup.prose, preview.changes)),
    ]
    return f'<div class="dc-preview">{"".join(parts) or markup.verbatim(preview.text)}</div>'


def _table(table: Table) -> str:
    head = "".join(_cell("th", column, _heading(column)) for column in table.columns)
    rows = (
        "".join(
            _cell("th" if column.is_label else "td", column, _value(text))
            for column, text in zip(table.columns, row, strict=True)
        )
        for row in table.rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        '<div class="dc-scroll" tabindex="0"><table style="margin-left:0">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        + markup.small(table.size)
    )


def _heading(column: Column) -> str:
    name = markup.escape(column.name)
    # An untrusted notebook loses the style sheet, and keeps the tag.
    name = f'<ins title="new or changed">{name}</ins>' if column.is_changed else name
    return f"{name}<br><small>{markup.escape(column.dtype)}</small>"


def _value(text: str | None) -> str:
    return "<small><i>missing</i></small>" if text is None else markup.escape(text)


def _cell(tag: str, column: Column, html: str) -> str:
    side = "right" if column.is_number else "left"
    changed = ' class="dc-changed"' if column.is_changed else ""
    return f'<{tag}{changed} style="text-align:{side}">{html}</{tag}>'


def _figure(png: str) -> str:
    source = f"data:image/png;base64,{markup.escape(png)}"
    return f'<img alt="The figure that the step draws" style="max-width:100%" src="{source}">'


def _page(html: str) -> str:
    """In a frame of its own, since it comes from code that the user has not chosen to run."""
    style = "width:100%;height:24em;border:0;background:#fff;resize:vertical"
    document = markup.escape(f'<body style="font:13px system-ui,sans-serif">{html}')
    return (
        f'<iframe title="What the step shows" sandbox="allow-scripts" style="{style}" '
        f'srcdoc="{document}"></iframe>'
    )
