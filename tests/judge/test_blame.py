"""What the examiner makes of one run of a cell, with no model."""

import pytest

from doctest_complete.claims.contract import of_template
from doctest_complete.holes.candidate import Filling, fill
from doctest_complete.holes.template import read_template
from doctest_complete.judge.examiner import Examiner
from doctest_complete.runner import open_runner
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.runner.trying import notebook


def examined(prompt, body, earlier="", timeout=5):
    names, template = notebook(earlier), read_template(Task(prompt))
    candidate = fill(template, {template.first.key: Filling(body)})
    with open_runner(Settings(isolation="kernel", timeout=timeout), names) as runner:
        return Examiner(runner, timeout).examine(candidate, of_template(template, names))


def stub(header, call, *output):
    rows = "".join(f"    {row}\n" for row in output)
    return f'def {header}:\n    """\n    >>> {call}\n{rows}    """\n\n'


TABLE = stub("show(rows)", "show([('tea', 3), ('cake', 12)])", "tea    3", "cake  12")
PRICE = (
    'class P:\n    def __repr__(self):\n        """\n        >>> P()\n        {}\n        """\n'
).format
FRAME = "class Frame:\n    def __str__(self): return 'tea       3\\ncake     12'"


@pytest.mark.parametrize(
    ("prompt", "body", "passes"),
    [
        (TABLE, "for a, b in rows:\n    print(f'{a:<6}{b:>5}')", False),
        (TABLE, "for row in rows:\n    print('%-6s%5d' % row)", False),
        (TABLE, "for a, b in rows:\n    print(a.ljust(8), str(b).rjust(2))", False),
        (TABLE, "for a, b in rows:\n    print(f'{a:<6}{b:>2} ')", True),
        (TABLE, "print(Frame())", True),
        (PRICE("P(tea, 3.50)"), "return f'P(tea, {3.5})'", False),
        (PRICE("P(1, 2)"), "return f'P({1},{2})'", False),
        (PRICE('P("a", [1,2])'), "return f'P({chr(97)!r}, {[1, 2]})'", True),
        (stub("greet(x) -> None", "greet('A')", "Hi, A!"), "return f'Hi, {x}!'", False),
        (stub("greet(x) -> str", "greet('A')", "Hi, A!"), "return f'Hi, {x}!'", True),
    ],
)
def test_a_format_that_the_code_chose_is_no_spelling(prompt, body, passes):
    assert [check.passed for check in examined(prompt, body, FRAME).checks] == [passes]
