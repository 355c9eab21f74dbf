"""What a model that continues is held to, where an exercise's gaps are for values."""

import pytest

from doctest_complete.values.model import FREE
from tests.scripted import ScriptedModel

MARKED = "def f(x):\n    ### START CODE HERE ###\n    a = None\n    # Square it.\n    b = None\n"
MARKED += "    ### END CODE HERE ###\n    return b\n"


@pytest.fixture
def requests(run, monkeypatch):
    monkeypatch.setattr(ScriptedModel, "continues", True)

    def of(prompt, *values):
        def reply(request):
            form = request.form
            for value in values:
                form = form.replace(FREE, value, 1)
            return request.prefill + form

        return run(prompt, reply, {}, max_iterations=4), run.model.requests

    return of


@pytest.mark.parametrize(
    ("prompt", "values", "form", "banned"),
    [
        (
            MARKED + "assert f(1) == 4",
            ["x + 1", "a * a"],
            "\n    a = §\n    # Square it.\n    b = §\n    return b",
            "= None",
        ),
        (
            "class A:\n\tdef f(self, x):\n\t\tif ____:\n\t\t\treturn 1\n\t\treturn 2\n"
            "assert A().f(3) == 1",
            ["x > 0:"],
            "\n\t\tif §\n\t\t\treturn 1\n\t\treturn 2",
            "f __",
        ),
        (
            "xs = [1, 2]\nn = ...\nm = max(n,\n        ...)\nassert m == 3",
            ["len(xs)", "sum(xs))"],
            " §\nm = max(n,\n        §",
            "= ..",
        ),
    ],
)
def test_a_reply_in_its_form_fills_the_gaps(requests, prompt, values, form, banned):
    result, (first, *_) = requests(prompt, *values)
    assert first.form == form.replace("§", FREE) and banned in first.banned
    assert (result.status, result.evidence) == ("SUCCESS", "user")


@pytest.mark.parametrize(
    "body",
    [
        "n = ____\n    raise NotImplementedError  # YOUR CODE HERE\n    return n",
        "n = ____\n    for each in x:\n        ____\n    return n",
        "n = 1\n    total = ...\n    return total",
        "n = 1\n    return None  # TODO",
    ],
)
def test_a_gap_that_may_take_lines_of_its_own_leaves_the_reply_free(requests, body):
    assert not requests(f"def total_of(x):\n    'Add it all up.'\n    {body}\n")[1][0].form


def test_a_repair_is_free(requests):
    _, sent = requests(MARKED + "assert f(1) == 4", "x", "a.b")
    assert {(each.purpose, bool(each.form)) for each in sent} == {("code", True), ("repair", False)}


def test_a_field_may_stay_none(requests):
    prompt = (
        "class Node:\n    def __init__(self, v):\n        self.v = None\n        self.next = None\n"
    )
    first = requests(prompt, "v", "None")[1][0]
    assert first.form and "None" not in str(first.banned)


def test_a_form_holds_no_credential(requests):
    prompt = "a = ____\nif a:\n    g(password='hunter2hunter2')\n    b = ____\n"
    first = requests(prompt, "1")[1][0]
    assert "password" in first.form and "hunter2" not in first.form


def test_a_none_inside_a_line_between_markers_is_free_too(requests):
    prompt = MARKED.replace("b = None", "b = abs(None)") + "assert f(1) == 2"
    assert requests(prompt, "x + 1", "a)")[0].evidence == "user"


def test_calls_with_none_between_markers_are_held_to_a_form(requests):
    prompt = MARKED.replace("a = None", "a = abs(None)").replace("b = None", "b = pow(None, None)")
    result, (first, *_) = requests(prompt + "assert f(-3) == 9", "x)", "a, 2)")
    assert result.evidence == "user" and "s(None" in first.banned
