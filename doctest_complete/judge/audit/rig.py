"""Run versions of one function on scripts of examples, within limits that suit the original."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from doctest_complete.claims.stated import with_properties
from doctest_complete.judge.audit.mutants import Mutant
from doctest_complete.judge.audit.sites import LINES, STEPS, Change, FunctionSite, watched
from doctest_complete.source.examples import parsed_examples
from doctest_complete.source.syntax import Function
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome, Runner, report

#: Examples that run in order and share their names, as those of one docstring do.
Script = tuple[Example, ...]

#: A mutant may take this many times the steps and the time of the original, plus a margin.
SLOWDOWN = 20
SPARE_STEPS = 10_000
SPARE_SECONDS = 0.5

_RESET = Example(f"{STEPS} = 0")
_READINGS = report(partial(eval, f"{STEPS}, {LINES}"))


def script_in(docstring: str, name: str = "", *, skipped: bool = False) -> Script:
    r"""The examples that doctest would run. Like its parser, this may raise ValueError.

    >>> [(e.source, e.origin) for e in script_in(">>> f()  # drafted\n>>> g()  # doctest: +SKIP")]
    [('f()', 'drafted')]
    """
    return tuple(replace(e, line=None) for e in parsed_examples(docstring, name, skipped=skipped))


@dataclass(frozen=True)
class Documented:
    """A docstring, and the function that has it, if one does and its source is known."""

    name: str
    text: str
    function: Function | None = None

    def script(self, names: Collection[str]) -> Script:
        """`names` are bound where it runs, and so are no free variables of a property."""
        return with_properties(script_in(self.text, self.name), self.function, names)


@dataclass(frozen=True)
class Rig:
    runner: Runner
    site: FunctionSite
    seconds: float
    steps: int = 10**12
    #: The first lines of the statements that ran when it was calibrated.
    reached: frozenset[int] = frozenset()

    def run(
        self, scripts: Sequence[Script], mutant: Mutant | None = None, change: Change | None = None
    ) -> list[list[Outcome]]:
        """The outcomes of each script. They share one trial, and so any state that they change."""
        program = self.site.program((mutant or self.site).source, self.steps, change)
        examples = tuple(example for script in scripts for example in (*script, _RESET))
        outcomes = iter(self.runner.run(program, examples, self.seconds).outcomes)
        return [[next(outcomes) for _ in (*script, _RESET)][:-1] for script in scripts]

    def passes(self, script: Script, mutant: Mutant | None = None) -> bool:
        return all(outcome.passed for outcome in self.run([script], mutant)[0])

    def calibrated(self, scripts: Iterable[Script]) -> Rig | None:
        """A rig whose limits suit the original. None if that fails one of the scripts here."""
        self.run([])  # The first trial also waits for the worker to start.
        started, most, reached = time.perf_counter(), 0, set[int]()
        for script in scripts:
            [outcomes] = self.run([(*script, _READINGS)], change=watched)
            if not all(outcome.passed for outcome in outcomes):
                return None
            steps, lines = outcomes[-1].value
            most = max(most, steps)
            reached |= lines
        seconds = min(self.seconds, SPARE_SECONDS + SLOWDOWN * (time.perf_counter() - started))
        limit = SPARE_STEPS + SLOWDOWN * most
        return replace(self, seconds=seconds, steps=limit, reached=frozenset(reached))

    def reaches(self, mutant: Mutant) -> bool:
        return self.site.statement_at(mutant.line) in self.reached
