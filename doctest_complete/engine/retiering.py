"""A run outranks wording: what the code does can move the tier that the prompt suggested."""

from __future__ import annotations

from doctest_complete.claims.tiers.tier import Tier, classify
from doctest_complete.engine import ranking
from doctest_complete.engine.state import State
from doctest_complete.holes.signature import signature_of
from doctest_complete.judge.tester import Tester
from doctest_complete.source.bindings import free_names, tree_of


def shown_by_run(state: State, tester: Tester) -> Tier | None:
    """The tier that the best candidate shows, if that is another."""
    tier, target, context = state.tier_number, state.job.target, state.job.context
    if state.tier_is_final or tier in (None, 5) or not state.candidates:
        return None
    best = ranking.best(state)
    found = best.findings
    seen = classify(target, context, best.code, wording=False)
    if found.obstacle or not any(o.reached and not o.fault for o in found.answers.values()):
        said = classify(target, context, best.code) if found.obstacle else seen
        return said if said.number == 4 != tier else None
    if tier == 4 and seen.number < 4 and state.job.settings.isolation == "process":
        return Tier(1, "it ran cleanly under the guards") if seen.number == 1 else seen
    if tier == 1 and seen.number == 2 and tester.varies(best.code, found):
        return seen
    # One of the notebook's own names may hide a clock, which two quick runs would not show.
    parameters = {parameter.name for parameter in signature_of(target).parameters}
    stands_alone = context.names.isdisjoint(free_names(tree_of(best.code)) - parameters)
    if tier == 2 and seen.number == 1 and stands_alone and not tester.varies(best.code, found):
        return Tier(1, "its code gives the same output on every run")
    return None
