"""Which weights `local` and `local:REPO_OR_PATH` mean."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from doctest_complete.errors import ModelError
from doctest_complete.events import Emit, Notice
from doctest_complete.models import machine
from doctest_complete.models.store import Refused, Store, Unreachable
from doctest_complete.settings import Settings

REPO_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
SMALL_MEMORY = 4 * 10**9


class Weights(Protocol):
    @property
    def name(self) -> str:
        """The repository or the file."""

    def find(self) -> Path | None:
        """The GGUF file, if it is on this machine."""

    def fetch(self, emit: Emit) -> Path:
        """The GGUF file, downloaded and converted if need be."""


def find_weights(settings: Settings) -> Weights:
    store = Store(settings.cache_path)
    name = settings.model.partition(":")[2]
    if not name:
        return default_weights(store)
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's raises for an unknown user)
    if REPO_NAME.fullmatch(name) and not name.endswith(".gguf") and not path.is_file():
        return Repository(store, name)
    return OwnFile(path.absolute())


def default_weights(store: Store) -> Default:
    small = machine.memory() < SMALL_MEMORY
    qwen, smol = ("0.5B", "360M") if small else ("1.5B", "1.7B")
    file = f"qwen2.5-coder-{qwen.lower()}-instruct-q4_k_m.gguf"
    return Default(
        preferred=Repository(store, f"Qwen/Qwen2.5-Coder-{qwen}-Instruct-GGUF", file),
        fallback=Repository(store, f"HuggingFaceTB/SmolLM2-{smol}-Instruct"),
    )


@dataclass(frozen=True)
class OwnFile:
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    def find(self) -> Path | None:
        return self.path

    def fetch(self, emit: Emit) -> Path:
        try:
            with self.path.open("rb") as file:
                if file.read(4) == b"GGUF":
                    return self.path
            reason = "it is not a GGUF file"
        except OSError as error:
            reason = error.strerror or str(error)
        raise ModelError(
            f"Cannot use {self.path} as a model: {reason}. After local: give the path of a "
            ".gguf file, or a Hugging Face repository as OWNER/NAME."
        )


@dataclass(frozen=True)
class Repository:
    store: Store
    name: str
    file: str | None = None

    def find(self) -> Path | None:
        return self.store.find(self.name)

    def fetch(self, emit: Emit) -> Path:
        return self.store.fetch(self.name, self.file, emit)


@dataclass(frozen=True)
class Default:
    """The preferred model, or the weaker one where the hub refuses that."""

    preferred: Repository
    fallback: Repository

    @property
    def name(self) -> str:
        return self._likely().name

    def find(self) -> Path | None:
        return self._likely().find()

    def fetch(self, emit: Emit) -> Path:
        if self._refused() and not self.preferred.find():
            return self.fallback.fetch(emit)
        return self.fetch_best(emit)

    def fetch_best(self, emit: Emit) -> Path:
        """Ask for the preferred model, whatever the hub has said before."""
        try:
            return self.preferred.fetch(emit)
        except Refused:
            self.preferred.store.note_refusal(self.preferred.name)
            emit(
                Notice(
                    f"The Hugging Face hub refused {self.preferred.name}, so the weaker "
                    f"{self.fallback.name} is used. `doctest-complete model pull` asks again."
                )
            )
            return self.fallback.fetch(emit)
        except ModelError as error:
            # Nothing is noted: the network or the disk may be in order next time.
            if not (found := self.fallback.find()):
                raise
            cause = "downloaded" if isinstance(error, Unreachable) else "saved"
            emit(
                Notice(
                    f"{self.preferred.name} could not be {cause}, so the weaker "
                    f"{self.fallback.name} is used for now."
                )
            )
            return found

    def _refused(self) -> bool:
        return self.preferred.store.was_refused(self.preferred.name)

    def _likely(self) -> Repository:
        if not self.preferred.find() and (self._refused() or self.fallback.find()):
            return self.fallback
        return self.preferred
