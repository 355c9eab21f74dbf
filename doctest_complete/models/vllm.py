"""vLLM, whose chat API can continue a reply."""

from __future__ import annotations

import re
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass

from doctest_complete.models.failures import RequestFailure
from doctest_complete.models.plain_http import Site
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.sampling import CUT_OFFS
from doctest_complete.models.transport import Delta
from doctest_complete.values.model import Request

#: Servers may refuse more. The others are looked for in the text as it comes.
MOST_STOPS = 4
#: Some set-ups refuse our options, or take a continued reply for reasoning. Those can still chat.
_TRIAL = Request("code", "", "Count.", "1, 2,", temperature=0.7, max_tokens=2)


@dataclass(frozen=True)
class Vllm:
    """Raises `RequestFailure`."""

    site: Site
    endpoint: Endpoint
    window: int

    @classmethod
    def at(cls, site: Site, endpoint: Endpoint) -> Vllm:
        """It fails where the server is something else."""
        with suppress(ValueError, LookupError, TypeError):
            for model in site.ask("/v1/models")["data"]:
                # gpt-oss is not served through its chat template, so it starts a new turn.
                continues = "gpt-oss" not in f"{model['id']} {model.get('root')}"
                if model["owned_by"] == "vllm" and model["id"] == endpoint.model and continues:
                    server = cls(site, endpoint, int(model["max_model_len"]))
                    if "".join(piece.text for piece in server.stream(_TRIAL, "")):
                        return server
        raise RequestFailure(None, "it is no vLLM that can continue this model")

    def tokens(self, text: str) -> list[int]:
        body = {"model": self.endpoint.model, "prompt": text, "add_special_tokens": False}
        try:
            return list(self.site.ask("/tokenize", body)["tokens"])
        except RequestFailure as failure:
            if failure.status in (403, 404):  # A gateway may let nothing but /v1 through.
                return []
            raise

    def stream(self, request: Request, opening: str) -> Generator[Delta]:
        from doctest_complete.models import openai_api

        extras = {
            **CUT_OFFS,
            "continue_final_message": bool(request.prefill),
            "add_generation_prompt": not request.prefill,
            "chat_template_kwargs": {"enable_thinking": False},
            "structured_outputs": {"regex": _literal(opening) + r"(.|\n)*"} if opening else None,
        }
        options = {
            "max_tokens": request.max_tokens + len(opening),
            "n": request.samples if request.temperature else 1,
            "stop": request.stop[:MOST_STOPS],
            "temperature": request.temperature,
            "seed": request.seed,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        yield from map(Delta, range(request.samples if request.temperature else 1))
        yield from openai_api.stream(self.endpoint, request, {**options, "extra_body": extras})


def _literal(text: str) -> str:
    """Unlike `re.escape`, it leaves alone what other dialects do not let one escape."""
    return re.sub(r"[\\.^$*+?{}()\[\]|]", r"\\\g<0>", text)
