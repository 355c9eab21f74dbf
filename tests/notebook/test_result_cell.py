"""A result cell belongs to one prompt, and stands while that is unchanged."""

import json
import random
from pathlib import Path

import pytest

from doctest_complete.judge.result import Result
from doctest_complete.notebook.cells import KEY, Asked, Cell, Tag, results_by_prompt
from doctest_complete.notebook.placing import Destination, Notebook
from tests.notebook.page import code_cell, pasted, write_result
from tests.samples import BY_PLACE, MIDDLE, TRIPLE, fenced, in_turn, split_opinions

PROMPT = f"%%complete\n{TRIPLE}"
RIGHT = fenced("return 3 * n")
FILLED = Path(__file__).parents[1] / "release" / "stored" / "filled.ipynb"


@pytest.fixture
def solved(open_page, server):
    """A page with a prompt and its result, whose model has heard nothing since."""
    server.script = RIGHT
    page = open_page(PROMPT)
    page.run(0)
    page.compared(0)
    page.evaluate("del triple, r")
    server.requests.clear()
    return page


def test_a_result_stands_with_no_model_and_no_cache(solved, server, tmp_path):
    for file in tmp_path.glob("results/*"):
        file.unlink()
    before = json.dumps(solved.cells)
    solved.run(0)
    assert solved.value("triple(5), r.status, r.evidence, r.cached") == (
        15,
        "SUCCESS",
        "user",
        False,
    )
    solved.run_all()
    assert json.dumps(solved.cells) == before and not server.requests


def test_taking_fresh_off_the_line_asks_for_nothing(solved, server):
    solved.edit(0, "%%complete", "%%complete --fresh")
    server.script = fenced("return n * 3")
    solved.run(0)
    solved.compared(0)
    server.script = RIGHT
    solved.edit(0, " --fresh", "")
    solved.run(0)
    assert "stands" in solved.verdict(0) and "n * 3" in solved.sources[1]


def test_an_edit_that_breaks_the_code_is_not_green_and_stays(solved, server):
    solved.edit(1, "3 * n", "4 * n")
    solved.run(0)
    assert solved.value("r.status, 'triple' in globals()") == ("PARTIAL", False)
    assert "4 * n" in solved.sources[1] and not server.requests


def test_an_edit_that_makes_the_cell_raise_is_not_green(solved):
    solved.cells[1]["source"] += "\ntriple(None)"
    solved.run(0)
    assert solved.value("r.status, r.examples[-1].source") == ("PARTIAL", "triple(None)")


def test_a_blocked_statement_of_a_standing_cell_is_not_run_by_its_prompt(solved):
    solved.cells[1]["source"] = f"open('effect', 'w').close()\n{solved.sources[1]}"
    solved.run(0)
    assert solved.value("triple(1), __import__('os').path.exists('effect')") == (3, False)
    assert "not run for you" in solved.verdict(0)


def test_several_functions_stand_and_take_a_correction(open_page, server):
    server.script = RIGHT
    page = open_page(f"{PROMPT}\n{TRIPLE.replace('triple', 'thrice')}")
    page.run(0)
    page.compared(0)
    page.run(0)
    assert "stands" in page.verdict(0) and page.value("triple(1), thrice(1)") == (3, 3)
    page.edit(1, "thrice(2)\n    6", "thrice(5)\n    15")
    page.edit(0, "%%complete", "%%complete --seed 1")
    page.run(0)
    assert "thrice(5)" in page.sources[0] and not Cell.read(page.cells[1]).edited


def test_a_credential_in_the_prompt_is_not_hidden_in_the_metadata(open_page, server):
    server.script = RIGHT
    page = open_page(f"%%complete\npassword = 'tr0ub4dor&3-horse'\n\n{TRIPLE}")
    page.run(0)
    page.compared(0)
    assert "tr0ub4dor" not in json.dumps(page.cells[1]["metadata"])
    page.run(0)
    assert "stands" in page.verdict(0) and page.value("r.status") == "SUCCESS"


def test_new_code_for_an_edited_cell_waits_for_a_click_and_costs_no_edit(solved):
    solved.edit(1, "3 * n", "sum([n] * 3)")
    mine = solved.sources[1]
    solved.edit(0, "Three times", "Thrice")
    solved.run(0)
    assert solved.sources[1:] == [mine] and not solved.value("'triple' in globals()")
    solved.click(0, "use")
    assert solved.sources[1] == mine and "3 * n" in solved.sources[2]


def test_an_edit_made_in_mid_run_stays(solved):
    solved.edit(0, "Three times", "Thrice")
    request = solved.start(0)
    earlier = solved.link(0)
    solved.wait(lambda: solved.link(0) is not earlier)
    solved.edit(1, "3 * n", "sum([n] * 3)")
    solved.finish(request)
    solved.wait(lambda: "You edited" in solved.verdict(0))
    assert "sum(" in solved.sources[1] and Cell.read(solved.cells[1]).edited


def test_a_corrected_draft_counts_with_its_comment_left_on(open_page, server):
    server.script = split_opinions()
    page = open_page(f"%%complete\n{MIDDLE}")
    page.run(0)
    page.compared(0)
    page.edit(1, "# drafted\n    4\n", "# drafted\n    1\n")
    server.script = in_turn(BY_PLACE)
    page.run(0)
    assert page.value("r.evidence, middle([7, 1, 4])") == ("user", 1)
    assert ">>> middle([7, 1, 4])\n    1\n" in page.sources[0]
    assert len(page.cells) == 2 and "sorted" not in page.sources[1]


def test_a_result_whose_helper_is_gone_is_a_miss(open_page, server):
    server.script = fenced("return thrice(n)")
    page = open_page("thrice = lambda n: 3 * n", PROMPT)
    page.run_all()
    page.evaluate("del thrice")
    server.script = RIGHT
    page.run(1)
    assert page.value("triple(5), r.cached") == (15, False)


def test_a_failure_stands_in_run_all_and_is_tried_again_alone(open_page, server):
    server.script = fenced("return n + 3")
    page = open_page(f"%%complete --max-iterations 1\n{TRIPLE}")
    page.run(0)
    server.script = RIGHT
    page.run_all()
    assert page.value("r.status") == "PARTIAL"
    page.run(0)
    assert page.value("r.status") == "SUCCESS" and len(page.cells) == 2


def test_a_queued_line_outside_a_function_is_not_run_unread(open_page, server):
    server.script = fenced("SIZE = 1")
    page = open_page("%%complete --fresh\nSIZE = ")
    page.run(0)
    server.script = fenced("SIZE = 2")
    assert "rewritten" in page.run_all()[1].stdout
    assert not page.value("'SIZE' in globals()")


@pytest.mark.parametrize("by", ["fill", "the magic"])
def test_a_result_of_the_first_release_stands(by, open_page, server):
    cells = json.loads(FILLED.read_text())["cells"][1:]
    cells = [cell | {"source": "".join(cell["source"])} for cell in cells]
    if by == "the magic":
        del cells[1]["metadata"][KEY]["fill"]
    page, before = open_page(*cells), json.dumps(cells)
    sources = page.sources
    page.run_all()
    assert page.sources == sources and not server.requests
    assert by == "the magic" or json.dumps(page.cells) == before
    assert page.value("r.status, r.evidence") == ("SUCCESS", "user")
    page.edit(0, "by three", "by 3")
    server.script = fenced("return n * 3")
    page.run(0)
    assert ("n * 3" in page.sources[1]) == (by == "the magic")


def test_a_page_that_cannot_run_the_script_is_known_by_its_file(kernel, server):
    prompt = json.loads(FILLED.read_text())["cells"][1]
    kernel.run(f"import os; os.environ['JPY_SESSION_NAME'] = {str(FILLED)!r}")
    run = kernel.run("".join(prompt["source"]), {"cellId": "prompt", "deletedCells": []})
    kernel.run("del os.environ['JPY_SESSION_NAME']")
    assert "stands" in run.text and run.next_input is None


def test_a_newer_or_damaged_tag_leaves_the_cell_the_users():
    entry = {"version": 1, "prompt": "a1", "name": "f", "checksum": "cbf43926"}
    assert not Tag.read({KEY: entry}).edited("123456789\r\n")
    for other in (entry | {"version": 3}, entry | {"name": None}, {"version": 2}, "text"):
        assert Tag.read({KEY: other}) is None
    assert Tag.read({KEY: entry | {"result": "[1"}}).stored() is None


def run_prompt(cells, prompt, number, succeeds):
    """What the magic does to the cells, with no kernel."""
    sheet, asked = Notebook(list(map(Cell.read, cells)), prompt["id"]), Asked.read(prompt["source"])
    fresh = "--fresh" in asked.flags
    if sheet.stands(asked, fresh=fresh):
        return
    name, text = asked.prompt[4:].partition("(")[0], f"{asked.prompt}\n    return {number}"
    result = Result("SUCCESS" if succeeds else "PARTIAL", "", name=name, full_output=text)
    place = sheet.place(text, result, fresh=fresh)
    if isinstance(place, Destination):
        tag = Tag.of(text, prompt=prompt["id"], name=name, cell=place.cell)
        cell = write_result(cells, prompt, text=text, **vars(place))
        cell["metadata"] |= tag.answering(asked, result).metadata()


@pytest.mark.parametrize("seed", range(40))
def test_random_work_loses_no_edit_and_gives_no_prompt_two_results(seed):
    chance, edits = random.Random(seed), []
    cells = [code_cell(f"%%complete\ndef {name}(n):") for name in "fg"]
    for number in range(60):
        at = chance.randrange(len(cells))
        cell, is_prompt = cells[at], cells[at]["source"].startswith("%%")
        action = chance.choice(["copy", "duplicate", "move", "rename", "edit", "run", "run all"])
        if action == "copy":
            to = chance.randint(0, len(cells))
            cells[to:to] = map(pasted, cells[at : at + 2])
        elif action == "duplicate":
            cells.insert(at + 1, pasted(cell))
        elif action == "move":
            cells.insert(chance.randrange(len(cells)), cells.pop(at))
        elif action == "rename" and is_prompt:
            cell["source"] = f"%%complete{chance.choice(['', ' --fresh'])}\ndef h{number}(n):"
        elif action == "edit" and not is_prompt:
            edits.append(f"  # edit {number}.")
            cell["source"] += edits[-1]
        elif action.startswith("run"):
            for each in list(cells) if action == "run all" else [cell]:
                if each["source"].startswith("%%"):
                    run_prompt(cells, each, number, chance.random() < 0.7)
        read = list(map(Cell.read, cells))
        assert all(any(mark in cell.source for cell in read) for mark in edits)
        written_for = [cell.tag.prompt for cell in read if cell.tag and not cell.is_copy]
        assert len(written_for) == len(set(written_for))
        results = list(results_by_prompt(read).values())
        assert len(results) == len(set(results))
