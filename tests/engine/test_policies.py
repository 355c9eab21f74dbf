"""Policies are pure, so these need neither a model nor a runner."""

from dataclasses import replace

import pytest

from doctest_complete.claims.contract import Contract
from doctest_complete.engine.job import Job, locate
from doctest_complete.engine.moves import Draft, Repair, Sample, Stop
from doctest_complete.engine.policies import next_move
from doctest_complete.engine.state import Examined, State, Turn
from doctest_complete.judge.findings import Findings
from doctest_complete.values import Task
from doctest_complete.values.attempts import Check
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Outcome
from tests.engine.prompts import TRIPLE
from tests.holes.reading import filled


def state_of(strategy, *failures, probes=(), **known):
    """A state with a candidate for each failure class, or for None one that passes."""
    task, settings = Task(TRIPLE), Settings(strategy=strategy)
    template = locate(task, settings)
    target = template.first
    contract = Contract(target.examples, 1, probes=probes, own=True)

    def candidate(number, failure):
        check = replace(Check.of(target.examples[0]), passed=not failure, failure=failure)
        outcome = Outcome(not failure, reached=("triple",))
        found = Findings(contract, (check,), (outcome,), failure=failure)
        return Examined(filled(target, f"return {number}"), 1, "sampled", found, independent=True)

    history = tuple(candidate(*pair) for pair in enumerate(failures))
    known = {"turns": (Turn(Sample()),) * bool(history), "round": bool(history), **known}
    return State(Job(task, settings, template), contract, history=history, **known)


@pytest.mark.parametrize(
    ("strategy", "move"),
    [("flat", Draft()), ("staged", Draft()), ("search", Sample(with_drafts=True))],
)
def test_only_search_writes_code_before_it_has_drafts(strategy, move):
    assert next_move(state_of(strategy, drafting="wanted")) == move


@pytest.mark.parametrize(
    ("strategy", "move"),
    [("staged", Stop("passed")), ("search", Sample(4, opens_round=False))],
)
def test_only_search_goes_on_after_a_pass(strategy, move):
    assert next_move(state_of(strategy, None, probes=("triple(1)",))) == move


def test_there_is_no_comparison_without_an_input_to_compare_on():
    assert next_move(state_of("search", None)) == Stop("passed")


@pytest.mark.parametrize(
    ("failure", "known", "move"),
    [
        ("WRONG_VALUE", {}, Sample(4)),
        ("WRONG_TYPE", {}, Repair("return 0")),
        ("WRONG_TYPE", {"seconds_per_token": 0.1}, Sample(4)),
        ("WRONG_TYPE", {"turns": (Turn(Repair("other"), futile=True),)}, Sample(4)),
        ("WRONG_TYPE", {"round": 5}, Stop("budget")),
    ],
)
def test_search_goes_by_the_failure_the_models_speed_and_whether_repairs_help(failure, known, move):
    assert next_move(state_of("search", failure, **known)) == move
