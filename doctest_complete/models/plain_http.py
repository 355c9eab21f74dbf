"""JSON over the standard library's HTTP client, which imports fast. It follows no redirect."""

from __future__ import annotations

import http.client
import json
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from doctest_complete.models.call import hold
from doctest_complete.models.failures import RequestFailure

#: On a shared server a request may queue for minutes before its first token.
SILENCE_SECONDS = 900.0


class _Plain(http.client.HTTPConnection):
    def connect(self) -> None:
        super().connect()
        hold(self.sock)


class _Secure(_Plain, http.client.HTTPSConnection):
    pass


class _Handler(urllib.request.AbstractHTTPHandler):
    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_Plain, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_Secure, request)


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
            return json.load(response)

    @contextmanager
    def open(self, path: str, body: dict[str, Any] | None) -> Iterator[http.client.HTTPResponse]:
        """Leaving the block hangs up, and so stops the server writing."""
        opener = urllib.request.OpenerDirector()
        opener.add_handler(_Handler())
        opener.add_handler(urllib.request.UnknownHandler())
        if not self.direct:
            opener.add_handler(urllib.request.ProxyHandler())
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        request = urllib.request.Request(self.url + path, data, headers)
        try:
            with opener.open(request, timeout=self.timeout) as response:
                if response.status != 200:
                    text = response.read().decode(errors="replace")
                    raise RequestFailure(response.status, text, response.getheader("Retry-After"))
                yield response
        except (OSError, http.client.HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise RequestFailure(None, str(reason) or type(error).__name__) from None
