"""The first result at once, and the comparison behind it."""

import pytest

from tests.kernel import PATIENCE
from tests.notebook.page import code_cell
from tests.samples import BY_PLACE, BY_VALUE, MIDDLE, TRIPLE, Stall, fenced, in_turn, split_opinions

UNFINISHED = "was not finished"


@pytest.fixture
def comparing(open_page, server):
    """A page whose first cell has ended, while its comparison waits for the model."""
    with Stall(BY_VALUE, then=split_opinions()) as stall:
        server.script = stall
        page = open_page(f"%%complete\n{MIDDLE}")
        assert page.run(0).ok and stall.reached.wait(PATIENCE)
        page.release = stall.__exit__
        yield page


def test_the_code_comes_at_once_and_the_question_later(comparing):
    before = comparing.sources
    assert "sorted" in before[1] and "Comparing" in comparing.controls(0)
    assert comparing.value("middle([9, 0, 5]), r.comparing, r.question") == (5, True, None)
    comparing.release()
    comparing.compared(0)
    assert 'data-action="choose"' in comparing.controls(0)
    assert UNFINISHED not in comparing.verdict(0)
    assert comparing.value("r.comparing, r.question is None") == (False, False)
    assert comparing.sources == before


@pytest.mark.parametrize("how", ["button", "interrupt", "interrupted cell", "another prompt"])
def test_whatever_ends_it_leaves_the_same_success(how, comparing, server):
    before = comparing.sources[1]
    if how == "button":
        comparing.click(0, "halt")
    elif how == "interrupt":
        comparing.kernel.interrupt()
    else:
        server.script = fenced("return 3 * n")
        cell = "raise KeyboardInterrupt" if "cell" in how else f"%%complete --out s\n{TRIPLE}"
        comparing.cells.append(code_cell(cell))
        comparing.run(2)
    comparing.compared(0)
    assert UNFINISHED in comparing.verdict(0) and "Stopped" not in comparing.verdict(0)
    assert comparing.value("r.status, r.stop_reason") == ("SUCCESS", "interrupted")
    assert comparing.sources[1] == before and comparing.value("middle([9, 0, 5])") == 5


def test_a_correction_does_not_wait_for_the_comparison(comparing, server):
    server.script = in_turn(BY_PLACE)
    assert not comparing.click(0, "correct", "middle([9, 0, 5]) -> 0")
    assert comparing.value("r.evidence, middle([9, 0, 5])") == ("user", 0)


def test_a_better_candidate_waits_for_a_click(open_page, server):
    with Stall(BY_PLACE.replace("    4\n", "    1\n"), then=in_turn(BY_VALUE)) as server.script:
        page = open_page(
            "%%complete\n"
            + MIDDLE.replace('."""', '.\n\n    >>> middle([1, 2, 3])\n    2\n    """')
        )
        page.run(0)
    page.compared(0)
    assert "looks better" in page.verdict(0) and "dc-added" in page.verdict(0)
    assert "sorted" not in page.sources[1] and page.value("middle([9, 0, 5])") == 0
    page.click(0, "accept")
    assert "sorted" in page.sources[1] and page.value("middle([9, 0, 5])") == 5


def test_later_cells_do_not_disturb_it(open_page, server):
    with Stall(
        fenced("return K * n"), then=lambda request: fenced("return n * K")
    ) as server.script:
        page = open_page("K = 3", f"%%complete\n{TRIPLE}", "K = None")
        page.run_all()
    page.compared(1)
    assert page.value("r.status, [a.failure for a in r.attempts if a.failure]") == ("SUCCESS", [])
    assert "No rival differs" in page.verdict(1)
