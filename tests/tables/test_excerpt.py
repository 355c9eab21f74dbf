import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete.tables import excerpt, frames

DAYS = [datetime.datetime(2024, 3, 9), None, datetime.datetime(2024, 1, 1, 5, 30, 1, 500)]
PLAIN = {"n": [1, 2, 3], "x": [0.5, None, float("inf")], "s": ["a'b", None, "\\"], "day": DAYS}
TABLES = [
    pd.DataFrame(PLAIN),
    pd.DataFrame(PLAIN).set_index("s"),
    pd.DataFrame(PLAIN).set_index(["n", "s"])["x"],
    pd.DataFrame({"k": pd.Categorical(["a", "b", "a"]), "i": pd.array([1, None, 3], "Int64")}),
    pd.DataFrame({"month": pd.period_range("2024-01", periods=3, freq="M"), 7: [[1], [], [2]]}),
    pd.Series(pd.date_range("2024-01-01", periods=3, tz="Europe/Paris")),
    pd.Series(pd.to_timedelta([1, 2, 3], unit="h"), name="wait"),
    pl.DataFrame(PLAIN),
    pl.Series("day", [datetime.date(2024, 3, 9), None, None]),
    np.arange(6.0).reshape(3, 2),
]


def contents(table):
    return [(f.label, f.values()) for f in (*frames.index_fields(table), *frames.fields(table))]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("rows", [[0, 1, 2], [1]])
def test_what_is_spelt_needs_only_its_import_and_gives_the_same_rows(table, rows):
    names = {}
    exec(excerpt.IMPORTS[frames.library(table)], names)
    rebuilt = eval(excerpt.spelt(table, rows), names)
    assert type(rebuilt) is type(table)
    assert contents(rebuilt) == contents(frames.take(table, rows))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_credential_is_not_spelt(library):
    users = library.DataFrame({"password": ["hunter2"], "note": ["db://ann:opensesame@host"]})
    text = excerpt.spelt(users, [0])
    assert "hunter2" not in text
    assert "opensesame" not in text


@pytest.mark.parametrize("library", [pd, pl])
def test_an_excerpt_keeps_a_label_that_occurs_once(library):
    table = library.DataFrame({"state": ["PAID"] * 30_001 + ["RFND"] + ["PAID"] * 9})
    small = excerpt.smaller(table)
    assert len(small) < 2100
    assert "RFND" in list(small["state"])
    assert 30_001 in excerpt.varied_rows(table)


def test_an_excerpt_has_each_class_that_a_number_stands_for():
    table = pd.DataFrame({"target": [0] * 50 + [1] * 50 + [2] * 50})
    assert set(table.target[excerpt.varied_rows(table, None, 4)]) == {0, 1, 2}


def test_ordered_labels_keep_their_order():
    sizes = pd.Series(pd.Categorical(["L", "S", "M"], ["S", "M", "L"], ordered=True))
    assert eval(excerpt.spelt(sizes, [0, 1])).sort_values().tolist() == ["S", "L"]
