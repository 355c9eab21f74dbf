"""Follow the files that a guard kept from changing: what fails on one may pass in the notebook."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import PurePath

from doctest_complete.source import references
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import words_in


class Unwritten:
    def __init__(self) -> None:
        self.paths: set[str] = set()
        #: Those that the present statement or example has opened.
        self._opened: list[str] = []
        #: The variables whose values may come from one, each with its path.
        self._sources: dict[str, str] = {}

    def note_opening(self, path: str | bytes | int) -> None:
        if self.paths and not isinstance(path, int):
            self._opened += self.paths & {os.path.realpath(os.fsdecode(path))}

    def doubting(self, outcome: Outcome, source: str) -> Outcome:
        """The outcome of `source`, which has just run, with a doubt if it failed on such a file."""
        opened, self._opened = self._opened, []
        if outcome.halt or not self.paths:
            return outcome
        found = references.in_source(source)
        # No hook sees `os.path.exists`, or compiled code that reads.
        named = (p for p in self.paths if found.strings.issuperset(words_in(PurePath(p).name)))
        passed_on = (self._sources[name] for name in found.reads & self._sources.keys())
        path = min([*opened, *named, *filter(None, passed_on)], default="")
        self._sources |= dict.fromkeys(found.binds, path)
        if outcome.passed or not path:
            return outcome
        why = f"It uses `{PurePath(path).name}`, which a trial was not allowed to change."
        return replace(outcome, doubt=why)
