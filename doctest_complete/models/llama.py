"""A client for llama.cpp's own API, which can continue a reply and share a prompt among samples."""

from __future__ import annotations

import http.client
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from doctest_complete.errors import ModelError
from doctest_complete.models.failures import Failure
from doctest_complete.models.sampling import sample_seed
from doctest_complete.protocols.model import Reply, Request

#: On a shared server a request may queue for minutes before its first token.
SILENCE_SECONDS = 900.0
#: A prompt that leaves fewer tokens than this for its reply is refused.
SHORTEST_REPLY = 32
#: A word or a run of punctuation: no token reaches back past the start of one.
LAST_WORD = re.compile(r" ?(?:[A-Za-z]+|[!-/:-@\[-`{-~]+)$")
#: These cut off the unlikely tokens, which from a small model are mostly junk. Without the
#: first, the server sorts the whole vocabulary for each token that it writes.
TOP_K = 40
TOP_P = 0.95
MIN_P = 0.05
#: Without it, SmolLM3's template adds forty tokens, among them today's date.
BARE_SYSTEM = "/system_override"


@dataclass(frozen=True)
class Capacity:
    window: int
    slots: int
    #: What the system message must end with, for the chat template to add nothing to it.
    bare_system: str = ""


class LlamaClient:
    """Raises `Failure`. The standard library's client imports fast and follows no redirect."""

    def __init__(self, url: str, key: str | None) -> None:
        self._url = urlsplit(url)
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def capacity(self, timeout: float = SILENCE_SECONDS) -> Capacity | None:
        """None where the server is something other than llama.cpp with one model."""
        with self._open("/props", None, timeout) as response:
            answer = response.read()
        try:
            properties = json.loads(answer)
            window = int(properties["default_generation_settings"]["n_ctx"])
            bare = BARE_SYSTEM if BARE_SYSTEM in properties.get("chat_template", "") else ""
            return Capacity(window, int(properties["total_slots"]), bare) if window > 0 else None
        except (ValueError, LookupError, TypeError):
            return None

    def generate(
        self, request: Request, on_text: Callable[[str], None], capacity: Capacity, slot: int = -1
    ) -> Reply:
        """`slot` is where the server keeps this prompt for next time; -1 lets it choose."""
        started = time.monotonic()
        found = LAST_WORD.search(request.prefill[-80:]) if request.mid_line else None
        loose_end = found[0] if found else ""
        request = replace(request, prefill=request.prefill.removesuffix(loose_end))
        prompt = self._prompt(replace(request, system=request.system + capacity.bare_system))
        room = capacity.window - len(prompt)
        if room < min(SHORTEST_REPLY, request.max_tokens):
            raise ModelError(
                f"The prompt takes {len(prompt)} tokens, and this model has {capacity.window} for "
                "a prompt and its reply. Shorten the cell, or choose a --model that takes more."
            )
        length = min(request.max_tokens, room)
        at_once = min(capacity.slots, room // length)
        body = {
            "prompt": prompt,
            "n_predict": length,
            "stop": request.stop,
            "temperature": request.temperature,
            "top_p": TOP_P,
            "top_k": TOP_K,
            "min_p": MIN_P,
            "logit_bias": [[token, False] for token in self._single_tokens(request.banned)],
            "id_slot": slot,
            "cache_prompt": True,
            "stream": True,
        }
        if loose_end:
            # After " Ordered" no model writes "Dict", since it has only seen " OrderedDict".
            # So it writes the last word again, bound to begin with the same characters.
            body["grammar"] = f'root ::= {json.dumps(loose_end)} [^\\n]* "\\n"?'
        texts = [request.prefill] * request.samples
        read = written = 0
        for first in range(0, request.samples, at_once):
            body["n_cmpl"] = min(at_once, request.samples - first)
            body["seed"] = sample_seed(request.seed, first)
            with self._open("/completion", body, SILENCE_SECONDS) as response:
                for event in _events(response, min(at_once, request.samples - first)):
                    index = first + event.get("index", 0)
                    texts[index] += event["content"]
                    if index == 0 and event["content"]:
                        on_text(texts[0])
                    if event["stop"]:
                        written += event["tokens_predicted"]
                        read += event["timings"]["prompt_n"] if index == first else 0
        return Reply(tuple(texts), read, written, time.monotonic() - started)

    def _prompt(self, request: Request) -> list[int]:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages.append({"role": "user", "content": request.user})
        # A prefill must follow the turn's start, not an open reasoning tag.
        chat = {"messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
        text = self._ask("/apply-template", chat)["prompt"] + request.prefill
        return list(self._ask("/tokenize", {"content": text, "add_special": True})["tokens"])

    def _single_tokens(self, texts: Sequence[str]) -> list[int]:
        """A text of several tokens is left out, since each of them has other uses."""
        spelt = [self._ask("/tokenize", {"content": text})["tokens"] for text in texts]
        return [tokens[0] for tokens in spelt if len(tokens) == 1]

    def _ask(self, path: str, body: dict[str, Any]) -> Any:
        with self._open(path, body, SILENCE_SECONDS) as response:
            return json.load(response)

    @contextmanager
    def _open(
        self, path: str, body: dict[str, Any] | None, timeout: float
    ) -> Iterator[http.client.HTTPResponse]:
        """Leaving the block, as an interrupt does, hangs up, and so stops the server writing."""
        secure = self._url.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        try:
            with closing(
                connect(self._url.hostname or "", self._url.port, timeout=timeout)
            ) as link:
                link.request("POST" if body else "GET", self._url.path + path, data, self._headers)
                with link.getresponse() as response:
                    if response.status != 200:
                        text = response.read().decode(errors="replace")
                        raise Failure(response.status, text, response.getheader("Retry-After"))
                    yield response
        except (OSError, http.client.HTTPException, json.JSONDecodeError) as error:
            raise Failure(None, str(error) or type(error).__name__) from None


def _events(response: http.client.HTTPResponse, samples: int) -> Iterator[dict[str, Any]]:
    for line in response:
        if line.startswith(b"data: "):
            event = json.loads(line.removeprefix(b"data: ").decode(errors="replace"))
            if "error" in event:
                raise Failure(500, json.dumps(event))
            samples -= event["stop"]
            yield event
    if samples:
        raise Failure(None, "the reply broke off")
