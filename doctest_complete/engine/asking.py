"""Put requests to the model, and keep account of them."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace

from doctest_complete.engine.budget import Budget
from doctest_complete.judge.gates import Gates
from doctest_complete.values.attempts import Exchange
from doctest_complete.values.events import Answered, Emit, Streamed
from doctest_complete.values.model import Model, Reply, Request

GREEDY = 0.0
REPAIRING = 0.1
SAMPLING = 0.7


class Asker:
    """The only way out to the model."""

    def __init__(
        self, model: Model, gates: Gates, budget: Budget, seed: int | None, emit: Emit
    ) -> None:
        self.exchanges: list[Exchange] = []
        self._model, self._gates, self._budget, self._emit = model, gates, budget, emit
        self._seed = random.SystemRandom().randrange(2**31) if seed is None else seed

    @property
    def seconds_per_token(self) -> float:
        written = sum(sent.completion_tokens for sent in self.exchanges)
        return sum(sent.seconds for sent in self.exchanges) / max(written, 1)

    def ask(
        self,
        request: Request,
        samples: int = 1,
        temperature: float = GREEDY,
        *,
        patient: bool = False,
    ) -> tuple[str, ...]:
        """A reply for each sample that was finished in time. If `patient`, time has no limit."""
        request = self._prepared(request, samples, temperature)
        started = time.monotonic()
        reply = self._model.generate(request, self._show, self._stop_test(patient))
        self._budget.extend(time.monotonic() - started - reply.seconds)
        return self._record(request, reply)

    def ask_both(self, main: Request, side: Request) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The greedy replies to two requests that are sent together, and waited for."""
        side, abandoned = self._prepared(side, 1, GREEDY), False
        with ThreadPoolExecutor(1, "second request") as pool:
            try:
                future = pool.submit(
                    copy_context().run,
                    self._model.generate,
                    side,
                    lambda text: None,
                    lambda: abandoned or self._budget.stop.is_set(),
                )
                return self.ask(main, patient=True), self._record(side, future.result())
            finally:
                abandoned = True

    def _stop_test(self, patient: bool) -> Callable[[], bool]:
        return lambda: self._budget.reason_to_stop(patient=patient) is not None

    def _show(self, text: str) -> None:
        self._emit(Streamed(text))

    def _prepared(self, request: Request, samples: int, temperature: float) -> Request:
        request = replace(
            request,
            user=self._gates.outgoing(request.user),
            prefill=self._gates.outgoing(request.prefill),
            form=self._gates.outgoing(request.form),
            samples=samples,
            temperature=temperature,
        )
        return replace(request, seed=self._seed_for(request)) if temperature > GREEDY else request

    def _record(self, request: Request, reply: Reply) -> tuple[str, ...]:
        exchange = Exchange(
            request.purpose,
            request.system,
            request.user,
            request.prefill,
            request.samples,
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
