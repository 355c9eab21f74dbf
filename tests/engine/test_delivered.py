"""What the engine changes in a reply or in an example never makes a wrong thing green."""

import enum

import pandas as pd
import pytest

from tests.engine.prompts import passes_doctest
from tests.samples import fenced


def function(header, call, output):
    rows = "\n    ".join(output.split("\n"))
    return f'def {header}:\n    """\n    >>> {call}\n    {rows}\n    """\n'


@pytest.mark.parametrize("strategy", ["search", "staged"])
def test_a_fraction_is_not_cut_off_to_suit_an_example(run, strategy):
    result = run(function("half(n)", "half(4)", "2"), "return n / 2", strategy=strategy)
    assert (result.status, result.code) == ("PARTIAL", "return n / 2")


@pytest.mark.parametrize(
    ("header", "value"), [("f(n)", "n * (n + 1) / 2"), ("f(n) -> int", "n * 2.5")]
)
def test_a_float_becomes_an_int_where_nothing_is_lost_or_the_header_asks(run, header, value):
    result = run(function(header, "f(4)", "10"), f"return {value}")
    assert (result.status, result.code) == ("SUCCESS", f"return int({value})")


def test_true_is_not_one(run):
    result = run(function("count(xs)", "count([3, 0])", "1"), "return any(xs)")
    assert (result.status, result.examples[0].failure) == ("PARTIAL", "WRONG_TYPE")


@pytest.mark.parametrize(
    ("code", "status"), [("t", "PARTIAL"), ("t.assign(name=t.name.str.strip())", "SUCCESS")]
)
def test_spaces_in_a_tables_texts_are_not_taken_for_its_layout(run, code, status):
    call = "tidy(pd.DataFrame({'name': [' ann', 'bob ']}))"
    prompt = function("tidy(t)", call, "name\n0 ann\n1 bob")
    assert run(prompt, f"return {code}", {"pd": pd}).status == status


@pytest.mark.parametrize(("sign", "is_copied"), [("-=", False), ("-", True)])
def test_an_assert_becomes_a_doctest_only_if_it_still_holds_after_the_cell(run, sign, is_copied):
    prompt = "left = [5]\ndef sell(n):\n    '''Sell n.'''\n\nassert sell(2) == 3\n"
    result = run(prompt, f"left[0] {sign} n\nreturn left[0] - {0 if sign == '-=' else 'n'}")
    assert (result.evidence, ">>> sell(2)" in result.full_output) == ("user", is_copied)
    assert passes_doctest(result) or not is_copied


ACCOUNT = """class Account:
    def __init__(self):
        self.total = self.n = 0

    def add(self, n):
        {}

    def mean(self):
        {}

def test_it():
    account = Account()
    account.add(4)
    {}
"""
SOLVED = "self.total += n; self.n += 1", "return self.total / self.n"


def test_a_method_that_a_test_only_prints_is_not_green(run):
    claim = "print(account.mean())\n    assert account.total == 4"
    result = run(ACCOUNT.format("...", "...", claim), fenced(ACCOUNT.format(*SOLVED, claim)))
    assert [part.evidence for part in result.parts] == ["user", "weak"]


@pytest.mark.parametrize(("members", "is_sent"), [("list(t.city)", False), ("['Oslo']", True)])
def test_the_members_of_a_class_are_private_where_they_came_from_values(run, members, is_sent):
    made = f"City = enum.Enum('City', {members})"
    names = {"__name__": "__main__", "enum": enum, "t": pd.DataFrame({"city": ["Oslo"]})}
    exec(made, names)
    run("def code(city: City):\n    '''Its number.'''", "return 1", names | {"In": [made]}, True)
    assert ("fields: Oslo" in run.sent()) == is_sent
