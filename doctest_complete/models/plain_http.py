"""JSON over HTTP, for servers that no SDK speaks to. No redirect is followed."""

from __future__ import annotations

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx

from doctest_complete.models.failures import RequestFailure
from doctest_complete.models.transport import own_connection

#: On a shared server a request may queue for minutes before its first token.
SILENCE_SECONDS = 900.0


@cache
def _client(direct: bool) -> httpx.Client:
    return httpx.Client(
        headers={"Content-Type": "application/json"},
        verify=ssl.create_default_context(),  # The system's, with an institution's own authority.
        trust_env=not direct,
        event_hooks={"request": [own_connection]},
    )


@dataclass(frozen=True)
class Site:
    """Raises `RequestFailure`."""

    url: str
    key: str | None = field(repr=False)
    #: Whether to pass by any proxy that the environment names.
    direct: bool = True
    timeout: float = SILENCE_SECONDS

    def ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        with self.open(path, body) as response:
            return json.loads(response.read())

    @contextmanager
    def open(self, path: str, body: dict[str, Any] | None) -> Iterator[httpx.Response]:
        """Leaving the block hangs up, and so stops the server writing."""
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        try:
            with _client(self.direct).stream(
                "POST" if body else "GET",
                self.url + path,
                content=data,
                headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
                timeout=self.timeout,
            ) as response:
                if response.status_code != 200:
                    response.read()
                    retry_after = response.headers.get("retry-after")
                    raise RequestFailure(response.status_code, response.text, retry_after)
                yield response
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise RequestFailure(None, str(error) or type(error).__name__) from None
