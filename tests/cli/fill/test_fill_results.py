"""Finding a slot's result cell, and making a new one."""

from pathlib import Path

import nbformat
import pytest

from doctest_complete.cli.fill.document import Document
from doctest_complete.cli.fill.plain import plain_draft
from doctest_complete.cli.fill.results import ResultCell
from doctest_complete.cli.fill.slots import find_slots
from doctest_complete.judge.result import Result
from doctest_complete.notebook.cells import Asked, Tag
from tests.cli.fill.notebooks import cells_in, code, prompt, save, slot

NOTE = {"cell_type": "markdown", "metadata": {}, "source": "A note."}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tagged(prompt_id, name="twice"):
    return {**code("old"), "metadata": Tag.of("old", prompt=prompt_id, name=name).metadata()}


def places():
    document = Document("lab.ipynb")
    return [ResultCell(document, slot) for slot in find_slots(document.cells)]


def put(text):
    result = Result("SUCCESS", "", completion=text, full_output=text, name="twice")
    document = Document("lab.ipynb")
    places()[0].put(result, draft := document.draft())
    Path("lab.ipynb").write_bytes(document.edited(draft))


@pytest.mark.parametrize(
    ("between", "after", "indexes"),
    [
        ([tagged("a")], [], [1, None]),
        ([NOTE, tagged("a")], [], [2, None]),
        ([], [tagged("a")], [2, None]),
        ([tagged("gone", "renamed")], [], [1, None]),
        ([NOTE, tagged("")], [], [2, None]),
        ([], [tagged("")], [None, 2]),
        ([code("x = 1"), tagged("", "other")], [], [None, None]),
        ([code("old")], [], [None, None]),
    ],
)
def test_each_result_cell_belongs_to_one_slot(between, after, indexes):
    save(slot(prompt(), id="a"), *between, slot(prompt("double"), id="b"), *after)
    assert [place.index for place in places()] == indexes


def test_two_slots_with_one_id_do_not_share_a_result_cell():
    save(slot(prompt(), id="a"), slot(prompt("double"), id="a"), tagged("a", "double"))
    assert [place.index for place in places()] == [None, 2]


def test_a_new_cell_has_the_tag_that_a_rerun_in_jupyterlab_looks_for():
    save(slot(prompt(), id="a"))
    put("new")
    cell = cells_in()[1]
    tag = Tag.read(cell["metadata"])
    assert (tag.prompt, tag.name, tag.cell, tag.filled) == ("a", "twice", cell["id"], True)
    assert (tag.key, tag.stored().full_output) == (Asked("", prompt()).key, "new")


@pytest.mark.parametrize("minor", [0, 4, 5])
@pytest.mark.filterwarnings("error")
def test_the_notebook_stays_valid_in_its_own_minor_version(minor):
    cell = slot(prompt())
    if minor < 5:
        del cell["id"]
    save(cell, nbformat_minor=minor)
    put("first")
    put("second")
    nbformat.validate(nbformat.read("lab.ipynb", nbformat.NO_CONVERT))
    assert [("id" in c, c["source"]) for c in cells_in()[1:]] == [(minor == 5, "second")]


def test_a_cell_keeps_its_outputs_until_its_code_changes():
    cell = {**tagged("a"), "execution_count": 3, "outputs": [nbformat.v4.new_output("stream")]}
    cell["metadata"]["tags"] = ["mine"]
    save(slot(prompt(), id="a"), cell)
    put("old")
    assert cells_in()[1]["outputs"] == cell["outputs"]
    put("new")
    new = cells_in()[1]
    assert (new["id"], new["metadata"]["tags"], new["outputs"]) == (cell["id"], ["mine"], [])


def test_the_same_code_in_an_ordinary_cell_is_not_doubled():
    before = save(slot(prompt()), code("new\n"))
    put("new")
    assert Path("lab.ipynb").read_bytes() == before


def test_a_result_is_out_of_date_once_its_slot_changes():
    save(slot(prompt(), id="a"))
    put("new")
    assert places()[0].status == "SUCCESS"
    save(slot(prompt(want="9"), id="a"), cells_in()[1])
    assert places()[0].status is None


def test_the_prompt_that_contract_wrote_gives_way_to_a_later_slot_of_its_name():
    contract = slot(prompt(), flags="--contract")
    save(contract, slot(prompt(), id="written"), tagged("written"), slot(prompt(), id="settled"))
    assert [each.cell_id for each in find_slots(Document("lab.ipynb").cells)] == ["settled"]
    save(contract, slot(prompt(), id="written"))
    assert [each.cell_id for each in find_slots(Document("lab.ipynb").cells)] == ["written"]


def test_a_heading_that_reads_like_an_unfilled_prompt_stays_in_a_plain_notebook():
    save(slot("Plot the sales", "optional"), {**NOTE, "source": "# Plot the sales"})
    document = Document("lab.ipynb")
    [first], rest = plain_draft(document, find_slots(document.cells), {})
    assert (first["source"], rest) == (["# Plot the sales"], document.cells[1:])


def test_a_plain_notebook_has_neither_the_result_cell_nor_its_untagged_copy():
    save(slot(prompt(), id="a"), code("x = 1"), tagged("a"))
    document = Document("lab.ipynb")
    [first], *rest = plain_draft(document, find_slots(document.cells), {0: "x = 1"})
    assert (first["source"], rest) == (["x = 1"], [[], []])


OWN = "def twice(n):\n    return n + n\nassert twice(3) == 6"


def test_under_a_labs_rule_only_a_stub_is_a_slot():
    rule = code("%config CompleteMagics.explain = True")
    save(rule, slot(OWN), code("%complete why does twice fail?"), slot(prompt()))
    assert [each.index for each in find_slots(Document("lab.ipynb").cells)] == [3]


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ([slot(OWN, flags="--explain")], [OWN]),
        ([slot(OWN, flags="--contract"), NOTE], [OWN]),
        ([slot(OWN, flags="--contract"), slot(OWN)], []),
        ([slot(prompt(), flags="--contract"), NOTE], []),
        ([code("%complete --explain why does twice fail?")], []),
    ],
)
def test_a_plain_notebook_keeps_the_users_code_under_a_prompt_that_is_no_slot(cells, kept):
    save(*cells, slot(prompt()))
    document = Document("lab.ipynb")
    first, *_ = plain_draft(document, find_slots(document.cells), {})
    assert ["".join(cell["source"]) for cell in first] == kept
