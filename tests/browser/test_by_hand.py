"""What a person types survives, and the keyboard stays where they need it."""

import pytest

from tests.browser.lab import PANEL, Notebook, expect, has_one_result, wait_for
from tests.samples import BY_PLACE, MIDDLE, TRIPLE, fenced, in_turn, split_opinions

pytestmark = pytest.mark.browser

IN_BOX = "() => document.activeElement.tagName === 'TEXTAREA'"
IN_CELL = "() => Boolean(document.activeElement.closest('.jp-Cell'))"


@pytest.fixture
def asked(open_notebook, model):
    model.script = split_opinions()
    notebook = open_notebook(f"%%complete\n{MIDDLE}")
    notebook.run(1)
    expect(notebook.option(1, 1)).to_be_visible()
    return notebook


def test_a_doctest_typed_into_the_result_cell_survives_an_answer(asked):
    asked.edit(2, "    >>> middle([7", "    >>> middle([5, 5, 5])\n    5\n    >>> middle([7")
    asked.option(1, 1).click()
    expect(asked.output(1)).to_contain_text("✓ Success")
    assert has_one_result(asked, "return numbers[")
    assert all("middle([5, 5, 5])" in source for source in asked.sources()[1:])


def test_the_focus_stays_in_the_box_on_a_refusal_and_in_the_cell_on_an_answer(asked, model):
    box = asked.output(1).locator("textarea")
    box.fill("[1, 2")
    box.press("Enter")
    expect(asked.output(1)).to_contain_text("as Python prints it")
    assert asked.page.evaluate(IN_BOX)
    model.script = in_turn(BY_PLACE)
    box.fill("middle([9, 0, 5]) -> 0")
    box.press("Enter")
    expect(asked.output(1)).to_contain_text("✓ Success")
    asked.page.wait_for_function(IN_CELL)


def test_only_the_page_that_ran_the_prompt_edits_its_cells(open_notebook, model, browser):
    model.script = fenced("return 3 * n")
    notebook = open_notebook(f"%%complete --strategy staged\n{TRIPLE}")
    other = Notebook(browser.new_page(), notebook.lab)
    other.visit(notebook.name)
    notebook.run(1)
    assert has_one_result(notebook, "3 * n")
    wait_for(lambda: notebook.page.evaluate(f"() => {PANEL}.model.dirty"))
    other.settle()
    assert len(other.sources()) == 2
    other.page.close()
