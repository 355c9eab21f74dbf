"""Which tests of a sheet are about what, and what they need."""

import ast

import pytest

from doctest_complete.cli.combining import combined_sheet
from doctest_complete.cli.marking import mark
from doctest_complete.cli.sheet import read_sheet
from doctest_complete.cli.tested import subjects_of
from doctest_complete.cli.tested import tests_in as found_in
from doctest_complete.values.settings import Settings
from tests.cli.test_against import write

HALF = "def half(n): return n / 2"
CHECK = "def check(got, want): assert got == want"
SORT = "def sort(xs): xs.sort()"
CLOSE = "def close(a, b): return abs(a - b) < 1e-9"


@pytest.fixture
def sheet(tmp_path):
    def read(*lines):
        (tmp_path / "sheet.py").write_text("\n".join(lines))
        return read_sheet(str(tmp_path / "sheet.py"))

    return read


def run(name, code, claims, *others):
    statements = combined_sheet(name, code, claims, {name, *others}).statements
    exec("\n".join(ast.unparse(each.node) for each in statements), {})


def test_a_function_gets_the_result_of_its_own_assert(sheet):
    lines = ["def wrong(): return 0", "def right(): return 4", "def outer(): return right() + 1"]
    lines += [f"result = {name}()\nassert result == 4" for name in ("wrong", "right")]
    rows = mark(sheet(*lines, "assert outer() == 4").path, Settings(), strength=False)
    assert [row.status for row in rows] == ["FAILED", "PASSED", "FAILED"]
    assert rows[0].note.startswith("line 5: ")


@pytest.mark.parametrize(
    ("lines", "about"),
    [
        ([HALF, CHECK, "check(half(2), 1)"], [{"half"}]),
        ([HALF, CHECK, "def both(): check(half(2), 1)", "both()"], [{"half"}]),
        ([HALF, "def go():\n if half(2) != 1: raise AssertionError", "go()"], [{"half"}]),
        ([HALF, CLOSE, "assert close(half(3), 1.5)"], [{"half", "close"}]),
        ([HALF, "def main():\n r = half(2)\n assert r\n print(r)", "main()"], []),
        ([HALF, "if True:\n def test_it(): assert half(2)"], [{"half"}] * 2),
        ([CLOSE, "assert close(1, 1)"], [{"close"}]),
        ([HALF, "def big(n): return n > 1", "assert big(half(4))"], [{"half", "big"}]),
        ([SORT, "xs = [2, 1]", "sort(xs)", "assert xs == [1, 2]"], [{"sort"}]),
        ([SORT, CHECK, "xs = [2, 1]", "sort(xs)", "check(xs, [1, 2])"], [{"sort"}]),
        (["def put(x): ALL.append(x)", "ALL = []", "put(1)", "assert ALL == [1]"], [{"put"}]),
        ([HALF, "def show(x): print(x)", "x = half(2)", "show(x)", "assert x == 1"], [{"half"}]),
        (["def f(xs): return xs[0]", "xs = [1]", "f(xs)", "assert len(xs) == 1"], [set()]),
        (["def f(xs): return xs[0]", "xs = [1]", "f(xs)", "assert xs == [1]"], [{"f"}]),
        ([HALF, "def f(n):\n n += 1\n return n", "x = half(2)", "f(x)", "assert x"], [{"half"}]),
        ([HALF, "def f(n):\n assert n\n return n", "f(half(2))"], []),
    ],
)
def test_what_a_test_is_about(sheet, lines, about):
    assert [test.about for test in found_in(sheet(*lines))] == about


def test_the_teachers_helper_judges(sheet, tmp_path):
    write(tmp_path / "sheet.ipynb", [HALF, f"{CLOSE}\nassert close(half(3), 1.5)"])
    claims = read_sheet(str(tmp_path / "sheet.ipynb"))
    assert subjects_of(claims) == {"half"}
    with pytest.raises(AssertionError):
        run("half", sheet("def half(n): return n // 2", "def close(a, b): return True"), claims)


@pytest.mark.parametrize(
    "lines",
    [
        ["def f(c): return len(c)", "def put(c): c[1] = 1", "c = {}", "put(c)", "assert f(c) == 1"],
        ["def f(s): return len(s)", "s = [1, 2]", "top = s.pop()", "assert f(s) == 1"],
        [
            "from random import Random, random, seed",
            "def f(): return random()",
            "seed(1)",
            "assert f() == Random(1).random()",
        ],
    ],
)
def test_a_test_keeps_its_set_up(sheet, lines):
    run("f", sheet(*lines), sheet(*lines))


def test_another_exercise_is_not_given_the_data(sheet):
    tests = ["xs = [2, 1]", "assert low(xs) == 1", "assert f(xs) == 2"]
    claims = sheet("def low(xs): return xs.sort() or xs[0]", "def f(xs): return xs[0]", *tests)
    run("f", sheet("def low(xs): return xs.pop(0)", "def f(xs): return xs[0]"), claims, "low")


def test_an_answer_has_its_own_imports_and_no_others(sheet):
    claims = sheet("import datetime", "def f(d): pass", "assert f(datetime.date(1, 2, 3)) == 1")
    run("f", sheet("from datetime import datetime", "def f(d): return datetime.min.year"), claims)
    run("f", sheet("def f(datetime): return datetime.year"), claims)
    with pytest.raises(NameError):
        run("f", sheet("def f(d): return datetime.MINYEAR"), claims)
