import json
import threading

import pytest

from doctest_complete.notebook.cells import Tag
from tests.browser.lab import PANEL, expect, wait_for
from tests.kernel import PATIENCE
from tests.prompts import MIDDLE, TRIPLE, Stall, fenced, middle, split_opinions

pytestmark = pytest.mark.browser

PROMPT = f"%%complete\n{TRIPLE}"
FRESH = f"%%complete --fresh\n{TRIPLE}"


def results(notebook):
    """The sources of the cells that define a function, other than prompts."""
    return [source for source in notebook.sources() if "def " in source and "%%" not in source]


def has_one_result(notebook, code):
    """Wait until the only result cell holds `code`, with the tag that vouches for it."""

    def settled():
        cells = notebook.cells()
        tagged = [(Tag.read(c["metadata"]), "".join(c["source"])) for c in cells]
        vouched = [source for tag, source in tagged if tag and not tag.edited(source)]
        return len(vouched) == 1 and code in vouched[0] and results(notebook) == vouched

    return wait_for(settled)


def test_the_view_turns_into_a_verdict_and_a_new_cell(open_notebook, model):
    costly = PROMPT.replace("Three times n.", "Três times n: <b>$1</b> becomes $3. 🙂")
    notebook = open_notebook(costly, "after = 1")
    with Stall(fenced("return n + 3")) as model.script:
        notebook.start(1)
        expect(notebook.output(1)).to_contain_text("WRONG_VALUE")
        expect(notebook.output(1).locator(".widget-html")).to_contain_text("Working")
        model.script = fenced("return 3 * n  # $1 and $2")
    expect(notebook.output(1)).to_contain_text("Success")
    assert has_one_result(notebook, "3 * n")
    assert notebook.sources()[3] == "after = 1"
    assert notebook.evaluate("triple(5)") == "15"
    expect(notebook.output(1).locator(".widget-html, mjx-container")).to_have_count(0)


def test_running_again_leaves_one_result_cell_even_after_a_restart(open_notebook, model):
    notebook = open_notebook(FRESH)
    for code in ("3 * n", "3 * n", "n * 3"):
        model.script = fenced(f"return {code}")
        notebook.run(1)
        assert has_one_result(notebook, code)
    notebook.restart()
    model.script = fenced("return n + n + n")
    notebook.run(0)
    notebook.run(1)
    assert has_one_result(notebook, "n + n + n")


def test_an_edited_result_stays_and_only_fresh_inserts_beside_it(open_notebook, model):
    notebook = open_notebook(PROMPT)
    model.script = fenced("return 3 * n")
    notebook.run(1)
    assert has_one_result(notebook, "3 * n")
    mine = notebook.sources()[2].replace("3 * n", "sum([n] * 3)")
    notebook.set_source(2, mine)

    notebook.run(1)
    expect(notebook.output(1)).to_contain_text("You edited the result cell")
    wait_for(lambda: results(notebook) == [mine])

    notebook.set_source(1, FRESH)
    for code in ("n * 3", "n + 2 * n"):
        model.script = fenced(f"return {code}")
        notebook.run(1)
        wait_for(lambda code=code: len(now := results(notebook)) == 2 and code in now[0])
        assert results(notebook)[1] == mine


def test_run_all_uses_the_new_code_and_not_the_text_that_was_queued(open_notebook, model):
    notebook = open_notebook(FRESH, "print('gives', triple(10))")
    for code, value in (("3 * n", 30), ("n + 4", 14), ("n * n + 2", 102)):
        model.script = fenced(f"return {code}")
        notebook.command("notebook:run-all-cells")
        assert has_one_result(notebook, code)
        expect(notebook.output(3)).to_have_text(f"gives {value}")


def test_an_answer_reaches_the_verdict_the_cells_and_the_kernel(open_notebook, model):
    notebook = open_notebook(f"%%complete --out r\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run(1)
    assert has_one_result(notebook, "sorted")
    view, asked = notebook.output(1), len(model.requests)
    expect(view.get_by_text("Paste the right one")).to_be_hidden()

    view.get_by_role("textbox").fill("[1, 2")
    view.get_by_role("textbox").press("Enter")
    expect(view.get_by_role("status")).to_contain_text("[1, 2")

    view.get_by_role("button").nth(1).click()
    expect(view).to_contain_text("Success")
    assert has_one_result(notebook, "return numbers[")
    assert notebook.evaluate("middle([9, 0, 5]), r.evidence") == "(0, 'user')"
    assert len(model.requests) == asked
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
    view, asked = notebook.output(1), len(model.requests)
    release = threading.Event()
    model.script = lambda body: release.wait(PATIENCE) and fenced("return -len(numbers)")
    view.get_by_role("textbox").fill("123")
    view.get_by_role("textbox").press("Enter")
    expect(view.get_by_role("status")).to_contain_text("Asking the model")
    if subshells != "disabled":
        view.get_by_role("button", name="Stop").click()
        stopping = "any(link._stopping.is_set() for link in Link._open.values())"
        link = "vars(__import__('sys').modules['doctest_complete.notebook.link'])"
        wait_for(lambda: notebook.evaluate(f"eval({stopping!r}, {link})") == "True")
    else:
        expect(view.get_by_role("button", name="Stop")).to_have_count(0)
        notebook.command("notebook:interrupt-kernel")
    release.set()
    expect(view).to_contain_text("Interrupted")
    assert len(model.requests) <= asked + 1
    assert "123" in notebook.sources()[1] and has_one_result(notebook, "sorted")


def test_a_question_can_be_answered_after_the_page_is_reloaded(open_notebook, model):
    notebook = open_notebook(f"%%complete\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run(1)
    assert has_one_result(notebook, "sorted")
    notebook.command("docmanager:save")
    notebook.visit(notebook.name)
    notebook.output(1).get_by_role("button").nth(1).click()
    expect(notebook.output(1)).to_contain_text("Your answer is now an example")
    assert has_one_result(notebook, "return numbers[")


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
    expect(notebook.output(1).get_by_role("textbox")).to_be_visible()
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
