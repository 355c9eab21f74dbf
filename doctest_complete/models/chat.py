"""Get a request's samples from a chat API, whatever that API refuses, ignores or leaves empty."""

from __future__ import annotations

import importlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from doctest_complete.errors import ModelError
from doctest_complete.models.failures import Failure, retrying
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.quirks import quirks_of
from doctest_complete.models.reasoning import without_reasoning
from doctest_complete.models.transport import Piece
from doctest_complete.protocols.model import Reply, Request

Stream = Callable[[Endpoint, Request, dict[str, Any]], Generator[Piece, None, None]]


@dataclass
class Sample:
    text: str = ""
    finished: bool = False
    cut_off: bool = False
    reasoned: bool = False

    def add(self, piece: Piece) -> None:
        self.text += piece.text
        self.finished |= piece.finished
        self.cut_off |= piece.cut_off
        self.reasoned |= piece.reasoned


@dataclass
class Chat:
    """One request, from its first call to its last sample. Raises `Failure`."""

    endpoint: Endpoint
    request: Request
    on_text: Callable[[str], None]
    on_pause: Callable[[float], None]
    _over: threading.Event = field(default_factory=threading.Event)
    _usage: list[tuple[int, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._quirks = quirks_of(self.endpoint)
        self._stream = _load_api(self.endpoint)

    def reply(self) -> Reply:
        started = time.monotonic()
        wanted = self.request.samples
        try:
            if "n" in self._quirks.refused:
                rest = [self._in_background(first) for first in range(1, wanted)]
                texts = self._answers(0, 1)
            else:
                texts = self._answers(0, wanted)
                rest = [self._in_background(first) for first in range(len(texts), wanted)]
                if rest:
                    self._quirks.refused.add("n")
            texts += [future.result() for future in rest]
        finally:
            self._over.set()
        read, written = map(sum, zip(*self._usage, strict=True))
        return Reply(tuple(texts), read, written, time.monotonic() - started)

    def _in_background(self, first: int) -> Future[str]:
        future: Future[str] = Future()

        def work() -> None:
            try:
                future.set_result(self._answers(first, 1)[0])
            except Exception as error:
                future.set_exception(error)

        # A pool's threads would hold up the program's exit after an interrupt.
        threading.Thread(target=work, name="model sample", daemon=True).start()
        return future

    def _answers(self, first: int, count: int) -> list[str]:
        """From one to `count` answers. It asks a second time where that may bring a better one."""
        room = self._quirks.room
        samples = self._persist(first, count)
        if any(map(self._ran_out_thinking, samples)):
            self._quirks.make_room_to_think()
            again = self._quirks.room > room
        else:
            again = not any(self._answer(sample).strip() for sample in samples)
        if again:
            samples = self._persist(first + self.request.samples, count, shown=first == 0)
        return [self._answer(sample) for sample in samples]

    def _persist(self, first: int, count: int, shown: bool = False) -> list[Sample]:
        shown = shown or first == 0

        def attempt() -> list[Sample]:
            while True:
                options = self._quirks.options(self.request, first, count)
                try:
                    return self._call(options, shown)[:count]
                except Failure as failure:
                    if not self._quirks.learn(failure, self.request, options):
                        raise

        return retrying(attempt, self.on_pause if shown else lambda seconds: None, self._over)

    def _call(self, options: dict[str, Any], shown: bool) -> list[Sample]:
        samples: defaultdict[int, Sample] = defaultdict(Sample)
        read = written = 0
        with closing(self._stream(self.endpoint, self.request, options)) as pieces:
            for piece in pieces:
                if self._over.is_set():
                    break
                samples[piece.sample].add(piece)
                read, written = piece.prompt_tokens or read, piece.completion_tokens or written
                if shown and piece.sample == 0 and piece.text:
                    self.on_text(self._answer(samples[0]))
        if not samples or not all(sample.finished for sample in samples.values()):
            raise Failure(None, "the reply broke off" if samples else "it sent no chat stream")
        self._usage.append((read, written))
        return [samples[number] for number in sorted(samples)]

    def _answer(self, sample: Sample) -> str:
        return without_reasoning(sample.text, self.request.user)

    def _ran_out_thinking(self, sample: Sample) -> bool:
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
