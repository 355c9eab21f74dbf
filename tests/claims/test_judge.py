"""Judged on what the real runner reports."""

import doctest
import typing

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from doctest_complete.claims.judging.diagnosis import ADVICE, HINTS, diagnose
from doctest_complete.claims.judging.judge import judge
from doctest_complete.runner import open_runner
from doctest_complete.values import TRACEBACK_HEADER, Example, Failure
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Outcome, Program

PRELUDE = """\
import json, sys, numpy as np, pandas as pd
def fail(error): raise error
class TooFew(Exception): pass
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

        def check(source, want, origin="user", program=PRELUDE, timeout=30, words=""):
            example = Example(source, want, origin)
            outcome = runner.run(Program(program), (example,), timeout).outcomes[0]
            return judge(example, outcome, words)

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
        ("bin(5)", "0b101"),
        ("2.5", "2.50"),
        ("shout('a')", 'got a\n["a",1]'),
        ("list('abcd')  # doctest: +ELLIPSIS", '["a", ...]'),
        ("{}['k']", RAISES + 'KeyError: "k"'),
        ("translate()", RAISES + "ValueError"),
    ],
)
def test_spelling_is_no_failure(check, source, want):
    respelt = check(source, want)
    assert respelt.passed and respelt.note
    assert passes_plain_doctest(respelt)


@pytest.mark.parametrize(
    ("source", "want", "rewritten"),
    [
        ("float(100 * 1.1)", "110.0", "round(float(100 * 1.1), 9)"),
        ("list([0.1 + 0.2])  # why", "[0.3]", "[round(x, 9) for x in list([0.1 + 0.2])]  # why"),
        ("dict(a=[('b', 0.1 + 0.2)])", "{'a': [('b', 0.3)]}", "round(z, 9) if isinstance"),
        ("0.3 - 0.1 - 0.2", "0.0", ", 9) == 0.0"),
        ("1 - 2 / 3", "0.3333333333333333", "round("),
        ("float('3.0000000000000004e-14')", "3e-14", "round("),
        ("set('ab')", "{'a', 'b'}", "set('ab') == {'a', 'b'}"),
        ("set('ab')", "{'b', 'a'}", "set('ab') == {'b', 'a'}"),
        ("[frozenset('ab')]", '[frozenset({"a", "b"})]', "== [frozenset("),
        ("np.pi", "3.14...", "np.pi  # doctest: +ELLIPSIS"),
        ("print(np.pi)", "3.14...", "+ELLIPSIS"),
        ("iter([1])", "<list_iterator object at 0x0000026739977C20>", "+ELLIPSIS"),
        ("list('abcd')", '["a", ..., "d"]', "+ELLIPSIS"),
        ("[][0]", "IndexError", "+IGNORE_EXCEPTION_DETAIL"),
        ("fail(TooFew('x'))", "TooFew", "+IGNORE_EXCEPTION_DETAIL"),
        ("translate()", "raises ValueError('no k')", "translate()"),
        ("int('x')", "ValueError: invalid literal...", "+ELLIPSIS"),
        ("iter([1.0, 2])", "[1.0,2]", "list(iter([1.0, 2]))"),
    ],
)
def test_a_plain_meaning_is_rewritten_to_hold_anywhere(check, source, want, rewritten):
    mended = check(source, want, words="Yield them.")
    assert mended.passed and rewritten in mended.source
    assert passes_plain_doctest(mended)


@pytest.mark.parametrize(
    ("source", "want", "words"),
    [
        ("{'a': 2, 'b': 1}", "{'b': 1, 'a': 2}", "by_price The dict sorted by value."),
        ("{'a': 2, 'b': 1}", "{'b': 1, 'a': 2}", "by_price Cheapest first."),
        ("iter([1])", "[1]", "A list of them."),
        ("iter([1])", "[2]", "Yield them."),
    ],
)
def test_what_the_task_is_about_is_no_spelling(check, source, want, words):
    failed = check(source, want, words=words)
    assert (failed.passed, failed.source, failed.want) == (False, source, want)


def test_a_table_is_shown_as_one_and_trailing_spaces_go_unmentioned(check):
    assert check("print('a ')", "a").note == ""
    assert check(TABLE, "a b\n0 1.0 x y\n1 20.5 z").note.endswith("\n1  20.5    z")
    assert "\n1  20.5    z\nbut should give\na b\n" in diagnose(check(TABLE, "a b\n0 1 2"))


def test_only_the_runner_judges_a_statement():
    outcome = Outcome(passed=False, got="'a'", value_type="str")
    failed = judge(Example("f()", '"a"', form="statement"), outcome)
    assert (failed.passed, failed.form) == (False, "statement")


def passes_plain_doctest(check):
    names = {"__name__": "__main__"}
    exec(PRELUDE, names)
    text = f">>> {check.source}\n{check.want}\n"
    test = doctest.DocTestParser().get_doctest(text, names, "f", None, 0)
    return not doctest.DocTestRunner(verbose=False).run(test).failed


@pytest.mark.parametrize(
    ("source", "want", "failure"),
    [
        ("2.0", "2", "WRONG_TYPE"),
        ("np.float64(2)", "2.0", "WRONG_TYPE"),
        ("np.True_", "True", "WRONG_TYPE"),
        ("[np.int64(1), 2.0]", "[1, 2]", "WRONG_TYPE"),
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
        ("5", "0b101", "WRONG_VALUE"),
        ("[255]", "[0xff]", "WRONG_VALUE"),
        ("(1, 234)", "1,234", "WRONG_VALUE"),
        ("'Once upon a time'", "'Once upon...'", "WRONG_VALUE"),
        ("print('Loading done')", "Loading...", "WRONG_VALUE"),
        ("'IndexError'", "IndexError", "MISSING_EXCEPTION"),
        ("{}[0]", "IndexError", "WRONG_EXCEPTION"),
        (TABLE, "a b\n0 1.0 xy\n1 20.5 z", "WRONG_VALUE"),
        ("12.5", "25", "WRONG_VALUE"),
        ("3", "2.5", "WRONG_VALUE"),
        ("'5'", "5", "WRONG_TYPE"),
        ("1", "True", "WRONG_TYPE"),
        ("(1, 2)", "[1, 2]", "WRONG_TYPE"),
        ("[(1, 2)]", "[[1, 2]]", "WRONG_TYPE"),
        ("range(1)", "[0]", "WRONG_TYPE"),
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


@seed(0)
@given(VALUES, VALUES.filter(lambda value: value is not None))
def test_different_values_are_never_respelt(wanted, gotten):
    outcome = Outcome(passed=False, got=repr(gotten), value_type=type(gotten).__name__)
    judged = judge(Example("f()", repr(wanted), "drafted"), outcome)
    assert judged.passed == (repr(wanted) == repr(gotten))
