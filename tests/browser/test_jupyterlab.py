import json
import threading

import pytest

from tests.browser.lab import PANEL, expect, has_one_result, results, wait_for
from tests.kernel import PATIENCE
from tests.samples import BY_VALUE, MIDDLE, TRIPLE, Stall, fenced, middle, split_opinions

pytestmark = pytest.mark.browser

PROMPT = f"%%complete\n{TRIPLE}"


def test_the_view_turns_into_a_verdict_and_a_new_cell(open_notebook, model):
    costly = PROMPT.replace("Three times n.", "Três times n: <b>$1</b> becomes $3. 🙂")
    notebook = open_notebook(costly, "after = 1")
    with Stall(fenced("return n + 3")) as model.script:
        notebook.start(1)
        expect(notebook.output(1)).to_contain_text("WRONG_VALUE")
        expect(notebook.output(1)).to_contain_text("Working")
        model.script = fenced("return 3 * n  # $1 and $2")
    expect(notebook.output(1)).to_contain_text("Success")
    assert has_one_result(notebook, "3 * n")
    assert notebook.sources()[3] == "after = 1"
    assert notebook.evaluate("triple(5)") == "15"
    expect(notebook.output(1).locator("mjx-container")).to_have_count(0)


def test_the_cell_ends_with_code_and_the_question_comes_later(open_notebook, model):
    notebook = open_notebook(f"%%complete\n{MIDDLE}", "print('gives', middle([9, 0, 5]))")
    view = notebook.output(1)
    with Stall(BY_VALUE, then=split_opinions()) as model.script:
        notebook.run_all()
        assert has_one_result(notebook, "sorted")
        expect(notebook.output(3)).to_have_text("gives 5")
        expect(view).to_contain_text("Comparing")
        view.get_by_text("Not what you meant?").click()
        view.get_by_role("textbox").press_sequentially("half typed")
        before = notebook.sources()
    expect(notebook.option(1, 1)).to_be_visible()
    expect(view.get_by_role("textbox")).to_have_value("half typed")
    expect(view.get_by_role("textbox")).to_be_focused()
    assert notebook.sources() == before


@pytest.mark.parametrize("how", ["restart", "interrupt", "re-run", "run all", "another prompt"])
def test_whatever_ends_a_comparison_leaves_a_true_verdict(how, open_notebook, model):
    notebook = open_notebook(f"%%complete\n{MIDDLE}")
    view = notebook.output(1)
    with Stall(BY_VALUE, then=split_opinions()) as stall:
        model.script = stall
        notebook.run(1)
        assert has_one_result(notebook, "sorted") and stall.reached.wait(PATIENCE)
        expect(view).to_contain_text("Comparing")
        code = notebook.sources()[2]
        model.script = fenced("return 3 * n")
        if how == "restart":
            notebook.restart()
        elif how == "interrupt":
            notebook.command("notebook:interrupt-kernel")
        elif how == "re-run":
            notebook.run(1)
        elif how == "run all":
            notebook.run_all()
        else:
            notebook.on_cells("insert-cell-below", 2)
            notebook.set_source(3, PROMPT)
            notebook.run(3)
            expect(notebook.output(3)).to_contain_text("Success")
        expect(view).to_contain_text("stands" if "run" in how else "was not finished")
        expect(view).to_contain_text("Weak evidence")
        expect(view).not_to_contain_text("Comparing")
    assert [source for source in results(notebook) if "middle" in source] == [code]


def test_a_restart_in_mid_run_says_that_it_stopped(open_notebook, model):
    notebook = open_notebook(PROMPT)
    with Stall() as model.script:
        notebook.start(1)
        expect(notebook.output(1)).to_contain_text("Working")
        notebook.restart()
        expect(notebook.output(1)).to_contain_text("Stopped")
        expect(notebook.output(1)).not_to_contain_text("Working")


@pytest.mark.parametrize("how", ["reload", "reload unsaved", "reopen"])
def test_a_verdict_survives_a_reload_in_mid_run(how, open_notebook, model):
    notebook = open_notebook(f"%%complete\n{MIDDLE}")
    with Stall(then=split_opinions()) as model.script:
        notebook.start(1)
        expect(notebook.output(1)).to_contain_text("Working")
        if "unsaved" not in how:
            notebook.command("docmanager:save")
        if how == "reopen":
            notebook.page.evaluate(f"() => {PANEL}.dispose()")
        else:
            notebook.page.goto("about:blank")
    (notebook.open if how == "reopen" else notebook.visit)(notebook.name)
    assert has_one_result(notebook, "sorted")
    notebook.option(1, 1).click()
    expect(notebook.output(1)).to_contain_text("Your answer is now an example")
    assert has_one_result(notebook, "return numbers[")


def test_an_answer_can_be_the_notebooks_own_exception(open_notebook, model):
    notebook = open_notebook("class TooFew(Exception): pass", f"%%complete\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run_all()
    expect(notebook.option(2, 1)).to_be_visible()
    model.script = fenced("if numbers != [7, 1, 4]:\n    raise TooFew\nreturn sorted(numbers)[1]")
    notebook.output(2).get_by_role("textbox").fill("TooFew")
    notebook.output(2).get_by_role("textbox").press("Enter")
    wait_for(lambda: "TooFew" in notebook.sources()[2])
    assert "Traceback" in notebook.sources()[2]


def test_an_answer_reaches_the_verdict_the_cells_and_the_kernel(open_notebook, model):
    notebook = open_notebook(f"%%complete --out r\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run(1)
    assert has_one_result(notebook, "sorted")
    view = notebook.output(1)
    expect(notebook.option(1, 1)).to_be_visible()
    expect(view.get_by_text("Paste the right one")).to_be_hidden()

    view.get_by_role("textbox").fill("[1, 2")
    view.get_by_role("textbox").press("Enter")
    expect(view.get_by_role("status")).to_contain_text("[1, 2")

    notebook.option(1, 1).click()
    expect(view).to_contain_text("Success")
    assert has_one_result(notebook, "return numbers[")
    assert notebook.evaluate("middle([9, 0, 5]), r.evidence") == "(0, 'user')"
    assert notebook.sources()[1].startswith("%%complete --out r\ndef middle")

    # The answer is now in the prompt, so it outlives the kernel.
    notebook.restart()
    notebook.run(0)
    notebook.run(1)
    assert notebook.evaluate("middle([9, 0, 5]), r.evidence") == "(0, 'user')"
    assert has_one_result(notebook, "return numbers[")


@pytest.mark.parametrize("subshells", ["perCommTarget", "disabled"])  # The defaults of 4.6 and 4.7.
def test_the_work_on_an_answer_can_be_stopped(open_notebook, model, subshells):
    notebook = open_notebook(f"%%complete --out r\n{MIDDLE}")
    kernel = f"{PANEL}.sessionContext.session.kernel"
    notebook.page.evaluate(f"mode => {{ {kernel}.commsOverSubshells = mode; }}", subshells)
    model.script = split_opinions()
    notebook.run(1)
    expect(notebook.option(1, 1)).to_be_visible()
    view, asked = notebook.output(1), len(model.requests)
    release = threading.Event()
    model.script = lambda body: release.wait(PATIENCE) and fenced("return -len(numbers)")
    view.get_by_role("textbox").fill("123")
    view.get_by_role("textbox").press("Enter")
    expect(view.get_by_role("status")).to_contain_text("Asking the model")
    if subshells != "disabled":
        view.get_by_role("button", name="Stop").click()
        expect(view).to_contain_text("Stopped")
    else:
        expect(view.get_by_role("button", name="Stop")).to_have_count(0)
        notebook.command("notebook:interrupt-kernel")
    release.set()
    expect(view).to_contain_text("Stopped")
    assert len(model.requests) <= asked + 1
    assert "123" in notebook.sources()[1] and has_one_result(notebook, "sorted")


def test_an_interrupt_keeps_the_best_attempt_and_stops_the_queue(open_notebook, model):
    notebook = open_notebook(PROMPT, "after = 1")
    with Stall(fenced("return n + 3")) as model.script:
        notebook.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells'); }")
        assert model.script.reached.wait(PATIENCE)
        notebook.command("notebook:interrupt-kernel")
        expect(notebook.output(1)).to_contain_text("Interrupted")
    assert has_one_result(notebook, "n + 3")
    expect(notebook.output(1)).not_to_contain_text("Traceback")
    assert notebook.evaluate("after") == notebook.evaluate("triple") == "NameError"

    # A later interrupt does not replace a result.
    with Stall(fenced("return n - 3")) as model.script:
        notebook.start(1)
        assert model.script.reached.wait(PATIENCE)
        notebook.command("notebook:interrupt-kernel")
        expect(notebook.output(1).locator(".dc-code:visible")).to_contain_text("n - 3")
        expect(notebook.output(1)).to_contain_text("Interrupted")
    assert has_one_result(notebook, "n + 3")


def test_a_saved_copy_reads_well_and_still_keeps_one_result_cell(open_notebook, model):
    notebook = open_notebook(f"%%complete --fresh\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run(1)
    assert has_one_result(notebook, "sorted")
    expect(notebook.option(1, 1)).to_be_visible()
    notebook.command("docmanager:save")
    notebook.restart()
    expect(notebook.output(1).get_by_text("Paste the right one")).to_be_visible()
    notebook.close()

    saved = (notebook.lab.folder / notebook.name).read_text(encoding="utf-8")
    assert "widget" not in saved
    # Any change voids the signature, so the copy is not trusted and loses its style sheet.
    copy = json.loads(saved)
    copy["metadata"]["title"] = "A copy"
    (notebook.lab.folder / "copy.ipynb").write_text(json.dumps(copy))
    notebook.open("copy.ipynb")
    expect(notebook.output(1).get_by_text("Paste the right one")).to_be_visible()
    expect(notebook.output(1).locator("style, button")).to_have_count(0)
    assert "color-mix" not in notebook.output(1).inner_text()

    model.script = middle("max(numbers)")
    notebook.run(0)
    notebook.run(1)
    assert has_one_result(notebook, "max(numbers)")
