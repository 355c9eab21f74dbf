import pandas as pd
import polars as pl
import pytest

from doctest_complete.engine.existing import rechecked
from tests.engine.prompts import passes_doctest

COLUMNS = {
    "day": list(range(480)),
    "shop": ["north", "south"] * 240,
    "units": [3, 1, 2] * 160,
    "price": [2.5] * 480,
}
REVENUE = 'def revenue(df):\n    """The total of units times price."""\n'
PARSE = '''def parse(text):
    """Parse one value of df["amount"].

    >>> parse("$5.00")
    5.0
    """
'''
AMOUNTS = {"amount": ["$5.00"] * 200 + ["$1,200.50"]}
NAIVE, CAREFUL = "return float(text[1:])", "return float(text[1:].replace(',', ''))"


@pytest.mark.parametrize("library", [pd, pl])
def test_its_example_is_an_excerpt_that_holds_without_the_notebook(run, library):
    code = "return float((df['units'] * df['price']).sum())"
    result = run(REVENUE, code, {"sales": library.DataFrame(COLUMNS)})
    assert (result.status, "draft" in run.purposes) == ("SUCCESS", False)
    assert "sales" not in result.full_output and "shop" not in result.full_output
    assert passes_doctest(result)


def test_the_question_shows_rows_on_which_the_candidates_differ(run):
    codes = ["return float((df.units * df.price).sum())", "return float(df.day.sum())"]
    first = run(REVENUE, codes, {"sales": pd.DataFrame(COLUMNS)})
    assert "pd.DataFrame({'day'" in first.question.call and len(first.question.options) == 2
    result = run.answer(first, first.question.options[1].output)
    assert (result.evidence, result.code != first.code) == ("user", True)
    assert passes_doctest(result)
    run(result.prompt, codes[1], run.namespace, remote=True, strategy="flat")
    assert "pd.DataFrame({" in result.prompt and "pd.DataFrame({" not in run.sent()


@pytest.mark.parametrize("library", [pd, pl])
def test_a_crash_on_the_column_that_it_names_is_said_with_the_value(run, library):
    result = run(PARSE, NAIVE, {"df": library.DataFrame(AMOUNTS)})
    assert ("'$1,200.50'" in result.verdict, result.evidence) == (True, "weak")


@pytest.mark.parametrize(("edit", "evidence"), [(f"{NAIVE}; pass", "weak"), (CAREFUL, "user")])
def test_an_edited_result_cell_is_tried_on_the_column_too(run, edit, evidence):
    names = {"df": pd.DataFrame(AMOUNTS)}
    result = run(PARSE, NAIVE, names)
    cell = result.full_output.replace(NAIVE, edit)
    assert rechecked(cell, result, run.settings, names).evidence == evidence


def test_a_crash_on_the_column_drives_a_repair(run):
    result = run(PARSE, {"code": NAIVE, "repair": CAREFUL}, {"df": pd.DataFrame(AMOUNTS)})
    assert (result.code, result.evidence) == (CAREFUL, "user")
    assert "$1,200.50" in run.sent("repair")


def test_a_remote_model_is_not_told_the_value(run):
    run(PARSE, NAIVE, {"df": pd.DataFrame(AMOUNTS)}, remote=True)
    assert "repair" in run.purposes and "1,200" not in run.sent()


def test_a_crash_that_only_the_whole_table_brings_is_said(run):
    code = "return [1] * 0 or [0, 1, 2, 3, 4, 5][len(df)]"
    result = run(REVENUE, code, {"sales": pd.DataFrame(COLUMNS)})
    assert "On the whole of `sales` it raises IndexError" in result.verdict


def test_a_table_is_not_passed_for_a_parameter_that_is_one_of_its_columns(run):
    prompt = 'def cost(units: int, price):\n    """Units times price."""\n'
    result = run(prompt, "return units * price", {"sales": pd.DataFrame(COLUMNS)})
    assert (result.status, "DataFrame" in result.full_output) == ("SUCCESS", False)


def test_a_broken_promise_drives_a_repair_though_there_is_no_example(run):
    prompt = 'def flagged(df):\n    """A copy of the table, with a flag."""\n'
    script = {"code": "df['flag'] = 1\nreturn df", "repair": "return df.assign(flag=1)"}
    result = run(prompt, script, {"sales": pd.DataFrame(COLUMNS)})
    assert (result.status, result.code) == ("SUCCESS", script["repair"])


@pytest.mark.parametrize("prompt", [REVENUE, 'def size(text):\n    """Of df["amount"]."""\n'])
def test_the_rows_in_a_question_are_not_sent_with_its_answer(prompt, run):
    table = pd.DataFrame({"amount": ["ZQXa", "ZQXbb"], "units": [98761, 98762], "price": 98763})
    bodies = ["return df['units'].sum()", "return df['units'].max()"]
    bodies = bodies if prompt == REVENUE else ["return len(text)", "return text[1:]"]
    session = run.open(prompt, {"code": bodies * 3, "repair": bodies[0]}, {"df": table}, True)
    question = session.final().question
    assert "ZQX" in question.call or "9876" in question.call
    before = len(run.purposes)
    session.answer("12345")
    session.final()
    assert run.purposes[before:] and "ZQX" not in run.sent() and "9876" not in run.sent()


def test_a_crash_on_the_column_outlasts_an_answer_and_not_its_data(run):
    session = run.open(PARSE, NAIVE, {"df": pd.DataFrame(AMOUNTS)}, fresh=False)
    session.final()
    session.correct('parse("$7") -> 7.0')
    assert "'$1,200.50'" in session.final().verdict
    clean = {"df": pd.DataFrame({"amount": ["$5.00"] * 201})}
    assert run(PARSE, NAIVE, clean, fresh=False).evidence == "user"
