"""Start a Python that talks over a channel, and clear up after one."""

from __future__ import annotations

import io
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

from doctest_complete.runner.channel import Channel
from doctest_complete.runner.surroundings import trial_environment

# The working directory goes last on the path, so that a user's random.py cannot break the start.
_BOOT = """
import sys
sys.path[:] = [*filter(None, sys.path), *sys.argv[1:]]
from doctest_complete.runner.{module} import main
main()
"""


def start_python(module: str, *, own_group: bool) -> tuple[subprocess.Popen[bytes], Channel]:
    """Run `main` of one of this package's modules. Its own group keeps Ctrl-C from it."""
    path = [
        str(Path(__file__).parents[2]),
        *(entry for entry in sys.path if isinstance(entry, str)),
    ]
    flags = 0
    if sys.platform == "win32" and own_group:
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    process = subprocess.Popen(
        [sys.executable, "-c", _BOOT.format(module=module), *filter(None, path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env=trial_environment(),
        start_new_session=own_group,
        creationflags=flags,
    )
    return process, Channel(cast(io.RawIOBase, process.stdout), cast(io.RawIOBase, process.stdin))


def describe_exit(code: int) -> str:
    """
    >>> describe_exit(3), describe_exit(-signal.SIGSEGV)
    ('the interpreter exited with code 3', 'the interpreter was killed by SIGSEGV')
    """
    with suppress(ValueError):
        return f"the interpreter was killed by {signal.Signals(-code).name}"
    return f"the interpreter exited with code {code}"


def remove_folder(folder: str) -> None:
    """Remove a trial's temp folder, whatever permissions the trial left in it."""
    if not os.path.lexists(folder):
        return
    pending = [Path(folder)]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
                pending += path.iterdir()
    shutil.rmtree(folder, ignore_errors=True)
