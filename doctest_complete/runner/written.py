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
from doctest_complete.source import inert
from doctest_complete.tables import frames
from doctest_complete.values import Free

_FIRST, _LAST = datetime.datetime(1990, 1, 1), datetime.datetime(2040, 1, 1)
_TIMES = {
    datetime.datetime: st.datetimes(_FIRST, _LAST),
    datetime.date: st.dates(_FIRST.date(), _LAST.date()),
    datetime.timedelta: st.timedeltas(_FIRST - _LAST, _LAST - _FIRST),
}
_MOST_NUMBERS = 100
_PLAIN_TYPES = ("bool", "int64", "float64")
_OF_DATA = ("numpy", "pandas", "polars")


class Written(str):
    """The source of a value."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class Resized(Written):
    """That of an array of another length than the example's, which the code may refuse."""

    __slots__ = ()


def may_stand_for(kind: Any, value: object) -> bool:
    """Whether an argument that an example computes says more than its annotation, or a guess."""
    # Hypothesis builds a class from its fields' types, and so would only make an empty graph.
    is_opaque = isinstance(kind, type) and inert.is_third_party(kind)
    is_told = kind is not None and not (is_opaque or _is_of_data(kind) or _is_a_time(kind))
    return not (_is_builtin(value) or is_told)


def inputs_for(free: Free, kind: Any, samples: dict[str, Any], inputs: Inputs) -> Strategy:
    """`kind` is the variable's annotation, and `samples` its known values by their source."""
    source = next(iter(samples), "")
    value: Any = samples.get(source)
    if _is_a_time(kind) and getattr(value, "tzinfo", None) is None:
        texts = _TIMES[kind].map(lambda each: f"{free.annotation}({repr(each).partition('(')[2]}")
    elif kind is decimal.Decimal:
        texts = inputs.of(float, ()).map(lambda number: f"{free.annotation}('{number}')")
    elif not source and _is_of_data(kind):
        raise Unrunnable(f"no example shows what `{free.name}` is like. Add one")
    elif _is_builtin(value):
        return inputs.of(kind, list(samples.values()))
    elif _is_of_plain_numbers(value):
        return _arrays(value.tolist(), inputs)
    elif frames.library(value) and len(value):
        indexer = f"{source}.iloc" if hasattr(value, "iloc") else source
        texts = _rows(len(value), inputs).map(lambda rows: f"{indexer}[{rows}]")
    else:
        texts = st.just(source)
    return texts.map(Written)


def _is_builtin(value: object) -> bool:
    return type(value).__module__ == "builtins"


def _is_a_time(kind: Any) -> bool:
    return isinstance(kind, type) and kind in _TIMES


def _is_of_data(kind: Any) -> bool:
    return str(getattr(kind, "__module__", "")).partition(".")[0] in _OF_DATA


def _is_of_plain_numbers(value: Any) -> bool:
    is_array = type(value).__name__ == "ndarray" and value.ndim > 0
    return is_array and str(value.dtype) in _PLAIN_TYPES and 0 < value.size <= _MOST_NUMBERS


def _arrays(sample: list[Any], inputs: Inputs) -> Strategy:
    """Their rows are like the sample's. Arrays of one length stay so."""

    def like(item: Any) -> Strategy:
        if isinstance(item, list):
            return st.tuples(*map(like, item)).map(list)
        return inputs.of(type(item), ())

    def of_length(length: int) -> Strategy:
        kind = Written if length == len(sample) else Resized
        return like(sample[:1] * length).map(lambda items: kind(f"np.array({items})"))

    lengths = st.just(len(sample)) | st.integers(1, inputs.size)
    return st.shared(lengths, key=("length", len(sample))).flatmap(of_length)


def _rows(count: int, inputs: Inputs) -> Strategy:
    """Tables of one length get the same rows."""
    places = st.lists(st.integers(0, count - 1), min_size=1, max_size=inputs.size, unique=True)
    return st.shared(places, key=("rows", count))
