"""The state in which the loop begins: the gate, the tier, the contract and any code at hand."""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.claims import contract as contracts
from doctest_complete.claims.contract import Contract
from doctest_complete.claims.inputs import literal_call
from doctest_complete.claims.tiers.gate import examine
from doctest_complete.claims.tiers.tier import Tier, classify
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Draft
from doctest_complete.engine.play import Player
from doctest_complete.engine.state import State
from doctest_complete.judge.result import Result


def unread(job: Job) -> State:
    return State(job, Contract(), warnings=(*job.target.notices, *job.context.notices))


def prepared(state: State, player: Player, earlier: Result | None) -> State:
    job, target = state.job, state.job.target
    if job.gated:
        state = _classified(state, player, earlier)
    if state.question or not (job.runs or job.settings.contract):
        return state
    state = replace(state, contract=contracts.from_prompt(job), answered=earlier is not None)
    if job.settings.contract:
        return player.play(state, Draft()) if state.can_be_called else state
    state = player.adopt(*_contracted(state, earlier))
    if target.body is not None:
        state = player.consider(state, target.body, "given")
    for attempt in earlier.attempts if earlier else ():
        if attempt.made != "fixed" and attempt.code != target.body:
            state = player.consider(state, attempt.code, "given", attempt.made != "repaired")
    return state


def _classified(state: State, player: Player, earlier: Result | None) -> State:
    job, settings = state.job, state.job.settings
    gate = examine(job.target, job.context)
    tier = classify(job.target, job.context)
    if settings.tier:
        tier = Tier(settings.tier, "you chose it with --tier")
    elif earlier and earlier.tier:
        tier = Tier(earlier.tier, earlier.tier_reason)
    elif not tier.sure and not gate.question:
        opinion = player.tier_opinion()
        # Only static evidence may decide that nothing is to be run.
        if opinion and opinion not in (5, tier.number):
            tier = Tier(opinion, "the prompt leaves doubt, and the model judged so", False)
    state = replace(
        state,
        assumptions=gate.assumptions,
        warnings=(*state.warnings, *gate.warnings),
        question="" if settings.hint or settings.repair else gate.question,
    )
    return player.set_tier(state, tier, final=bool(settings.tier))


def _contracted(state: State, earlier: Result | None) -> tuple[State, Contract]:
    """The contract as far as it needs no model, and whether drafts are wanted."""
    job, target, contract = state.job, state.job.target, state.contract
    if not state.can_be_called:
        guarded = job.settings.isolation == "process" and not job.task.record_type
        compared = job.compares and guarded and contracts.can_be_tried(target)
        return state, contracts.for_statement(target) if compared else contract
    has_examples = contract.own or any(example.want for example in target.examples)
    # A model takes longer to make up a table than to write the code, and gets it wrong.
    has_input = state.may_probe and job.table is not None
    if earlier:
        calls = [check.source for check in earlier.examples]
        contract = replace(contract, probes=tuple(c for c in calls if literal_call(c, target)))
    elif not (has_examples or has_input):
        return replace(state, drafting="wanted"), contract
    return state, state.with_probes(contract)
