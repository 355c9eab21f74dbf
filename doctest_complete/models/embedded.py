"""The embedded model: one llama.cpp server, shared by all the completions of this process."""

from __future__ import annotations

import atexit
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from doctest_complete.models.call import POLL_SECONDS, Call
from doctest_complete.models.continuation import Continuation
from doctest_complete.models.failures import RequestFailure
from doctest_complete.models.llama import Llama
from doctest_complete.models.plain_http import Site
from doctest_complete.models.server import WINDOW, Options, Server, fetch_for_engine
from doctest_complete.models.weights import Weights
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Event, Progress
from doctest_complete.values.model import Reply, Request

IDLE_SECONDS = 600
SAMPLES_AT_ONCE = 8
PROMPTS_KEPT = 3
SLOTS = SAMPLES_AT_ONCE - 1 + PROMPTS_KEPT


class Slots:
    """A slot of the server remembers the last prompt that it read, and reads only what is new."""

    def __init__(self) -> None:
        # Further samples borrow the lowest slots, so these are the highest. The oldest is first.
        self._prompts: dict[int, list[int]] = {n: [] for n in range(SLOTS - PROMPTS_KEPT, SLOTS)}

    def choose(self, prompt: list[int]) -> int:
        """The slot that spares most reading and loses less than it spares, or else the oldest."""

        def spared(slot: int) -> int:
            kept = self._prompts[slot]
            pairs = enumerate(zip(kept, prompt, strict=False))
            shared = next((n for n, (a, b) in pairs if a != b), min(len(kept), len(prompt)))
            return shared if 2 * shared >= len(kept) else 0

        slot = max(self._prompts, key=spared)
        del self._prompts[slot]
        self._prompts[slot] = prompt
        return slot


#: One request may fill the server's whole context, so threads take turns.
_turn = threading.Lock()
_server: Server | None = None
_slots = Slots()


class EmbeddedModel:
    remote = False
    continues = True
    at_once = False
    window = WINDOW

    def __init__(self, weights: Weights, emit: Emit) -> None:
        self._weights = weights
        self._emit = emit

    @property
    def name(self) -> str:
        return f"local:{self._weights.name}"

    def generate(
        self, request: Request, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Reply:
        call, started = Call(should_stop), time.monotonic()
        work = Continuation(request, call.relay(on_text))
        with call, _my_turn(call):
            try:
                server, llama = self._ready(call)
            finally:
                started = time.monotonic()  # Loading does not count, even if it was stopped.
            try:
                call.run(lambda: work.run(llama))
            except RequestFailure as failure:
                raise _explain(failure, server) from None
        return work.reply(time.monotonic() - started)

    def _ready(self, call: Call) -> tuple[Server, Llama]:
        """The server, with the weights in memory. A call that is stopped leaves it loading."""
        global _server

        def emit(event: Event) -> None:
            call.check()
            self._emit(event)

        weights = str(self._weights.find())
        if _server and _server.options.weights == weights and _server.process.poll() is None:
            # Asking is surer than polling: a process that was killed takes a while to end.
            with suppress(RequestFailure):
                return _server, _connect(_server, call)
        weights = str(fetch_for_engine(self._weights, emit))
        stop_server()
        emit(Progress(f"Loading {self._weights.name}"))
        _server = Server(Options(weights, SLOTS, idle_seconds=IDLE_SECONDS))
        try:
            return _server, _connect(_server, call)
        except RequestFailure as failure:
            raise _explain(failure, _server) from None


@atexit.register
def stop_server() -> None:
    global _server
    if _server:
        _server.stop()
        _server = None


@contextmanager
def _my_turn(call: Call) -> Iterator[None]:
    while not _turn.acquire(timeout=POLL_SECONDS):
        call.check()
    try:
        yield
    finally:
        _turn.release()


def _connect(server: Server, call: Call) -> Llama:
    [llama] = call.run(lambda: Llama.at(Site(server.url(), server.options.key)))
    if not llama:
        raise RequestFailure(None, "it gave no account of itself")
    return replace(llama, slots=SAMPLES_AT_ONCE, choose_slot=_slots.choose)


def _explain(failure: RequestFailure, server: Server) -> ModelError:
    if failure.status:
        return ModelError(f"llama.cpp refused the request: {failure.text}")
    try:
        server.process.wait(1)
        cause = server.cause_of_death()
    except subprocess.TimeoutExpired:
        cause = failure.text
    stop_server()
    return ModelError(
        f"The model's process stopped while it was answering: {cause}. Run this again to restart "
        "it. If memory ran out, close other programs or choose a smaller --model."
    )
