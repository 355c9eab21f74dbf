"""The verdict on a result cell that stands: its examples are run again, with no model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from doctest_complete.contract.judging.judge import judge_strictly
from doctest_complete.engine.gates import Gates
from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.corrections import as_python, documented, only_examples_differ
from doctest_complete.protocols.runner import Program, Runner, Trial
from doctest_complete.result import Check, Result
from doctest_complete.runner import open_runner
from doctest_complete.settings import Settings
from doctest_complete.source.syntax import parse
from doctest_complete.values import Example
from doctest_complete.words import counted


def recheck(shell: Any, cell: Cell, prompt: str, settings: Settings) -> Result:
    assert cell.tag is not None
    stored = cell.tag.stored()
    words = "Read it before you use it: none of its examples could be run."
    unproven = Result("UNVERIFIED", words, verdict=words, name=cell.tag.name, prompt=prompt)
    if cell.is_prompt:
        words = "Its drafts are in the result cell."
        return replace(unproven, status="NEEDS_INPUT", verdict=words, summary=words)
    known = None if cell.edited else stored
    if stored:
        kept = ("task_type", "prompt", "held_back", "unrun", "tier", "tier_reason")
        unproven = replace(unproven, **{name: getattr(stored, name) for name in kept})
    result = replace(known or unproven, full_output=cell.source)
    if known and (known.status != "SUCCESS" or known.task_type == "STEP"):
        return result
    gates = Gates(shell.user_ns, withholds=False)
    with open_runner(settings, shell.user_ns) as runner:
        checks = tuple(_checks(gates.watching(runner), cell, stored, settings.timeout))
    if known and not any(check.passed is False for check in checks):
        return result
    return gates.saved(_judged(replace(unproven, full_output=cell.source, examples=checks)))


def needs_new_code(cell: Cell, checked: Result) -> bool:
    """Whether the model's own code fails a corrected example, or uses a name that is gone."""
    assert cell.tag is not None
    failing = [check for check in checked.examples if check.passed is False]
    stored = cell.tag.stored()
    if cell.tag.filled or not failing:
        return False
    if cell.edited:
        return stored is not None and only_examples_differ(stored, cell.source)
    return any(check.fault and check.fault.error_type == "NameError" for check in failing)


def _judged(result: Result) -> Result:
    checks = result.examples
    failing = [check for check in checks if check.passed is False]
    passing = [check for check in checks if check.passed and check.want]
    yours = [check for check in passing if check.origin == "user"]
    if failing:
        words = f"Do not rely on it: the result cell now fails {counted(len(failing), 'example')}."
        result = replace(result, status="PARTIAL")
    elif yours and result.tier != 4:
        words = f"The result cell passes {counted(len(yours), 'example')} of yours."
        result = replace(result, status="SUCCESS", evidence="user", stop_reason="passed")
    elif passing:
        words = "The result cell passes its examples, which prove little: it may be wrong."
        result = replace(result, status="SUCCESS", evidence="weak", stop_reason="passed")
    else:
        return result
    passed = sum(bool(check.passed) for check in checks)
    result = replace(result, doctests_passing=passed, doctests_total=len(checks))
    return replace(result, verdict=words, summary=words)


def _checks(runner: Runner, cell: Cell, stored: Result | None, timeout: float) -> Iterator[Check]:
    """The examples of the targets, and of the classes that hold them."""
    assert cell.tag is not None
    source = as_python(cell.source)
    if parse(source) is None:
        yield Check("the result cell", "", "user", False, "It does not parse.", "SYNTAX")
    targets = [cell.tag.name, *(part.name for part in (stored.parts if stored else ()))]
    for name, (lines, examples) in documented(cell.source, stored).items():
        if examples and any(f"{target}.".startswith(f"{name}.") for target in targets):
            yield from _outcomes(examples, runner.run(Program(source, lines), examples, timeout))


def _outcomes(examples: tuple[Example, ...], trial: Trial) -> Iterator[Check]:
    """A failure that may be the copy's fault counts as not run."""
    refuted = [fault for fault in trial.skipped if fault.error_type == "AssertionError"]
    in_doubt = trial.uncopied or len(trial.skipped) > len(refuted)
    for example, outcome in zip(examples, trial.outcomes, strict=True):
        unsure = in_doubt or outcome.doubt or outcome.masked or outcome.halt == "blocked"
        passed_or_sure = outcome.passed or not unsure
        yield judge_strictly(example, outcome) if passed_or_sure else Check.of(example)
    for fault in () if in_doubt else refuted:
        line = fault.failing_line_code.strip()
        yield Check(line, "", "user", False, "AssertionError", "WRONG_VALUE", form="statement")
