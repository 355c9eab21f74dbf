"""The verdict in a notebook is about the code that runs now, whatever the user did to the cells."""

import pytest

from tests.samples import MIDDLE, TRIPLE, fenced, split_opinions

GREEN = "✓ Success"
ORDERED = '''def ordered(xs: list[int]):
    """Its items in order.

    >>> ordered([2, 1])
    [1, 2]
{doctest}    """
{below}'''
TEST = "\ndef test_keeps_all():\n    assert len(ordered([1, 1])) == 2"


@pytest.fixture
def solve(open_page, server):
    def solved(prompt, reply, *above):
        server.script = reply
        page = open_page(*above, f"%%complete\n{prompt}")
        page.run_all()
        page.compared(len(above))
        return page

    return solved


@pytest.mark.parametrize(
    ("doctest", "below"), [("    >>> len(ordered(xs)) == len(xs)\n    True\n", ""), ("", TEST)]
)
def test_an_edit_that_fails_a_property_gets_the_counterexample(doctest, below, solve):
    page = solve(ORDERED.format(doctest=doctest, below=below), fenced("return sorted(xs)"))
    assert GREEN in page.verdict(0)
    page.edit(1, "sorted(xs)", "sorted(set(xs))")
    page.run(0)
    assert page.value("r.status") == "PARTIAL" and (
        "[1, 1]" if below else "xs = ["
    ) in page.verdict(0)


def test_a_right_edit_of_a_cell_with_only_asserts_is_green(solve):
    page = solve('def triple(n):\n    "Thrice."\n\nassert triple(2) == 6', fenced("return 3 * n"))
    page.edit(1, "3 * n", "n + n + n")
    page.run(0)
    assert GREEN in page.verdict(0)


def test_an_answer_that_the_edited_cell_does_not_give_is_not_green(solve):
    page = solve(MIDDLE, split_opinions())
    page.edit(1, "    return", "    numbers = sorted(numbers)\n    return")
    page.run(1)
    page.click(0, "choose", option=1)
    assert GREEN not in page.verdict(0) and page.value("r.status") == "PARTIAL"


def test_a_correction_that_changes_nothing_says_so_and_f_stands_for_the_function(solve):
    page = solve(TRIPLE, fenced("return 3 * n"))
    page.click(0, "correct", "round it down")
    assert "changed nothing" in page.verdict(0) and GREEN not in page.verdict(0)
    page.click(0, "correct", "f(4) -> 12")
    assert ">>> triple(4)\n    12" in page.sources[0]


def test_a_standing_step_is_tried_on_the_data_as_they_are(solve):
    table = "import pandas as pd\nt = pd.DataFrame({'paid': ['1', '2']})"
    page = solve("total paid in t", fenced("t['paid'].astype(int).sum()"), table)
    page.edit(0, "'2'", "'two'")
    page.run(0)
    page.run(1)
    assert page.value("r.status") == "PARTIAL" and "runs on a copy" not in page.verdict(1)


def test_a_class_whose_asserts_pass_has_no_notes_and_lists_each_once(solve):
    pile = 'class Pile(list):\n    def put(self, x):\n        "Add."\n'
    pile += '    def top(self):\n        "Last."'
    reply = "def put(self, x):\n    self.append(x)\ndef top(self):\n    return self[-1]"
    page = solve(f"{pile}\n\np = Pile()\np.put(7)\nassert p.top() == 7", fenced(reply))
    assert GREEN in page.verdict(0) and page.value("r.warnings") == ()
    assert page.value("[check.source for check in r.examples].count('assert p.top() == 7')") == 1


def test_what_looks_like_a_property_of_a_notebooks_variable_says_that_it_is_none(solve):
    prompt = ORDERED.format(doctest="    >>> len(ordered(xs)) == len(xs)\n    True\n", below="")
    page = solve(prompt, fenced("return sorted(xs)"), "xs = [3, 1]")
    assert "no property" in page.verdict(1) and "holds on" not in page.verdict(1)


def test_an_assert_that_only_the_prompt_has_counts_against_an_edited_cell(solve):
    page = solve(TRIPLE, fenced("return 3 * n"))
    page.edit(1, "3 * n", "3 * abs(n)")
    page.cells[0]["source"] += "\nassert triple(-1) == -3"
    page.run(0)
    assert "fails 1 of your 2 examples" in page.verdict(0)
    page.edit(0, "assert triple(-1)", "n = -1\nassert triple(n)")
    page.run(0)
    assert "was not tried on it" in page.verdict(0) and GREEN not in page.verdict(0)


def test_no_answer_is_taken_past_what_was_typed_into_the_prompt(solve):
    page = solve(MIDDLE, split_opinions())
    page.edit(0, '."""', '.\n\n    >>> middle([1, 2, 3, 4])\n    2.5\n    """')
    typed = page.sources[0]
    assert "The prompt has changed" in page.click(0, "choose")
    assert page.sources[0] == typed and GREEN not in page.verdict(0)


def test_a_failed_result_is_judged_again_on_the_notebook_as_it_is(solve):
    page = solve(TRIPLE, fenced("return K * n"), "K = 2")
    page.edit(0, "2", "3")
    page.run_all()
    assert GREEN in page.verdict(1)


def test_a_helper_that_only_the_old_result_defined_is_in_the_new_one(solve):
    code = "def triple(n):\n    if n is None:\n        raise Empty\n    return 3 * n"
    prompt = TRIPLE.replace("Three times n.", "Three times n, or raise Empty.")
    page = solve(prompt, fenced(f"class Empty(Exception):\n    pass\n{code}"))
    page.edit(0, "Three times", "Thrice")
    page.run(0)
    assert "Thrice" in page.sources[1] and "class Empty(" in page.sources[1]


def test_a_promise_that_only_another_input_broke_stays_broken(solve):
    prompt = ORDERED.format(doctest="", below="").replace("[2, 1]", "[1, 2]")
    page = solve(prompt.replace("order.", "order. Never mutates."), fenced("xs.sort()\nreturn xs"))
    page.run_all()
    assert "Partial" in page.verdict(0)
