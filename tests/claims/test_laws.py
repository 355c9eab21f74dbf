"""A law is proposed only where it says something and holds on many inputs."""

import pytest

from doctest_complete.claims.stated.laws import obeyed
from doctest_complete.runner import open_runner
from doctest_complete.values import Example, Task
from doctest_complete.values.settings import Settings
from tests.holes.reading import find_target


@pytest.mark.parametrize(
    ("code", "law"),
    [
        ("return [x + 1 for x in xs]", "lower(f(xs)) == xs"),
        ("return xs[::-1]", "f(f(xs)) == xs"),
        ("return sorted(set(xs))", "f(f(xs)) == f(xs)"),
        ("return [x * x for x in xs]", "len(f(xs)) == len(xs)"),
        ("return [2 * x for x in xs if x > 0]", None),
        ("return xs", None),
        ("return sum(xs)", None),
    ],
)
def test_the_law_that_is_proposed(code, law):
    target = find_target(Task('def f(xs):\n    """Some numbers."""\n'))
    names = {"__name__": "__main__"}
    exec("def lower(xs): return [x - 1 for x in xs]", names)
    with open_runner(Settings(), names) as runner:
        found = obeyed(target, code, runner, 5, [Example("f([3, 1, 2])", "...")], ["lower"])
    expected = ["xs = [3, 1, 2]  # for any xs", law] if law else []
    assert [example.source for example in found] == expected
