from dataclasses import replace

import pytest

from doctest_complete.claims.stated import examples_of
from doctest_complete.claims.tiers.assumptions import borne_out
from doctest_complete.claims.tiers.gate import gate_for
from doctest_complete.holes.template import Template
from doctest_complete.values import Context, Fault
from doctest_complete.values.trials import Outcome
from tests.claims.prompts import described, target_of


def examine(target, context):
    return gate_for(target, context, examples_of(Template((target,)), context.names))


def gate_of(prompt):
    return examine(target_of(prompt), Context())


@pytest.mark.parametrize(
    "prompt",
    [
        "def f(x):",
        "def foo(a, b): pass",
        "def process(data):",
        "def my_func2(x: int) -> int:\n    ...",
        "def g(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()",
        'def doStuff():\n    """TODO"""',
    ],
)
def test_asks_where_nothing_says_what_it_is_for(prompt):
    assert target_of(prompt).name in gate_of(prompt).question


def test_the_question_names_the_parameters():
    assert "given `a` and `b`?" in gate_of("def foo(a, b): pass").question


@pytest.mark.parametrize(
    "prompt",
    [
        "def is_prime(n):",
        "def gcd(a, b):",
        "def 和(a, b):",
        'def f(x):\n    """Double x."""',
        "def f(x):\n    # double it\n    pass",
        "# Double a number.\ndef f(x):",
        'def f(x):\n    """\n    >>> f(1)\n    2\n    """',
        "def f(x):\n    ...\n\nassert f(1) == 2",
        "class Job:\n    def run(self):",
        "def f(x):\n    return x *",
    ],
)
def test_any_sign_of_a_purpose_is_enough(prompt):
    assert gate_of(prompt).question == ""


def test_what_is_unstated_is_assumed():
    assumed = {a.confidence: a.text for a in gate_of("def is_prime(n):").assumptions}
    assert "is prime" in assumed["low"]
    assert assumed["medium"] == "`n` is a whole number."
    assert assumed["high"] == "It returns True or False."


def test_a_name_that_says_all_needs_no_assumption():
    assert not examine(
        target_of('def days(year):\n    """Return its days."""'), Context()
    ).assumptions


def test_what_is_stated_is_not():
    target = described("mean(xs: list[float]) -> float", "The mean; ValueError if empty.")
    assert examine(target, Context()).assumptions == ()


def test_an_empty_input_is_assumed_away_only_where_it_has_no_natural_answer():
    def texts(header):
        return " ".join(
            a.text for a in examine(described(header, "Of them."), Context()).assumptions
        )

    assert "never empty" in texts("largest(xs)") and "never empty" not in texts("total(xs)")


def test_warns_of_a_missing_import():
    assert "`absent`" in gate_of("import absent\ndef twice(n: absent.N):").warnings[0]


CRASH = Outcome(False, fault=Fault("ValueError", "empty"))
GIVES_LIST = Outcome(False, "[1]", "list")


@pytest.mark.parametrize(
    ("header", "call", "said", "shows", "belies"),
    [
        ("is_odd(x)", "is_odd(1)", "True or False", Outcome(False, "True", "bool"), GIVES_LIST),
        ("sort(x)", "sort([1])", "new value", GIVES_LIST, replace(GIVES_LIST, changed=("x",))),
        ("largest(xs)", "largest([])", "never empty", CRASH, Outcome(False)),
        ("pairs_of(words)", "pairs_of(words=['a'])", "list of strings", GIVES_LIST, CRASH),
    ],
)
def test_an_assumption_is_shown_only_if_a_run_bears_it_out(header, call, said, shows, belies):
    target = described(header, "Of them.")
    assumptions = examine(target, Context()).assumptions

    def is_shown(outcomes):
        return any(said in each.text for each in borne_out(assumptions, target, outcomes))

    assert is_shown({call: shows}) and not is_shown({call: belies}) and not is_shown({})
