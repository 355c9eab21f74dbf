import gzip
import os
import stat
import subprocess
import sys

import pytest

from doctest_complete.values import files
from doctest_complete.values.errors import InputError

TEXT = "name = 'Zoë'\nprint(name)\n"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and links")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "marked"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(file, encoding, mark, line_end):
    data = (mark + TEXT.replace("\n", line_end)).encode(encoding)
    for path, saved in ((file, data), (file.with_suffix(".gz"), gzip.compress(data))):
        path.write_bytes(saved)
        assert files.read_text(path) == files.read_python(path) == TEXT


@pytest.mark.parametrize(
    "comment",
    [
        "# -*- coding: latin-1 -*-\n",
        "#!/usr/bin/python\n# coding=cp1252\n",
    ],
)
def test_python_follows_its_coding_comment(file, comment):
    file.write_bytes((comment + TEXT).encode("latin-1"))
    assert files.read_python(file) == comment + TEXT


def test_valid_utf8_is_decoded_as_python_would_under_another_coding_comment(file):
    file.write_bytes(b"# coding: latin-1\nname = '\xc3\xa9'\n")
    assert files.read_python(file) == "# coding: latin-1\nname = 'Ã©'\n"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"a = 1\n\nb = '\xe9'\n", "byte 0xe9.*Save it as UTF-8.*coding:"),
        (b"# Zo\xeb coding: latin-1\n", "encoding declaration.*Save it as UTF-8"),
        (b"# coding: klingon\nb = '\xe9'\n", "klingon.*Save it as UTF-8"),
        (b"# coding: hex\nb = '\xe9'\n", "hex.*Save it as UTF-8"),
        (TEXT.encode("utf-16")[:-1], "not valid utf-16"),
    ],
    ids=["latin-1", "latin-1 before the coding", "unknown coding", "no text coding", "cut UTF-16"],
)
def test_what_cannot_be_decoded_is_refused_with_its_cause(file, data, words):
    file.write_bytes(data)
    with pytest.raises(InputError, match=words):
        files.read_python(file)


def test_a_cut_gzip_file_is_refused_with_its_cause(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT.encode())[:-9])
    with pytest.raises(InputError, match="damaged gzip"):
        files.read_python(tmp_path / "a.gz")


def test_a_missing_file_and_a_folder_are_named(file, tmp_path):
    for path in (file, tmp_path):
        with pytest.raises(InputError, match=f"Cannot read .*{path.name}"):
            files.read_text(path)


def test_json_values_come_with_their_lines(file):
    file.write_bytes(b'\xef\xbb\xbf{"a": 1}\r\n\r\n{"a": "\xe9"}\r\n{"a": 3}')
    first, (line, error), last = files.read_json_values(file)
    assert (first, last) == ((1, {"a": 1}), (4, {"a": 3}))
    assert line == 3 and "not UTF-8" in str(error)


@posix_only
def test_writing_keeps_a_link_and_the_permissions(file, tmp_path):
    file.write_bytes(b"old")
    file.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(file)
    files.write_atomically(link, b"new")
    assert link.is_symlink() and file.read_bytes() == b"new"
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert sorted(tmp_path.iterdir()) == [file, link]


@posix_only
def test_a_pipe_is_not_replaced_by_a_file(file):
    os.mkfifo(file)
    with pytest.raises(InputError, match="not a regular file"):
        files.write_atomically(file, b"new")
    assert file.is_fifo()


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(28, "No space left on device"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_write_that_fails_leaves_the_old_file_alone(file, monkeypatch, failure, raised):
    def fail(descriptor):
        raise failure

    file.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        files.write_atomically(file, b"new")
    assert file.read_bytes() == b"old"
    assert list(file.parent.iterdir()) == [file]


KILLED_WRITER = """
import itertools, os, sys
from pathlib import Path
from doctest_complete.values.files import write_atomically

def die_after(calls):
    counter = itertools.count()
    # Only a call into C can touch a file.
    sys.setprofile(
        lambda _, event, __: event == "c_return" and next(counter) == calls and os._exit(9)
    )

path, new = Path(sys.argv[1]), b"new" * 10_000
for calls in itertools.count():
    path.write_bytes(b"old")
    if os.fork() == 0:
        die_after(calls)
        write_atomically(path, new)
        os._exit(0)
    finished = os.wait()[1] == 0
    print({b"old": "old", new: "new"}.get(path.read_bytes(), "torn"), flush=True)
    if finished:
        break
"""


@posix_only
def test_a_writer_killed_at_any_point_leaves_the_old_file_or_the_new(file):
    found = subprocess.check_output([sys.executable, "-c", KILLED_WRITER, file], text=True).split()
    assert set(found[:-1]) == {"old", "new"} and found[-1] == "new"


def test_a_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "lab.ipynb"
    path.touch(0o444)
    with pytest.raises(InputError, match="read-only"):
        files.check_output(str(path), [])
