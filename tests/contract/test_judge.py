"""Judged on what the real runner reports."""

import typing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doctest_complete.contract.judging.diagnosis import ADVICE, HINTS, diagnose
from doctest_complete.contract.judging.judge import judge
from doctest_complete.protocols.runner import Outcome, Program
from doctest_complete.runner import open_runner
from doctest_complete.settings import Settings
from doctest_complete.values import TRACEBACK_HEADER, Example, Failure

PRELUDE = """\
import json, sys, numpy as np, pandas as pd
def fail(error): raise error
def sort_by_value(d): return d
def shout(x):
    print("got", x)
    return [x, 1]
def translate():
    try: {}["k"]
    except KeyError as error: raise ValueError("no k") from error
"""
RAISES = TRACEBACK_HEADER + "\n    ...\n"
TABLE = "pd.DataFrame({'a': [1.0, 20.5], 'b': ['x y', 'z']})"


@pytest.fixture(scope="module")
def check():
    with open_runner(Settings(), None) as runner:

        def check(source, want, origin="user", program=PRELUDE, timeout=30):
            example = Example(source, want, origin)
            return judge(example, runner.run(Program(program), (example,), timeout).outcomes[0])

        yield check


@pytest.mark.parametrize(
    ("source", "want"),
    [
        ("'a'", '"a"'),
        ("'a-b c'", "a-b c"),
        ("None", "None"),
        ("[1, 2]", "[1,2]"),
        ("{'a': ('b', None)}", '{"a":("b",None)}'),
        ("{'a': 1, 'b': 2}", "{'b': 2, 'a': 1}"),
        ("{1, 2}", "{2, 1}"),
        ("[[1], [2]]", "[[1],\n [2]]"),
        ("np.array([[1, 2], [3, 40]])", "array([[1,2],[3,40]])"),
        (TABLE, "a b\n0 1.0 x y\n1 20.5 z"),
        (f"print({TABLE})", "a b\n0 1.0 x y\n1 20.5 z"),
        ("pd.Series([1, 20])", "0 1\n1 20\ndtype: int64"),
        ("print('a ')", "a"),
        ("shout('a')", 'got a\n["a",1]'),
        ("list('abcd')  # doctest: +ELLIPSIS", '["a", ...]'),
        ("{}['k']", RAISES + 'KeyError: "k"'),
        ("translate()", RAISES + "ValueError"),
    ],
)
def test_spelling_is_no_failure(check, source, want):
    respelt = check(source, want)
    assert respelt.passed and respelt.want != want and respelt.note
    again = check(source, respelt.want)
    assert again.passed and not again.note


@pytest.mark.parametrize(
    ("source", "want", "failure"),
    [
        ("2.0", "2", "WRONG_TYPE"),
        ("np.float64(2)", "2.0", "WRONG_TYPE"),
        ("np.True_", "True", "WRONG_TYPE"),
        ("[np.int64(1), 2.0]", "[1, 2]", "WRONG_TYPE"),
        ("0.1 + 0.2", "0.3", "WRONG_VALUE"),
        ("2 / 3", "0.6667", "WRONG_VALUE"),
        (TABLE, "a b\n0 1 x y\n1 20.5 z", "WRONG_VALUE"),
        ("fail(ValueError('a'))", RAISES + "ValueError: b", "WRONG_EXCEPTION"),
        ("translate()", RAISES + "ValueError: b", "WRONG_EXCEPTION"),
    ],
)
def test_a_draft_is_given_more_room_than_a_users_example(check, source, want, failure):
    assert check(source, want).failure == failure
    drafted = check(source, want, "drafted")
    assert drafted.passed and drafted.want == drafted.got


@pytest.mark.parametrize("origin", ["user", "drafted"])
@pytest.mark.parametrize(
    ("source", "want", "failure"),
    [
        ("'ab'", "'a b'", "WRONG_VALUE"),
        ("['a  b']", "['a b']", "WRONG_VALUE"),
        ("'np.int64(1)'", "'1'", "WRONG_VALUE"),
        ("[1, 2]", "[2, 1]", "WRONG_VALUE"),
        ("10 / 3", "3.33", "WRONG_VALUE"),
        ("1e9 + 1", "1000000000.0", "WRONG_VALUE"),
        ("2e-13", "1e-13", "WRONG_VALUE"),
        ("-1", "1", "WRONG_VALUE"),
        ("print('a  b')", "a b", "WRONG_VALUE"),
        ("print(' *\\n***')", "*\n***", "WRONG_VALUE"),
        ("print('  1\\n1 2 1')", "1\n1 2 1", "WRONG_VALUE"),
        ("print(json.dumps([1, 2]))", "[1,2]", "WRONG_VALUE"),
        ("sort_by_value({'a': 2, 'b': 1})", "{'b': 1, 'a': 2}", "WRONG_VALUE"),
        (TABLE, "a b\n0 1.0 xy\n1 20.5 z", "WRONG_VALUE"),
        ("12.5", "25", "WRONG_VALUE"),
        ("3", "2.5", "WRONG_VALUE"),
        ("'5'", "5", "WRONG_TYPE"),
        ("1", "True", "WRONG_TYPE"),
        ("(1, 2)", "[1, 2]", "WRONG_TYPE"),
        ("[(1, 2)]", "[[1, 2]]", "WRONG_TYPE"),
        ("map(str, [1])", "['1']", "WRONG_TYPE"),
        ("None", "3", "WRONG_TYPE"),
        ("3", RAISES + "ValueError: no", "MISSING_EXCEPTION"),
        ("[][0]", RAISES + "ValueError: no", "WRONG_EXCEPTION"),
        ("translate()", RAISES + "KeyError: 'k'", "WRONG_EXCEPTION"),
        ("1 / 0", "1", "UNEXPECTED_EXCEPTION"),
        ("totl + 1", "1", "UNEXPECTED_EXCEPTION"),
        ("Counter('a')", "1", "IMPORT"),
        ("__import__('not_installed')", "1", "IMPORT"),
        ("sys.exit(1)", "1", "CRASH"),
    ],
)
def test_a_difference_in_meaning_fails(check, source, want, failure, origin):
    failed = check(source, want, origin)
    assert (failed.passed, failed.failure, failed.want) == (False, failure, want)


def test_syntax_and_timeout(check):
    assert check("f()", "1", program="def f(:").failure == "SYNTAX"
    assert check("while True: pass", "", program="", timeout=0.1).failure == "TIMEOUT"


@pytest.mark.parametrize("halt", ["blocked", "not run"])
def test_what_did_not_run_neither_passes_nor_fails(halt):
    unrun = judge(Example("f()", "1"), Outcome(passed=False, halt=halt))
    assert (unrun.passed, unrun.failure) == (None, None)


def test_a_diagnosis_gives_the_real_values(check):
    program = "def share(total, n):\n    return total / n"
    assert diagnose(check("share(6, 0)", "0", program=program)) == (
        "share(6, 0) raised ZeroDivisionError: division by zero at `return total / n`, "
        "with total = 6, n = 0."
    )
    assert diagnose(check("share(6, 2)", "3", program=program)) == (
        "share(6, 2) gave 3.0 (float), but should give 3 (int)."
    )
    assert len(diagnose(check("'x' * 9000", "'y'"))) < 250


def test_each_failure_has_a_hint_and_advice():
    assert set(HINTS) == set(ADVICE) == set(typing.get_args(Failure))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(" a'\"\\,", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
    max_leaves=5,
)


@given(VALUES, VALUES.filter(lambda value: value is not None))
def test_different_values_are_never_respelt(wanted, gotten):
    outcome = Outcome(passed=False, got=repr(gotten), value_type=type(gotten).__name__)
    judged = judge(Example("f()", repr(wanted), "drafted"), outcome)
    assert judged.passed == (repr(wanted) == repr(gotten))
