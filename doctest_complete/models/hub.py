"""Make one GGUF file out of a Hugging Face repository: download it, or download and convert."""

from __future__ import annotations

import os
import random
import re
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
from huggingface_hub import constants
from safetensors import SafetensorError
from tqdm import tqdm

from doctest_complete.models import convert
from doctest_complete.models.call import Stopped
from doctest_complete.models.catalogue import PUBLISHED
from doctest_complete.models.store import Refused, Unreachable, size_text
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Progress
from doctest_complete.values.words import has_any

T = TypeVar("T")

REFUSALS = (401, 403, 404, 410, 451)
QUANTIZATIONS = ("q4_k_m", "q4_0", "q8_0")
#: A checkpoint above this many bytes is converted to Q4_0. Smaller models need Q8_0's precision.
LARGE_CHECKPOINT = 2 * 10**9
#: Seconds to wait after each 429, unless the hub names a time. It counts in five-minute windows.
PAUSES = (5, 15, 45, 120, 120)
LONGEST_PAUSE = 300


def obtain(repo: str, workshop: Path, emit: Emit) -> Path:
    """Return a finished GGUF file inside `workshop`."""
    # What an interrupted conversion left, or another tool has cached, needs no download.
    for folder in (workshop, _hubs_own_cache(repo)):
        if _is_checkpoint(_files_in(folder)):
            return _convert(repo, folder, workshop, emit)
    if repo in PUBLISHED:
        try:
            return _download_gguf(*PUBLISHED[repo], workshop, emit)
        except Refused:
            if PUBLISHED[repo][0] == repo:
                raise
    files = _files_of(repo, emit)
    if file := choose_gguf(files):
        return _download_gguf(repo, file, workshop, emit)
    if not _is_checkpoint(files):
        raise _unusable(repo)
    for name in sorted({*convert.DESCRIPTION, convert.TEMPLATE} & set(files)):
        _download(repo, name, workshop, emit)
    if not convert.family(workshop):
        raise _unusable(repo)
    _download_in_view(repo, convert.tensor_files(files), workshop, emit)
    return _convert(repo, workshop, workshop, emit)


def choose_gguf(files: Sequence[str]) -> str | None:
    """The whole model at the best balance of size and quality.

    >>> choose_gguf(["m-f16.gguf", "m-Q8_0.gguf", "m-q4_k_m-00001-of-00002.gguf", "README.md"])
    'm-Q8_0.gguf'
    """
    whole = [f for f in files if f.endswith(".gguf") and not has_any(f, ("mmproj", "-of-0"))]
    preferred = [f for wanted in QUANTIZATIONS for f in whole if wanted in f.lower()]
    return next(iter(preferred + whole), None)


def _is_checkpoint(files: Sequence[str]) -> bool:
    return set(convert.DESCRIPTION) <= set(files) and bool(convert.tensor_files(files))


def _hubs_own_cache(repo: str) -> Path:
    """The folder, which may not exist, where Hugging Face's tools keep the repository's files."""
    root = Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}")
    with suppress(OSError, ValueError):
        return root / "snapshots" / (root / "refs" / "main").read_text("ascii").strip()
    return root / "snapshots" / "main"


def _files_in(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()]


def _files_of(repo: str, emit: Emit) -> list[str]:
    try:
        return _ask(repo, emit, huggingface_hub.HfApi().list_repo_files, repo)
    except Unreachable:
        if cached := choose_gguf(_files_in(_hubs_own_cache(repo))):
            return [cached]
        raise


def _download_gguf(repo: str, file: str, workshop: Path, emit: Emit) -> Path:
    cached = _hubs_own_cache(repo) / file
    if not cached.is_file():
        _download_in_view(repo, [file], workshop, emit)
        return workshop / file
    try:
        os.link(cached.resolve(), workshop / cached.name)
    except OSError:  # It is on another disk.
        shutil.copyfile(cached, workshop / cached.name)
    return workshop / cached.name


def _download_in_view(repo: str, files: Sequence[str], workshop: Path, emit: Emit) -> None:
    """State the size first, and then the progress."""
    sizes = {file: _size(repo, file, emit) for file in files if not (workshop / file).is_file()}
    total, before = sum(sizes.values()), 0
    free = shutil.disk_usage(workshop).free
    if total > free:
        raise OSError(f"{size_text(total)} are needed and {size_text(free)} are free")

    def report(done: int) -> None:
        text = f"Downloading {repo} ({size_text(total)}), once"
        emit(Progress(text, min(before + done, total), total))

    for file, size in sizes.items():
        report(0)
        _download(repo, file, workshop, emit, report)
        before += size


def _size(repo: str, file: str, emit: Emit) -> int:
    url = huggingface_hub.hf_hub_url(repo, file)
    return _ask(repo, emit, huggingface_hub.get_hf_file_metadata, url).size or 0


def _download(
    repo: str, file: str, workshop: Path, emit: Emit, report: Callable[[int], object] = int
) -> None:
    options = {"local_dir": workshop, "tqdm_class": _reporting_bar(report)}
    _ask(repo, emit, huggingface_hub.hf_hub_download, repo, file, **options)


def _reporting_bar(report: Callable[[int], object]) -> Any:
    """A tqdm class that draws nothing. The hub may run two bars, for bytes received and written."""

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # No thread of tqdm's own.
        furthest = 0

        def __init__(self, **options: Any) -> None:
            super().__init__(initial=options.get("initial", 0), disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            Bar.furthest = max(Bar.furthest, int(self.n))
            report(Bar.furthest)

    return Bar


def _convert(repo: str, checkpoint: Path, workshop: Path, emit: Emit) -> Path:
    parts = convert.tensor_files(_files_in(checkpoint))
    large = sum((checkpoint / part).stat().st_size for part in parts) > LARGE_CHECKPOINT
    quantization = "Q4_0" if large else "Q8_0"
    output = workshop / f"{repo.partition('/')[2]}-{quantization}.gguf"
    text = f"Converting {repo} to {quantization}, once"
    try:
        if not convert.family(checkpoint):
            raise _unusable(repo)
        convert.convert(
            checkpoint, output, quantization, lambda done, total: emit(Progress(text, done, total))
        )
    except (SafetensorError, ValueError, KeyError) as error:
        shutil.rmtree(workshop)  # Or the next try would stumble on the same files.
        fix = "Try again" if checkpoint == workshop else f"Delete {checkpoint} and try again"
        raise ModelError(
            f"The files of {repo} cannot be converted ({error}). {fix}, or name a GGUF file "
            "with --model local:PATH."
        ) from None
    return output


def _unusable(repo: str) -> ModelError:
    return ModelError(
        f"{repo} has no single GGUF file, and only SmolLM and Granite checkpoints can be "
        "converted here. Name the model's GGUF repository, or a file with --model local:PATH."
    )


def _ask(repo: str, emit: Emit, call: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call the hub's client, and again where that may help."""
    pauses = list(PAUSES)
    while True:
        try:
            return call(*arguments, **options)
        except Stopped:
            raise
        except Exception as error:
            if (
                isinstance(error, OSError)
                and error.errno
                and not isinstance(error, ConnectionError)
            ):
                raise  # The disk's fault, not the hub's.
            # The hub's client wraps some answers in the error that it raises when offline.
            response: Any = getattr(error, "response", getattr(error.__cause__, "response", None))
            status = getattr(response, "status_code", None)
            if status == 401 and "token" not in options:
                options["token"] = False  # An expired token is refused even what needs none.
            elif status == 429 and pauses:
                _wait(response.headers, pauses.pop(0), emit)
            else:
                raise _explain(repo, status, error) from None


def _wait(headers: Any, seconds: int, emit: Emit) -> None:
    named = re.search(r"\bt=(\d+)", headers.get("RateLimit", "")) or re.fullmatch(
        r"(\d+)", headers.get("Retry-After", "")
    )
    seconds = min(int(named[1]), LONGEST_PAUSE) if named else seconds
    # The jitter keeps a class behind one address from coming back together.
    seconds = round(seconds * random.uniform(1, 1.2))
    for waited in range(seconds):
        emit(
            Progress(f"The Hugging Face hub is busy; asking again in {seconds} s", waited, seconds)
        )
        time.sleep(1)


def _explain(repo: str, status: int | None, error: Exception) -> ModelError:
    """Tell a refusal, which will come again, from a failure of the network, which may not."""
    if status in REFUSALS:
        return Refused(
            f"The Hugging Face hub refused {repo} (HTTP {status}). Check the name, set a valid "
            "HF_TOKEN if it is private or gated, or name a file with --model local:PATH."
        )
    reason = f"HTTP {status}" if status else type(error).__name__
    return Unreachable(
        f"Could not download {repo} from the Hugging Face hub ({reason}). Check the network "
        "and try again, or name a GGUF file with --model local:PATH."
    )
