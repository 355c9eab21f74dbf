import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from doctest_complete.tables.deciding import Wish, wish_in
from doctest_complete.tables.describing import describe
from doctest_complete.tables.scene import scene_of
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings


def slug(title):
    return title


NAMES = {
    "sales": pd.DataFrame({"unit_price": [1], "name": ["a"], "class": [1], "who": [1]}),
    "people": pl.DataFrame({"who": [1], "segment": ["x"]}),
    "a": np.zeros(3),
    "numbers": [1, 2],
    "slug": slug,
}


def is_step(prompt, names=NAMES, **settings):
    return wish_in(Task(prompt), Settings.resolve(settings), names) is not None


@pytest.mark.parametrize(
    "prompt",
    [
        "total by region from Sales",
        "plot it",
        "now drop the refunds",
        "mean unit price by class",
        "how many rows are there?",
        "the largest value of a",
        "sort numbers downwards",
        "apply slug to the name column",
        "load data/visits.csv",
        "# describe sales",
        "x = 1\n# double it, as y",
        "def f(n):\n    return n\nx = f(1)\n# double x",
    ],
)
def test_these_are_steps(prompt):
    assert is_step(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "a function that totals sales by region",
        "write a small helper to clean the rows of people",
        "reverse a string and capitalise it",
        "check whether a name is a palindrome",
        "the mean of a list of numbers",
        "drop the empty columns of a dataframe",
        "the nth Fibonacci number",
        "change slug to keep the digits in sales",
        "write doctests for `slug`",
        "double(2) -> 4 for numbers",
        "sales.gro",
        "def total(sales):\n    # Sum it.",
        "def total(sales):\n    ...\ntotal(sales)\n# should be quick",
        "x = 1\n# print(x)",
    ],
)
def test_these_are_not(prompt):
    assert not is_step(prompt)


def test_flags_and_records_decide_a_doubt():
    assert is_step("the nth Fibonacci number", task="step")
    assert not is_step("plot sales", task="body")
    assert not is_step("plot sales", contract=True)
    assert not is_step("plot it", {})
    assert is_step("sales.gro(", repair=True)
    assert not is_step("def f():\n    return 1", repair=True)
    assert wish_in(Task("x = 1\n# double x", "LINE"), Settings(), NAMES) is None


def subjects(words, names):
    return scene_of(Wish(words, words), names, lambda told: told.private(), Path()).subjects


def test_the_model_is_told_only_of_the_tables_that_fit():
    assert subjects("mean unit price", NAMES) == ("sales",)
    assert subjects("unit price in sales by segment", NAMES) == ("sales", "people")


@pytest.mark.parametrize("library", [pd, pl])
def test_a_description_has_each_shape_and_does_not_grow_with_the_rows(library):
    def told(times):
        amounts = [text for n in range(10, 30) for text in (f"$1,2{n}.50", f"{n}.5")]
        states = ["PAID"] * (40 * times - 1) + ["RFND"]
        return describe(
            "t", library.DataFrame({"amount": amounts * times, "state": states}), "", True
        )

    for text in (told(1), told(5000)):
        assert all(part in text for part in ("'$1,2", ".5'", "'PAID', 'RFND'"))
    assert len(told(5000)) == len(told(1))


def test_a_wide_table_is_described_by_the_columns_in_the_words():
    table = pd.DataFrame({f"c{n}": [n] for n in range(300)} | {"body_mass": [7]})
    text = describe("t", table, "mean body mass", True)
    assert "t['body_mass'] int64, 7 to 7" in text
    assert len(text) < 900


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    shell.run_cell("import pandas as pd\nt = pd.DataFrame({'v': [1, 2]})", store_history=True)
    return shell


def test_the_table_in_hand_wins_a_tie_and_one_that_was_only_loaded_does_not(notebook):
    notebook.run_cell("u = pd.DataFrame({'v': [3]})", store_history=True)
    assert subjects("mean v", notebook.user_ns) == ()
    notebook.run_cell("t.head()", store_history=True)
    assert subjects("mean v", notebook.user_ns) == ("t",)


@pytest.mark.parametrize(("words", "repair"), [("", True), ("fix the error above", False)])
def test_the_cell_that_raised_is_fixed(notebook, step, words, repair):
    with pytest.raises(InputError, match="No cell has raised"):
        step(words, notebook.user_ns, "t", repair=repair).final()
    notebook.run_cell("t = t.rename(columns={'v': 'w'})\nt['v'].sum()", True)
    fixed = "t = t.rename(columns={'v': 'w'})\nt['w'].sum()"
    result = step(words, notebook.user_ns, fixed, repair=repair, strategy="flat").final()
    assert (result.status, result.preview.output) == ("SUCCESS", "3")
    assert result.diff.endswith("-t['v'].sum()\n+t['w'].sum()")
    assert "KeyError" in result.requests[0].user


def test_a_cell_that_does_not_parse_is_fixed(notebook, step):
    notebook.run_cell("t['v'.sum()", store_history=True)
    result = step("", notebook.user_ns, "t['v'].sum()", repair=True, strategy="flat").final()
    assert result.diff.endswith("-t['v'.sum()\n+t['v'].sum()")


def test_the_last_cell_can_be_made_a_function(notebook, step):
    notebook.run_cell("t['v'].sum()", store_history=True)
    result = step("make it a function called total_v", notebook.user_ns, "").final()
    assert result.full_output.endswith("    return t['v'].sum()\n\n\ntotal_v(t)")
    assert result.examples[-1].want == "3"
