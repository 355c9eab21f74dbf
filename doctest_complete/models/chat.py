"""Get a request's samples from a chat API, whatever that API refuses, ignores or leaves empty."""

from __future__ import annotations

import importlib
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from doctest_complete.models.call import Call
from doctest_complete.models.failures import DECLINED, RequestFailure, retrying
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.quirks import quirks_of
from doctest_complete.models.reasoning import without_reasoning
from doctest_complete.models.transport import Delta
from doctest_complete.values.errors import ModelError, PromptRefused
from doctest_complete.values.model import CutOff, Reply, Request

Stream = Callable[[Endpoint, Request, dict[str, Any]], Generator[Delta, None, None]]


@dataclass
class Chat:
    """One request, from its first call to its last sample."""

    endpoint: Endpoint
    request: Request
    call: Call
    on_text: Callable[[str], None]
    on_pause: Callable[[float], None]
    _samples: dict[int, Delta] = field(default_factory=dict)
    _usage: list[tuple[int, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._quirks = quirks_of(self.endpoint)

    def run(self) -> None:
        """Raises `RequestFailure`."""
        wanted, have = self.request.samples, 0
        if "n" not in self._quirks.refused:
            [have] = self.call.run(partial(self._ask, 0, wanted))
            if have < wanted:
                self._quirks.refused.add("n")
        rest = [partial(self._ask, first, 1) for first in range(have, wanted)]
        for jobs in [rest] if self.endpoint.provider.at_once else [[job] for job in rest]:
            self.call.run(*jobs)
        if all(sample.declined for sample in self._samples.values()):
            excuse = " ".join(self._samples[0].excuse.split())[:300] or "no reason was given"
            raise PromptRefused(
                f"{self.endpoint.model} or its content filter declined ({excuse}). {DECLINED}"
            )

    def reply(self, seconds: float) -> Reply:
        """The samples that are finished."""
        samples = [sample for _, sample in sorted(self._samples.copy().items())]
        texts = [self._answer(one) for one in samples if one.finished and not one.declined]
        read, written = map(sum, zip((0, 0), *self._usage, strict=True))
        return Reply(tuple(texts), read, written, seconds)

    def _ask(self, first: int, count: int) -> int:
        """Get from one to `count` samples. It asks again where that may bring better ones."""
        room = self._quirks.room
        samples = self._persist(first, count, draw=first)
        if any(map(self._ran_out_thinking, samples)):
            self._quirks.make_room_to_think()
            again = self._quirks.room > room
        else:
            again = not any(one.declined or self._answer(one).strip() for one in samples)
        if again:
            samples = self._persist(first, count, draw=first + self.request.samples)
        return len(samples)

    def _persist(self, first: int, count: int, draw: int) -> list[Delta]:
        def attempt() -> list[Delta]:
            while True:
                options = self._quirks.options(self.request, draw, count)
                try:
                    return self._call(options, first, count)
                except RequestFailure as failure:
                    if not self._quirks.learn(failure, self.request, options):
                        raise

        return retrying(
            attempt, lambda seconds: None if first else self.on_pause(seconds), self.call.over
        )

    def _call(self, options: dict[str, Any], first: int, count: int) -> list[Delta]:
        samples: defaultdict[int, Delta] = defaultdict(Delta)
        read = written = 0
        stream = _load_api(self.endpoint)
        with closing(stream(self.endpoint, self.request, options)) as pieces:
            for piece in pieces:
                read, written = piece.prompt_tokens or read, piece.completion_tokens or written
                if piece.sample < count:
                    samples[piece.sample] += piece
                    self._samples[first + piece.sample] = samples[piece.sample]
                    if first + piece.sample == 0 and piece.text:
                        self.on_text(self._answer(samples[0]))
        if not samples or not all(sample.finished for sample in samples.values()):
            raise RequestFailure(
                None, "the reply broke off" if samples else "it sent no chat stream"
            )
        self._usage.append((read, written))
        return list(samples.values())

    def _answer(self, sample: Delta) -> str:
        text = without_reasoning(sample.text, self.request.user)
        return CutOff(text) if sample.cut_off else text

    def _ran_out_thinking(self, sample: Delta) -> bool:
        answer = self._answer(sample)
        return sample.cut_off and (sample.reasoned or answer != sample.text or not answer)


def _load_api(endpoint: Endpoint) -> Stream:
    try:
        module = importlib.import_module(f"{__package__}.{endpoint.provider.api}")
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{endpoint.provider_name}: models need the {error.name} package. "
            f"Install it with `pip install {error.name}`."
        ) from None
    stream: Stream = module.stream
    return stream
