"""A model on a server that the user named."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from doctest_complete.errors import ModelError
from doctest_complete.events import Emit, Progress
from doctest_complete.models.chat import Chat
from doctest_complete.models.failures import Failure, explain, retrying
from doctest_complete.models.llama import Capacity, LlamaClient
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import CONNECT_SECONDS
from doctest_complete.protocols.model import Reply, Request


class RemoteModel:
    remote = True
    at_once = True

    def __init__(self, endpoint: Endpoint, emit: Emit) -> None:
        self._endpoint = endpoint
        self._emit = emit
        self._llama = LlamaClient(endpoint.url.removesuffix("/v1"), endpoint.key)

    @property
    def name(self) -> str:
        endpoint = self._endpoint
        name = f"{endpoint.provider_name}:{endpoint.model}"
        return name if endpoint.url == endpoint.provider.url else f"{name} at {endpoint.url}"

    @property
    def continues(self) -> bool:
        return self._capacity is not None

    @property
    def window(self) -> int:
        return (self._capacity or self._endpoint.provider).window

    def generate(
        self, request: Request, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Reply:
        endpoint = self._endpoint
        if endpoint.official and not endpoint.key:
            raise ModelError(f"{self.name} needs a key. Set {endpoint.key_variable}.")
        try:
            if capacity := self._capacity:
                return retrying(
                    lambda: self._llama.generate(request, on_text, capacity),
                    self._tell_of_pause,
                    threading.Event(),
                )
            return Chat(endpoint, request, on_text, self._tell_of_pause).reply()
        except Failure as failure:
            raise explain(failure, endpoint) from None

    @cached_property
    def _capacity(self) -> Capacity | None:
        """Set where the server is llama.cpp. A fault is left for the first request to report."""
        if self._endpoint.provider_name == "openai" and not self._endpoint.official:
            with suppress(Failure):
                return self._llama.capacity(CONNECT_SECONDS)
        return None

    def _tell_of_pause(self, seconds: float) -> None:
        self._emit(Progress(f"{self.name} did not answer; trying again in {seconds:.0f} s"))
