"""OpenAI's chat API, which Gemini, Ollama, vLLM and many others speak too."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import lru_cache
from typing import Any

import openai

from doctest_complete.models.providers import Endpoint
from doctest_complete.models.transport import Piece, as_failures, client_options
from doctest_complete.protocols import Request


def stream(endpoint: Endpoint, request: Request, options: dict[str, Any]) -> Generator[Piece]:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages.append({"role": "user", "content": request.user})
    with as_failures(openai):
        create: Any = _client(endpoint).chat.completions.create
        answer = create(model=endpoint.model, messages=messages, **options)
        if not options.get("stream"):
            yield from _pieces(answer)
            return
        with answer:
            for chunk in answer:
                yield from _pieces(chunk)


@lru_cache(maxsize=8)
def _client(endpoint: Endpoint) -> openai.OpenAI:
    return openai.OpenAI(**client_options(openai, endpoint))


def _pieces(chunk: Any) -> Iterator[Piece]:
    """Compatible servers leave out any field that they please; the SDK then has None."""
    for choice in chunk.choices or ():
        part = getattr(choice, "delta", None) or getattr(choice, "message", None)
        yield Piece(
            sample=choice.index or 0,
            text=getattr(part, "content", None) or "",
            finished=bool(choice.finish_reason),
            cut_off=choice.finish_reason == "length",
            reasoned=any(getattr(part, name, None) for name in ("reasoning", "reasoning_content")),
        )
    if usage := chunk.usage:
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
        yield Piece(
            reasoned=bool(getattr(usage.completion_tokens_details, "reasoning_tokens", None)),
            prompt_tokens=(usage.prompt_tokens or 0) - cached,
            completion_tokens=usage.completion_tokens or 0,
        )
