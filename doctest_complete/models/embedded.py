"""The embedded model: one llama.cpp server, shared by all the completions of this process."""

from __future__ import annotations

import atexit
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from doctest_complete.models.call import POLL_SECONDS, Call
from doctest_complete.models.continuation import Continuation
from doctest_complete.models.engines import find_engine
from doctest_complete.models.failures import RequestFailure
from doctest_complete.models.llama import Llama
from doctest_complete.models.plain_http import Site
from doctest_complete.models.server import WINDOW, Options, Server
from doctest_complete.models.weights import find_weights
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Event, Progress
from doctest_complete.values.model import Reply, Request
from doctest_complete.values.settings import Settings

IDLE_SECONDS = 600
SAMPLES_AT_ONCE = 8
PROMPTS_KEPT = 3
SLOTS = SAMPLES_AT_ONCE - 1 + PROMPTS_KEPT
#: It reads ahead this many tokens at a time. A request waits for no more than these.
TOKENS_AHEAD = 16
#: A paused server cannot let go of its weights. Beside so long a cell, those tokens cost little.
LONGEST_PAUSE = 60


class Slots:
    """A slot of the server remembers the last prompt that it read, and reads only what is new."""

    def __init__(self) -> None:
        # Further samples borrow the lowest slots, so these are the highest. The oldest is first.
        self._prompts: dict[int, list[int]] = {n: [] for n in range(SLOTS - PROMPTS_KEPT, SLOTS)}

    def choose(self, prompt: list[int]) -> int:
        """The slot that spares most reading and loses less than it spares, or else the oldest."""
        slot = max(self._prompts, key=partial(self._spared, prompt))
        del self._prompts[slot]
        self._prompts[slot] = prompt
        return slot

    def already_read(self, prompt: list[int]) -> int:
        return max(self._spared(prompt, slot) for slot in self._prompts)

    def _spared(self, prompt: list[int], slot: int) -> int:
        kept = self._prompts[slot]
        pairs = enumerate(zip(kept, prompt, strict=False))
        shared = next((n for n, (a, b) in pairs if a != b), min(len(kept), len(prompt)))
        return shared if 2 * shared >= len(kept) else 0


class Loaded:
    """A server, and what it has been asked."""

    def __init__(self, server: Server, may_use_gpu: bool) -> None:
        self.server, self.slots = server, Slots()
        self.choice = server.options.weights, may_use_gpu
        self.last_request = time.monotonic()
        #: Whether its latest work is reading ahead. Only then may it be paused.
        self._is_ahead = False
        self._pausing = threading.Lock()

    @property
    def is_in_use(self) -> bool:
        """Only requests count, so that reading ahead does not keep the weights in memory."""
        return time.monotonic() - self.last_request < IDLE_SECONDS

    def connect(self, call: Call) -> Llama:
        with self._pausing:
            self._is_ahead = False
        self.resume()
        [llama] = call.run(lambda: Llama.at(Site(self.server.url(), self.server.options.key)))
        return replace(llama, slots=SAMPLES_AT_ONCE, choose_slot=self.slots.choose)

    def read_ahead(self, request: Request, should_stop: Callable[[], bool]) -> None:
        """Read a prompt that the next one is likely to begin with. Requests go first."""
        with suppress(RequestFailure, ModelError), Call(should_stop) as call:
            llama = self.connect(call)
            [prompt] = call.run(lambda: llama.prompt(request)[: llama.window - 1])
            while True:
                with _my_turn(call):
                    if (start := self.slots.already_read(prompt)) == len(prompt):
                        return
                    self._is_ahead = True
                    call.run(partial(llama.read, prompt[: start + TOKENS_AHEAD]))
                time.sleep(0.002)  # Or a request that is waiting would never get the turn.

    def give_way(self) -> None:
        """Pause any reading ahead, until `resume`, the next request, or `LONGEST_PAUSE`."""
        with self._pausing:
            if self._is_ahead and not self.server.is_paused:
                self.server.pause()
                timer = threading.Timer(LONGEST_PAUSE, self.resume)
                timer.daemon = True
                timer.start()

    def resume(self) -> None:
        with self._pausing:
            self.server.resume()


#: One request may fill the server's whole context, so threads take turns.
_turn = threading.Lock()
_loaded: Loaded | None = None


def loaded_model() -> Loaded | None:
    return _loaded


class EmbeddedModel:
    remote = False
    continues = True
    at_once = False
    window = WINDOW

    def __init__(self, settings: Settings, emit: Emit) -> None:
        self._settings, self._emit = settings, emit
        self._weights = find_weights(settings)

    @property
    def name(self) -> str:
        return f"local:{self._weights.name}"

    def generate(
        self, request: Request, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Reply:
        call, started = Call(should_stop), time.monotonic()
        work = Continuation(request, call.relay(on_text))
        if _loaded:
            _loaded.resume()  # Reading ahead may have been paused while it had the turn.
        with call, _my_turn(call):
            try:
                loaded, llama = self._ready(call)
            finally:
                started = time.monotonic()  # Loading does not count, even if it was stopped.
            loaded.last_request = started
            try:
                call.run(lambda: work.run(llama))
            except RequestFailure as failure:
                raise _explain(failure, loaded.server) from None
        return work.reply(time.monotonic() - started)

    def _ready(self, call: Call) -> tuple[Loaded, Llama]:
        """The server, with the weights in memory. A call that is stopped leaves it loading."""
        global _loaded

        def emit(event: Event) -> None:
            call.check()
            self._emit(event)

        choice = str(self._weights.find()), self._settings.gpu
        if _loaded and _loaded.choice == choice and _loaded.server.process.poll() is None:
            # Asking is surer than polling: a process that was killed takes a while to end.
            with suppress(RequestFailure):
                return _loaded, _loaded.connect(call)
        engine = find_engine(self._settings)
        options = Options(str(self._weights.fetch(emit)), SLOTS, idle_seconds=IDLE_SECONDS)
        stop_server()
        emit(Progress(f"Loading {self._weights.name}"))
        _loaded = Loaded(Server(engine, options), self._settings.gpu)
        try:
            return _loaded, _loaded.connect(call)
        except RequestFailure as failure:
            raise _explain(failure, _loaded.server) from None


@atexit.register
def stop_server() -> None:
    global _loaded
    if _loaded:
        _loaded.server.stop()
        _loaded = None


@contextmanager
def _my_turn(call: Call) -> Iterator[None]:
    while not _turn.acquire(timeout=POLL_SECONDS):
        call.check()
    try:
        yield
    finally:
        _turn.release()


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
