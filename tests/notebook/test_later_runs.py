"""What held on a prompt's first run holds after a click, an edit or another run."""

import pytest

from tests.notebook.page import code_cell
from tests.samples import TRIPLE, fenced

SALES = "import pandas as pd\nsales = pd.DataFrame({'who': ['Wan' + 'da', 'Bo'], 'n': ['1', '2']})"
SLUG = '''def slug(text):
    """
    >>> slug("Big Cat")
    'big-cat'
    """
    return text.lower().replace(" ", "-")'''
STRIPS = SLUG.replace("lower()", "lower().strip()")
HINTED = f'%%complete --hint "strip the ends"\n{SLUG}'
COERCE = "sales['n'] = pd.to_numeric(sales['n'], errors='coerce')"
TOTAL = "sales['n'].astype(int).sum()"


@pytest.fixture
def solve(open_page, server):
    def solved(reply, *cells):
        server.script = fenced(reply)
        page = open_page(*cells)
        for at in range(len(cells)):
            page.run(at)
        page.compared(len(cells) - 1)
        return page

    return solved


def trust(page):
    return page.value("r.status, r.evidence")


def test_a_rename_in_the_result_cell_does_not_make_its_examples_the_users(solve):
    page = solve("return n ** 2", '%%complete\ndef cube(n: int):\n    """The cube."""')
    page.edit(1, "cube(", "cubed(")
    page.run(0)
    assert trust(page) == ("SUCCESS", "weak")
    page.edit(0, "The cube", "Its cube")
    page.run(0)
    assert ">>>" not in page.sources[0]


def test_a_caller_stays_broken_though_the_kernel_has_the_new_code(solve):
    caller = 'def more(n):\n    """\n    >>> more(2)\n    3\n    """\n    return triple(n) + 1'
    page = solve("return 3 * n", f"def triple(n): return n\n{caller}", f"%%complete\n{TRIPLE}")
    page.click(1, "correct", "triple(7) -> 21")
    assert "`more` now fail" in page.value("r.verdict")


def test_an_edit_stays_untested_until_an_example_is_added(solve):
    page = solve(STRIPS, HINTED)
    page.cells[1]["source"] += "\n# Read."
    page.run(0)
    assert trust(page) == ("SUCCESS", "weak")
    page.edit(1, "'big-cat'\n", "'big-cat'\n    >>> slug(' A b ')\n    'a-b'\n")
    page.run(0)
    assert trust(page) == ("SUCCESS", "user")


def test_an_edit_of_a_named_function_can_be_confirmed_after_its_cell_has_run(solve):
    page = solve(STRIPS, SLUG, "%complete change slug to strip the ends")
    page.run(2)
    page.click(1, "correct", "slug(' A b ') -> 'a-b'")
    assert trust(page) == ("SUCCESS", "user")


@pytest.mark.parametrize(("reply", "prompt"), [(STRIPS, HINTED), (TOTAL, "%complete total n")])
def test_a_graded_result_gets_the_same_verdict_though_its_tag_has_no_code(solve, reply, prompt):
    page = solve(reply, code_cell(SALES, metadata={"nbgrader": {"locked": True}}), prompt)
    page.run(1)
    assert trust(page) == ("SUCCESS", "weak")
    assert not any(word in str(page.cells[2]["metadata"]) for word in ("strip", "astype"))


def test_a_standing_function_is_tried_on_its_column_as_that_is_now(solve):
    prompt = 'def num(text):\n    """Parse sales["n"]: "12" -> 12."""'
    page = solve("return int(text)", SALES, f"%%complete\n{prompt}")
    page.edit(0, "'2'", "'n/a'")
    page.run_all()
    assert trust(page) == ("SUCCESS", "weak") and "n/a" in page.value("r.verdict")


def test_lost_values_are_counted_again_and_can_still_be_accepted(solve):
    page = solve(COERCE, SALES.replace("'2'", "'x'"), "%complete n as numbers, bad ones as NaN")
    page.edit(0, "'x'", "'y'")
    page.run_all()
    assert "'y'" in page.value("r.verdict") and "Accept" in page.controls(1)


def test_a_function_made_of_a_step_keeps_its_rows_private_and_its_doctest_counts(solve, server):
    page = solve("sales.groupby('who')['n'].count()", SALES, "%complete count by who")
    page.click(1, "function")
    page.run(2)
    server.requests.clear()
    page.evaluate("%complete --strategy flat change count_who to sort")
    assert "Wanda" in page.sources[2] and server.requests and "Wanda" not in str(server.requests)
    assert ">>> import pandas" in str(server.requests)
    page.edit(2, "    who\n", "    whom\n")
    page.run(1)
    assert trust(page) == ("PARTIAL", "none")


def test_a_corrected_output_does_not_send_its_rows(solve, server):
    prompt = 'def people(sales):\n    """How many of who."""'
    page = solve("return len(sales['who'])", SALES, f"%%complete\n{prompt}")
    page.edit(2, "    2\n", "    3\n")
    server.requests.clear()
    page.run(1)
    assert "Wanda" in page.sources[1] and server.requests and "Wanda" not in str(server.requests)


def test_code_that_had_the_values_in_view_is_not_sent_without_them(solve):
    allow = "%config CompleteMagics.send_values = {}".format
    page = solve("sales[sales.who == 'Wanda']", SALES, allow(True), "%complete her rows")
    page.evaluate(allow(None))
    page.run(2)
    assert "may hold your values" in page.click(2, "correct", "only n")
    assert "may hold your values" in page.click(2, "function")


def test_an_example_in_a_hint_still_fails_in_run_all(solve):
    page = solve(
        SLUG.replace("text.", "text.rstrip()."), HINTED.replace("the ends", "slug(' A') -> 'a'")
    )
    page.run_all()
    assert trust(page) == ("PARTIAL", "none")


def test_a_call_that_was_changed_in_a_draft_goes_into_the_prompt(solve, server):
    header = 'def is_even(n: int):\n    """Even.'
    drafted = f'{header}\n\n    >>> is_even(2)\n    True\n    """\n    return n == 2'
    page = solve(drafted, f'%%complete\n{header}"""')
    page.edit(1, "is_even(2)", "is_even(1024)")
    server.script = fenced("return n % 2 == 0")
    page.run(0)
    assert "is_even(1024)" in page.sources[0] and trust(page) == ("SUCCESS", "user")


def test_a_function_made_of_a_step_is_still_watched_for_lost_values(solve):
    page = solve(COERCE, SALES, "%complete n as numbers")
    page.click(1, "function")
    page.edit(0, "'2'", "'x'")
    page.run_all()
    assert trust(page) == ("PARTIAL", "none") and "'x'" in page.value("r.verdict")


def test_a_loss_is_not_forgotten_because_its_cell_has_run(solve):
    page = solve(COERCE, SALES.replace("'2'", "'x'"), "%complete n as numbers")
    page.run(2)
    page.evaluate("sales['k'] = 1")
    page.finish(page.start(1), page.start(2))
    assert trust(page) == ("PARTIAL", "none")


@pytest.mark.parametrize("code", [COERCE, TOTAL])
def test_a_step_is_no_longer_blamed_once_its_data_are_mended(solve, code):
    page = solve(code, SALES.replace("'2'", "'x'"), "%complete n as numbers")
    page.run(2)
    page.edit(0, "'x'", "'2'")
    page.run_all()
    assert trust(page) == ("SUCCESS", "weak")


def test_an_accepted_loss_stays_accepted_in_a_function(solve):
    page = solve(COERCE, SALES.replace("'2'", "'x'"), "%complete n as numbers")
    page.click(1, "choose")
    page.click(1, "function")
    page.run_all()
    assert trust(page) == ("SUCCESS", "weak") and "'x'" in page.value("r.verdict")


def test_a_pair_that_was_taken_out_of_the_prose_no_longer_counts(solve):
    page = solve("return 2 * n", '%%complete\ndef twice(n):\n    """Double. twice(3) -> 7"""')
    page.edit(1, "twice(3) -> 7", "twice(4) -> 8")
    page.run(0)
    assert trust(page) == ("SUCCESS", "user")


def test_an_observed_output_stays_private_when_its_call_is_respelt(solve, server):
    prompt = '%%complete\ndef name_of(n: int):\n    """The name in NAMES."""'
    page = solve("return NAMES[n % 2]", "NAMES = ['Wan' + 'da'] * 2", prompt)
    page.edit(2, ">>> name_of(", ">>> name_of(n=")
    page.edit(1, "The name", "A name")
    server.requests.clear()
    page.run(1)
    assert server.requests and "Wanda" not in str(server.requests)
    assert trust(page) == ("SUCCESS", "weak")


def test_an_observed_output_can_be_corrected_to_that_of_another_call(solve, server):
    page = solve("return n > 6", '%%complete\ndef is_big(n: int):\n    """Big."""')
    assert "True" in page.sources[1]
    page.edit(1, "False", "True")
    server.script = fenced("return n > 0")
    page.run(0)
    assert "True" in page.sources[0] and trust(page) == ("SUCCESS", "user")
