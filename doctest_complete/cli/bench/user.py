"""A simulated user who knows what the reference gives.

This is the only way by which anything from a hidden test or a reference reaches the engine.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

from doctest_complete.claims.trees import nodes_in
from doctest_complete.cli.bench.grading import time_limit
from doctest_complete.cli.bench.problems import Problem
from doctest_complete.holes.delivery import with_examples
from doctest_complete.holes.target import Target
from doctest_complete.source.syntax import parse_expression
from doctest_complete.values import Example
from doctest_complete.values.attempts import Question
from doctest_complete.values.trials import Program, Runner


def first_example(problem: Problem, grader: Runner) -> Example | None:
    """The task's first test as a doctest, with the reference's real output."""
    call = first_call(problem.test or "", problem.entry_point)
    output = _reference_output(problem, [call], grader) if call else None
    if output is None:
        return None
    return Example(call, output) if output else Example(f"{call} is None", "True")


def prompt_with(target: Target, example: Example, as_assert: bool) -> str:
    """The target's prompt with the example in its docstring, or asserted below it."""
    if as_assert and parse_expression(example.want):
        is_claim = example.source.endswith(" is None")
        claim = example.source if is_claim else f"{example.source} == {example.want}"
        return f"{target.prompt.rstrip()}\n\n\nassert {claim}\n"
    return with_examples(target, [example])


def answer(problem: Problem, question: Question, grader: Runner) -> str | None:
    """What the user types, or None where they decline."""
    if not question.call or problem.test is None:
        return None
    output = _reference_output(problem, [*question.setup, question.call], grader)
    return "None" if output == "" else output


def first_call(test: str, entry_point: str) -> str:
    r"""The call of the function under test in the first assertion that has one.

    >>> first_call("def check(candidate):\n    assert set(candidate([1], 2)) == {3}", "f")
    'f([1], 2)'
    """
    if not entry_point:
        return ""
    tree = ast.parse(test)
    checks = (node for node in nodes_in(tree, ast.FunctionDef) if node.name == "check")
    aliases = {"candidate", *(given.arg for check in checks for given in check.args.args[:1])}
    for name in nodes_in(tree, ast.Name):
        if name.id in aliases:
            name.id = entry_point
    assertions = sorted(nodes_in(tree, ast.Assert), key=lambda node: node.lineno)
    calls = (call for each in assertions for call in nodes_in(each.test, ast.Call))
    return next((ast.unparse(call) for call in calls if ast.unparse(call.func) == entry_point), "")


def _reference_output(problem: Problem, statements: Sequence[str], grader: Runner) -> str | None:
    """What the last statement shows. None if any fails, or nobody could type the output."""
    program = Program(problem.task.prompt + problem.references[0] + "\n")
    trial = grader.run(program, tuple(map(Example, statements)), time_limit(problem))
    if any(outcome.fault or outcome.halt for outcome in trial.outcomes):
        return None
    last = trial.outcomes[-1]
    return None if last.shows_address else last.got.rstrip("\n")
