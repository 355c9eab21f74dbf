"""Doctests for a function that is already written."""

import doctest

import pytest

from doctest_complete.holes.delivery import with_examples
from doctest_complete.judge.audit.finished import propose_doctests
from doctest_complete.runner import open_runner
from doctest_complete.values import Context, Task
from doctest_complete.values.settings import Settings
from tests.holes.reading import find_target

GRADE = 'def grade(score: int) -> str:\n    return "pass" if score >= 50 else "fail"\n'


def propose(source, *seeds):
    """What is proposed, once plain doctest has passed it in its place."""
    target = find_target(Task(source), finished=True)
    with open_runner(Settings.resolve({}), {}) as runner:
        found = propose_doctests(target, Context(), runner, 30, seeds)
    names = {"__name__": "__main__"}
    exec(with_examples(target, found.examples), names)
    docstring = eval(target.qualname, names).__doc__ or ""
    test = doctest.DocTestParser().get_doctest(docstring, names, "f", None, 0)
    assert doctest.DocTestRunner().run(test) == (0, len(target.examples) + len(found.examples))
    return found


def shown(found):
    return {example.source: example.want for example in found.examples}


@pytest.mark.parametrize("seeds", [(), ("grade(70)", "grade(10)"), ("grade(", "grade('a')")])
def test_the_boundary_is_found_whatever_the_seeds(seeds):
    found = propose(GRADE, *seeds)
    assert shown(found)["grade(50)"] == "'pass'" and "'fail'" in shown(found).values()
    assert (found.caught, found.planted, len(found.examples)) == (4, 4, 2)
    assert {example.origin for example in found.examples} == {"observed"}


def test_what_the_docstring_has_is_counted_and_not_repeated():
    docstring = '\n    """\n    >>> grade(50)\n    \'pass\'\n    """\n'
    found = propose(GRADE.replace("\n", docstring, 1))
    assert list(shown(found).values()) == ["'fail'"] and found.caught == 4


@pytest.mark.parametrize(
    ("source", "seed", "call", "output"),
    [
        ("def f(n):\n    yield from range(n)", "f(2)", "list(f(2))", "[0, 1]"),
        ("def f(text):\n    return set(text)", "f('ba')", "sorted(f('ba'))", "['a', 'b']"),
        ("def f(xs):\n    xs.sort()", "f([2, 1])", "xs", "[1, 2]"),
        ("async def f(n):\n    return n + 1", "asyncio.run(f(2))", "asyncio.run(f(2))", "3"),
        ("def f(a):\n    return a + '\\n'", "f('a')", "f('a')", r"'a\n'"),
        ("class A:\n    def f(self, n):\n        return n * 3", "A().f(2)", "A().f(2)", "6"),
    ],
)
def test_a_result_is_made_visible(source, seed, call, output):
    found = propose(source, seed)
    assert (call, output) in [(example.source, example.want) for example in found.examples]


@pytest.mark.parametrize(
    "body", ["return random.random() < 0.5 + n / 1000", "return datetime.date.today().year + n"]
)
def test_an_output_that_will_not_last_is_not_proposed(body):
    assert propose(f"import datetime, random\ndef f(n):\n    {body}", "f(1)").examples == ()


def test_the_order_of_a_set_is_not_proposed():
    found = propose("def f(words):\n    return list(set(words))", "f(['a', 'b'])", "f(['a', 'a'])")
    lists = [eval(want) for want in shown(found).values() if want.startswith("[")]
    assert lists and max(map(len, lists)) < 2


def test_state_that_calls_share_is_as_the_docstring_leaves_it():
    source = "seen = []\ndef f(n):\n    seen.append(n)\n    return len(seen) + (n > 5)"
    assert propose(source, "f(1)", "f(9)").examples


def test_a_seed_that_never_ends_is_left_out():
    source = "def f(n):\n    while n != 0:\n        n -= 2\n    return 'even'"
    assert "f(3)" not in shown(found := propose(source, "f(3)", "f(4)")) and found.examples


def test_a_law_that_the_code_obeys_is_proposed_too():
    found = propose("def f(xs: list[int]):\n    return sorted(xs)", "f([2, 1])")
    assert shown(found)["f(f(xs)) == f(xs)"] == "True"
