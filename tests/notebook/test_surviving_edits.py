"""What the user typed into a result cell survives every click, rename and re-run."""

import pytest

from tests.notebook.page import code_cell
from tests.samples import (
    BY_PLACE,
    BY_VALUE,
    MIDDLE,
    TRIPLE,
    Stall,
    asks_for_drafts,
    fenced,
    in_turn,
    split_opinions,
)

MINE = ">>> middle([5, 5, 5])\n    5\n    "
PILE = """class Pile(list):
    def put(self, x):
        "Add it."

p = Pile()
p.put(1)
assert p == [1]"""


@pytest.mark.parametrize("how", ["answer", "better", "words", "rename"])
def test_an_added_doctest_is_kept_and_counts(how, open_page, server):
    prompt = MIDDLE.replace('."""', '.\n\n    >>> middle([1, 2, 3])\n    2\n    """')
    with Stall(BY_PLACE.replace("    4\n", "    1\n"), then=in_turn(BY_VALUE)) as server.script:
        page = open_page(f"%%complete\n{prompt}")
        page.run(0)
    page.compared(0)
    page.edit(1, ">>> middle([1, 2, 3])", f"{MINE}>>> middle([1, 2, 3])")
    name = "centre" if how == "rename" else "middle"
    server.script = fenced("return sorted(numbers)[len(numbers) // 2]  # new")
    if how == "rename":
        page.edit(0, "middle", name)
        page.run(0)
    else:
        action = {"answer": "choose", "better": "accept", "words": "answer"}[how]
        assert not page.click(0, action, "sort them first")
    assert len(page.cells) == 2 and f"{name}([5, 5, 5])" in page.sources[1]
    assert (f"{name}([5, 5, 5])", True) in page.value("[(c.source, c.passed) for c in r.examples]")


@pytest.mark.parametrize("more", ["", "  # mine"])
def test_a_name_replaced_in_both_cells_leaves_one_result(more, open_page, server):
    server.script = fenced("return 3 * n")
    page = open_page(f"%%complete\n{TRIPLE}")
    page.run(0)
    page.compared(0)
    page.edit(1, "3 * n", f"3 * n{more}")
    for index in (0, 1):
        page.edit(index, "triple", "thrice")
    before, asked = page.sources, len(server.requests)
    for _ in range(2):
        page.run_all()
        assert page.sources == before and len(server.requests) == asked
        assert page.value("r.status, r.name, thrice(1)") == ("SUCCESS", "thrice", 3)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_corrected_method_gets_all_of_the_cells_statements(by_hand, open_page, server):
    server.script = fenced("def put(self, x):\n    self.append(x)")
    page = open_page(f"%%complete\n{PILE}")
    page.run(0)
    page.compared(0)
    server.script = fenced("def put(self, x):\n    self.extend([x])")
    if by_hand:
        page.edit(1, "append(x)", "extend([x])")
    else:
        page.click(0, "correct", "use extend")
    assert page.run(1).ok and "extend" in page.sources[1]
    page.run(0)
    assert page.value("r.status, r.evidence") == ("SUCCESS", "user")


def test_an_interrupted_attempt_that_was_mended_by_hand_stands(open_page, server):
    with Stall(fenced("return n + 3")) as server.script:
        page = open_page(f"%%complete\n{TRIPLE}")
        request = page.start(0)
        page.wait(lambda: page.links)
        assert server.script.reached.wait(60)
        page.kernel.interrupt()
        page.finish(request)
    page.edit(1, "n + 3", "n * 3")
    server.requests.clear()
    page.run(0)
    assert page.value("r.status") == "SUCCESS" and not server.requests


def test_a_budget_that_ended_before_any_example_is_named_and_tried_again(open_page, server):
    server.script = lambda request: "" if asks_for_drafts(request) else fenced("return numbers.x")
    page = open_page(f"%%complete --strategy search\n{MIDDLE}")
    page.evaluate("%config CompleteMagics.budget = 0.001")
    page.run(0)
    assert "--budget" in page.verdict(0) and page.value("r.status") == "UNVERIFIED"
    page.evaluate("%config CompleteMagics.budget = None")
    server.script = split_opinions()
    page.run(0)
    assert page.value("r.status, middle([1, 2, 3])") == ("SUCCESS", 2)


@pytest.fixture
def tripled(open_page, server):
    def solved(prompt=TRIPLE):
        server.script = fenced("return 3 * n")
        page = open_page(f"%%complete\n{prompt}")
        page.run(0)
        page.compared(0)
        return page

    return solved


def test_a_new_prompt_leaves_the_result_of_a_deleted_one(tripled):
    page = tripled()
    page.cells[0] = code_cell(f"%%complete\n{TRIPLE.replace('triple', 'thrice')}")
    page.run(0)
    assert "def thrice" in page.sources[1] and "def triple" in page.sources[2]


def test_the_prompts_newer_example_beats_the_result_cells(tripled):
    page = tripled()
    page.edit(1, "    6", "    8")
    page.edit(0, "    6", "    10")
    page.run(0)
    assert "    10" in page.sources[0]


def test_a_corrected_example_follows_a_rename(tripled):
    page = tripled()
    page.edit(1, "    6", "    8")
    page.edit(0, "triple", "thrice")
    page.run(0)
    assert "thrice(2)\n    8" in page.sources[0]


def test_quotes_on_an_outputs_line_hide_no_edit(tripled):
    page = tripled(TRIPLE.replace('6\n    """', '6"""'))
    page.edit(1, "3 * n", "n + n + n  # mine")
    page.edit(1, ">>> triple(2)", ">>> triple(5)\n    15\n    >>> triple(2)")
    page.edit(0, "Three times", "Thrice")
    page.run(0)
    assert "# mine" in page.sources[1]


def test_an_edited_step_that_is_accepted_stays_the_users(open_page, server):
    server.script = fenced("t['a'] = pd.to_numeric(t['a'], errors='coerce')")
    page = open_page("import pandas as pd\nt = pd.DataFrame({'a': ['1', 'x']})", "%complete read a")
    page.run_all()
    page.cells[2]["source"] += "\nt['b'] = 1  # mine"
    page.run(1)
    page.click(1, "choose")
    server.script = fenced("t['a'] = t['a'].str.len()")
    page.edit(1, "read", "measure")
    page.run(1)
    assert "# mine" in page.sources[2]


def test_a_draft_that_is_corrected_in_a_contract_is_the_users(open_page, server):
    server.script = fenced(">>> half(4)\n3")
    page = open_page('%%complete --contract\ndef half(n):\n    """Halve n."""')
    page.run(0)
    page.edit(1, "    3\n", "    2\n")
    server.script = fenced("def half(n):\n    return n // 2")
    page.run(1)
    assert page.value("r.evidence") == "user" and "# drafted" not in page.sources[1]


def test_a_draft_of_a_contract_that_was_overruled_stays_so_after_a_click(open_page, server):
    server.script = fenced(">>> half(4)\n3\n>>> half(6)\n5")
    page = open_page('%%complete --contract\ndef half(n):\n    """Halve n."""')
    page.run(0)
    server.script = fenced("def half(n):\n    return n // 2")
    page.run(1)
    page.compared(1)
    assert not page.click(1, "choose")
    assert page.value("r.status, r.evidence") == ("SUCCESS", "user")


@pytest.mark.parametrize(("given", "left"), [("8", [4]), ("halves[0]", [8])])
def test_what_a_cell_made_stays_with_its_code_unless_it_would_add_up(
    open_page, server, given, left
):
    server.script = fenced("def half(n):\n    return n // 2")
    prompt = 'def half(n):\n    """Halve n, so half(4) -> 2."""\n\n'
    page = open_page(f"%%complete\n{prompt}halves = [half({given})]")
    page.evaluate("halves = [8]")
    page.run(0)
    page.compared(0)
    page.run(1)
    assert not page.click(0, "correct", "half(6) -> 3")
    page.edit(0, "Halve", "Split")
    page.run(0)
    assert "Split" in page.sources[1] and page.value("halves") == left


def test_a_function_that_needs_no_hint_is_defined(open_page):
    page = open_page("%%complete --explain\ndef half(n):\n    return n // 2\nassert half(4) == 2")
    page.run(0)
    assert page.value("half(6)") == 3


def test_a_cell_that_needs_no_hint_runs_whole(open_page):
    code = "def half(n):\n    return n // 2\nassert half(4) == 2\nfound = half(8)"
    page = open_page(f"%%complete --explain\n{code}")
    page.run(0)
    assert page.value("found") == 4


def test_a_function_that_gets_a_hint_is_defined_too(open_page):
    page = open_page("%%complete --explain\ndef half(n):\n    return n // 4\nassert half(4) == 2")
    page.run(0)
    assert page.value("half(8)") == 2


def test_an_edit_that_is_asked_anew_starts_from_the_users_own_code(open_page, server):
    server.script = fenced("def fee(n):\n    return n + 3")
    page = open_page("def fee(n):\n    return n", "%complete change fee to add 3")
    page.run_all()
    page.compared(1)
    page.run(2)
    server.script = fenced("def fee(n):\n    return n + 5")
    page.edit(1, "3", "5")
    page.run(1)
    assert "n + 3" not in page.value("r.diff") and "n + 5" in page.sources[2]
    page.run(2)
    page.edit(1, "change fee to add 5", "write doctests for fee")
    page.run(1)
    assert "n + 5" in page.value("r.full_output")
