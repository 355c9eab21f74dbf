"""Keep what looks like a credential out of every request, by its name or by its look."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

MASK = "<redacted>"

_PASSWORD = r"pass(?:word|wd|phrase|code)|secret|credential|(?<![a-z])(?:pwd|pw|db_?pass)(?![a-z])"
_KEY = (
    r"(?:api|access|private|auth|license|signing|encryption|account|subscription)[_-]?key"
    r"|token(?![a-z])|authorization|(?<![a-z])(?:auth|dsn|cookie|bearer)(?![a-z])|(?-i:_KEY\b)"
)
_PASSWORD_NAME = re.compile(_PASSWORD, re.IGNORECASE)
_NAME = re.compile(f"{_PASSWORD}|{_KEY}", re.IGNORECASE)
_ASSIGNED = re.compile(
    rf"""(?P<name>(?:{_PASSWORD}|{_KEY})\w{{0,30}}) (?:["']\]?)?
         (?: \s{{0,9}}:\s?[\w.\[\]| ]{{1,30}}= | \s{{0,9}}[=:]
           | (?-i:(?<=[A-Z]["'])), (?=[^,\n]{{1,200}}\)) )
         \s{{0,9}} \(? \s{{0,20}} [bru]? (?P<quote>"{{3}}|'{{3}}|["'])
         (?P<secret>(?:\\.|(?!(?P=quote)).){{1,4000}}) (?:(?P=quote)|$)
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_LOOKS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z))",
        r"://[^\s/:@'\"]{0,200}:(?P<secret>[^\s/'\"{}]{1,200})@",
        r"\b(?:Bearer|Basic) (?P<secret>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{8,})",
        r"(?i)(?:[;?&](?:sig|(?:api_?)?key|(?:access_)?token)|[;?& ](?:password|pwd))="
        r"(?P<secret>(?=[^\s;&'\"]*\d)[\w%+/=!-]{6,})(?=[;&'\" ])",
        r"(?m)^\s?[#%!] ?(?:env |export |set_env )?[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)[= ]"
        r"(?P<secret>[^\s'\"]{6,})$",
        r"(?<![\w-])(?P<secret>(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|pypi-|npm_)"
        r"(?=[\w-]*(?:\d|[A-Z]|[a-z]{16}))[\w-]{16,}|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{20,}"
        r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    )
]
_WORDS = re.compile(r"[<\[].*[>\]]|[a-z]{3,9}(?:_[a-z]{2,9})+")
_LONG_WORD = re.compile(r"(?P<secret>[A-Za-z\d+/_-]{32,}={0,2})")


def redact(text: str, namespace: Mapping[str, Any] | None = None) -> str:
    """The text with each credential masked.

    >>> redact("connect('db://ann:hunter2@host', password='x', eos_token='</s>')")
    "connect('db://ann:<redacted>@host', password='<redacted>', eos_token='</s>')"
    """
    for secret in sorted(_known_secrets(namespace or {}), key=len, reverse=True):
        if secret in text:
            # A short or wordlike one may also be a name in the code, which has to stay.
            is_plain = len(secret) < 8 or re.fullmatch(r"[A-Za-z_]+", secret)
            pattern = rf"(?<=['\"]){re.escape(secret)}(?=['\"])" if is_plain else re.escape(secret)
            text = re.sub(pattern, MASK, text)
    text = _ASSIGNED.sub(lambda found: _masked(found, _assigns_secret(found)), text)
    for look in _LOOKS:
        text = look.sub(_masked, text)
    return _LONG_WORD.sub(lambda word: _masked(word, _is_random(word[0])), text)


def is_credential_name(name: str) -> bool:
    """
    >>> [is_credential_name(name) for name in ("DB_PASSWORD", "hf_token", "tokens", "author")]
    [True, True, False, False]
    """
    return bool(_NAME.search(name))


def is_credential(name: str, value: str) -> bool:
    """Whether a named text is one. A parser's `token` and a table's `SORT_KEY` are short words."""
    if _PASSWORD_NAME.search(name):
        return bool(value.strip())
    if not is_credential_name(name):
        return False
    is_generic = re.search(r"(?i)token|(?-i:_KEY\b)", name) and not re.search(r"(?i)api.?key", name)
    return not is_generic or (len(value) >= 8 and not _WORDS.fullmatch(value))


def _assigns_secret(found: re.Match[str]) -> bool:
    before = found.string[: found.start("quote")][-200:].rpartition("\n")[2]
    # In `input("Password: ")` the quote closes a string. In "the user's" it does neither.
    opens = re.sub(r"(?<=\w\w)'(?=\w)", "", before).count(found["quote"]) % 2 == 0
    return (opens or '"""' in before) and is_credential(found["name"], found["secret"])


def _known_secrets(namespace: Mapping[str, Any]) -> Iterator[str]:
    for name, value in list(namespace.items()):
        if type(value) is str and type(name) is str and is_credential(name, value[:200]):
            yield value
    for name, value in list(os.environ.items()):
        if len(value) >= 8 and name not in ("PWD", "OLDPWD") and is_credential(name, value):
            yield value


def _masked(found: re.Match[str], is_secret: bool = True) -> str:
    if not is_secret:
        return found[0]
    start, end = (position - found.start() for position in found.span("secret"))
    return found[0][:start] + MASK + found[0][end:]


def _is_random(word: str) -> bool:
    """Whether it changes between digits, capitals and small letters more often than names do.

    >>> _is_random("9f86d081884c7d659a2feaa0c55ad015"), _is_random("StableDiffusionImg2ImgPipeline")
    (True, False)
    """
    kinds = [(letter.isdigit(), letter.isupper()) for letter in word if letter.isalnum()]
    changes = sum(a != b and (a, b) != ((False, True), (False, False)) for a, b in pairwise(kinds))
    return any(map(str.isdigit, word)) and changes >= 0.27 * len(word) and word.count("_") < 4
