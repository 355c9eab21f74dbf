"""Keep a trial from changing files, starting programs or using the network by accident."""

# The audit hook runs inside pathlib's own calls, and sees bytes and descriptors as paths.
# ruff: noqa: PTH110, PTH112, PTH115, PTH118, PTH119, PTH120

from __future__ import annotations

import os
import sys
from contextlib import suppress
from types import FrameType
from typing import Any

from doctest_complete.runner import confinement, limits
from doctest_complete.runner.faults import placed, reduce_fault, root_cause
from doctest_complete.runner.libraries import is_library_file, public_places
from doctest_complete.runner.unwritten import Unwritten
from doctest_complete.runner.watch import Blocked, Watch

if sys.platform != "win32":
    import resource

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
#: For each audit event, where its arguments have a path that it changes, and that path's dir_fd.
_CHANGES: dict[str, tuple[tuple[int, int | None], ...]] = {
    "open": ((0, None),),
    "os.chflags": ((0, None),),
    "os.chmod": ((0, 2),),
    "os.chown": ((0, 3),),
    "os.link": ((0, 2), (1, 3)),
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.removexattr": ((0, None),),
    "os.rename": ((0, 2), (1, 3)),
    "os.rmdir": ((0, 1),),
    "os.setxattr": ((0, None),),
    "os.symlink": ((1, 2),),
    "os.truncate": ((0, None),),
    "os.utime": ((0, 3),),
    "shutil.rmtree": ((0, None),),
    "sqlite3.connect": ((0, None),),
}
_READS = {"open", "os.listdir", "os.scandir", "socket.gethostname", "sqlite3.connect"}
#: These change a symbolic link itself, not what it points to.
_ON_THE_LINK = {"os.remove", "os.rename", "os.symlink"}
_FORBIDDEN = {
    **dict.fromkeys(
        ("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.startfile"),
        "start a program",
    ),
    **dict.fromkeys(
        ("os.system", "subprocess.Popen", "webbrowser.open", "_winapi.CreateProcess"),
        "start a program",
    ),
    **dict.fromkeys(("os.kill", "os.killpg"), "signal another process"),
    **dict.fromkeys(
        ("socket.bind", "socket.connect", "socket.sendmsg", "socket.sendto"), "use the network"
    ),
    **dict.fromkeys(
        (
            "socket.getaddrinfo",
            "socket.gethostbyaddr",
            "socket.gethostbyname",
            "socket.getnameinfo",
        ),
        "use the network",
    ),
}


class Guards:
    """Once raised, they stay for the life of the process."""

    def __init__(self, folder: str, watch: Watch, is_sealed: bool) -> None:
        self._folder = os.path.realpath(folder) + os.sep
        self._watch = watch
        self.confined: confinement.Extent = "nowhere"
        #: Where a sealed trial may read. Any other may read everywhere.
        self._readable = (self._folder, *public_places()) if is_sealed else ()
        #: Whether anything has been refused, even to a library that could do without it.
        self.refused = False
        self.unwritten = Unwritten()

    def raise_all(self) -> None:
        self.confined = confinement.confine(self._folder, self._readable)
        if sys.platform != "win32":
            _lower(resource.RLIMIT_CORE, 0)
            _lower(resource.RLIMIT_FSIZE, limits.FILE_BYTES)
        sys.addaudithook(self._audit)

    def is_refusal(self, error: BaseException) -> bool:
        """Whether the system, which raises nothing of its own, is the likely cause of `error`."""
        root = root_cause(error)
        texts = [argument for argument in root.args if isinstance(argument, str)]
        is_denial = any(words in text for words in confinement.DENIALS for text in texts)
        return is_denial and self.confined != "nowhere" and not reduce_fault(root).deliberate

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._readable and event in _READS:
            self._check_read(arguments[0] if arguments else os.sep)
        if event == "open":
            self.unwritten.note_opening(arguments[0])
        if event in _CHANGES:
            if not self._changes_nothing(event, arguments):
                for path, folder in _CHANGES[event]:
                    self._check(event, arguments[path], arguments[folder] if folder else None)
        elif event in _FORBIDDEN:
            is_own_signal = event == "os.kill" and arguments[0] == os.getpid()
            # On Windows, asyncio's wake-up pipe is a connection over loopback.
            if not (is_own_signal or sys._getframe(1).f_code.co_name.endswith("socketpair")):
                self._refuse(_FORBIDDEN[event])

    def _check_read(self, path: Any) -> None:
        if not isinstance(path, int):
            real = os.path.realpath(os.fsdecode(path or "."))
            if not (real + os.sep).startswith(self._readable):
                self._refuse("read the user's files while it is sealed")

    def _changes_nothing(self, event: str, arguments: tuple[Any, ...]) -> bool:
        path = arguments[0]
        if event == "open":
            return isinstance(path, int) or not arguments[2] & _WRITING or path == os.devnull
        if event == "sqlite3.connect":
            name = os.fsdecode(path)
            # Where it may not write, SQLite opens a file that exists for reading.
            return (
                name == ""
                or any(harmless in name for harmless in (":memory:", "mode=memory", "mode=ro"))
                or (self.confined == "everywhere" and os.path.exists(name))
            )
        return event == "os.mkdir" and os.path.isdir(path)

    def _check(self, event: str, path: Any, folder: int | None) -> None:
        try:
            name = _opened(path) if isinstance(path, int) else os.fsdecode(path)
            if folder is not None and folder >= 0:
                name = os.path.join(_opened(folder), name)
        except OSError:
            return  # Only Linux can tell which file a descriptor is.
        if event in _ON_THE_LINK:
            real = os.path.join(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
        else:
            real = os.path.realpath(name)
        if not (real + os.sep).startswith(self._folder):
            if not _is_importing_library():
                self.unwritten.paths.add(real)
            self._refuse(f"change {name!r}, which is outside its temp folder")

    def _refuse(self, what: str) -> None:
        self.refused = True
        error = placed(Blocked(f"a trial may not {what}"))
        # Libraries probe as they are imported (is there IPv6? a cache folder?) and then cope.
        raise error if _is_importing_library() else self._watch.stop("blocked", error)


def limit_memory() -> None:
    """Allow a margin above the present size, which depends on what has been imported and copied."""
    if sys.platform == "linux":
        with suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as sizes:  # noqa: PTH123
            size = int(sizes.read(100).split()[0]) * resource.getpagesize()
            _lower(resource.RLIMIT_AS, size + limits.MEMORY_BYTES)


def _lower(which: int, limit: int) -> None:
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(which)
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(which, (limit, hard))


def _opened(descriptor: int) -> str:
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _is_importing_library() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame is not None and is_library_file(frame.f_code.co_filename)
