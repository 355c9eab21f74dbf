"""The state in which the loop begins: the gate, the tiers, the contract and any code at hand."""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.claims import contract as contracts
from doctest_complete.claims.contract import Contract
from doctest_complete.claims.inputs import literal_call
from doctest_complete.claims.tiers.gate import gate_for
from doctest_complete.claims.tiers.tier import Tier, classify
from doctest_complete.engine import recall
from doctest_complete.engine.state import State
from doctest_complete.engine.tools import Tools
from doctest_complete.engine.trying import Trier
from doctest_complete.engine.writing import Writer
from doctest_complete.holes.target import BLANKS
from doctest_complete.judge.result import Result
from doctest_complete.prompts.reply import candidate_of, read_tier


def prepared(
    state: State, trier: Trier, writer: Writer, tools: Tools, earlier: Result | None
) -> State:
    job = state.job
    attempts = [each for each in (earlier.attempts if earlier else ()) if each.made != "fixed"]
    at_hand = [(candidate_of(each, job.template), each.made != "repaired") for each in attempts]
    at_hand = [pair for pair in at_hand if pair[0] != job.original]
    known = filter(None, [job.original, *(candidate for candidate, _ in at_hand)])
    tools.gates.admit(trier.examiner, job.template, list(dict.fromkeys(known)), earlier, job.tables)
    if job.gated:
        state = _classified(state, trier, writer, earlier)
    if state.question or not (job.runs or job.settings.contract):
        return state
    state = replace(state, contract=job.contract, answered=earlier is not None)
    if job.settings.contract:
        return state
    state = trier.adopt(*_contracted(state, earlier))
    if job.original:
        state = trier.consider(state, job.original, "given")
    for candidate, is_independent in at_hand:
        state = trier.consider(state, candidate, "given", is_independent)
    return trier.reviewed(state) if at_hand else state


def _classified(state: State, trier: Trier, writer: Writer, earlier: Result | None) -> State:
    job, settings = state.job, state.job.settings
    targets = [target for target in job.targets if target.key != BLANKS]
    gates = [gate_for(target, job.context, job.contract.examples) for target in targets]
    # Among several targets, the others say something about one that says nothing itself.
    is_silent = (
        gates and all(gate.question for gate in gates) and not (settings.hint or settings.repair)
    )
    state = replace(
        state,
        assumptions=tuple(dict.fromkeys(each for gate in gates for each in gate.assumptions)),
        warnings=(*state.warnings, *(each for gate in gates for each in gate.warnings)),
        question=gates[0].question if is_silent else "",
    )
    for target, gate in zip(targets, gates, strict=True):
        tier, before = classify(target, job.context), earlier and recall.part_for(earlier, target)
        if settings.tier:
            tier = Tier(settings.tier, "you chose it with --tier")
        elif before and before.tier:
            tier = Tier(before.tier, before.tier_reason)
        elif not tier.sure and not gate.question:
            opinion = read_tier("".join(writer.ask(state, writer.prompts(target.key).tier())))
            # Only static evidence may decide that nothing is to be run.
            if opinion and opinion not in (5, tier.number):
                tier = Tier(opinion, "the prompt leaves doubt, and the model judged so", False)
        state = trier.with_tier(state, target, tier, final=bool(settings.tier))
    return state


def _contracted(state: State, earlier: Result | None) -> tuple[State, Contract]:
    """The contract as far as it needs no model, and whether drafts are wanted."""
    job, contract = state.job, state.contract
    if not state.callable:
        guarded = job.settings.isolation == "process" and not job.task.record_type
        probes = contracts.statement_probes(job.targets[-1]) if job.compares and guarded else ()
        return state, replace(contract, probes=probes)
    silent = [t for t in state.callable if not any(example.want for example in t.examples)]
    if earlier:
        sources = [check.source for check in earlier.examples]
        calls = (c for c in sources if any(literal_call(c, each) for each in state.callable))
        # An answer about one target leaves the others their drafts.
        drafts = [e for each in silent if earlier.parts for e in recall.added_to(earlier, each)]
        contract = replace(contract, examples=(*contract.examples, *drafts), probes=tuple(calls))
        state = replace(state, drafted=frozenset(job.template.keys))
    elif not contract.own:
        # A model takes longer to make up a table than to write the code, and gets it wrong.
        keys = [t.key for t in silent if not (state.may_probe(t.key) and t.key in job.tables)]
        if keys:
            return state.wanting_drafts(keys), contract
    return state, state.with_probes(contract)
