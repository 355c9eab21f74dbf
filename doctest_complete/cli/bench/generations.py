"""A model that answers from disk what it has been asked before, at the recorded cost."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from doctest_complete.cli.bench.journal import Journal
from doctest_complete.cli.bench.problems import digest
from doctest_complete.values.model import CutOff, Model, Reply, Request


@dataclass
class Cost:
    outside_seconds: float = 0.0
    #: As recorded when each reply was written, loading apart.
    model_seconds: float = 0.0
    tokens: int = 0

    @property
    def seconds(self) -> float:
        return self.outside_seconds + self.model_seconds


class StoredModel:
    """`server` tells apart models that go by the same name at different addresses."""

    #: Requests take turns, so that each has a cost of its own.
    at_once = False

    def __init__(self, model: Model, folder: Path, server: str | None = None) -> None:
        self._model, self._server = model, server
        self._journal = Journal(folder / "generations.jsonl")
        self._replies: dict[str, Reply] = {}
        self._latest: dict[str, dict[str, Any]] = {}
        self._cost = Cost()
        for entry in self._journal.read():
            if entry["server"] == server:
                self._remember(entry)

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def remote(self) -> bool:
        return self._model.remote

    @property
    def continues(self) -> bool:
        return bool(self._trait("continues"))

    @property
    def window(self) -> int:
        return int(self._trait("window"))

    def generate(
        self, request: Request, on_text: Callable[[str], None], should_stop: Callable[[], bool]
    ) -> Reply:
        with self._off_the_clock():
            reply = self._replies.get(digest(self.name, asdict(request)))
            if reply is None:
                reply = self._model.generate(request, on_text, should_stop)
                self._store(request, reply)
        self._cost.model_seconds += reply.seconds
        self._cost.tokens += reply.prompt_tokens + reply.completion_tokens
        return reply

    @contextmanager
    def metered(self, so_far: Cost | None = None) -> Iterator[Cost]:
        """`so_far`, and what the block would have cost with the model loaded and nothing stored."""
        self._cost = cost = replace(so_far or Cost())
        start = time.perf_counter()
        try:
            yield cost
        finally:
            cost.outside_seconds += time.perf_counter() - start
            self._cost = Cost()

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._cost.outside_seconds -= time.perf_counter() - start

    def _trait(self, trait: str) -> Any:
        """Traits shape the requests, and asking may need the server, so they are replayed too."""
        if self.name in self._latest:
            return self._latest[self.name][trait]
        with self._off_the_clock():
            return getattr(self._model, trait)

    def _store(self, request: Request, reply: Reply) -> None:
        entry = {
            "model": self.name,
            "server": self._server,
            "continues": self._model.continues,
            "window": self._model.window,
            "request": asdict(request),
            "reply": asdict(reply),
            "cut_off": [text for text in reply.texts if isinstance(text, CutOff)],
        }
        self._journal.append(entry)
        self._remember(entry)

    def _remember(self, entry: dict[str, Any]) -> None:
        """Before version 3 an entry had no `cut_off`, and its request no `form`."""
        cut_off = entry.get("cut_off", ())
        texts = tuple(CutOff(each) if each in cut_off else each for each in entry["reply"]["texts"])
        key = digest(entry["model"], asdict(Request(**entry["request"])))
        self._replies[key] = Reply(**{**entry["reply"], "texts": texts})
        self._latest[entry["model"]] = entry
