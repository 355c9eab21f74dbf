"""Make one GGUF file out of a Hugging Face repository: download it, or download and convert."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
from safetensors import SafetensorError
from tqdm import tqdm

from doctest_complete.errors import ModelError
from doctest_complete.events import Emit, Progress, ignore
from doctest_complete.models import convert
from doctest_complete.models.store import Refused, Unreachable, size_text

REFUSALS = (401, 403, 404, 410, 451)
QUANTIZATIONS = ("q4_k_m", "q4_0", "q8_0")
#: A checkpoint above this many bytes is converted to Q4_0. Smaller models need Q8_0's precision.
LARGE_CHECKPOINT = 2 * 10**9


def obtain(repo: str, file: str | None, workshop: Path, emit: Emit) -> Path:
    """Return a finished GGUF file inside `workshop`. `file` is its name on the hub, if known."""
    checkpoint = None if file else _already_downloaded(repo, workshop)
    if checkpoint:
        return _convert(repo, checkpoint, workshop, emit)
    if not file:
        with _hub_errors(repo):
            files = huggingface_hub.HfApi().list_repo_files(repo)
        file = choose_gguf(files)
        if not file and not {*convert.DESCRIPTION, convert.TENSORS} <= set(files):
            raise _unusable(repo)
    if file:
        return _download(repo, file, workshop, emit)
    for name in convert.DESCRIPTION:
        _download(repo, name, workshop, ignore)
    if not convert.can_convert(workshop):
        raise _unusable(repo)
    _download(repo, convert.TENSORS, workshop, emit)
    return _convert(repo, workshop, workshop, emit)


def choose_gguf(files: Sequence[str]) -> str | None:
    """The whole model at the best balance of size and quality.

    >>> choose_gguf(["m-f16.gguf", "m-Q8_0.gguf", "m-q4_k_m-00001-of-00002.gguf", "README.md"])
    'm-Q8_0.gguf'
    """
    whole = [f for f in files if f.endswith(".gguf") and not re.search(r"mmproj|\d-of-\d", f)]
    preferred = [f for wanted in QUANTIZATIONS for f in whole if wanted in f.lower()]
    return next(iter(preferred + whole), None)


def _already_downloaded(repo: str, workshop: Path) -> Path | None:
    """The checkpoint that an interrupted conversion left, or that another tool has cached."""
    cached = huggingface_hub.try_to_load_from_cache(repo, convert.TENSORS)
    for folder in [workshop, Path(cached).parent] if isinstance(cached, str) else [workshop]:
        if all((folder / name).is_file() for name in (*convert.DESCRIPTION, convert.TENSORS)):
            return folder
    return None


def _download(repo: str, file: str, workshop: Path, emit: Emit) -> Path:
    with _hub_errors(repo):
        url = huggingface_hub.hf_hub_url(repo, file)
        size = huggingface_hub.get_hf_file_metadata(url).size or 0
    text = f"Downloading {repo} ({size_text(size)}), once"
    free = shutil.disk_usage(workshop).free
    if size > free:
        raise OSError(f"{size_text(size)} are needed and {size_text(free)} are free")

    bar = _reporting_bar(lambda done: emit(Progress(text, min(done, size), size)))
    emit(Progress(text, 0, size))
    with _hub_errors(repo):
        return Path(huggingface_hub.hf_hub_download(repo, file, local_dir=workshop, tqdm_class=bar))


def _reporting_bar(report: Callable[[int], None]) -> Any:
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
    large = (checkpoint / convert.TENSORS).stat().st_size > LARGE_CHECKPOINT
    quantization = "Q4_0" if large else "Q8_0"
    output = workshop / f"{repo.partition('/')[2]}-{quantization}.gguf"
    text = f"Converting {repo} to {quantization}, once"
    try:
        if not convert.can_convert(checkpoint):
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
        f"{repo} has no single GGUF file, and only SmolLM2 checkpoints can be converted here. "
        "Name the model's GGUF repository, or a file with --model local:PATH."
    )


@contextmanager
def _hub_errors(repo: str) -> Iterator[None]:
    """Tell a refusal, which will come again, from a failure of the network, which may not."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise  # The disk's fault, not the hub's.
        # The hub's client wraps some refusals in the error that it raises when offline.
        cause = error.__cause__ if error.__cause__ and not hasattr(error, "response") else error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in REFUSALS:
            raise Refused(
                f"The Hugging Face hub refused {repo} (HTTP {status}). Check the name, set "
                "HF_TOKEN if it is private or gated, or name a file with --model local:PATH."
            ) from None
        reason = f"HTTP {status}" if status else type(error).__name__
        raise Unreachable(
            f"Could not download {repo} from the Hugging Face hub ({reason}). Check the network "
            "and try again, or name a GGUF file with --model local:PATH."
        ) from None
