import textwrap

import pytest

from doctest_complete.holes.placement import completion_for, problem
from doctest_complete.holes.template import read_template
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from tests.holes.reading import cell, contract, deliver, filled, passing, plain_doctest

HEAD = 'def f(n):\n    """Doc."""\n'
GUARD = "if n < 0:\n    raise ValueError(n)\n"
LOOP = "out = 0\nfor _ in range(n):\n    # TODO: add two\n{}return out"
REGION = "### START CODE HERE ###\n{}\n### END CODE HERE ###\nreturn out"


def exercise(body):
    return HEAD + textwrap.indent(body, "    ") + "\n"


@pytest.mark.parametrize(
    "stub",
    [
        '"*** YOUR CODE HERE ***"',
        '"*** YOUR CODE HERE ***"\nreturn 0',
        "return ...",
        "return ______",
        "return __",
        '"TODO: write it"',
        "return NotImplemented",
        "return None  # TODO",
        "# Your code here\nreturn []",
        "return 'YOUR_EXPRESSION_HERE'",
        "return ____ * n",
    ],
)
def test_a_stub_of_any_spelling_is_replaced(stub):
    assert deliver(cell(exercise(stub)), "return 2 * n", []) == exercise("return 2 * n")


@pytest.mark.parametrize(
    ("given", "gap", "solved"),
    [
        (GUARD + "# YOUR CODE HERE\nraise NotImplementedError()", "return n", GUARD + "return n"),
        (GUARD + "return None  # TODO: halve", "return n", GUARD + "return n  # TODO: halve"),
        (LOOP.format(""), "out += 2", LOOP.format("    out += 2\n")),
        (
            LOOP.format("    pass\n"),
            "if n:\n    out += 2",
            LOOP.format("    if n:\n        out += 2\n"),
        ),
        (REGION.format("out = None"), "m = n\nout = m", REGION.format("m = n\nout = m")),
        ("for i in n:\n    pass\nreturn 1", "n += i", "for i in n:\n    n += i\nreturn 1"),
        (REGION.format("# hint"), "out = n", REGION.format("# hint\nout = n")),
        (
            "# BEGIN SOLUTION\npass\n# END SOLUTION",
            "return n",
            "# BEGIN SOLUTION\nreturn n\n# END SOLUTION",
        ),
        (
            "out = []\n# TODO: fill it\nreturn out",
            "out += [n]",
            "out = []\n# TODO: fill it\nout += [n]\nreturn out",
        ),
        ("a = ...\nb = a + 1\nreturn ____", "a = n\nreturn b", "a = n\nb = a + 1\nreturn b"),
        ("if ____:\n    return 1\nreturn 2", "if n > 0:", "if n > 0:\n    return 1\nreturn 2"),
        (
            "# one\na = ...\n# two\nb = ...\nreturn b",
            "a = n\nb = a",
            "# one\na = n\n# two\nb = a\nreturn b",
        ),
        (
            "def g(): ...\ndef h():\n    pass\nreturn g() + h()",
            None,
            "def g():\n    return n\ndef h():\n    return 1\nreturn g() + h()",
        ),
    ],
)
def test_only_the_gaps_are_filled_from_the_gap_alone_or_the_whole_body(given, gap, solved):
    target = cell(exercise(given))
    bare = "\n".join(row for row in solved.split("\n") if not row.lstrip().startswith("#"))
    for code in filter(None, [gap, solved, bare]):
        assert problem(target, code) is None
        assert deliver(target, code, []) == exercise(solved)
    assert deliver(target, None, []) == exercise(given)


def test_changes_to_given_lines_are_discarded_and_imports_are_kept():
    target = cell(exercise(GUARD + "# YOUR CODE HERE"))
    code = "import math\nif n<0:\n  raise ValueError('negative')\nreturn math.sqrt(n)"
    assert deliver(target, code, []) == exercise(f"import math\n{GUARD}return math.sqrt(n)")
    assert completion_for(target, code) == "    import math\n    return math.sqrt(n)"
    assert filled(target, code).program.new_lines == {3, 6}
    assert "gap" in problem(target, GUARD).error_message


def test_a_model_is_shown_the_whole_exercise_and_can_go_on_from_the_gap():
    target = cell(exercise(LOOP.format("")))
    assert target.shown + "\n" == exercise(LOOP.format("    ...\n"))
    assert target.begun.endswith("# TODO: add two") and "add two" in target.prose


@pytest.mark.parametrize(
    "body",
    [
        "cache = {}  # TODO: limit its size\nreturn cache.get(n)",
        "# TODO: make it faster\nreturn sum(range(n))",
        "if n:\n    return 1\nraise NotImplementedError(n)",
        "try:\n    return 1 / n\nexcept ZeroDivisionError:\n    pass",
        "### BEGIN SOLUTION\nreturn 2 * n\n### END SOLUTION",
        '"*** YOUR CODE HERE ***"\ntotal = 0\nwhile n:\n    n -= 1\nreturn total + 1',
    ],
)
def test_finished_code_beside_a_stub_is_left_alone(body):
    assert read_template(Task(exercise(body) + "def g(): ...")).keys == ("g",)
    assert cell(exercise(body), finished=True).body == body


def test_a_solution_between_markers_is_never_replaced():
    with pytest.raises(InputError, match="already finished"):
        cell(exercise("### BEGIN SOLUTION\nreturn 2 * n\n### END SOLUTION"))


def test_a_blank_in_a_one_line_function_is_a_gap():
    assert deliver(cell("def f(n): return ____ * n"), "return n", []) == "def f(n):\n    return n"


def test_a_line_that_stops_midway_is_still_a_line_task():
    assert cell(exercise("a = ...\nreturn a +")).task_type == "LINE"


def test_an_init_that_ignores_its_arguments_is_a_stub():
    start = "class A:\n    def __init__(self, n):\n        self.n = "
    assert deliver(cell(start + "None"), "self.n = n", []) == start + "n"
    assert read_template(Task(start.replace(", n", "") + "None\n    def f(self): ...")).keys == (
        "A.f",
    )


def test_a_nested_function_is_reached_through_what_the_outer_one_returns():
    examples = "    '''\n    >>> g = f()\n    >>> g()\n    1\n    '''\n"
    assert cell(f"def f():\n{examples}    def g(): ...\n    return g").entry == "f"


def test_a_method_that_raises_for_a_subclass_is_no_target():
    base = "class A:\n    def f(self):\n        raise NotImplementedError\n"
    assert cell(base + "class B(A): pass\nclass C(B):\n    def f(self): ...").qualname == "C.f"
    assert cell(base).qualname == "A.f"


@pytest.mark.parametrize(
    "prompt",
    [
        ">>> f(4)\n4\ndef f(n):",
        "import os\n\n>>> f(4)\n4\n\ndef f(n): ...",
        "# Same.\n# >>> f(4)\n# 4\ndef f(n):\n    '''Doc.'''\n    pass",
    ],
)
def test_examples_above_the_def_are_its_own(prompt):
    target = cell(prompt)
    assert contract(target.examples) == [("f(4)", "4", "user")] and target.notices
    assert plain_doctest(deliver(target, "return n", passing(target.examples))) == (0, 1)


@pytest.mark.parametrize("output", ["a\tb", "a  \\\n    b"])
def test_a_tab_or_a_last_backslash_in_an_output_means_what_it_shows(output):
    target = cell(f'def f():\n    """\n    >>> f()\n    {output}\n    """')
    code = f"print({output.replace('    ', '')!r})"
    assert target.notices
    assert plain_doctest(deliver(target, code, passing(target.examples))) == (0, 1)


def test_a_backslash_may_carry_a_long_value_on_to_the_next_line():
    target = cell('def f():\n    """\n    >>> f()\n    [1, \\\n    2]\n    """')
    assert not target.notices and target.examples[0].want == "[1,     2]"
