"""Which labels are the names of columns, and so may go to a remote model."""

import io
import json

import pandas as pd
import polars as pl
import pytest

from doctest_complete.tables.labels import public_labels


def public(*cells, text="", has_history=True):
    names = {"pd": pd, "pl": pl, "json": json, "file": io.StringIO(text)}
    for cell in cells:
        exec(cell, names)
    return public_labels({**names, "In": ["", *cells] if has_history else []}) - {""}


@pytest.mark.parametrize("has_history", [True, False])
@pytest.mark.parametrize("library", ["pd", "pl"])
@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee,5200\nBob Ray,4100\nCy Fox,3900\n",
        "Ann Lee,1,2\nBob Ray,3,7\n",
        "Ann Lee,,-3.5,7\nBob Ray,4,1.25,8\n",
        "Ann Lee,5200,\nBob Ray,4100,3\n",
        "Ann Lee,1e-05\nBob Ray,2e-03\n",
        "Ann Lee,1950,2010\nBob Ray,1961,2020\n",
        "Cy Fox,cy.fox77@example.org\nBob Ray,bob@example.org\n",
        "Ann,ann@example.org\nBob,bob@example.org\n",
        "Ann,2024-01-05\nBob,2024-02-11\n",
        "Ann,Paris\nBob,Rome\nCy,Paris\n",
    ],
)
def test_the_first_record_of_a_file_with_no_header_is_private(text, library, has_history):
    cells = f"t = {library}.read_csv(file)", "first = t[t.columns[:1]]"
    assert public(*cells, text=text, has_history=has_history) == set()


@pytest.mark.parametrize(
    ("first", "labels"),
    [
        ("Ann,5200,x", set()),
        ("Ann,7,ann@example.org", set()),
        ("Ann,4,2024-01-05", set()),
        ("name,pay,1st_job", {"name", "pay", "1st_job"}),
    ],
)
def test_a_lazy_frame_is_judged_without_running_its_plan(first, labels):
    cell = "t = pl.scan_csv(file).map_batches(lambda rows: 1 / 0)"
    assert public(cell, text=f"{first}\nBob,4100,y\n") == labels


def test_columns_that_code_adds_do_not_make_a_header_of_a_record():
    cells = "t = pd.read_csv(file)", "t['half'] = 0.5\nt['twice'] = 2"
    assert public(*cells, text="Ann Lee,5200\nBob Ray,4100\n") == set()


@pytest.mark.parametrize(
    "text",
    [
        "name,pay\nAnn,5200\nBob,4100\n",
        "country,2019,2020,2021\nPeru,1,2,3\nChad,4,5,6\n",
        "age,weight,401k,2020\n31,70.5,1,2\n45,82.0,0,3\n",
        "country,2020\nPeru,33000\nChad,12\n",
        "product,2024-01,2024-02\nTea,1,2\nJam,3,4\n",
        "ICD10,description\nABC12,A broken arm\nABD99,Cough and cold\n",
        "Q1,Q2\nyes,no\nno,no\n",
        "Sepal.Length,Species\n5.1,setosa\n4.9,setosa\n",
    ],
)
def test_a_header_is_public(text):
    assert public("t = pd.read_csv(file)", text=text) == set(text.split("\n")[0].split(","))


PAY = '[{"month": 1, "pay": {"Ann": 3, "Bob": 4}}, {"month": 2, "pay": {"Ann": 5, "Bob": 6}}]'
BY_NAME = '{"Ann": {"pay": 3, "age": 30}, "Bob": {"pay": 4, "age": 41}}'


@pytest.mark.parametrize(
    ("cell", "text", "labels"),
    [
        ("t = pd.json_normalize(json.load(file))", PAY, {"month"}),
        ("t = pl.json_normalize(json.load(file))", PAY, {"month"}),
        ("t = pd.json_normalize(json.load(file), sep='_')", PAY, set()),
        ("t = pd.json_normalize(json.load(file), max_level=0)", BY_NAME, set()),
        ("t = pd.read_json(file)", BY_NAME, set()),
        ("t = pd.read_json(file).reset_index()", BY_NAME, set()),
        ("t = pd.read_json(file)\nt = t.rename_axis('what')", BY_NAME, set()),
        ("d = json.load(file)\nt = pd.DataFrame(d)", BY_NAME, set()),
        ("t = pd.read_json(file)", PAY, {"month", "pay"}),
        ("t = pd.DataFrame({who: [1, 2] for who in file.read().split()})", "Ann Bob", set()),
        ("d = {}\nfor w in file.read().split():\n    d[w] = [1]\nt = pd.DataFrame(d)", "Al", set()),
        ("d = dict(zip(file.read().split(), [[1], [2]]))\nt = pl.DataFrame(d)", "Ann Bob", set()),
        ("d = {w: 1 for w in file.read().split()}\nt = pd.DataFrame({'w': [*d]})", "Ann", {"w"}),
        ("t = pd.DataFrame(data={w: [1] for w in file.read().split()})", "Ann", set()),
        ("t = pd.concat({w: pd.Series([1]) for w in file.read().split()}, axis=1)", "Ann", set()),
        ("d = {w: [1] for w in file.read().split()}\nt = pd.DataFrame({**d})", "Ann", set()),
        ("t = pd.DataFrame([{'n': n} for n, _ in zip('ab', 'cd')])", "", {"n"}),
        ("t = pd.read_csv(file)\nt.loc[t.a > 1, 'a'] = 0\nt = pd.DataFrame(t)", "a\n1\n", {"a"}),
        ("t = pd.read_json(file).head(1)", PAY, {"month", "pay"}),
        ("t = pd.DataFrame(zip('ab', 'cd'), columns=['one', 'two'])", "", {"one", "two"}),
    ],
)
def test_a_key_is_public_only_as_a_field_of_records(cell, text, labels):
    assert public(cell, text=text) == labels


CODES = "id,codes\n" + "1,flu\n2,cold\n" * 3 + "3,gout|lupus\n" + "1,flu\n2,cold\n" * 999


@pytest.mark.parametrize(
    ("cell", "added"),
    [
        ("for d in '|'.join(t.codes).split('|')[:9]:\n    t[d] = t.codes.str.contains(d)", set()),
        ("u = pd.DataFrame([[1, 2]], columns=t.codes[6].split('|'))", set()),
        ("u = pd.DataFrame([[1, 2]])\nu.columns = ['has_' + c for c in t.codes[5:7]]", set()),
        ("for c in ['gout']:\n    k = f'is_{c}'\n    t[k] = 1\n    t[k].sum()", set()),
        ("cols = ['flu_cases']\nu = pd.DataFrame([[1]], columns=cols)", {"flu_cases"}),
        ("for c in t.columns:\n    t[c] = t[c].dropna()", set()),
        ("names = ['low', 'high']\nu = pd.DataFrame([[1, 2]], columns=names)", {"low", "high"}),
    ],
)
def test_a_computed_label_is_private_if_any_row_has_it(cell, added):
    assert public("t = pd.read_csv(file)", cell, text=CODES) == {"id", "codes", *added}


@pytest.mark.parametrize(
    ("cell", "added"),
    [
        ("missing = t.isna().sum()", set()),
        ("missing = t.isna().sum().reset_index()", {"index"}),
        ("for _, row in t.iterrows():\n    pass", set()),
        ("u = t.corr()\nt = t.dropna()", set()),
        ("u = pd.DataFrame({'feature': t.columns})", {"feature"}),
        ("t = t.join(t.age.to_frame('years'))", {"years"}),
    ],
)
def test_a_table_that_lists_the_columns_of_another_does_not_hide_them(cell, added):
    labels = public("t = pd.read_csv(file)", cell, text="age,pay\n30,5200\n41,4100\n")
    assert labels - {"0", "1"} == {"age", "pay", *added}


@pytest.mark.parametrize(
    "cell",
    [
        "u = t.melt(var_name='who')",
        "u = pd.DataFrame({'who': ['Ann', 'Bob']})\nu['sum'] = u.who.map(t.sum())",
    ],
)
def test_a_label_that_a_column_holds_as_a_value_is_private(cell):
    assert public("t = pd.read_csv(file)", cell, text="Ann,Bob\n1,2\n").isdisjoint({"Ann", "Bob"})


def test_a_pipeline_with_an_encoder_hides_no_column_of_a_table_that_it_predicts_for():
    cell = (
        "from sklearn import linear_model, pipeline, preprocessing\n"
        "m = pipeline.make_pipeline(preprocessing.OneHotEncoder(), linear_model.Ridge())\n"
        "t['guess'] = m.fit(t[['ward']], t.pay).predict(t[['ward']])"
    )
    labels = public("t = pd.read_csv(file)", cell, text="ward,pay\nICU,5\nEye,7\n")
    assert labels == {"ward", "pay", "guess"}


ADMISSIONS = (
    "import duckdb\ncon = duckdb.connect()\n"
    "con.execute(\"create table a as from (values ('ICU', 'flu', 3), ('Eye', 'gout', 4))"
    ' t(ward, illness, days)")\n'
    "found = lambda: [row[0] for row in con.execute('select illness from a').fetchall()]"
)


@pytest.mark.parametrize(
    ("cell", "added"),
    [
        ("con.execute('CREATE TABLE Wide AS PIVOT a ON illness USING sum(days)')", set()),
        (
            "con.execute('create table p as pivot a on illness')\n"
            "con.execute('create view q as from p')\nw = con.sql('from q').df()",
            set(),
        ),
        (
            "sums = ', '.join(f\"sum(illness = '{x}') as {x}\" for x in found())\n"
            "w = con.sql(f'select {sums} from a').df()\n"
            "con.execute(f'create table if not exists p as select {sums} from a')",
            set(),
        ),
        ("w = con.sql(\"select sum(illness = 'flu'), sum(days > 3) from a\").df()", set()),
        ("w = con.sql(f'select sum(days) as total from a where days > {1}').df()", {"total"}),
        ("con.execute('create table b as select days as stay from a')", {"stay"}),
        ("con.execute('create schema s; create table s.p as pivot a on illness')", set()),
        ("con.sql('pivot a on illness').to_table('p')", set()),
        (
            "con.execute('create table p as pivot a on illness')\n"
            "con.execute(f'create table q as select * from {chr(112)}')\n"
            "con.execute('alter table p rename to r')",
            set(),
        ),
        ("w = con.query(\"select sum(illness = 'flu') from a\").df()", set()),
        (
            "con.execute('create table p as pivot a on illness')\n"
            "con.execute('create table staff(pay int)')",
            {"pay"},
        ),
        ("t = pd.DataFrame({'Income (>50K)': [1]})", {"Income (>50K)"}),
    ],
)
def test_a_label_that_sql_made_of_a_value_is_private(cell, added):
    assert public(ADMISSIONS, cell) == {"ward", "illness", "days", *added}
