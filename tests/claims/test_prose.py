"""Pairs and promises are read from prose only where the meaning is plain."""

import pytest

from doctest_complete.claims.stated import examples_of
from doctest_complete.holes.template import read_template
from doctest_complete.values import Task


def read(prose, parameters="xs"):
    template = read_template(Task(f'def f({parameters}):\n    """{prose} """\n'))
    return [(each.source, each.want) for each in examples_of(template, ())]


@pytest.mark.parametrize(
    ("prose", "pairs"),
    [
        ("f(2) -> 4", [("f(2)", "4")]),
        ("So `f(2)` returns `4`, and f(3) == 9.", [("f(2)", "4"), ("f(3)", "9")]),
        (
            'Parse a price: "$1,200.50" -> 1200.5 and "($5.00)" => -5.0.',
            [("f('$1,200.50')", "1200.5"), ("f('($5.00)')", "-5.0")],
        ),
        ("1 -> 'I', 4 -> 'IV'", [("f(1)", "'I'"), ("f(4)", "'IV'")]),
        ("e.g. [1, 2] → [2, 1]", [("f([1, 2])", "[2, 1]")]),
        ("f([]) ==> None", [("f([])", "None")]),
        ("f(n) -> n + 1", []),
        ("f(1) -> 1 + n", []),
        ("f(1) -> 1,200", []),
        ("1,200 -> 5", []),
        ("f(3) -> 3 items", []),
        ("Reverse 1 -> 2 -> 3.", []),
        ("0-59 -> 'F', over 90 -> 'A'", []),
        ("str -> int", []),
        ("g(2) -> 4", []),
        ("1 is 1", []),
    ],
)
def test_pairs(prose, pairs):
    assert read(prose) == pairs


def test_a_bare_pair_must_suit_the_parameters():
    assert read("2, 3 -> 5 and (1, 1) -> 2", "a, b") == [("f(2, 3)", "5"), ("f(1, 1)", "2")]
    assert read("2 -> 5", "a, b") == []
    assert read("'A' -> 'T'", "bases: list[str]") == []


@pytest.mark.parametrize(
    "prose",
    [
        "A copy of the list, sorted.",
        "Return a sorted copy.",
        "Returns a new list.",
        "Never mutates its argument.",
        "Sort, without modifying the input.",
        "Don't change `xs`.",
        "The original list is left untouched.",
        "xs must not be modified.",
        "Sort it, but not in place.",
    ],
)
def test_a_promise_to_keep(prose):
    assert read(prose) == [("it leaves xs unchanged", "")]


@pytest.mark.parametrize(
    "prose",
    [
        "Put 0 in place of None.",
        "Sort the evens and keep the odd ones in place.",
        "Append a copy of the last item.",
        "Do not change the order.",
        "If it is empty, leave xs unchanged.",
    ],
)
def test_no_promise(prose):
    assert read(prose) == []


def test_a_promise_for_each_argument():
    found = read("Extend xs in place. Never mutates ys.", "xs, ys")
    assert [source for source, _ in found] == ["it works in place", "it leaves ys unchanged"]
