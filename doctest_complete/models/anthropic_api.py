"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Generator
from functools import lru_cache
from typing import Any

import anthropic

from doctest_complete.models import transport
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import Delta
from doctest_complete.values.model import Request


def stream(endpoint: Endpoint, request: Request, options: dict[str, Any]) -> Generator[Delta]:
    with (
        transport.as_failures(anthropic),
        _client(endpoint).messages.with_streaming_response.create(
            model=endpoint.model,
            system=request.system or anthropic.omit,
            messages=[{"role": "user", "content": request.user}],
            max_tokens=options["max_tokens"],
            stream=True,
            timeout=transport.timeout(anthropic, request),
            # Only older models take a temperature, and newer SDKs have no argument for it.
            extra_body={name: options[name] for name in ["temperature"] if name in options},
        ) as answer,
    ):
        yield from map(_piece, transport.events(answer.iter_bytes()))


@lru_cache(maxsize=8)
def _client(endpoint: Endpoint) -> anthropic.Anthropic:
    return anthropic.Anthropic(**transport.client_options(anthropic, endpoint))


def _piece(event: dict[str, Any]) -> Delta:
    kind, delta = event.get("type"), event.get("delta", {})
    if kind == "message_start":
        return Delta(prompt_tokens=event["message"]["usage"]["input_tokens"])
    if kind == "content_block_delta":
        return Delta(text=delta.get("text", ""), reasoned=delta["type"] == "thinking_delta")
    if kind == "message_delta":
        return Delta(
            finished=True,
            cut_off=delta["stop_reason"] in ("max_tokens", "model_context_window_exceeded"),
            declined=delta["stop_reason"] == "refusal",
            completion_tokens=event["usage"]["output_tokens"],
        )
    return Delta()
