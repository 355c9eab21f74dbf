"""Start and stop llama.cpp in a child process."""

from __future__ import annotations

import json
import re
import secrets
import signal
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from doctest_complete.models import machine, server_main
from doctest_complete.models.weights import Weights
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Emit

# A group of its own keeps the kernel's interrupts from it: llama.cpp would exit on them.
if sys.platform == "win32":
    CREATION_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    CREATION_FLAGS = 0


#: The tokens that one prompt and its reply may take.
WINDOW = 4096
LOGGED_ERROR = re.compile(r"[\d.]+ E .*?: (.+)")
#: How POSIX and Windows report an instruction that the processor lacks.
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)
NO_AVX2 = "this processor lacks AVX2 or another instruction that llama.cpp's wheel needs"


def fetch_for_engine(weights: Weights, emit: Emit) -> Path:
    if not weights.find():
        check_engine()
    return weights.fetch(emit)


def check_engine() -> None:
    """Say why llama.cpp cannot run on this machine, if so, before a download is wasted on it."""
    if machine.lacks_avx2():
        raise _cannot_run(NO_AVX2)
    command = [sys.executable, server_main.__file__, server_main.CHECK]
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    _raise_if_unfit(trial.returncode, trial.stdout.decode(errors="replace").strip())


def _raise_if_unfit(code: int | None, said: str) -> None:
    if code in ILLEGAL_INSTRUCTION:
        raise _cannot_run(NO_AVX2)
    if code == server_main.CANNOT_IMPORT:
        raise _cannot_run(
            f"llama.cpp cannot be loaded ({said}). It needs the xllamacpp package, which has no "
            "wheel for Windows on Arm, musl or macOS before 13, and on Linux the system's OpenMP "
            "library (libgomp1)"
        )


def _cannot_run(reason: str) -> ModelError:
    return ModelError(
        f"The embedded model cannot run here: {reason}. Remote models still work, such as "
        "--model ollama:NAME."
    )


def new_key() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Options:
    weights: str
    #: Replies that can be written at once, and the tokens that they share.
    slots: int
    context: int = WINDOW
    window: int = WINDOW
    #: The weights leave memory after this long without a request; -1 is never.
    idle_seconds: int = -1
    host: str = "127.0.0.1"
    #: 0 takes a free one.
    port: int = 0
    key: str = field(default_factory=new_key, repr=False)
    threads: int = field(default_factory=machine.cores)


class Server:
    """The process starts at once, and ends with this one however this one ends."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._url = ""
        self._log: deque[str] = deque(maxlen=100)
        self._settled = threading.Event()
        try:
            self.process = subprocess.Popen(
                [sys.executable, server_main.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
                creationflags=CREATION_FLAGS,
            )
        except OSError as error:
            raise ModelError(f"Cannot start the model's process: {error}.") from None
        threading.Thread(target=self._attend, name="model server", daemon=True).start()

    def url(self) -> str:
        """Wait until the model is loaded. After an interrupt the loading goes on."""
        while not self._settled.wait(0.1):
            pass
        if self._url:
            return self._url
        _raise_if_unfit(self.process.returncode, self.cause_of_death())
        raise ModelError(
            f"llama.cpp could not start with {self.options.weights}: {self.cause_of_death()}. "
            "If the file is damaged, delete it; if memory is short, choose a smaller --model."
        )

    def cause_of_death(self) -> str:
        code = self.process.wait()
        if code in ILLEGAL_INSTRUCTION:
            return NO_AVX2
        if code < 0:
            return f"it was ended by signal {-code}"
        # llama.cpp logs the root cause first, and Python last.
        errors = [found[1] for line in self._log if (found := LOGGED_ERROR.match(line))]
        return (errors or list(self._log)[-1:] or [f"it exited with code {code}"])[0].rstrip(".")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _attend(self) -> None:
        assert self.process.stdin and self.process.stdout
        with self.process.stdin as options, self.process.stdout as output:
            with suppress(OSError):  # It has died already; its output says why.
                options.write(json.dumps(asdict(self.options)).encode() + b"\n")
            for raw in output:
                line = raw.decode(errors="replace").strip()
                if line.startswith(server_main.READY):
                    self._url = line.removeprefix(server_main.READY)
                    self._settled.set()
                elif line:
                    self._log.append(line)
        self.process.wait()
        self._settled.set()
