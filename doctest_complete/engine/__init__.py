"""The engine: it is handed a model, a runner and an event callback, and gives a `Result`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doctest_complete.dialogue.prompts import header_request
from doctest_complete.dialogue.reply import read_header
from doctest_complete.engine.asking import SAMPLING, Asker
from doctest_complete.engine.completion import Completion
from doctest_complete.engine.finishing import interrupted, needs_input
from doctest_complete.engine.job import Job, locate, prepare
from doctest_complete.events import Emit, Step
from doctest_complete.protocols.model import Model
from doctest_complete.protocols.runner import Runner
from doctest_complete.result import Result
from doctest_complete.settings import Settings
from doctest_complete.target.target import Target
from doctest_complete.values import Task

NO_HEADER = "What does it take and return? Write the def line, with your words as its docstring."


def run(
    task: Task,
    settings: Settings,
    model: Model,
    runner: Runner,
    namespace: Mapping[str, Any] | None,
    emit: Emit,
    earlier: Result | None = None,
) -> tuple[Result, Job | None]:
    """The task's result, and the job behind it if a target was found.

    An interrupt gives the best attempt so far, as a result like any other.
    """
    job = None
    asker = Asker(model, namespace, settings.seed, emit)
    blank = Result("PARTIAL", "", task.task_id, prompt=task.prompt, full_output=task.prompt)
    try:
        if target := locate(task, settings) or _proposed(task.prompt, settings, asker, emit):
            job = prepare(task, target, settings, model, namespace)
            if job.strategy.runs and not settings.contract:
                runner.warm(f"{job.context.preamble}\n{target.skeleton}")
            result = Completion(job, asker, runner, emit).run(earlier)
        else:
            result = needs_input(blank, "The model proposed no usable signature.", NO_HEADER)
    except KeyboardInterrupt:
        result = interrupted(blank)
    tokens = sum(sent.prompt_tokens + sent.completion_tokens for sent in asker.exchanges)
    return replace(result, requests=tuple(asker.exchanges), tokens=tokens, model=model.name), job


def _proposed(words: str, settings: Settings, asker: Asker, emit: Emit) -> Target | None:
    """The target in a header that the model proposes for plain words."""
    emit(Step("classify", "Proposing a signature"))
    request = header_request(words, settings.guidance, asker.model.continues)
    for temperature in (0.0, SAMPLING):
        header = read_header(asker.ask(request, 1, temperature)[0], words)
        if header and (target := locate(Task(header), replace(settings, task=None))):
            return target
    return None
