"""What an example's outcome says, in both kinds of isolation."""

import doctest
import operator
import textwrap

import pytest

from doctest_complete.runner import open_runner
from doctest_complete.values import Example
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Span, call
from tests.runner.trying import candidate, examples, halts, outcome, outputs, run

pytestmark = pytest.mark.parametrize("isolation", ["process", "kernel"])

MODULE = """\
from __future__ import annotations
import json
RATE = 2
class Odd(Exception): pass
def rate(): return RATE
def fail(error): raise error
"""
DOCSTRING = r"""
>>> 1 + 1
2
>>> _ * 2
4
>>> 1 + 1
2.0
>>> 1 == 1
1
>>> RATE = 5
>>> rate()
2
>>> None
None
>>> print("a\n\n b")
a
<BLANKLINE>
 b
>>> print("a", end="")
a
>>> print("a\tb")
a       b
>>> list(range(20))  # doctest: +ELLIPSIS
[0, 1, ..., 19]
>>> list(range(20))
[0, 1, ..., 19]
>>> [1,    2]  # doctest: +NORMALIZE_WHITESPACE
[1,
 2]
>>> for n in (1, 2):
...     n
1
2
>>> def later(x: Undefined): pass
>>> fail(ValueError("two\nlines"))
Traceback (most recent call last):
  ...
ValueError: two
lines
>>> fail(ValueError("a"))
Traceback (most recent call last):
ValueError: b
>>> fail(Odd("a"))
Traceback (most recent call last):
Odd: a
>>> json.loads("")  # doctest: +IGNORE_EXCEPTION_DETAIL
Traceback (most recent call last):
JSONDecodeError: whatever
>>> json.loads("")
Traceback (most recent call last):
ValueError: Expecting value: line 1 column 1 (char 0)
>>> print("lost"); fail(KeyError("k"))
Traceback (most recent call last):
KeyError: 'k'
>>> fail(SystemExit(3))
Traceback (most recent call last):
SystemExit: 3
>>> rat
Traceback (most recent call last):
NameError: name 'rat' is not defined
>>> 1
Traceback (most recent call last):
ValueError
>>> fail(TypeError())
TypeError
>>> compile("x y", "a.py", "exec")
Traceback (most recent call last):
SyntaxError: invalid syntax
>>> fail(SyntaxError("plain"))
Traceback (most recent call last):
SyntaxError: plain
>>> noted = ValueError("a"); noted.__notes__ = ["b"]; fail(noted)
Traceback (most recent call last):
ValueError: a
b
>>> x y
"""


class Verdicts(doctest.DocTestRunner):
    def report_success(self, out, test, example, got):
        out(True)

    def report_failure(self, out, test, example, got):
        out(False)

    report_unexpected_exception = report_failure


def test_the_verdict_is_standard_doctests(isolation):
    names = {"__name__": "__main__"}
    exec(MODULE, names)
    test = doctest.DocTestParser().get_doctest(DOCSTRING, names, "test", None, 0)
    expected = []
    Verdicts(verbose=False).run(test, out=expected.append)
    entries = [(each.source.rstrip("\n"), each.want.rstrip("\n")) for each in test.examples]
    trial = run(MODULE, *entries, isolation=isolation)
    assert [each.passed for each in trial.outcomes] == expected
    assert set(expected) == {True, False}


def test_got_can_stand_as_the_want(isolation):
    sources = ["print('a\\n  \\nb\\n')", "fail(Odd('a\\n\\nb'))", "json.loads('')", "'é'", "x y"]
    got = outputs(run(MODULE, *sources, isolation=isolation))
    assert got[1] == "Traceback (most recent call last):\nOdd: a\n<BLANKLINE>\nb"
    again = run(MODULE, *zip(sources, got, strict=True), isolation=isolation)
    assert all(each.passed for each in again.outcomes)


def test_a_skipped_example_is_not_run(isolation):
    trial = run("", "1 / 0  # doctest: +SKIP", "# only a comment", ("2", "2"), isolation=isolation)
    assert halts(trial) == ["not run", None, None]
    assert [each.passed for each in trial.outcomes] == [False, True, True]


def test_values_types_and_exceptions(isolation):
    trial = run(candidate("return 4 / x"), "f(2)", "f('')", "y = f(1)", "None", isolation=isolation)
    assert [(each.value_type, each.canonical) for each in trial.outcomes] == [
        ("float", "2"),
        ("", "raises TypeError"),
        ("", ""),
        ("NoneType", "None"),
    ]


def test_a_generator_is_compared_by_its_items(isolation):
    program = candidate("while True:\n    yield 6 // x\n    x -= 1")
    trial = run(program, "f(0)", "f(-6)", "g = f(3)", "g", ("next(g)", "2"), isolation=isolation)
    assert trial.outcomes[0].canonical == "raises ZeroDivisionError"
    assert trial.outcomes[1].canonical.startswith("iter([-1, -1,")
    assert trial.outcomes[1].reached
    assert trial.outcomes[4].passed


def test_reached_means_that_a_line_of_the_focus_ran(isolation):
    source = "def f(n):\n    if n:\n        return 1\n    return 0\n"
    trial = run(
        Program(source, (Span("f", 3, 3),)), "f(1)", "f(0)", "f", "f(2)", isolation=isolation
    )
    assert [each.reached for each in trial.outcomes] == [("f",), (), (), ("f",)]


def test_reached_after_a_long_loop_and_on_a_line_without_bytecode(isolation):
    source = "def f(n):\n    for _ in range(n):\n        pass\n    return n\n"
    assert outcome(Program(source, (Span("f", 4, 4),)), "f(10**5)", isolation=isolation).reached
    source = "def f(n):\n    if n:\n        return 1\n    else:\n        return 2\n"
    trial = run(Program(source, (Span("f", 4, 4),)), "f(0)", "f(1)", isolation=isolation)
    assert [each.reached for each in trial.outcomes] == [("f",), ()]


def test_a_timeout_names_its_line_and_ends_the_trial(isolation):
    program = candidate("while True:\n    n = 99\n    try: x = [1] * n\n    except Exception: pass")
    trial = run(program, "f()", "1", seconds=0.05, isolation=isolation)
    assert halts(trial) == ["timeout", "not run"]
    assert trial.outcomes[0].fault.file_path == "<cell>"


def test_failing_statements_outside_the_focus_are_skipped(isolation):
    source = textwrap.dedent("""\
        "The docstring."
        from __future__ import annotations
        import not_installed
        "Not the docstring."
        class Net(not_installed.Module): pass
        raise SystemExit
        def f(x: Net):
            return x
        f()
    """)
    trial = run(Program(source, (Span("f", 8, 8),)), "f(1)", "__doc__", isolation=isolation)
    assert outputs(trial) == ["1", "'The docstring.'"]
    assert [(fault.error_type, fault.line_number) for fault in trial.skipped] == [
        ("ModuleNotFoundError", 3),
        ("NameError", 5),
        ("SystemExit", 6),
        ("TypeError", 9),
    ]


def test_a_statement_that_hangs_is_waited_for_once(isolation, tmp_path):
    signal = tmp_path / "go"
    source = f"import os\nwhile not os.path.exists({str(signal)!r}): pass\ndef f(): return 1\n"
    with open_runner(Settings(timeout=0.2, isolation=isolation), None) as runner:
        for _ in range(2):
            trial = runner.run(Program(source, (Span("f", 3, 3),)), examples("f()"), 0.3)
            assert outputs(trial) == ["1"]
            assert [fault.error_type for fault in trial.skipped] == ["Timeout"]
            signal.touch()  # It would now finish, if it were tried again.


def test_a_statement_that_hangs_in_one_candidate_is_run_for_the_next(isolation):
    source = "def f():\n    {}\nresult = f()\n"
    with open_runner(Settings(timeout=0.2, isolation=isolation), None) as runner:
        bad = runner.run(Program(source.format("while True: pass"), (Span("f", 2, 2),)), (), 0.2)
        good = runner.run(
            Program(source.format("return 1"), (Span("f", 2, 2),)), examples("result"), 5
        )
    assert (len(bad.skipped), good.skipped, outputs(good)) == (1, (), ["1"])


@pytest.mark.parametrize(
    ("program", "error_type", "line"),
    [
        (Program("x = 1\n@missing\ndef f():\n    pass\n", (Span("f", 4, 4),)), "NameError", 2),
        (Program("x = 1\n1 / 0\n"), "ZeroDivisionError", 2),
        (Program("x = 1\ndef f(:\n", (Span("f", 1, 1),)), "SyntaxError", 2),
        (Program("x = 1\nreturn x\n"), "SyntaxError", 2),
    ],
)
def test_a_failed_load_is_every_examples_fault(isolation, program, error_type, line):
    trial = run(program, "1", "2", isolation=isolation)
    assert (trial.load_fault.error_type, trial.load_fault.line_number) == (error_type, line)
    assert [each.fault for each in trial.outcomes] == [trial.load_fault] * 2


def test_coroutines_and_top_level_await(isolation):
    source = "import asyncio\nasync def f(x): return x\nfive = await f(5)\n"
    assert outputs(run(source, "five", "asyncio.run(f(6))", isolation=isolation)) == ["5", "6"]


def test_input_meets_the_end_of_its_file(isolation):
    asked = outcome(candidate("return input('Name? ')"), "f()", isolation=isolation)
    assert asked.canonical == "raises EOFError"


def test_a_record_runs_in_its_package_under_the_root(isolation, tmp_path):
    package = tmp_path / f"shop_{isolation}"
    package.mkdir()
    (package / "__init__.py").write_text("from .prices import f")
    (package / "prices.py").write_text("def f(): return 'old'")
    (package / "rates.py").write_text("RATE = 3")
    (tmp_path / "data.txt").write_text("abc")
    source = "from .rates import RATE\ndef f():\n    return open('data.txt').read() * RATE\n"
    program = Program(source, (Span("f", 3, 3),), f"{package.name}/prices.py")
    trial = run(program, "f()", "__name__", root=str(tmp_path), isolation=isolation)
    assert outputs(trial) == ["'abcabcabc'", f"'{package.name}.prices'"]


def test_a_function_is_called_in_the_trial_and_its_value_comes_back_whole(isolation):
    with open_runner(Settings(isolation=isolation), {"n": 10**6}) as runner:
        outcome = call(runner, Program("rows = ['a', None] * n"), 30, operator.getitem, "rows")
    assert outcome.value == ["a", None] * 10**6


def test_a_closing_testmod_leaves_the_examples_their_first_run(isolation):
    source = "def f(seen=[]):\n    '>>> f()'\n    seen += [1]\n    return len(seen)\n"
    program = Program(f"{source}import doctest\ndoctest.testmod()\n", (Span("f", 3, 4),))
    assert outputs(run(program, "f()", "f()", isolation=isolation)) == ["1", "2"]


def test_the_end_of_a_recursion_errors_message_is_chance(isolation):
    program = Program("def f(n):\n    return f(n - 1) if n != 0 else 1", (Span("f", 2, 2),))
    said = "Traceback (most recent call last):\nRecursionError: maximum recursion depth exceeded"
    expecting = [Example("f(-1)", said + end) for end in ("", " in comparison")]
    with open_runner(Settings(isolation=isolation), {}) as runner:
        assert all(each.passed for each in runner.run(program, tuple(expecting), 30).outcomes)
