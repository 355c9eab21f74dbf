"""The view while the engine works: events in, HTML out."""

from __future__ import annotations

import time
from collections.abc import Callable

from doctest_complete.notebook import markup, rounds
from doctest_complete.values import events
from doctest_complete.values.attempts import Attempt
from doctest_complete.values.words import counted

#: Tokens and download chunks come far faster than anyone reads.
REDRAW_SECONDS = 0.12
STREAM_LINES = 12
STEPS = {
    "classify": "Read",
    "contract": "Draft doctests",
    "generate": "Write",
    "run": "Run",
    "deliver": "Deliver",
}


class LiveView:
    """An `Emit` that calls `draw` with the whole view whenever it has changed."""

    def __init__(
        self, draw: Callable[[str], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._draw = draw
        self._clock = clock
        self._started = self._drawn = clock()
        self._step = events.Step("classify")
        self._classified: events.Classified | None = None
        self._progress: events.Progress | None = None
        self._notices: list[str] = []
        self._sources: list[str] = []
        self._attempts: list[Attempt] = []
        self._text = ""
        self._tokens = 0
        draw(self._html())

    def __call__(self, event: events.Event) -> None:
        trickle = self._is_trickle(event)
        self._take(event)
        if not trickle or self._clock() - self._drawn >= REDRAW_SECONDS:
            self._drawn = self._clock()
            self._draw(self._html())

    def _is_trickle(self, event: events.Event) -> bool:
        """Whether it only adds a little to what is on show."""
        if isinstance(event, events.Progress):
            return self._progress is not None and self._progress.text == event.text
        return isinstance(event, events.Streamed) and bool(self._text)

    def _take(self, event: events.Event) -> None:
        if not isinstance(event, events.Notice):
            self._progress = event if isinstance(event, events.Progress) else None
        match event:
            case events.Step():
                self._step = event
            case events.Notice():
                self._notices.append(event.text)
            case events.Classified():
                self._classified = event
            case events.Contracted():
                self._sources = [example.source for example in event.examples]
                self._text = ""
            case events.Streamed():
                self._text = event.text
            case events.Answered(exchange):
                self._tokens += exchange.prompt_tokens + exchange.completion_tokens
            case events.Tried(attempt):
                self._attempts.append(attempt)
                self._text = attempt.code

    def _html(self) -> str:
        last = rounds.candidates(self._attempts)[-1:]
        return markup.card(
            "info",
            self._headline(),
            markup.paragraph(self._steps()),
            markup.paragraph(markup.small(self._facts())),
            markup.bullets(map(markup.prose, self._notices)),
            self._progress_bar(),
            rounds.grid(self._attempts, self._sources),
            *map(rounds.outcome, last),
            markup.code(_tail(self._text)),
        )

    def _headline(self) -> str:
        name = self._classified.name if self._classified else ""
        parts = [
            f"`{name}`" if name else "",
            f"round {self._step.round}" if self._step.round else "",
            self._step.detail,
        ]
        return markup.headline("Working", " · ".join(filter(None, parts)))

    def _steps(self) -> str:
        return " → ".join(
            f"<b>{label}</b>" if name == self._step.name else markup.small(label)
            for name, label in STEPS.items()
        )

    def _facts(self) -> str:
        known = self._classified
        facts = [
            f"Tier {known.tier}: {known.reason.rstrip('.')}" if known and known.tier else "",
            f"{self._clock() - self._started:.0f} s",
            counted(self._tokens, "token") if self._tokens else "",
            "interrupt the kernel to stop",
        ]
        return " · ".join(filter(None, facts))

    def _progress_bar(self) -> str:
        if self._progress is None:
            return ""
        text, done, total = self._progress.text, self._progress.done, self._progress.total
        bar = f'<br><progress value="{done}" max="{total}"></progress> ' if total else ""
        share = f"{done / total:.0%}" if total else ""
        return markup.paragraph(markup.prose(text) + bar + share)


def _tail(reply: str) -> str:
    r"""The end of a reply, without its code fences.

    >>> _tail("```python\nreturn 1\n```")
    'return 1'
    """
    lines = [line for line in reply.splitlines() if not line.lstrip().startswith("```")]
    return "\n".join(lines[-STREAM_LINES:]).strip("\n")
