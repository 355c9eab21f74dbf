import contextlib
import datetime
import io
import json
from dataclasses import asdict
from decimal import Decimal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete.notebook.preview import preview_html
from doctest_complete.tables import excerpt, observer, showing
from doctest_complete.tables.describing import Describer

ODD = {
    "empty": pd.DataFrame({"a": []}),
    "no columns": pd.DataFrame(index=[1, 2]),
    "repeated names": pd.DataFrame([[1, "x"], [2, "y"]], columns=["a", "a"]),
    "two levels": pd.DataFrame({"k": ["a", "b"], "v": [1, 2]}).groupby("k").agg(["min", "max"]),
    "nested": pd.DataFrame({"a": [[1], {"b": 2}], "b": [np.zeros(2), None], "c": [1, "\ud800"]}),
    "intervals": pd.DataFrame({"i": pd.cut([1, 5], 2), "z": [1j, 2j], "d": [Decimal(1), None]}),
    "all missing": pd.DataFrame({"t": [pd.NaT] * 2, "n": pd.array([None] * 2, "Int64")}),
    "dates": pd.Series([datetime.date(2024, 1, 1), None], index=pd.period_range("2024", periods=2)),
    "polars": pl.DataFrame({"l": [[1], []], "s": [{"a": 1}, None], "n": None, "f": [np.nan, 1]}),
    "polars kinds": pl.DataFrame({"e": pl.Series(["a"], dtype=pl.Enum(["a"])), "d": [Decimal(1)]}),
    "polars empty": pl.DataFrame(),
    "cube": np.zeros((2, 3, 4)),
    "no items": np.zeros((0, 3)),
    "texts": np.array([["a", "b"], ["c", "d"]]),
    "records": np.array([(1, 2.0), (3, np.nan)], dtype=[("a", int), ("b", float)]),
    "times": np.array(["2024-01-01", "NaT"], dtype="datetime64[ns]"),
    "masked": np.ma.array([1, 2], mask=[0, 1]),
}


def observed(code, **names):
    names.update(pd=pd, pl=pl, np=np, plt=plt)
    plt.close("all")  # A figure that another test left open would take the drawing.
    with contextlib.redirect_stdout(io.StringIO()):
        return json.loads(json.dumps(asdict(observer.observed(names, code))))


@pytest.mark.parametrize("table", ODD.values(), ids=ODD)
def test_an_odd_table_is_described_and_shown_without_being_taken_for_changed(table):
    assert Describer(True).note("t", table).startswith("`t` is a ")
    assert len(excerpt.smaller(table)) == len(table)
    assert observed("t", t=table)["preview"]["changes"] == []
    if len(table) > 1:
        (change,) = observed("t = t[:1]\nt", t=table)["preview"]["changes"]
        assert change.startswith("Changes `t`: 2 → 1 row")


T = pd.DataFrame({"k": ["b", "a", None], "v": [1, 2, 3]})


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        ("t['k'] = t.k.fillna('a')\nt", ["Changes `t`: `k` differs in 1 row, 1 → 0 missing."]),
        ("t = t.drop(columns='k').assign(w=1)\nt", ["Changes `t`: adds `w`; drops `k`."]),
        ("t.sort_values('k')", ["Compared with `t`: the rows are in another order."]),
        (
            "u = t[t.v > 1]\nu",
            ["Compared with `t`: 3 → 2 rows.", "Makes `u`: 2 rows, 2 columns."],
        ),
        ("t.groupby('k').v.sum()", []),
        (
            "t.merge(pd.DataFrame({'v': [1, 1, 2]}), on='v').v.sum()",
            ["Joining 3 and 3 rows gives 3: 1 of the first have no match."],
        ),
        (
            "t.merge(pd.DataFrame({'v': [1]}), on='v', how='left').v.sum()",
            ["Joining 3 and 1 row gives 3: 2 of the first have no match."],
        ),
        (
            "pd.DataFrame({'v': [*'aaxyz']}).merge(pd.DataFrame({'v': [*'aa']})).size",
            [
                "Joining 5 and 2 rows gives 4: rows are multiplied, "
                "and 3 of the first have no match."
            ],
        ),
    ],
)
def test_what_changed_is_said_in_numbers(code, changes):
    assert observed(code, t=T)["preview"]["changes"] == changes


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        (
            "t.groupby('k').v.sum()",
            "t.groupby('k', as_index=False).agg(n=('v', 'sum'))",
            True,
        ),
        ("t", "t[::-1]", False),
        ("t", "t[['v', 'k']]", False),
        ("t", "t.astype({'v': 'float32'})", False),
        ("1_234_572.0", "1_234_570.0", False),
        ("print('Ann', 5)", "print('Bob', 5)", False),
        ("0.1 + 0.2", "np.float64(0.3)", True),
        ("t.v.plot.barh()", "t.v.plot.barh(title='v', color='red')", True),
        ("t.v.plot.barh()", "(t.v + 0.01).plot.barh()", False),
        ("t.v.plot.barh()", "t.v.plot.bar()", False),
        ("t.v.plot.pie()", "(t.v + 1).plot.pie()", False),
        ("plt.imshow([[1, 2]])", "plt.imshow([[2, 1]])", False),
        ("plt.pcolormesh([[1, 2]])", "plt.pcolormesh([[2, 1]])", False),
        ("plt.plot([1, 2], [5, 6])", "plt.plot([1, 2.01], [5, 6])", False),
        ("t.groupby('k').v.sum()", "t.groupby('k', dropna=False).v.sum()", False),
        ("t.groupby('v').size()", "t.v.value_counts()", True),
        ("t.v.sum()", "t.v.mean()", False),
    ],
)
def test_outcomes_differ_only_in_more_than_layout(one, other, is_alike):
    assert (observed(one, t=T)["digest"] == observed(other, t=T)["digest"]) == is_alike


@pytest.mark.parametrize(
    "code", ["t.groupby('k')", "plt.table([['a']])", "np.zeros(3_000_000)", "type(t.v)", "np.int8"]
)
def test_what_cannot_be_compared_has_no_fingerprint(code):
    assert observed(code, t=T)["digest"] == ""


def test_a_changed_column_of_a_wide_table_is_shown_first():
    wide = pd.DataFrame({f"c{n}": [n] for n in range(30)})
    table = showing.head(wide, showing.Change("t", wide.assign(c29=0), wide, ()))
    assert [column.name for column in table.columns[:2]] == ["c29", "c0"]
    assert table.size == "1 row, 30 columns; showing 12 columns; changed columns first"


def test_two_names_for_one_table_stay_so():
    assert observed("t['v'] = 0\nu.v.sum()", t=T, u=T)["preview"]["output"] == "0"
    assert T.v.sum() == 6


def test_an_earlier_figure_that_is_the_outcome_is_drawn():
    figure, axes = plt.subplots()
    assert observed("axes.set_title('a')\nfigure", figure=figure, axes=axes)["preview"]["figures"]


def test_values_stay_text_in_the_html():
    text = "<img src=x onerror=f()>"
    html = preview_html(showing.preview(showing.head(pd.DataFrame({text: [text]})), text, [text]))
    assert "<img" not in html
    assert html.count("&lt;img") == 4


@pytest.mark.parametrize(
    ("text", "call", "said"),
    [
        ("a,b\n1,2\n", "pd.read_csv(path, header=None, names=['a', 'b'])", ["The first row only"]),
        ("a\tb\n1\t2\n", "pd.read_csv(path)", ["It has one column, with '\\t'"]),
        ("a;b\n1;2\n", "pl.read_csv(path)", ["It has one column, with ';'"]),
        ("a;b\n1;2\n", "pd.read_csv(path, sep=';')", []),
        ("a\n1\n", "pl.read_csv(path)", []),
        ("a,b\na,2\n", "pd.read_csv(path)", []),
    ],
)
def test_a_file_that_was_misread_is_doubted(tmp_path, text, call, said):
    (path := tmp_path / "t.csv").write_text(text)
    found = [concern["text"] for concern in observed(f"t = {call}\nt", path=path)["concerns"]]
    assert len(found) == len(said) and all(map(str.startswith, found, said))
