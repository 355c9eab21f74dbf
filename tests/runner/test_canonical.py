import ast
import collections
import dataclasses

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doctest_complete.runner.canonical import canonical


class Plain:
    def __init__(self, items):
        self.items = items


@dataclasses.dataclass
class Point:
    x: float


def changed_at_the_end(array):
    array[-1] += 1
    return array


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (2, 2.0),
        (0, -0.0),
        (0.3, 0.1 + 0.2),
        (2.0, np.float64(2)),
        (0.1, np.float32(0.1)),
        ([1, True, "a"], [np.int8(1), np.True_, np.str_("a")]),
        ({"a": 1, "b": 2}, collections.Counter("bba")),
        ({1, "a"}, frozenset(["a", 1.0])),
        ((1,), collections.namedtuple("Pair", "a")(1)),
        (1 + 2j, complex(1.0000000000000002, 2)),
        (float("nan"), np.nan),
        (Plain({1: 2}), Plain({1.0: 2})),
        (Point(1), Point(1.0)),
        (lambda: 1, lambda: 2),
        (np.array([1, 2]), np.array([1.0, 2.0])),
        (pd.Series([1, 2]), pd.Series([1.0, 2.0], name="x")),
        (pd.DataFrame({"a": [0.3]}), pd.DataFrame({"a": [0.1 + 0.2]})),
        (pl.DataFrame({"a": [1]}), pl.DataFrame({"a": [1.0]})),
    ],
)
def test_spellings_of_one_value_are_equal(one, other):
    assert canonical(one) == canonical(other)
    assert "0x" not in canonical(one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (True, 1),
        ([1], (1,)),
        ([1, 2], [2, 1]),
        ("1", 1),
        (set(), {}),
        (1.0, 1.000001),
        (10**15 + 1, 1e15),
        (Plain(1), Plain(2)),
        ([1], np.array([1])),
        (np.zeros((2, 1)), np.zeros((1, 2))),
        (np.zeros(5000), changed_at_the_end(np.zeros(5000))),
        (pd.Series(np.zeros(5000)), pd.Series(changed_at_the_end(np.zeros(5000)))),
        (pd.Series([1], index=["a"]), pd.Series([1], index=["b"])),
        (pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]})),
        (pl.Series([1]), pl.Series([2])),
        (list(range(9999)), changed_at_the_end(list(range(9999)))),
    ],
)
def test_different_values_differ(one, other):
    assert canonical(one) != canonical(other)


def test_a_value_that_holds_itself():
    items = [1]
    items.append(items)
    assert canonical(items) == "[1, ...]"


def test_printed_output_counts_but_not_its_addresses_or_trailing_spaces():
    assert canonical(1, "<A at 0x7f> \n") == "prints '<A>' and gives 1"


atoms = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
literals = st.recursive(
    atoms | st.sets(atoms),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(atoms, inner),
    max_leaves=8,
)


@given(literals)
def test_a_literal_stays_a_literal(value):
    assert ast.literal_eval(canonical(value)) == value
