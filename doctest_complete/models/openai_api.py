"""OpenAI's chat API, which Gemini, Ollama, vLLM and many others speak too."""

from __future__ import annotations

import itertools
import json
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache
from typing import Any

import openai

from doctest_complete.models.failures import Failure
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import Piece, as_failures, client_options
from doctest_complete.protocols.model import Request


def stream(endpoint: Endpoint, request: Request, options: dict[str, Any]) -> Generator[Piece]:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages.append({"role": "user", "content": request.user})
    body: dict[str, Any] = {"model": endpoint.model, "messages": messages, **options}
    with (
        as_failures(openai),
        # The SDK's parsed stream hides [DONE], which alone tells some servers' end from a break.
        _client(endpoint).chat.completions.with_streaming_response.create(**body) as answer,
    ):
        if answer.headers.get("content-type", "").startswith("application/json"):
            yield from _pieces(answer.json())
            return
        begun: set[int] = set()
        for data in event_data(answer.iter_bytes()):
            if data == "[DONE]":
                yield from (Piece(sample, finished=True) for sample in begun)
                return
            for piece in _pieces(json.loads(data)):
                begun.add(piece.sample)
                yield piece


def event_data(chunks: Iterable[bytes]) -> Iterator[str]:
    """The data of each server-sent event, however the bytes are cut.

    >>> list(event_data([b": ping\\n\\ndata: caf\\xc3", b"\\xa9\\r\\n\\r\\ndata:[DONE]"]))
    ['café', '[DONE]']
    """
    rest = b""
    for chunk in itertools.chain(chunks, [b"\n"]):
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
                yield data.decode(errors="replace")


@lru_cache(maxsize=8)
def _client(endpoint: Endpoint) -> openai.OpenAI:
    return openai.OpenAI(**client_options(openai, endpoint))


def _pieces(chunk: dict[str, Any]) -> Iterator[Piece]:
    """Compatible servers leave out any field that they please, or make it null."""
    if chunk.get("error"):
        raise Failure(500, json.dumps(chunk))
    for choice in chunk.get("choices") or ():
        part = choice.get("delta") or choice.get("message") or {}
        yield Piece(
            sample=choice.get("index") or 0,
            text=_text(part.get("content")),
            finished=bool(choice.get("finish_reason") or choice.get("message")),
            cut_off=choice.get("finish_reason") == "length",
            reasoned=bool(part.get("reasoning") or part.get("reasoning_content")),
        )
    if usage := chunk.get("usage"):
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        yield Piece(
            reasoned=bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
            prompt_tokens=(usage.get("prompt_tokens") or 0) - cached,
            completion_tokens=usage.get("completion_tokens") or 0,
        )


def _text(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""
