"""The view of ``%doctests``."""

from __future__ import annotations

from collections.abc import Sequence

from doctest_complete.doctests.report import Gap, Report, overall
from doctest_complete.notebook import markup
from doctest_complete.result import Check
from doctest_complete.steps.diagnosis import diagnose

_LOOKS: dict[str, tuple[markup.Tone, str]] = {
    "PASSED": ("good", "✓"),
    "FAILED": ("bad", "✗"),
    "UNVERIFIED": ("care", "○"),
    "SKIPPED": ("plain", "·"),
}


def doctests_html(reports: Sequence[Report]) -> str:
    status, sentence = overall(reports)
    tone, sign = _LOOKS[status]
    if tone == "good" and any(report.gaps for report in reports):
        tone = "care"
    sections = (_section(report, alone=len(reports) == 1) for report in reports)
    return markup.card(tone, markup.headline(f"{sign} {status.capitalize()}", sentence), *sections)


def _section(report: Report, *, alone: bool) -> str:
    html = (
        markup.bullets(map(markup.prose, (*report.errors, *report.notes)))
        + markup.table(("", "Example", "Expected", "Got", ""), map(_row, report.checks))
        + "".join(map(_gap, report.gaps))
    )
    title = f"`{report.name}`: {report.sentence}"
    needs_a_look = alone or not report.passed or bool(report.gaps or report.notes)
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


def _gap(gap: Gap) -> str:
    where = f"{markup.prose(f'in `{gap.name}`')} {markup.small(gap.kinds)}"
    return (
        markup.paragraph(f"<b>{markup.toned('care', 'Not caught')}</b> {where}")
        + markup.diff("\n@@\n".join(gap.diffs))
        + markup.paragraph(markup.small(gap.advice))
        + markup.verbatim(gap.doctest)
    )
