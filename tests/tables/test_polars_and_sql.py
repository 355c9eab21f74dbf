"""Steps and functions over polars and databases are judged by what they really do."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import polars as pl
import pytest

from doctest_complete.tables import observer
from tests.tables.test_changes import kinds
from tests.tables.test_observer import observed

DAYS = {"day": ["2024-03-02", "2024-02-03"]}


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (pl.DataFrame(DAYS), "t.with_columns(pl.col('day').str.to_date('%Y-%m-%d')).sort('day')"),
        (pl.DataFrame({**DAYS, "shop": "a"}), "t.sort('day')"),
        (pd.DataFrame(DAYS), "t.sort_values('day', ignore_index=True)"),
    ],
)
def test_sorted_rows_with_no_labels_are_not_compared_row_for_row(table, code):
    seen = observed(f"t = {code}\nt", t=table)
    [change] = seen["preview"]["changes"]
    assert "another order" in change and "differs" not in change and not kinds(seen)


def test_a_sort_that_moves_no_row_hides_no_change():
    code = "t = t.with_columns(n=pl.col('n') * pl.col('n').sort().first())\nt"
    seen = observed(code, t=pl.DataFrame({**DAYS, "n": [3, 2]}))
    assert seen["preview"]["changes"] == ["Changes `t`: `n` differs in 2 rows."]


@pytest.mark.parametrize(("values", "found"), [(["1", "free"], set()), (["x", "free"], {"lost"})])
def test_a_value_that_another_branch_takes_is_not_lost(values, found):
    number = "pl.col('v').cast(pl.Int64, strict=False)"
    code = f"t.select(n=pl.when(pl.col('v') == 'free').then(0).otherwise({number}))"
    assert kinds(observed(code, t=pl.DataFrame({"v": values}))) == found


def test_groups_in_any_order_are_one_outcome():
    t = pl.DataFrame({"k": [*"abcdefgh"], "v": range(8)})
    seen = [observed("t.group_by('k').agg(pl.col('v').sum())", t=t) for _ in range(3)]
    assert seen[0] == seen[1] == seen[2] and observer.ANY_ORDER in seen[0]["preview"]["changes"]


def test_a_long_lazy_frame_is_not_collected_whole(monkeypatch):
    monkeypatch.setattr(observer, "LAZY_VALUES", 3)
    text = observed("t", t=pl.LazyFrame({"n": range(9)}))["preview"]["text"]
    assert "Only its first 3 rows were tried." in text


def test_a_lazy_frame_on_a_missing_column_has_failed():
    assert kinds(observed("a = t.select('m')\nt", t=pl.LazyFrame({"n": [1]}))) == {"spoilt"}


def test_a_lazy_join_says_what_has_no_match():
    t, u = pl.LazyFrame({"k": [1, 9]}), pl.LazyFrame({"k": [1, 1]})
    assert (
        "1 of the first have no match" in observed("t.join(u, on='k')", t=t, u=u)["preview"]["text"]
    )


@pytest.mark.parametrize("library", [sqlite3, duckdb])
@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("delete from r", "Changes the table `r` of `db`: 1 → 0 rows."),
        ("drop table r", "Drops the table `r` of `db`."),
        ("create table s as select * from r", "Makes the table `s` of `db`: 1 row."),
    ],
)
def test_a_write_to_a_database_is_said(library, sql, said):
    with closing(library.connect(":memory:")) as db:
        db.execute("create table r as select 1 as n")
        assert observed(f"_ = db.execute({sql!r})", db=db)["preview"]["changes"] == [said]


def with_cells(*cells):
    names = {"duckdb": duckdb, "In": ["", *cells], "_ih": ["", *cells]}
    exec("\n".join(cells), names)
    return names


@pytest.mark.parametrize(
    ("cell", "sql", "status", "said"),
    [
        (
            "db.execute('create schema s; create table s.u as select 77; use s')",
            "from u",
            "SUCCESS",
            "77",
        ),
        ("db.execute('set variable k = 77')", "select getvariable('k')", "SUCCESS", "77"),
        ("db.begin()\ndb.execute('delete from r')", "from r", "UNVERIFIED", "cannot be copied"),
        ("if 0:\n    db.execute('use s')", "from r", "UNVERIFIED", "cannot be copied"),
        (
            "db.execute('set variable profile = 77')",
            "select getvariable('profile')",
            "SUCCESS",
            "77",
        ),
        ("db.execute('start transaction')", "from r", "UNVERIFIED", "cannot be copied"),
        ("db.begin()\nif True:\n    db.commit()", "from r", "SUCCESS", "[(1,)]"),
        ("pass", "select r.m from r", "PARTIAL", "column named"),
        ("db.execute('create temp table u as select 1')", "from u", "UNVERIFIED", "registered `u`"),
    ],
)
def test_a_duckdb_connection_is_tried_as_it_stands(step, cell, sql, status, said):
    start = "db = duckdb.connect()\ndb.execute('create table r as select 1 as n')"
    code = f"db.sql({sql!r}).fetchall()"
    result = step("query db", with_cells(start, cell), code, max_iterations=1).final()
    assert result.status == status and said in result.to_json()


def test_a_read_only_duckdb_connection_stays_so(step, tmp_path):
    duckdb.connect(tmp_path / "d").close()
    with duckdb.connect(tmp_path / "d", read_only=True) as db:
        session = step(
            "make n", {"db": db}, "db.execute('create table n(a int)')", max_iterations=1
        )
        assert "read-only" in session.final().verdict


@pytest.mark.parametrize(("ending", "status"), [("", "PARTIAL"), (".sort('k')", "SUCCESS")])
def test_an_example_may_not_pass_by_the_luck_of_polars_order(step, ending, status):
    example = "f(pl.DataFrame({'k': [*'abcd']})).rows()"
    prompt = f'def f(df):\n    """\n    >>> {example}\n    {[(k,) for k in "abcd"]}\n    """\n'
    session = step(prompt, {}, f"return df.unique(){ending}", max_iterations=1)
    assert session.final().status == status


def test_a_table_with_other_columns_than_an_asserts_is_not_the_functions(step):
    prompt = 'def f(df):\n    """Sum."""\nassert f(pl.DataFrame({"v": [1, 2]})) == 3'
    session = step(prompt, {"t": pl.DataFrame({"w": [1]})}, "return df['v'].sum()")
    assert session.final().evidence == "user"


@pytest.mark.parametrize(("remote", "is_said"), [(False, True), (True, False)])
def test_the_embedded_models_habit_of_pandas_is_named(step, remote, is_said):
    names = {"t": pl.DataFrame({"k": [1]})}
    result = step(
        "count by k", names, "t.groupby('k').size()", remote=remote, max_iterations=1
    ).final()
    assert any("writes pandas" in each for each in result.warnings) == is_said


@pytest.mark.parametrize(
    ("code", "facts"),
    [
        ("t.with_columns(n=0).cast(t.schema).sort('day')", "; `n` has other values"),
        ("t.sort('shop', 'day')", ""),
    ],
)
def test_a_sort_hides_no_other_change_and_makes_up_none(code, facts):
    t = pl.DataFrame({"shop": [*"aabb"], "day": [2, 1, 4, 3], "n": [5, 6, 7, 8]})
    changes = observed(f"t = {code}\nt", t=t)["preview"]["changes"]
    assert changes == [f"Changes `t`: the rows are in another order{facts}."]


def test_a_value_that_a_branch_takes_because_it_was_not_read_is_lost():
    code = (
        "n = pl.col('v').cast(pl.Int64, strict=False)\n"
        "t.select(pl.when(n >= 0).then(n).otherwise(0))"
    )
    assert kinds(observed(code, t=pl.DataFrame({"v": ["1", "x"]}))) == {"lost"}


def test_closing_a_database_drops_no_table():
    db = sqlite3.connect(":memory:")
    db.execute("create table r(n)")
    code = "db.execute('insert into r values (1)')\ndb.close()"
    assert not observed(code, db=db)["preview"]["changes"]
