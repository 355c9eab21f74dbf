"""The check of a body from a slots file."""

import sqlite3
from contextlib import closing

import pytest

from doctest_complete.cli.fill.given import check_bodies, objection
from doctest_complete.values.settings import Settings
from tests.cli.fill.notebooks import prompt


def check(source, body, namespace=None, **settings):
    return check_bodies(
        source,
        [body] if isinstance(body, str) else body,
        Settings.resolve(settings),
        namespace or {},
    )


@pytest.mark.parametrize(
    "body",
    [
        "if n:\n    return 2 * n",
        "\n    if n:\n        return 2 * n\n\n",
        "\tif n:\r\n\t\treturn 2 * n\r\n",
    ],
)
def test_a_body_may_be_indented_or_not(body):
    result = check(prompt(), body)
    assert result.status == "SUCCESS"
    assert result.full_output.rstrip() == prompt() + "\n    if n:\n        return 2 * n"


@pytest.mark.parametrize(
    ("want", "body", "words"),
    [
        ("8", "return n", "twice(4)"),
        ("8", "return 2.0 * n", "8.0"),
        ("[4,4]", "return [n, n]", "[4, 4]"),
        ('"44"', "return 2 * str(n)", "'44'"),
        ("8", "return math.prod([2, n])", "math"),
        ("8", "return (", "SyntaxError"),
    ],
)
def test_nothing_is_respelt_or_mended(want, body, words):
    result = check(prompt(want=want), body)
    assert result.status == "PARTIAL" and words in objection(result)


def test_a_drafted_example_in_the_slot_counts_too():
    assert check(prompt(example="(4)  # drafted", want="9"), "return 2 * n").status == "PARTIAL"


def test_a_line_slot_takes_the_rest_of_its_line():
    result = check(prompt() + "\n    return 2 *", " n\n")
    assert result.status == "SUCCESS" and result.full_output.rstrip().endswith("return 2 * n")


def test_a_repair_slot_gives_up_its_old_body():
    result = check(prompt() + "\n    return n", "return 2 * n", repair=True)
    assert result.full_output.rstrip() == prompt() + "\n    return 2 * n"


def test_a_slot_in_plain_words_takes_a_whole_function():
    words, function = "a function that doubles a number", prompt() + "\n    return 2 * n"
    result = check(words, function)
    assert (result.status, result.full_output.rstrip()) == ("SUCCESS", function)
    assert "whole function" in check(words, "return 2 * n").summary


def test_a_slot_with_no_doctests_is_accepted_and_says_so():
    result = check('def twice(n):\n    """Double n."""', "return 2 * n")
    assert result.status == "UNVERIFIED" and not objection(result)


def test_a_body_that_could_not_be_checked_is_not_accepted():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create temp table only_here (n)")
        body = "return database.execute('select 2 * ?', [n]).fetchone()[0]"
        result = check(prompt(), body, {"database": database})
        assert result.status == "UNVERIFIED" and "--isolation kernel" in objection(result)
        assert check(prompt(), body, {"database": database}, isolation="kernel").status == "SUCCESS"


@pytest.mark.parametrize(
    "source",
    [
        "def twice(n):\n    pass\n\nassert twice(3) == 6",
        "def twice(n):\n    pass\n\ndef test_twice():\n    assert twice(3) == 6",
        'def twice(n):\n    """Double n: twice(3) -> 6."""',
        prompt(example="(n) == n + n", want="True").replace("(n):", "(n: int):"),
        'class A:\n    """\n    >>> A().twice(3)\n    6\n    """\n    def twice(self, n): ...',
    ],
    ids=["assert", "test", "pair", "property", "class doctest"],
)
def test_every_form_of_example_counts(source):
    assert check(source, "return 2 * n", timeout=30).status == "SUCCESS"
    assert check(source, "return n * n", timeout=30).status == "PARTIAL"


def test_a_call_in_the_cell_must_not_raise_and_proves_nothing():
    source = 'def inverse(n):\n    """One over n."""\n\ninverse(0)'
    assert "ZeroDivisionError" in objection(check(source, "return 1 / n"))
    assert check(source, "return n and 1 / n").evidence == "weak"


@pytest.mark.parametrize("body", ["out = 2 * n", "out = 2 * n\nreturn out"])
def test_a_gap_takes_what_is_missing_or_the_whole_body(body):
    start, end = "    ### START CODE HERE ###\n", "    ### END CODE HERE ###\n    return out"
    result = check(f"{prompt()}\n{start}    out = None\n{end}", body)
    assert result.full_output.rstrip() == f"{prompt()}\n{start}    out = 2 * n\n{end}"


def test_several_targets_are_judged_together():
    source = f"{prompt('quadruple', want='16')}\n\n{prompt()}"
    result = check(source, ["return twice(twice(n))", "return 2 * n"])
    assert [part.name for part in result.parts] == ["quadruple", "twice"]
    assert result.status == "SUCCESS" and result.full_output.count("    return") == 2
    assert "`twice`: Passes your 2 examples." in result.verdict
    assert objection(check(source, ["return 4 * n", "return n"])).startswith("In twice: ")


def test_a_step_takes_its_statements():
    result = check("total amount by region from sales", "totals = sum([1, 2])")
    assert (result.status, result.full_output) == ("SUCCESS", "totals = sum([1, 2])")
