"""Say what a state amounts to, as a `Result`."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.tiers.assumptions import assumed, borne_out
from doctest_complete.engine import amending, questions, ranking, together, verdict
from doctest_complete.engine.state import Examined, State
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.comments import Skipped
from doctest_complete.holes.delivery import deliver, prompt_with_drafts
from doctest_complete.holes.scope import unbound_names
from doctest_complete.holes.target import BLANKS
from doctest_complete.judge.callers import broken_callers
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.result import Result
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
    state: State, examiner: Examiner | None, reason: StopReason | None, kept: Result | None
) -> Result:
    """With no `reason` the work goes on, and with no `examiner` nothing is run.

    The code, the examples and the cell of a `kept` result stay as they are.
    """
    if not state.candidates:
        return unwritten(_known(state), reason)
    chosen = state.candidate(kept.code) if kept and kept.code else ranking.best(state)
    found = chosen.findings if kept else _as_delivered(state, chosen, examiner)
    callers = state.job.callers if examiner and state.job.runs and found.sound else ()
    broken = broken_callers(chosen.candidate, callers, examiner) if examiner else []
    is_several = state.job.template.has_several and not found.rejected
    parts = []
    for at, key in enumerate(chosen.candidate.needed if is_several else [None]):
        seen, mine = (state, chosen) if key is None else state.about(key, chosen)
        own = found if key is None else found.about(key)
        part = [*kept.parts, kept][at] if kept else _written(seen, mine.candidate, own)
        part = replace(
            part, stop_reason=reason, comparing=reason is None, iterations_used=state.round
        )
        parts.append(_judged(part, seen, mine, own, broken))
    result = parts[0]
    if is_several:
        whole = kept or _written(state, chosen.candidate, found)
        result = together.combined(replace(whole, attempts=_attempts(state, chosen, found)), parts)
    if kept:
        return replace(result, better=_better(state, chosen))
    cell = _cell(result, state, chosen.candidate, found)
    parts = [replace(part, full_output=cell) for part in result.parts]
    return _with_diff(replace(result, full_output=cell, parts=tuple(parts)), state, chosen)


def _written(state: State, candidate: Candidate, found: Findings) -> Result:
    key, completion = state.job.key, None
    if not found.rejected and key not in candidate.empty:
        completion = candidate.completion if key is None else candidate.completion_of(key)
    return replace(
        _known(state),
        status=_status(found),
        doctests_passing=sum(bool(check.passed) for check in found.checks),
        doctests_total=len(found.checks),
        completion=completion,
        examples=found.checks,
        needs_kernel=found.needs_kernel,
        held_back=found.held_back,
    )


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
        full_output=prompt_with_drafts(state.job.template, contract.drafts),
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
    task, target = state.job.task, state.job.targets[0]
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
        unrun=state.job.unrun or BLANKS in state.job.template.keys,
        settings=state.job.settings.stored,
    )


def _as_delivered(state: State, chosen: Examined, examiner: Examiner | None) -> Findings:
    """How the candidate does on the examples that go into the cell."""
    found = chosen.findings
    if not state.job.runs:
        # The prompt's examples were not run, but they are still part of the cell.
        unrun = Findings.unrun(state.job.contract)
        return replace(found, contract=unrun.contract, checks=unrun.checks)
    if examiner is None or not state.callable or found.rejected or found.obstacle:
        return found
    contract = amending.to_deliver(state, chosen)
    if contract.examples == found.contract.examples:
        return replace(found, contract=contract)
    return examiner.examine(chosen.candidate, contract)


def _judged(
    result: Result, state: State, chosen: Examined, found: Findings, broken: Sequence[str]
) -> Result:
    """The result with all that the comparison says about it. `broken` callers now fail."""
    seen, target = {**chosen.findings.probes, **chosen.findings.answers}, state.job.targets[0]
    warnings = (*result.warnings, *state.warnings, *_warnings(state, chosen, found, result))
    evidence = "weak" if broken else _evidence(state, chosen)
    others = [each for each in state.job.template.targets if each is not target]
    assumptions = borne_out(state.assumptions, target, seen)
    result = replace(
        result,
        evidence=evidence if result.status == "SUCCESS" else "none",
        question=None if result.comparing else questions.choose(state, chosen),
        attempts=_attempts(state, chosen, found),
        warnings=tuple(dict.fromkeys(warnings)),
        assumptions=tuple(a for a in assumptions if not others or a in assumed(target)),
        dropped=tuple(dict.fromkeys((*result.dropped, *found.contract.warnings))),
    )
    obstacle = _obstacle(state, found) if result.status == "UNVERIFIED" else ""
    if crash := state.on_table.get(chosen.code):
        obstacle = crash.sentence
    words = verdict.trust(result, verdict.Support.of(state, chosen), obstacle)
    if broken and result.status == "SUCCESS":
        words = verdict.breaks(broken)
    is_partial = result.status == "PARTIAL"
    return replace(
        result,
        verdict=words,
        summary=verdict.summary(result, obstacle),
        escalation=verdict.escalation(result, state.job.most_rounds) if is_partial else None,
    )


def _status(found: Findings) -> Status:
    if not found.sound:
        return "PARTIAL"
    if found.proven_by("user", "drafted", "observed") and not (found.obstacle or found.aside):
        return "SUCCESS"
    return "UNVERIFIED"


def _evidence(state: State, chosen: Examined) -> Evidence:
    if state.tier_number == 4 or state.on_table.get(chosen.code):
        return "weak"
    if chosen.findings.proven_by("user"):
        return "user"
    return "agreed" if ranking.agreed(state, chosen) and not chosen.findings.crashes else "weak"


def _better(state: State, kept: Examined) -> Better | None:
    best = ranking.best(state)
    differs = ranking.behaviour(state, best) != ranking.behaviour(state, kept)
    differs |= best.findings.changes != kept.findings.changes
    mends = state.on_table.get(kept.code) and not state.on_table.get(best.code)
    if not (differs or mends) or not amending.is_presentable(state, best):
        return None
    why = verdict.why_better(verdict.Support.of(state, best), verdict.Support.of(state, kept))
    return Better(best.code, unified_diff(kept.code, best.code), why)


def _obstacle(state: State, found: Findings) -> str:
    if found.obstacle or found.aside:
        return " ".join([*(words for _, words in found.aside), found.obstacle]).strip()
    if not state.job.runs:
        return "The oneshot strategy only checks the syntax."
    if state.tier_number == 5:
        return "No example can test it."
    if state.drafting == "wanted":
        return "It was stopped before there was an example to run it on."
    if any(check.passed for check in found.checks):
        return "No example executes the new code."
    return "There was no example that could be run; add one to the docstring."


def _attempts(state: State, chosen: Examined, final: Findings) -> tuple[Attempt, ...]:
    """Code that the user has corrected is no longer on offer."""
    history = state.history[1:] if state.job.correction else state.history
    return tuple(_attempt(each, chosen, final) for each in history)


def _attempt(candidate: Examined, chosen: Examined, final: Findings) -> Attempt:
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


def _warnings(state: State, chosen: Examined, found: Findings, result: Result) -> list[str]:
    job, tried = state.job, chosen.findings
    warnings = [*tried.warnings, *found.warnings]
    warnings += [f"`{c.source}`: {c.note}" for c in found.checks if c.origin == "user" and c.note]
    warnings += found.contract.warnings
    delivered = {check.source for check in result.examples}
    warnings += [diagnose(check) for check in tried.crashes if check.source not in delivered]
    faults = [outcome.fault for outcome in tried.probes.values() if outcome.fault]
    if faults and not tried.answers:
        warnings.append(f"In a trial it raised {faults[0].brief}.")
    if result.status != "UNVERIFIED":
        warnings += [words for _, words in found.aside]
    if job.gated and not found.rejected:
        unbound = unbound_names(chosen.candidate, job.context.names)
        warnings += [f"The code uses `{name}`, which is not in scope." for name in unbound]
    return warnings


def _cell(result: Result, state: State, candidate: Candidate, found: Findings) -> str:
    target, skipped = state.job.template.first, None
    if found.rejected:
        candidate = state.job.original or candidate.without(candidate.template.keys)
    if result.tier == 5 and result.status == "UNVERIFIED" and not result.parts:
        skipped = Skipped(
            result.tier_reason,
            target.qualname or target.shown.rpartition("\n")[2].strip() + candidate.code,
            "Run it where it is used, and check the outcome.",
        )
    return deliver(
        candidate,
        result.examples,
        partial=result.status == "PARTIAL",
        skipped=skipped,
        notes={key: INTEGRATION_NOTE for key in state.tiers if state.tier_of(key) == 4},
        fix=result.escalation.what_to_do if result.escalation else "",
        add_doctests=not state.job.settings.no_doctests,
    )


def _with_diff(result: Result, state: State, chosen: Examined) -> Result:
    job = state.job
    if job.original is None:
        return result
    if job.correction:
        return replace(result, diff=unified_diff(job.original.cell, chosen.candidate.cell))
    unchanged = chosen.candidate == job.original and all(o.passed for o in chosen.findings.outcomes)
    if unchanged and result.status == "SUCCESS" and job.settings.repair:
        words = "It already passes its doctests, so it is left alone."
        left = replace(result, completion=None, full_output=job.template.prompt, parts=())
        return replace(left, verdict=words, summary=words)
    return replace(result, diff=unified_diff(job.template.prompt, result.full_output))
