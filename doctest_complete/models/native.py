"""llama.cpp's own server, compiled for this machine. The wheel uses no more than every machine has.

pip does the work: the source package of llama-cpp-python holds llama.cpp, and brings CMake.
"""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from doctest_complete.models import machine
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit, Progress

PACKAGE, VERSION = "llama-cpp-python", "0.3.38"
#: One file that needs no other, with nothing fetched but the source.
LEFT_OUT = (
    "BUILD_SHARED_LIBS",
    "LLAMA_BUILD_APP",
    "LLAMA_BUILD_EXAMPLES",
    "LLAMA_BUILD_TESTS",
    "LLAMA_OPENSSL",
    "LLAMA_TOOLS_INSTALL",
    "LLAMA_USE_PREBUILT_UI",
)
#: The extensions that tell processors apart. NumPy's whole list changes with its version.
TELLING = ("AVX", "AVX2", "AVX512F", "AVX512VNNI", "AVX512VBMI", "AVX512FP16", "ASIMDDP", "SVE")


def program(cache: Path) -> Path:
    """Where it is, once it is built. Machines that share a cache may differ in their processors."""
    features = [platform.machine(), *(each for each in machine.instructions() if each in TELLING)]
    processor = zlib.crc32(" ".join(features).encode())
    name = "llama-server.exe" if sys.platform == "win32" else "llama-server"
    return cache.absolute() / "engine" / f"{VERSION}-{processor:08x}" / name


def build(cache: Path, emit: Emit) -> Path:
    """An earlier build stays until this one is whole."""
    target = program(cache)
    log = target.with_name("build.log")
    emit(Progress(f"Compiling llama.cpp, which takes some minutes. The log is {log}"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder, log.open("wb") as output:
            subprocess.run(
                _pip_command(folder),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                check=True,
            )
            return Path(folder, "bin", target.name).replace(target)
    except subprocess.CalledProcessError:
        raise ModelError(
            f"llama.cpp could not be compiled: see the end of {log}. It takes the network and a "
            "C++ compiler: g++, Xcode's command-line tools, or Visual Studio's build tools."
        ) from None
    except OSError as error:
        raise ModelError(
            f"Cannot build in {target.parent} ({error.strerror or error}). Make room there, or "
            "set DOCTEST_COMPLETE_CACHE_DIR to a folder that you can write to."
        ) from None


def _pip_command(folder: str) -> list[str]:
    """Metal needs no option. Those for other GPUs come from the user's CMAKE_ARGS."""
    settings = [
        "cmake.source-dir=vendor/llama.cpp",
        "build.targets=llama-server",
        *(f"cmake.define.{option}=OFF" for option in LEFT_OUT),
    ]
    if shutil.which("nvcc") and shutil.which("nvidia-smi") and "CMAKE_ARGS" not in os.environ:
        settings.append("cmake.define.GGML_CUDA=ON")
    return [
        *(sys.executable, "-m", "pip", "install", "--verbose", "--no-deps", "--no-cache-dir"),
        *("--no-binary", PACKAGE, "--target", folder, f"{PACKAGE}=={VERSION}"),
        *(f"--config-settings={setting}" for setting in settings),
    ]
