"""Reading files as editors really save them, and writing them all or nothing.

All readers but `read_bytes` take ``-`` for standard input, unpack a ``.gz`` file, and know UTF-8,
UTF-16 and UTF-32 with or without a byte-order mark. Line ends come out as LF.
"""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import os
import secrets
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import decode_source
from itertools import tee
from pathlib import Path

from doctest_complete.values.errors import InputError

STDIN = "-"


def display_name(path: str | Path) -> str:
    return "standard input" if path == STDIN else str(path)


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Turn whatever goes wrong in reading `path` into an InputError."""
    name = display_name(path)
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Fetch it again.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not valid {error.encoding}. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {name}: {error.strerror or error}. Check the path and its permissions."
        ) from None


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turn whatever goes wrong in writing `path` into an InputError, but for a closed pipe."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check the folder, its permissions and its free space."
        ) from None


def read_bytes(path: str | Path) -> bytes:
    with reading(path):
        return Path(path).read_bytes()


def read_lines(path: str | Path) -> Iterator[bytes]:
    """Each line in UTF-8. Other bytes pass through, for a ``coding:`` comment to explain."""
    with (
        reading(path),
        _open(path) as binary,
        io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4)), "surrogateescape") as text,
    ):
        for line in text:
            yield line.encode(errors="surrogateescape")


def look_ahead(
    lines: Iterator[bytes], is_wanted: Callable[[bytes], object]
) -> tuple[bytes, Iterator[bytes]]:
    """The first line that is wanted, if any is, and all of the lines."""
    ahead, lines = tee(lines)
    return next(filter(is_wanted, ahead), b""), lines


def read_text(path: str | Path) -> str:
    with reading(path):
        return b"".join(read_lines(path)).decode()


def read_python(path: str | Path) -> str:
    return decode_python(read_lines(path), path)


def decode_python(lines: Iterable[bytes], path: str | Path) -> str:
    """Python source, in the encoding that its ``coding:`` comment names."""
    try:
        return decode_source(b"".join(lines))
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise InputError(
            f"{display_name(path)} cannot be decoded ({error}). "
            "Save it as UTF-8, or name its encoding in a '# coding:' comment."
        ) from None


def read_json_values(path: str | Path) -> Iterator[tuple[int, object]]:
    return json_values(read_lines(path))


def json_values(lines: Iterator[bytes]) -> Iterator[tuple[int, object]]:
    r"""Each value of JSON Lines, or of one array or object, numbered by its line or its place.

    A value that cannot be read comes as an InputError in its place.

    >>> list(json_values(iter([b'{"a": 1}\n', b'\n', b'{"a": 2}'])))
    [(1, {'a': 1}), (3, {'a': 2})]
    >>> list(json_values(iter([b'[\n', b' {"a": 1},\n', b' {"a": 2}\n', b']\n'])))
    [(1, {'a': 1}), (2, {'a': 2})]
    """
    first, lines = look_ahead(lines, bytes.strip)
    is_one_value = first.rstrip().endswith((b"[", b"{", b","))
    for number, text in enumerate([b"".join(lines)] if is_one_value else lines, 1):
        if not text.strip():
            continue
        value = _parse(text.rstrip())
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            yield from enumerate(value, number)
        else:
            yield number, value


def _parse(text: bytes) -> object:
    try:
        return json.loads(text)
    except UnicodeDecodeError:
        return InputError("The text is not UTF-8. Save the file as UTF-8.")
    except (ValueError, RecursionError) as error:
        return InputError(
            f"This is not valid JSON ({error}). Give one object a line, or one array of objects."
        )


def check_output(output: str, inputs: Iterable[str]) -> None:
    """Find out now that a file cannot be written, and not when the work is done."""
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {output}. Name a file in a folder that exists.")
    # A file is replaced and not written to, which its permissions would not prevent.
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"{output} is read-only. Make it writable, or name another --output.")
    for name in inputs:
        if path.resolve() == Path(name).resolve():
            raise InputError(f"That would overwrite {name}. Name another file.")


def write_atomically(path: str | Path, data: bytes) -> None:
    """Leave the old file or the new one, whole. A link stays a link, and permissions are kept."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}.tmp"
    with writing(path):
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file. Name another.")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                    _copy_owner(target, draft)
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _copy_owner(source: Path, target: Path) -> None:
    """Only the superuser may give a file away, but its owner may still keep its group."""
    if sys.platform != "win32":
        status = source.stat()
        for owner in (status.st_uid, -1):
            with suppress(OSError):
                os.chown(target, owner, status.st_gid)


def _open(path: str | Path) -> io.BufferedReader | gzip.GzipFile:
    if path == STDIN:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return gzip.open(path) if Path(path).suffix.lower() == ".gz" else Path(path).open("rb")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
