"""A small model's slips in an exercise are the code's fault, and never the user's."""

import pandas as pd
import pytest

GAP = "# YOUR CODE HERE\nraise NotImplementedError()\n"
SUM, TOP = "total = sum(prices)", "top = df.nlargest(2, 'n')"
CUBE = "def cube(x):\n    return x**3"
AREA = "def area(w, h):\n    a = {}\n    return round(a, 1)\n"
MARKED = "    ### START CODE HERE ###\n    {}\n    ### END CODE HERE ###\n".format
TWO = f"def two(n):\n{MARKED('m = {}')}    k = m + 1\n{MARKED('r = {}')}    return r\n"
LOOP = "def add(xs):\n    s = 0\n    for x in xs:\n        {}\n    return s\n"


@pytest.fixture
def names():
    names = {"prices": [3, 5, 10], "expected": 18, "df": pd.DataFrame({"n": [1, 2, 3]}), "pd": pd}
    exec("def check_total(t):\n    assert t == 18", names)
    return names


@pytest.mark.parametrize(
    ("prompt", "wrong", "right"),
    [
        ("total = ...\nassert total == 18", "answer = sum(prices)", SUM),
        (
            TWO.format("None", "None") + "assert two(1) + 1 == 4",
            TWO.format("None", "k"),
            TWO.format("n", "k + 1"),
        ),
        (GAP + "assert total == 18", "sum(prices)", SUM),
        (GAP + "check_total(total)", "total = max(prices)", SUM),
        (GAP + "print(top.shape)", "top = [1]", TOP),
        (GAP + "print(top.shape)", TOP.replace("top", "best"), TOP),
        (GAP + "def test_it():\n    assert total == 18\ntest_it()", "answer = 18", SUM),
        (GAP + "print(cube(2) + 1)", "def cube(x, n):\n    return x**n", CUBE),
        (GAP + "assert cube(2) == 8", "def cube(x):\n    while x:\n        x = x", CUBE),
        (GAP + "check_total(total)", "def check_total(t):\n    pass\ntotal = max(prices)", SUM),
        (AREA.format("...") + "assert area(2, 3) == 6", "return w * h", AREA.format("w * h")),
        (
            LOOP.format("pass  # YOUR CODE HERE") + "assert add([1, 2]) == 3",
            "return sum(xs)",
            LOOP.format("s += x"),
        ),
    ],
)
def test_the_right_reply_gets_its_turn(run, names, prompt, wrong, right):
    result = run(prompt, [wrong, right], names, timeout=1, no_doctests=True)
    assert result.status == "SUCCESS" and right in result.full_output
    assert "def check_total" not in result.full_output


@pytest.mark.parametrize(("verb", "is_kept"), [("Rank", False), ("Create", True)])
def test_a_table_that_the_reply_makes_up_does_not_replace_the_users(run, names, verb, is_kept):
    prompt = f"# {verb} df\n{GAP}assert len(top) == 2"
    result = run(prompt, f"df = pd.DataFrame({{'n': [7, 8]}})\n{TOP}", names)
    assert result.status == "SUCCESS" and ("DataFrame" in result.full_output) == is_kept


def test_a_wrong_reply_does_not_spoil_the_verdict_on_the_right_one(run, names):
    replies = ["total = max(prices)\nexpected = 10", SUM]
    assert run("total = ...\nassert total == expected", replies, names).evidence == "user"


@pytest.mark.parametrize("gap", [GAP, "total = ...\n"])
def test_a_value_that_is_copied_from_the_assert_is_not_green(run, names, gap):
    result = run(f"{gap}assert total == 18", "total = 18", names)
    assert (result.status, result.evidence) == ("SUCCESS", "weak")


def test_code_that_works_the_value_out_beats_a_copy(run, names):
    assert SUM in run("total = ...\nassert total == 18", ["total = 18", SUM], names).full_output


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        (f"# Let df be this one.\n{GAP}assert n == 2", "df = pd.Series([1, 2])\nn = len(df)"),
        (f"{GAP}assert check_total(18)", "ALL = 18\ndef check_total(t):\n    return t == ALL"),
        (
            "def f(n):\n    '*** YOUR CODE HERE ***'\n    print('To do')\nassert f(1) == 2",
            "return 2 * n",
        ),
        (
            "def f(xs):\n    for x in xs:\n        if not x:\n            continue\n"
            "        return ____\nassert f([0, 2]) == 2",
            "return x",
        ),
    ],
)
def test_a_right_reply_is_taken_whole(run, names, prompt, reply):
    result = run(prompt, reply, names)
    assert result.evidence == "user" and reply.split("\n")[0] in result.full_output


@pytest.mark.parametrize("line", ["assert total == wanted", "_ = ok.grade('q1')"])
def test_what_an_unrun_cell_would_give_is_not_asked_of_the_model(run, names, line):
    assert run(GAP + line, SUM, names).status == "UNVERIFIED" and run.purposes == ["code"]


def test_a_slow_line_below_a_gap_fails_no_code(run, names):
    reply = "def spin():\n    while True:\n        n = 1"
    assert run(GAP + "spin()", reply, names, timeout=0.3).status == "SUCCESS"
