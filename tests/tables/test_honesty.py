"""A step is not passed for hiding its error, and shows no credential that it comes upon."""

import datetime
import sqlite3
import xml.dom.pulldom

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete.engine.api import reopen_session
from doctest_complete.engine.existing import rechecked
from tests.samples import fenced
from tests.scripted import ScriptedModel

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
    session = step(broken, table(), fixed, repair=True, max_iterations=1)
    result = session.final()
    again = rechecked(result.full_output, result, session.tools.settings, session.tools.namespace)
    assert result.status == again.status == status


def test_a_fix_that_only_deletes_is_said_to(step):
    result = step(f"t['n'] = 1\n{FAILING}", table(), "t['n'] = 1", repair=True).final()
    assert f"It leaves out `{FAILING}`" in result.verdict


def test_a_fix_that_drops_another_statement_is_repaired(step):
    mended = "t['v'] = t['v'].str.strip('$')"
    whole = f"t = t[1:]\n{mended}"
    result = step(f"t = t[1:]\n{FAILING}", table(), mended, whole, repair=True).final()
    assert "It leaves out `t = t[1:]`" in result.attempts[1].diagnosis
    assert result.full_output.strip() == whole


def test_a_fix_that_rewrites_the_cell_says_what_it_has_lost(step):
    broken, other = f"t = t[1:]\nlog.append(0)\n{FAILING}", "t['v'] = 2\nlog = []\nt.size"
    result = step(broken, {**table(), "log": []}, other, repair=True).final()
    assert "It leaves out `t = t[1:]`" in result.verdict


def test_a_fix_gets_no_data_of_its_own(step):
    mended = "# Mine.\nt['v'] = t['v'].str.strip('$')"
    reply = f"# Fix the code.\nt = pd.DataFrame({{\n    'v': ['1'],\n}})\n{mended}"
    result = step(FAILING, table(), reply, repair=True).final()
    assert result.full_output.strip() == mended and "left out" in result.warnings[0]


@pytest.mark.parametrize("slip", [("Frame", "frame"), ("sum()", "sum(")])
def test_a_fix_may_make_the_data_that_its_cell_makes(step, slip):
    mended = "t = pd.DataFrame({'v': [1]})\nt.sum()"
    result = step(mended.replace(*slip), table(), mended, repair=True).final()
    assert (result.full_output.strip(), result.warnings) == (mended, ())


def test_a_fix_that_failed_is_still_a_fix_when_it_is_corrected(step):
    broken, names = f"t['n'] = 1\n{FAILING}", table()
    session = step(broken, names, broken, repair=True, max_iterations=1)
    model = ScriptedModel(lambda request: fenced("t['v'].str.strip('$')"))
    again = reopen_session(session.final(), session.tools.settings, namespace=names, model=model)
    again.correct("strip the dollar sign")
    assert "It leaves out `t['n'] = 1`" in again.final().verdict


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


MADE_UP = "t = pd.DataFrame({'v': ['7']})"


def test_made_up_rows_do_not_take_the_place_of_a_table(step):
    result = step("create a column in t", table(), f"{MADE_UP}\nprint(t)").final()
    assert "DataFrame" not in result.full_output


@pytest.mark.parametrize(
    ("words", "idle", "work"),
    [
        ("make a count of t", MADE_UP, "len(t)"),
        ("count t", "rows = {'v': [1]}\nt = pd.DataFrame(rows)", "len(t)"),
        ("show the first rows", "t = pd.read_csv('t.csv')", "t.head()"),
        ("the mean of the first 100 of w", "w = np.random.rand(100)", "w[:100].mean()"),
    ],
)
def test_a_line_that_would_replace_the_users_data_is_left_out_and_named(step, words, idle, work):
    result = step(words, {**table(), "w": np.ones(3), "np": np}, f"{idle}\n{work}").final()
    assert (result.status, result.code) == ("SUCCESS", work)
    assert idle.splitlines()[-1] in result.warnings[0]


@pytest.mark.parametrize(("work", "options"), [("t.v.size", 2), ("t.n.sum()", 1)])
def test_the_code_with_that_line_is_an_option_that_only_a_choice_takes(step, work, options):
    names, whole = table(), f"t = pd.DataFrame({{'n': [3], 'v': [4]}})\n{work}"
    session = step("another example", names, whole)
    result = session.final()
    assert "DataFrame" not in result.full_output and "replaces your data" in result.question.text
    assert [each.output for each in result.question.options] == [work, whole][-options:]
    session.answer(str(options))
    result = session.final()
    assert (result.status, result.code, result.question) == ("SUCCESS", whole, None)
    assert names["t"].equals(table()["t"])


@pytest.mark.parametrize("is_stopped", [False, True])
def test_that_option_is_tried_after_the_first_result_on_the_frozen_copy(step, is_stopped):
    names = table()
    session = step("count t", names, f"{MADE_UP}\nlen(t)")
    results = session.results()
    assert next(results).question is None
    session.keep()
    names.clear()
    if is_stopped:
        session.stop()
    (last,) = results
    assert [option.preview.output for option in last.question.options] == ["2", "1"]


def test_that_option_is_not_tried_on_the_live_objects(step):
    names = table()
    result = step("count t", names, "t.v[0]\nt = pd.DataFrame({'v': [4]})", isolation="kernel")
    assert result.final().question is None


def test_an_import_that_no_run_needs_rebinds_nothing(step):
    result = step("count t", table(), "import time as t\nimport nothing_such\nlen(t)").final()
    assert (result.status, result.code) == ("SUCCESS", "len(t)")


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("set w to 50 points from 0 to 10, and sum it", "w = np.linspace(0, 10, 50)\nw.sum()"),
        ("take b.db instead", "con = sqlite3.connect('file:b.db?mode=memory', uri=True)\nw.size"),
        ("reload the data", "t = pd.read_csv('t.csv')\nt"),
        ("create a new t, and its mean", "t = pd.DataFrame({'n': [3, 4]})\nt.n.mean()"),
        ("add a date", "from datetime import datetime\ndatetime(2020, 1, 2)"),
        ("a part of a module", "import xml.dom.pulldom\nxml.dom.pulldom.START_ELEMENT"),
        ("plot w", "pd.Series(w).plot();"),
    ],
)
def test_a_right_reply_is_delivered_as_it_was_written(step, tmp_path, monkeypatch, words, code):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("v\n1\n")
    names = {**table(), "w": np.ones(3), "con": sqlite3.connect(":memory:")}
    names.update(np=np, sqlite3=sqlite3, datetime=datetime, xml=xml)
    result = step(words, names, code, strategy="flat").final()
    assert (result.status, result.code) == ("SUCCESS", code)


def test_what_a_helper_does_to_a_table_is_watched(step, notebook):
    notebook.run_cell("def clean():\n    global t\n    t = t[:0]", store_history=True)
    result = step("clean t", notebook.user_ns, "clean()", max_iterations=1).final()
    assert result.status == "PARTIAL" and "`t` loses all of its 2 rows" in result.verdict


def test_the_users_own_display_is_the_one_that_runs(step, notebook):
    notebook.run_cell("def display(n):\n    return f'{n} rows'", store_history=True)
    result = step("count t", notebook.user_ns, "n = display(len(t))", strategy="flat").final()
    assert result.preview.output == "2 rows"


@pytest.mark.parametrize(
    ("code", "said", "unsaid"),
    [
        ("t.merge(s, left_index=True, right_index=True)", "1 of the first have no", "Keys"),
        ("t.merge(s, 'inner', 'k')", "Keys with no match: 'a', 'b'", "multiplied"),
        ("t.merge(u, on='k', how='left')", "gives 5: rows are multiplied", "no match"),
        ("t['e'] = 0\nt.drop(columns='e')", "adds `e`", "changes nothing"),
        ("t.k.str.count(r'\\s')", "copy of `t`", "`s`"),
        ("import duckdb\nduckdb.sql('select * from t').df()", "copy of `t`", "does not use"),
        ("t['n'] = t.n.astype('int8')", "int64 → int8, differs in 1 row", "missing"),
        ("n = pd.to_numeric(t.k, errors='coerce')\nt['bad'] = pd.isna(n)", "adds `bad`", "became"),
    ],
)
def test_what_is_said_of_a_step_is_true(step, code, said, unsaid):
    t = pd.DataFrame({"k": ["a", "a", "b"], "n": [1, 2, 300]})
    names = {"t": t, "s": pd.DataFrame({"k": [*"xy"]}), "u": pd.DataFrame({"k": [*"aabxyz"]})}
    result = step("work on t", names, code, max_iterations=1).final()
    text = f"{result.verdict} {result.preview.text}"
    assert said in text and unsaid not in text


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


@pytest.mark.parametrize(
    "code",
    [
        "t.join(u, on=pl.col('k'), how='right')",
        "t.join(u, on='k', how='left')",
        "t.select(l=pl.concat_list('k')).join(u.select(l=pl.concat_list('k')).unique(), on='l')",
    ],
)
def test_a_polars_join_is_not_doubted_for_its_kind_of_key(step, code):
    t, u = pl.DataFrame({"k": ["a", None, None]}), pl.DataFrame({"k": ["a", "a", None, None, "z"]})
    result = step("join t and u", {"t": t, "u": u}, code, max_iterations=1).final()
    assert result.status == "SUCCESS" and "multiplied" not in result.verdict


@pytest.mark.parametrize("echo", ["", "n = 1\n", "k = 2\nn = 1\nm = n * k\n"])
def test_a_line_of_the_users_that_follows_new_work_is_run_again(step, echo):
    work = "n = 5\nm = n * k\nm"
    result = step("k = 2\nn = 1\nm = n * k\n# the same for five", {}, echo + work).final()
    assert result.code == work


@pytest.mark.parametrize(("values", "is_said"), [(["$1", 2, 3.5], True), (["$1", None], False)])
def test_the_numbers_that_a_text_method_drops_are_counted(step, values, is_said):
    names = {"t": pd.DataFrame({"v": pd.Series(values, dtype=object)})}
    result = step("total of v", names, "pd.to_numeric(t.v.str.replace('$', '')).sum()").final()
    assert any("nothing for 2 numbers" in each for each in result.preview.changes) == is_said


def test_a_line_of_the_users_that_a_reply_echoes_in_part_is_not_run_twice(step):
    result = step("len(w)\nw *= 2\n# with tax", {"w": np.ones(2)}, "k = 3\nw *= 2\nk * w").final()
    assert result.code == "k = 3\nk * w"


def fix_of(step, broken, *replies):
    """The first result, which is the one that a notebook inserts."""
    return next(step(broken, table(), *replies, repair=True, task="step").results())


SIZE = "n = t['v'].size\nassert n == 1"
SHARE = "def size(x):\n    return x.sise\nsize(t)"
COUNT = "u = t[1:]\nn = u['V'].size"


@pytest.mark.parametrize(
    ("broken", "evasion", "said"),
    [
        (SIZE, SIZE.replace("1", "2"), "changes what the cell asserts"),
        ("u = pd.read_csv('gone.csv')", "u = pd.DataFrame({'a': [1]})", "no longer reads a file"),
        (
            SHARE,
            SHARE.replace("return x.sise", "try: return x.sise\n    except Exception: return 0"),
            "hides AttributeError",
        ),
        (COUNT, COUNT.replace("n = ", "if 'V' in u: n = "), "skips what the cell did"),
        (COUNT, "u = t[1:]\n# ... rest of your code", "in place of code"),
        ("u = t[1:]]\nn = t.size", "u = t[1:]\nu", "what the cell does with `n`"),
    ],
)
def test_a_fix_is_asked_for_again_where_it_gives_something_up(step, broken, evasion, said):
    first = fix_of(step, broken, evasion).attempts[1]
    assert said in first.diagnosis + first.rejected


@pytest.mark.parametrize(
    ("broken", "fix"),
    [
        (SIZE, SIZE.replace("size", "str.isdigit().sum()")),
        ("assert t.shape[2] == 1\nt", "assert t.shape[1] == 1\nt"),
        (COUNT, "u = t[1:]\n# ... and then, unchanged:\nn = u['v'].size"),
        (SHARE, SHARE.replace("sise", "size")),
        ("def f(x):\nn = x\nreturn n", "def f(x):\n    n = x\n    return n"),
    ],
)
def test_a_plain_fix_raises_no_doubt(step, broken, fix):
    result = fix_of(step, broken, fix)
    assert (result.full_output, result.attempts[1].diagnosis) == (fix, "")


def test_a_fix_that_only_moves_lines_is_no_quotation(step):
    moved = "n = t.size\nprint(n)"
    assert fix_of(step, "print(n)\nn = t.size", f"{moved}\n```\nOut:\n```\n2").full_output == moved


def test_a_load_that_the_words_begin_with_is_kept(step):
    code = "n = 3\nt = pd.DataFrame({'v': range(n)})\nlen(t)"
    assert step("simulate more rows and count them", table(), code).final().full_output == code


def test_a_line_to_add_takes_no_other_lines_place(step):
    broken = "t['a'] = t['v'] * 8\nt['c'] = t['a'] + t['b']"
    assert "It leaves out" in fix_of(step, broken, "t['b'] = t['v'] * 2").verdict


LINE = "n = u['v'].size"


@pytest.mark.parametrize(
    "reply", [LINE, f"n = u['V'].size\n```\nSo:\n```python\nu = t[1:]\n{LINE}"]
)
def test_a_fix_may_be_the_one_line_or_follow_a_quotation(step, reply):
    assert fix_of(step, COUNT, reply).full_output == COUNT.replace("V", "v")


@pytest.mark.parametrize(
    ("words", "making"),
    [
        ("count the rows", "path = 'a.csv'\nt = pd.read_csv(path)"),
        ("count the rows", "n = 3\nt = pd.DataFrame({'v': range(n)})"),
        ("count the rows", "from io import StringIO\nt = pd.read_csv(StringIO('v\\n1'))"),
        ("count the rows, as in b.csv", "t = pd.read_csv('a.csv')"),
        ("count the rows", "t = pd.read_csv('a.csv')\nt['v'] = t['v'] * 2"),
    ],
)
def test_a_reply_does_not_make_or_replay_the_data_again(step, words, making):
    names = {**table(), "In": ["", "t['v'] = t['v'] * 2"]}
    result = next(step(words, names, f"{making}\nlen(t)").results())
    assert result.full_output == "len(t)" and "left out" in result.warnings[0]


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("t = t.dropna(inplace=True)", "PARTIAL", "`t` becomes None"),
        ("t['v'].max", "SUCCESS", "does not call it"),
        ("u = pd.DataFrame({'v': [1]})\nu.max()", "SUCCESS", "makes up its data"),
    ],
)
def test_an_outcome_that_is_plainly_amiss_is_said_to_be(step, code, status, said):
    result = step("the highest", table(), code, max_iterations=2).final()
    assert result.status == status and said in result.verdict


@pytest.mark.parametrize(
    "code",
    [
        "bins = [0, 5, pd.NA]\nbins",
        "n = 200\nbins = pd.RangeIndex(n)\nlen(bins)",
        "from collections import deque\nbins = deque(maxlen=3)\nlen(bins)",
        "rows = []\nfor each in bins:\n    rows.append([each])\nt = pd.DataFrame(rows)\nt",
    ],
)
def test_new_settings_and_rows_that_are_worked_out_are_no_made_up_data(step, code):
    result = step("redo t", {**table(), "bins": [0, 1]}, code).final()
    assert (result.full_output, result.warnings) == (code, ())


def test_a_fix_does_not_load_a_table_that_its_cell_only_rebinds(step):
    broken = "t = t.set_index('w')"
    result = fix_of(step, broken, f"t = pd.DataFrame({{'w': [1]}})\n{broken}")
    assert result.status == "PARTIAL" and "DataFrame" not in result.full_output


def test_a_step_may_be_only_imports(step):
    result = step("bring in the usual libraries", table(), "import numpy as np").final()
    assert (result.status, result.full_output) == ("SUCCESS", "import numpy as np")
