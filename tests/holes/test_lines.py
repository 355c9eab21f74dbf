import pytest

from doctest_complete.holes.comments import Skipped
from doctest_complete.holes.placement import completion_for, problem, program
from doctest_complete.source.syntax import parse
from doctest_complete.values.attempts import Check
from tests.holes.reading import cell, deliver, lines_of, load, plain_doctest


@pytest.mark.parametrize(
    ("prompt", "code", "place"),
    [
        ("from collections import Ordered\n\n", "Dict", "import"),
        ("import ", "os", "import"),
        ("MAX_SIZE = ", "10", "constant"),
        ("class A:\n    size: int = ", "10", "class attribute"),
        ("class A:\n    @static", "method", "decorator"),
        ("Row: TypeAlias = ", "list[int]", "type alias"),
        ("Row = dict[str, ", "int]", "type alias"),
        ("X_scaled = ", "X / 2", "statement"),
        ("result = df.\n  \n", "sum()", "statement"),
        ("X = ", "1", "statement"),
        ("df.gro", "ups", "statement"),
        ("def g(): return 1\nprint(g(", "))", "statement"),
        ("def f(x", "):", "statement"),
        ("def f(x):\n    return x * ", "2", "function"),
        ("def f(x): return x * ", "2", "function"),
        ("def f(x):\n    return 'a", "b'", "function"),
        ("def f(x):\n    if x:\n        return 1\n    elif x <", " 0:", "function"),
        ("def f(x):\n    try:\n        y = ", "1 / x", "function"),
        ("def f(x):\n    try:\n        1 / x\n    except Zero", "DivisionError:", "function"),
        ("def f(x):\n    return g(\n        {'a': 1,\n         'b': ", "2,", "function"),
        ("def f(x):\n    if (x and\n            x >", " 1 and", "function"),
    ],
)
def test_the_rest_of_a_line_attaches(prompt, code, place):
    target = cell(prompt)
    assert (target.task_type, target.place) == ("LINE", place)
    assert target.qualname == ("f" if place == "function" else "")
    assert parse(target.skeleton) and parse(program(target, code).source)
    assert problem(target, code) is None
    assert completion_for(target, code) == code
    assert deliver(target, code, []) == prompt.split("\n  \n")[0].rstrip("\n") + code


@pytest.mark.parametrize("code", ["", " ", "b", "b +)", "b))", "b)\nprint(1)", "b)\rx", "'b)"])
def test_what_does_not_attach_is_refused(code):
    fault = problem(cell("def f(a, b):\n    return max(a, "), code)
    assert (fault.error_type, fault.line_number) == ("SyntaxError", 2)


@pytest.mark.parametrize(
    ("prompt", "code", "completion"),
    [
        ("x = 1\n# twice x\n", "y = 2 * x", "y = 2 * x"),
        ("def f(x):\n    'Doc.'\n", "return x", "    return x"),
        ("def f(x):\n  if x:\n", "return x", "    return x"),
        ("def f(x):\n    y = x\n    ", "return y", "return y"),
        ("def f(x):\n    if x:\n        y = 1\n        # or else\n", "else:", "    else:"),
        ("def f(x):\n    return x\n", " + 1", " + 1"),
    ],
)
def test_task_line_starts_a_new_line_only_where_the_last_cannot_go_on(prompt, code, completion):
    target = cell(prompt, task_flag="line")
    assert completion_for(target, code) == completion
    assert problem(target, code) is None


def test_a_line_is_shown_up_to_the_cursor_with_its_comment():
    target = cell("import os\n\n# The home folder.\nhome = ")
    assert (target.before, target.shown) == ("import os\n\n", "# The home folder.\nhome = ")
    assert target.prose == "The home folder."


def test_the_focus_is_the_completed_statement():
    tried = program(cell("def f(x):\n    y = 1\n    return max(\n        x, "), "y")
    assert lines_of(tried) == (3, 4)
    assert load(tried.source).f(0) == 1


@pytest.mark.parametrize("prompt", ["def f(x): return x * ", "def f(x):\n  return (\n    x * "])
def test_doctests_go_in_the_function_around_the_line(prompt):
    delivered = deliver(cell(prompt), "2", [Check("f(2)", "4", "drafted", True)])
    assert plain_doctest(delivered) == (0, 1)


def test_a_new_docstring_takes_the_indent_of_the_cursor():
    target = cell("def f(x):\n ", task_flag="line")
    assert plain_doctest(deliver(target, "return x", [Check("f(2)", "2", "drafted", True)])) == (
        0,
        1,
    )


def test_the_skipped_comment_stands_above_the_line_and_is_not_doubled():
    skipped = Skipped("an attribute", "class A", "read it")
    once = deliver(cell("class A:\n    # how many\n    n = "), None, [], skipped=skipped)
    assert once == (
        "class A:\n    # how many\n    # DOCTEST SKIPPED — Tier 5\n    # Reason: an attribute\n"
        "    # Context: class A\n    # To test: read it\n    n = "
    )
    assert deliver(cell(once), "1", [], skipped=skipped) == once + "1"
