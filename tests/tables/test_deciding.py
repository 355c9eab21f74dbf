import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete.tables.deciding import wish_behind, wish_in
from doctest_complete.tables.describing import Describer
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
        "load ../visits.csv",
        "import visits.csv",
        "# describe sales",
        "x = 1\n# double it, as y",
        "def f(n):\n    return n\nx = f(1)\n# double x",
    ],
)
def test_these_ask_for_the_next_cell(prompt):
    assert is_step(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "sales.gro",
        "def total(sales):\n    # Sum it.",
        "def total(sales):\n    ...\ntotal(sales)\n# should be quick",
        "x = 1\n# print(x)",
    ],
)
def test_these_do_not(prompt):
    assert not is_step(prompt)


@pytest.mark.parametrize(
    "prompt", ["total by region\n# only 2024", "%matplotlib inline\n# total by region only 2024"]
)
def test_words_above_a_comment_are_part_of_the_request(prompt):
    wish = wish_in(Task(prompt), Settings(), NAMES)
    assert (wish.words, wish.lead) == ("total by region only 2024", "")
    assert wish_behind(prompt, "") == wish


def test_flags_and_records_decide_a_doubt():
    assert is_step("the nth Fibonacci number", task="step")
    assert not is_step("plot sales", task="body")
    assert not is_step("plot sales", contract=True)
    assert is_step("read the visits from shop.sqlite", {})
    assert not is_step("plot it", {}) and not is_step("reverse a string", {"xs": [1]})
    assert is_step("sales.gro(", repair=True)
    assert not is_step("def f():\n    return 1", repair=True)
    assert wish_in(Task("x = 1\n# double x", "LINE"), Settings(), NAMES) is None


@pytest.mark.parametrize("library", [pd, pl])
def test_a_description_has_each_shape_and_does_not_grow_with_the_rows(library):
    def told(times):
        amounts = [text for n in range(10, 30) for text in (f"$1,2{n}.50", f"{n}.5")]
        states = ["PAID"] * (40 * times - 1) + ["RFND"]
        table = library.DataFrame({"amount": amounts * times, "state": states})
        return Describer(with_values=True).note("t", table)

    for text in (told(1), told(5000)):
        assert all(part in text for part in ("'$1,2", ".5'", "'PAID', 'RFND'"))
    assert len(told(5000)) == len(told(1))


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
