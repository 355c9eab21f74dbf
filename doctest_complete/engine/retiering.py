"""A run outranks wording: what the code does can move the tier that the prompt suggested."""

from __future__ import annotations

from doctest_complete.claims.tiers.tier import CLOCK, Tier, classify
from doctest_complete.engine import ranking
from doctest_complete.engine.state import State
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.judge.examiner import Examiner
from doctest_complete.source.bindings import free_names, tree_of


def shown_by_run(state: State, target: Target, examiner: Examiner) -> Tier | None:
    """The tier that the best candidate shows for a target, if that is another."""
    tier, context = state.tier_of(target.key), state.job.context
    if target.key in state.settled or tier is None:
        return None
    best = ranking.best(state).about(target.key)
    found, candidate = best.findings, best.candidate
    code = "\n".join([*(each.code for each in candidate.helpers), candidate.code_for(target.key)])
    seen = classify(target, context, code, wording=False)
    if found.obstacle or not any(o.reached and not o.fault for o in found.answers.values()):
        said = classify(target, context, code) if found.obstacle else seen
        return said if said.number == 4 != tier else None
    if tier == 4 and seen.number < 4 and state.job.settings.isolation == "process":
        return Tier(1, "it ran cleanly under the guards") if seen.number == 1 else seen
    is_timed = seen.reason.startswith(CLOCK)  # Two quick runs have the same date.
    if tier == 1 and seen.number == 2 and (is_timed or examiner.varies(candidate, found)):
        return seen
    is_plain = tier == seen.number == 1 and not examiner.runner.is_live
    if is_plain and not examiner.is_repeatable(candidate, found):
        return Tier(2, "its output changes from one run to the next")
    # One of the notebook's own names may hide a clock, which two quick runs would not show.
    parameters = {parameter.name for parameter in signature_of(target).parameters}
    stands_alone = context.names.isdisjoint(free_names(tree_of(code)) - parameters)
    if tier == 2 and seen.number == 1 and stands_alone and not examiner.varies(candidate, found):
        return Tier(1, "its code gives the same output on every run")
    return None
