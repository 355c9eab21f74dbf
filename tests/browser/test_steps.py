"""Steps as an analyst meets them: the preview, a figure, a choice between outcomes, and a fix."""

import re

import pytest

from tests.browser.lab import expect, wait_for
from tests.samples import fenced

pytestmark = pytest.mark.browser

TABLE = """import pandas as pd
t = pd.DataFrame({'shop': ['<b>x</b>', '$y$', '$y$'], 'paid': ['$1,200.50', '$3.00', '4.5']})
t['units'] = [1, 2, 6]"""
SUM, MEAN = "t.groupby('shop')['units'].sum()", "t.groupby('shop')['units'].mean()"


def has_result(notebook, index, code):
    return wait_for(lambda: code in "".join(notebook.sources()[index : index + 1]))


@pytest.fixture
def asked(open_notebook, model):
    """Cell 1 makes the table, and cell 2 has been run."""

    def ask(cell, *replies):
        notebook = open_notebook(TABLE, cell)
        model.script = [fenced(reply) for reply in replies]
        notebook.run(1)
        notebook.run(2)
        return notebook

    return ask


def test_the_preview_shows_what_would_change_and_the_step_becomes_a_function(asked):
    code = "t['paid'] = t['paid'].str.replace('[$,]', '', regex=True).astype(float)"
    notebook = asked("%complete convert paid in t to numbers", code)
    preview = notebook.output(2).locator(".dc-preview")
    expect(preview.locator("tbody tr").first).to_have_text("<b>x</b>1200.51")
    expect(preview.locator("ins")).to_have_text("paid")
    expect(preview).to_contain_text("$y$")
    expect(preview).to_contain_text("→ float64")
    assert has_result(notebook, 3, f"{code}\nt")
    assert notebook.evaluate("t['paid'][1]") == "'$3.00'"
    notebook.run(3)
    assert notebook.evaluate("float(t['paid'][1])") == "3.0"
    expect(notebook.output(2)).not_to_contain_text("Comparing")
    notebook.button(2, "Make it a function").click()
    assert has_result(notebook, 3, "'paid': ['$1,200.50', '$3.00', '4.5']")


def test_plot_it_shows_the_figure_of_the_last_result(asked, model):
    notebook = asked(SUM)
    model.script = fenced(f"{SUM}.plot.bar()")
    notebook.on_cells("insert-cell-below", 2)
    notebook.set_source(3, "%complete plot it")
    notebook.run(3)
    figure = notebook.output(3).locator(".dc-preview img")
    expect(figure).to_be_visible()
    assert wait_for(lambda: figure.evaluate("image => image.naturalWidth")) > 200
    assert has_result(notebook, 4, f"{SUM}.plot.bar()")


def test_a_click_on_one_of_two_outcomes_writes_its_code(asked):
    notebook = asked("%complete units by shop in t", SUM, MEAN, SUM)
    rivals = notebook.output(2).locator(".dc-rivals > div")
    expect(rivals).to_have_count(2)
    expect(rivals.nth(1)).to_contain_text("4.0")
    assert rivals.nth(0).bounding_box()["y"] == rivals.nth(1).bounding_box()["y"]
    assert has_result(notebook, 3, SUM)
    notebook.run(3)
    expect(notebook.cell(3)).to_contain_text("dtype")
    notebook.option(2, 1).click()
    expect(notebook.cell(3)).not_to_contain_text("dtype")
    expect(notebook.output(2)).to_contain_text("✓ Success")
    assert has_result(notebook, 3, MEAN)


def test_a_fix_takes_the_place_of_the_cell_that_raised(asked, model):
    broken = "t['units'] = t['units'] * 2\nt['unit'].sum()"
    fixed = broken.replace("'unit'", "'units'")
    notebook = asked(broken)
    expect(notebook.output(2)).to_contain_text("KeyError")
    model.script = fenced(fixed)
    notebook.on_cells("insert-cell-below", 2)
    notebook.set_source(3, "%complete --repair")
    notebook.run(3)
    expect(notebook.output(3).locator(".dc-added").first).to_contain_text("t['units'].sum()")
    expect(notebook.output(3).locator(".dc-preview pre")).to_have_text("18")
    assert has_result(notebook, 4, fixed)
    notebook.button(3, "Replace the cell that raised").click()
    wait_for(lambda: notebook.sources()[2:] == [fixed, "# %complete --repair"])
    notebook.run_all()
    expect(notebook.output(2)).to_have_text(re.compile("18"))


def test_a_step_that_has_run_can_be_undone(asked):
    notebook = asked("%complete double the units in t", "t['units'] = t['units'] * 2")
    assert has_result(notebook, 3, "* 2")
    notebook.run(3)
    assert notebook.evaluate("t['units'].tolist()") == "[2, 4, 12]"
    notebook.button(2, "Undo this step").click()
    expect(notebook.output(2)).to_contain_text("is undone")
    assert notebook.evaluate("t['units'].tolist()") == "[1, 2, 6]"
