"""What the providers' API modules have in common."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from doctest_complete.models.call import hold
from doctest_complete.models.failures import RequestFailure, reported
from doctest_complete.models.providers import Endpoint
from doctest_complete.values.model import Request

CONNECT_SECONDS = 10.0
#: A stream that is silent for longer has stalled. A reasoning model may think in silence.
SILENCE_SECONDS = 180.0
DONE = {"done": True}
PLAIN_HEADERS = (
    "host",
    "accept",
    "connection",
    "content-",
    "user-agent",
    "x-stainless-",
    "anthropic-version",
)


@dataclass(frozen=True)
class Delta:
    """What one event of a stream adds to a sample, or what several add together."""

    sample: int = 0
    text: str = ""
    #: Set on a sample's last piece.
    finished: bool = False
    cut_off: bool = False
    #: Whether the model or a filter declined, and in which words.
    declined: bool = False
    excuse: str = ""
    #: Whether reasoning came apart from the text.
    reasoned: bool = False
    #: Totals so far, where the event has them.
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, later: Delta) -> Delta:
        """Without the tokens, which are counted for a whole request."""
        return Delta(
            sample=later.sample,
            text=self.text + later.text,
            finished=self.finished or later.finished,
            cut_off=self.cut_off or later.cut_off,
            declined=self.declined or later.declined,
            excuse=self.excuse + later.excuse,
            reasoned=self.reasoned or later.reasoned,
        )


def messages_of(system: str, user: str, prefill: str = "") -> list[dict[str, str]]:
    turns = {"system": system, "user": user, "assistant": prefill}
    return [
        {"role": role, "content": text} for role, text in turns.items() if text or role == "user"
    ]


def events(chunks: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """Each server-sent event, however the bytes are cut. One that reports an error is raised.

    >>> list(events([b': ping\\n\\ndata: {"a": "caf\\xc3', b'\\xa9"}\\r\\n\\r\\ndata:[DONE]']))
    [{'a': 'café'}, {'done': True}]
    """
    rest = b""
    for chunk in itertools.chain(chunks, [b"\n"]):
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
                event = DONE if data == b"[DONE]" else json.loads(data.decode(errors="replace"))
                if event.get("error"):
                    raise reported(event, otherwise=500)
                yield event


def timeout(sdk: Any, request: Request) -> Any:
    """A server may answer a request's samples one by one, and be silent to the others."""
    return sdk.Timeout(SILENCE_SECONDS * request.samples, connect=CONNECT_SECONDS)


def client_options(sdk: Any, endpoint: Endpoint) -> dict[str, Any]:
    """Arguments for the client of `openai` or `anthropic`, which are built alike."""
    key = endpoint.key

    def drop_foreign_headers(request: Any) -> None:
        """An SDK adds its maker's account headers from the environment, wherever it sends."""
        for name, value in list(request.headers.items()):
            if not name.startswith(PLAIN_HEADERS) and value not in (key, f"Bearer {key}"):
                del request.headers[name]

    at_home = endpoint.official and endpoint.provider_name == sdk.__name__
    # A proxy named in the environment is not the way to this machine's own servers.
    direct = {"trust_env": False} if endpoint.loopback else {}
    return {
        "base_url": endpoint.url,
        # Given no key, an SDK would take its maker's from the environment.
        "api_key": key or "unset",
        "max_retries": 0,
        "http_client": sdk.DefaultHttpxClient(
            follow_redirects=False,
            event_hooks={"request": [own_connection] + ([] if at_home else [drop_foreign_headers])},
            **direct,
        ),
    }


def own_connection(request: Any) -> None:
    """Make a connection for this request alone, which can then be cut at any moment."""

    def trace(step: str, details: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            hold(details["return_value"].get_extra_info("socket"))

    request.headers["Connection"] = "close"
    request.extensions["trace"] = trace


@contextmanager
def as_failures(sdk: Any) -> Iterator[None]:
    try:
        yield
    except RequestFailure:
        raise
    except sdk.APIError as error:
        response = getattr(error, "response", None)
        if response is not None and response.status_code != 200:
            retry_after = response.headers.get("retry-after")
            raise RequestFailure(response.status_code, response.text, retry_after) from None
        raise RequestFailure(None, str(error.__cause__ or error)) from None
    except Exception as error:
        # Once a stream has begun, the SDKs let their HTTP and JSON libraries' errors through.
        raise RequestFailure(None, str(error) or type(error).__name__) from None
