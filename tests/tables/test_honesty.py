"""A step is not passed for hiding its error, and shows no credential that it comes upon."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

FAILING = "t['v'] = t['v'].astype(float)"
SECRET = "tulip99zqk"


def table():
    return {"t": pd.DataFrame({"v": ["1", "$2"]})}


@pytest.mark.parametrize(
    ("fix", "status"),
    [
        (f"import contextlib\nwith contextlib.suppress(ValueError):\n    {FAILING}", "PARTIAL"),
        (f"try:\n    {FAILING}\nexcept ValueError as error:\n    said = str(error)", "PARTIAL"),
        ("t['v'] = t['v'].astype(float, errors='ignore')", "PARTIAL"),
        (f"try:\n    {FAILING}\nexcept ValueError:\n    t['v'] = t['v'].str.strip('$')", "SUCCESS"),
    ],
)
def test_a_fix_has_to_do_the_work(step, fix, status):
    broken, fixed = (f"t['n'] = 1\n{code}" for code in (FAILING, fix))
    assert step(broken, table(), fixed, repair=True, max_iterations=1).final().status == status


def test_a_fix_that_only_deletes_is_said_to(step):
    result = step(f"t['n'] = 1\n{FAILING}", table(), "t['n'] = 1", repair=True).final()
    assert f"It only leaves out `{FAILING}`" in result.verdict


@pytest.mark.parametrize(
    "code",
    [
        "import contextlib\nwith contextlib.suppress(KeyError):\n    t.pop('x')\nt.size",
        "for _, row in t.iterrows():\n    print(row.v)",
        "rows = []\nfor _, row in t.iterrows():\n    row = dict(row)\n    rows.append(row)",
        "t.merge(t, left_index=True, right_index=True)",
    ],
)
def test_a_sound_step_needs_no_repair(step, code):
    result = step("work on t", table(), code, strategy="flat").final()
    assert (result.status, len(result.requests)) == ("SUCCESS", 1)


@pytest.mark.parametrize(
    ("text", "call", "status"),
    [
        ("a,b\n1,2\n1,2,3\n", "pd.read_csv('t.csv', on_bad_lines='skip')", "PARTIAL"),
        ("a,b\n1,2\n", "pd.read_csv('t.csv', on_bad_lines='skip')", "SUCCESS"),
        ("a,b\n1,2\n", "pd.read_csv(open('t.csv'), on_bad_lines='skip')", "SUCCESS"),
        ("a\n" + "1\n" * 200 + "$4\n", "pl.read_csv('t.csv', ignore_errors=True)", "PARTIAL"),
    ],
    ids=["a bad line", "no bad line", "a stream", "a bad value"],
)
def test_what_a_reader_passes_over_is_lost(step, tmp_path, monkeypatch, text, call, status):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(text)
    assert step("load t.csv", {}, f"t = {call}", strategy="flat").final().status == status


def test_a_column_set_as_an_attribute_had_no_effect(step):
    result = step("add w to t", table(), "t.w = t.v * 2\nlen(t)", max_iterations=1).final()
    assert result.status == "PARTIAL" and "makes no column" in result.verdict


def test_the_copy_of_a_database_keeps_its_foreign_keys(step):
    con = sqlite3.connect(":memory:")
    con.executescript(
        "pragma foreign_keys = on; create table p (id integer primary key);"
        "create table c (p references p(id)); insert into p values (1); insert into c values (1);"
    )
    result = step("empty p", {"con": con}, "con.execute('delete from p')", max_iterations=1).final()
    assert result.status == "PARTIAL" and "FOREIGN KEY" in result.verdict


def test_the_last_output_is_no_fault_of_the_code(step, notebook):
    notebook.run_cell("t.v * 2", store_history=True)
    assert step("sort it", notebook.user_ns, "_.sort_values()").final().status == "UNVERIFIED"


@pytest.mark.parametrize("end", ["", "\nprint(w)"])
def test_new_data_are_the_answer_where_nothing_is_done_with_them(step, end):
    result = step("reset w", {"w": np.ones(3), "np": np}, f"w = np.zeros(10){end}").final()
    assert (result.status, result.full_output) == ("SUCCESS", "w = np.zeros(10)\nw")


def test_made_up_rows_do_not_take_the_place_of_a_table(step):
    result = step("tidy t", table(), "t = pd.DataFrame({'v': [1]})\nprint(t)").final()
    assert "DataFrame" not in result.full_output


@pytest.mark.parametrize(
    "code",
    [
        "pd.read_csv('u.csv').astype(float)",
        "print(pd.read_csv('u.csv').head())\n1",
        "lazy.collect().row(0)",
        "lite.execute('select * from u').fetchall()",
        "duck.execute('select * from u').fetchall()",
    ],
)
def test_a_password_in_a_file_or_a_database_is_masked(step, tmp_path, monkeypatch, code):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "u.csv").write_text(f"id,password\n1,{SECRET}\n")
    names = {"lazy": pl.LazyFrame({"password": [SECRET]})}
    for name, library in (("lite", sqlite3), ("duck", duckdb)):
        names[name] = library.connect(":memory:")
        names[name].execute(f"create table u as select '{SECRET}' as password")
    result = step("show the users", names, code, max_iterations=2).final()
    assert "<redacted>" in result.to_json() and SECRET not in result.to_json()
