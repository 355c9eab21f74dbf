"""Which llama.cpp runs the embedded model, and whether it can run here."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from dataclasses import dataclass

from doctest_complete.models import machine, native, server_main
from doctest_complete.values.errors import ModelError
from doctest_complete.values.settings import Settings

#: How POSIX and Windows report an instruction that the processor lacks.
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)
WHEEL = (sys.executable, server_main.__file__)
BUILD = "`doctest-complete model build` compiles it for this machine"
LACKS_INSTRUCTION = f"this processor lacks AVX2 or another instruction of llama.cpp's. {BUILD}"
WHEEL_NEEDS = {
    "win32": "Microsoft's Visual C++ Redistributable (MSVCP140.dll and VCOMP140.DLL)",
    "linux": "glibc and the system's OpenMP library (libgomp1)",
    "darwin": "macOS 13 or later",
}
#: A GPU's driver may compile its kernels when it is first asked.
CHECK_SECONDS = 120


@dataclass(frozen=True)
class Engine:
    #: It takes llama-server's arguments.
    command: tuple[str, ...]
    uses_gpu: bool = False


def find_engine(settings: Settings) -> Engine:
    """The user's own build, or else the wheel. It is tried, so that no download is wasted on it."""
    built = native.program(settings.cache_path)
    command = (str(built),) if built.is_file() else WHEEL
    if command == WHEEL and machine.lacks_avx2():
        raise _cannot_run(LACKS_INSTRUCTION)
    advice = f"Delete {built}, or build it again"
    if command == WHEEL:
        needs = WHEEL_NEEDS.get(sys.platform, "Linux, macOS or Windows")
        advice = f"The xllamacpp package needs {needs}. Where it has no wheel, {BUILD}"
    try:
        trial = subprocess.run(
            [*command, server_main.LIST_DEVICES],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment(),
            timeout=CHECK_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _cannot_run(f"llama.cpp does not start ({error}). {advice}") from None
    if trial.returncode in ILLEGAL_INSTRUCTION:
        raise _cannot_run(LACKS_INSTRUCTION)
    if trial.returncode:
        said = trial.stderr.strip().rpartition("\n")[2] or f"exit code {trial.returncode}"
        raise _cannot_run(f"llama.cpp cannot be loaded ({said}). {advice}")
    return Engine(command, settings.gpu and lists_a_gpu(trial.stdout))


def lists_a_gpu(devices: str) -> bool:
    r"""
    >>> lists_a_gpu("Available devices:\n  MTL0: Apple M2 (10922 MiB, 10922 MiB free)\n")
    True
    >>> lists_a_gpu("Available devices:\n  BLAS: Accelerate (0 MiB, 0 MiB free)\n")
    False
    """
    rows = devices.splitlines()
    return any(row.startswith("  ") and ":" in row and "BLAS:" not in row for row in rows)


def environment() -> dict[str, str]:
    """Without the variables by which the user sets up a llama-server of their own."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
    # Threads that spin for long while they wait crawl as soon as other work shares the cores.
    # This is as quick on idle cores as the default of 300,000; 1,000 is a sixth slower.
    return {"GOMP_SPINCOUNT": "10000", **kept}


def _cannot_run(reason: str) -> ModelError:
    return ModelError(
        f"The embedded model cannot run here: {reason}. Remote models still work, such as "
        "--model ollama:NAME."
    )
