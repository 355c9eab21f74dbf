"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Generator
from functools import lru_cache
from typing import Any

import anthropic

from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import Piece, as_failures, client_options
from doctest_complete.protocols.model import Request


def stream(endpoint: Endpoint, request: Request, options: dict[str, Any]) -> Generator[Piece]:
    with (
        as_failures(anthropic),
        _client(endpoint).messages.create(
            model=endpoint.model,
            system=request.system or anthropic.omit,
            messages=[{"role": "user", "content": request.user}],
            max_tokens=options["max_tokens"],
            stream=True,
            # Only older models take a temperature, and newer SDKs have no argument for it.
            extra_body={name: options[name] for name in ["temperature"] if name in options},
        ) as events,
    ):
        yield from map(_piece, events)


@lru_cache(maxsize=8)
def _client(endpoint: Endpoint) -> anthropic.Anthropic:
    return anthropic.Anthropic(**client_options(anthropic, endpoint))


def _piece(event: Any) -> Piece:
    if event.type == "message_start":
        return Piece(prompt_tokens=event.message.usage.input_tokens)
    if event.type == "content_block_delta":
        text = event.delta.text if event.delta.type == "text_delta" else ""
        return Piece(text=text, reasoned=event.delta.type == "thinking_delta")
    if event.type == "message_delta":
        return Piece(
            finished=True,
            cut_off=event.delta.stop_reason == "max_tokens",
            completion_tokens=event.usage.output_tokens,
        )
    return Piece()
