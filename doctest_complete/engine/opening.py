"""Decide what kind of work a task is, and begin it."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from doctest_complete.engine import conclusion, steps
from doctest_complete.engine.asking import GREEDY, SAMPLING
from doctest_complete.engine.job import Job, locate, prepare
from doctest_complete.engine.named import Naming
from doctest_complete.engine.play import CodeSubject
from doctest_complete.engine.proposal import Proposal
from doctest_complete.engine.recall import recalled
from doctest_complete.engine.subject import Subject
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.template import Template, has_holes, refuse_if_silent
from doctest_complete.judge.result import Result
from doctest_complete.prompts.function import header_request
from doctest_complete.prompts.reply import read_header
from doctest_complete.values import Task
from doctest_complete.values.attempts import Question
from doctest_complete.values.events import Step
from doctest_complete.values.settings import Settings

NO_HEADER = (
    "What does it take and return? Write the def line, with your words as its docstring. "
    "For statements and no function, add --task step."
)


def begin(task: Task, tools: Tools) -> Subject | Result:
    """What the loop is to work on, or the result where no code is to be written."""
    tools.emit(Step("classify"))
    naming = Naming.of(task, tools.settings, tools.namespace or {})
    asked, settings = (naming.task, naming.settings) if naming else (task, tools.settings)
    if settings.explain and not settings.contract:
        from doctest_complete.engine.explaining import Explaining

        is_private = bool(naming and naming.has_other_cell and tools.gates.withholds)
        return Explaining(asked, settings, tools, may_ask=not is_private).result()
    if naming:
        return _code(asked, settings, tools, words=task.prompt)
    step = steps.subject_of(task, tools)
    if step is None:
        return _code(task, tools.settings, tools)
    return _code(task, tools.settings, tools, reply) if (reply := step.opening()) else step


def reopen(task: Task, result: Result, tools: Tools) -> Subject | None:
    """The work behind a result that another session gave, if it has code that could change."""
    settings = tools.settings
    if result.explanation:
        return None
    if result.task_type == "STEP":
        return steps.subject_behind(result, tools)
    if result.unrun and (naming := Naming.of(task, settings, tools.namespace or {})):
        return _known(naming.task, naming.settings, result, tools, words=task.prompt)
    if not result.settings:  # Format version 1 has none, and a diff only from --repair.
        settings = replace(settings, repair=bool(result.diff) or settings.repair)
    elif result.diff and not (settings.repair or settings.hint or has_holes(task.prompt)):
        settings = replace(settings, contract=True)
    if result.task_type == "LINE" and not result.unrun:
        settings = replace(settings, task="line")
    return _known(task, settings, result, tools)


def _code(
    task: Task, settings: Settings, tools: Tools, reply: str = "", *, words: str = ""
) -> Subject | Result:
    """The work on a cell's holes. `reply` is a function that the model has written for it."""
    template = locate(task, settings)
    is_words = template is None
    if template and not settings.hint:
        refuse_if_silent(template)
    may_recall = settings == tools.settings and not (settings.fresh or settings.contract)
    if may_recall and (found := recalled(task, template, tools)):
        job, result = found
        unrun = _is_taken(job, tools) if is_words else result.unrun
        return CodeSubject(tools, replace(job, words=words), cached=replace(result, unrun=unrun))
    if template is None and (template := _proposed(task.prompt, tools, reply)) is None:
        blank = conclusion.blank(task.prompt, task.task_id)
        why = "The model proposed no usable signature."
        return conclusion.needs_input(blank, why, Question(NO_HEADER))
    job = prepare(task, template, settings, tools)
    job = replace(job, unrun=is_words and _is_taken(job, tools), words=words)
    if job.runs and not settings.contract:
        tools.runner.warm(job.sources)
    return CodeSubject(tools, job, reply=reply) if reply and is_words else _subject(job, tools)


def _subject(job: Job, tools: Tools) -> Subject:
    return (Proposal if job.settings.contract and job.original else CodeSubject)(tools, job)


def _is_taken(job: Job, tools: Tools) -> bool:
    """Whether the name that the model chose is already the notebook's."""
    return job.template.first.name in (tools.namespace or {})


def _known(
    task: Task, settings: Settings, result: Result, tools: Tools, words: str = ""
) -> Subject | None:
    if (template := locate(task, settings)) is None:
        return None
    job = replace(prepare(task, template, settings, tools), unrun=result.unrun, words=words)
    return _subject(job, tools)


def _proposed(words: str, tools: Tools, first: str) -> Template | None:
    """The hole in a header that the model proposes for plain words, or has in a `first` reply."""
    tools.emit(Step("classify", "Proposing a signature"))
    request = header_request(words, tools.settings.guidance, tools.model.continues)
    later = (tools.asker.ask(request, 1, each, patient=True) for each in (GREEDY, SAMPLING))
    for reply in chain([first], chain.from_iterable(later)):
        header = read_header(reply, words)
        if header and (template := locate(Task(header), replace(tools.settings, task=None))):
            return template
    return None
