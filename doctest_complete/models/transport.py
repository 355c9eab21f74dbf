"""What the providers' API modules have in common."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from doctest_complete.models.failures import Failure
from doctest_complete.models.providers import Endpoint

CONNECT_SECONDS = 10.0
#: A stream that is silent for longer has stalled. A reasoning model may think in silence.
SILENCE_SECONDS = 180.0
PLAIN_HEADERS = ("host", "accept", "content-", "user-agent", "x-stainless-", "anthropic-version")


@dataclass(frozen=True)
class Piece:
    """What one event of a stream adds to a sample."""

    sample: int = 0
    text: str = ""
    #: Set on a sample's last piece.
    finished: bool = False
    cut_off: bool = False
    #: Whether reasoning came apart from the text.
    reasoned: bool = False
    #: Totals so far, where the event has them.
    prompt_tokens: int = 0
    completion_tokens: int = 0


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
        "timeout": sdk.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        "http_client": sdk.DefaultHttpxClient(
            follow_redirects=False,
            event_hooks={"request": [] if at_home else [drop_foreign_headers]},
            **direct,
        ),
    }


@contextmanager
def as_failures(sdk: Any) -> Iterator[None]:
    try:
        yield
    except Failure:
        raise
    except sdk.APIError as error:
        response = getattr(error, "response", None)
        if response is not None and response.status_code != 200:
            retry_after = response.headers.get("retry-after")
            raise Failure(response.status_code, response.text, retry_after) from None
        if error.body is not None:  # An error event inside a stream that began well.
            raise Failure(500, json.dumps(error.body)) from None
        raise Failure(None, str(error.__cause__ or error)) from None
    except Exception as error:
        # Once a stream has begun, the SDKs let their HTTP and JSON libraries' errors through.
        raise Failure(None, str(error) or type(error).__name__) from None
