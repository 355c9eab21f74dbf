import warnings

import pytest

from doctest_complete.holes.placement import problem, program
from doctest_complete.holes.scope import unbound_names
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.syntax import compile_error, parse
from tests.holes.reading import cell, filled, lines_of

PROMPT = "import os\nclass A:\n    size = 1\n    def f(self, x):\n        ...\n    y = '''a'''\n"


@pytest.mark.parametrize(
    ("code", "error_type"),
    [
        ("return (", "SyntaxError"),
        ("break", "SyntaxError"),
        ("await x", "SyntaxError"),
        ("'A new docstring.'\nreturn x", "SyntaxError"),
        ("return '\0'", "SyntaxError"),
        ("x = 1 if x else \\", "SyntaxError"),
        ("if x:", "IndentationError"),
        ("if x:\n    y = 1\n  return y", "IndentationError"),
        ("x = 1\n    return x", "IndentationError"),
    ],
)
def test_code_that_does_not_fit_is_blocked_at_one_of_its_own_lines(code, error_type):
    fault = problem(cell(PROMPT), code)
    assert fault.error_type == error_type
    assert 5 <= fault.line_number <= 5 + code.count("\n")


def test_code_cannot_leave_its_function():
    assert "leaves" in problem(cell("def f(x):"), "x += 1\n\fprint(x)").error_message


def test_the_focus_is_on_the_code():
    tried = program(cell(PROMPT), "y = x\nreturn y")
    assert tried.source.split("\n")[4:6] == ["        y = x", "        return y"]
    assert lines_of(tried) == (5, 6)


def test_a_line_cannot_give_its_function_a_docstring():
    target = cell("def f(x):\n    ", task_flag="line")
    assert "docstring" in problem(target, "'Doc.'").error_message


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("return os.sep, A, len(x), self, RATE", ()),
        ("return np.sum(size) + np.pi", ("np", "size")),
        ("import re\nreturn [re.sub(a, b) for a in x]", ("b",)),
        ("def g(n):\n    return g(n) + x + z\nreturn g", ("z",)),
        ("global total\ntotal = 1\nreturn total", ()),
        ("return (", ()),
    ],
)
def test_names_out_of_scope(code, names):
    assert unbound_names(filled(cell(PROMPT), code), known={"RATE"}) == names


def test_a_function_named_top_is_not_taken_for_the_module():
    assert unbound_names(filled(cell("def top(df):"), "return df.head(n)"), known=()) == ("n",)


def test_a_line_outside_a_function_has_a_scope_too():
    assert unbound_names(filled(cell("a = b\nc = "), "a + d"), known=()) == ("d",)


def test_shifting_code_leaves_strings_as_they_are():
    code = "if x:\n    y = '''a\n\n    b''' + 'c\\\n  d'\n    # '''\nreturn [\n    y]"
    indented = indent_code(code, "\t")
    assert (
        indented
        == "\tif x:\n\t    y = '''a\n\n    b''' + 'c\\\n  d'\n\t    # '''\n\treturn [\n\t    y]"
    )
    assert dedent_code(indented) == code


def test_parsing_is_quiet_and_never_raises():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert compile_error(r"'\d' is 1") is None
        warnings.warn("somebody else's", SyntaxWarning, stacklevel=1)
    assert [str(each.message) for each in caught] == ["somebody else's"]
    assert [parse(text) for text in ("\0", "\ud800", "(" * 999, "-" * 99_999 + "1")] == [None] * 4


def test_a_body_with_no_code_is_blocked_and_no_line_is_blamed():
    fault = problem(cell(PROMPT), "# nothing")
    assert (fault.error_message, fault.failing_line_code) == ("the body is empty", "")
