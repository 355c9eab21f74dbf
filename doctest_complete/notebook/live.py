"""The view while the engine works: events in, HTML out."""

from __future__ import annotations

import time
from collections.abc import Callable

from markupsafe import Markup

from doctest_complete.notebook import markup, rounds
from doctest_complete.notebook.markup import BREAK, NOTHING, tag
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

    def _html(self) -> Markup:
        steps = (
            tag("b", label) if name == self._step.name else markup.small(label)
            for name, label in STEPS.items()
        )
        return markup.card(
            "info",
            markup.headline("Working", self._doing()),
            markup.paragraph(Markup(" → ").join(steps)),
            markup.paragraph(markup.small(self._facts())),
            markup.bullets(map(markup.prose, self._notices)),
            _progress_bar(self._progress) if self._progress else NOTHING,
            rounds.grid(self._attempts, self._sources),
            *map(rounds.outcome, rounds.candidates(self._attempts)[-1:]),
            markup.code(_tail(self._text)),
        )

    def _doing(self) -> str:
        known, step = self._classified, self._step
        return markup.facts(
            f"`{known.name}`" if known and known.name else "",
            f"round {step.round}" if step.round else "",
            step.detail,
        )

    def _facts(self) -> str:
        known = self._classified
        return markup.facts(
            f"Tier {known.tier}: {known.reason.rstrip('.')}" if known and known.tier else "",
            f"{self._clock() - self._started:.0f} s",
            counted(self._tokens, "token") if self._tokens else "",
            "interrupt the kernel to stop",
        )


def _progress_bar(progress: events.Progress) -> Markup:
    text, done, total = markup.prose(progress.text), progress.done, progress.total
    bar = [BREAK, tag("progress", value=done, max=total), f" {done / total:.0%}"] if total else []
    return markup.paragraph(text, *bar)


def _tail(reply: str) -> str:
    r"""The end of a reply, without its code fences.

    >>> _tail("```python\nreturn 1\n```")
    'return 1'
    """
    lines = [line for line in reply.splitlines() if not line.lstrip().startswith("```")]
    return "\n".join(lines[-STREAM_LINES:]).strip("\n")
