import pytest

from doctest_complete.cli.bench import user
from doctest_complete.cli.bench.problems import read_problem
from doctest_complete.values import Example
from doctest_complete.values.attempts import Question
from tests.cli.bench.tasks import sample


@pytest.mark.parametrize(
    ("task", "example"),
    [
        (sample("f", asserts=["candidate(1) == 2", "candidate(2) == 4"]), Example("f(1)", "2")),
        (sample("f", asserts=["True", "len(f('a')) == 2"]), Example("f('a')", "'aa'")),
        (sample("f", asserts=["abs(f(1.5) - 3) < 0.1"]), Example("f(1.5)", "3.0")),
        (sample("f", test="def check(g):\n    assert g(g(1)) == 4"), Example("f(f(1))", "4")),
        (sample("f", test="def check(g):\n    for x in [1]:\n        assert g(x)"), None),
        (sample("f", "    return", ["f(1) == None"]), Example("f(1) is None", "True")),
        (sample("f", "    return map(abs, n)", ["list(f([1])) == [1]"]), None),
        (sample("f", entry_point="none", test="def check():\n    assert f(1)"), None),
    ],
)
def test_the_example_is_the_first_call_with_its_real_output(grader, task, example):
    assert user.first_example(read_problem(task), grader) == example


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (Question("?", "f([1])"), "[1, 1]"),
        (Question("?", "f(x)", setup=("x = 4",)), "8"),
        (Question("?", "f(0) or None"), "None"),
        (Question("?", "f(None)"), None),
        (Question("What is f for?"), None),
    ],
)
def test_the_user_answers_as_the_reference_does_or_declines(grader, question, expected):
    assert user.answer(read_problem(sample("f")), question, grader) == expected


def test_the_user_declines_where_the_reference_never_ends(grader, monkeypatch):
    monkeypatch.setattr(user, "time_limit", lambda problem: 0.3)
    problem = read_problem(sample("f", "    while n:\n        pass"))
    assert user.answer(problem, Question("?", "f(1)"), grader) is None
