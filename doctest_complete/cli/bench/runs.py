"""Put tasks to the engine, and grade what comes back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from doctest_complete.cli.bench import grading, user
from doctest_complete.cli.bench.generations import Cost, StoredModel
from doctest_complete.cli.bench.problems import Problem
from doctest_complete.cli.bench.rows import FIXED, Graded, Row, Run, Setup
from doctest_complete.engine import api
from doctest_complete.engine.session import Session
from doctest_complete.holes.template import Template, read_template
from doctest_complete.judge.result import Result
from doctest_complete.prompts.reply import candidate_of
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.model import Model
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Runner

#: The simulated user answers this many questions about one task, at most.
QUESTIONS = 2


def run_all(
    problems: Sequence[Problem],
    setups: Sequence[Setup],
    model: Model,
    folder: Path,
    *,
    rescore: bool = False,
    tell: Callable[[str], None],
) -> None:
    """Add the rows that the folder lacks.

    The setups take turns on each task, so that a run that is cut short still has its baseline,
    and a server that caches prompts is as warm as it would be for a user.
    """
    stored = StoredModel(model, folder, setups[0].config["base_url"])
    runs = [(setup, Run(folder, setup.config)) for setup in setups]
    keys = {problem.key for problem in problems}
    for _, run in runs:
        if rescore:
            run.forget(keys)
        else:
            _require_same_model(run, model.name)
    for number, problem in enumerate(problems, 1):
        for setup, run in runs:
            if problem.key not in run.rows:
                row = run_task(problem, setup, stored)
                run.add(row)
                tell(f"{number}/{len(problems)} {setup.settings.strategy} {_describe(row)}")


def _require_same_model(run: Run, name: str) -> None:
    """One setting can mean another model later: `local` is the best one that could be fetched."""
    if others := {row.first.result.model for row in run.rows.values()} - {name, ""}:
        raise InputError(
            f"The run {run.name} was made by {min(others)}, but the model is now {name}. "
            "Choose another --output, or replace all its rows with --rescore."
        )


def run_task(problem: Problem, setup: Setup, model: StoredModel) -> Row:
    """All the work on one task. An interrupt raises, so that half a try never becomes a row."""
    settings = replace(setup.settings, **FIXED)
    if problem.test is not None:
        settings = replace(settings, task=problem.kind)
    template = _template(problem.task, settings)
    task = problem.task
    if setup.give_example and template:
        with grading.open_grader(settings) as grader:
            if example := user.first_example(problem, grader):
                task = replace(
                    task, prompt=user.prompt_with(template.first, example, setup.as_assert)
                )

    session = api.open_session(task, settings, model=model)
    results = _results(session, task)
    with model.metered() as early_cost:
        early = next(results)
    with model.metered(early_cost) as cost:
        result = [early, *results][-1]
    # Opened only now, so that its start does not compete with the work that is timed.
    with grading.open_grader(settings) as grader:
        grade = _grader_of(problem, template, grader)
        row = Row(problem.key, task.task_id, grade(result, cost), None, task != problem.task)
        if early.comparing:
            row = replace(row, early=grade(early, early_cost))
        for _ in range(QUESTIONS if setup.answer_questions else 0):
            expected = user.answer(problem, result.question, grader) if result.question else None
            if expected is None or not _is_taken(session, expected):
                break
            with model.metered(cost) as cost:
                *_, result = _results(session, task)
            row = replace(row, answered=grade(result, cost))
    return row


def _template(task: Task, settings: Settings) -> Template | None:
    try:
        return read_template(task, task_flag=settings.task)
    except InputError:
        return None  # The engine will refuse it too, and its row will say why.


def _results(session: Session, task: Task) -> Iterator[Result]:
    try:
        for result in session.results():
            if result.stop_reason == "interrupted":
                raise KeyboardInterrupt
            yield result
    except InputError as error:
        yield Result("ERROR", str(error), task_id=task.task_id, prompt=task.prompt)


def _is_taken(session: Session, expected: str) -> bool:
    """An answer that the product refuses counts as not given."""
    try:
        session.answer(expected)
    except InputError:
        return False
    return True


def _grader_of(
    problem: Problem, template: Template | None, grader: Runner
) -> Callable[[Result, Cost], Graded]:
    """Grades results of one problem, and tests no completion twice."""

    @cache
    def right(completion: str | None) -> bool:
        return grading.is_right(problem, completion, grader)

    def grade(result: Result, cost: Cost) -> Graded:
        candidates = {
            attempt.code: right(candidate_of(attempt, template).completion)
            for attempt in result.attempts
            if template and attempt.code
        }
        similarity = None
        if problem.test is None:
            similarity = grading.edit_similarity(result.completion or "", problem.references[0])
        # What was given may stand after the code, so that is placed in the task's own prompt.
        is_placed = template and result.code and result.completion
        is_right = candidates[result.code or ""] if is_placed else right(result.completion)
        return Graded(result, is_right, cost, candidates, similarity)

    return grade


def _describe(row: Row) -> str:
    steps = [
        f"{'right' if step.right else 'wrong'} "
        f"({step.result.status}, {step.result.evidence}, {step.cost.seconds:.1f} s)"
        for step in (row.first, row.answered)
        if step
    ]
    return f"{row.task_id or row.key[:8]}: {', after the answer '.join(steps)}"
