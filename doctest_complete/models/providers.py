"""The providers: where each one listens, and which key may go there."""

from __future__ import annotations

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings

ANY_KEY = "DOCTEST_COMPLETE_API_KEY"
AZURE = re.compile(r"https://[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(/|$)")


@dataclass(frozen=True)
class Provider:
    url: str
    #: The variable with which the provider's own tools are pointed elsewhere.
    url_variable: str = ""
    key_variables: tuple[str, ...] = ()
    #: The module of this package that speaks its API.
    api: str = "openai_api"
    takes_n: bool = True
    #: Whether it serves several requests at a time.
    at_once: bool = True
    #: No API tells it, so this is a size that the provider's models have at least.
    window: int = 16_384


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        api="anthropic_api",
        takes_n=False,
    ),
    "ollama": Provider(
        "http://127.0.0.1:11434/v1", "OLLAMA_HOST", takes_n=False, at_once=False, window=4096
    ),
}


@dataclass(frozen=True)
class Endpoint:
    provider_name: str
    model: str
    url: str
    key: str | None = field(repr=False)
    #: Where the key comes from, or should.
    key_variable: str
    #: Whether `url` is the provider's own paid service, rather than a server of the user's.
    official: bool

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.provider_name]

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified


def find_endpoint(settings: Settings) -> Endpoint:
    """A provider's own key variable counts only at the provider's own address."""
    name, _, model = settings.model.partition(":")
    provider = PROVIDERS[name]
    url = settings.base_url or os.environ.get(provider.url_variable) or provider.url
    url = _checked(ollama_url(url) if name == "ollama" else url)
    official = bool(provider.key_variables) and urlsplit(url)[:2] == urlsplit(provider.url)[:2]

    keys = {each: os.environ.get(each) for each in provider.key_variables if official}
    keys[ANY_KEY] = settings.api_key
    variable = next((each for each in keys if keys[each]), next(iter(keys)))
    key = (keys[variable] or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Copy the key again.")
    return Endpoint(name, model, url, key or None, variable, official)


def ollama_url(host: str) -> str:
    """Read an address as Ollama's own tools do.

    >>> ollama_url("gpu-box"), ollama_url("https://example.org/")
    ('http://gpu-box:11434/v1', 'https://example.org/v1')
    """
    host = host.strip().strip("\"'")
    scheme, named, rest = ("https://ollama.com" if host == "ollama.com" else host).rpartition("://")
    address, _, path = rest.partition("/")
    # An IPv6 address without brackets has no port.
    if address.count(":") > 1 and not address.startswith("[") and "@" not in address:
        address = f"[{address}]"
    name, port = re.split(r"(?=:\d+$)|$", address)[:2]
    # These say where the server listens, which is no address to call.
    name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(name, name)
    url = f"{scheme or 'http'}://{name}{port or ('' if named else ':11434')}/{path}"
    return url.rstrip("/").removesuffix("/v1") + "/v1"


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if AZURE.match(url) and not url.rstrip("/").endswith("/v1"):
        raise InputError(
            "For Azure, give --base-url https://RESOURCE.openai.azure.com/openai/v1, the "
            f"deployment's name after openai: in --model, and the key in {ANY_KEY}."
        )
    # The address shows in results and messages, so one that may hold a key is not repeated.
    if not usable or "@" in parts.netloc or parts.query or not url.isprintable() or " " in url:
        raise InputError(
            "The model's address must look like http://HOST:PORT/v1, with no password and no "
            f"query. Mend --base-url, and put any key in {ANY_KEY}."
        )
    return url.rstrip("/")
