"""What running a subject's doctests found, and the words for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from doctest_complete.result import Check
from doctest_complete.steps.diagnosis import diagnose
from doctest_complete.steps.mutants import Mutant
from doctest_complete.values import Example

CHECK_THIS = "This example would catch it. Its output is what the code gives today, so check it:"
NO_PROPOSAL = "No input that was tried tells it apart. It may be equivalent to your code."


@dataclass(frozen=True)
class Survivor:
    """A planted bug that every example let pass."""

    mutant: Mutant
    #: The function or method that it was planted in.
    name: str
    #: An example that catches it, after any set-up; empty where none was found.
    proposal: tuple[Example, ...] = ()

    @property
    def diff(self) -> str:
        return f"-{self.mutant.before}\n+{self.mutant.after}"

    @property
    def doctest(self) -> str:
        """The proposal, ready to paste."""
        lines = []
        for example in self.proposal:
            first, *rest = example.source.split("\n")
            comment = "  # observed" if example.origin == "observed" else ""
            lines += [f">>> {first}{comment}", *(f"... {line}" for line in rest)]
            lines += example.want.splitlines()
        return "\n".join(lines)


@dataclass(frozen=True)
class Strength:
    planted: int
    survivors: tuple[Survivor, ...]

    @property
    def sentence(self) -> str:
        """
        >>> Strength(9, ()).sentence
        'Your examples catch 9 of 9 bugs.'
        """
        bugs = "bug" if self.planted == 1 else "bugs"
        return f"Your examples catch {self.planted - len(self.survivors)} of {self.planted} {bugs}."


@dataclass(frozen=True)
class Report:
    name: str
    checks: tuple[Check, ...] = ()
    #: Why a docstring could not be read.
    errors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    strength: Strength | None = None

    @property
    def failed(self) -> bool:
        return bool(self.errors) or any(check.passed is False for check in self.checks)

    @property
    def passed(self) -> bool:
        return bool(self.checks) and not self.errors and all(c.passed for c in self.checks)

    @property
    def sentence(self) -> str:
        return _tally(self.checks) if self.checks else "No examples were run."


def overall(reports: Sequence[Report]) -> tuple[str, str]:
    """A status in one word, and a sentence.

    >>> overall([Report("f", (Check("f()", "1", "user", passed=True),))])
    ('PASSED', '1 of 1 example passes.')
    """
    checks = [check for report in reports for check in report.checks]
    if any(report.failed for report in reports):
        return "FAILED", _tally(checks) if checks else "A docstring could not be read."
    if not checks:
        return "SKIPPED", "There are no doctests. Add a `>>>` example to a docstring."
    return "PASSED" if all(check.passed for check in checks) else "UNVERIFIED", _tally(checks)


def as_text(reports: Sequence[Report]) -> str:
    """The reports for a terminal."""
    lines = [": ".join(overall(reports))]
    for report in reports:
        lines += ["", f"{report.name}: {report.sentence}"]
        lines += [f"  {text}" for text in (*report.errors, *report.notes)]
        lines += [f"  {diagnose(check)}" for check in report.checks if not check.passed]
        if report.strength:
            lines.append(f"  {report.strength.sentence}")
            for survivor in report.strength.survivors:
                lines += ["", f"  Not caught in {survivor.name} ({survivor.mutant.kind}):"]
                lines += [f"    {line[0]} {line[1:]}" for line in survivor.diff.split("\n")]
                lines.append(f"  {CHECK_THIS if survivor.proposal else NO_PROPOSAL}")
                lines += [f"    {line}" for line in survivor.doctest.splitlines()]
    return "\n".join(lines)


def _tally(checks: Sequence[Check]) -> str:
    passed = sum(check.passed is True for check in checks)
    verb = "example passes" if len(checks) == 1 else "examples pass"
    unrun = sum(check.passed is None for check in checks)
    return f"{passed} of {len(checks)} {verb}" + (f"; {unrun} could not be run." if unrun else ".")
