"""Store a good result, and give it again while it still holds."""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.claims.contract import from_prompt
from doctest_complete.engine import cache
from doctest_complete.engine.job import Job, locate, prepare
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.scope import unbound_names
from doctest_complete.holes.target import Target
from doctest_complete.judge.result import Result
from doctest_complete.judge.tester import Tester
from doctest_complete.values import Example, Task


def remember(result: Result, job: Job, tools: Tools) -> None:
    if tools.gates.holds_credential(job.task.prompt):
        return
    if result.status == "SUCCESS" and result.completion and result.stop_reason != "interrupted":
        # The candidates behind a better one are not stored with their trials.
        stored = tools.gates.saved(replace(result, better=None))
        cache.Entry(job.task, job.settings, tools.model.name).write(stored, _context(job))


def recalled(task: Task, target: Target | None, tools: Tools) -> tuple[Job, Result] | None:
    """The stored result, if its context is the same and its examples still pass."""
    settings = tools.settings
    entry = cache.Entry(task, settings, tools.model.name).read()
    if entry is None:
        return None
    result, context = entry
    # For plain words, the target is the header that the model proposed.
    target = target or locate(Task(result.prompt), replace(settings, task=None))
    if target is None or result.code is None:
        return None
    job = prepare(task, target, settings, tools.model, tools.namespace)
    if context != _context(job):
        return None
    if not task.record_type and unbound_names(target, result.code, job.context.names):
        return None
    contract = from_prompt(job)
    stored = [Example(c.source, c.want, c.origin) for c in result.examples]
    if len(stored) < contract.given:
        return None
    # The model's examples are tried as they were delivered, and the user's as they were written.
    pairs = zip(contract.examples, stored, strict=False)
    given = (old if old.origin == "user" or old.pinned else new for old, new in pairs)
    contract = replace(contract, examples=(*given, *stored[contract.given :]))
    found = Tester(target, tools.runner, settings.timeout, job.modules).run(result.code, contract)
    checks = zip(found.checks, result.examples, strict=False)
    holds = all(now.passed and now.want == then.want for now, then in checks if then.passed)
    if not (holds and found.sound) or found.obstacle:
        return None
    return job, replace(result, task_id=task.task_id, cached=True, held_back=found.held_back)


def _context(job: Job) -> str:
    return cache.digest(job.context.preamble)
