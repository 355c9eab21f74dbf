"""A step takes effect once: replacing it puts the data back, and so does its Undo button."""

import itertools
import random

import pytest

from tests.kernel import Kernel
from tests.notebook.page import code_cell
from tests.samples import fenced

TABLE = "import pandas as pd\nt = pd.DataFrame({'price': [100.0, 200.0]})\nalias = t"
PRICES = "t['price'].tolist()"


def times(factor):
    return fenced(f"t['price'] = t['price'] * {factor}")


@pytest.fixture
def applied(open_page, server):
    """Cell 2 has halved the prices, and the verdict offers a quarter too."""
    replies = itertools.cycle([times(0.5), times(0.25)])
    server.script = lambda request: next(replies)
    page = open_page(TABLE, "%complete apply the discount to t")
    page.run_all()
    page.compared(1)
    page.run(2)
    return page


@pytest.mark.parametrize("how", ["option", "words", "prompt"])
def test_code_that_replaces_a_step_gets_the_data_that_it_had(how, applied, server):
    server.script = times(0.25)
    if how == "prompt":
        applied.edit(1, "discount", "larger discount")
        applied.run(1)
    else:
        applied.click(1, "choose" if how == "option" else "correct", "a quarter", option=1)
    assert "25.0" in applied.value("r.preview.text") and "now undone" in applied.verdict(1)
    applied.run(2)
    assert applied.value(f"{PRICES}, alias is t") == ([25, 50], True)


def test_the_data_stay_where_the_code_stays(applied):
    assert not applied.click(1, "choose", option=0)
    assert applied.click(1, "correct", " ") and applied.value(PRICES) == [50, 100]


def test_where_they_cannot_be_put_back_the_verdict_says_why_and_the_preview_is_true(applied):
    applied.evaluate("t.loc[0, 'price'] = 8")
    assert "a later cell has changed `t`" in applied.click(1, "undo")
    applied.click(1, "choose", option=1)
    assert "cannot be undone" in applied.verdict(1) and "2.0" in applied.value("r.preview.text")
    assert applied.value(PRICES) == [8, 100]
    assert applied.value("r.evidence") == "weak" and "no longer the one" in applied.verdict(1)


def test_undo_puts_the_variables_back_and_the_step_can_run_again(applied):
    applied.run(2)
    applied.evaluate("t.describe()")
    assert not applied.click(1, "undo")
    assert applied.value("alias['price'].tolist()") == [100, 200]
    assert "undo" not in applied.controls(1)
    applied.run(2)
    assert applied.value(PRICES) == [50, 100] and "undo" in applied.controls(1)


@pytest.mark.parametrize("in_words", [False, True])
def test_a_function_made_of_a_step_does_not_repeat_it(in_words, applied):
    if in_words:
        applied.cells += type(applied)(None, ["%complete make it a function"]).cells
        applied.run(3)
    else:
        applied.click(1, "function")
    applied.run(len(applied.cells) - 1)
    assert "def " in applied.sources[-1] and applied.value(PRICES) == [50, 100]
    applied.run_all()
    assert applied.value(PRICES) == [50, 100]


@pytest.mark.parametrize("is_run_again", [False, True])
def test_a_function_is_made_of_the_step_as_the_user_has_edited_it(is_run_again, applied):
    applied.edit(2, "0.5", "0.1")
    if is_run_again:
        applied.run_all()
    assert not applied.click(1, "function")
    applied.run_all()
    assert "def " in applied.sources[-1] and applied.value(PRICES) == [10, 20]


@pytest.mark.parametrize("how", ["words", "prompt"])
def test_code_that_replaces_a_step_keeps_the_function_that_it_calls(how, applied, server):
    applied.edit(2, "0.5", "0.125")
    applied.click(1, "correct", "make it a function called cheaper")
    applied.run(3)
    server.script, asked = fenced("t = cheaper(t).round()\nt['prize']"), len(server.requests)
    if how == "prompt":
        applied.edit(1, "discount", "round discount")
    for _ in range(2):
        applied.run(1) if how == "prompt" else applied.click(1, "correct", "round it")
        server.script = fenced("t = cheaper(t).round()")
    assert "0.125" not in str(server.requests[asked:])
    applied.evaluate("del cheaper")
    applied.run_all()
    assert applied.value(PRICES) == [12, 25]


def test_a_model_writes_no_observed_output(applied, server):
    applied.click(1, "correct", "make it a function called cheaper")
    assert "# observed" in applied.sources[2]
    server.script = fenced(applied.sources[2].replace("0.5", "0.25"))
    assert not applied.click(1, "correct", "a quarter")
    assert "0.25" in applied.sources[2] and ">>>" not in applied.sources[2]
    assert "without its doctest" in applied.verdict(1)


def test_the_function_that_is_kept_is_the_users_version(open_page, server):
    server.script = fenced("def cheaper(p):\n    return p * 0.5\nt['price'] = cheaper(t['price'])")
    page = open_page(TABLE, "%complete apply the discount to t")
    page.run_all()
    page.compared(1)
    page.edit(2, "0.5", "0.1")
    server.script = fenced("t['price'] = cheaper(t['price']).round()")
    page.edit(1, "discount", "round discount")
    page.run(1)
    page.click(1, "use")
    page.run_all()
    assert "round" in page.sources[-1] and page.value(PRICES) == [10, 20]


def test_a_step_that_is_a_function_is_judged_on_the_data_as_they_are_now(open_page, server):
    server.script = fenced("both = t.merge(u, on='price')")
    page = open_page(f"{TABLE}\nu = t.assign(n=1)", "%complete join t and u")
    page.run_all()
    page.compared(1)
    page.click(1, "function")
    page.edit(0, "n=1", "n=1, price=[100.0, 5.0]")
    page.run_all()
    assert "1 of the first have no match" in page.verdict(1) and page.value("len(r.examples)")


def test_a_fix_runs_on_the_data_that_its_cell_had_and_takes_that_cells_place(open_page, server):
    broken = "t['tax'] = 1\nt['price'] = t['price'] * 2\nt['prize'].sum()"
    server.script = fenced(broken.replace("prize", "price"))
    page = open_page(TABLE, broken, "%complete --repair")
    assert [page.run(index).ok for index in range(4)] == [True, False, True, True]
    assert page.value(PRICES) == [200, 400]
    page.compared(2)
    assert not page.click(2, "mend")
    assert page.sources[1:] == [broken.replace("prize", "price"), "# %complete --repair"]
    page.run(1)
    assert page.value(PRICES) == [200, 400]
    page.run_all()
    assert page.value(PRICES) == [200, 400]


def test_past_the_bound_the_step_says_before_it_runs_that_there_is_no_undo(open_page, server):
    server.script = times(0.5)
    page = open_page(TABLE, "%complete halve the prices in t")
    page.evaluate(
        "from doctest_complete.notebook import effect as _e; _was, _e.MOST_BYTES = _e.MOST_BYTES, 9"
    )
    page.run_all()
    assert "cannot be undone" in page.verdict(1)
    page.run(2)
    page.evaluate("_e.MOST_BYTES = _was")
    assert "undo" not in page.controls(1) and page.value(PRICES) == [50, 100]


def test_a_write_to_a_database_is_said_to_outlast_an_undo(open_page, server):
    opened = "import sqlite3\ncon = sqlite3.connect(':memory:')\ncon.execute('create table x(a)')"
    server.script = fenced("n = con.execute('insert into x values (1)').rowcount\ncon.commit()")
    page = open_page(opened, "%complete add a row to x in con")
    page.run_all()
    page.compared(1)
    page.run(2)
    assert not page.click(1, "undo")
    assert "<code>con</code>, which cannot be undone" in page.verdict(1)


def test_a_step_that_was_tried_in_the_kernel_is_not_said_to_have_run_on_a_copy(open_page, server):
    server.script = fenced("seen.append(next(stream))")
    page = open_page(
        "stream, seen = (n for n in (1, 2)), []", "%complete add stream's next to seen"
    )
    page.run_all()
    page.compared(1)
    assert not page.click(1, "kernel")
    verdict = page.verdict(1)
    assert page.value("next(stream)") == 2 and "would do that again" in verdict
    assert "a copy" not in verdict and "only if you run" not in verdict


def test_a_step_may_await(open_page, server):
    server.script = fenced("t['price'] = await asyncio.sleep(0, t['price'] + 1)")
    page = open_page(f"import asyncio\n{TABLE}", "%complete raise the prices in t")
    page.run_all()
    assert page.run(2).ok and page.value(f"r.status, {PRICES}") == ("SUCCESS", [101, 201])


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """The prices that another kernel, with no extension, gets from a page's cells."""
    with Kernel(tmp_path_factory.mktemp("fresh")) as kernel:

        def prices(page):
            cells = (source for source in page.sources if not source.startswith("%"))
            assert all(kernel.run(source).ok for source in ("%reset -f", *cells))
            return kernel.value(PRICES)

        yield prices


@pytest.mark.parametrize("seed", range(3))
def test_random_work_leaves_what_a_fresh_kernel_gets_or_says_why_not(
    seed, open_page, server, fresh
):
    chance, numbers = random.Random(seed), itertools.count(2)
    server.script = lambda request: fenced(f"t['price'] = t['price'] * 2 + {next(numbers)}")
    page = open_page(TABLE, "%complete raise the prices in t", "%complete raise t again")
    page.run(0)
    for prompt in (1, 3):
        page.run(prompt)
        page.compared(prompt)
        page.run(prompt + 1)
    for turn in range(8):
        action = chance.choice(["run", "answer", "correct", "edit", "undo", "run all"])
        prompt = chance.choice([1, 3, 3])
        old, refusal = page.sources[prompt + 1], ""
        if action == "run all":
            page.run_all()
        elif action == "run":
            page.run(prompt)
        elif action == "edit":
            page.cells[prompt]["source"] += f" {turn}"
            page.run(prompt)
        elif (button := {"answer": "choose"}.get(action, action)) in page.controls(prompt):
            refusal = page.click(prompt, button, f"by more, {turn}", option=1)
        page.compared(prompt)
        is_undone = "is undone" in page.verdict(prompt)
        if is_undone or page.sources[prompt + 1] != old:
            is_told = "cannot be undone" in page.verdict(prompt)
            page.run(prompt + 1)
            if is_told:
                page.run_all()
        assert page.value(PRICES) == fresh(page), (action, prompt, refusal, page.sources)


def test_a_reworded_step_with_the_same_code_takes_effect_once(applied, server):
    server.script = times(0.5)
    applied.edit(1, "discount", "usual discount")
    applied.run(1)
    applied.run(2)
    assert applied.value(PRICES) == [50, 100]
    applied.run(1)
    assert "The result cell has run" in applied.verdict(1)


def test_a_step_is_not_blamed_for_meeting_its_own_outcome(open_page, server):
    server.script = fenced("t = t.rename(columns={'price': 'cost'}, errors='raise')")
    page = open_page(TABLE, "%complete call the price cost in t")
    page.run_all()
    page.compared(1)
    page.run(2)
    page.evaluate("t['n'] = 1")
    page.run(1)
    assert page.value("r.status") == "UNVERIFIED" and "once more" in page.verdict(1)


def test_the_version_of_a_step_that_is_kept_does_not_run_too(applied, server):
    applied.edit(2, "0.5", "0.4")
    server.script = times(0.25)
    applied.edit(1, "discount", "larger discount")
    applied.run(1)
    applied.click(1, "use")
    applied.run_all()
    assert "0.4" in applied.sources[2] and applied.value(PRICES) == [25, 50]


def test_the_preview_of_an_edited_step_is_what_its_cell_now_gives(applied, server):
    applied.edit(2, "0.5", "0.1")
    server.script = times(0.8)
    applied.click(1, "correct", "less")
    applied.run(2)
    assert applied.value(PRICES) == [10, 20] and "20.0" in applied.value("r.preview.text")


def test_a_fix_of_a_result_cell_gets_the_data_that_it_had(applied, server):
    applied.cells[2]["source"] += "\nt['prize']"
    assert not applied.run(2).ok
    server.script = times(0.5)
    applied.cells.append(code_cell("%complete --repair"))
    applied.run(3)
    applied.run(4)
    assert applied.value(PRICES) == [50, 100]


def test_a_fix_keeps_a_password_in_its_cell_and_nowhere_else(open_page, server):
    server.script = fenced("password = '<redacted>'\nt['price'].sum()")
    page = open_page(TABLE, "password = 'tulip99zqk'\nt['prize'].sum()", "%complete --repair")
    for place in range(3):
        page.run(place)
    assert "tulip" not in f"{page.verdict(2)} {page.cells[3]['metadata']} {server.requests}"
    assert not page.click(2, "mend")
    assert page.sources[1] == "password = 'tulip99zqk'\nt['price'].sum()"


def test_a_lazy_object_is_not_loaded_for_a_backup(open_page):
    lazy = "class Lazy:\n    __slots__ = ()\n    __class__ = property(lambda self: log.append(1))"
    page = open_page(f"log = []\n{lazy}\nfar = Lazy()", "n = 1\nm = 2  # Not far.")
    page.run_all()
    assert page.value("log") == []


def test_a_step_that_failed_stands_once_the_data_are_mended(open_page, server):
    server.script = fenced("t['price'].mean()")
    page = open_page(f"{TABLE}\nt['price'] = ['a', 'b']", "%complete the mean price in t")
    page.run_all()
    assert page.value("r.status") == "PARTIAL"
    page.evaluate("t['price'] = [1, 2]")
    server.script = fenced("t['price'].max()")
    page.run(1)
    assert page.value("r.status, r.completion") == ("SUCCESS", "t['price'].mean()")
