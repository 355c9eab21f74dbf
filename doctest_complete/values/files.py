"""Reading files as editors really save them, and writing them all or nothing.

Every reader takes ``-`` for standard input, unpacks gzip, and knows UTF-8, UTF-16 and UTF-32
with or without a byte-order mark. Line ends come out as LF.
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
import tokenize
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TextIO

from doctest_complete.values import json_stream
from doctest_complete.values.errors import InputError

STDIN = "-"


def display_name(path: str | Path) -> str:
    return "standard input" if path == STDIN else str(path)


def encoding_of(data: bytes) -> str:
    r"""An encoding that gives these very bytes back, any byte-order mark included.

    >>> encoding_of(b"\xfe\xff\x00{"), encoding_of(b"{\x00}\x00"), encoding_of(b"\xef\xbb\xbf{}")
    ('utf-16-be', 'utf-16-le', 'utf-8')
    """
    name = json.detect_encoding(data).removesuffix("-sig")
    return name + ("-le" if data[0] == 0xFF else "-be") if name in ("utf-16", "utf-32") else name


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """A file's text. Bytes that are not UTF-8 are escaped, so that they spoil only their line."""
    with ExitStack() as stack, reading(path):
        binary: io.BufferedReader | gzip.GzipFile = stack.enter_context(_open(path))
        if binary.peek(2).startswith(b"\x1f\x8b"):
            binary = stack.enter_context(gzip.open(binary))
        encoding = json.detect_encoding(binary.peek(4))
        errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
        yield stack.enter_context(io.TextIOWrapper(binary, encoding, errors))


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


def read_bytes(path: str | Path) -> bytes:
    with reading(path):
        return Path(path).read_bytes()


def read_text(path: str | Path) -> str:
    with open_text(path) as stream:
        return _require_decoded(stream.read(), path, "Save it as UTF-8.")


def read_python(path: str | Path) -> str:
    """Python source, in the encoding that its ``coding:`` comment names."""
    with open_text(path) as stream:
        return decode_python(stream.read(), stream.encoding, path)


def decode_python(text: str, read_as: str, path: str | Path) -> str:
    r"""Apply a ``coding:`` comment to text from `open_text`, unless it was UTF-16 or UTF-32.

    >>> decode_python("# coding: latin-1\nname = 'Ren\udce9'", "utf-8", "a.py")
    "# coding: latin-1\nname = 'René'"
    """
    if not read_as.startswith("utf-8"):
        return text
    # The comment is ASCII, but other text on its line need not be.
    comments = io.BytesIO(text[:1000].encode("ascii", "replace"))
    with suppress(SyntaxError, LookupError, UnicodeError):
        encoding, _ = tokenize.detect_encoding(comments.readline)
        return text.encode("utf-8", "surrogateescape").decode(encoding)
    fix = "Save it as UTF-8, or name its encoding in a '# coding:' comment."
    return _require_decoded(text, path, fix)


def read_json_values(path: str | Path) -> Iterator[tuple[int, object]]:
    """Each value of JSON Lines, of a JSON array or of a lone object, with its line number.

    A value that cannot be read comes as an InputError in its place. One is raised only where
    the file itself cannot be read.
    """
    with open_text(path) as stream:
        yield from json_stream.values(pieces(stream))


def pieces(stream: TextIO) -> Iterator[str]:
    """The stream's lines; one over the size limit comes in several pieces."""
    return iter(partial(stream.readline, json_stream.MAX_CHARACTERS + 1), "")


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
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file. Name another.")
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
                _copy_owner(target, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def cannot_write(path: str | Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Check the folder, its permissions and its free space."
    )


def _copy_owner(source: Path, target: Path) -> None:
    """Only the superuser may give a file away, but its owner may still keep its group."""
    if sys.platform != "win32":
        status = source.stat()
        for owner in (status.st_uid, -1):
            with suppress(OSError):
                os.chown(target, owner, status.st_gid)


def _open(path: str | Path) -> io.BufferedReader:
    if path == STDIN:
        # A reader of our own: Python aborts if it exits while a thread waits on `sys.stdin`.
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return Path(path).open("rb")


def _require_decoded(text: str, path: str | Path, fix: str) -> str:
    if found := json_stream.UNDECODED.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{display_name(path)}, line {line}, is not UTF-8. {fix}")
    return text


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
