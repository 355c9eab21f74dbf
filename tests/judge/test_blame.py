"""What the examiner makes of one run of a cell, with no model."""

import textwrap

import pytest

from doctest_complete.claims.contract import of_template
from doctest_complete.holes.candidate import Filling, fill
from doctest_complete.holes.template import read_template
from doctest_complete.judge.examiner import Examiner
from doctest_complete.runner import open_runner
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.runner.trying import notebook


def examined(prompt, body, earlier="", timeout=5, isolation="kernel"):
    names, template = notebook(earlier), read_template(Task(prompt))
    candidate = fill(template, {template.first.key: Filling(body)})
    with open_runner(Settings(isolation=isolation, timeout=timeout), names) as runner:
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
        ('def sinc(u):\n    """With sinc(0) = 1."""\n', "return 1.0", True),
        ('def sinc(u):\n    """With sinc(0) = 1."""\n', "return 0.9", False),
        ('def size(u):\n    """With size(0) -> 1."""\n', "return 1.0", False),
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


HALF = stub("half(n)", "half(4)", "2.0")
RIGHT, CRASHES, WRONG = "return 8 / n", "return 8 / n / (n - 3)", "return float(8 // n)"
GUARD = "def guard(n):\n    assert n > 0\n"


def caught(*lines, handler="Exception", then="print('FAIL')"):
    body = "\n    ".join(lines)
    return f"try:\n    {body}\nexcept {handler}:\n    {then}\n"


def inside(header, *lines):
    return f"  def {header}:\n" + textwrap.indent(caught(*lines), "    ")


HARNESS = inside("check(f, n, wanted)", "got = f(n)", "assert got == wanted").lstrip()


@pytest.mark.parametrize(
    ("below", "body"),
    [
        (caught("assert half(3) == 8 / 3"), CRASHES),
        (caught("got = half(3)", "assert got == 8 / 3"), CRASHES),
        (caught("got = half(3)", "assert got + 0 > 2.5"), "return None if n == 3 else 8 / n"),
        (f"class Grader:\n{inside('run(self)', 'assert half(3) > 2.5')}Grader().run()", WRONG),
        (HARNESS + "check(half, 3, 8 / 3)", CRASHES),
        (HARNESS + "check(half, 3, 8 / 3)", WRONG),
        (inside("near(a)", "assert abs(a - 2.7) < 0.1").lstrip() + "r = half(3)\nnear(r)", WRONG),
        (caught("assert_equal(half(3), 8 / 3)", handler="AssertionError"), WRONG),
    ],
)
def test_a_failure_that_the_cell_only_prints_has_failed(below, body):
    earlier = "def assert_equal(a, b): assert a == b"
    assert examined(HALF + below, body, earlier).failing
    assert examined(HALF + below, RIGHT, earlier).sound


@pytest.mark.parametrize(
    "below",
    [
        caught("half(0)", "assert False"),
        caught("half(0)", "assert 1 == 0"),
        caught("assert half(8) == 1", "half(0)", "assert False"),
        caught("assert half(0) == 1", handler="ZeroDivisionError"),
        caught("assert half(0) == 1", handler="Exception as e", then="assert 'zero' in str(e)"),
        caught("assert half(0) == 1", handler="Exception as e", then="isinstance(e, OSError)"),
        caught("n = half(0)", "assert n > 0"),
        inside("pay(n)", "assert n > 50").lstrip() + "pay(half(4))",
        HARNESS + "check(int, 'x', 1)",
        caught("n = int('x')", "assert half(n) == 1"),
        GUARD + caught("guard(half(-1))", handler="AssertionError"),
    ],
)
def test_an_error_that_the_cell_waits_for_is_no_failure(below):
    found = examined(HALF + below, RIGHT)
    assert found.sound and not found.obstacle


def test_a_value_after_an_asserts_comma_is_no_evidence():
    found = examined('def half(n):\n    """Eight over n."""\n\nassert half(4), 2', "return 5")
    assert not found.is_vouched and "`==` may be meant" in found.checks[0].note
    assert examined('def odd(n):\n    """Is it?"""\n\nassert odd(7), 7', "return n % 2").is_vouched


EARLIER = """
def report(n): return half(n)
def other(n): return n
class Book:
    def width(self): return half(3)
book = Book()
"""
SIBLING = stub("line(n)", "line(3) == 8 / 3", "True") + "    return {}(n)\n"


@pytest.mark.parametrize(
    "below",
    [
        "def test_it():\n    assert report(3) == 8 / 3",
        "def test_it():\n    assert book.width() == 8 / 3",
        SIBLING.format("report"),
    ],
)
def test_a_claim_counts_that_reaches_the_code_through_an_earlier_cell(below):
    assert examined(HALF + below, WRONG, EARLIER, isolation="kernel").failing
    found = examined(HALF + below, RIGHT, EARLIER, isolation="process")
    assert [check.vouches for check in found.checks] == [True] * 2


@pytest.mark.parametrize("below", ["def test_it():\n    assert other(0)", SIBLING.format("other")])
def test_a_claim_about_other_code_is_left_out(below):
    found = examined(HALF + below, RIGHT, EARLIER, isolation="process")
    assert (len(found.checks), found.sound, found.obstacle) == (1, True, None)


@pytest.mark.parametrize(
    ("below", "failure"), [("assert book.width()", "TIMEOUT"), ("book.width()", None)]
)
def test_an_assert_that_hangs_in_the_code_has_failed(below, failure):
    body = "while n == 3:\n    pass\nreturn 8 / n"
    assert examined(HALF + below, body, EARLIER, timeout=0.3).failure == failure


@pytest.mark.parametrize("asking", ["input()", "ask()"])
def test_the_cells_own_input_is_held_back_after_the_code_ran_too(asking):
    loop = f"while half(4):\n    {asking}"
    earlier = "def ask(): return input()"
    found = examined(HALF + loop, RIGHT, earlier)
    assert (found.sound, found.obstacle, found.held_back) == (True, None, (loop,))


def test_input_in_the_new_code_fails():
    assert examined(HALF, "return int(input())").failing
    assert not examined('def ask():\n    """Ask."""\n\nprint(ask())', "return input()").failing


def test_of_a_long_statement_only_the_line_that_was_stopped_is_quoted():
    below = "if True:\n    n = int(input())\n    assert twice(n) > n"
    found = examined(stub("twice(n)", "twice(2)", "4") + below, "return 2 * n", isolation="process")
    assert str(found.obstacle).startswith("A guard stopped `n = int(input())`")


CASE = "import unittest\nclass TestHalf(unittest.TestCase):\n"
MAIN = "def main():\n    test = TestHalf()\n    {}\nif __name__ == '__main__':\n    main()\n".format
AT_THREE = "    def test_it(self):\n        self.assertEqual(half(3), 8 / 3)\n"
AT_ZERO = "    def test_zero(self):\n        half(0)\n"


@pytest.mark.parametrize(
    "below",
    [
        CASE + "    def __init__(self): super().__init__()\n" + AT_THREE + MAIN("test.test_it()"),
        CASE + AT_THREE + AT_ZERO + MAIN("test.assertRaises(ArithmeticError, test.test_zero)"),
        CASE + "    def test_it(self, n): assert half(n) == 8 / n\n" + MAIN("test.test_it(3)"),
        "def test_it(f):\n    assert f(3) == half(3) > 2.5\ndef main():\n    test_it(half)\nmain()",
    ],
)
def test_a_test_that_the_cell_calls_in_its_own_way_is_judged_by_that_call(below):
    found = examined(HALF + below, RIGHT)
    assert found.sound and not found.obstacle
    assert examined(HALF + below, WRONG).failing and examined(HALF + below, CRASHES).failing


@pytest.mark.parametrize(
    "main",
    [
        MAIN("half(1)\n    if False: test.test_it()"),
        MAIN("if half(1): return\n    test.test_it()"),
        MAIN("half(1)\n    print(test.test_it)"),
        MAIN("half(1)\n    unittest.main(argv=[''], exit=False)"),
        "async def test_it():\n    half(3)\n" + MAIN("half(1)\n    test_it()"),
        "class TestOther:\n    def test_it(self): half(1)\nTestOther().test_it()",
    ],
)
def test_a_test_that_the_cell_may_not_call_still_fails_the_code(main):
    assert examined(HALF + CASE + AT_THREE + main, CRASHES).failing


def test_a_closing_unittest_main_is_named_with_its_fix():
    found = examined(HALF + CASE + AT_THREE + "unittest.main()", RIGHT, isolation="process")
    assert found.sound and "exit=False" in str(found.obstacle)


ARRAYS = "import numpy as np, pandas as pd\nxs = np.array([1, 2])"
TWICE = 'def twice(x):\n    """Double x."""\n\n'


@pytest.mark.parametrize(
    "prompt",
    [
        stub("twice(x)", "twice(xs) == np.array([2, 4])", "True"),
        TWICE + "assert twice(xs) == np.array([2, 4])",
        TWICE + "assert twice(pd.Series(xs)) == pd.Series([2, 4])",
        TWICE + "def test_it():\n    assert twice(xs) == xs * 2",
    ],
)
def test_two_arrays_compared_for_one_truth_are_not_the_codes_fault(prompt):
    found = examined(prompt, "return x * 2", ARRAYS, isolation="process")
    assert found.sound and not found.is_vouched
    assert "np.array_equal" in found.aside[0][1]


@pytest.mark.parametrize("claim", ["assert twice(xs) == [2, 4]", "assert twice(xs) == 6"])
def test_an_array_where_none_is_wanted_is_the_codes_fault(claim):
    found = examined(TWICE + claim, "return x * 2", ARRAYS, isolation="process")
    assert found.failing and not found.aside


def test_a_call_by_hand_does_not_stand_for_a_tests_cases():
    test = (
        "import pytest\n@pytest.mark.parametrize('x', [2, 3])\n"
        "def test_it(x):\n    assert twice(x) == x + x\ntest_it(2)"
    )
    assert examined(TWICE + test, "return x * x").failing
    assert examined(TWICE + test, "return x * 2").sound


@pytest.mark.parametrize("kind", ["date", "datetime.date"])
def test_a_set_of_dates_is_delivered_in_an_order_that_holds_anywhere(kind):
    prompt = stub("days(n)", "days(2)", f"{{{kind}(2020, 1, 2), {kind}(2020, 1, 1)}}")
    body = "return {date(2020, 1, day + 1) for day in range(n)}"
    (check,) = examined(prompt, body, "from datetime import date").checks
    assert check.passed and check.source == "sorted(days(2), key=repr)"
    assert check.want == "[datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)]"


@pytest.mark.parametrize(("loop", "is_blamed"), [("for n in range(99)", False), ("while 1", True)])
def test_a_blank_in_a_long_loop_is_blamed_only_where_that_may_hang(loop, is_blamed):
    found = examined(
        f"import time\n{loop}:\n    time.sleep(0.2)\n    m = ...\n", "m = 2", timeout=1
    )
    assert (found.failure == "TIMEOUT") == is_blamed
    assert (f"`{loop}:` did not end" in str(found.obstacle)) != is_blamed


MODELS = """
import argparse, numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
m, model, other = sparse.csr_matrix(np.eye(2)), Ridge(), argparse.Namespace(n=1)
"""


@pytest.mark.parametrize(
    ("argument", "changing", "is_seen"),
    [
        ("m", "x.data *= 2", True),
        ("model", "x.fit([[1], [2]], ys)", True),
        ("other", "x.n += 1", False),
    ],
)
def test_a_promise_about_a_librarys_object(argument, changing, is_seen):
    def fails(prose, body):
        prompt = f'def use(x, ys):\n    """{prose}"""\n\nassert use({argument}, [1, 2]) == 2'
        return bool(examined(prompt, f"{body}\nreturn len(ys)", MODELS).failing)

    assert not fails("Works in place.", changing) and not fails("Never mutates x.", "repr(x)")
    assert fails("Never mutates x.", changing) == fails("Works in place.", "repr(x)") == is_seen


def test_a_tool_among_the_arguments_does_not_excuse_a_copy():
    prompt = 'def mix(xs, rng):\n    """Mix xs in place."""\n\nassert mix([1, 2], random.Random(0))'
    assert examined(prompt, "return rng.sample(xs, len(xs))", "import random").failing


def test_a_statement_does_not_fail_with_another_on_its_line():
    found = examined(HALF + "n = 3; assert half(n) == 8 / 3", WRONG)
    assert [check.source for check in found.failing] == ["assert half(n) == 8 / 3"]


@pytest.mark.parametrize(("given", "passes"), [("n + 1", True), ("n", False)])
@pytest.mark.parametrize("beside", ["", "contextlib.nullcontext(), "])
def test_a_context_manager_on_trial_hides_no_failed_assert(given, passes, beside):
    prompt = "import contextlib\n@contextlib.contextmanager\ndef more(n):\n    ...\n"
    prompt += f"with {beside}more(2) as n:\n    assert n == 3\n"
    found = examined(prompt, f"with contextlib.suppress(Exception):\n    yield {given}")
    assert [check.passed for check in found.checks] == [passes]


HIDING = """
import pytest
from concurrent.futures import ThreadPoolExecutor
class Quiet:
    def __enter__(self): return self
    def __exit__(self, *error): return True
quiet = Quiet()
"""
IN_A_POOL = "def work(n):\n    assert twice(n) == {}\nwith ThreadPoolExecutor() as pool:\n    "


@pytest.mark.parametrize(
    ("below", "fails_when_wrong"),
    [
        ("with quiet:\n    assert twice(3) == 6", True),
        (IN_A_POOL.format("n + n") + "pool.map(work, [3, 4])", True),
        ("with pytest.raises(AssertionError):\n    assert twice(3) == 7", False),
        (IN_A_POOL.format(7) + "pytest.raises(AssertionError, pool.submit(work, 3).result)", False),
    ],
)
def test_a_failed_assert_has_failed_unless_somebody_waited_for_that(below, fails_when_wrong):
    prompt = f"def twice(n):\n    ...\n{below}\n"
    assert not examined(prompt, "return 2 * n", HIDING).failing
    assert bool(examined(prompt, "return n * n", HIDING).failing) == fails_when_wrong


@pytest.mark.parametrize("call", ["await anext(ticks())", "[n async for n in ticks()][0]"])
def test_an_example_that_awaits_is_set_aside_with_its_mending(call):
    found = examined("async " + stub("ticks()", call, "1"), "yield 1")
    assert not found.failing and "asyncio.run" in found.aside[0][1]


def test_a_test_gets_an_earlier_cells_autouse_fixture():
    earlier = "import pytest\n@pytest.fixture(autouse=True)\n"
    earlier += "def rate(monkeypatch): monkeypatch.setenv('RATE', '2')"
    prompt = "import os\ndef f():\n    ...\ndef test_f():\n    assert f() == '2'\n"
    found = examined(prompt, "return os.environ['RATE']", earlier, 30, "process")
    assert [check.passed for check in found.checks] == [True]


def test_in_place_is_not_failed_for_what_cannot_be_looked_into():
    prompt = 'import io\ndef f(files):\n    """Write to each in place."""\n'
    found = examined(prompt + "assert f([io.StringIO()]) == 2\n", "return files[0].write('ab')")
    assert not found.failing


def test_a_collector_of_failures_may_hide_them():
    prompt = "import contextlib\n@contextlib.contextmanager\ndef soft():\n    ...\nn = 1\n"
    prompt += "with soft() as errors:\n    assert n == 2\nassert len(errors) == 1\n"
    body = "seen = []\ntry:\n    yield seen\nexcept AssertionError as e:\n    seen.append(e)"
    assert not examined(prompt, body).failing


def test_a_new_list_is_not_in_place_whatever_it_holds():
    prompt = 'import io\ndef f(files):\n    """Reverse them in place."""\n'
    assert examined(prompt + "assert len(f([io.StringIO()])) == 1\n", "return files[::-1]").failing


@pytest.mark.parametrize("use", ["with f(2) as n:\n    assert n == 2", "assert len(f(2)) == 1"])
def test_a_generator_where_none_will_do_is_the_codes_fault(use):
    assert examined(f"def f(n):\n    ...\n{use}\n", "yield n").failing


def test_the_cells_own_generator_is_not_the_codes_fault():
    assert not examined("def f(n):\n    ...\nprint(len(f(n) for n in [1]))\n", "return n").failing


def test_an_assert_may_stand_in_an_async_with():
    below = "async def main():\n    async with asyncio.Lock():\n        assert twice(2) == 4\n"
    found = examined(f"import asyncio\ndef twice(n):\n    ...\n{below}await main()", "return 2 * n")
    assert [check.passed for check in found.checks] == [True]


@pytest.mark.parametrize("holder", ["", "class TestTwice:\n"])
@pytest.mark.parametrize(("first", "is_named"), [("twice(3) == 6", True), ("twice(2) == 4", False)])
def test_a_test_that_a_namesake_hides_is_set_aside(holder, first, is_named):
    test = "def test_it({}):\n    assert {{}}\n".format("self" if holder else "")
    both = test.format(first) + test.format("twice(2) == 4")
    tests = textwrap.indent(both, "    " if holder else "")
    found = examined(f"def twice(n):\n    ...\n{holder}{tests}", "return n * n")
    assert found.sound and ("the first never runs" in str(found.aside)) == is_named


def test_an_endless_loop_is_waited_for_in_full_only_once():
    prompt = "def spin(n):\n    ...\nassert spin(1) == 1\nassert spin(2) == 2\nassert spin(0) == 0"
    found = examined(prompt, "while n: pass\nreturn n", timeout=2, isolation="process")
    first, second, last = found.outcomes
    assert (first.halt, second.halt, last.passed) == ("timeout", "timeout", True)
    assert "0.2" in second.fault.error_message
