"""A model on a server that the user named."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from doctest_complete.models.call import Call
from doctest_complete.models.chat import Chat
from doctest_complete.models.continuation import Continuation, Continuer
from doctest_complete.models.failures import RequestFailure, explain, retrying
from doctest_complete.models.llama import Llama
from doctest_complete.models.plain_http import Site
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import CONNECT_SECONDS
from doctest_complete.models.vllm import Vllm
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Progress
from doctest_complete.values.model import Reply, Request


class RemoteModel:
    remote = True

    def __init__(self, endpoint: Endpoint, emit: Emit) -> None:
        self._endpoint = endpoint
        self._emit = emit

    @property
    def name(self) -> str:
        endpoint = self._endpoint
        name = f"{endpoint.provider_name}:{endpoint.model}"
        return name if endpoint.url == endpoint.provider.url else f"{name} at {endpoint.url}"

    @property
    def continues(self) -> bool:
        return self._continuer is not None

    @property
    def window(self) -> int:
        return (self._continuer or self._endpoint.provider).window

    @property
    def at_once(self) -> bool:
        server = self._continuer
        return server.slots > 1 if isinstance(server, Llama) else self._endpoint.provider.at_once

    def generate(
        self, request: Request, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Reply:
        endpoint = self._endpoint
        if endpoint.official and not endpoint.key:
            raise ModelError(f"{self.name} needs a key. Set {endpoint.key_variable}.")
        started, call = time.monotonic(), Call(should_stop)
        show, tell = call.relay(on_text), call.relay(self._tell_of_pause)
        continuation = Continuation(request, show)
        work: Continuation | Chat = continuation
        try:
            with call:
                [server] = call.run(lambda: self._continuer)
                if server:
                    call.run(lambda: retrying(lambda: continuation.run(server), tell, call.over))
                else:
                    work = Chat(endpoint, request, call, show, tell)
                    work.run()
        except RequestFailure as failure:
            raise explain(failure, endpoint) from None
        return work.reply(time.monotonic() - started)

    @cached_property
    def _continuer(self) -> Continuer | None:
        """Set where the server can continue. A fault is left for the first request to report."""
        endpoint = self._endpoint
        if endpoint.provider_name != "openai" or endpoint.official:
            return None
        site = Site(endpoint.url.removesuffix("/v1"), endpoint.key, direct=endpoint.loopback)
        hasty = replace(site, timeout=CONNECT_SECONDS)
        with suppress(RequestFailure):
            return replace(Llama.at(hasty), site=site)
        with suppress(RequestFailure):
            return replace(Vllm.at(hasty, endpoint), site=site)
        return None

    def _tell_of_pause(self, seconds: float) -> None:
        self._emit(Progress(f"{self.name} did not answer; trying again in {seconds:.0f} s"))
