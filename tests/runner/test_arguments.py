"""Which of its arguments a call has changed."""

import sys
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete.claims.stated import checks_of
from doctest_complete.claims.stated.promises import IN_PLACE
from doctest_complete.runner.arguments import Arguments
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome


class Node:
    def __init__(self):
        self.value, self.next = 1, self

    @cached_property
    def double(self):
        return 2 * self.value


class Slim:
    __slots__ = ("__hidden", "value")


def changed(x, code):
    def call(x):
        return Arguments(sys._getframe(), 0)

    arguments = call(x)
    exec(code, {"x": x})
    return arguments.changed()


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: pd.DataFrame({"n": np.zeros(5000), "s": "a"}), "x.loc[4000, 'n'] = 1"),
        (lambda: pd.DataFrame({"n": [1, 2]}), "x['n'] = x['n'].astype(float)"),
        (lambda: pd.DataFrame({"s": ["a", None]}), "x['s'] = x['s'].astype('category')"),
        (lambda: pl.DataFrame({"n": np.zeros(5000)}), "x[4000, 'n'] = 1"),
        (lambda: np.full((256, 256), np.nan), "x[-1] = 0"),
        (lambda: np.array([[1], [2, 3]], dtype=object), "x[0].append(1)"),
        (lambda: [float("nan"), *range(20_000)], "x[-1] = 0"),
        (lambda: [{"a": n, "b": n} for n in range(3000)], "x[-1]['b'] = 0"),
        (lambda: [1, 2], "x[:] = map(float, x)"),
        (lambda: [Node()], "x[0].value = 2"),
        (Slim, "x.value = 2"),
        (Slim, "x._Slim__hidden = 2"),
    ],
)
def test_a_change_is_seen_wherever_it_is(make, change):
    assert changed(make(), change) == ["x"]
    assert changed(make(), "repr(x)") == []


def test_reading_a_cached_property_is_no_change():
    assert changed(Node(), "x.double") == []


def test_an_argument_too_large_to_read_whole_is_still_judged():
    assert changed([{"tags": [n]} for n in range(9000)], "x = []") == []


def test_a_promise_is_judged_by_each_of_two_equal_calls():
    examples = [Example("f(xs)"), Example("f(xs)"), Example(IN_PLACE, form="promise")]
    outcomes = [Outcome(True, changed=("xs",)), Outcome(True, changed=()), Outcome(False)]
    assert checks_of(examples, outcomes)[-1].passed


def test_a_long_generator_is_looked_at_again_only_as_it_ends():
    xs = [1]
    arguments = (lambda xs: Arguments(sys._getframe(), 0))(xs)
    assert [arguments.changed(item) for item in range(99)][-1] is None
    xs.clear()
    assert arguments.changed() == ["xs"]
