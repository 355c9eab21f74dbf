"""A few rows of a table: as a smaller table, or spelt out as an expression that stands alone."""

from __future__ import annotations

import datetime
import math
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain, zip_longest
from typing import Any

from doctest_complete.source.credentials import redact
from doctest_complete.source.imports import USUAL_IMPORTS
from doctest_complete.tables import frames
from doctest_complete.tables.data import USUAL_ALIASES
from doctest_complete.tables.frames import Field

IMPORTS = {library: USUAL_IMPORTS[alias] for library, alias in USUAL_ALIASES.items()}


def smaller(table: Any) -> Any:
    """Rows from all over the table, and one for each rare label."""
    rows = {*range(min(len(table), 10)), *frames.spread(len(table))}
    rows.update(*(field.label_rows() for field in frames.fields(table)))
    return frames.take(table, sorted(rows))


def varied_rows(table: Any, columns: Collection[str] | None = None, most: int = 4) -> list[int]:
    """A few rows that show the labels and the patterns of text in those columns."""
    telling = zip_longest(*map(frames.telling_rows, _chosen(table, columns)))
    rows = chain(chain.from_iterable(telling), range(min(len(table), most)))
    return sorted([row for row in dict.fromkeys(rows) if row is not None][:most])


def spelt(table: Any, rows: Sequence[int], columns: Collection[str] | None = None) -> str:
    """The rows at these positions, as an expression that needs only the library's `IMPORTS`.

    It takes a table, a series or an array. A credential is masked.

    >>> import pandas as pd
    >>> sales = pd.DataFrame({"shop": ["a", "b", "c"], "units": [1, None, 3], "note": "x"})
    >>> spelt(sales, [0, 1], ["shop", "units"])
    "pd.DataFrame({'shop': ['a', 'b'], 'units': [1.0, None]})"
    """
    library = frames.library(table)
    if library == "numpy":
        return f"np.array({_literal(frames.take(table, rows).tolist())})"
    alias = USUAL_ALIASES[library]
    spell = _pandas if library == "pandas" else _polars
    levels = [
        f"pd.Index({_pandas(level, rows)}, name={_literal(level.label)})"
        for level in frames.index_fields(table)
    ]
    index = f"pd.MultiIndex.from_arrays([{', '.join(levels)}])" if levels[1:] else "".join(levels)
    rest = f", index={index}" if index else ""
    if frames.is_frame(table):
        items = (f"{_literal(f.label)}: {spell(f, rows)}" for f in _chosen(table, columns))
        return f"{alias}.DataFrame({{{', '.join(items)}}}{rest})"
    (field,) = frames.fields(table)
    name = _literal(field.label)
    if library == "polars":
        return f"pl.Series({name}, {spell(field, rows)})"
    return f"pd.Series({spell(field, rows)}{rest}, name={name})"


def _chosen(table: Any, columns: Collection[str] | None) -> list[Field]:
    fields = frames.fields(table)
    return [field for field in fields if columns is not None and field.name in columns] or fields


def _pandas(field: Field, rows: Sequence[int]) -> str:
    values, dtype = field.shown(rows), str(field.data.dtype)
    text = _literal(values)
    if field.is_secret:
        return text
    if dtype.startswith("datetime64") and "," not in dtype:
        return f"pd.to_datetime({text}{_mixed(values)})"
    if dtype == "category" and field.data.dtype.ordered:
        order = field.data.dtype.categories.tolist()
        kept = [each for each in order if len(order) <= frames.MOST_LABELS or each in values]
        return f"pd.Categorical({text}, categories={_literal(kept)}, ordered=True)"
    if dtype == "category":
        return f"pd.Categorical({text})"
    if values and all(type(value) is datetime.date for value in values):
        return f"pd.to_datetime({text}).date"
    is_lost = field.is_number and (dtype[0].isupper() or all(v is None for v in values))
    return f"pd.array({text}, dtype={dtype!r})" if field.is_time or is_lost else text


def _polars(field: Field, rows: Sequence[int]) -> str:
    values = field.shown(rows)
    text = _literal(values)
    if field.dtype in ("Date", "Datetime", "Time") and not field.is_secret:
        return f"pl.Series({text}, dtype=pl.String).str.to_{field.dtype.lower()}()"
    is_lost = all(value is None for value in values) and (
        field.is_number or field.dtype == "String"
    )
    return f"pl.Series({text}, dtype=pl.{field.dtype})" if is_lost else text


def _mixed(times: list[Any]) -> str:
    lengths = {len(_literal(time)) for time in times if time is not None}
    return ", format='ISO8601'" if len(lengths) > 1 else ""


def _literal(value: Any) -> str:
    """
    >>> _literal([datetime.date(2024, 3, 9), float("inf"), ("a",), {"k": None}])
    "['2024-03-09', float('inf'), ('a',), {'k': None}]"
    """
    if isinstance(value, list | tuple):
        items = ", ".join(map(_literal, value))
        return (
            f"[{items}]"
            if isinstance(value, list)
            else f"({items}{',' if len(value) == 1 else ''})"
        )
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float | Decimal):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, int | bytes | None):
        return repr(value)
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _literal(value.tolist())
    return repr(redact(str(value)))
