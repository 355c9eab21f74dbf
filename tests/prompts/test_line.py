import pytest

from tests.holes.reading import read_code
from tests.prompts.targets import fenced, target_of

AREA = 'def area(w, h):\n    """Area."""\n    return w * '


def rest(prompt, reply):
    return read_code(reply, target_of(prompt, task_flag="line"))


@pytest.mark.parametrize(
    "reply",
    [
        "h",
        " h\n",
        "`h`",
        fenced("h"),
        "w * h",
        "return w*h",
        "    return w * h\n\nprint(area(1, 2))",
        f"Here's the line:\n{fenced('return w * h')}\nEnjoy!",
        "The line is `return w * h`.",
        fenced("def area(w, h):\n    return w * h"),
        f"```python\n{AREA}h",
        "h\n```",
    ],
)
def test_the_rest_the_line_and_the_function_give_the_same(reply):
    assert rest(AREA, reply) == "h"


@pytest.mark.parametrize(
    ("prompt", "reply", "expected"),
    [
        ("result =", "df.x", " df.x"),
        ("result =", "result = df.x", " df.x"),
        ("result = ", " df.x", "df.x"),
        ("f(a,", "b)", " b)"),
        ("f(key=", "len)", "len)"),
        ("from collections import Ordered", "Dict", "Dict"),
        ("from collections import Ordered", "OrderedDict", "Dict"),
        ("from collections import Ordered", fenced("from collections import OrderedDict"), "Dict"),
        ("from collections import", "deque", " deque"),
        ("import numpy", "as np", " as np"),
        ("x = df.gro", "df.groupby('k')", "upby('k')"),
        ("x = a", "+ 1", " + 1"),
        ("x = xs[1:", "3]", "3]"),
        ("x = f(", "f(1))", "f(1))"),
        ("x = 'a ", "x = 'a  b'", " b'"),
        ("x = d['a'] + ", 'x = d["a"] + 1', "1"),
        ("x = ", "None", "None"),
        ("x = ", "True if y else False", "True if y else False"),
        ("x = ", "'```'", "'```'"),
        ("x = ", "f(1)  # why", "f(1)  # why"),
        ("x = 1\nx = ", "x = 1\nx = 2", "2"),
        ("x = ", "x = f(\n    1,  # one\n    [2,\n     3],\n)", "f(1, [2, 3],)"),
        ("x = ", "x = (\n    1,\n)", "(1,)"),
    ],
)
def test_the_joint(prompt, reply, expected):
    assert rest(prompt, reply) == expected


@pytest.mark.parametrize(
    "reply", ["", "I do not know.", "def area(w, h):\n    return h * w", f"```python\n{AREA}\n"]
)
def test_a_reply_that_does_not_carry_the_line_on_is_empty(reply):
    assert rest(AREA, reply) == ""


def test_a_method_shown_at_its_own_indent():
    prompt = "class A:\n    def f(self, n):\n        m = 1\n        m = "
    assert rest(prompt, "```python\n    def f(self, n):\n        m = 1\n        m = 1") == "1"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("return x", "return x"),
        ("```python\ndef f(x):\n    if x:\n        x += 1\n        return x\n", "        return x"),
        ("```python\ndef f(x):\n    if x:\n        x += 1\n\n    return x\n", "    return x"),
        (fenced("x += 1\nreturn x"), "        return x"),
    ],
)
def test_a_cursor_at_the_start_of_a_line(reply, expected):
    target = target_of("def f(x):\n    if x:\n        x += 1\n", "LINE")
    assert read_code(reply, target) == expected


def test_a_reply_that_repeats_the_lines_above_a_fresh_statement():
    target = target_of("import os\ntotal = 1\n", "LINE")
    assert read_code(fenced("import os\ntotal = 1\ncount = 2"), target) == "count = 2"


def test_another_statement_is_not_glued_to_a_finished_call():
    assert rest("plot(xs)\nplot(ys)", fenced("plot(xs, label='x')\nplot(ys, label='y')")) == ""
    assert rest("plot(ys)", " if ys else None") == " if ys else None"
