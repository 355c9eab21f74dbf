"""What the engine tells while it works. The widget and the terminal read the same events."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from doctest_complete.values import Assumption, Example
from doctest_complete.values.attempts import Attempt, Exchange


@dataclass(frozen=True)
class Step:
    """A step begins. `generate` and `run` come once or more in each round."""

    name: Literal["classify", "contract", "generate", "run", "deliver"]
    detail: str = ""
    round: int = 0


@dataclass(frozen=True)
class Progress:
    """Slow set-up, such as a download. `total` is 0 where the amount is unknown."""

    text: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Notice:
    """Something to tell the user once. It also ends up among the result's warnings."""

    text: str


@dataclass(frozen=True)
class Classified:
    name: str
    tier: int | None
    reason: str
    assumptions: tuple[Assumption, ...]


@dataclass(frozen=True)
class Contracted:
    """The examples as they now stand."""

    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Streamed:
    """The reply that the model is writing, from its start."""

    text: str


@dataclass(frozen=True)
class Answered:
    exchange: Exchange


@dataclass(frozen=True)
class Tried:
    attempt: Attempt


Event = Step | Progress | Notice | Classified | Contracted | Streamed | Answered | Tried
Emit = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The `Emit` for a caller that shows no progress."""


class Relay:
    """An `Emit` whose listener can change, and that keeps the notices for the result."""

    def __init__(self, listener: Emit = ignore) -> None:
        self.listener = listener
        self.notices: list[str] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.notices.append(event.text)
        self.listener(event)
