"""Marking and exporting notebooks as teachers and students really leave them."""

from pathlib import Path

import pytest

from doctest_complete.cli import main
from tests.cli.test_against import write

FEE = "def fee(n):\n    return {}".format
RIGHT, WRONG, ASSERT = FEE("2 * n"), FEE("n"), "assert fee(3) == 6"
CASE = "import unittest\nclass Test(unittest.TestCase):\n    def test_it(self{}):\n        {}\n"
MAIN = "def main():\n    Test().test_it(fee)\nif __name__ == '__main__':\n    main()"
SCRIPT = CASE.format(", f", "self.assertEqual(f(3), 6)") + MAIN
PRINTED = (
    "import contextlib, io\nout = io.StringIO()\n"
    "with contextlib.redirect_stdout(out):\n    print(fee(3))\nassert out.getvalue() == '6\\n'"
)


@pytest.fixture
def statuses(marked, tmp_path):
    def mark(sheet, **answers):
        write(tmp_path / "sheet.ipynb", sheet)
        for name, cells in answers.items():
            write(tmp_path / "class" / f"{name}.ipynb", cells)
        rows = marked("--against", "sheet.ipynb")[1]
        mark.notes = {name: row["note"] for (name, each), row in rows.items() if each == "fee"}
        return {name: row["status"] for (name, each), row in rows.items() if each == "fee"}

    return mark


@pytest.mark.parametrize(
    "tests",
    [
        [CASE.format("", ASSERT), "def b(): return 1", CASE.format("", "assert b() == 1")],
        ["from checks import *\nfee_test(fee)"],
        ["%run checks.py\nfee_test(fee)"],
        ["%run tests/more\nfee_test(fee)"],
        [f"%%writefile test_fee.py\n{SCRIPT}", "%run -i test_fee.py"],
        ["run -i script.py"],
        [PRINTED],
    ],
)
def test_an_exercise_is_marked_however_the_sheet_tests_it(statuses, tests):
    Path("tests").mkdir()
    for name in ("checks.py", "tests/more.py"):
        Path(name).write_text("def fee_test(f):\n    assert f(3) == 6\n")
    Path("script.py").write_text(SCRIPT)
    assert statuses([RIGHT, *tests], a=[RIGHT], b=[WRONG]) == {"a": "PASSED", "b": "FAILED"}


def test_a_main_that_tests_several_things_blames_only_the_wrong_one(statuses):
    tests = f"def test_fee():\n    {ASSERT}\ndef test_b():\n    assert b() == 1\n"
    sheet = [
        RIGHT,
        "def b(): return 1",
        f"{tests}def main():\n    test_b()\n    test_fee()\nmain()",
    ]
    assert statuses(sheet, a=[RIGHT, "def b(): return 0"]) == {"a": "PASSED"}


def test_what_is_not_marked_is_named(statuses, capsys):
    sheet = [RIGHT, ASSERT, "def b(): return 1", "def c(): return 2"]
    statuses([*sheet, "rows = 4\nassert rows == 4"], a=[RIGHT])
    said = capsys.readouterr().err
    assert "No row for b and c:" in said and "a test in cell 5" in said


def test_an_answer_is_not_marked_by_its_leftovers(statuses):
    found = statuses(
        [RIGHT, ASSERT],
        rebound=[RIGHT, "fee = fee(3)"],
        shadowed=[FEE("sum([n, n])"), "sum = 0"],
        printing=["def fee(n):\n    print('got', n)\n    return 2 * n"],
        second=[WRONG, "assert fee(3) == 3", RIGHT, ASSERT],
        graded=[RIGHT, "from grader import check\ncheck(fee)"],
        asking=[
            RIGHT,
            f"def test_fee():\n    {ASSERT}",
            "def main():\n    test_fee()\n    input()",
            "main()",
        ],
        mended=[
            RIGHT,
            "def b(): return 1",
            *map("def test_fee(): assert fee(3) == {}".format, ["b()", 6]),
        ],
    )
    assert list(found.values()) == ["PASSED"] * 7


def test_an_answer_is_what_the_student_leaves_it(statuses, tmp_path):
    (tmp_path / "solution.py").write_text(RIGHT)
    found = statuses(
        [RIGHT, ASSERT],
        rebound=[WRONG, "fee = fee(3)"],
        replaced=[RIGHT, "fee = lambda n: n"],
        retuned=["RATE = 2", FEE("RATE * n"), "RATE = 3"],
        peeking=[WRONG, "%run solution.py"],
    )
    assert list(found.values()) == ["FAILED"] * 4


def test_another_solution_keeps_the_tests_above_it(statuses):
    sheet = [RIGHT, ASSERT, "TWO = 2", FEE("TWO * n"), "assert fee(0) == 0"]
    assert statuses(sheet, a=[WRONG]) == {"a": "FAILED"}


def test_an_untested_version_is_no_solution(statuses):
    found = statuses([RIGHT, ASSERT, FEE("n + 3")], a=[RIGHT], b=[FEE("n + 3")])
    assert found == {"a": "PASSED", "b": "DIFFERS"}


def test_a_checker_that_only_prints_passes_nobody(marked, tmp_path):
    write(tmp_path / "class" / "a.ipynb", [WRONG, "from checks import *\ncheck_fee(fee)"])
    (tmp_path / "class" / "checks.py").write_text("def check_fee(f):\n    print(f(3) - 6 == 0)\n")
    assert marked()[1]["a", "fee"]["status"] == "SKIPPED"


@pytest.mark.parametrize(
    "cells",
    [
        ["%%writefile a.py\nimport sys\nsys.exit(0)", "%run a.py"],
        ["%%writefile a.py\nimport sys\nprint(sys.argv[1] + 1)", "%run a.py 3"],
        ["%%writefile a.py\nfrom __future__ import annotations", "import math\n%run a.py"],
        ["%run -m unittest discover"],
    ],
)
def test_a_program_that_the_notebook_runs_is_no_error(marked, tmp_path, cells):
    write(tmp_path / "class" / "a.ipynb", [RIGHT, ASSERT, *cells])
    code, rows = marked()
    assert code == 0 and rows["a", "fee"]["status"] == "PASSED"


def test_an_answer_may_import_a_module_beside_it(statuses, tmp_path):
    (tmp_path / "class" / "own").mkdir(parents=True)
    (tmp_path / "class" / "own" / "rates.py").write_text("RATE = 2\n")
    found = statuses([RIGHT, ASSERT], **{"own/a": ["from rates import RATE", FEE("RATE * n")]})
    assert found["own/a"] == "PASSED"


@pytest.mark.parametrize(
    ("test", "fixed"),
    [
        ("items = 3\nassert fee(items) == 6", "6"),
        ("import numpy as np\nassert np.allclose(fee(np.array([3, 3])), 6)", "0 * n + 6"),
    ],
)
def test_a_fixed_answer_is_found_whatever_the_test_gives_it(statuses, test, fixed):
    found = statuses([RIGHT, test], a=[FEE("n + n")], b=[FEE(fixed)])
    assert found == {"a": "PASSED", "b": "DIFFERS"}


def test_a_difference_that_the_tests_may_allow_is_noted(statuses):
    sheet = [FEE("'high' if n >= 90 else 'low'"), "for n in [95]:\n    assert fee(n) == 'high'"]
    assert statuses(sheet, a=[FEE("'high' if n > 90 else 'low'")]) == {"a": "PASSED"}
    assert statuses.notes["a"].startswith("the tests may allow this: fee(90) gave 'low'")


def test_an_assert_counts_for_the_version_that_it_meets(marked, tmp_path):
    write(tmp_path / "class" / "a.ipynb", [WRONG, "assert fee(3) == 3", RIGHT, ASSERT])
    code, rows = marked()
    assert code == 0 and [rows["a", name]["asserts_passed"] for name in ("", "fee")] == ["1", "1"]


@pytest.mark.parametrize(
    ("cells", "call"),
    [
        ([RIGHT, "fee = fee(3)"], "fee(3)"),
        ([FEE("sum([n, n])"), "sum = 0"], "fee(3)"),
        (["def one(): return 1", "one = one()", "RATE = 2 * one", FEE("RATE * n")], "fee(3)"),
        (["def rates(): return [2]", "rates = rates()", FEE("rates[0] * n")], "fee(3)"),
        ([WRONG, "fee = (lambda f: lambda n: 2 * f(n))(fee)"], "fee(3)"),
        (["class A:\n    n = 3", "class A(A):\n    def fee(self): return 2 * self.n"], "A().fee()"),
        (["%%writefile rates.py\nRATE = 2", "%run rates.py", FEE("RATE * n")], "fee(3)"),
    ],
)
def test_an_exported_function_works(tmp_path, cells, call):
    write(tmp_path / "a.ipynb", cells)
    assert main(["export", str(tmp_path / "a.ipynb"), "--output", str(tmp_path / "a.py")]) == 0
    exec((tmp_path / "a.py").read_text(), names := {})
    assert eval(call, names) == 6


def fee(*bodies):
    return [[f"def fee(xs):\n    return {body}"] for body in bodies]


@pytest.mark.parametrize(("words", "status"), [("a sorted list", "PASSED"), ("a list", "DIFFERS")])
def test_an_answer_may_rely_on_an_order_that_the_sheet_states(statuses, words, status):
    right = f'def fee(xs):\n    """The most of {words}."""\n    return max(xs)'
    [last] = fee("xs[-1]")
    assert statuses([right, "assert fee([1, 4, 6]) == 6"], a=last) == {"a": status}


def test_an_answer_may_order_the_ties_that_no_test_has_but_not_lose_them(statuses):
    test = "assert fee([('a', 13), ('b', 11), ('c', 12)]) == [('b', 11), ('c', 12), ('a', 13)]"
    right, backwards, lossy = fee(
        "sorted(xs, key=lambda x: x[1])",
        "sorted(xs[::-1], key=lambda x: x[1])",
        "[(k, n) for n, k in sorted({n: k for k, n in xs}.items())]",
    )
    assert statuses([*right, test], a=backwards, b=lossy) == {"a": "PASSED", "b": "DIFFERS"}
    assert "such a tie" in statuses.notes["a"]
