"""The view of ``%doctests``."""

from __future__ import annotations

from collections.abc import Sequence

from markupsafe import Markup

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.judge.audit.report import Report, Survivors, overall
from doctest_complete.notebook import markup
from doctest_complete.notebook.markup import NOTHING, tag
from doctest_complete.values.attempts import Check

_LOOKS: dict[str, tuple[markup.Tone, str]] = {
    "PASSED": ("good", "✓"),
    "FAILED": ("bad", "✗"),
    "UNVERIFIED": ("care", "○"),
    "SKIPPED": ("plain", "·"),
}


def doctests_html(reports: Sequence[Report]) -> Markup:
    status, sentence = overall(reports)
    tone, sign = _LOOKS[status]
    if tone == "good" and any(report.gaps for report in reports):
        tone = "care"
    sections = (_section(report, alone=len(reports) == 1) for report in reports)
    return markup.card(tone, markup.headline(f"{sign} {status.capitalize()}", sentence), *sections)


def _section(report: Report, *, alone: bool) -> Markup:
    html = (
        markup.bullets(map(markup.prose, (*report.errors, *report.notes)))
        + _table(report.checks)
        + NOTHING.join(map(_gap, report.gaps))
    )
    if alone:
        return html
    title = f"`{report.name}`: {report.sentence}"
    needs_a_look = not report.passed or bool(report.gaps or report.notes)
    return markup.fold(title, html, unfolded=needs_a_look) or markup.paragraph(markup.prose(title))


def _table(checks: Sequence[Check]) -> Markup:
    all_passed = all(check.passed for check in checks)
    rows = (
        [
            markup.mark(check.passed, "good" if check.may_be_green else "plain"),
            markup.value(check.source),
            markup.output(check.want),
            *([] if all_passed else [_got(check)]),
            markup.small("" if check.origin == "user" else check.origin),
        ]
        for check in checks
    )
    return markup.table(["", "Example", "Expected", *([] if all_passed else ["Got"]), ""], rows)


def _got(check: Check) -> Markup:
    if check.passed:
        return NOTHING
    if check.fault or not check.got:
        return markup.small(diagnose(check))
    return markup.output(check.got) + tag("small", markup.toned("bad", check.failure or ""))


def _gap(gap: Survivors) -> Markup:
    where = markup.prose(f" in `{gap.name}` ") + markup.small(f"({gap.kinds})")
    return (
        markup.paragraph(tag("b", markup.toned("care", "Not caught")), where)
        + markup.diff("\n@@\n".join(gap.diffs))
        + markup.paragraph(markup.small(gap.advice))
        + markup.block(gap.doctest)
    )
