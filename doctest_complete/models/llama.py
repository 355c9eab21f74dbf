"""llama.cpp's own API, which can continue a reply and share a prompt among samples."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from doctest_complete.models.failures import RequestFailure
from doctest_complete.models.grammar import grammar
from doctest_complete.models.plain_http import Site
from doctest_complete.models.sampling import CUT_OFFS
from doctest_complete.models.transport import Delta, events, messages_of
from doctest_complete.values.errors import PromptRefused
from doctest_complete.values.model import Request

#: A prompt that leaves fewer tokens than this for its reply is refused.
SHORTEST_REPLY = 32
#: Without it, SmolLM3's template adds a long header with today's date to the system message.
BARE_SYSTEM = "/system_override"
PLACEHOLDER = "PREFILL"


def any_slot(prompt: list[int]) -> int:
    return -1


@dataclass(frozen=True)
class Llama:
    """Raises `RequestFailure`."""

    site: Site
    window: int
    slots: int
    system_suffix: str = ""
    #: Says where the server keeps a prompt for next time.
    choose_slot: Callable[[list[int]], int] = any_slot

    @classmethod
    def at(cls, site: Site) -> Llama:
        """It fails where the server is something other than llama.cpp with one model."""
        properties = site.ask("/props")
        with suppress(ValueError, LookupError, TypeError):
            window = int(properties["default_generation_settings"]["n_ctx"])
            suffix = BARE_SYSTEM if BARE_SYSTEM in properties.get("chat_template", "") else ""
            found = cls(site, window, int(properties["total_slots"]), suffix)
            # Other servers imitate /props. This also wakes a server that has gone to sleep.
            if window > 0 and found.tokens(found._turns(Request("code", "", "Hello"))):
                return found
        raise RequestFailure(None, "it gave no account of itself")

    def tokens(self, text: str, *, whole_prompt: bool = False) -> list[int]:
        body = {"content": text, "add_special": whole_prompt}
        return list(self.site.ask("/tokenize", body)["tokens"])

    def prompt(self, request: Request) -> list[int]:
        return self.tokens(self._turns(request) + request.prefill, whole_prompt=True)

    def read(self, prompt: list[int]) -> None:
        """Have a slot read the prompt, and write nothing."""
        body = {"prompt": prompt, "n_predict": 0, "id_slot": self.choose_slot(prompt)}
        self.site.ask("/completion", body)

    def stream(self, request: Request, opening: str) -> Generator[Delta]:
        prompt = self.prompt(request)
        room = self.window - len(prompt)
        if room < min(SHORTEST_REPLY, request.max_tokens):
            raise PromptRefused(
                f"The prompt takes {len(prompt)} tokens, and this model has {self.window} for "
                "a prompt and its reply. Shorten the cell, or choose a --model that takes more."
            )
        length = min(request.max_tokens + len(opening), room)
        samples = min(request.samples, self.slots, room // length)
        body: dict[str, Any] = {
            "prompt": prompt,
            "n_predict": length,
            "n_cmpl": samples,
            "stop": request.stop,
            "temperature": request.temperature,
            "seed": request.seed,
            **CUT_OFFS,
            "id_slot": self.choose_slot(prompt),
            "cache_prompt": True,
            "stream": True,
            "timings_per_token": True,
        }
        if opening or request.banned or request.form:
            body["grammar"] = "\n".join(grammar(opening, request.banned, request.form))
        yield from map(Delta, range(samples))
        written: dict[int, int] = {}
        with self.site.open("/completion", body) as response:
            for event in events(response.iter_bytes()):
                sample = max(event.get("index", 0), 0)
                written[sample] = event.get("tokens_predicted", 0)
                yield Delta(
                    sample,
                    event["content"],
                    finished=event["stop"],
                    cut_off=event.get("stop_type") == "limit",
                    prompt_tokens=0 if sample else event.get("timings", {}).get("prompt_n", 0),
                    completion_tokens=sum(written.values()),
                )

    def _turns(self, request: Request) -> str:
        """The chat in the model's own format, up to where the prefill goes."""
        messages = messages_of(request.system + self.system_suffix, request.user)
        plain = self._format(messages)
        if request.prefill and not plain.rstrip().endswith("</think>"):
            # The server knows what must come before an answer: gpt-oss names a channel there.
            try:
                begun = self._format([*messages, {"role": "assistant", "content": PLACEHOLDER}])
                if begun.count(PLACEHOLDER) > str(messages).count(PLACEHOLDER):
                    return begun.rpartition(PLACEHOLDER)[0]
            except RequestFailure as failure:
                if failure.status not in (400, 500):
                    raise
        return plain

    def _format(self, messages: list[dict[str, str]]) -> str:
        chat: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": False}}
        return str(self.site.ask("/apply-template", {"messages": messages, **chat})["prompt"])
