import ast
import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doctest_complete.claims.inputs import from_signature, is_edge, literal_call, vary
from doctest_complete.values import Context, Task, Variable
from tests.claims.prompts import described, target_of
from tests.holes.reading import find_target

TARGET = described("f(*arguments)", "Anything.")


def varied(call, prose="Anything."):
    """The arguments of each new call that is not an edge case."""
    target = described("f(*arguments)", prose)
    calls = [c for seed in range(8) for c in vary([call], target, seed=seed, limit=3)]
    assert len(set(calls)) > 3
    return [[ast.literal_eval(a) for a in ast.parse(c).body[0].value.args] for c in calls]


@pytest.mark.parametrize(
    ("call", "holds"),
    [
        ("f([5, 1, 9], [2, 8, 4])", lambda xs, ys: len(xs) == len(ys)),
        ("f([5, 1, 9], 3)", lambda xs, n: n == len(xs)),
        ("f([5, 8, 9], 2)", lambda xs, at: 0 <= at < len(xs)),
        ("f([5, 1, 9], 40)", lambda xs, n: min(xs) > 0 and n > 0),
        ("f([[1, 2, 3], [4, 5, 6]])", lambda rows: len({len(row) for row in rows}) == 1),
        ("f([[1, 2], [4, 5]])", lambda rows: {len(row) for row in rows} == {len(rows)}),
        ("f([[0, 1, 1], [1, 0, 1]])", lambda rows: all(set(row) <= {0, 1} for row in rows)),
        ("f([(1, 3), (2, 6), (8, 9)])", lambda spans: all(a < b for a, b in spans)),
        ("f(('a', 1, 2.5))", lambda record: list(map(type, record)) == [str, int, float]),
        ("f([{'id': 1, 'to': 'b'}])", lambda rows: all(list(r) == ["id", "to"] for r in rows)),
        ("f('2024-11-28')", datetime.date.fromisoformat),
        ("f('1011')", lambda bits: set(bits) <= {"0", "1"}),
        ("f('([])')", lambda text: set(text) <= set("()[]{}")),
        ("f('ann@site.com')", lambda text: text.count("@") == 1 and text.endswith(".com")),
        ("f('banana', 'an')", lambda text, part: part in text),
    ],
)
def test_evident_invariants_are_kept(call, holds):
    assert all(holds(*arguments) for arguments in varied(call))


def test_what_the_description_promises_is_kept():
    assert all(xs == sorted(xs) for (xs,) in varied("f([1, 4, 6])", "Search a sorted list."))
    assert all(len(set(xs)) == len(xs) for (xs,) in varied("f([4, 1, 6])", "Distinct numbers."))
    assert all(mode == "up" for _, mode in varied("f(3, 'up')", "Round 'up' or 'down'."))


def test_other_orders_and_duplicates_come_up():
    lists = [xs for (xs,) in varied("f([1, 2, 3])")]
    assert any(xs != sorted(xs) for xs in lists) and any(len(set(xs)) < len(xs) for xs in lists)


def test_edge_cases_are_few_and_last():
    edgy = [is_edge(call) for call in vary(["f([4, 2], 7)"], TARGET, seed=0, limit=12)]
    assert len(edgy) == 12 and edgy == sorted(edgy) and 1 <= sum(edgy) <= 3


def test_wrappers_variables_and_columns_stay():
    calls = vary(["sorted(f(sales, 'region', np.array([4, 2]))) == []"], TARGET, seed=0, limit=6)
    assert len(calls) == 6
    assert all(call.startswith("sorted(f(sales, 'region', np.array([") for call in calls)


def test_nothing_comes_of_what_is_no_call():
    assert vary(["g(1)", "f(", "f()", "f(sales)"], TARGET, seed=0, limit=6) == ()


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=5)
VALUES = st.recursive(
    SCALARS | st.sets(SCALARS, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(inner, max_size=4).map(tuple)
        | st.dictionaries(SCALARS, inner, max_size=2)
    ),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=3), st.integers(0, 99))
def test_any_literals_give_repeatable_calls_of_the_same_types(arguments, seed):
    call = f"f({', '.join(map(repr, arguments))})"
    calls = vary([call], TARGET, seed=seed, limit=8)
    assert calls == vary([call], TARGET, seed=seed, limit=8)
    assert len(set(calls)) == len(calls) <= 8
    for new in calls:
        assert eval(new, {"f": lambda *a: list(map(type, a))}) == list(map(type, arguments))


@pytest.mark.parametrize(
    ("prompt", "first"),
    [
        ("def top(xs: list[int], k: int):", "top([3, 1, 2], 2)"),
        ("def top(words, *, n):", "top(['pear', 'fig', 'apple'], n=6)"),
        ("def top(a: 'tuple[int, str] | None', key=None):", "top((4, 'apple'))"),
        ("def top(n, step=2, /):", "top(6)"),
        ("async def top(text):", "asyncio.run(top('the quick fox'))"),
        ("class A:\n    @staticmethod\n    def top(n):", "A.top(6)"),
        ("class A:\n    def top(self, n):", None),
        ("def top(thing):", None),
        ("def top(n: Decimal):", None),
    ],
)
def test_calls_from_the_signature(prompt, first):
    calls = from_signature(target_of(prompt), Context(), seed=0, limit=5)
    assert next(iter(calls), None) == first and len(calls) in (0, 5)


def test_calls_from_the_notebooks_variables():
    context = Context(variables=(Variable("sales", "DataFrame"),))
    calls = from_signature(target_of("def top(df: pd.DataFrame, k):"), context, seed=0, limit=3)
    assert calls[0] == "top(sales, 2)" and len(calls) == 3


@pytest.mark.parametrize("source", ["f([1], k=2)", "list(f(np.ones(2)))", "f(lambda x: x)"])
def test_literal_calls(source):
    assert literal_call(source, TARGET)


@pytest.mark.parametrize("source", ["f(xs)", "f(1) == 2", "x = f(1)", "t.f(1)", "g(1)", "f("])
def test_calls_that_are_not_literal(source):
    assert not literal_call(source, TARGET)


def test_inputs_vary_what_a_description_leaves_open():
    target = find_target(Task('def f(xs):\n    """Some of them."""\n'))
    assert {"f([1, -2, 5])", "f([5, 2, 5])"} <= set(vary(["f([1, 2, 5])"], target, seed=0, limit=8))
    rows = vary(["f([(1, 2, 3), (4, 5, 6)])"], target, seed=0, limit=8)
    assert "f([(1, 2, 3, 1), (4, 5, 6, 4)])" in rows
