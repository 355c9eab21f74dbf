"""Start a Python that talks over a channel, and clear up after one."""

from __future__ import annotations

import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import closing, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from doctest_complete.runner.channel import Channel
from doctest_complete.runner.surroundings import trial_environment

# The working directory goes last on the path, so that a user's random.py cannot break the start.
_BOOT = """
import sys
sys.path[:] = [*filter(None, sys.path), *sys.argv[1:]]
from doctest_complete.runner.channel import Channel
from doctest_complete.runner.{module} import main
main(Channel({handle}))
"""


def start_python(
    module: str, *, own_group: bool, hash_seed: int = 0
) -> tuple[subprocess.Popen[bytes], Channel]:
    """Run `main` of one of this package's modules. Its own group keeps Ctrl-C from it."""
    path = [
        str(Path(__file__).parents[2]),
        *(entry for entry in sys.path if isinstance(entry, str)),
    ]
    channel, far_end = Pipe()
    handle = far_end.fileno()
    options: dict[str, Any] = {"pass_fds": [handle], "start_new_session": own_group}
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        group = subprocess.CREATE_NEW_PROCESS_GROUP if own_group else 0
        options = {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            "creationflags": group | subprocess.CREATE_NO_WINDOW,
        }
    with closing(far_end):
        process = subprocess.Popen(
            [sys.executable, "-c", _BOOT.format(module=module, handle=handle), *filter(None, path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=trial_environment() | ({"PYTHONHASHSEED": str(hash_seed)} if hash_seed else {}),
            **options,
        )
    return process, channel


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
    pending = [Path(folder)] if folder else []  # An empty path is the working directory.
    while pending:
        path = pending.pop()
        with suppress(OSError):
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
                pending += path.iterdir()
    shutil.rmtree(folder, ignore_errors=True)
