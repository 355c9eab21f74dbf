"""What a chat server takes, learnt from what it refuses and kept for the life of the process."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from doctest_complete.models.failures import TOO_LONG, RequestFailure
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.sampling import sample_seed
from doctest_complete.values.model import Request
from doctest_complete.values.words import has_any

#: Tokens allowed beyond the answer's own. Only those that are used cost anything.
PROSE_ROOM = 512
THINKING_ROOM = 8192

#: The parameters that a request can do without, and how refusals name each.
DISPENSABLE = {
    "stream_options": r"stream_options|include_usage",
    "reasoning_effort": r"reasoning|think",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "n": r"(?<![\w\\])n(?![\w/])|n_cmpl|candidate|one completion choice",
    "stream": r"\bstream(ing)?\b",
}


@dataclass
class Quirks:
    room: int
    refused: set[str] = field(default_factory=set)
    #: What is sent with every request.
    extras: dict[str, Any] = field(default_factory=dict)
    #: Whether the server has said that `room` was too much.
    cramped: bool = False

    def options(self, request: Request, first: int, samples: int) -> dict[str, Any]:
        """The parameters for `samples` samples of a request, of which `first` is the first."""
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        options: dict[str, Any] = {"temperature": request.temperature, **self.extras}
        if "stream" not in self.refused:
            options |= {"stream": True, "stream_options": {"include_usage": True}}
        if request.seed is not None:
            options["seed"] = sample_seed(request.seed, first)
        if samples > 1:
            options["n"] = samples
        kept = {name: value for name, value in options.items() if name not in self.refused}
        return {**kept, limit: request.max_tokens + self.room}

    def learn(self, failure: RequestFailure, request: Request, sent: dict[str, Any]) -> bool:
        """Whether the failure names something in `sent` that the next request will not have."""
        if failure.status not in (400, 422):
            return False
        text = failure.text
        too_much = has_any(
            text, ("too large", "too many", "maximum", "at most", "exceed", "less than")
        )
        if too_much and (
            has_any(
                text, ("max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens")
            )
            or TOO_LONG.search(text)
        ):
            room: int = (
                sent.get("max_tokens") or sent["max_completion_tokens"]
            ) - request.max_tokens
            self.room, self.cramped = room // 4 if room > PROSE_ROOM else 0, True
            return room > 0
        for name, pattern in {"max_tokens": "max_tokens", **DISPENSABLE}.items():
            if name in sent and re.search(pattern, text, re.IGNORECASE):
                self.refused.add(name)
                return True
        return False

    def make_room_to_think(self) -> None:
        if not self.cramped:
            self.room = THINKING_ROOM


@lru_cache(maxsize=64)
def quirks_of(endpoint: Endpoint) -> Quirks:
    # Most hosted models reason. On a server of the user's own, that is seen first.
    room = THINKING_ROOM if endpoint.official else PROSE_ROOM
    quirks = Quirks(room, set() if endpoint.provider.takes_n else {"n"})
    if endpoint.provider_name == "ollama":
        quirks.extras["reasoning_effort"] = "none"
    # From Gemini 3 on, Google warns that a temperature below the default sends a model into loops.
    if "gemini-" in endpoint.model and not has_any(endpoint.model, ("gemini-1.", "gemini-2.")):
        quirks.refused.add("temperature")
    return quirks
