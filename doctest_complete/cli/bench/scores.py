"""Sum up runs, each beside the plain completion of the same tasks."""

from __future__ import annotations

import math
import statistics
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from doctest_complete.cli.bench.rows import HELP, Graded, Run
from doctest_complete.values.attempts import Evidence, Status
from doctest_complete.values.settings import FLAGS, flag_name

Stage = Literal["early", "first", "last"]


@dataclass(frozen=True)
class Tally:
    right: int
    wrong: int


@dataclass(frozen=True)
class Versus:
    """Over the tasks that both runs have. A ratio is None where the baseline's figure is 0."""

    run: str
    tasks: int
    wins: int
    losses: int
    right_ratio: float | None
    median_seconds_ratio: float | None
    mean_seconds_ratio: float | None


@dataclass(frozen=True)
class Score:
    label: str
    run: str
    config: dict[str, Any]
    #: What answered, by the results' own account.
    models: list[str]
    tasks: int
    right: int
    pass_rate: float
    interval: tuple[float, float]
    #: Tasks on which any candidate is right: what a perfect choice would score.
    ceiling: int
    #: The mean over records; None where there is none.
    edit_similarity: float | None
    baseline: Versus | None
    median_seconds: float
    mean_seconds: float
    longest_seconds: float
    mean_tokens: float
    outside_share: float | None
    by_status: dict[str, Tally]
    by_evidence: dict[str, Tally]
    questions_asked: int
    #: None where the simulated user was not there to help.
    questions_answered: int | None
    examples_given: int | None


def wilson(right: int, tasks: int) -> tuple[float, float]:
    """The Wilson 95% interval of a pass rate.

    >>> [round(end, 3) for end in wilson(22, 58)]
    [0.266, 0.508]
    >>> wilson(0, 10)[0], wilson(10, 10)[1]
    (0.0, 1.0)
    """
    z = statistics.NormalDist().inv_cdf(0.975)
    centre = (right + z**2 / 2) / (tasks + z**2)
    reach = z * math.sqrt(right * (tasks - right) / tasks + z**2 / 4) / (tasks + z**2)
    return centre - reach if right else 0.0, centre + reach if right < tasks else 1.0


def score_runs(runs: Sequence[Run], keys: Collection[str]) -> list[Score]:
    """A score for each run that has any of these tasks, at each stage that it has."""
    runs = [run for run in runs if any(key in run.rows for key in keys)]
    runs.sort(key=lambda run: (not _is_plain(run), [bool(run.config.get(name)) for name in HELP]))
    scores = []
    for run in runs:
        label, baseline = _label(run, runs), _baseline(run, runs)
        if any(row.early for row in run.rows.values()):
            scores.append(_score(f"{label}, first result", run, baseline, keys, "early"))
        if run.config.get("answer_questions"):
            scores.append(_score(f"{label}, before the answer", run, baseline, keys, "first"))
            scores.append(_score(f"{label}, after the answer", run, baseline, keys, "last"))
        else:
            scores.append(_score(label, run, baseline, keys, "first"))
    return scores


def _is_plain(run: Run) -> bool:
    return run.config["strategy"] == "oneshot" and not any(map(run.config.get, HELP))


def _baseline(run: Run, runs: Sequence[Run]) -> Run | None:
    """The unaided `oneshot` run that is nearest: in its model first, then in all else."""

    def nearness(other: Run) -> tuple[bool, bool, int]:
        same = {name for name, value in other.config.items() if run.config.get(name) == value}
        return {"model", "base_url"} <= same, other.config["guidance"] == "step", len(same)

    nearest = max(filter(_is_plain, runs), key=nearness, default=None)
    return None if nearest is run else nearest


def _label(run: Run, runs: Sequence[Run]) -> str:
    """The strategy, then each unusual setting in which the runs differ."""
    words = [run.config["strategy"]]
    for name, value in run.config.items():
        usual = FLAGS[name].default if name in FLAGS else None
        shared = all(other.config.get(name, value) == value for other in runs)
        if name not in ("strategy", *HELP) and not shared and value not in (usual, None):
            words.append(flag_name(name) if value is True else f"{flag_name(name)} {value}")
    given = ", one assert" if run.config.get("as_assert") else ", one example"
    return " ".join(words) + (given if run.config.get("give_example") else "")


def _score(
    label: str, run: Run, baseline: Run | None, keys: Collection[str], stage: Stage
) -> Score:
    rows = [run.rows[key] for key in keys if key in run.rows]
    by_key = {row.key: getattr(row, stage) or row.first for row in rows}
    graded = list(by_key.values())
    right = _right(graded)
    similarities = [one.edit_similarity for one in graded if one.edit_similarity is not None]
    outside = statistics.fmean(one.cost.outside_seconds for one in graded)
    examples = sum(row.example_given for row in rows)
    return Score(
        label=label,
        run=run.name,
        config=run.config,
        models=sorted({one.result.model for one in graded} - {""}),
        tasks=len(graded),
        right=right,
        pass_rate=right / len(graded),
        interval=wilson(right, len(graded)),
        ceiling=sum(one.right or any(one.candidates.values()) for one in graded),
        edit_similarity=statistics.fmean(similarities) if similarities else None,
        baseline=_compare(by_key, baseline) if baseline else None,
        median_seconds=_median_seconds(graded),
        mean_seconds=_mean_seconds(graded),
        longest_seconds=max(one.cost.seconds for one in graded),
        mean_tokens=statistics.fmean(one.cost.tokens for one in graded),
        outside_share=_ratio(outside, _mean_seconds(graded)),
        by_status=_tallies(graded, "status", typing.get_args(Status)),
        by_evidence=_tallies(graded, "evidence", typing.get_args(Evidence)),
        questions_asked=0 if stage == "early" else sum(bool(r.first.result.question) for r in rows),
        questions_answered=sum(row.answered is not None for row in rows)
        if stage == "last"
        else None,
        examples_given=examples if run.config.get("give_example") else None,
    )


def _compare(graded: Mapping[str, Graded], baseline: Run) -> Versus | None:
    pairs = [(one, baseline.rows[key].first) for key, one in graded.items() if key in baseline.rows]
    if not pairs:
        return None

    def ratio(figure: Callable[[Iterable[Graded]], float]) -> float | None:
        return _ratio(figure(ours for ours, _ in pairs), figure(plain for _, plain in pairs))

    return Versus(
        run=baseline.name,
        tasks=len(pairs),
        wins=sum(ours.right and not plain.right for ours, plain in pairs),
        losses=sum(plain.right and not ours.right for ours, plain in pairs),
        right_ratio=ratio(_right),
        median_seconds_ratio=ratio(_median_seconds),
        mean_seconds_ratio=ratio(_mean_seconds),
    )


def _tallies(graded: Sequence[Graded], field: str, values: Sequence[str]) -> dict[str, Tally]:
    tallies = {}
    for value in values:
        if group := [one for one in graded if getattr(one.result, field) == value]:
            tallies[value] = Tally(_right(group), len(group) - _right(group))
    return tallies


def _right(graded: Iterable[Graded]) -> int:
    return sum(one.right for one in graded)


def _median_seconds(graded: Iterable[Graded]) -> float:
    return statistics.median(one.cost.seconds for one in graded)


def _mean_seconds(graded: Iterable[Graded]) -> float:
    return statistics.fmean(one.cost.seconds for one in graded)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
