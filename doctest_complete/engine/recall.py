"""Store a good result, and give it again while it still holds."""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.engine import cache
from doctest_complete.engine.job import Job, locate, prepare
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.scope import unbound_names
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template
from doctest_complete.judge.callers import broken_callers
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.reporting import WARNS, judged_cell
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support, worst
from doctest_complete.prompts.reply import candidate_of
from doctest_complete.values import Example, Task
from doctest_complete.values.files import digest

#: With more time, or no error, the same request might have had a better result.
_CUT_SHORT = ("interrupted", "budget", "error")


def remember(result: Result, job: Job, tools: Tools) -> None:
    """Not one that depends on a table's data or has a better rival, nor a hint's solution."""
    if (
        result.task_type == "STEP"
        or job.tables
        or job.settings.explain
        or result.better
        or tools.gates.holds_credential(job.task.prompt)
    ):
        return
    if result.status == "SUCCESS" and result.completion and result.stop_reason not in _CUT_SHORT:
        stored = tools.gates.saved(result)
        cache.Entry(job.task, job.settings, tools.model.name).write(stored, _context(job))


def recalled(task: Task, template: Template | None, tools: Tools) -> tuple[Job, Result] | None:
    """The stored result, if its context is the same and its examples still pass."""
    settings = tools.settings
    entry = cache.Entry(task, settings, tools.model.name).read()
    if entry is None:
        return None
    result, context = entry
    # For plain words, the target is the header that the model proposed.
    template = template or locate(Task(result.prompt), replace(settings, task=None))
    chosen = next((attempt for attempt in result.attempts if attempt.chosen), None)
    if template is None or chosen is None or result.stop_reason in _CUT_SHORT:
        return None
    job, candidate = prepare(task, template, settings, tools), candidate_of(chosen, template)
    if job.tables or context not in (None, _context(job)):
        return None
    if not task.record_type and unbound_names(candidate, job.context.names):
        return None
    examiner = Examiner(tools.runner, settings.timeout, job.modules)
    found = examiner.examine(candidate, _as_delivered(job, result))
    passing = {(check.source, check.want) for check in found.checks if check.passed}
    holds = all((check.source, check.want) in passing for check in result.examples if check.passed)
    is_agreed = result.evidence == "agreed" and job.trusts_agreement
    base = replace(result, warnings=tuple(w for w in result.warnings if not w.startswith(WARNS)))
    now = judged_cell(base, candidate, found, Support(result.tier, is_agreed=is_agreed))
    if (
        not holds
        or now.status != "SUCCESS"
        or broken_callers(candidate, job.callers, examiner, task.earlier_verdict)
    ):
        return None
    # What the comparison said of it still holds, unless the verdict has fallen.
    hit = replace(worst([result, now]), warnings=now.warnings, held_back=now.held_back)
    return job, replace(hit, task_id=task.task_id, cached=True)


def part_for(result: Result, target: Target) -> Result:
    return next((part for part in result.parts if part.name == target.qualname), result)


def added_to(result: Result, target: Target) -> list[Example]:
    """The examples that the model gave a target, beyond those in its prompt."""
    return [
        each for each in _stored(result, target)[len(target.examples) :] if each.origin != "user"
    ]


def _stored(result: Result, target: Target) -> list[Example]:
    checks = (c for c in part_for(result, target).examples if c.holes in ((), (target.key,)))
    return [Example(check.source, check.want, check.origin, scope=target.key) for check in checks]


def _as_delivered(job: Job, result: Result) -> Contract:
    """The model's examples as they were delivered, and the user's as they were written."""
    contract, delivered = job.contract, dict[Example, Example]()
    for target in job.targets:
        own = contract.within(target.key)[: len(target.examples)]
        delivered.update(zip(own, _stored(result, target), strict=False))
    given = (
        e if e.origin == "user" or e.pinned else delivered.get(e, e) for e in contract.examples
    )
    added = (example for target in job.targets for example in added_to(result, target))
    return replace(contract, examples=(*given, *added))


def _context(job: Job) -> str:
    """What the model was told of the notebook, and what the cell takes from there."""
    return digest("\n".join([job.context.notes, *job.context.inputs]))
