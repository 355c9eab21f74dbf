"""Count the planted bugs that a subject's examples catch, and find examples for the rest."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from doctest_complete.audit.collect import Subject
from doctest_complete.audit.grafts import OUT_OF_STEPS, STEPS, Site
from doctest_complete.audit.mutants import Mutant, mutants
from doctest_complete.audit.probes import Script, probes
from doctest_complete.audit.report import Gap, Strength
from doctest_complete.protocols.runner import Outcome, Runner
from doctest_complete.values import Example, Origin

#: For one function or class. Past this, an even sample is tried.
MOST_MUTANTS = 50
#: A mutant may take this many times the steps and the time of the original, plus a margin.
SLOWDOWN = 20
SPARE_STEPS = 10_000
SPARE_SECONDS = 0.5

_RESET = Example(f"{STEPS} = 0")
_NO_LIMIT = 10**12


def measure(subject: Subject, runner: Runner, timeout: float) -> Strength | str:
    """The strength of examples that pass, or why it cannot be measured."""
    scripts = [script for part in subject.parts if (script := part.examples())]
    sites = [site for part in subject.parts if (site := Site.find(part))]
    planted = [(site, mutant) for site in sites for mutant in mutants(site.source, site.definition)]
    if not planted:
        return "there is nothing in it to change" if sites else "its source is not available"
    count = min(len(planted), MOST_MUTANTS)
    planted = [planted[at * len(planted) // count] for at in range(count)]
    gaps: list[Gap] = []
    for site in sites:
        own = [mutant for home, mutant in planted if home is site]
        if not own:
            continue
        bench = _Bench(runner, site, _NO_LIMIT, timeout).calibrated(scripts)
        if bench is None:
            return "its examples do not pass on a copy of the notebook's names"
        uncaught = [mutant for mutant in own if bench.passes(mutant.source, scripts)]
        gaps += _gaps(uncaught, bench, scripts) if uncaught else []
    return Strength(count, tuple(gaps))


@dataclass(frozen=True)
class _Bench:
    """Runs versions of one function, within limits."""

    runner: Runner
    site: Site
    steps: int
    seconds: float

    def run(self, source: str, scripts: Sequence[Script]) -> list[list[Outcome]]:
        """The outcomes of each script. They share one trial, which is what takes the time."""
        examples = tuple(example for script in scripts for example in (_RESET, *script))
        trial = self.runner.run(self.site.program(source, self.steps), examples, self.seconds)
        outcomes = iter(trial.outcomes)
        return [[next(outcomes) for _ in (_RESET, *script)][1:] for script in scripts]

    def passes(self, source: str, scripts: Sequence[Script]) -> bool:
        return all(outcome.passed for outcomes in self.run(source, scripts) for outcome in outcomes)

    def calibrated(self, scripts: Sequence[Script]) -> _Bench | None:
        """A bench whose limits suit the original. None if that fails its examples here."""
        self.run(self.site.source, [()])  # The first trial also waits for the worker to start.
        started = time.perf_counter()
        runs = self.run(self.site.source, [(*script, Example(STEPS)) for script in scripts])
        seconds = SPARE_SECONDS + SLOWDOWN * (time.perf_counter() - started)
        if not all(run[-1].got.isdigit() and all(o.passed for o in run[:-1]) for run in runs):
            return None
        steps = SPARE_STEPS + SLOWDOWN * max(int(run[-1].got) for run in runs)
        return replace(self, steps=steps, seconds=min(seconds, self.seconds))


def _gaps(uncaught: list[Mutant], bench: _Bench, scripts: Sequence[Script]) -> list[Gap]:
    candidates = probes(bench.site, scripts)
    # Two runs show which outputs vary by themselves.
    first, second = (bench.run(bench.site.source, candidates) for _ in range(2))
    observed = map(_observed, candidates, first, second)
    usable = [script for script in observed if script]
    caught_by: dict[Script, list[Mutant]] = {}
    for mutant in uncaught:
        catching = (
            script[: at + 1]
            for script, outcomes in zip(usable, bench.run(mutant.source, usable), strict=True)
            for at, outcome in enumerate(outcomes)
            if not outcome.passed and outcome.halt != "not run"
        )
        # One that is proposed already saves the user an example.
        best = min(catching, key=lambda script: (script not in caught_by, len(script)), default=())
        caught_by.setdefault(best, []).append(mutant)
    gaps = [Gap(bench.site.part.name, tuple(some), script) for script, some in caught_by.items()]
    return sorted(gaps, key=lambda gap: not gap.proposal)


def _observed(script: Script, first: list[Outcome], second: list[Outcome]) -> Script:
    """The script with the original's outputs, as far as they would make good examples."""
    kept = []
    for example, outcome, again in zip(script, first, second, strict=True):
        if outcome.got != again.got or not _is_exemplary(outcome):
            break
        is_same = outcome.passed and example.origin != "observed"
        # Set-up, which shows nothing, has nothing to check.
        origin: Origin = "observed" if outcome.got else "user"
        kept.append(example if is_same else Example(example.source, outcome.got, origin))
    return tuple(kept)


def _is_exemplary(outcome: Outcome) -> bool:
    if outcome.halt or len(outcome.got) > 300 or outcome.shows_address:
        return False
    fault = outcome.fault
    # An error that the code did not raise on purpose means that the input was not valid.
    return fault is None or (
        fault.error_message != OUT_OF_STEPS
        and bool(re.search(r"\b(raise|assert)\b", fault.failing_line_code))
    )
