"""Docstrings and answers as people write them mean what they were meant to."""

import textwrap

import pytest

from doctest_complete import CompleteError
from doctest_complete.claims.answers import examples_from, examples_in
from doctest_complete.values.attempts import Option, Question
from tests.engine.conftest import Completer
from tests.engine.prompts import passes_doctest


def status_of(prompt, body):
    result = Completer()(prompt, body, strategy="staged", max_iterations=1)
    assert result.status != "SUCCESS" or passes_doctest(result)
    return "green" if result.evidence == "user" else result.status


def documented(text):
    return f'def f(x):\n    """Do it.\n\n{textwrap.indent(text, "    ")}\n    """\n'


DOUBLE, NOTHING = "return 2 * x", "y = 2 * x"
BY_VALUE = "return dict(sorted(x.items(), key=lambda pair: {}pair[1]))"


@pytest.mark.parametrize(
    ("prompt", "right", "wrong"),
    [
        (documented("```python\n>>> f(2)\n4\n```"), DOUBLE, NOTHING),
        (documented(">>> f(2)\n```\n2\n```"), "print('```', x, '```', sep='\\n')", "print(x)"),
        (documented(">>> f(2)\n4\n:param x: a number"), DOUBLE, NOTHING),
        (documented(">>> f(2)\n4\n# Negatives\n>>> f(-2)\n-4"), DOUBLE, "return 2 * abs(x)"),
        (documented(">>> f(2)  # returns 4"), DOUBLE, NOTHING),
        (documented("f(2) -> 4\nArgs:\n    x: 0 -> 1"), DOUBLE, NOTHING),
        (documented("f(2) -> 4\nf(1) -> 1, 3"), DOUBLE, NOTHING),
        (documented(">>> f('a b\\tc')\n2"), "return len(x.split('\\t'))", "return len(x.split())"),
        (
            documented(">>> f({'a': 1, 'b': 2})\n{'b': 2, 'a': 1}"),
            BY_VALUE.format("-"),
            BY_VALUE.format(""),
        ),
        (
            documented("In place, don't make a copy.\n\n>>> a = [1, 2]; f(a); a\n[2, 1]"),
            "x.reverse()",
            "x = x[::-1]",
        ),
        ("# >>> f(2)\n# 4\n#\n# >>> f(-2)\n# -4\ndef f(x):\n    pass", DOUBLE, "return 2 * abs(x)"),
    ],
)
def test_right_code_is_green_and_wrong_code_fails(prompt, right, wrong):
    assert (status_of(prompt, right), status_of(prompt, wrong)) == ("green", "PARTIAL")


def test_a_slip_in_a_classs_examples_is_not_passed_over():
    prompt = (
        'class Box:\n    """\n    >>>Box().f()\n    2\n    """\n    def f(self):\n        pass\n'
    )
    assert status_of(f"{prompt}\nassert Box().f() > 0", "return 1") == "UNVERIFIED"


def test_an_assert_on_a_dict_fixes_no_order_as_a_doctest():
    prompt = documented("") + "assert f('ab') == {'a': 1, 'b': 1}"
    assert ">>> f('ab') == {" in Completer()(prompt, "return dict.fromkeys(set(x), 1)").full_output


@pytest.mark.parametrize("typed", ["f(2) -> 4.", "f(2) -> 4, not 5"])
def test_a_typed_example_ends_with_its_value(typed):
    assert [(each.source, each.want) for each in examples_in(typed, ["f"], ())] == [("f(2)", "4")]


def test_yes_is_no_answer_where_the_code_said_false():
    with pytest.raises(CompleteError, match="Type what"):
        examples_from(Question("", "is_even(4)", options=(Option("False", 1),)), "yes", ())
