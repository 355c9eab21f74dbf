"""Say what a state amounts to, as a `Result`."""

from __future__ import annotations

import difflib
from dataclasses import replace

from doctest_complete.claims import contract as contracts
from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.tiers.assumptions import borne_out
from doctest_complete.engine import amending, questions, ranking, verdict
from doctest_complete.engine.state import Candidate, State
from doctest_complete.holes.delivery import Skipped, deliver, with_examples
from doctest_complete.holes.placement import completion_for
from doctest_complete.holes.scope import unbound_names
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.result import Result
from doctest_complete.judge.tester import Tester
from doctest_complete.values.attempts import (
    Attempt,
    Better,
    Check,
    Evidence,
    Question,
    Status,
    StopReason,
)

INTEGRATION_NOTE = "The rest needs integration set-up: only these examples were run."


def conclude(
    state: State, tester: Tester | None, reason: StopReason | None, kept: Result | None
) -> Result:
    """With no `reason` the work goes on, and with no `tester` nothing is run.

    The code, the examples and the cell of a `kept` result stay as they are.
    """
    base = replace(_known(state), stop_reason=reason, comparing=reason is None)
    if not state.candidates:
        return unwritten(base, reason)
    if kept and kept.code is not None:
        chosen = state.candidate(kept.code)
        result = replace(
            kept,
            stop_reason=reason,
            comparing=base.comparing,
            iterations_used=state.round,
            better=_better(state, chosen),
        )
        return _judged(result, state, chosen, chosen.findings)
    chosen = ranking.best(state)
    found = _as_delivered(state, chosen, tester)
    code = None if found.rejected else chosen.code
    result = replace(
        base,
        status=_status(found),
        doctests_passing=sum(bool(check.passed) for check in found.checks),
        doctests_total=len(found.checks),
        completion=None if code is None else completion_for(state.job.target, code),
        examples=found.checks,
        needs_kernel=found.needs_kernel,
        held_back=found.held_back,
    )
    result = _judged(result, state, chosen, found)
    result = replace(result, full_output=_cell(result, state, code))
    return result if state.job.target.body is None else _as_repair(result, state, chosen)


def before_any_code(state: State) -> Result | None:
    """The result where the gate has a question, or only the contract was asked for."""
    if state.question:
        return needs_input(_known(state), "Nothing says what this function is for.", state.question)
    if not state.job.settings.contract:
        return None
    contract, base = state.contract, _known(state)
    words = (
        "Correct the drafted examples, and delete `# drafted` from those that you vouch for."
        if contract.drafts
        else "No usable example could be drafted: write one in the docstring."
    )
    return replace(
        base,
        status="NEEDS_INPUT",
        stop_reason="question",
        verdict=words,
        summary=f"Nothing was run, and no code was written. {words}",
        full_output=with_examples(state.job.target, contract.drafts),
        examples=Findings.unrun(contract).checks,
        doctests_total=len(contract.examples),
        warnings=(*base.warnings, *contract.warnings),
        dropped=contract.warnings,
    )


def blank(prompt: str, task_id: str | None = None) -> Result:
    """A result that says nothing yet."""
    return Result("PARTIAL", "", task_id, prompt=prompt, full_output=prompt)


def unwritten(result: Result, reason: StopReason | None) -> Result:
    """The result of an interrupt that came before any code."""
    words = "Interrupted before any code was written."
    result = replace(result, stop_reason=reason, verdict=words, summary=words)
    return replace(result, escalation=verdict.escalation(result, 0))


def needs_input(result: Result, why: str, question: str) -> Result:
    return replace(
        result,
        status="NEEDS_INPUT",
        stop_reason="question",
        question=Question(question),
        verdict=why,
        summary=f"No code was written. {question}",
    )


def unified_diff(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    return "\n".join(difflib.unified_diff(old, new, "before", "after", lineterm=""))


def _known(state: State) -> Result:
    task, target = state.job.task, state.job.target
    return replace(
        blank(target.prompt, task.task_id),
        task_type=target.task_type,
        tier=state.tier_number,
        tier_reason=state.tier.reason if state.tier else "",
        iterations_used=state.round,
        name=target.qualname,
        from_record=task.record_type is not None,
        assumptions=state.assumptions,
        warnings=state.warnings,
        unrun=state.job.unrun,
        settings=state.job.settings.stored,
    )


def _as_delivered(state: State, chosen: Candidate, tester: Tester | None) -> Findings:
    """How the candidate does on the examples that go into the cell."""
    found = chosen.findings
    if not state.job.runs:
        # The prompt's examples were not run, but they are still part of the cell.
        unrun = Findings.unrun(contracts.from_prompt(state.job))
        return replace(found, contract=unrun.contract, checks=unrun.checks)
    if tester is None or not state.can_be_called or found.rejected or found.obstacle:
        return found
    contract = amending.to_deliver(state, chosen)
    if contract.examples == found.contract.examples:
        return replace(found, contract=contract)
    return tester.run(chosen.code, contract)


def _judged(result: Result, state: State, chosen: Candidate, found: Findings) -> Result:
    """The result with all that the comparison says about it."""
    seen = {**chosen.findings.probes, **chosen.findings.answers}
    warnings = (*result.warnings, *state.warnings, *_warnings(state, chosen, found, result))
    result = replace(
        result,
        evidence=_evidence(state, chosen) if result.status == "SUCCESS" else "none",
        question=None if result.comparing else questions.choose(state, chosen),
        attempts=tuple(_attempt(each, chosen, found) for each in state.history),
        warnings=tuple(dict.fromkeys(warnings)),
        assumptions=borne_out(state.assumptions, state.job.target, seen),
        dropped=tuple(dict.fromkeys((*result.dropped, *found.contract.warnings))),
    )
    obstacle = _obstacle(state, found) if result.status == "UNVERIFIED" else ""
    rounds = state.job.settings.max_iterations if state.job.runs else 1
    crash = state.on_table.get(chosen.code)
    obstacle = crash.sentence if crash else obstacle
    return replace(
        result,
        verdict=verdict.trust(result, verdict.Support.of(state, chosen), obstacle),
        summary=verdict.summary(result, obstacle),
        escalation=verdict.escalation(result, rounds) if result.status == "PARTIAL" else None,
    )


def _status(found: Findings) -> Status:
    if not found.sound:
        return "PARTIAL"
    if found.proven_by("user", "drafted", "observed") and not found.obstacle:
        return "SUCCESS"
    return "UNVERIFIED"


def _evidence(state: State, chosen: Candidate) -> Evidence:
    if state.tier_number == 4 or state.on_table.get(chosen.code):
        return "weak"
    if chosen.findings.proven_by("user"):
        return "user"
    return "agreed" if ranking.agreed(state, chosen) and not chosen.findings.crashes else "weak"


def _better(state: State, kept: Candidate) -> Better | None:
    best = ranking.best(state)
    differs = ranking.behaviour(state, best) != ranking.behaviour(state, kept)
    differs |= best.findings.changes != kept.findings.changes
    mends = state.on_table.get(kept.code) and not state.on_table.get(best.code)
    if not (differs or mends) or not amending.is_presentable(state, best):
        return None
    why = verdict.why_better(verdict.Support.of(state, best), verdict.Support.of(state, kept))
    return Better(best.code, unified_diff(kept.code, best.code), why)


def _obstacle(state: State, found: Findings) -> str:
    if found.obstacle:
        return found.obstacle
    if not state.job.runs:
        return "The oneshot strategy only checks the syntax."
    if state.tier_number == 5:
        return "No example can test it."
    if state.drafting == "wanted":
        return "It was stopped before there was an example to run it on."
    if any(check.passed for check in found.checks):
        return "No example executes the new code."
    return "There was no example that could be run; add one to the docstring."


def _attempt(candidate: Candidate, chosen: Candidate, final: Findings) -> Attempt:
    """The attempt, shown against the examples as they were delivered."""
    if candidate is chosen:
        return replace(candidate, findings=final).attempt(chosen=True)
    observed = {check.source: check for check in final.checks if check.origin == "observed"}

    def updated(check: Check) -> Check:
        new = observed.get(check.source)
        if new is None or check.passed is None:
            return check
        if check.got == new.got:
            return new
        failure = check.failure or "WRONG_VALUE"
        return replace(new, passed=False, got=check.got, failure=failure, fault=check.fault)

    attempt = candidate.attempt()
    checks = tuple(map(updated, attempt.checks))
    if checks != attempt.checks and all(check.passed is not False for check in checks):
        return replace(attempt, checks=checks, failure=None, diagnosis="")
    return replace(attempt, checks=checks)


def _warnings(state: State, chosen: Candidate, found: Findings, result: Result) -> list[str]:
    job, tried = state.job, chosen.findings
    warnings = [*tried.warnings, *found.warnings]
    warnings += [f"`{c.source}`: {c.note}" for c in found.checks if c.origin == "user" and c.note]
    warnings += found.contract.warnings
    delivered = {check.source for check in result.examples}
    warnings += [diagnose(check) for check in tried.crashes if check.source not in delivered]
    faults = [outcome.fault for outcome in tried.probes.values() if outcome.fault]
    if faults and not tried.answers:
        warnings.append(f"In a trial it raised {faults[0].brief}.")
    if job.gated and not found.rejected:
        unbound = unbound_names(job.target, chosen.code, job.context.names)
        warnings += [f"The code uses `{name}`, which is not in scope." for name in unbound]
    return warnings


def _cell(result: Result, state: State, code: str | None) -> str:
    target, skipped = state.job.target, None
    if result.tier == 5 and result.status == "UNVERIFIED":
        skipped = Skipped(
            result.tier_reason,
            target.qualname or target.shown.rpartition("\n")[2].strip() + (code or ""),
            "Run it where it is used, and check the outcome.",
        )
    return deliver(
        target,
        code,
        result.examples,
        partial=result.status == "PARTIAL",
        skipped=skipped,
        note=INTEGRATION_NOTE if result.tier == 4 else "",
        fix=result.escalation.what_to_do if result.escalation else "",
        add_doctests=not state.job.settings.no_doctests,
    )


def _as_repair(result: Result, state: State, chosen: Candidate) -> Result:
    target = state.job.target
    unchanged = chosen.code == target.body and all(o.passed for o in chosen.findings.outcomes)
    if unchanged and result.status == "SUCCESS" and state.job.settings.repair:
        words = "It already passes its doctests, so it is left alone."
        left = replace(result, completion=None, full_output=target.prompt)
        return replace(left, verdict=words, summary=words)
    return replace(result, diff=unified_diff(target.prompt, result.full_output))
