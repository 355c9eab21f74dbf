"""Get a request's samples from a server that carries on from a prefill."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import TypeAlias

from doctest_complete.models.boundary import loose_end
from doctest_complete.models.failures import RequestFailure
from doctest_complete.models.llama import Llama
from doctest_complete.models.reasoning import without_reasoning
from doctest_complete.models.sampling import sample_seed
from doctest_complete.models.transport import Delta
from doctest_complete.models.vllm import Vllm
from doctest_complete.values.model import CutOff, Reply, Request

#: A sample is in a loop once it ends in three copies of a text, with this many characters or more.
LOOP_LENGTH = 150
LONGEST_PERIOD = 300

#: Its `stream` gives samples that begin with an opening: as many as fit, each announced by an
#: empty piece.
Continuer: TypeAlias = Llama | Vllm


class _Unbound(Exception):
    """The server did not begin a sample as it was told to."""


class Continuation:
    """One request. Another thread may take `reply` at any time, and gets the finished samples."""

    def __init__(self, request: Request, on_text: Callable[[str], None]) -> None:
        self._request, self._on_text = request, on_text
        self._texts: dict[int, str] = {}
        self._usage: list[tuple[int, int]] = []

    def run(self, server: Continuer) -> None:
        """Raises `RequestFailure`, after which it may be run again for the missing samples."""
        request = self._request
        opening = loose_end(request.prefill, request.mid_line, server.tokens)
        while missing := [n for n in range(request.samples) if n not in self._texts]:
            try:
                self._batch(server, opening, missing)
            except _Unbound:
                opening = ""

    def reply(self, seconds: float) -> Reply:
        texts = tuple(text for _, text in sorted(self._texts.copy().items()))
        read, written = map(sum, zip((0, 0), *self._usage, strict=True))
        return Reply(texts, read, written, seconds)

    def _batch(self, server: Continuer, opening: str, numbers: list[int]) -> None:
        request = replace(
            self._request,
            prefill=self._request.prefill.removesuffix(opening),
            stop=tuple(stop for stop in self._request.stop if stop not in opening),
            samples=len(numbers),
            seed=sample_seed(self._request.seed, numbers[0]),
        )
        samples: defaultdict[int, Delta] = defaultdict(Delta)
        running: set[int] = set()
        read = written = 0
        self._usage.append((read, written))
        with closing(server.stream(request, opening)) as pieces:
            for piece in pieces:
                read = piece.prompt_tokens or read
                written = piece.completion_tokens or written + bool(piece.text)
                self._usage[-1] = (read, written)
                if piece.sample < len(numbers):
                    number = numbers[piece.sample]
                    samples[number] += piece
                    if number not in self._texts:
                        self._take(number, samples[number], opening, has_grown=bool(piece.text))
                (running.add if piece.text and not piece.finished else running.discard)(
                    piece.sample
                )
                if running and samples.keys() <= self._texts.keys():
                    break  # What the server is still writing is of no use.
        if samples.keys().isdisjoint(self._texts):
            raise RequestFailure(None, "the reply broke off")

    def _take(self, number: int, sample: Delta, opening: str, has_grown: bool) -> None:
        """Show the first sample as it grows, and keep each that has ended."""
        if not opening.startswith(sample.text[: len(opening)]):
            raise _Unbound
        new = sample.text[len(opening) :]
        stops = [new.index(stop) for stop in self._request.stop if stop in new]
        text = self._request.prefill + new[: min(stops, default=None)]
        if not self._request.prefill:
            text = without_reasoning(text, self._request.user)
        if number == 0 and has_grown and new:
            self._on_text(text)
        if sample.finished or stops or is_looping(new):
            is_whole = stops or (sample.finished and not sample.cut_off)
            self._texts[number] = text if is_whole else CutOff(text)


def is_looping(text: str) -> bool:
    r"""
    >>> is_looping("x = 1\n" + "x = x + 1\n" * 20), is_looping("print()\n" * 5)
    (True, False)
    """
    for period in range(1, min(LONGEST_PERIOD, len(text) // 3) + 1):
        span = max(3 * period, LOOP_LENGTH)
        if span <= len(text) and text.endswith(text[-span:-period]):
            return True
    return False
