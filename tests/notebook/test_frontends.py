"""What each kind of front end is sent, and what the kernel does with its clicks."""

import json
import subprocess
import sys

import pytest

from tests.kernel import PATIENCE, isolated_environment
from tests.notebook.test_endurance import SETTLE
from tests.samples import BY_VALUE, MIDDLE, TRIPLE, Stall, fenced, split_opinions

WIDGET = "application/vnd.jupyter.widget-view+json"
LOGGING = """import io, logging
logging.basicConfig(force=True, level='INFO', stream=(log := io.StringIO()))"""
RIGHT = fenced("return 3 * n")


@pytest.fixture
def asked(open_page, server):
    """A page whose first cell has an open question."""
    server.script = split_opinions()
    page = open_page(f"%%complete\n{MIDDLE}")
    page.run(0)
    page.compared(0)
    return page


def test_jupyterlab_is_shown_no_widget(open_page, server):
    server.script = RIGHT
    run = open_page(f"%%complete\n{TRIPLE}").run(0)
    shown = run.contents("display_data", "update_display_data")
    assert all(set(each["data"]) == {"text/html", "text/plain"} for each in shown)
    assert "Stopped, or disconnected" in shown[0]["data"]["text/html"]


def test_a_page_that_cannot_run_the_script_gets_a_widget_and_a_next_cell(complete):
    run = complete(TRIPLE, RIGHT, metadata={"cellId": "prompt", "deletedCells": []})
    assert WIDGET in run.contents("display_data")[0]["data"]
    assert [set(bundle) for bundle in run.displays] == [{"text/html", "text/plain"}]
    assert "3 * n" in run.next_input


def test_a_notebook_runner_gets_the_verdict_alone_with_lines_to_paste(kernel, complete):
    run = complete(MIDDLE, split_opinions())
    assert not run.contents("comm_open") and not run.stdout
    call, output = kernel.value("r.question.call, r.question.options[1].output")
    assert f">>> {call}\n    {output}" in run.text
    assert f"&gt;&gt;&gt; {call}\n{output}" in run.html


def test_a_console_gets_progress_as_text(complete):
    run = complete(TRIPLE, RIGHT, allow_stdin=True)
    assert "round 1" in run.stdout and run.text.startswith("SUCCESS")


def test_terminal_ipython_gets_plain_text(server, tmp_path):
    server.script = RIGHT
    script = tmp_path / "session.ipy"
    cell = f"%%complete {server.flags}\n{TRIPLE}"
    script.write_text(
        f"%load_ext doctest_complete\nshell = get_ipython()\nshell.run_cell({cell!r})\n"
        "print(triple(5), repr(shell.rl_next_input))"
    )
    command = [sys.executable, "-m", "IPython", str(script)]
    output = subprocess.check_output(
        command, env=isolated_environment(tmp_path), text=True, timeout=PATIENCE
    )
    assert "round 1" in output and "SUCCESS: " in output and "<div" not in output
    assert output.splitlines()[-1].startswith("15 'def triple")


def test_an_answer_reaches_the_verdict_both_cells_and_the_kernel(asked):
    call, output = asked.value("r.question.call, r.question.options[1].output")
    assert not asked.click(0, "choose", option=1)
    assert "✓ Success" in asked.verdict(0)
    assert asked.value("r.evidence, middle([9, 0, 5])") == ("user", 0)
    assert f">>> {call}\n    {output}\n" in asked.sources[0]
    assert asked.sources[1:] == [asked.value("r.full_output")]


def test_an_answer_that_no_candidate_gives_goes_to_the_model(asked, server):
    server.script = fenced("return str(len(numbers) > 0)")
    asked.click(0, "answer", "'True'")
    assert asked.value("r.examples[0].origin, r.examples[0].passed") == ("user", True)


def test_an_answer_that_nothing_passes_costs_no_code(asked):
    before = asked.sources[1]
    asked.click(0, "answer", "'no such thing'")
    assert asked.value("r.status, middle([9, 0, 5])") == ("PARTIAL", 5)
    assert "as it was before your answer" in asked.verdict(0)
    assert asked.sources[1:] == [before]


def test_a_slip_in_an_answer_is_refused_and_the_question_stays(asked):
    for typed in ("four", "[1, 2", "2 + 2", " "):
        assert "as Python prints it" in asked.click(0, "answer", typed)
    assert asked.value("r.evidence != 'user' and r.question is not None")


def test_the_box_under_a_question_takes_an_example_too(asked):
    assert not asked.click(0, "answer", "middle([9, 0, 5]) -> 0")
    assert asked.value("r.evidence, middle([9, 0, 5])") == ("user", 0)


def test_words_in_the_folded_box_reach_the_model_and_the_prompt(open_page, server):
    server.script = RIGHT
    page = open_page(f"%%complete --strategy staged\n{TRIPLE}")
    page.run(0)
    assert "<details" in page.controls(0)
    server.script = fenced("return n + n + n")
    page.click(0, "correct", "use only additions")
    assert "use only additions" in server.requests[-1]["messages"][-1]["content"]
    assert page.sources[0].startswith("%%complete --strategy staged\n")
    assert "use only additions" in page.sources[0] and "n + n + n" in page.sources[1]


def test_a_verdict_holds_no_copy_of_the_data_and_can_still_be_answered(asked):
    asked.evaluate(SETTLE + "import gc; gc.collect()")
    assert not asked.value("[each for each in gc.get_objects() if type(each).__name__ == 'Tools']")
    asked.click(0, "choose", option=1)
    assert asked.value("middle([9, 0, 5])") == 0


PRESS = """
import gc, ipywidgets
buttons = [each for each in gc.get_objects() if type(each) is ipywidgets.Button and each.comm]
[each for each in buttons if "vote" in each.description][-1].click()
"""


@pytest.mark.parametrize("metadata", [{"cellId": "vscode-cell:/a#1"}, {"colab": {"cell_id": "c1"}}])
def test_elsewhere_the_controls_need_no_script_and_new_code_is_shown(metadata, kernel, complete):
    run = complete(MIDDLE, split_opinions(), "--seed 1", metadata, allow_stdin=True)
    modules = {each["data"]["state"]["_model_module"] for each in run.contents("comm_open")}
    assert run.next_input and WIDGET in run.displays[-1]
    assert all(module.startswith("@jupyter-widgets/") for module in modules)
    kernel.run(SETTLE)
    before = kernel.value("r.prompt")
    kernel.run(PRESS)
    assert kernel.value("r.prompt") != before and kernel.value("r.evidence") == "user"


@pytest.mark.parametrize("metadata", [{"cellId": "vscode-cell:/a#2"}, {"colab": {"cell_id": "c2"}}])
def test_elsewhere_a_result_is_inserted_once_and_an_older_one_is_named(metadata, complete):
    runs = [
        complete(TRIPLE, fenced(f"return {code}"), metadata=metadata, allow_stdin=True)
        for code in ("3 * n", "3 * n", "n * 3")
    ]
    assert [bool(run.next_input) for run in runs] == [True, False, True]
    assert "return 3 * n" in runs[1].text
    assert ["An older result" in run.text for run in runs] == [False, False, True]


def test_vs_codes_saved_notebook_shows_an_older_result_after_a_restart(kernel, complete, tmp_path):
    sources = [f"%%complete\n{TRIPLE}", "def triple(n):\n    return n + n + n"]
    cells = [{"cell_type": "code", "source": source, "metadata": {}} for source in sources]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    kernel.run(f"__vsc_ipynb_file__ = {str(tmp_path / 'a.ipynb')!r}")
    run = complete(TRIPLE, RIGHT, metadata={"cellId": "vscode-cell:/a#3"}, allow_stdin=True)
    assert "An older result" in run.text


def test_a_server_that_runs_the_cells_and_drops_payloads_shows_the_code(complete):
    run = complete(TRIPLE, RIGHT, allow_stdin=True)
    assert "return 3 * n" in run.text and "is in the result cell" not in run.text


def test_a_late_update_belongs_to_its_prompt_and_no_log_line_lands_elsewhere(open_page, server):
    with Stall(BY_VALUE, then=split_opinions()) as server.script:
        page = open_page(f"%%complete\n{MIDDLE}")
        prompt = page.run(0)
        updates = len(prompt.contents("update_display_data"))
        page.evaluate(LOGGING)
    later = page.finish(page.kernel.start(f"%%capture caught\n{SETTLE}pass"))[0]
    page.compared(0)
    assert len(prompt.contents("update_display_data")) > updates and not later.displays
    assert page.value("caught.outputs, log.getvalue()") == ([], "")
    page.evaluate("logging.basicConfig(force=True, level='WARNING', stream=io.StringIO())")


def test_what_the_copy_cannot_settle_is_tried_in_the_kernel_on_a_click(open_page, server):
    server.script = fenced("return next(numbers) * n")
    page = open_page("numbers = (3 for _ in range(999))", f"%%complete\n{TRIPLE}")
    page.run_all()
    page.compared(1)
    assert page.value("r.status, r.needs_kernel") == ("UNVERIFIED", True)
    server.script = ""
    page.click(1, "kernel")
    assert page.value("r.status, triple(5)") == ("SUCCESS", 15)


def test_a_step_is_never_run_and_its_rivals_can_be_chosen(open_page, server):
    pytest.importorskip("pandas")
    replies = iter([fenced("sales['amount'].sum()"), fenced("sales['amount'].max()")] * 20)
    server.script = lambda request: next(replies)
    table = "import pandas as pd\nsales = pd.DataFrame({'amount': [11, 22, 44]})"
    page = open_page(table, "%complete what's the amount of sales?")
    page.run_all()
    page.compared(1)
    assert page.value("r.task_type, r.prompt") == ("STEP", "what's the amount of sales?")
    assert "dc-rivals" in page.verdict(1) and "Make it a function" in page.controls(1)
    chosen = page.value("r.question.options[1].output")
    page.click(1, "choose", option=1)
    assert chosen in page.sources[2] and "✓ Success" in page.verdict(1)
    asked = len(server.requests)
    page.run_all()
    assert len(server.requests) == asked and len(page.cells) == 3


def test_code_that_is_shown_in_the_verdict_shows_no_credential(complete):
    run = complete(f"password = 'tr0ub4dor&3-horse'\n\n{TRIPLE}", RIGHT)
    assert "3 * n" in run.text and "tr0ub4dor" not in run.text + run.html
    assert "tr0ub4dor" in run.next_input


def test_the_short_form_alone_repairs_the_cell_that_raised(open_page, server):
    server.script = fenced("total = sum(numbers)")
    page = open_page("numbers = [1, 2]", "total = sum(number)", "%complete --repair")
    assert [page.run(index).ok for index in range(3)] == [True, False, True]
    assert "sum(numbers)" in page.sources[3] and not page.value("'total' in globals()")


def test_doctests_for_a_finished_function_come_as_plain_code(open_page, server):
    server.script = fenced(">>> half(8)\n4")
    page = open_page("%%complete --contract\ndef half(n: int):\n    return n // 2")
    page.run(0)
    assert page.sources[1].startswith("def half") and ">>> half(" in page.sources[1]


def test_a_function_that_was_only_named_is_changed_by_its_result_cell_alone(open_page, server):
    server.script = fenced("def scale(n):\n    return 3 * n")
    page = open_page("def scale(n: int):\n    return 2 * n", "%complete change `scale` to triple n")
    for _ in range(2):
        page.run(0)
        page.run(1)
        assert page.value("scale(1)") == 2
    page.run(2)
    assert page.value("scale(1)") == 3


def test_asking_why_a_function_fails_takes_the_assert_that_raised_and_writes_no_cell(open_page):
    function = "def half(n):\n    return n // 2"
    page = open_page(function, "assert half(3) == 1.5", "%complete why does `half` fail?")
    assert [page.run(index).ok for index in range(3)] == [True, False, True]
    assert "Look at line 2" in page.verdict(2) and not page.controls(2) and len(page.cells) == 3
