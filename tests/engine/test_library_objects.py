"""Objects of other libraries than the table ones: what cannot be seen of them is not claimed."""

import sys
from types import ModuleType, SimpleNamespace

import pytest
from PIL import Image

from doctest_complete.notebook.effect import Effect
from doctest_complete.tables.deciding import wish_in
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.samples import fenced
from tests.tables.test_observer import observed

PICTURE = "Image.new('L', (4, 2))"


def prompt(header, prose, *lines):
    return f'def {header}:\n    """{prose}\n\n' + "".join(f"    {x}\n" for x in (*lines, '"""'))


def test_a_promise_about_an_object_that_is_not_looked_into_is_not_counted(run):
    text = prompt("f(im)", "Never mutates im.", f">>> f({PICTURE})", "4")
    result = run(text, "im.putpixel((0, 0), 9)\nreturn im.width", {"Image": Image})
    assert "Passes your example." in result.verdict
    assert any("was not checked" in each for each in result.warnings)


def test_a_property_is_tried_on_the_examples_own_object(run):
    lines = f">>> f({PICTURE})", "4", ">>> f(im) > 0", "True"
    result = run(
        prompt("f(im: Image.Image)", "Width.", *lines), "return im.width", {"Image": Image}
    )
    assert result.evidence == "user" and "held on 1 input" in result.verdict


def test_a_type_and_an_address_are_no_evidence(run):
    text = prompt("f(n)", "A thing.", ">>> f(4)", "<object object at 0x7f00a1b2c3d0>")
    assert run(text, "return object()").evidence == "weak"


def test_words_that_name_such_an_object_get_a_step(run):
    names = {"im": Image.new("L", (4, 2))}
    assert run("the width of im", fenced("im.width"), names).task_type == "STEP"


def test_what_an_object_prints_of_itself_is_not_compared():
    class Graph:
        def __str__(self):
            return "Graph with 4 nodes"

    assert observed("print(g)", g=Graph())["digest"] == ""


@pytest.mark.parametrize(
    ("cell", "unsaved"),
    [
        ("g -= 1", ["g"]),
        ("for edge in g.edges():\n    edge['weight'] = 1", ["g"]),
        ("for edge in g.edges():\n    print(edge)", []),
        ("g = g.copy()", []),
    ],
)
def test_a_change_that_cannot_be_undone_is_named(cell, unsaved):
    assert Effect({"g": Image.new("L", (1, 1))}, cell, 10**6).unsaved == unsaved


def test_a_quantity_of_another_registry_is_not_copied(run, monkeypatch):
    pint = ModuleType("pint")
    pint.get_application_registry = lambda: SimpleNamespace(get=object)
    pint.Quantity = type("Quantity", (), {"__module__": "pint", "_REGISTRY": object(), "n": 1})
    monkeypatch.setitem(sys.modules, "pint", pint)
    result = run(prompt("f(q)", "One.", ">>> f(q)", "1"), "return q.n", {"q": pint.Quantity()})
    assert result.status == "UNVERIFIED" and "registry of units" in " ".join(result.warnings)


def test_a_request_for_a_function_is_no_step_whatever_it_names():
    task = Task("a function that crops im")
    assert wish_in(task, Settings.resolve(), {"im": Image.new("L", (1, 1))}) is None


@pytest.mark.parametrize(
    ("cell", "only_looks"),
    [("g.execute('select 1')", True), ("g.execute('delete from t')", False), ("g.a = 1\ng", False)],
)
def test_a_last_call_is_taken_for_a_look(cell, only_looks):
    assert Effect({"g": Image.new("L", (1, 1))}, cell, 10**6).only_looks == only_looks
