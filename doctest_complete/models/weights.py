"""Which weights `local` and `local:REPO_OR_PATH` mean."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from doctest_complete.models import catalogue, machine
from doctest_complete.models.store import Refused, Repository, Store
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Notice
from doctest_complete.values.settings import Settings

REPO_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
SMALL_MEMORY = 4 * 10**9


def find_weights(settings: Settings) -> Default | Repository | OwnFile:
    """Each has a `name`, can `find` its GGUF file on this machine, and can `fetch` it."""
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
    names = catalogue.SMALL_DEFAULTS if small else catalogue.DEFAULTS
    return Default(*(Repository(store, name) for name in names))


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
class Default:
    """The best model that is here. Only `model pull` looks for a better one."""

    preferred: Repository
    #: For where the hub refuses the preferred one.
    fallback: Repository
    #: The fall-back of earlier releases, which is used if it is here and never fetched.
    former: Repository

    @property
    def name(self) -> str:
        return self._likely().name

    def find(self) -> Path | None:
        return self._likely().find()

    def fetch(self, emit: Emit) -> Path:
        likely = self._likely()
        return self._fetch_either(emit) if likely == self.preferred else likely.fetch(emit)

    def fetch_best(self, emit: Emit) -> Path:
        """Ask for the preferred model, whatever is here and whatever the hub has said before."""
        try:
            return self._fetch_either(emit)
        except ModelError as error:
            if not (found := self.find()):
                raise
            emit(Notice(f"{error} {self.name} is used for now."))
            return found

    def _fetch_either(self, emit: Emit) -> Path:
        try:
            return self.preferred.fetch(emit)
        except Refused:
            self.preferred.note_refusal()
        emit(
            Notice(
                f"The Hugging Face hub refused {self.preferred.name}, so {self.fallback.name} "
                "is used. `doctest-complete model pull` asks again."
            )
        )
        return self.fallback.fetch(emit)

    def _likely(self) -> Repository:
        for model in (self.preferred, self.fallback, self.former):
            if model.find():
                return model
        return self.fallback if self.preferred.was_refused() else self.preferred
