"""The result cell through copying, editing and Run All."""

import json
import random
import re
import shutil
from pathlib import Path

import nbformat
import pytest

from doctest_complete.notebook.cells import Cell
from tests.browser.lab import expect, has_one_result, results, wait_for
from tests.samples import MIDDLE, TRIPLE, fenced, split_opinions

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
PROMPT = f"%%complete\n{TRIPLE}"


@pytest.fixture
def solved(open_notebook, model):
    """Cell 1 is a prompt, cell 2 its result, and cell 3 uses that."""
    notebook = open_notebook(PROMPT, "print('gives', triple(10))")
    model.script = fenced("return 3 * n")
    notebook.run(1)
    assert has_one_result(notebook, "3 * n")
    expect(notebook.output(1)).not_to_contain_text("Comparing")
    return notebook


def gives(notebook, value):
    notebook.run_all()
    expect(notebook.output(len(notebook.cells()) - 1)).to_have_text(f"gives {value}")


def test_run_all_needs_no_model_and_no_cache_and_rewrites_nothing(solved, model):
    def written():
        return [(cell.id, cell.source, cell.tag) for cell in map(Cell.read, solved.cells())]

    before, asked = written(), len(model.requests)
    solved.restart()
    solved.edit(0, "cache_dir = '", "cache_dir = 'another ")
    gives(solved, 30)
    expect(solved.output(1)).to_contain_text("Success")
    assert written()[1:] == before[1:] and len(model.requests) == asked


def test_run_all_uses_new_code_and_not_the_text_that_was_queued(solved, model):
    solved.edit(1, "%%complete", "%%complete --fresh")
    for code, value in (("n + 4", 14), ("n * n + 2", 102)):
        model.script = fenced(f"return {code}")
        gives(solved, value)
        assert has_one_result(solved, code)
    solved.cell(2).locator(".cm-content").click()
    wait_for(lambda: solved.page.keyboard.press("Control+z") or "n + 4" in solved.sources()[2])
    assert has_one_result(solved, "n + 4"), "an earlier result is no edit of the user's"


def test_a_pasted_result_becomes_the_renamed_functions(solved, model):
    solved.on_cells("copy-cell", 1, 2)
    solved.on_cells("paste-cell-below", 2)
    solved.edit(3, "triple", "thrice")
    solved.run(3)
    wait_for(lambda: "def thrice" in solved.sources()[4])
    solved.edit(2, "3 * n", "n + 4")
    solved.restart()
    gives(solved, 14)
    assert len(results(solved)) == 2


def test_a_duplicated_prompt_gets_a_result_of_its_own(solved, model):
    first = solved.sources()[2]
    solved.on_cells("duplicate-below", 1)
    solved.edit(2, "Three times", "Thrice")
    model.script = fenced("return n * 3")
    solved.run(2)
    wait_for(lambda: len(results(solved)) == 2)
    assert "n * 3" in results(solved)[0] and results(solved)[1] == first
    expect(solved.output(2)).to_contain_text("further down also defines")


def test_a_copy_of_an_open_question_has_no_buttons(open_notebook, model):
    notebook = open_notebook(f"%%complete\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run(1)
    expect(notebook.option(1, 1)).to_be_visible()
    notebook.on_cells("copy-cell", 1)
    notebook.on_cells("paste-cell-above", 1)
    expect(notebook.output(1).get_by_text("Paste the right one")).to_be_visible()
    expect(notebook.output(1).get_by_role("button")).to_have_count(0)
    expect(notebook.option(2, 1)).to_be_visible()


def test_a_duplicate_of_a_result_runs_what_it_shows(solved, model):
    solved.on_cells("duplicate-below", 2)
    solved.edit(1, "Three times", "Thrice")
    model.script = fenced("return n + 4")
    gives(solved, 30)
    assert ["n + 4" in source for source in results(solved)] == [True, False]
    expect(solved.output(1)).to_contain_text("further down also defines")


def test_a_failing_attempt_leaves_the_working_cell(solved, model):
    solved.edit(1, "    6\n", "    7\n")
    model.script = fenced("return n - 1")
    gives(solved, 30)
    expect(solved.output(1)).to_contain_text("Partial")
    expect(solved.output(1).locator(".dc-code:visible")).to_contain_text("n - 1")
    assert has_one_result(solved, "3 * n")


def test_fresh_code_goes_below_an_edit_and_wins(solved, model):
    solved.edit(2, "3 * n", "n + 4")
    mine = solved.sources()[2]
    solved.edit(1, "%%complete", "%%complete --fresh")
    model.script = fenced("return n * n + 2")
    for _ in range(2):
        gives(solved, 102)
        assert len(results(solved)) == 2 and results(solved)[0] == mine


def test_an_example_corrected_in_the_result_cell_counts(solved, model):
    solved.edit(2, "    6\n", "    8\n")
    model.script = fenced("return 4 * n")
    solved.run(1)
    assert has_one_result(solved, "4 * n")
    assert solved.sources()[1] == PROMPT.replace("6", "8")


def test_a_solution_sheet_of_the_first_release_stays_and_runs(open_notebook, model):
    sheet = nbformat.read(ROOT / "tests/release/stored/filled.ipynb", 4)
    notebook = open_notebook(*sheet.cells[1:], "print('gives', triple(10))")
    model.script, asked = fenced("return n + 8"), len(model.requests)
    gives(notebook, 30)
    assert has_one_result(notebook, "3 * n") and len(model.requests) == asked


def test_the_labs_solutions_stay_and_run(open_notebook, tab, model, shell):
    for name in ("lab.ipynb", "lab.slots.json", "replay.py"):
        shutil.copy(ROOT / "notebooks" / name, tab.lab.folder)
    lab, slots, solved = (tab.lab.folder / n for n in ("lab.ipynb", "lab.slots.json", "out.ipynb"))
    assert shell("fill", lab, "--slots", slots, "--output", solved).code == 0
    notebook = open_notebook(*nbformat.read(solved, 4).cells, "print('gives', 1)")
    before, model.script = results(notebook), fenced("return None")
    gives(notebook, 1)
    assert before and set(before) <= set(results(notebook))


def test_a_students_fix_of_a_replayed_failure_stays_alone(open_notebook, tab):
    shutil.copy(ROOT / "notebooks/replay.py", tab.lab.folder)
    lab = nbformat.read(ROOT / "notebooks/lab.ipynb", 4)
    [prompt] = [cell.source for cell in lab.cells if cell.id == "cycle-replay"]
    notebook = open_notebook("%load_ext replay", prompt, "print('gives', median([1, 2]))")
    notebook.run_all()
    assert has_one_result(notebook, "sorted(numbers)")
    notebook.edit(
        3, "sorted(numbers)[len(numbers) // 2]", "__import__('statistics').median(numbers)"
    )
    before = notebook.sources()
    gives(notebook, 1.5)
    assert notebook.sources() == before


def test_an_edited_contract_is_not_drafted_again(open_notebook, model):
    notebook = open_notebook(f"%%complete --contract --fresh\n{MIDDLE}")
    model.script = split_opinions()
    notebook.run(1)
    wait_for(lambda: len(notebook.cells()) == 3)
    notebook.edit(2, "  # drafted", "")
    mine = notebook.sources()[:3]
    for _ in range(2):
        notebook.run_all()
        wait_for(lambda: results(notebook))
        assert notebook.sources()[:3] == mine and len(notebook.cells()) == 4


MARKS = re.compile(r"mark\d+")


def rearrange(notebook, chance, action, at):
    last = len(notebook.cells()) - 1
    if action == "copy":
        notebook.on_cells("copy-cell", at, min(at + 1, last))
        notebook.on_cells("paste-cell-below", chance.randint(1, last))
    elif action == "duplicate":
        notebook.on_cells("duplicate-below", at)
    else:
        notebook.on_cells("move-cell-up" if at > 1 else "move-cell-down", at)


def test_random_work_loses_no_edit_and_each_cell_runs_what_it_shows(open_notebook, model):
    chance, edits = random.Random(1), []
    # After each cell, the kernel says what the function that it names is now.
    spy = (
        "import inspect, re\n"
        "def spy(outcome):\n"
        "    found = re.search(r'def (f\\d+)', outcome.info.raw_cell)\n"
        "    if found and '%%' not in outcome.info.raw_cell:\n"
        "        print('ran', *re.findall(r'mark\\d+', inspect.getsource(globals()[found[1]])))\n"
        "get_ipython().events.register('post_run_cell', spy)"
    )
    prompt = f"%%complete --strategy staged\n{TRIPLE}"
    notebook = open_notebook(spy, prompt.replace("triple", "f0"))
    notebook.run(1)
    notebook.on_cells("delete-cell", 1)
    for number in range(1, 25):
        model.script = fenced(f"mark{number} = 3\nreturn mark{number} * n")
        at = chance.randrange(1, len(notebook.cells()))
        source = notebook.sources()[at]
        action = chance.choice(["copy", "duplicate", "move", "change", "change", "run", "run all"])
        if action == "run all" or number % 8 == 0:
            before = {cell["id"] for cell in notebook.cells()}
            notebook.run_all()
            for cell in notebook.cells()[1:]:
                if cell["id"] in before and "%%" not in (shown := "".join(cell["source"])):
                    ran = MARKS.findall(json.dumps(cell["outputs"]))
                    assert ran == MARKS.findall(shown)
        elif action == "run" or number == 1:
            notebook.run(at)
            notebook.settle()
        elif action != "change":
            rearrange(notebook, chance, action, at)
        elif "%%" not in source:
            edits.append(f"mark{1000 + number}")
            notebook.set_source(
                at, source.replace("    return", f"    {edits[-1]} = 0\n    return")
            )
        elif chance.random() < 0.5:
            notebook.set_source(at, re.sub(r"\bf\d+", f"f{number}", source))
        else:
            notebook.set_source(at, source.replace('"""', f'"""Take {number}. ', 1))
        cells = list(map(Cell.read, notebook.cells()))
        assert all(any(mark in cell.source for cell in cells) for mark in edits)
        written_for = [cell.tag.prompt for cell in cells if cell.tag and not cell.is_copy]
        assert len(written_for) == len(set(written_for))
