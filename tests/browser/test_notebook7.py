import importlib.util
import sys

import pytest

from tests.browser.lab import Lab, Notebook, expect, has_one_result
from tests.needs import missing
from tests.samples import MIDDLE, split_opinions

pytestmark = pytest.mark.browser


def test_a_question_is_answered_and_the_result_stands(browser, model, variables, tmp_path):
    if not importlib.util.find_spec("notebook"):
        missing("notebook")
    with Lab(tmp_path, (sys.executable, "-m", "notebook"), **variables) as lab:
        cells = ["%load_ext doctest_complete", f"%%complete\n{MIDDLE}", "print(middle([9, 0, 5]))"]
        lab.write("seven.ipynb", cells)
        notebook = Notebook(browser.new_page(viewport={"width": 1200, "height": 1600}), lab)
        notebook.visit("seven.ipynb", route="notebooks")
        model.script = split_opinions()
        notebook.run_all()
        assert has_one_result(notebook, "sorted")
        notebook.option(1, 1).click()
        assert has_one_result(notebook, "return numbers[")

        expect(notebook.output(1)).not_to_contain_text("Comparing")
        notebook.restart()
        before, asked = notebook.sources(), len(model.requests)
        notebook.run_all()
        expect(notebook.output(1)).to_contain_text("stands")
        expect(notebook.output(3)).to_have_text("0")
        assert notebook.sources() == before and len(model.requests) == asked
        notebook.page.close()
