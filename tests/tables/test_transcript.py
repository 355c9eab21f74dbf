"""What a model is shown of the notebook, and what its reply decides."""

import json
import sqlite3

import duckdb
import pandas as pd
import polars as pl
import pytest

from doctest_complete.engine.api import open_session
from doctest_complete.tables.privacy import Disguise
from doctest_complete.tables.scene import room_for
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.scripted import ScriptedModel

ASKED = "get_ipython().run_line_magic('complete', {!r})"


@pytest.fixture
def ask(notebook, step):
    """Run some cells and a request, and give what was sent."""
    notebook.register_magic_function(lambda line: None, "line", "complete")

    def asked(words, *cells, **settings):
        for cell in (*cells, ASKED.format(words)):
            notebook.run_cell(cell, store_history=True)
        session = step(words, notebook.user_ns, "t", strategy="oneshot", **settings)
        return session.final().requests[0].user

    return asked


def cells_in(request):
    return request.split("```")[1]


def test_it_has_the_cells_the_requests_and_notes_and_only_grows_at_its_end(ask):
    first = ask("double v", "1 / 0", "%time u = t.assign(k=['a', 'b'])  # A comment.")
    second = ask("now by k", "u['v'] *= 2\nu = u.set_index('k')")
    assert cells_in(second).startswith(cells_in(first)) and "1 / 0" not in second
    assert cells_in(second).removeprefix(cells_in(first)).splitlines() == [
        "# double v",
        "u['v'] *= 2",
        "u = u.set_index('k')",
        "# u.index 'k' str: 'a', 'b'".replace("str", str(pd.Index(["a"]).dtype)),
        "# `u` no longer has the column 'k'.",
    ]
    assert "Data: t, u (indexed by 'k')." in second.rpartition("```")[2]


@pytest.mark.parametrize(("magic", "is_shown"), [("%reset -f", False), ("%reset -f out", True)])
def test_what_a_reset_threw_away_is_not_shown(ask, magic, is_shown):
    assert "old = " in ask("double v", "old = t.v + 1")
    again = f"{magic}\nimport pandas as pd\nt = pd.DataFrame({{'w': [1]}})"
    sent = ask("double w", again)
    assert "t = pd.DataFrame" in sent and ("old = " in sent) == is_shown


@pytest.mark.parametrize(
    "cell",
    [
        "u = t[t.v != 987654].assign(who='ZQX')  # ZQX left",
        "u = t.assign(who=f'ZQX{len(t)}', pay=9876.54)",
        "def tidy(table):\n    'Drops ZQX.'\n    return table[table.v != b'ZQX']\nu = t",
        "u = t.assign(rate=.9876)",
        "import polars as pl\nu = pl.DataFrame({'w': ['ZQX'], 'x': [1]}).to_dummies().lazy()",
        "u = t\n!echo ZQX 987654",
        "u = t\nseen = %who_ls ZQX",
        "u = t.assign(who=['ZQX', 'b']).pivot(columns='who', values='v')",
        "s = t.assign(who=['ZQXa', 'ZQXb'])\nu = t.assign(**{f'is_{v}': 1 for v in s.who})",
        "from sklearn.preprocessing import OneHotEncoder as E\ns = t.assign(first_name='ZQX')\n"
        "u = E(sparse_output=False).set_output(transform='pandas').fit_transform(s)",
        "u = t.assign(w='ZQX')\nfor w in u.w.unique():\n    c = 'is_' + w\n    u.loc[:, c] = 1",
        "%%time\nu = t.assign(w='ZQX').pivot(columns='w', values='v').rename_axis(columns=None)",
        "import duckdb\nu = duckdb.sql(\"pivot (select 'ZQX' as w) on w\").df()",
        "import duckdb\ns = t.assign(w=pd.Categorical(['ZQX', 'b']))\ncon = duckdb.connect()\n"
        "con.register('s', s).execute('create table kept as select * from s')",
        "import sqlite3\ncon = sqlite3.connect(':memory:')\ns = t.assign(w='ZQX')\n"
        "s.pivot(columns='w', values='v').to_sql('wide', con)",
        "import sqlite3\ncon = sqlite3.connect(':memory:')\ns = t.assign(n=[987601, 987602])\n"
        "s.pivot(columns='n', values='v').to_sql('wide', con)",
        "import sqlite3\ncon = sqlite3.connect(':memory:')\ns = t.assign(w='ZQX')\n"
        "pd.get_dummies(s).to_sql('wide', con)",
        "from sklearn.preprocessing import OneHotEncoder\nu = OneHotEncoder(sparse_output=False)\n"
        "u = u.set_output(transform='pandas').fit_transform(t.assign(w='ZQX'))",
        "import duckdb\nw = pd.get_dummies(s := t.assign(k='ZQX'))\ncon = duckdb.connect()\n"
        "con.register('w', w).execute('create table kept as select * from w')",
        "from pandas import get_dummies\nu = get_dummies(pd.Series(['ZQX']))",
        "s = t.assign(n=[987601, 987602])\n"
        "u = pd.concat([rows.v.rename(n) for n, rows in s.groupby('n')], axis=1)",
        ASKED.format("the rows of ZQX") + "\n",
    ],
)
def test_a_remote_model_is_shown_names_and_columns_and_no_other_text(cell, ask):
    sent = ask("how many?", cell, "n = len(t['v'])", remote=True)
    assert "len(t['v'])" in sent and "ZQX" not in sent and "9876" not in sent


def test_an_earlier_request_is_shown_without_its_flags(ask):
    sent = ask("how many?", ASKED.format("--base-url http://inside:1/v1 sum v --fresh"))
    assert "\n# sum v\n" in sent and "inside" not in sent


def test_a_request_to_one_remote_model_is_not_repeated_to_another(ask, monkeypatch):
    ask("the rows of ZQX", remote=True)
    assert "ZQX" in ask("how many?", remote=True)
    monkeypatch.setattr(ScriptedModel, "name", "another")
    assert "ZQX" not in ask("and now?", remote=True)


def test_a_column_that_only_shares_a_word_with_a_value_is_named(ask):
    cell = "u = pd.DataFrame({'kind': [f'{k}' for k in ('sale', 'no')], 'sale_date': 1})"
    assert "u['sale_date']" in ask("how many?", cell, remote=True)


def test_a_column_of_passwords_that_was_dropped_is_masked_in_its_cell(ask):
    cells = "u = pd.DataFrame({'n': [1], 'password': ['tulip99zqk']})", "u = u[['n']]"
    sent = ask("how many?", *cells, remote=True, send_values=True)
    assert "'password'" in sent and "tulip99zqk" not in sent


def test_a_remote_model_sees_its_own_requests_again_and_can_reuse_a_hidden_value(
    ask, notebook, step
):
    ask("the large ones", remote=True)
    sent = ask("now count them", "t[t.v > 1.5]", remote=True)
    assert "# the large ones" in sent
    hidden = cells_in(sent).strip().splitlines()[-1]
    result = step("count them", notebook.user_ns, f"len({hidden})", remote=True).final()
    assert (result.code, result.preview.output) == ("len(t[t.v > 1.5])", "1")


def all_sent(result):
    return "".join(request.user + request.prefill for request in result.requests)


@pytest.mark.parametrize(
    "reply",
    [
        "t.query(\"nobody == '<private 2>'\")",
        "def fits(name):\n    return name.nothing == '<private 2>'",
    ],
)
def test_a_value_that_was_put_back_is_not_sent_later(reply, notebook, step):
    notebook.run_cell("u = t.assign(who='ZQX')", store_history=True)
    session = step("the rows that fit", notebook.user_ns, reply, remote=True)
    result = session.final()
    session.correct("the others")
    assert "'ZQX'" in result.code and "ZQX" not in all_sent(result) + all_sent(session.final())


def test_no_stand_in_is_delivered_in_a_function(notebook, step):
    notebook.run_cell("u = t.assign(who='ZQX')", store_history=True)
    prompt = 'def fits(name):\n    """\n    >>> fits("a")\n    False\n    """'
    result = step(prompt, notebook.user_ns, "return name == '<private 1>'", remote=True).final()
    assert result.status == "PARTIAL" and "stand-in" in result.verdict


def test_the_rows_of_a_function_made_of_a_step_are_not_sent_with_a_correction(step):
    names = {"t": pd.DataFrame({"who": ["ZQX", "b"], "pay": [987654, 2]})}
    session = step("pay by who", names, "t.groupby('who')['pay'].sum()", remote=True)
    session.final()
    session.correct("make it a function")
    assert "ZQX" in session.final().code
    session.correct("the mean")
    sent = all_sent(session.final())
    assert "Revise" in sent and "ZQX" not in sent and "9876" not in sent


def test_a_cell_in_another_language_is_hidden_whole():
    disguise, cell = Disguise(), "%%sql\nselect pay from staff where name = ZQX"
    disguise.learn(cell, ())
    assert "ZQX" not in disguise.on(cell) and disguise.off(disguise.on(cell)) == cell


def test_a_long_notebook_is_folded_and_still_names_every_table(ask):
    columns = {f"column_{n}": [n] for n in range(10)}
    cells = [f"table{n} = pd.DataFrame({columns}).add_suffix('_{n}')" for n in range(30)]
    cells += [f"table{n % 30}.head({n})" for n in range(170)]
    sent = ask("mean column_3_2", *cells)
    assert len(cells_in(sent)) <= room_for(ScriptedModel([]).window)
    assert all(f"table{n}" in sent for n in range(30)) and "table19.head(169)" in sent
    assert "table2['column_3_2'] int64" in sent


@pytest.mark.parametrize(
    ("reply", "kind", "status"),
    [
        ("```python\nt['v'].sum()\n```", "STEP", "SUCCESS"),
        ("```python\ndef twice(n):\n    return 2 * n\n\nt['v'].map(twice)\n```", "STEP", "SUCCESS"),
        (
            "```python\ndef twice(n):\n    return 2 * n\n\nprint(twice(2))\n```",
            "FUNCTION_BODY",
            "SUCCESS",
        ),
        ("It holds two numbers.", "STEP", "UNVERIFIED"),
    ],
)
def test_the_reply_decides_the_kind(reply, kind, status, notebook):
    model = ScriptedModel(
        lambda request: ">>> twice(2)\n4" if request.purpose == "draft" else reply
    )
    settings = Settings.resolve({"strategy": "flat", "fresh": True, "timeout": 60})
    result = open_session(
        Task("double it"), settings, namespace=notebook.user_ns, model=model
    ).final()
    assert (result.task_type, result.status) == (kind, status)
    assert [sent.purpose for sent in result.requests].count("code") == 1
    assert "a copy of `t`" in result.verdict or "t[" not in reply


@pytest.mark.parametrize("library", [sqlite3, duckdb])
def test_a_database_is_described_and_tried_on_a_copy(library, step, tmp_path):
    connection = library.connect(str(tmp_path / "shop.db"))
    connection.execute("create table parcels as select 2.5 as weight_kg")
    code = "con.execute('delete from parcels')\n"
    code += "con.execute('select count(*) from parcels').fetchone()[0]"
    result = step("clear them out", {"con": connection}, code, strategy="flat").final()
    assert "parcels(weight_kg" in result.requests[0].user
    assert (result.status, result.preview.output) == ("SUCCESS", "0")
    assert connection.execute("select count(*) from parcels").fetchone() == (1,)


def test_a_lazy_frame_a_model_and_a_workbook_are_described(step, tmp_path):
    from sklearn.linear_model import LinearRegression

    pd.DataFrame({"team": ["a"]}).to_excel(tmp_path / "b.xlsx", sheet_name="Figures", startrow=1)
    names = {
        "lazy": pl.LazyFrame({"amount": [1, 2]}),
        "fit": LinearRegression().fit(pd.DataFrame({"size": [1, 2]}), [1, 2]),
    }
    result = step(
        "sum it, as in b.xlsx", names, "lazy.sum()", root=tmp_path, strategy="flat"
    ).final()
    told = ("'amount' Int64", "fitted LinearRegression", "'size'", "'Figures'", ",team")
    assert all(part in result.requests[0].user for part in told)
    assert result.preview.table.rows == [("3",)]


@pytest.mark.parametrize(
    ("code", "form"),
    [
        ("t.style.format('{:.2f}')", "pages"),
        ("import altair as alt\nalt.Chart(t).mark_point().encode(x='v')", "pages"),
        ("import plotly.express as px\npx.bar(t, y='v').show()", "bundles"),
        ("import plotly.express as px\npx.bar(t, y='v')", "bundles"),
        ("t.plot()", "figures"),
    ],
)
def test_the_outcome_is_shown_as_the_notebook_would_show_it(code, form, step):
    result = step("show it", {"t": pd.DataFrame({"v": [1, 2]})}, code, strategy="flat").final()
    [shown] = getattr(result.preview, form)
    assert form != "bundles" or "application/vnd.plotly.v1+json" in json.loads(shown)


def test_what_raises_when_it_is_shown_has_failed(step):
    names = {"t": pd.DataFrame({"town": ["Ayr"]})}
    result = step("round it", names, "t.style.format('{:.2f}')", max_iterations=1).final()
    assert result.status == "PARTIAL" and "ValueError" in result.verdict


def test_a_preview_shows_the_rows_that_changed(step):
    names = {"t": pd.DataFrame({"v": [1.0] * 50 + [None]})}
    result = step("fill the gaps", names, "t['v'] = t['v'].fillna(7)", strategy="flat").final()
    assert result.preview.table.rows == [("7.0",)] and "that changed" in result.preview.text


def test_numbers_that_are_read_as_nanoseconds_are_spoilt(step):
    code = "t['year'] = pd.to_datetime(t['year'])"
    result = step(
        "make dates", {"t": pd.DataFrame({"year": [1999]})}, code, max_iterations=1
    ).final()
    assert result.status == "PARTIAL" and "nanoseconds" in result.verdict


def test_a_functions_prompt_has_the_notebook_its_nested_types_and_a_helper_that_raised(notebook):
    cell = """from dataclasses import dataclass
@dataclass
class Db:
    port: int = 5432
@dataclass(frozen=True)
class Config:
    db: Db
def checked(port):
    assert port < 10, 'too high'
"""
    notebook.run_cell(cell, store_history=True)
    prompt = 'def port(config: Config):\n    """\n    >>> port(Config(Db()))\n    5432\n    """'
    model = ScriptedModel(["```python\nreturn checked(config.db.port)\n```"], remote=True)
    settings = Settings.resolve({"strategy": "flat", "send_values": True, "max_iterations": 2})
    sent = (
        open_session(Task(prompt), settings, namespace=notebook.user_ns, model=model)
        .final()
        .requests
    )
    assert all(part in sent[0].user for part in ("t = pd.", "port: int = 5432", "(frozen=True)"))
    assert "raised in this helper:\n```python\ndef checked" in sent[1].user


LOG = "2024-10-25 02:03:44,059 INFO [api-01] GET /login status=200 took=754ms"


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [("a.log", LOG, "took=754ms"), ("a.json", '{"rows": [{"id": 1}]}', "[{'id': int}, ...]")],
)
def test_a_log_or_a_json_file_that_is_named_is_described(step, tmp_path, name, text, shown):
    (tmp_path / name).write_text(text)
    session = step(f"load {name}", {}, "1", strategy="oneshot", root=str(tmp_path))
    assert shown in session.final().requests[0].user


def test_a_column_of_long_texts_is_shown_by_a_whole_one(step):
    names = {"t": pd.DataFrame({"line": [f"{LOG} {n}" for n in range(99)]})}
    assert LOG in step("parse t", names, "1", strategy="oneshot").final().requests[0].user


def test_no_line_of_a_log_that_names_a_secret_is_shown(step, tmp_path):
    secret = f"{LOG} password=Tr0ub4dor99"
    (tmp_path / "a.log").write_text(f"{secret}\n{LOG}\n")
    names = {"t": pd.DataFrame({"line": [f"{n} {secret}" for n in range(99)]})}
    session = step("load a.log", names, "1", strategy="oneshot", root=str(tmp_path))
    sent = session.final().requests[0].user
    assert LOG in sent and "Tr0ub" not in sent
