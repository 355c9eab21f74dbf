"""Put requests to the model, and keep account of them."""

from __future__ import annotations

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doctest_complete.context import redact
from doctest_complete.events import Answered, Emit, Streamed
from doctest_complete.protocols.model import Model, Request
from doctest_complete.result import Exchange

GREEDY = 0.0
REPAIRING = 0.1
SAMPLING = 0.7


class Asker:
    def __init__(
        self, model: Model, namespace: Mapping[str, Any] | None, seed: int | None, emit: Emit
    ) -> None:
        self.model = model
        self.exchanges: list[Exchange] = []
        self._namespace = namespace
        self._seed = random.SystemRandom().randrange(2**31) if seed is None else seed
        self._emit = emit

    def ask(
        self, request: Request, samples: int = 1, temperature: float = GREEDY
    ) -> tuple[str, ...]:
        """One reply for each sample. This is the only way out to the model."""
        request = replace(
            request,
            user=redact(request.user, self._namespace),
            prefill=redact(request.prefill, self._namespace),
            samples=samples,
            temperature=temperature,
        )
        if temperature > GREEDY:
            request = replace(request, seed=self._seed_for(request))
        reply = self.model.generate(request, lambda text: self._emit(Streamed(text)))
        exchange = Exchange(
            request.purpose,
            request.system,
            request.user,
            request.prefill,
            samples,
            reply.prompt_tokens,
            reply.completion_tokens,
            reply.seconds,
        )
        self.exchanges.append(exchange)
        self._emit(Answered(exchange))
        return reply.texts

    def _seed_for(self, request: Request) -> int:
        """A new seed each time that a prompt is sent, whatever else was sent in between."""
        text = (request.user, request.prefill)
        drawn = sum(sent.samples for sent in self.exchanges if (sent.user, sent.prefill) == text)
        return random.Random(f"{self._seed} {drawn}").randrange(2**30)
