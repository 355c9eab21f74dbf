"""What running a subject's doctests found, and the words for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.judge.audit.mutants import Mutant
from doctest_complete.source.credentials import redact
from doctest_complete.values.attempts import Check, Status
from doctest_complete.values.words import counted


@dataclass(frozen=True)
class Survivors:
    """Planted bugs that every example let pass, and one example that would catch them all."""

    #: The function or method that they were planted in.
    name: str
    survivors: tuple[Mutant, ...]
    #: Whether any example runs their lines.
    reached: bool = True
    #: The example after any set-up, spelt for its docstring; empty where none was found.
    doctest: str = ""
    #: The name of what has that docstring.
    home: str = ""

    @property
    def diffs(self) -> list[str]:
        return [redact(f"-{mutant.before}\n+{mutant.after}") for mutant in self.survivors]

    @property
    def kinds(self) -> str:
        return ", ".join(dict.fromkeys(mutant.kind for mutant in self.survivors))

    @property
    def advice(self) -> str:
        them = "it" if len(self.survivors) == 1 else "them"
        lines = "this line" if len({m.line for m in self.survivors}) == 1 else "these lines"
        unreached = "" if self.reached else f"No example reaches {lines}. "
        if self.doctest:
            return (
                f"{unreached}This would catch {them}, at the end of the docstring of "
                f"`{self.home}`. The output is what the code gives today: check it."
            )
        return unreached.strip() or f"No input was found that shows {them}."


@dataclass(frozen=True)
class Strength:
    planted: int
    gaps: tuple[Survivors, ...]

    @property
    def caught(self) -> int:
        return self.planted - sum(len(gap.survivors) for gap in self.gaps)

    @property
    def sentence(self) -> str:
        """
        >>> Strength(9, ()).sentence
        'Your examples catch 9 of 9 bugs.'
        """
        return f"Your examples catch {self.caught} of {counted(self.planted, 'bug')}."


@dataclass(frozen=True)
class Report:
    name: str
    checks: tuple[Check, ...] = ()
    #: Why a docstring could not be read.
    errors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    strength: Strength | None = None
    #: What the judge makes of its examples.
    status: Status = "UNVERIFIED"

    @property
    def failed(self) -> bool:
        return bool(self.errors) or self.status == "PARTIAL"

    @property
    def passed(self) -> bool:
        return not self.errors and self.status == "SUCCESS"

    @property
    def sentence(self) -> str:
        tally = _tally(self.checks) if self.checks else "No examples were run."
        return f"{tally} {self.strength.sentence}" if self.strength else tally

    @property
    def gaps(self) -> tuple[Survivors, ...]:
        return self.strength.gaps if self.strength else ()


@dataclass(frozen=True, repr=False)
class Audit:
    """What ``%doctests --out`` stores. A name gives the report on that function or class.

    >>> checks = (Check("f()", "1", "user", passed=True),)
    >>> audit = Audit((Report("f", checks, status="SUCCESS"),))
    >>> audit.status, audit.passed, audit.total, audit["f"].failed, audit.to_dict()["planted"]
    ('PASSED', 1, 1, False, 0)
    """

    reports: tuple[Report, ...]

    def __getitem__(self, name: str) -> Report:
        return {report.name: report for report in self.reports}[name]

    def __iter__(self) -> Iterator[Report]:
        return iter(self.reports)

    def __repr__(self) -> str:
        return as_text(self.reports)

    @property
    def status(self) -> str:
        return overall(self.reports)[0]

    @property
    def passed(self) -> int:
        return sum(check.passed is True for report in self for check in report.checks)

    @property
    def total(self) -> int:
        return sum(len(report.checks) for report in self)

    @property
    def caught(self) -> int:
        return sum(report.strength.caught for report in self if report.strength)

    @property
    def planted(self) -> int:
        return sum(report.strength.planted for report in self if report.strength)

    def to_dict(self) -> dict[str, object]:
        totals = ("status", "passed", "total", "caught", "planted")
        return {**{name: getattr(self, name) for name in totals}, **asdict(self)}


def overall(reports: Sequence[Report]) -> tuple[str, str]:
    """A status in one word, and a sentence.

    >>> overall([Report("f", (Check("1 + 1", "2", "user", passed=True),))])
    ('UNVERIFIED', '1 of 1 example passes.')
    """
    checks = [check for report in reports for check in report.checks]
    if any(report.failed for report in reports):
        return "FAILED", _tally(checks) if checks else "A docstring could not be read."
    if not checks:
        return "SKIPPED", "There are no doctests. Add a `>>>` example to a docstring."
    status = "PASSED" if all(report.passed for report in reports if report.checks) else "UNVERIFIED"
    measured = [report.strength for report in reports if report.strength]
    total = Strength(sum(s.planted for s in measured), tuple(g for s in measured for g in s.gaps))
    return status, f"{_tally(checks)} {total.sentence}" if measured else _tally(checks)


def as_text(reports: Sequence[Report]) -> str:
    """The reports for a terminal."""
    lines = [": ".join(overall(reports))]
    for report in reports:
        if len(reports) > 1:
            lines.append(f"{report.name}: {report.sentence}")
        lines += [f"  {text}" for text in (*report.errors, *report.notes)]
        lines += [f"  {diagnose(check)}" for check in report.checks if not check.passed]
        for gap in report.gaps:
            diff = "\n".join(gap.diffs).split("\n")
            lines.append(f"  Not caught in {gap.name} ({gap.kinds}):")
            lines += [f"    {line[0]} {line[1:]}" for line in diff]
            lines += [f"  {gap.advice}", *(f"    {line}" for line in gap.doctest.splitlines()), ""]
    return "\n".join(lines).rstrip()


def _tally(checks: Sequence[Check]) -> str:
    passed = sum(check.passed is True for check in checks)
    verb = "example passes" if len(checks) == 1 else "examples pass"
    unrun = sum(check.passed is None for check in checks)
    return f"{passed} of {len(checks)} {verb}" + (f"; {unrun} could not be run." if unrun else ".")
