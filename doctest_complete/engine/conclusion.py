"""Say what a state amounts to, as a `Result`."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.tiers.assumptions import assumed, borne_out
from doctest_complete.engine import amending, questions, ranking
from doctest_complete.engine.job import Job
from doctest_complete.engine.state import Examined, State
from doctest_complete.holes.asserts import as_doctests
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.comments import Skipped
from doctest_complete.holes.delivery import deliver, prompt_with_drafts
from doctest_complete.holes.scope import unbound_names
from doctest_complete.holes.signature import imported_names, signature_of
from doctest_complete.holes.target import BLANKS
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.judge.reporting import combined, concerned, judged
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support, asking
from doctest_complete.source.bindings import bound_names, mentioned_names, tree_of
from doctest_complete.source.flow import usage
from doctest_complete.source.syntax import Definition, as_module, definitions, is_literal
from doctest_complete.values import Context
from doctest_complete.values.attempts import (
    Attempt,
    Better,
    Check,
    Escalation,
    Question,
    StopReason,
)
from doctest_complete.values.words import mentions

ASK_APART = "if you want that change, ask for it by itself."
INTEGRATION_NOTE = "The rest needs integration set-up, and was not run."


def result_of(
    state: State,
    chosen: Examined,
    found: Findings,
    reason: StopReason | None,
    kept: Result | None,
    doubts: Sequence[Reason],
    examiner: Examiner | None,
) -> Result:
    """`found` is how the `chosen` code does on the examples that go into the cell.

    With no `reason` the work goes on. The cell of a `kept` result stays as it is. With no
    `examiner`, nothing is run.
    """

    def part(key: str | None) -> Result:
        seen, mine = (state, chosen) if key is None else state.about(key, chosen)
        own = found if key is None else found.about(key)
        result = replace(
            _written(seen, mine, own, reason), stop_reason=reason, comparing=reason is None
        )
        return judged(result, own, _support(seen, mine, doubts, reason))

    result = part(None)
    if state.job.template.has_several and not found.rejected:
        result = combined(result, list(map(part, concerned(chosen.candidate, found))))
    cell = kept.full_output if kept else _cell(result, state, chosen.candidate, found, examiner)
    parts = tuple(replace(each, full_output=cell) for each in result.parts)
    better = _better(state, chosen) if kept else None
    return _with_diff(replace(result, full_output=cell, parts=parts, better=better), state, chosen)


def _written(state: State, chosen: Examined, found: Findings, reason: StopReason | None) -> Result:
    """All that the search has to say of the chosen code, but for the verdict."""
    job, candidate, completion = state.job, chosen.candidate, None
    if not found.rejected and job.key not in candidate.empty:
        completion = candidate.completion if job.key is None else candidate.completion_of(job.key)
    seen, target = {**chosen.findings.probes, **chosen.findings.answers}, job.targets[0]
    assumptions = borne_out(state.assumptions, target, seen)
    base = known(state)
    return replace(
        base,
        completion=completion,
        question=questions.choose(state, chosen) if reason else None,
        attempts=_attempts(state, chosen, found),
        warnings=(*state.warnings, *_warnings(state, chosen, found)),
        assumptions=tuple(a for a in assumptions if job.key is None or a in assumed(target)),
        dropped=found.contract.warnings,
        unrun=base.unrun or _reads_the_users_names(candidate, job.context),
    )


def _reads_the_users_names(candidate: Candidate, context: Context) -> bool:
    """Whether a helper does so as the cell runs. Only the user may set off such a statement."""
    imports = tree_of("\n".join([*context.statements, candidate.program.source]))
    reads = (usage(tree_of(helper.code)).reads for helper in candidate.helpers)
    return not context.names.isdisjoint(
        set[str]().union(*reads) - imported_names(imports).keys() - _constants(candidate)
    )


def _constants(candidate: Candidate) -> set[str]:
    """The names that the cell itself defines, or binds to a literal."""
    body = tree_of(candidate.program.source).body
    fixed = (n for n in body if isinstance(n, Definition) or is_literal(getattr(n, "value", None)))
    return bound_names(as_module(*fixed))


def before_any_code(state: State) -> Result | None:
    """The result where the gate has a question, or only the contract was asked for."""
    if state.question:
        return needs_input(
            known(state), "Nothing says what this function is for.", Question(state.question)
        )
    if not state.job.settings.contract:
        return None
    contract, base = state.contract, known(state)
    words = (
        "Correct the drafted examples, and delete `# drafted` from those that you vouch for."
        if contract.drafts
        else "No usable example could be drafted: write one in the docstring."
    )
    return replace(
        asking(base, words),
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
    words = str(Why.UNWRITTEN.of())
    advice = Escalation("No code was written.", "", "It was interrupted.", "Run it again.")
    return replace(result, stop_reason=reason, verdict=words, summary=words, escalation=advice)


def needs_input(result: Result, why: str, question: Question) -> Result:
    return replace(
        asking(result, why), question=question, summary=f"No code was written. {question.text}"
    )


def unified_diff(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    return "\n".join(difflib.unified_diff(old, new, "before", "after", lineterm=""))


def known(state: State) -> Result:
    task, target = state.job.task, state.job.targets[0]
    # A blank outside a body would run as soon as it is defined.
    has_blank = any(
        each.key == BLANKS or each.has_blank_header for each in state.job.template.targets
    )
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
        unrun=state.job.unrun or has_blank,
        settings=state.job.settings.stored,
    )


def as_delivered(state: State, chosen: Examined, examiner: Examiner | None) -> Findings:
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


def _asserts_go_stale(candidate: Candidate, found: Findings, examiner: Examiner) -> bool:
    """Whether the cell's asserts would fail as doctests, which run when all of it has.

    A seed, or a variable that the code changes, may be needed for one to hold.
    """
    copies = tuple(
        replace(example, scope=target.key)
        for target in candidate.template.targets
        for example in as_doctests(target, found.checks)
    )
    if not copies:
        return False
    scopes = {example.scope for example in copies}
    examples = (*(each for each in found.contract.examples if each.scope in scopes), *copies)
    checks = examiner.examine_existing(replace(candidate.program, focus=()), examples).checks
    return not all(check.passed for check in checks[-len(copies) :])


def _support(
    state: State, chosen: Examined, doubts: Sequence[Reason], reason: StopReason | None
) -> Support:
    job, mine = state.job, ranking.behaviour(state, chosen)
    theirs = [ranking.behaviour(state, c) for c in ranking.rivals(state, chosen) if c is not chosen]
    crash, unrun = state.on_table.get(chosen.code), None
    if not job.runs:
        unrun = Why.ONESHOT.of()
    elif state.tier_number == 5:
        unrun = Why.UNTESTABLE.of()
    elif reason == "budget" and state.round < job.most_rounds and not state.contract.own:
        unrun = Why.OUT_OF_TIME.of(job.settings.budget)
    elif state.drafting == "wanted":
        unrun = Why.STOPPED_EARLY.of()
    return Support(
        tier=state.tier_number,
        asks=job.compares,
        alike=ranking.alike(state, chosen),
        sampled=len(state.voters),
        is_agreed=job.trusts_agreement and ranking.agreed(state, chosen),
        rivals=len(theirs),
        differing=sum(not each.items() <= mine.items() for each in theirs),
        inputs=sum(ranking.is_exact(state, each) for each in chosen.findings.answers.values()),
        is_unshown_change=job.edits and _was_as_good(state, chosen) and _differs(job, chosen),
        doubts=(
            *doubts,
            *([Why.CRASHES_ON_DATA.of(crash.sentence)] if crash else []),
            *_of_the_change(state, chosen),
        ),
        unrun=unrun,
        is_last_round=state.round >= job.most_rounds,
    )


def _was_as_good(state: State, chosen: Examined) -> bool:
    """Not so where the old code could not be judged, for lack of a method that the edit adds."""
    old = state.history[0].findings
    return old.sound and old.passed("user") >= chosen.findings.passed("user")


def _differs(job: Job, chosen: Examined) -> bool:
    """A hole does not, where the whole change is in other holes and it calls none of them."""
    old, new = job.original or chosen.candidate, chosen.candidate
    if job.key is None or old.helpers != new.helpers or old.fillings == new.fillings:
        return True
    defined = (path[-1].name for path in definitions(tree_of(new.program.source)))
    calls = any(mentions(new.code_for(job.key), name) for name in defined)
    return calls or new.fillings.get(job.key) != old.fillings.get(job.key)


def _of_the_change(state: State, chosen: Examined) -> list[Reason]:
    """A reason to doubt an edit which differs from the old code only by a new crash."""
    old = state.history[0]
    if not (state.job.edits and old.findings.sound):
        return []
    before, now = ranking.behaviour(state, old), ranking.behaviour(state, chosen)
    if any(before.get(call) != answer for call, answer in now.items()):
        return []
    raised = {call: outcome.canonical for call, outcome in old.findings.probes.items()}
    return [
        Why.CHANGE_RAISES.of(call, outcome.fault.brief)
        for call, outcome in chosen.findings.probes.items()
        if outcome.fault and not outcome.halt
        if outcome.canonical not in (raised.get(call), "raises AssertionError")
    ][:1]


def _better(state: State, kept: Examined) -> Better | None:
    best = ranking.best(state)
    new, old = ranking.behaviour(state, best), ranking.behaviour(state, kept)
    votes = ranking.alike(state, best), ranking.alike(state, kept)
    if state.on_table.get(kept.code) and not state.on_table.get(best.code):
        why = "This one runs on your data, on which the delivered code crashes."
    elif new != old and votes[0] > votes[1]:
        why = (
            f"{votes[0]} of {len(state.voters)} candidates behave as this one does, "
            f"and {votes[1]} as the delivered code."
        )
    elif kept.findings.changes and not best.findings.changes:
        why = "This one leaves its arguments as they were."
    elif kept.findings.warned and not best.findings.warned:
        why = "This one gives no warning."
    elif len(new) > len(old):
        why = "This one runs on inputs on which the delivered code crashes."
    elif new != old:
        why = "This one fits the drafted examples and the other candidates better."
    else:
        return None
    is_fit = amending.is_presentable(state, best)
    return Better(best.code, unified_diff(kept.code, best.code), why) if is_fit else None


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


def _warnings(state: State, chosen: Examined, found: Findings) -> Iterator[str]:
    job, tried = state.job, chosen.findings
    yield from (*tried.warnings, *found.contract.warnings)
    if job.edits and (bolder := chosen.candidate.otherwise):
        left = (each for each in bolder[-1].helpers if each not in chosen.candidate.helpers)
        rows = (each.code.partition("\n")[0] for each in left if each.edits)
        yield from (f"The model also wrote `{row}`. Yours was kept: {ASK_APART}" for row in rows)
        if _decorators_in(bolder[-1].cell) < _decorators_in(chosen.candidate.cell):
            yield f"The model also left out a decorator. Yours was kept: {ASK_APART}"
    yield from _lost_parameters(chosen.candidate, job)
    delivered = {check.source for check in found.checks}
    yield from (diagnose(check) for check in tried.crashes if check.source not in delivered)
    faults = [outcome.fault for outcome in tried.probes.values() if outcome.fault]
    if faults and not (tried.answers or tried.is_vouched):
        yield f"On an input that was made up or cut down for a trial, it raised {faults[0].brief}."
    if job.gated and not found.rejected:
        unbound = unbound_names(chosen.candidate, job.context.names)
        yield from (f"The code uses `{name}`, which is not in scope." for name in unbound)


def _lost_parameters(candidate: Candidate, job: Job) -> Iterator[str]:
    """A model that copies a function drops the options which no example uses."""
    for target in (each for each in job.targets if each.body and each.key in candidate.fillings):
        was, now = tree_of(target.body or ""), tree_of(candidate.code_for(target.key))
        lost = mentioned_names(was) - mentioned_names(now) if now.body else set()
        for name in (each.name for each in signature_of(target).parameters if each.name in lost):
            yield f"`{target.name}` no longer uses its parameter `{name}`."


def _decorators_in(cell: str) -> int:
    return sum(row.lstrip().startswith("@") for row in cell.split("\n"))


def _cell(
    result: Result, state: State, candidate: Candidate, found: Findings, examiner: Examiner | None
) -> str:
    target, skipped = state.job.template.first, None
    if found.rejected:
        candidate = state.job.original or candidate.without(candidate.template.keys)
    if result.tier == 5 and result.status == "UNVERIFIED" and not result.parts:
        skipped = Skipped(
            result.tier_reason,
            target.qualname or target.shown.rpartition("\n")[2].strip() + candidate.code,
            "Run it where it is used, and check the outcome.",
        )
    go_stale = (
        examiner and not examiner.runner.is_live and _asserts_go_stale(candidate, found, examiner)
    )
    return deliver(
        candidate,
        result.examples,
        partial=result.status == "PARTIAL",
        skipped=skipped,
        notes={key: INTEGRATION_NOTE for key in state.tiers if state.tier_of(key) == 4},
        fix=result.escalation.what_to_do if result.escalation else "",
        add_doctests=not state.job.settings.no_doctests,
        copy_asserts=not go_stale,
    )


def _with_diff(result: Result, state: State, chosen: Examined) -> Result:
    job = state.job
    if job.original is None:
        return result
    if job.correction:
        return replace(result, diff=unified_diff(job.original.cell, chosen.candidate.cell))
    unchanged = chosen.candidate == job.original and all(o.passed for o in chosen.findings.outcomes)
    if unchanged and result.status == "SUCCESS" and job.settings.repair:
        words = "It already passes its examples, so it is left alone."
        left = replace(result, completion=None, full_output=job.template.prompt, parts=())
        return replace(left, verdict=words, summary=words)
    return replace(result, diff=unified_diff(job.template.prompt, result.full_output))
