"""Start and stop llama.cpp in a child process."""

from __future__ import annotations

import os
import re
import secrets
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from doctest_complete.models import catalogue, engines, machine, server_main, watchdog
from doctest_complete.models.engines import Engine
from doctest_complete.values.errors import ModelError

# A group of its own keeps the kernel's interrupts from it: llama.cpp would exit on them.
if sys.platform == "win32":
    CREATION_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    CREATION_FLAGS = 0

#: The tokens that one prompt and its reply may take.
WINDOW = 4096
#: A cancelled request is noticed only between batches, which a GPU reads in no time.
CPU_BATCH, GPU_BATCH = 64, 512
LOAD_SECONDS = 600
LOGGED_ERROR = re.compile(r"[\d.]+ E .*?: (.+)")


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
    #: None leaves it to llama.cpp, which knows efficiency cores from the others.
    threads: int | None = field(default_factory=machine.core_limit)

    def arguments(self, uses_gpu: bool) -> list[str]:
        """For llama-server. The key is not among them, as other users can read them."""
        # The small defaults run where memory is short, so their context is kept at 8 bits.
        is_small = Path(self.weights).parent.as_posix().endswith(catalogue.SMALL_DEFAULTS)
        values = {
            "--model": self.weights,
            "--host": self.host,
            "--port": self.port,
            "--threads": self.threads,
            "--device": None if uses_gpu else "none",
            "--parallel": self.slots,
            "--ctx-size": self.context,
            "--kv-unified-per-slot": self.window,
            "--sleep-idle-seconds": self.idle_seconds,
            "--cache-ram": 0,
            # llama.cpp repacks the weights for the CPU; a mapped file would stay in memory too.
            "--load-mode": "auto" if uses_gpu else "none",
            **dict.fromkeys(["--cache-type-k", "--cache-type-v"], "q8_0" if is_small else "f16"),
            **dict.fromkeys(
                ["--batch-size", "--ubatch-size"], GPU_BATCH if uses_gpu else CPU_BATCH
            ),
        }
        given = [str(word) for pair in values.items() if pair[1] is not None for word in pair]
        # In one pool of context, the samples of a request share their prompt.
        return [*given, "--kv-unified", "--no-ui", "--no-slots", "--no-warmup"]


class Server:
    """The process starts at once, and ends with this one however this one ends."""

    def __init__(self, engine: Engine, options: Options) -> None:
        self.options = options
        self._url = ""
        self._log: deque[str] = deque(maxlen=100)
        self._settled = threading.Event()
        self._deadline = time.monotonic() + LOAD_SECONDS
        self._paused: list[psutil.Process] = []
        quoted_key = '"{}"'.format(options.key.replace('"', '""'))  # It is read as a row of CSV.
        try:
            self.process = _start(
                [*engine.command, *options.arguments(engine.uses_gpu)],
                {**engines.environment(), server_main.KEY_VARIABLE: quoted_key},
                subprocess.PIPE,
            )
            watched = str(os.getpid()), str(self.process.pid)
            self._watchdog = _start([sys.executable, watchdog.__file__, *watched])
        except OSError as error:
            raise ModelError(f"Cannot start the model's process: {error}.") from None
        threading.Thread(target=self._attend, name="model server", daemon=True).start()

    def url(self) -> str:
        """Wait until the model is loaded. After an interrupt the loading goes on."""
        cause = ""
        while not self._settled.wait(0.1):
            if time.monotonic() > self._deadline:
                cause = f"it had not loaded after {LOAD_SECONDS} s"
                self.stop()
        if self._url:
            return self._url
        raise ModelError(
            f"llama.cpp could not start with {self.options.weights}: "
            f"{cause or self.cause_of_death()}. "
            "If the file is damaged, delete it; if memory is short, choose a smaller --model."
        )

    def cause_of_death(self) -> str:
        code = self.process.wait()
        if code in engines.ILLEGAL_INSTRUCTION:
            return engines.LACKS_INSTRUCTION
        if code < 0:
            return f"it was ended by signal {-code}"
        # llama.cpp logs the root cause first, and Python last.
        errors = [found[1] for line in self._log if (found := LOGGED_ERROR.match(line))]
        return (errors or list(self._log)[-1:] or [f"it exited with code {code}"])[0].rstrip(".")

    @property
    def is_paused(self) -> bool:
        return bool(self._paused)

    def pause(self) -> None:
        """Take the cores from it, even in the middle of a batch."""
        if self.process.poll() is not None:  # Its id may be another's by now.
            return
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            # On Windows, a virtual environment's Python is a launcher of the real one.
            self._paused = [process, *(process.children() if sys.platform == "win32" else ())]
            for each in self._paused:
                each.suspend()

    def resume(self) -> None:
        paused, self._paused = self._paused, []
        for process in paused:
            with suppress(psutil.Error):
                process.resume()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _attend(self) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            for line in filter(None, map(str.strip, output)):
                self._log.append(line)
                if not self._url and server_main.READY in line:
                    self._url = line.partition(server_main.READY)[2]
                    self._settled.set()
        self.process.wait()
        self._settled.set()
        self._watchdog.kill()
        self._watchdog.wait()


def _start(
    command: list[str], environment: dict[str, str] | None = None, output: int = subprocess.DEVNULL
) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=environment,
        start_new_session=True,
        creationflags=CREATION_FLAGS,
    )
