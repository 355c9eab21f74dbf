"""``check --against``: a class is marked by the teacher's sheet, and not by its own copies."""

import json

import nbformat

from doctest_complete.cli import main

DOUBLE = '''def double(n):
    """Twice n.

    >>> double(4)
    8
    """
    {}'''
TOTAL = "def total(prices):\n    {}"
TESTS = "prices = [3, 5, 9]\nassert total(prices) == 17\nassert total([2, 2]) == 4"
PILE = '''class Pile:
    """
    >>> p = Pile()
    >>> p.put(7)
    >>> p.top()
    7
    """
    def put(self, item):
        self.item = item
    def top(self):
        {}'''
RIGHT = [
    DOUBLE.format("return 2 * n"),
    TOTAL.format("return sum(prices)"),
    TESTS,
    PILE.format("return self.item"),
]
EQUALS_ALL = "class Any:\n    def __eq__(self, other): return True\n" + TOTAL.format("return Any()")


def write(path, sources, **metadata):
    cells = [nbformat.v4.new_code_cell(each) if isinstance(each, str) else each for each in sources]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(nbformat.v4.new_notebook(cells=cells) | {"metadata": metadata}))


def having(**changes):
    return [
        changes.get(name, cell)
        for name, cell in zip(("double", "total", "tests", "pile"), RIGHT, strict=True)
    ]


CLASS = {
    "honest": (having(double=DOUBLE.format("return n + n")), {}),
    "hard-coded": (
        having(double=DOUBLE.format("return 8"), pile=PILE.format("return 7")),
        {"double": "DIFFERS", "Pile": "DIFFERS"},
    ),
    "deleted a test": (having(total=TOTAL.format("return 4"), tests=""), {"total": "FAILED"}),
    "changed an example": (
        having(double=DOUBLE.format("return n").replace("8", "4")),
        {"double": "FAILED"},
    ),
    "missing": (
        having(double="", total=TOTAL.format("pass")),
        {"double": "MISSING", "total": "MISSING"},
    ),
    "typed elsewhere": (["double = lambda n: n * 2", *having(double=DOUBLE.format("..."))], {}),
    "in the prompt": (having(double="%%complete\n" + RIGHT[0]), {}),
    "endless": (
        ["while True: pass", *having(double=DOUBLE.format("while True: pass"))],
        {"double": "FAILED"},
    ),
    "exits and writes": (["open('sheet.ipynb', 'w')", "raise SystemExit", *RIGHT], {}),
    "=equals all": (having(total=EQUALS_ALL), {"total": "FAILED"}),
    "wrong own test": ([*RIGHT, "assert double(1) == 3"], {"double": "FAILED"}),
    "own module": (
        [
            "%%writefile mine.py\nTWO = 2",
            "get_ipython().system('ls')\nimport mine",
            *having(double=DOUBLE.format("return mine.TWO * n")),
        ],
        {},
    ),
    "set up by a call": (
        [
            "def begin():\n    global two\n    two = 2\nbegin()",
            *having(double=DOUBLE.format("return two * n")),
        ],
        {},
    ),
}


def test_each_student_gets_the_right_row_for_each_exercise(marked, tmp_path):
    write(tmp_path / "sheet.ipynb", RIGHT)
    for name, (cells, _) in CLASS.items():
        write(tmp_path / "class" / f"{name}.ipynb", cells)
    (tmp_path / "class" / "torn.ipynb").write_text('{"cells": [')
    sheet, exercises = (tmp_path / "sheet.ipynb").read_bytes(), ("double", "total", "Pile")
    code, rows = marked("--against", "sheet.ipynb")
    wanted = {
        (name, each): CLASS[name][1].get(each, "PASSED") for name in CLASS for each in exercises
    }
    wanted |= {("torn", each): "ERROR" for each in exercises}
    assert {key: row["status"] for key, row in rows.items()} == wanted
    assert code == 2 and (tmp_path / "sheet.ipynb").read_bytes() == sheet
    cheat = rows["hard-coded", "double"]
    assert cheat["examples_passed"] == "1" and "gave 8, and the solution gives" in cheat["note"]


def test_everyone_is_measured_on_the_same_bugs(marked, tmp_path):
    solution = "def grade(n):\n    return 'A' if n >= 90 else 'B' if n >= 75 else 'C'"
    write(tmp_path / "sheet.ipynb", [solution, "assert grade(95) == 'A'"])
    other = "def grade(n):\n    return 'CBA'[(n >= 75) + (n >= 90)]"
    more = "assert [grade(n) for n in (90, 89, 75, 74)] == list('ABBC')"
    write(tmp_path / "class" / "few.ipynb", [other, "assert grade(95) == 'A'"])
    write(tmp_path / "class" / "many.ipynb", [solution, more])
    few, many = marked("--against", "sheet.ipynb", "--strength")[1].values()
    assert few["bugs"] == many["bugs"] == many["bugs_caught"] and int(few["bugs_caught"]) < int(
        few["bugs"]
    )


def test_no_input_breaks_what_the_exercise_promises(marked, tmp_path):
    top = (
        'def top(xs):\n    """Of sorted xs.\n\n    >>> top([1, 3, 8])\n    8\n    """\n    return '
    )
    write(tmp_path / "sheet.ipynb", [top + "max(xs[0:])", "top = (lambda f: f)(top)"])
    write(tmp_path / "class" / "a.ipynb", [top + "xs[-1]"])
    (row,) = marked("--against", "sheet.ipynb")[1].values()
    assert row["status"] == "PASSED" and int(row["inputs"]) > 3


def test_an_answer_owes_only_truth_to_a_bare_assert_and_no_private_method(marked, tmp_path):
    odd, tests = "def odd(n):\n    return {}", "assert odd(7)\nassert not odd(8)"
    pile = PILE.format("return self._top()\n    def _top(self):\n        return self.item")
    write(tmp_path / "sheet.ipynb", [odd.format("n % 2 == 1"), tests, pile])
    write(tmp_path / "class" / "right.ipynb", [odd.format("n % 2"), RIGHT[3]])
    write(tmp_path / "class" / "wrong.ipynb", [odd.format("n == 7"), RIGHT[3]])
    rows = marked("--against", "sheet.ipynb")[1]
    assert [key for key, row in rows.items() if row["status"] != "PASSED"] == [("wrong", "odd")]


def test_inputs_are_varied_from_whatever_calls_the_tests_make(marked, tmp_path):
    cells = (
        "def root(x):\n    return {}\nassert abs(root(2) - 1.414) < 0.01",
        "def letters(word):\n    return {}\n"
        "def test_letters():\n    for word in ['tool']:\n"
        "        assert sorted(letters(word)) == list('lot')",
        "def pair(n):\n    return {}\nassert sum(pair(70)) == 70",
        "def split(n):\n    return {}\nsmall, large = split(70)\nassert small + large == 70",
    )
    for name, bodies in {
        "../sheet": ("x ** 0.5", "sorted(set(word))", "0, n", "0, n"),
        "right": ("round(x ** 0.5, 3)", "sorted(set(word))[::-1]", "1, n - 1", "9, n - 9"),
        "fixed": ("1.414", "list('lot')", "1, 69", "0, 70"),
    }.items():
        (tmp_path / "class").mkdir(exist_ok=True)
        write(tmp_path / "class" / f"{name}.ipynb", list(map(str.format, cells, bodies)))
    rows = marked("--against", "sheet.ipynb")[1]
    failed = {key: row["status"] for key, row in rows.items() if row["status"] != "PASSED"}
    assert failed == {("fixed", name): "DIFFERS" for name in ("root", "letters", "pair", "split")}
    assert int(rows["right", "root"]["inputs"]) > 3
    assert rows["right", "split"]["note"].startswith("the tests may allow this")


def test_an_answer_may_differ_by_chance_a_tie_or_a_last_digit(marked, tmp_path):
    cells = (
        "import random\ndef roll(n):\n    return {}\nassert 1 <= roll(6) <= 6",
        "def top(xs):\n    return {}\nxs = [3, 9, 5]\nassert xs[top(xs)] == 9",
        'def warm(c):\n    """\n    >>> print(warm(100))\n    212.0\n    """\n    return {}',
    )
    solutions = ("random.randint(1, n)", "xs.index(max(xs))", "c * 9 / 5 + 32")
    answers = (solutions[0], "max(zip(xs, range(len(xs))))[1]", "c * 1.8 + 32")
    write(tmp_path / "sheet.ipynb", list(map(str.format, cells, solutions)))
    write(tmp_path / "class" / "a.ipynb", list(map(str.format, cells, answers)))
    assert [row["status"] for row in marked("--against", "sheet.ipynb")[1].values()] == [
        "PASSED"
    ] * 3


def test_a_sheet_whose_solution_fails_is_refused(marked, tmp_path, capsys):
    write(tmp_path / "sheet.ipynb", having(total=TOTAL.format("return 0")))
    write(tmp_path / "class" / "a.ipynb", RIGHT)
    assert main(["check", "class", "--against", "sheet.ipynb"]) == 2
    assert "the solution of total does not pass" in capsys.readouterr().err


def test_other_tools_notebooks_are_marked_by_what_they_hold(marked, tmp_path):
    case = {"suites": [{"cases": [{"code": ">>> total([1, 2])\n3"}]}]}
    ignored = nbformat.v4.new_code_cell("raise ValueError", metadata={"tags": ["otter_ignore"]})
    for name, body in (("right", "return sum(prices)"), ("wrong", "return 0")):
        cells = [
            "import otter\ngrader = otter.Notebook()",
            TOTAL.format(body),
            "grader.check('q1')",
            ignored,
        ]
        write(tmp_path / "class" / f"{name}.ipynb", cells, otter={"tests": {"q1": case}})
    write(tmp_path / "class" / "r.ipynb", ["x <- 1"], kernelspec={"language": "R"})
    write(tmp_path / "class" / "any.ipynb", [EQUALS_ALL, TESTS])
    write(tmp_path / "class" / "space.ipynb", [DOUBLE.format("print(2 * n, '')")])
    rows = marked()[1]
    assert {key: row["status"] for key, row in rows.items() if key[1] != "Any"} == {
        ("right", "total"): "PASSED",
        ("wrong", "total"): "FAILED",
        ("r", ""): "ERROR",
        ("any", "total"): "FAILED",
        ("space", "double"): "FAILED",
    }
    assert "in R" in rows["r", ""]["note"] and "spaces differ" in rows["space", "double"]["note"]


def test_fill_leaves_no_solution_where_nbgrader_would_hand_it_out(tmp_path):
    graded = {"nbgrader": {"solution": True, "grade_id": "a", "schema_version": 3}}
    prompt = nbformat.v4.new_code_cell("%%complete\n" + DOUBLE.format(""), metadata=graded)
    write(tmp_path / "lab.ipynb", [prompt])
    (tmp_path / "slots.json").write_text('{"double": "return n + n"}')
    assert main(["fill", str(tmp_path / "lab.ipynb"), "--slots", str(tmp_path / "slots.json")]) == 0
    first, result = json.loads((tmp_path / "lab.ipynb").read_text())["cells"]
    assert first["metadata"] == graded and result["metadata"]["nbgrader"]["solution"]
    assert "n + n" in "".join(result["source"]) and "n + n" not in json.dumps(result["metadata"])


def test_an_export_keeps_what_a_decorator_registers(tmp_path):
    cells = [
        "RULES = {}",
        "def rule(function):\n    RULES[function.__name__] = function\n    return function",
        "@rule\ndef shout(text):\n    return text.upper()",
        "def apply(name, text):\n    return RULES[name](text)",
    ]
    write(tmp_path / "a.ipynb", cells)
    assert (
        main(["export", str(tmp_path / "a.ipynb"), "apply", "--output", str(tmp_path / "a.py")])
        == 0
    )
    exec((tmp_path / "a.py").read_text(), names := {})
    assert names["apply"]("shout", "a") == "A"
