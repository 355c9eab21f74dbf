"""The check of a body from a slots file."""

import sqlite3
from contextlib import closing

import pytest

from doctest_complete.fill.given import check_body
from doctest_complete.settings import Settings
from tests.fill.notebooks import prompt


def check(source, body, namespace=None, **settings):
    return check_body(source, body, Settings.resolve(settings), namespace or {})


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
    assert result.status == "PARTIAL" and words in result.summary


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
    assert result.status == "UNVERIFIED" and "no doctests" in result.summary


def test_a_body_that_could_not_be_checked_is_not_accepted():
    with closing(sqlite3.connect(":memory:")) as database:
        body = "return database.execute('select 2 * ?', [n]).fetchone()[0]"
        result = check(prompt(), body, {"database": database})
        assert result.status == "PARTIAL" and "--isolation kernel" in result.summary
        assert check(prompt(), body, {"database": database}, isolation="kernel").status == "SUCCESS"
