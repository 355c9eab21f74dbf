"""The view of ``%doctests``."""

from __future__ import annotations

from collections.abc import Sequence

from doctest_complete.doctests.report import CHECK_THIS, NO_PROPOSAL, Report, Survivor, overall
from doctest_complete.notebook import markup
from doctest_complete.result import Check
from doctest_complete.steps.diagnosis import diagnose

_LOOKS: dict[str, tuple[markup.Tone, str]] = {
    "PASSED": ("good", "✓"),
    "FAILED": ("bad", "✗"),
    "UNVERIFIED": ("care", "?"),
    "SKIPPED": ("plain", "·"),
}


def doctests_html(reports: Sequence[Report]) -> str:
    status, sentence = overall(reports)
    tone, sign = _LOOKS[status]
    if tone == "good" and any(report.strength and report.strength.survivors for report in reports):
        tone = "care"
    sections = (_section(report, alone=len(reports) == 1) for report in reports)
    return markup.card(tone, markup.headline(f"{sign} {status}", sentence), *sections)


def _section(report: Report, *, alone: bool) -> str:
    strength = report.strength
    survivors = strength.survivors if strength else ()
    sentence = f"{report.sentence} {strength.sentence}" if strength else report.sentence
    html = (
        markup.bullets(map(markup.prose, (*report.errors, *report.notes)))
        + markup.table(("", "Example", "Expected", "Got", ""), map(_row, report.checks))
        + "".join(map(_survivor, survivors))
    )
    title = f"`{report.name}`: {sentence}"
    needs_a_look = alone or not report.passed or bool(survivors or report.notes)
    return markup.fold(title, html, unfolded=needs_a_look) or markup.paragraph(markup.prose(title))


def _row(check: Check) -> list[str]:
    is_trusted = check.origin == "user"
    said_by_outputs = check.passed or check.failure in ("WRONG_VALUE", "MISSING_EXCEPTION")
    remarks = ("" if is_trusted else check.origin, "" if said_by_outputs else diagnose(check))
    return [
        markup.mark(check.passed, "good" if is_trusted else "care"),
        markup.value(check.source),
        markup.value(check.want),
        "" if check.passed else markup.value(check.got),
        markup.small(" · ".join(filter(None, remarks))),
    ]


def _survivor(survivor: Survivor) -> str:
    where = markup.prose(f"in `{survivor.name}` ({survivor.mutant.kind}):")
    return (
        markup.paragraph(f"{markup.toned('care', 'Not caught')} {where}")
        + markup.diff(survivor.diff)
        + markup.paragraph(markup.small(CHECK_THIS if survivor.proposal else NO_PROPOSAL))
        + markup.verbatim(survivor.doctest)
    )
