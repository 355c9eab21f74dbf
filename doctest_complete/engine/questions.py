"""The one question for the user."""

from __future__ import annotations

from collections import Counter

from doctest_complete.contract.inputs import is_edge, literal_call, set_up_for
from doctest_complete.engine.agreement import best_question
from doctest_complete.engine.amending import is_legible, shows_a_value
from doctest_complete.engine.pool import Candidate, Pool
from doctest_complete.result import Option, Question
from doctest_complete.target.target import Target

MAX_OPTIONS = 5


def choose(pool: Pool, best: Candidate, target: Target) -> Question | None:
    """Ask where candidates split, or where only the model vouches for the examples."""
    run = best.run
    if run.contract.own and run.failing:
        return None
    rivals = [c for c in pool.candidates if c.run.passed("user") == run.passed("user")]
    setups = _askable(pool, best, rivals, target)
    behaviours = [pool.behaviour(candidate) for candidate in rivals]
    if run.proven_by("user"):
        split = [call for call in setups if len({b[call] for b in behaviours if call in b}) > 1]
        setups = {call: setups[call] for call in split}
    call = best_question(list(setups), behaviours, is_edge)
    if call is None:
        return None
    outcomes = [c.run.answers[call] for c in (best, *rivals) if call in c.run.answers]
    votes = Counter(c.run.answers[call].canonical for c in rivals if call in c.run.answers)
    # Each answer is spelt as by the first candidate to give it.
    spelling = {outcome.canonical: outcome.got for outcome in reversed(outcomes)}
    order = sorted(votes, key=lambda answer: (answer != outcomes[0].canonical, -votes[answer]))
    options = tuple(Option(spelling[answer] or "None", votes[answer]) for answer in order)
    return Question(f"What should `{call}` give?", call, setups[call], options[:MAX_OPTIONS])


def _askable(
    pool: Pool, best: Candidate, rivals: list[Candidate], target: Target
) -> dict[str, tuple[str, ...]]:
    """The calls whose output a person could judge, each with the set-up that it needs."""
    contract = best.run.contract
    setups: dict[str, tuple[str, ...]] = {}
    for index, example in enumerate(contract.examples):
        before = contract.examples[:index]
        if example.origin == "user" or not example.want or not shows_a_value(example):
            continue
        # A repeated statement depends on its earlier run, and a directive is no part of a call.
        if contract.labels[index] != example.source or "# doctest:" in example.source:
            continue
        if not contract.needs_set_up or literal_call(example.source, target):
            setups[example.source] = set_up_for([example.source])
        elif not any(earlier.want for earlier in before):
            setups[example.source] = tuple(e.source for e in before if e.origin != "user")
    setups.update({call: set_up_for([call]) for call in contract.probes})

    def judgeable(call: str) -> bool:
        outcomes = [c.run.answers[call] for c in rivals if call in c.run.answers]
        legible = all(map(is_legible, outcomes[:1]))
        return legible and any(map(pool.is_exact, outcomes))

    answerable = best.run.answers or setups
    return {call: setup for call, setup in setups.items() if call in answerable and judgeable(call)}
