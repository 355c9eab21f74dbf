"""Check a slots file's bodies on all that their slot asks: no model, no mending, strictly."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.stated import checks_of, examples_of
from doctest_complete.engine.together import combined
from doctest_complete.holes import placement
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.delivery import deliver
from doctest_complete.holes.find import Part, find_target
from doctest_complete.holes.parts import Parts, function_in
from doctest_complete.holes.target import Target
from doctest_complete.judge.audit.audit import discreet_runner
from doctest_complete.judge.result import Result
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import with_lf
from doctest_complete.source.syntax import compile_error, definitions
from doctest_complete.values import Task
from doctest_complete.values.attempts import Check
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Runner, Trial

Checker = Callable[[Target, str], Result]


def check_bodies(
    prompt: str, bodies: Sequence[str], settings: Settings, namespace: Mapping[str, Any]
) -> Result:
    """One body for each of the prompt's targets. `PARTIAL` if one fails, with the reasons."""
    texts = [with_lf(body).strip("\n") for body in bodies]
    try:
        with discreet_runner(settings, namespace) as runner:
            check = partial(_checked, runner=runner, names=namespace, timeout=settings.timeout)
            if len(texts) > 1 and (cell := Parts.of(Task(prompt))):
                return _several(cell, texts, check)
            target = find_target(Task(prompt), task_flag=settings.task, repair=settings.repair)
            if target is None:
                return _for_words(prompt, dedent_code(texts[0]), check)
            return check(target, texts[0] if target.task_type == "LINE" else _body(texts[0]))
    except InputError as error:
        return Result("PARTIAL", str(error))


def _several(cell: Parts, texts: Sequence[str], check: Checker) -> Result:
    """Each part is judged with the bodies of all the others in place."""
    codes = dict(zip(cell.names, map(_body, texts), strict=True))

    def target(number: int, others: Mapping[int, str]) -> Target:
        found = find_target(Part(cell.text({**others, number: cell.stub(number)}), number=number))
        assert found, "A part is a function."
        return replace(found, unfinished=())

    filled = {}
    for number, code in codes.items():
        alone = target(number, {})
        _require_fit(alone, code)
        filled[number] = function_in(deliver(alone, code, [*map(Check.of, alone.examples)]), number)
    parts = {number: check(target(number, filled), code) for number, code in codes.items()}
    if failed := [
        f"In {part.name}: {part.summary}" for part in parts.values() if part.status == "PARTIAL"
    ]:
        return Result("PARTIAL", " ".join(failed))
    whole = cell.as_delivered({n: function_in(part.full_output, n) for n, part in parts.items()})
    return combined(list(parts.values()), cell.prompt.original, whole, ())


def _for_words(words: str, text: str, check: Checker) -> Result:
    """Plain words have no header to put a body under, so the slots file gives all of the code."""
    if compile_error(without_magics(text)):
        raise InputError("A slot in plain words takes one whole function, or a step's statements.")
    if not any(definitions(tree_of(text))):
        said = "The given statements have no doctests to run."
        return Result(
            "UNVERIFIED", said, task_type="STEP", completion=text, full_output=text, prompt=words
        )
    target = find_target(Task(text), finished=True)
    if target is None or target.body is None:
        raise InputError("A slot in plain words takes one whole function, with its body.")
    return check(target, target.body)


def _checked(
    target: Target, code: str, runner: Runner, names: Collection[str], timeout: float
) -> Result:
    _require_fit(target, code)
    examples = examples_of(target, names)
    trial = runner.run(placement.program(target, code), examples, timeout)
    # A statement that only calls the target is run in the kernel next, where no guard stops it.
    checks = tuple(
        check
        for check in checks_of(examples, trial.outcomes)
        if check.passed is not None or check.form not in ("call", "promise")
    )
    if reasons := _failures(checks, trial):
        return Result("PARTIAL", " ".join(reasons), name=target.qualname)
    proves = any(check.form not in ("call", "promise") for check in checks)
    return Result(
        "SUCCESS" if proves else "UNVERIFIED",
        "The given body passes its examples." if proves else "The slot has no doctests to run.",
        task_type=target.task_type,
        evidence="user" if proves else "none",
        stop_reason="passed" if proves else "untestable",
        doctests_passing=len(checks),
        doctests_total=len(checks),
        completion=placement.completion_for(target, code),
        full_output=deliver(target, code, checks, add_doctests=False),
        name=target.qualname,
        prompt=target.prompt,
        examples=checks,
    )


def _body(text: str) -> str:
    return dedent_code(text).strip("\n")


def _failures(checks: Sequence[Check], trial: Trial) -> list[str]:
    """A solution sheet is a checked one, so an example that could not run is no pass."""
    if all(check.passed for check in checks):
        return []
    reasons = [diagnose(check) for check in checks if check.passed is False]
    way_out = "--isolation kernel runs the doctests on the live objects, with no guards."
    if trial.uncopied:
        names = ", ".join(f"`{name}`" for name, _ in trial.uncopied)
        reasons.append(f"{names} cannot be copied for a trial; {way_out}")
    elif not reasons:
        blocked = next(check for check in checks if not check.passed)
        reasons.append(f"A guard stopped `{blocked.source}`; {way_out}")
    return reasons


def _require_fit(target: Target, code: str) -> None:
    if fault := placement.problem(target, code):
        line = f" in `{fault.failing_line_code.strip()}`" if fault.failing_line_code.strip() else ""
        raise InputError(f"{fault.brief}{line}.")
