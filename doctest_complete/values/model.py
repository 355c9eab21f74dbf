"""What the engine asks of a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

Purpose = Literal["header", "tier", "draft", "code", "repair"]
#: In a form, the rest of the line is the model's to write.
FREE = "\ue000"


@dataclass(frozen=True)
class Request:
    purpose: Purpose
    system: str
    user: str
    #: The start of the assistant's turn, and the texts that end it. Both are empty
    #: unless the model `continues`. A prefill never ends in whitespace.
    prefill: str = ""
    stop: tuple[str, ...] = ()
    samples: int = 1
    temperature: float = 0.0
    #: For the answer alone. A back end adds room for prose and reasoning where it needs to.
    max_tokens: int = 320
    seed: int | None = None
    #: The prefill stops where the user did, which may be inside what is one token to the model.
    mid_line: bool = False
    #: Texts that the model should not write; one that begins with a space, only after an
    #: indent. Only llama.cpp can be held to that.
    banned: tuple[str, ...] = ()
    #: All that it is to write, but where a line ends in `FREE`. A mere line end is only how it
    #: begins. Only llama.cpp keeps to it.
    form: str = ""


class CutOff(str):
    """A turn that the model did not end itself, though what there is of it may well run."""


@dataclass(frozen=True)
class Reply:
    #: One whole assistant turn for each sample, prefill included and reasoning left out. A turn
    #: may be empty or `CutOff`. Samples that were stopped or declined are missing.
    texts: tuple[str, ...]
    #: Tokens that the model read (not those that it had cached, where it says) and wrote.
    prompt_tokens: int = 0
    completion_tokens: int = 0
    #: Time spent waiting for the model, loading apart.
    seconds: float = 0.0


class Model(Protocol):
    @property
    def name(self) -> str:
        """What answers, as exactly as is known without a download, a start or a request."""

    @property
    def remote(self) -> bool:
        """Whether requests leave the user's own embedded model."""

    @property
    def continues(self) -> bool:
        """Whether it carries on from a prefill. Asking may contact the model's server."""

    @property
    def window(self) -> int:
        """The tokens that one prompt and its reply may take."""

    @property
    def at_once(self) -> bool:
        """Whether it answers two different requests in about the time of one."""

    def generate(
        self, request: Request, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Reply:
        """Answer, or raise ModelError. `on_text` gets the first sample so far as it grows.

        Once `should_stop` is true it returns within about a second, with the finished samples.
        """
