"""What a step did to a table is said truly, however it moves the rows."""

import sqlite3
from contextlib import closing

import pandas as pd
import polars as pl
import pytest

from tests.tables.test_observer import observed

T = pd.DataFrame({"k": [*"eenw"], "p": [10, 20, 30, 40], "q": [1, None, 3, None]})
SORTED = T.sort_values("p", ascending=False)
PANEL = pd.DataFrame({"k": [*"aabbcc"], "year": [1, 2] * 3, "p": range(6)})
MAP = "t['k'] = t.k.map({'e': 'E'})\n"


def kinds(seen):
    return {concern["kind"] for concern in seen["concerns"]}


@pytest.mark.parametrize(
    ("table", "code", "facts"),
    [
        (T, "t = t[:3].fillna(0)", "4 → 3 rows; `q` differs in 1 row, 1 → 0 missing"),
        (T, "t = t.assign(p=0)[::-1]", "the rows are in another order; `p` differs in 4 rows"),
        (T.set_index("p").q, "t = t[1:3] * 2", "4 → 2 rows; `q` differs in 1 row"),
        (
            T.assign(k=[*"aabc"], q=[*"wxyz"]),
            "t = t.take([1, 0, 2, 3]).assign(p=0)",
            "the rows are in another order; `p` differs in 4 rows",
        ),
        (T, "t = t.dropna()", "4 → 2 rows"),
        (T, "t = t.dropna().reset_index(drop=True)", "4 → 2 rows"),
        (T, "t = t[1:].reset_index(drop=True)[::-1]", "4 → 3 rows"),
        (PANEL, "t = t[t.k != 'a'].reset_index(drop=True)", "6 → 4 rows"),
        (
            PANEL.sort_values("year", ignore_index=True),
            "t = t[3:].reset_index(drop=True)",
            "6 → 3 rows",
        ),
        (SORTED, "t = t.reset_index(drop=True)", "the rows have other labels"),
        (SORTED, "t = t.sort_index()", "the rows are in another order"),
        (SORTED, "t = t.sort_values('q', ignore_index=True)", "the rows are in another order"),
        (T, "t['p'] = t.p * [1, 1, 1, 0.9]", "`p` int64 → float64, differs in 1 row"),
        (
            SORTED.reset_index(drop=True),
            "t = t.set_index('p').sort_index()",
            "the rows are in another order; is indexed by `p`",
        ),
        (T, "t['p'] = t.p.astype(float)", "`p` int64 → float64"),
        (pl.DataFrame({"p": [1]}), "t = pd.DataFrame({'p': [1.0]})", "`p` Int64 → float64"),
        (pd.DataFrame({1: [1]}), "t.columns = ['1']", "the columns have other labels"),
        (T.rename_axis(columns="c"), "t.columns.name = None", "the columns have other labels"),
        (T[["k", "p", "p"]], "t = t.loc[:, ~t.columns.duplicated()]", "drops `p (2)`"),
    ],
)
def test_a_change_is_said_as_it_is(table, code, facts):
    seen = observed(f"{code}\nt", t=table)
    assert (seen["preview"]["changes"], kinds(seen)) == ([f"Changes `t`: {facts}."], set())


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (MAP + "t = t.sort_values('p', ascending=False)", "lost"),
        (MAP + "t = t[1:].reset_index(drop=True)", "lost"),
        ("t['k'] = t.k.str.extract('(1)')[0].astype(float)\nt = t[::-1]", "lost"),
        (MAP + "t = t.dropna(subset='k')", "doubt"),
        ("t['short'] = t.k.map({'e': 'E'})\nt = t[::-1]", "doubt"),
    ],
)
def test_moving_rows_hides_no_loss_and_makes_none(code, kind):
    assert max(kinds(observed(f"{code}\nt", t=T)), key="lost".__eq__) == kind


def test_new_gaps_are_counted_where_rows_have_no_labels():
    code = "t = t[1:].with_columns(pl.col('k').replace('b', None))\nt"
    changes = observed(code, t=pl.DataFrame({"k": [*"abc"]}))["preview"]["changes"]
    assert changes == ["Changes `t`: 3 → 2 rows; `k` 0 → 1 missing."]


SPLIT = "a = t.{}(3)\nb = t.drop(a.index)\nprint({})"
SCATTER = "plt.scatter(t.p, t.p, c={})"
DAYS = pd.Series(1, pd.date_range("2022-12-30", periods=5))


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        ("(t.p - t.p // 20 * 20).value_counts()", ["10", "0"]),
        ("t.groupby(t.p.values // 30).p.max()", ["0", "1"]),
        ("t.groupby(t.p.values // 30).p.agg(['min', 'max'])", ["0", "1"]),
        ("s.groupby(s.index.year).sum()", ["2022", "2023"]),
        ("t[t.p > 20]", []),
        ("t.p[t.p > 20]", []),
        ("t.groupby('p', as_index=False).q.sum().sort_values('q')", []),
        ("pd.Series([5, 6])", []),
    ],
)
def test_an_index_of_integers_is_shown_unless_it_numbers_rows(code, labels):
    columns = observed(code, t=T, s=DAYS)["preview"]["table"]["columns"]
    assert [cell for each in columns if each["is_label"] for cell in each["cells"]] == labels


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("s.groupby(s.index.year).sum()", "s.groupby(s.index.month, sort=False).sum()", False),
        ("s.groupby(s.index.year).sum()", "s.groupby(s.index.year).sum().reset_index()", True),
        ("t[t.p > 20]", "t[t.p > 20].reset_index(drop=True)", True),
        ("t.k.drop_duplicates()", "pd.Series(t.k.unique())", True),
        ("t = t[1:]\nt", "t[1:]", False),
        ("u = t[1:]\nu", "t[1:]", True),
        ("s = t[1:]\ns", "u = t[1:]\nu", True),
        ("xs.sort()\nxs", "sorted(xs)", False),
        ("xs.index(1)", "len(xs) - 1", True),
        (SPLIT.format("head", "a.shape, b.shape"), SPLIT.format("tail", "a.shape, b.shape"), False),
        (SPLIT.format("head", "len(a), len(b)"), SPLIT.format("tail", "len(a), len(b)"), False),
        ("a = t[:2]\nb = t[3:]\nb", "a = t[:1]\nb = t[3:]\nb", False),
        ("a = t[:3]\nprint(a.shape)", "b = t.head(3)\nprint(b.shape)", True),
        ("a = t[1:]\na.shape", "t[1:].shape", True),
        ("t.p[t.p > 20] * 2", "t.p[2:].reset_index(drop=True) * 2", True),
        ("a = t[t.p > 20]\nlen(a)", "(t.p > 20).sum()", True),
        ("a = t[1:]\nprint('sum', a.p.sum())", "print('sum', t[1:].p.sum())", True),
        ("t = t.rename(columns={'p': 'c'})\nt", "t = t.rename(columns={'q': 'c'})\nt", False),
        ("t['a'] = t.pop('p') * 2\nt", "t['b'] = t.pop('p') * 2\nt", True),
        (SCATTER.format([*"rrbb"]), SCATTER.format([*"rbrb"]), False),
        (SCATTER.format([*"rrbb"]), SCATTER.format([*"ggyy"]), True),
    ],
)
def test_outcomes_are_alike_only_if_their_data_are(one, other, is_alike):
    digests = [observed(code, t=T, s=DAYS, xs=[2, 1])["digest"] for code in (one, other)]
    assert all(digests) and (digests[0] == digests[1]) == is_alike


@pytest.mark.parametrize(("least", "found"), [(10, set()), (40, {"doubt"}), (400, {"spoilt"})])
def test_the_tables_in_a_dict_are_watched(least, found):
    code = f"for k in book:\n    book[k] = book[k][book[k].p > {least}]\nbook"
    seen = observed(code, book={"Jan": T, "Feb": T.assign(p=T.p * 10)})
    assert seen["preview"]["changes"][0].startswith("Changes `book['Jan']`: 4 → ")
    assert kinds(seen) == found and not any("Jan" in each["advice"] for each in seen["concerns"])


def test_a_table_in_a_dict_is_a_copy_that_its_other_names_share():
    seen = observed("book['Jan']['p'] = 0\nt.p.sum()", book={"Jan": T}, t=T)["preview"]
    assert (seen["output"], T.p.sum()) == ("0", 100)
    assert "Changes `book['Jan']`: `p` differs in 4 rows." in seen["changes"]


def test_a_value_is_not_compared_with_another_sheet():
    assert not observed("book['Feb'].head(2)", book={"Jan": T, "Feb": SORTED})["preview"]["changes"]


@pytest.mark.parametrize(
    ("code", "is_compared"),
    [
        ("con.execute('delete from t')\nprint('done')", False),
        ("con.commit()", False),
        ("con.execute('select p from t').fetchall()", True),
    ],
)
def test_work_that_is_out_of_sight_has_no_fingerprint(code, is_compared):
    with closing(sqlite3.connect(":memory:")) as con:
        T.to_sql("t", con)
        assert bool(observed(code, con=con)["digest"]) == is_compared


def test_a_lazy_frame_that_is_replaced_is_said_to_be():
    lazy = pl.LazyFrame({"v": [1, 2]})
    changed, shown = (observed(code, t=lazy) for code in ("t = t.head(1)\nt", "t.head(1)"))
    assert changed["preview"]["changes"][0].startswith("Changes `t`")
    assert not shown["preview"]["changes"] and changed["digest"] != shown["digest"]


@pytest.mark.parametrize(
    ("values", "conversion", "kind"),
    [
        ([1729814400, 1729900800], "pd.to_datetime(t.v)", "spoilt"),
        ([1729814400000000, None], "pd.to_datetime(t.v)", "spoilt"),
        ([1729814400, 1729900800], "pd.to_datetime(t.v, unit='ms')", "spoilt"),
        ([60, 120], "pd.to_datetime(t.v, unit='s')", None),
        (["2024-Oct-05 10:23", "2024-Oct-25 11:00"], "pd.to_datetime(t.v)", None),
        (["low", "dire"], "t.v.astype('category').cat.set_categories(['low'])", "lost"),
        (
            pd.to_datetime(["2024-10-27 02:30", "2024-10-28 02:30"]),
            "t.v.dt.tz_localize('Europe/Berlin', ambiguous='NaT')",
            "lost",
        ),
    ],
)
def test_a_conversion_of_times_or_labels_is_checked(values, conversion, kind):
    seen = observed(f"t['v'] = {conversion}\nt", t=pd.DataFrame({"v": values}))
    assert kinds(seen) == {kind} - {None}


def test_texts_that_a_pattern_misses_are_counted_on_the_way_to_a_mean():
    seen = observed("t.k.str.extract('(e)')[0].str.len().mean()", t=T)
    assert seen["preview"]["changes"] == ["The pattern finds no match in 2 of 4 texts."]


def test_a_merge_by_time_is_compared_with_the_table_whose_rows_it_has():
    other = pd.DataFrame({"p": [5], "k": ["E"], "z": [1]})
    seen = observed("pd.merge_asof(t, a, on='p', by='k')", t=T, a=other)
    assert [each["text"] for each in seen["concerns"]] == ["`z` is missing in all 4 rows."]
