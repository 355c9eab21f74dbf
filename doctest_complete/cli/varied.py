"""Inputs like those of a sheet's tests, on which an answer is compared with the solution."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from doctest_complete.claims.inputs import is_edge
from doctest_complete.claims.stated import as_doctest, tests_of
from doctest_complete.claims.trees import arguments_of, nodes_in
from doctest_complete.cli.marking import Mark, Marking
from doctest_complete.cli.ties import tied_columns
from doctest_complete.judge.audit.mutants import evenly
from doctest_complete.judge.audit.probes import probes
from doctest_complete.judge.audit.rig import Script, script_in
from doctest_complete.runner.asserts import calling
from doctest_complete.runner.canonical import without_printed
from doctest_complete.runner.options import reseed
from doctest_complete.runner.tracing import recording
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.syntax import Function, as_module, is_literal, parse_expression
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome, Program, Runner, report
from doctest_complete.values.words import mentions

MOST_INPUTS = 16
#: Of the calls that tests are seen to make, so many are varied.
_RECORDED = 4
_TOLERANCE = 0.05
_OF_DATA = {"np", "pd", "torch"}

#: Scripts, each with what the teacher's solution gives.
Solved = dict[Script, tuple[Outcome, ...]]


class Varied:
    """A doctest or a plain assert says what it asks of a call, and the same is asked of others.

    Of any other test only its calls are known. It may allow for rounding or for another order,
    and so do we.
    """

    def __init__(
        self,
        name: str,
        docstrings: Iterable[str],
        solution: Marking,
        runner: Runner,
        seconds: float,
    ) -> None:
        self._seconds, module = seconds, solution.module
        self._is_silent = "print" not in mentioned_names(as_module(*solution.subjects.values()))
        given = list(filter(None, map(script_in, docstrings)))
        asserts = nodes_in(tree_of(module.source), ast.Assert)
        given += [(e,) for each in asserts if (e := _example(each)) and mentions(e.source, name)]
        usual, recorded = _varied(name, given, solution), []
        if not usual:
            recorded = self._calls_made(solution.subjects[name], module, runner)
        inputs = evenly(usual or _varied(name, recorded, solution), MOST_INPUTS)
        self._tied = {at for each in (*given, *recorded) for at in tied_columns(each)}
        self._inputs = self._solved(inputs, module, runner)
        self._recorded, self._is_rough = self._solved(recorded, module, runner), not usual

    def compared(self, row: Mark, answer: Program, runner: Runner) -> Mark:
        """The row of an answer that passes the tests, with how it does on the varied inputs.

        The tests may allow several answers where they have passed another value than the
        solution's, or where only a few inputs differ, as ties would.
        """
        theirs = self._run(list(self._inputs), answer, runner)
        found = self._differences(self._inputs, theirs)
        row, same = replace(row, inputs=(found.count(""), len(found))), found.count("")
        if not any(found):
            return row if found else replace(row, note=row.note or "no input could be varied")
        tried = zip(found, self._inputs, theirs, strict=True)
        plain = [note for note, script, got in tried if note and not self._is_open(script, got)]
        note = min(plain or filter(None, found), key=len)
        if not plain:
            return replace(row, note=f"no test has such a tie: {note}")
        if self._is_rough and (2 * same >= len(found) or self._differs_on_tests(answer, runner)):
            return replace(row, note=f"the tests may allow this: {note}")
        return replace(row, status="DIFFERS", note=note)

    def _is_open(self, script: Script, got: Sequence[Outcome]) -> bool:
        """Whether it differs only in its order, on a tie of a kind that no test has."""
        is_reordered = list(map(_contents, got)) == list(map(_contents, self._inputs[script]))
        return is_reordered and not self._tied.issuperset(tied_columns(script))

    def _differs_on_tests(self, answer: Program, runner: Runner) -> bool:
        theirs = self._run(list(self._recorded), answer, runner)
        return any(self._differences(self._recorded, theirs))

    def _differences(self, solved: Solved, theirs: Sequence[Sequence[Outcome]]) -> list[str]:
        return [
            next(filter(None, map(self._difference, script, got, wanted)), "")
            for (script, wanted), got in zip(solved.items(), theirs, strict=True)
        ]

    def _difference(self, example: Example, got: Outcome, wanted: Outcome) -> str:
        if self._is_silent and not wanted.canonical.startswith("prints"):
            got = replace(got, canonical=without_printed(got.canonical))  # It may be debugging.
        is_alike = _is_alike(got, wanted) or (self._is_rough and _is_roughly_alike(got, wanted))
        if got.halt == "not run" or (is_alike and not (got.halt or got.fault)):
            return ""
        did = f"raised {got.fault.brief}" if got.fault else f"gave {got.got or None}"
        return f"{example.source} {did}, and the solution gives {wanted.got or None}"

    def _solved(self, scripts: Sequence[Script], solution: Program, runner: Runner) -> Solved:
        """Those on which the solution gives a value. If it varies, any could agree by luck."""
        first, again = (self._run(scripts, solution, runner) for _ in range(2))
        if not all(map(_is_alike, chain(*first), chain(*again))):
            return {}
        return {
            script: outcomes
            for script, outcomes in zip(scripts, first, strict=True)
            if not any(each.fault or each.halt or each.shows_address for each in outcomes)
            if not any("float('nan')" in each.canonical for each in outcomes)
        }

    def _run(
        self, scripts: Sequence[Script], module: Program, runner: Runner
    ) -> list[tuple[Outcome, ...]]:
        if not scripts:
            return []
        examples = (replace(e, scope=str(at)) for at, script in enumerate(scripts) for e in script)
        trial = runner.run(module, (report(reseed), *examples), self._seconds)
        outcomes = iter(trial.outcomes[1:])
        return [tuple(islice(outcomes, len(script))) for script in scripts]

    def _calls_made(self, subject: ast.stmt, module: Program, runner: Runner) -> list[Script]:
        """The calls of a function that the tests make, where the arguments can be written out."""
        if not isinstance(subject, Function):
            return []
        name, rows, end = subject.name, module.source.split("\n"), subject.end_lineno
        watching = f"{name} = {ast.unparse(calling(recording, ast.Name(name)))}"
        watched = replace(module, source="\n".join([*rows[:end], watching, *rows[end:]]))
        tests = (each for each in tests_of(module.source) if each.form == "test")
        reading = report(partial(eval, f"{name}.calls"))
        calls = runner.run(watched, (*tests, reading), self._seconds).outcomes[-1].value
        written = [call for call in calls or () if _is_plain(parse_expression(call))]
        spelt = (
            ast.unparse(c) for c in nodes_in(tree_of(module.source), ast.Call) if _has_data(c, name)
        )
        return [(Example(call),) for call in evenly(written or [*dict.fromkeys(spelt)], _RECORDED)]


def _varied(name: str, scripts: Sequence[Script], solution: Marking) -> list[Script]:
    sites = (site for site in solution.sites(name) if not _is_private(site.name))
    found = dict.fromkeys(probe for site in sites for probe in probes(site, scripts, whole=True))
    return [s for s in found if not any(is_edge(e.source) for e in s if e.origin == "observed")]


def _example(claim: ast.Assert) -> Example | None:
    """One that asks only whether a call is true asks no more of other inputs."""
    match claim.test:
        case (ast.Call() as call) | ast.UnaryOp(ast.Not(), ast.Call() as call):
            return Example(f"bool({ast.unparse(call)})") if _is_plain(call) else None
    return as_doctest(ast.unparse(claim))


def _is_plain(call: ast.expr | None) -> bool:
    return isinstance(call, ast.Call) and all(map(is_literal, arguments_of(call)))


def _has_data(call: ast.Call, name: str) -> bool:
    """Whether it calls `name` on an array or a table that it spells out, as no `repr` does."""
    arguments = ast.Tuple(arguments_of(call))
    return ast.unparse(call.func) == name and set() < mentioned_names(arguments) <= _OF_DATA


def _is_private(path: str) -> bool:
    """Whether it is a member that the solution may have, and an answer need not."""
    return any(part.startswith("_") and not part.endswith("__") for part in path.split(".")[1:])


def _is_alike(one: Outcome, other: Outcome) -> bool:
    return one.canonical == other.canonical


def _is_roughly_alike(one: Outcome, other: Outcome) -> bool:
    """Whether they hold the same texts and about the same numbers, in any order."""
    (texts, numbers), (other_texts, other_numbers) = _contents(one), _contents(other)
    is_close = partial(math.isclose, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)
    has_as_many = texts == other_texts and len(numbers) == len(other_numbers)
    return has_as_many and all(map(is_close, numbers, other_numbers))


def _contents(outcome: Outcome) -> tuple[list[str], list[float]]:
    tree = parse_expression(outcome.canonical) or ast.Constant(outcome.canonical)
    values = [node.value for node in nodes_in(tree, ast.Constant)]
    numbers = [value for value in values if isinstance(value, int | float) and abs(value) < 1e300]
    return sorted(repr(value) for value in values if value not in numbers), sorted(numbers)
