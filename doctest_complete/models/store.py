"""The folder of weights. A model in it is always whole: it arrives by one rename, under a lock."""

from __future__ import annotations

import os
import shutil
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Progress

#: Changes with the folder's layout, or with what the converter writes.
VERSION = 1


class Refused(ModelError):
    """The hub answered that it does not give out this repository."""


class Unreachable(ModelError):
    """The hub did not answer, or a download broke off."""


class Store:
    def __init__(self, cache: Path) -> None:
        self.root = cache.absolute() / "models" / f"v{VERSION}"

    def contents(self) -> dict[str, Path]:
        """Each repository that is ready, with its file."""
        files = sorted(self.root.glob("*/*/*.gguf"))
        return {file.parent.relative_to(self.root).as_posix(): file for file in files}


@dataclass(frozen=True)
class Repository:
    """A Hugging Face repository, and its place in the store."""

    store: Store
    name: str

    @property
    def _folder(self) -> Path:
        return self.store.root / self.name

    def find(self) -> Path | None:
        with suppress(OSError):
            return min(self._folder.glob("*.gguf"), default=None)
        return None

    def was_refused(self) -> bool:
        return os.path.exists(self._folder / "refused")  # noqa: PTH110  (pathlib's may raise)

    def note_refusal(self) -> None:
        # In a read-only cache the hub is simply asked again next time.
        with suppress(OSError):
            (self._folder / "refused").touch()

    def fetch(self, emit: Emit) -> Path:
        """Its GGUF file, from the hub unless it is here."""
        if found := self.find():
            return found
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._lock(emit):
                return self.find() or self._add(emit)
        except OSError as error:
            raise ModelError(
                f"Cannot save {self.name} in {self.store.root} ({error.strerror or error}). Make "
                "room there, or set DOCTEST_COMPLETE_CACHE_DIR to a folder that you can write to."
            ) from None

    def _add(self, emit: Emit) -> Path:
        from doctest_complete.models import hub

        workshop = self._folder / "unfinished"
        _tidy(workshop)  # A process that was killed here could not.
        workshop.mkdir(exist_ok=True)
        try:
            made = hub.obtain(self.name, workshop, emit)
            kept = made.replace(self._folder / made.name)
            shutil.rmtree(workshop, ignore_errors=True)
        finally:
            _tidy(workshop)
        return kept

    def _lock(self, emit: Emit) -> AbstractContextManager[object]:
        import filelock

        while True:
            with suppress(filelock.Timeout):
                return filelock.FileLock(self._folder / "lock").acquire(timeout=0.5)
            emit(Progress(f"Waiting for another process that is fetching {self.name}"))


def size_text(size: int) -> str:
    """
    >>> size_text(1_117_320_768), size_text(386_404_992)
    ('1.1 GB', '386 MB')
    """
    return f"{size / 1e9:.1f} GB" if size >= 999.5e6 else f"{size / 1e6:.0f} MB"


def _tidy(workshop: Path) -> None:
    """Remove what is half done. Tensors that have arrived whole spare the next download."""
    if any(workshop.glob("*.safetensors")):
        for output in workshop.glob("*.gguf"):
            output.unlink()
    else:
        shutil.rmtree(workshop, ignore_errors=True)
