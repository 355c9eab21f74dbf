"""The metadata that marks a result cell. docs/notebook.md describes it; link.js reads it too."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

KEY = "doctest_complete"
VERSION = 1


def checksum(source: str) -> str:
    r"""A CRC-32 that ignores what editors change unasked: line ends and blank space at the end.

    >>> checksum("x = 1\r\ny = 2\r\n") == checksum("x = 1\ny = 2") != checksum("x = 1\ny = 3")
    True
    """
    text = source.replace("\r\n", "\n").replace("\r", "\n").rstrip(" \t\n")
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


@dataclass(frozen=True)
class Tag:
    """Says which prompt a result cell came from, and what it held when it was written.

    >>> tag = Tag.of("def f(): ...", prompt="a1", name="f")
    >>> Tag.read(tag.metadata()) == tag
    True
    >>> tag.edited("def f(): ..."), tag.edited("def f(): return 1")
    (False, True)
    """

    #: The prompt cell's id; empty in a notebook whose cells have none.
    prompt: str
    #: The target's qualified name; empty for a line outside any function.
    name: str
    checksum: str

    @classmethod
    def of(cls, source: str, *, prompt: str, name: str) -> Tag:
        return cls(prompt, name, checksum(source))

    @classmethod
    def read(cls, metadata: Mapping[str, Any]) -> Tag | None:
        """The tag in a cell's metadata. One that is damaged or newer leaves the cell the user's."""
        entry = metadata.get(KEY)
        if not isinstance(entry, Mapping) or entry.get("version") != VERSION:
            return None
        values: list[Any] = [entry.get(field.name) for field in fields(cls)]
        return cls(*values) if all(isinstance(value, str) for value in values) else None

    def metadata(self) -> dict[str, Any]:
        """What to merge into the cell's metadata."""
        return {KEY: {"version": VERSION, **asdict(self)}}

    def edited(self, source: str) -> bool:
        return checksum(source) != self.checksum
