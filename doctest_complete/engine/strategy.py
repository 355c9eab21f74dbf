"""The four strategies, as settings of one engine."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Strategy:
    #: Whether doctests are drafted and candidates are run.
    runs: bool = True
    #: Whether the target gets a tier, and the gates before and after generating.
    gated: bool = True
    #: Whether several candidates are compared by how they behave.
    compares: bool = False
    #: The fixes that a draft must survive before the model may correct it.
    fixes_before_revision: int = 2


STRATEGIES = {
    "oneshot": Strategy(runs=False, gated=False),
    "flat": Strategy(gated=False, fixes_before_revision=0),
    "staged": Strategy(),
    "search": Strategy(compares=True),
}
