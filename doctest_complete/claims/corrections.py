"""Remember the model's examples as they were handed out, to know one that the user corrects."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from doctest_complete.source.bindings import tree_of
from doctest_complete.values import Example
from doctest_complete.values.attempts import Check
from doctest_complete.values.files import digest
from doctest_complete.values.settings import Settings

#: Past this many lines, the older half goes.
MOST_REMEMBERED = 5000


def note_drafts(checks: Iterable[Check], name: str, settings: Settings) -> None:
    """Only digests are kept. A cache that cannot be written is no error."""
    drafts = (c for c in checks if c.origin != "user" and c.want)
    wanted = [_line([*check.holes, name][0], check.source, check.want) for check in drafts]
    known = _read(settings) if wanted else []
    if new := [line for line in wanted if line not in known]:
        kept = known[-MOST_REMEMBERED // 2 :] if len(known) > MOST_REMEMBERED else known
        with suppress(OSError):
            _path(settings).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _path(settings).write_text("\n".join([*kept, *new]))


def with_corrections(
    examples: tuple[Example, ...], name: str, settings: Settings
) -> tuple[Example, ...]:
    """A marked example whose output is not the one handed out is the user's. Where nothing is
    remembered of it, it may be: so it is pinned."""
    known = set(_read(settings)) if any(e.origin != "user" for e in examples) else set()
    calls = {line.partition(" ")[0] for line in known}

    def judged(example: Example) -> Example:
        if example.origin == "user" or not example.want:
            return example
        line = _line(name, example.source, example.want)
        if line in known:
            return example
        is_corrected = line.partition(" ")[0] in calls
        return replace(example, origin="user") if is_corrected else replace(example, pinned=True)

    return tuple(map(judged, examples))


def _line(name: str, source: str, want: str) -> str:
    call = f"{name} {ast.unparse(tree_of(source))}"
    return f"{digest(call)[:16]} {digest(call + ' '.join(want.split()))[:16]}"


def _read(settings: Settings) -> list[str]:
    try:
        return _path(settings).read_text().split("\n")
    except (OSError, ValueError):
        return []


def _path(settings: Settings) -> Path:
    return settings.cache_path / "drafts.txt"
