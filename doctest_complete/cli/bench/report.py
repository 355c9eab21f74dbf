"""The scores as Markdown tables, and as JSON."""

from __future__ import annotations

import json
import typing
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from tabulate import tabulate

from doctest_complete.cli.bench.journal import FORMAT_VERSION
from doctest_complete.cli.bench.scores import Score, Tally
from doctest_complete.cli.bench.subset import Subset
from doctest_complete.values.attempts import Evidence, Status


def as_json(subset: Subset, scores: Sequence[Score]) -> str:
    tasks = {"read": subset.read, "scored": len(subset.problems), "left_out": subset.left_out}
    report = {"format_version": FORMAT_VERSION, "tasks": tasks, "runs": list(map(asdict, scores))}
    return json.dumps(report, indent=2) + "\n"


def as_markdown(subset: Subset, scores: Sequence[Score]) -> str:
    models = sorted({model for score in scores for model in score.models})
    tables = {
        "Pass rate": [_accuracy(score) for score in scores],
        "Cost of a task": [_cost(score) for score in scores],
        "By status": [_tallies(score.by_status, Status) for score in scores],
        "By evidence": [_tallies(score.by_evidence, Evidence) for score in scores],
        "Help from the user": [_help(score) for score in scores],
    }
    parts = [subset.describe() + (f" Model: {', '.join(models)}." if models else "")]
    for title, rows in tables.items():
        if any(any(row.values()) for row in rows):
            labelled = [{"Run": s.label, **row} for s, row in zip(scores, rows, strict=True)]
            parts.append(f"### {title}\n\n{table(labelled)}")
    return "\n\n".join(parts + _caveats(scores, len(subset.problems)))


def table(rows: Sequence[Mapping[str, str]]) -> str:
    """Reads well as text too. A column with nothing in it is left out.

    >>> print(table([{"Run": "a|b", "Right": "1", "Wins": ""}]))
    | Run   | Right   |
    |-------|---------|
    | a\\|b  | 1       |
    """
    columns = {
        name: [" ".join(row[name].replace("|", r"\|").split()) for row in rows]
        for name in rows[0]
        if any(row[name] for row in rows)
    }
    return tabulate(columns, "keys", tablefmt="github", disable_numparse=True)


def _accuracy(score: Score) -> dict[str, str]:
    low, high = score.interval
    versus = score.baseline
    return {
        "Right": f"{score.right} of {score.tasks}",
        "Rate (95% interval)": f"{score.pass_rate:.0%} ({low:.0%} to {high:.0%})",
        "Over oneshot": _times(versus.right_ratio) if versus else "",
        "Wins": str(versus.wins) if versus else "",
        "Losses": str(versus.losses) if versus else "",
        "Ceiling": str(score.ceiling),
        "Edit similarity": _shown(score.edit_similarity, ".3f"),
    }


def _cost(score: Score) -> dict[str, str]:
    versus = score.baseline
    return {
        "Median s": f"{score.median_seconds:.2f}",
        "Median over oneshot": _times(versus.median_seconds_ratio) if versus else "",
        "Mean s": f"{score.mean_seconds:.2f}",
        "Mean over oneshot": _times(versus.mean_seconds_ratio) if versus else "",
        "Longest s": f"{score.longest_seconds:.0f}",
        "Mean tokens": f"{score.mean_tokens:.0f}",
        "Outside the model": _shown(score.outside_share, ".1%"),
    }


def _tallies(tallies: Mapping[str, Tally], literal: object) -> dict[str, str]:
    cells = {name: f"{one.right} right, {one.wrong} wrong" for name, one in tallies.items()}
    return {name: cells.get(name, "") for name in typing.get_args(literal)}


def _help(score: Score) -> dict[str, str]:
    asked, answered, examples = (
        score.questions_asked,
        score.questions_answered,
        score.examples_given,
    )
    return {
        "Questions asked": _shown(asked or answered),
        "Answered": _shown(answered),
        "Declined": "" if answered is None else str(asked - answered),
        "Examples given": _shown(examples),
        "None to give": "" if examples is None else str(score.tasks - examples),
    }


def _caveats(scores: Sequence[Score], chosen: int) -> list[str]:
    """Where a line of the tables does not compare like with like."""
    by_run = {score.run: score for score in scores}
    caveats = []
    for score in scores:
        if score.tasks < chosen:
            caveats.append(f"`{score.label}` has run only {score.tasks} of the {chosen} tasks.")
        if len(score.models) > 1:
            caveats.append(f"`{score.label}` mixes models: run it again with --rescore.")
        if versus := score.baseline:
            plain = by_run[versus.run]
            if versus.tasks < score.tasks or plain.models != score.models:
                caveats.append(
                    f"`{score.label}` is compared on {versus.tasks} tasks "
                    f"with `{plain.label}` by {', '.join(plain.models)}."
                )
    return caveats


def _times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}x"


def _shown(figure: float | None, spec: str = "") -> str:
    return "" if figure is None else format(figure, spec)
