"""Turn the best candidate into a `Result`. Nothing here runs code or asks the model."""

from __future__ import annotations

import difflib
from dataclasses import replace

from doctest_complete.contract.judging.diagnosis import diagnose
from doctest_complete.engine import verdict
from doctest_complete.engine.job import Job
from doctest_complete.engine.pool import Candidate, Pool
from doctest_complete.engine.trials import Run
from doctest_complete.result import Attempt, Check, Evidence, Question, Result, Status
from doctest_complete.target.delivery import Skipped, deliver
from doctest_complete.target.placement import completion_for
from doctest_complete.target.scope import unbound_names

INTEGRATION_NOTE = "The rest needs integration set-up: only these examples were run."


def finish(base: Result, job: Job, pool: Pool, best: Candidate, run: Run) -> Result:
    """`base` has what was known beforehand; `run` is the best candidate on the final contract."""
    code = None if run.rejected else best.code
    status = _status(run)
    obstacle = _obstacle(base, job, run) if status == "UNVERIFIED" else ""
    result = replace(
        base,
        status=status,
        evidence=_evidence(base, pool, best, run) if status == "SUCCESS" else "none",
        doctests_passing=sum(bool(check.passed) for check in run.checks),
        doctests_total=len(run.checks),
        completion=None if code is None else completion_for(job.target, code),
        examples=run.checks,
        attempts=tuple(_attempt(candidate, best, run) for candidate in pool.history),
        warnings=tuple(dict.fromkeys((*base.warnings, *_warnings(job, best, run)))),
    )
    if base.stop_reason != "interrupted":
        result = _with_stop_reason(result)
    result = replace(
        result,
        verdict=verdict.trust(result, pool.alike(best), len(pool.voters), obstacle),
        summary=verdict.summary(result, obstacle),
        escalation=verdict.escalation(result) if status == "PARTIAL" else None,
    )
    result = replace(result, full_output=_cell(result, job, code))
    return _as_repair(result, job, best) if job.target.body is not None else result


def interrupted(result: Result) -> Result:
    """The result of an interrupt that came before any code."""
    words = "Interrupted before any code was written."
    result = replace(result, stop_reason="interrupted", verdict=words, summary=words)
    return replace(result, escalation=verdict.escalation(result))


def needs_input(result: Result, why: str, question: str) -> Result:
    return replace(
        result,
        status="NEEDS_INPUT",
        stop_reason="question",
        question=Question(question),
        verdict=why,
        summary=f"No code was written. {question}",
    )


def _status(run: Run) -> Status:
    if not run.sound:
        return "PARTIAL"
    if run.proven_by("user", "drafted", "observed") and not run.obstacle:
        return "SUCCESS"
    return "UNVERIFIED"


def _evidence(base: Result, pool: Pool, best: Candidate, run: Run) -> Evidence:
    if base.tier == 4:
        return "weak"
    if run.proven_by("user"):
        return "user"
    return "agreed" if pool.agreed(best) and not best.run.crashes else "weak"


def _with_stop_reason(result: Result) -> Result:
    """The loop knew why it stopped, but not how the contract would be settled."""
    if result.status == "SUCCESS":
        return replace(result, stop_reason="passed")
    if result.status == "UNVERIFIED":
        return replace(result, stop_reason="untestable")
    if result.stop_reason == "passed":
        return replace(result, stop_reason="question" if result.question else "budget")
    return replace(result, stop_reason="budget") if result.stop_reason == "untestable" else result


def _obstacle(base: Result, job: Job, run: Run) -> str:
    if run.obstacle:
        return run.obstacle
    if not job.strategy.runs:
        return "The oneshot strategy only checks the syntax."
    if base.tier == 5:
        return "No example can test it."
    if any(check.passed for check in run.checks):
        return "No example executes the new code."
    return "There was no example that could be run; add one to the docstring."


def _attempt(candidate: Candidate, best: Candidate, final: Run) -> Attempt:
    """The attempt, shown against the examples as they were delivered."""
    if candidate is best:
        return replace(candidate, run=final).attempt(chosen=True)
    observed = {check.source: check for check in final.checks if check.origin == "observed"}

    def updated(check: Check) -> Check:
        new = observed.get(check.source)
        if new is None or check.passed is None:
            return check
        return (
            new
            if check.got == new.got
            else replace(
                new,
                passed=False,
                got=check.got,
                failure=check.failure or "WRONG_VALUE",
                fault=check.fault,
            )
        )

    attempt = candidate.attempt()
    checks = tuple(map(updated, attempt.checks))
    if checks != attempt.checks and all(check.passed is not False for check in checks):
        return replace(attempt, checks=checks, failure=None, diagnosis="")
    return replace(attempt, checks=checks)


def _warnings(job: Job, best: Candidate, run: Run) -> list[str]:
    warnings = [*best.run.warnings, *run.warnings]
    warnings += [f"`{c.source}`: {c.note}" for c in run.checks if c.origin == "user" and c.note]
    warnings += run.contract.warnings
    delivered = {check.source for check in run.checks}
    warnings += [diagnose(c) for c in best.run.crashes if c.source not in delivered]
    faults = [outcome.fault for outcome in best.run.probes.values() if outcome.fault]
    if faults and not best.run.answers:
        fault = faults[0]
        warnings.append(f"In a trial it raised {fault.error_type}: {fault.error_message}.")
    if job.strategy.gated and not run.rejected:
        unbound = unbound_names(job.target, best.code, job.context.names)
        warnings += [f"The code uses `{name}`, which is not in scope." for name in unbound]
    return warnings


def _cell(result: Result, job: Job, code: str | None) -> str:
    skipped = None
    if result.tier == 5 and result.status == "UNVERIFIED":
        skipped = Skipped(
            result.tier_reason,
            job.target.qualname or job.target.shown.rpartition("\n")[2].strip() + (code or ""),
            "Run it where it is used, and check the outcome.",
        )
    return deliver(
        job.target,
        code,
        result.examples,
        partial=result.status == "PARTIAL",
        skipped=skipped,
        note=INTEGRATION_NOTE if result.tier == 4 else "",
        fix=result.escalation.what_to_do if result.escalation else "",
        add_doctests=not job.settings.no_doctests,
    )


def _as_repair(result: Result, job: Job, best: Candidate) -> Result:
    before, after = job.target.prompt, result.full_output
    unchanged = best.code == job.target.body and all(o.passed for o in best.run.outcomes)
    if unchanged and result.status == "SUCCESS":
        words = "It already passes its doctests, so it is left alone."
        return replace(result, completion=None, full_output=before, verdict=words, summary=words)
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), "before", "after", lineterm=""
    )
    return replace(result, diff="\n".join(lines))
