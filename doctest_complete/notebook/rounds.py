"""The attempts as HTML: a grid of examples by round, and each candidate's code."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase

from markupsafe import Markup

from doctest_complete.notebook import markup
from doctest_complete.notebook.markup import NOTHING, tag
from doctest_complete.values.attempts import Attempt

_MADE = {
    "sampled": "",
    "repaired": "repaired",
    "fixed": "fixed without the model",
    "given": "given",
}


@dataclass(frozen=True)
class Copies:
    """The attempts of one round that have the same code."""

    label: str
    attempt: Attempt
    copies: int


def candidates(attempts: Sequence[Attempt]) -> list[Copies]:
    """
    >>> tried = [Attempt(1, code, "sampled") for code in "xyx"] + [Attempt(2, "x", "repaired")]
    >>> [(candidate.label, candidate.copies) for candidate in candidates(tried)]
    [('1a', 2), ('1b', 1), ('2', 1)]
    """
    found = []
    for round, tried in groupby(sorted(attempts, key=lambda a: a.round), lambda a: a.round):
        alike: dict[str, list[Attempt]] = {}
        for attempt in tried:
            alike.setdefault(attempt.code, []).append(attempt)
        for index, group in enumerate(alike.values()):
            letter = ascii_lowercase[index % 26] * (index // 26 + 1) if len(alike) > 1 else ""
            shown = max(group, key=lambda attempt: attempt.chosen)
            found.append(Copies(f"{round}{letter}", shown, len(group)))
    return found


def grid(attempts: Sequence[Attempt], sources: Sequence[str] = ()) -> Markup:
    """A row for each example and a column for each candidate. `sources` need not have run."""
    columns = candidates(attempts)
    outcomes = [_outcomes(column.attempt) for column in columns]
    rows = dict.fromkeys([*_numbered(sources), *(row for column in outcomes for row in column)])
    return markup.table(
        ["Example, by round", *(_heading(column) for column in columns)],
        (
            # A pass here is one candidate's, and no verdict, so it is not green.
            [markup.value(row[0]), *(markup.mark(column.get(row), "info") for column in outcomes)]
            for row in rows
        ),
    )


def history(attempts: Sequence[Attempt]) -> Markup:
    """Each candidate's outcome, and its code or what changed since the round before."""
    tried = candidates(attempts)
    return NOTHING.join(outcome(each) + _code(each, tried[:at]) for at, each in enumerate(tried))


def outcome(candidate: Copies) -> Markup:
    attempt = candidate.attempt
    facts = [
        _MADE[attempt.made],
        f"written {candidate.copies} times" if candidate.copies > 1 else "",
        "chosen" if attempt.chosen else "",
    ]
    if attempt.rejected:
        verdict = markup.toned("bad", "Rejected:") + " " + markup.prose(attempt.rejected)
    elif attempt.failure:
        verdict = markup.toned("bad", attempt.failure) + " " + markup.prose(attempt.diagnosis)
    else:
        ran = [check.passed for check in attempt.checks if check.passed is not None]
        verdict = markup.prose(f"{sum(ran)} of {len(ran)} pass" if ran else "Not checked")
    aside = markup.small(", ".join(filter(None, facts)))
    return markup.paragraph(tag("b", f"Round {candidate.label}"), " · ", verdict, " ", aside)


def _heading(candidate: Copies) -> str:
    copies = f"\N{MULTIPLICATION SIGN}{candidate.copies}" if candidate.copies > 1 else ""
    parts = [candidate.label, copies, "★" if candidate.attempt.chosen else ""]
    return "\N{NO-BREAK SPACE}".join(filter(None, parts))


def _numbered(sources: Sequence[str]) -> list[tuple[str, int]]:
    """Tells apart the examples that repeat a statement, as one on an object with state may."""
    return [(source, sources[:index].count(source)) for index, source in enumerate(sources)]


def _outcomes(attempt: Attempt) -> dict[tuple[str, int], bool | None]:
    rows = _numbered([check.source for check in attempt.checks])
    return {row: check.passed for row, check in zip(rows, attempt.checks, strict=True)}


def _code(candidate: Copies, earlier: Sequence[Copies]) -> Markup:
    attempt = candidate.attempt
    if same := next((other for other in earlier if other.attempt.code == attempt.code), None):
        return markup.paragraph(markup.small(f"The same code as in round {same.label}."))

    def likeness(other: Copies) -> float:
        return difflib.SequenceMatcher(
            None, other.attempt.code.split(), attempt.code.split()
        ).ratio()

    # An attempt does not name its parent. The likest one gives the diff that is easiest to read.
    parents = [c for c in earlier if c.attempt.round < attempt.round or attempt.made == "fixed"]
    parent = max(reversed(parents), key=likeness, default=None)
    if parent is None or (attempt.made == "sampled" and likeness(parent) < 0.5):
        return markup.code(attempt.code)
    changes = difflib.unified_diff(
        parent.attempt.code.splitlines(), attempt.code.splitlines(), lineterm="", n=99
    )
    return markup.small(f"Changes from round {parent.label}:") + markup.diff("\n".join(changes))
