"""The verdict on a result cell that stands: its examples are run again, with no model."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from doctest_complete.claims.judging.judge import judge_strictly
from doctest_complete.judge.gates import Gates
from doctest_complete.judge.result import Result
from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.corrections import as_python, documented, only_examples_differ
from doctest_complete.runner import open_runner
from doctest_complete.source.syntax import parse
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Outcome, Program, Runner, Span
from doctest_complete.values.words import counted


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
        unproven = replace(unproven, prompt=stored.prompt or prompt)
        kept = ("task_type", "held_back", "unrun", "tier", "tier_reason")
        unproven = replace(unproven, **{name: getattr(stored, name) for name in kept})
    result = replace(known or unproven, full_output=cell.source, prompt=unproven.prompt)
    if known and (known.status != "SUCCESS" or known.task_type == "STEP"):
        return result
    gates = Gates(shell.user_ns, withholds=False)
    with open_runner(settings, shell.user_ns) as runner:
        checks, blocked = _tried(gates.watching(runner), cell, stored, settings.timeout)
    held_back = tuple(dict.fromkeys([*result.held_back, *blocked]))
    if known and not any(check.passed is False for check in checks):
        return replace(result, held_back=held_back)
    result = replace(unproven, full_output=cell.source, examples=checks, held_back=held_back)
    return gates.saved(_judged(result))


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


def _tried(
    runner: Runner, cell: Cell, stored: Result | None, timeout: float
) -> tuple[tuple[Check, ...], list[str]]:
    """How the targets do on their examples, and the cell's statements that a guard blocks."""
    assert cell.tag is not None
    source = as_python(cell.source)
    tree = parse(source)
    if tree is None:
        return (Check("the result cell", "", "user", False, "It does not parse.", "SYNTAX"),), []
    statements = {
        line: ast.get_source_segment(source, each) or ""
        for each in tree.body
        for line in range(each.lineno, (each.end_lineno or each.lineno) + 1)
    }
    targets = [cell.tag.name, *(part.name for part in (stored.parts if stored else ()))]
    checks: list[Check] = []
    stumbles: dict[str, Outcome] = {}
    for name, (lines, examples) in documented(cell.source, stored).items():
        # A method's class may hold the examples.
        if any(f"{target}.".startswith(f"{name}.") for target in targets):
            trial = runner.run(Program(source, (Span(name, *lines),)), examples, timeout)
            stumbles |= {statements.get(each.line, ""): each.outcome for each in trial.stumbles}
            # What a failure may owe to the copy, or to a statement that did not run, is no fault.
            sure = not trial.uncopied and all(_is_sure(*each) for each in stumbles.items())
            raised = [(Example(text, form="call"), each) for text, each in stumbles.items()]
            for example, outcome in zip(examples, trial.outcomes, strict=True):
                counts = outcome.passed or (sure and _is_sure(example.source, outcome))
                checks.append(judge_strictly(example, outcome) if counts else Check.of(example))
            found = [judge_strictly(*each) for each in raised if sure]
            checks += [check for check in found if check not in checks]
    return tuple(checks), [text for text, each in stumbles.items() if each.halt == "blocked"]


def _is_sure(source: str, outcome: Outcome) -> bool:
    """Whether it would have failed in the kernel too."""
    halted = outcome.halt in ("blocked", "timeout", "not run")
    return not (halted or outcome.doubt or outcome.masked or "get_ipython()" in source)
