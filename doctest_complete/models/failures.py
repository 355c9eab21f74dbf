"""A request that failed: whether to try again, and what to tell the user if not."""

from __future__ import annotations

import json
import math
import random
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import tenacity

from doctest_complete.models.call import Stopped
from doctest_complete.models.providers import Endpoint
from doctest_complete.values.errors import ModelError, PromptRefused

T = TypeVar("T")

#: The pauses before each further try, in seconds, unless the server names one.
PAUSES = (1.0, 2.0, 4.0, 8.0)
LONGEST_PAUSE = 60.0
SPENT_QUOTA = re.compile(r"per.?day|daily|insufficient_quota|credit balance", re.IGNORECASE)
WRONG_KEY = re.compile(r"valid API key|API.key.(not valid|invalid|expired)", re.IGNORECASE)
UNKNOWN_MODEL = re.compile(r"model.{0,80}(not.found|not exist)|(invalid|unknown) model", re.I)
TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long", re.IGNORECASE)
NO_SUCH_PATH = "Unexpected endpoint"  # LM Studio's words.
STATUS_OF = {
    401: "authentication_error|invalid_api_key",
    403: "permission_error",
    404: f"not_found|{NO_SUCH_PATH}",
    429: "rate_limit|insufficient_quota",
    400: "invalid_request|context_length|content_filter",
    500: "server_error|api_error|overloaded",
}
DECLINED = "Reword the prompt, or choose another --model."


@dataclass(eq=False)
class RequestFailure(Exception):
    """`status` is the HTTP status, or None where the connection failed. `text` is the body."""

    status: int | None
    text: str
    retry_after: str | None = None

    @property
    def message(self) -> str:
        """The server's own words.

        >>> RequestFailure(400, '[{"error": {"code": 400, "message": "No such  thing."}}]').message
        'No such thing'
        """
        found = re.search(r'"(?:message|error|detail)":\s*("(?:[^"\\]|\\.)*")', self.text)
        try:
            words = json.loads(found[1]) if found else self.text
        except ValueError:
            words = self.text
        return " ".join(re.sub(r"</?\w+[^<>]*>", " ", words).split()).rstrip(".")

    def pause(self, tries: int) -> float:
        """Seconds to wait after this many tries: for ever, where another would be of no use."""
        if self.status is None:
            return PAUSES[0] / 4 if tries == 1 else math.inf
        passing = self.status in (408, 409, 429) or self.status >= 500
        if not passing or tries > len(PAUSES) or SPENT_QUOTA.search(self.text):
            return math.inf
        # Gemini names its delay in the body.
        named = re.match(r"(\d+(?:\.\d+)?)$", self.retry_after or "") or re.search(
            r'(?:"retryDelay":\s*"|retry in )(\d+(?:\.\d+)?)s', self.text
        )
        if named:
            return float(named[1])
        # The jitter keeps a class, refused together, from coming back together.
        return PAUSES[tries - 1] * random.uniform(0.5, 1)


def reported(body: dict[str, Any], otherwise: int) -> RequestFailure:
    """An error that came with HTTP 200, under the status that it stands for.

    >>> reported({"error": {"code": 402, "message": "Pay first."}}, otherwise=500).status
    402
    """
    text = json.dumps(body)
    if code := re.search(r'"(?:code|status)": "?([45]\d\d)\b', text):
        return RequestFailure(int(code[1]), text)
    named = (status for status, words in STATUS_OF.items() if re.search(words, text))
    return RequestFailure(next(named, otherwise), text)


def retrying(
    attempt: Callable[[], T], on_pause: Callable[[float], None], cancelled: threading.Event
) -> T:
    """Call `attempt` until it works or its failure is not worth another try."""

    def pause(state: tenacity.RetryCallState) -> float:
        failure = state.outcome and state.outcome.exception()
        assert isinstance(failure, RequestFailure)
        return failure.pause(state.attempt_number)

    def sleep(seconds: float) -> None:
        on_pause(seconds)
        if cancelled.wait(seconds):
            raise Stopped

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(RequestFailure),
        wait=pause,
        stop=lambda state: state.upcoming_sleep > LONGEST_PAUSE,
        sleep=sleep,
        reraise=True,
    )(attempt)


def explain(failure: RequestFailure, endpoint: Endpoint) -> ModelError:
    """One message with the cause and the fix, and never the key."""
    said = failure.message.replace(endpoint.key, "***") if endpoint.key else failure.message
    is_about_the_prompt = "content_filter" in failure.text or TOO_LONG.search(failure.text)
    kind = PromptRefused if is_about_the_prompt else ModelError
    return kind(_explanation(failure, endpoint, said[:300]))


def _explanation(failure: RequestFailure, endpoint: Endpoint, said: str) -> str:
    status, url = failure.status, endpoint.url
    ollama = endpoint.provider_name == "ollama"
    if status is None:
        fix = "Check that the server is running, and that its address is right."
        if endpoint.official or ollama:
            fix = "Start it with `ollama serve`." if ollama else "Check the network and try again."
        return f"No complete answer came from {url} ({said}). {fix}"
    if status == 401 or WRONG_KEY.search(failure.text):
        # The server's words are left out: they often quote a part of the key.
        cause = "refused the key" if endpoint.key else "wants a key"
        return f"{url} {cause}. Set {endpoint.key_variable} to a valid one."
    if NO_SUCH_PATH in failure.text:
        return f"{url} is not the server's API ({said}). End --base-url with /v1."
    if status == 404 or UNKNOWN_MODEL.search(failure.text):
        fix = "Check the name after the colon in --model"
        if ollama:
            fix = f"Run `ollama pull {endpoint.model}`"
        elif not endpoint.official:
            fix += ", and that --base-url is whole: most end in /v1"
        return f"{url} does not know the model {endpoint.model} ({said}). {fix}."
    return f"{url} answered with HTTP {status} ({said}). {_advice(status, failure.text)}"


def _advice(status: int, text: str) -> str:
    if 300 <= status < 400:
        return "A redirect could take the key elsewhere: give the final address as --base-url."
    if "content_filter" in text:
        return DECLINED
    if SPENT_QUOTA.search(text):
        return "The quota is spent: wait until it renews, raise it, or choose another --model."
    if status == 429 or status >= 500:
        return "It is busy or at fault: try again later, or choose another --model."
    if TOO_LONG.search(text):
        return "Shorten the cell, or choose a --model with a larger window."
    return "Check that your account may use this model for chat, or choose another --model."
