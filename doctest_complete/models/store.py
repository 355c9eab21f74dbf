"""The folder of weights. A model in it is always whole: it arrives by one rename, under a lock."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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

    def find(self, repo: str) -> Path | None:
        with suppress(OSError):
            return min((self.root / repo).glob("*.gguf"), default=None)
        return None

    def contents(self) -> dict[str, Path]:
        """Each repository that is ready, with its file."""
        files = sorted(self.root.glob("*/*/*.gguf"))
        return {file.parent.relative_to(self.root).as_posix(): file for file in files}

    def was_refused(self, repo: str) -> bool:
        with suppress(OSError):
            return (self.root / repo / "refused").exists()
        return False

    def note_refusal(self, repo: str) -> None:
        # In a read-only cache the hub is simply asked again next time.
        with suppress(OSError):
            (self.root / repo).mkdir(parents=True, exist_ok=True)
            (self.root / repo / "refused").touch()

    def fetch(self, repo: str, emit: Emit) -> Path:
        """The repository's GGUF file, from the hub unless it is here."""
        if found := self.find(repo):
            return found
        try:
            with self._lock(repo, emit):
                return self.find(repo) or self._add(repo, emit)
        except OSError as error:
            raise ModelError(
                f"Cannot save {repo} in {self.root} ({error.strerror or error}). Make room there, "
                "or set DOCTEST_COMPLETE_CACHE_DIR to a folder that you can write to."
            ) from None

    def _add(self, repo: str, emit: Emit) -> Path:
        from doctest_complete.models import hub

        workshop = self.root / repo / "unfinished"
        _tidy(workshop)  # A process that was killed here could not.
        workshop.mkdir(exist_ok=True)
        try:
            made = hub.obtain(repo, workshop, emit)
            kept = made.replace(self.root / repo / made.name)
            shutil.rmtree(workshop, ignore_errors=True)
        finally:
            _tidy(workshop)
        return kept

    @contextmanager
    def _lock(self, repo: str, emit: Emit) -> Iterator[None]:
        import filelock

        (self.root / repo).mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.root / repo / "lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except filelock.Timeout:
                emit(Progress(f"Waiting for another process that is fetching {repo}"))
        try:
            yield
        finally:
            lock.release()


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
