"""Inputs for a property that no `repr` spells: arrays, tables, dates and other objects.

Each is drawn as the source that makes it, so that it can stand in a docstring.
"""

from __future__ import annotations

import datetime
import decimal
from typing import Any

from hypothesis import strategies as st

from doctest_complete.runner.strategies import Inputs, Strategy
from doctest_complete.runner.testcases import Unrunnable
from doctest_complete.source.syntax import is_literal, parse_expression
from doctest_complete.tables import frames
from doctest_complete.values import Free

_FIRST, _LAST = datetime.datetime(1990, 1, 1), datetime.datetime(2040, 1, 1)
_TIMES = {
    datetime.datetime: st.datetimes(_FIRST, _LAST),
    datetime.date: st.dates(_FIRST.date(), _LAST.date()),
    datetime.timedelta: st.timedeltas(_FIRST - _LAST, _LAST - _FIRST),
}
_MOST_NUMBERS = 100
_OF_DATA = ("numpy", "pandas", "polars")


class Written(str):
    """The source of a value."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def inputs_for(free: Free, kind: Any, samples: dict[str, Any], inputs: Inputs) -> Strategy:
    """`kind` is the variable's annotation, and `samples` its known values by their source."""
    source = next(iter(samples), "")
    value: Any = samples.get(source)
    home = str(getattr(kind, "__module__", "")).partition(".")[0]
    is_array = type(value).__name__ == "ndarray"
    if isinstance(kind, type) and kind in _TIMES:
        texts = _TIMES[kind].map(lambda each: f"{free.annotation}({repr(each).partition('(')[2]}")
    elif kind is decimal.Decimal:
        texts = inputs.of(float, ()).map(lambda number: f"{free.annotation}('{number}')")
    elif (kind is not None and home not in _OF_DATA) or (source and _is_plain(value)):
        return inputs.of(kind, list(filter(_is_plain, samples.values())))
    elif is_array and value.dtype.kind in "biuf" and value.size <= _MOST_NUMBERS:
        texts = _numbers(value.tolist(), inputs).map(lambda items: f"np.array({items})")
    elif frames.library(value) and not is_array and len(value):
        texts = _rows(len(value), inputs).map(
            lambda rows: f"{source}{'.iloc' if hasattr(value, 'iloc') else ''}[{rows}]"
        )
    elif source:
        texts = st.just(source)
    elif kind is None:
        return inputs.of(None, ())
    else:
        raise Unrunnable(f"no example shows what `{free.name}` is like. Add one")
    return texts.map(Written)


def _is_plain(value: object) -> bool:
    spelt = parse_expression(repr(value)) if type(value).__module__ == "builtins" else None
    return spelt is not None and is_literal(spelt)


def _numbers(sample: Any, inputs: Inputs) -> Strategy:
    """They keep the sample's shape, which may have to suit another array's."""
    if isinstance(sample, list):
        return st.tuples(*(_numbers(item, inputs) for item in sample)).map(list)
    return inputs.of(type(sample), ())


def _rows(count: int, inputs: Inputs) -> Strategy:
    """Tables of one length get the same rows."""
    places = st.sets(st.integers(0, count - 1), min_size=1, max_size=inputs.size)
    return st.shared(places.map(sorted), key=count)
