"""What a policy can ask for next."""

from __future__ import annotations

from dataclasses import dataclass

from doctest_complete.values import Example
from doctest_complete.values.attempts import StopReason


@dataclass(frozen=True)
class Draft:
    """Have the model write examples, or the rest of those that it began."""

    #: Only as far as its first call, which is enough to run a candidate on.
    brief: bool = False


@dataclass(frozen=True)
class Sample:
    """Have the model write code from scratch. The first of a completion is its greedy reply."""

    count: int = 1
    #: Have it draft examples in the same breath, if it can.
    with_drafts: bool = False
    #: The first batch of a comparison belongs to the round of the code that it is compared with.
    opens_round: bool = True
    #: The holes to write anew in the best candidate; with none, all of them.
    holes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Repair:
    """Show the model how some code fails, and have it try again."""

    code: str
    #: The drafts that its reply may correct.
    doubted: tuple[Example, ...] = ()
    count: int = 1


@dataclass(frozen=True)
class Review:
    """Ask the model whether a draft of its own is wrong."""

    example: Example


@dataclass(frozen=True)
class Stop:
    reason: StopReason


Move = Draft | Sample | Repair | Review


def opens_round(move: Move) -> bool:
    return isinstance(move, Repair) or (isinstance(move, Sample) and move.opens_round)
