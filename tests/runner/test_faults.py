"""The traceback reducer."""

import linecache
import sys
import traceback

import pytest

from tests.fuzz import fuzz_faults
from tests.runner.trying import candidate, outcome


def fault_of(body, call="f()"):
    return outcome(candidate(body), call).fault


def where(fault):
    return fault.error_type, fault.file_path, fault.line_number, fault.failing_line_code


def test_the_root_cause_of_a_chain():
    fault = fault_of("try:\n    return x['k']\nexcept KeyError:\n    raise ValueError", "f({1: 2})")
    assert where(fault) == ("KeyError", "<cell>", 3, "return x['k']")
    assert (fault.error_message, fault.local_values) == ("'k'", ("x = {1: 2}",))
    assert fault.traceback.index("KeyError") < fault.traceback.index("ValueError")
    assert "doctest_complete" not in fault.traceback


def test_from_none_cuts_the_chain():
    fault = fault_of("try: {}[1]\nexcept KeyError: raise ValueError('no') from None")
    assert (fault.error_type, fault.line_number) == ("ValueError", 3)


def test_a_librarys_error_is_placed_at_the_users_call():
    fault = fault_of("import json\nreturn json.loads('{')")
    assert where(fault) == ("JSONDecodeError", "<cell>", 3, "return json.loads('{')")
    assert "decoder.py" in fault.traceback


def test_what_a_library_catches_of_its_own_is_not_the_error():
    fault = fault_of("import pandas as pd\npd.to_datetime(pd.Series(['2024']), format='%Q')")
    assert fault.error_type == "ValueError" and "bad directive" in fault.error_message


def test_a_wrong_call_is_placed_at_the_example():
    assert where(fault_of("pass", "f(1, 2)")) == ("TypeError", "<example 1>", 1, "f(1, 2)")


def test_a_notebook_helpers_line_comes_with_it(monkeypatch):
    source, names = "def helper():\n    return 1 / 0\n", {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, "<in-3>", (0, None, source.splitlines(True), "<in-3>"))
    exec(compile(source, "<in-3>", "exec"), names)
    fault = outcome(candidate("return helper()"), "f()", namespace=names).fault
    assert where(fault) == ("ZeroDivisionError", "<in-3>", 2, "return 1 / 0")


def test_local_values_are_short_and_run_no_repr():
    fault = fault_of("""
        class Endless:
            def __repr__(self):
                while True: pass
        x, big, text, odd = 10**9999, list(range(10**5)), "é" * 10**6, (Endless(),)
        raise ValueError(text)
    """)
    assert set(fault.local_values) >= {
        "x = <int of 33216 bits>",
        "big = [0, 1, 2, 3, 4, 5, ...]",
        f"text = '{'é' * 40}'...",
        "odd = (<Endless>,)",
    }
    assert len(fault.traceback) < 3000


def test_a_runaway_recursion_has_a_short_traceback():
    fault = fault_of("return (lambda: f())()")
    assert fault.error_type == "RecursionError"
    assert "more frames]" in fault.traceback
    assert fault.traceback.count("\n") < 100
    assert fault.failing_line_code == "return (lambda: f())()"


@pytest.mark.parametrize(
    ("body", "error_type"),
    [
        ("class E(Exception):\n    def __str__(self): raise SystemExit\nraise E", "E"),
        ("class MyExceptionGroup(Exception): exceptions = 3\nraise MyExceptionGroup", None),
        ("e = ValueError(); e.__notes__ = 3; raise e", "ValueError"),
        ("e = ValueError(); e.__cause__ = e; raise e", "ValueError"),
        ("raise ValueError from SyntaxError('a', ('other.py', 1, 1, 'x'))", "SyntaxError"),
        ("raise ValueError('\\udc80')", "ValueError"),
    ],
)
def test_odd_exceptions(body, error_type):
    fault = fault_of(body)
    assert (fault.error_type, fault.file_path) == (error_type or "MyExceptionGroup", "<cell>")
    assert fault.traceback.encode()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="exception groups are new in 3.11")
def test_a_group_is_reduced_to_its_first_exception():
    assert fault_of("raise ExceptionGroup('g', [KeyError(1), OSError()])").error_type == "KeyError"


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_generated_programs():
    for seed in range(30):
        fuzz_faults.check(seed)


@pytest.mark.parametrize(
    ("body", "deliberate"),
    [
        ("raise ValueError('bad')", True),
        ("try:\n    int('x')\nexcept ValueError:\n    raise ValueError('bad')", True),
        ("try:\n    int('x')\nexcept ValueError:\n    raise", False),
        ("int('x')  # or raise", False),
    ],
)
def test_only_the_codes_own_raise_is_deliberate(body, deliberate):
    assert fault_of(body).deliberate == deliberate


def test_an_exception_is_worded_as_this_pythons_doctest_words_it():
    with pytest.raises(AttributeError) as caught:
        "".uper()
    said = traceback.format_exception_only(caught.type, caught.value)[-1]
    assert outcome(candidate("''.uper()"), "f()").got.endswith(said.rstrip())
