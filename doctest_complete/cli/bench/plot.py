"""The scores as a picture: how often each run is right, what it costs, and how honest it is."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from doctest_complete.cli.bench.scores import Score, Tally

EVIDENCE_COLOURS = {"user": "#08519c", "agreed": "#4292c6", "weak": "#bdd7e7", "none": "#bdbdbd"}


def as_png(scores: Sequence[Score]) -> bytes:
    figure = Figure(figsize=(13, 1.6 + 0.5 * len(scores)), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True, squeeze=False)[0]
    for draw, axes in zip((_pass_rates, _times, _evidence), panels, strict=True):
        draw(axes, scores)
        axes.spines[["top", "right"]].set_visible(False)
    labels = [textwrap.fill(f"{score.label} (n={score.tasks})", 40) for score in scores]
    panels[0].set_yticks(range(len(scores)), labels, parse_math=False)
    panels[0].invert_yaxis()
    figure.legend(loc="outside lower center", ncols=8, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    return picture.getvalue()


def _pass_rates(axes: Axes, scores: Sequence[Score]) -> None:
    places = range(len(scores))
    below = [score.pass_rate - score.interval[0] for score in scores]
    above = [score.interval[1] - score.pass_rate for score in scores]
    rates = [score.pass_rate for score in scores]
    axes.errorbar(rates, places, xerr=[below, above], fmt="o", color="black", capsize=3)
    for place, rate in enumerate(rates):
        axes.annotate(f"{rate:.0%}", (rate, place), (0, 6), textcoords="offset points", ha="center")
    ceilings = [score.ceiling / score.tasks for score in scores]
    axes.plot(ceilings, places, "D", color="#d95f02", mfc="none", label="any candidate is right")
    axes.set(title="Right, with 95% interval", xlim=(-0.05, 1.05))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _times(axes: Axes, scores: Sequence[Score]) -> None:
    medians = [score.median_seconds for score in scores]
    axes.bar_label(axes.barh(range(len(scores)), medians, 0.6, color="#737373"), fmt=" %.2f")
    axes.set(title="Median seconds")
    axes.margins(x=0.2)


def _evidence(axes: Axes, scores: Sequence[Score]) -> None:
    """Wrong results go left and right ones right, with the strongest evidence innermost."""
    places = range(len(scores))
    for sign in (1, -1):
        ends = [0] * len(scores)
        for evidence, colour in EVIDENCE_COLOURS.items():
            tallies = [score.by_evidence.get(evidence, Tally(0, 0)) for score in scores]
            widths = [tally.right if sign > 0 else -tally.wrong for tally in tallies]
            label = f"evidence: {evidence}" if sign > 0 else None
            axes.barh(places, widths, 0.6, left=ends, color=colour, label=label)
            ends = [end + width for end, width in zip(ends, widths, strict=True)]
    axes.axvline(0, color="black", linewidth=1)
    most = max(score.tasks for score in scores)
    axes.set(title="← wrong     Tasks     right →", xlim=(-most, most))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, symmetric=True))
    axes.xaxis.set_major_formatter(lambda count, _: f"{abs(count):.0f}")
