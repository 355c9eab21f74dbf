"""``doctest-complete check`` on notebooks, folders and several files."""

import csv
from pathlib import Path

import pytest

from doctest_complete.notebook.cells import Tag
from tests.cli.fill.notebooks import code, prompt, save, slot

TWICE = prompt() + "\n    return 2 * n"
ADULT = "def adult(age):\n    return age >= 18"


def marked(shell, *words):
    """The exit code, and the spreadsheet's rows by file and function."""
    finished = shell("check", *words, "--csv", "marks.csv")
    assert finished.err == ""
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))[1:]
    return finished.code, {(Path(row[0]).name, row[1]): row[2:] for row in rows}


def test_the_table_of_a_notebook(shell):
    save(
        code("%load_ext doctest_complete\n!echo noise\ndisplay(1)"),
        code("%%bash\necho noise"),
        slot(prompt()),
        code(TWICE),
        code(ADULT + "\nold = adult(30)\nassert old\nassert not adult(17)"),
        code("def unused(): pass"),
    )
    finished = shell("check", "lab.ipynb", "--strength")
    assert (finished.code, finished.out.splitlines()) == (
        0,
        [
            "FILE       FUNCTION  STATUS   EXAMPLES  ASSERTS  BUGS  NOTE",
            "lab.ipynb  twice     PASSED   1/1       -        2/2",
            "lab.ipynb  adult     PASSED   -         2/2      0/2",
            "lab.ipynb  unused    SKIPPED  -         -        -     "
            "strength was not measured: there is nothing in it to change",
            "1 file: 2 PASSED, 1 SKIPPED.",
        ],
    )


def test_a_repair_stands_for_the_code_in_its_prompt(shell):
    mended = f"{ADULT}\nassert adult(18)"
    broken = slot(mended.replace(">=", ">"), flags="--repair", id="asked")
    tag = Tag.of(mended, prompt="asked", name="adult")
    save(broken, {**code(mended), "metadata": tag.metadata()})
    code_, rows = marked(shell, "lab.ipynb")
    assert (code_, rows["lab.ipynb", "adult"][:5]) == (0, ["PASSED", "0", "0", "1", "1"])
    save(broken, {**code(ADULT.replace(">=", ">")), "metadata": tag.metadata()})
    assert marked(shell, "lab.ipynb")[0] == 1


def test_a_magic_needs_no_percent_sign_in_a_cell_of_its_own(shell):
    magics = map(code, ["pip install numpy==2", "pwd", "ls -l\n", "cd .."])
    python = map(code, ["run = 20", "run -= 2", "ls = []", "ls.append(run)"])
    save(*magics, *python, code(f"{ADULT}\nassert adult(ls[0]) and run == 18"))
    code_, rows = marked(shell, "lab.ipynb")
    assert (code_, [row[0] for row in rows.values()]) == (0, ["PASSED"])


def test_an_assert_runs_where_it_stands_and_a_test_function_at_the_end(shell):
    tests = "def test_a():\n    assert adult(18)\ndef test_b():\n    assert adult(1)\ntest_b()"
    save(code(f"{ADULT}\nx = 1\nassert not adult(x)\nx = 50\nassert adult(x)"), code(tests))
    code_, rows = marked(shell, "lab.ipynb")
    [(*counts, note)] = rows.values()
    assert (code_, counts) == (1, ["FAILED", "0", "0", "3", "4", "", ""])
    assert note.startswith("cell 2: adult(1) is not true")


def test_test_classes_and_properties_count(shell):
    case = "class TestAdult(unittest.TestCase):\n    def test_it(self): self.assertTrue(adult(18))"
    guarded = ADULT.replace("    return", "    assert age >= 0\n    return")
    wrong = prompt(example="(n) >= n", want="True").replace(
        ">>>", ">>> n = 1  # for any n\n    >>>"
    )
    save(*map(code, ["import unittest", guarded, "adult(1)", case, wrong + "\n    return 2 * n"]))
    _, rows = marked(shell, "lab.ipynb", "--timeout", 30)
    assert [row[:5] for row in rows.values()] == [
        ["PASSED", "0", "0", "1", "1"],
        ["FAILED", "1", "2", "0", "0"],
    ]


def test_inherited_tests_count(shell):
    mixin = "class Checks:\n    def test_it(self): assert adult(self.age)"
    heirs = "class TestOld(Checks): age = 80\nclass TestYoung(Checks): age = 8"
    Path("lab.py").write_text(f"{ADULT}\n{mixin}\n{heirs}")
    code_, rows = marked(shell, "lab.py")
    assert (code_, list(rows)) == (1, [("lab.py", "adult")])
    assert rows["lab.py", "adult"][:5] == ["FAILED", "0", "0", "1", "2"]


def test_asserts_catch_bugs_too(shell):
    Path("lab.py").write_text(f"{ADULT}\nassert adult(18)\nif __name__ == '__main__': assert 0")
    assert marked(shell, "lab.py", "--strength") == (
        0,
        {("lab.py", "adult"): ["PASSED", "0", "0", "1", "1", "2", "2", ""]},
    )


@pytest.mark.parametrize(
    ("cell", "note"),
    [
        ("while True: pass", "cell 1: Timeout"),
        ("import os; os._exit(1)", "cell 1: Crash"),
        ("raise SystemExit", "cell 1: SystemExit"),
        ("1 / 0", "cell 1: ZeroDivisionError"),
        ("def f(:", "cell 1 does not compile"),
    ],
)
def test_a_cell_that_goes_wrong_spoils_only_its_row(shell, cell, note):
    Path("class/.ipynb_checkpoints").mkdir(parents=True)
    save(code(cell), code(TWICE), path="class/a.ipynb")
    save(code(TWICE), path="class/b.ipynb")
    save(code("1 / 0"), path="class/.ipynb_checkpoints/b.ipynb")
    exit_code, rows = marked(shell, "class", "--timeout", 2 if "while" in cell else 30)
    assert exit_code == 2 and note in rows["a.ipynb", ""][-1]
    assert {key: row[0] for key, row in rows.items()} == {
        ("a.ipynb", ""): "ERROR",
        ("a.ipynb", "twice"): "PASSED",
        ("b.ipynb", "twice"): "PASSED",
    }


def test_each_thing_that_cannot_be_read_gets_a_row(shell):
    Path("empty").mkdir()
    Path("torn.ipynb").write_text('{"cells": [')
    save(code(TWICE), nbformat_minor=99)
    _, rows = marked(shell, "torn.ipynb", "absent.py", "empty", "lab.ipynb")
    assert [row[0] for row in rows.values()] == ["ERROR", "ERROR", "ERROR", "PASSED"]


def test_a_notebook_reads_its_own_folder_and_writes_nothing(shell):
    Path("ada").mkdir()
    Path("ada/rate.txt").write_text("2")
    Path("ada/rates.py").write_text("RATE = int(open('rate.txt').read())")
    cells = ["from rates import RATE", "open('out', 'w')", TWICE.replace("2 *", "RATE *")]
    save(*map(code, cells), code("1 / 0", "raises-exception"), path="ada/lab.ipynb")
    exit_code, rows = marked(shell, "ada/lab.ipynb")
    assert (exit_code, rows["lab.ipynb", "twice"][0]) == (0, "PASSED")
    assert "cell 2: Blocked" in rows["lab.ipynb", ""][-1] and not Path("ada/out").exists()


def test_a_prompt_with_no_result_fails_and_asks_no_model(shell):
    save(slot(prompt()), slot("plot the sales"), code("%complete plot them"))
    assert marked(shell, "lab.ipynb")[1] == {
        ("lab.ipynb", "twice"): [
            "FAILED",
            "0",
            "1",
            "0",
            "0",
            "",
            "",
            "its prompt has no result cell",
        ]
    }


def test_text_stays_text_in_a_spreadsheet(shell):
    save(code("raise ValueError('a,\\n\"b\\x1b')"), path="=1+Zoë.ipynb")
    _, rows = marked(shell, "=1+Zoë.ipynb")
    assert rows["'=1+Zoë.ipynb", ""][-1] == 'cell 1: ValueError: a, "b\\x1b'
    assert Path("marks.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize("words", ["--csv b.ipynb", "--csv absent/a.csv", "--isolation kernel"])
def test_bad_flags_are_refused_before_anything_runs(shell, words):
    save(code(TWICE))
    finished = shell("check", "lab.ipynb", *words.split())
    assert (finished.code, finished.out, len(finished.err.splitlines())) == (2, "", 1)


def test_a_missing_file_is_an_error_after_a_blocked_statement_too(shell):
    save(code(TWICE), code("open('out.txt', 'w')"), code("open('typo.csv')"))
    assert marked(shell, "lab.ipynb")[1]["lab.ipynb", ""][0] == "ERROR"


def test_what_needs_a_blocked_statement_is_no_error(shell):
    save(code(TWICE), code("file = open('out.txt', 'w')\nfile.write(str(twice(1)))"))
    code_, rows = marked(shell, "lab.ipynb")
    status, *_, note = rows["lab.ipynb", ""]
    assert (code_, status) == (0, "SKIPPED") and note.startswith("cell 2: Blocked")


def test_data_that_end_early_are_an_error(shell):
    save(code(TWICE), code("import pickle\npickle.loads(b'')"))
    assert marked(shell, "lab.ipynb")[1]["lab.ipynb", ""][0] == "ERROR"


def test_waiting_for_typing_is_no_error(shell):
    save(code(TWICE), code("n = int(input('How many? '))"), code("print(twice(n))"))
    code_, rows = marked(shell, "lab.ipynb")
    status, *_, note = rows["lab.ipynb", ""]
    assert (code_, status, rows["lab.ipynb", "twice"][0]) == (0, "SKIPPED", "PASSED")
    assert note.startswith("cell 2: EOFError")


@pytest.mark.parametrize(("body", "status"), [("2 * n", "PASSED"), ("n", "FAILED")])
def test_a_helper_of_the_tests_may_stand_in_the_prompt(shell, body, status):
    head, below = (
        'def twice(n):\n    """Double n."""\n',
        "\ndef check(f):\n    assert f(3) == 6\ncheck(twice)",
    )
    save(slot(head + below), code(f"{head}    return {body}\n{below}"))
    assert marked(shell, "lab.ipynb")[1]["lab.ipynb", "twice"][0] == status
