"""The embedded model: one llama.cpp server, shared by all the completions of this process."""

from __future__ import annotations

import atexit
import subprocess
import threading
from collections.abc import Callable
from dataclasses import replace

from doctest_complete.errors import ModelError
from doctest_complete.events import Emit, Progress
from doctest_complete.models.failures import Failure
from doctest_complete.models.llama import Capacity, LlamaClient
from doctest_complete.models.server import WINDOW, Options, Server
from doctest_complete.models.weights import Weights
from doctest_complete.protocols.model import Reply, Request

IDLE_SECONDS = 600
SAMPLES_AT_ONCE = 8
# A slot remembers the last prompt that it read. Prompts that begin alike share one, and the others
# keep out of it, so that nothing is read twice. Further samples borrow the lowest slots, so these
# are the highest.
SLOTS = SAMPLES_AT_ONCE + 2
SLOT_FOR = {"draft": SLOTS - 1, "code": SLOTS - 1, "repair": SLOTS - 2}
OTHER_SLOT = SLOTS - 3

#: One request may fill the server's whole context, so threads take turns.
_turn = threading.Lock()
_server: Server | None = None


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
        with _turn:
            server = self._running_server()
            client = _client(server)
            try:
                # A user's own model may have been trained on a shorter window than ours.
                capacity = client.capacity() or Capacity(WINDOW, SLOTS)
                slot = SLOT_FOR.get(request.purpose, OTHER_SLOT)
                return client.generate(
                    request, on_text, replace(capacity, slots=SAMPLES_AT_ONCE), slot
                )
            except Failure as failure:
                raise _explain(failure, server) from None

    def _running_server(self) -> Server:
        global _server
        if _server and _server.options.weights == str(self._weights.find()) and _answers(_server):
            return _server
        weights = self._weights.fetch(self._emit)
        stop_server()
        self._emit(Progress(f"Loading {self._weights.name}"))
        _server = Server(Options(str(weights), SLOTS, idle_seconds=IDLE_SECONDS))
        return _server


@atexit.register
def stop_server() -> None:
    global _server
    if _server:
        _server.stop()
        _server = None


def _client(server: Server) -> LlamaClient:
    return LlamaClient(server.url(), server.options.key)


def _answers(server: Server) -> bool:
    """Asking is surer than polling: a process that was killed takes a while to end."""
    try:
        return server.process.poll() is None and bool(_client(server).capacity())
    except Failure:
        return False


def _explain(failure: Failure, server: Server) -> ModelError:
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
