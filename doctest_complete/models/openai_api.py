"""OpenAI's chat API, which Gemini, Ollama, vLLM and many others speak too."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import lru_cache
from typing import Any

import openai

from doctest_complete.models import transport
from doctest_complete.models.failures import reported
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import Delta
from doctest_complete.values.model import Request


def stream(endpoint: Endpoint, request: Request, options: dict[str, Any]) -> Generator[Delta]:
    body: dict[str, Any] = {
        "model": endpoint.model,
        "messages": transport.messages_of(request.system, request.user, request.prefill),
        "timeout": transport.timeout(openai, request),
        **options,
    }
    with (
        transport.as_failures(openai),
        # The SDK's parsed stream hides [DONE], which alone tells some servers' end from a break.
        _client(endpoint).chat.completions.with_streaming_response.create(**body) as answer,
    ):
        if answer.headers.get("content-type", "").startswith("application/json"):
            whole: Any = answer.json()
            if whole.get("error"):
                raise reported(whole, otherwise=400)
            yield from _pieces(whole)
            return
        begun: set[int] = set()
        for event in transport.events(answer.iter_bytes()):
            if event is transport.DONE:
                yield from (Delta(sample, finished=True) for sample in begun)
                return
            for piece in _pieces(event):
                begun.add(piece.sample)
                yield piece


@lru_cache(maxsize=8)
def _client(endpoint: Endpoint) -> openai.OpenAI:
    return openai.OpenAI(**transport.client_options(openai, endpoint))


def _pieces(chunk: dict[str, Any]) -> Iterator[Delta]:
    """Compatible servers leave out any field that they please, or make it null."""
    for choice in chunk.get("choices") or ():
        part = choice.get("delta") or choice.get("message") or {}
        ending = choice.get("finish_reason") or ""
        yield Delta(
            sample=choice.get("index") or 0,
            text=_text(part.get("content")),
            finished=bool(ending or choice.get("message")),
            cut_off=ending == "length",
            declined=ending.startswith("content_filter") or bool(part.get("refusal")),
            excuse=part.get("refusal") or "",
            reasoned=bool(part.get("reasoning") or part.get("reasoning_content")),
        )
    if usage := chunk.get("usage"):
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        yield Delta(
            reasoned=bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
            prompt_tokens=(usage.get("prompt_tokens") or 0) - cached,
            completion_tokens=usage.get("completion_tokens") or 0,
        )


def _text(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")
