"""No old line undoes a reply's code, and none goes that the code needs."""

import textwrap

import pytest

from tests.holes.reading import cell, deliver, filled

HEAD = "def f(n, xs):\n"
MARK = "    # YOUR CODE HERE\n"
REGION = "### START CODE HERE ###\n{}\n### END CODE HERE ###"


def function(body):
    return HEAD + textwrap.indent(body, "    ") + "\n"


def region(code):
    return textwrap.indent(REGION.format(code), "    ")


def branches(first, second):
    return f"if n:\n{region(first)}\nelse:\n{region(second)}\n"


@pytest.mark.parametrize(
    ("given", "solved"),
    [
        (
            branches("a = None\nb, c = None", "a = None\nb, c = None") + "return b",
            branches("a = 1", "a = 2") + "b, c = divmod(n, a)\nreturn b",
        ),
        (
            "n += 1\nlabel = None\nreturn label",
            "n += 1\nif n:\n    label = 6\nelse:\n    label = 0\nreturn label",
        ),
        ("# TODO: square it\nreturn n", "# TODO: square it\nreturn n * n + len(xs)"),
        (
            "n += 1\n# TODO: count them\nm = abs(0)\n\n# TODO: add\nk = ...\nreturn k",
            "n += 1\n# TODO: count them\nm = len(xs)\n\n# TODO: add\nk = m + n\nreturn k",
        ),
        (
            f"out = None\n{REGION.format('pass')}\nreturn out",
            f"out = None\n{REGION.format('out = n')}\nreturn out",
        ),
    ],
)
def test_a_whole_reply_is_delivered_as_it_is_with_no_gap_left(given, solved):
    target = cell(function(given))
    assert deliver(target, solved, []) == function(solved)
    assert not filled(target, solved).left


def test_a_blank_is_not_served_by_code_in_another_branch():
    given = "if n:\n    a = ...\n    n = 1\nelse:\n    a = ...\n    n = 2\nreturn a"
    for code in (given.replace("...", "3", 1), given.replace("...", "3", 1).replace("a = ...", "")):
        assert [row.code for _, row in filled(cell(function(given)), code).left] == ["a = ..."]


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ("n += 1\n# TODO: scale it\n{}n = n * 2\nreturn n", "n = abs(n) / len(xs)"),
        ("n += 1\n# TODO: add\n{}m = round(100 * k)\nreturn m", "k = len(xs)\nm = n"),
        ("for x in xs:\n    n += x\n# YOUR CODE HERE\n{}return n", "for v in xs:\n    n *= v"),
        ("m = n\n# TODO: finish it\n{}return m", "return sorted(xs)[n]"),
    ],
)
def test_a_given_line_below_a_mark_stays_if_it_may_be_meant(given, code):
    solved = function(given.format(f"{code}\n"))
    assert deliver(cell(function(given.format(""))), code, []) == solved.replace(MARK, "")


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ("a = ...\na = ...\nreturn a", "a = n\nreturn a"),
        ("a = ...\nif n:\n    a = ...\nreturn a", "if n:\n    a = n\nreturn a"),
    ],
)
def test_a_blank_is_not_served_by_the_code_for_another(given, code):
    assert [row.code for _, row in filled(cell(function(given)), code).left] == ["a = ..."]


def test_a_reply_takes_up_the_name_of_a_given_loops_variable():
    loop = "out = 0\nfor {0} in range(n):\n    {1}\nreturn out"
    target, code = cell(function(loop.format("k", "pass"))), loop.format("i", "out += xs[i]")
    assert deliver(target, code, []) == function(loop.format("k", "out += xs[k]"))


def test_a_method_that_is_left_to_subclasses_is_filled_only_if_nothing_else_is():
    base = 'class A:\n    def loss(self):\n        """Subclasses override it."""\n        pass\n'
    assert cell(base + "    def fit(self): ...").qualname == "A.fit"
    assert cell(base).qualname == "A.loss"
