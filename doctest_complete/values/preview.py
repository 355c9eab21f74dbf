"""What a step's outcome looks like, as values that a result can store."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    name: str
    dtype: str
    #: Its first values, as text. None is a missing one.
    cells: tuple[str | None, ...]
    is_number: bool = False
    #: Whether it labels the rows, as an index does.
    is_label: bool = False
    #: Whether the step made it or changed it.
    is_changed: bool = False


@dataclass(frozen=True)
class Table:
    """The head of a table, a series or an array."""

    columns: tuple[Column, ...]
    #: The size of the whole, such as ``1,200 rows, 9 columns``.
    size: str

    @property
    def rows(self) -> list[tuple[str | None, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Preview:
    #: The outcome as a terminal shows it.
    text: str = ""
    table: Table | None = None
    #: What was printed, and any value that is no table or figure.
    output: str = ""
    #: Each a PNG file, in base 64.
    figures: tuple[str, ...] = ()
    #: What changed, in numbers. Names stand in backticks.
    changes: tuple[str, ...] = ()
    #: What shows as HTML, such as a styled table.
    pages: tuple[str, ...] = ()
    #: What only a front end's own renderer can show: each a MIME bundle, as JSON.
    bundles: tuple[str, ...] = ()
