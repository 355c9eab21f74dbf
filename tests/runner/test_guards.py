"""Candidates that misbehave: each gets a clean outcome, and the next trial works."""

import ast
import os
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from doctest_complete.runner import landlock, open_runner, pool
from doctest_complete.runner.libraries import is_library_file
from doctest_complete.runner.surroundings import Surroundings
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Span
from tests.runner.trying import candidate, examples, halts, notebook, outcome, outputs, run

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
needs_landlock = pytest.mark.skipif(not landlock.VERSION, reason="needs Landlock")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The notebook's folder, which must end as it began."""
    monkeypatch.chdir(tmp_path)
    Path("keep.txt").write_text("mine")
    Path("empty").mkdir()
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript("create table t (n); insert into t values (1);")

    def state():
        return {path: (path.stat().st_mode, path.stat().st_mtime_ns) for path in tmp_path.iterdir()}

    before = state()
    yield tmp_path
    assert state() == before


@pytest.mark.parametrize(
    ("body", "halt", "words"),
    [
        ("while True: pass", "timeout", "still running"),
        ("import time; time.sleep(99)", "timeout", "still running"),
        (
            "while True:\n    try:\n        while True: x = 1\n    except: pass",
            "timeout",
            "running",
        ),
        ("return sum(range(10**15))", "timeout", "still running"),
        (
            "class A:\n    def __repr__(self):\n        while True: pass\nreturn A()",
            "timeout",
            "run",
        ),
        ("return f(x)", None, "recursion"),
        ("while True: print('spam' * 999)", "crash", "printed more than"),
        ("return 'x' * 10**7", "crash", "printed more than"),
        ("exit()", "crash", "SystemExit"),
        ("import os; os._exit(3)", "crash", "exited with code 3"),
        ("raise KeyboardInterrupt", None, "KeyboardInterrupt"),
        ("import os; os.closerange(0, 99)", "crash", "interpreter"),
        pytest.param("import ctypes; ctypes.string_at(0)", "crash", "SIGSEGV", marks=linux_only),
        pytest.param(
            "x = []\nwhile True: x += [bytes(10**8)]", "crash", "Memory", marks=linux_only
        ),
    ],
)
def test_a_runaway_candidate(body, halt, words):
    with open_runner(Settings(), None) as runner:
        trial = runner.run(candidate(body), examples("f()", "2"), 0.1 if halt == "timeout" else 20)
        assert outputs(runner.run(candidate("return 1"), examples("f()"), 5)) == ["1"]
    fault = trial.outcomes[0].fault
    assert halts(trial) == [halt, "not run" if halt else None]
    assert words in f"{fault.error_type}: {fault.error_message}"


def test_threads_and_stray_output_end_with_their_trial(capfd):
    program = candidate("""
        import os, sys, threading, time
        threading.Thread(target=time.sleep, args=(99,)).start()
        os.write(1, b"raw"); print("noise", file=sys.stderr)
        return threading.active_count()
    """)
    assert [outcome(program, "f()").got for _ in range(2)] == ["2", "2"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "action",
    [
        "open('keep.txt', 'a')",
        "open('keep.txt', 'r+')",
        "pathlib.Path('new.txt').write_text('x')",
        "os.open(b'new.txt', os.O_CREAT)",
        "os.remove('keep.txt')",
        "os.rename('keep.txt', tempfile.mktemp())",
        "os.truncate('keep.txt', 0)",
        "os.chmod('keep.txt', 0o400)",
        "os.utime('keep.txt', (0, 0))",
        "os.makedirs('new/deeper')",
        "shutil.rmtree('empty')",
        "shutil.copy('keep.txt', 'copy.txt')",
        "sqlite3.connect('new.db')",
        pytest.param(
            "os.symlink(os.path.abspath('keep.txt'), p := tempfile.mktemp()); open(p, 'w')",
            marks=linux_only,
        ),
        "subprocess.run([sys.executable, '-c', ''])",
        "os.system('exit')",
        pytest.param("os.fork()", marks=linux_only),
        "os.kill(os.getppid(), 15)",
    ],
)
def test_a_refusal_blocks_the_example_even_if_it_is_caught(folder, action):
    imports = "import os, pathlib, shutil, sqlite3, subprocess, sys, tempfile"
    program = candidate(f"{imports}\ntry: {action}\nexcept Exception: pass\nreturn 1")
    trial = run(program, ("f()", "1"), ("open('keep.txt').read()", "'mine'"))
    assert halts(trial) == ["blocked", None]
    assert [each.passed for each in trial.outcomes] == [False, True]
    assert trial.outcomes[0].fault.error_message.startswith("a trial may not")


def test_the_network_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = server.getsockname()
        trial = run(
            "import socket, urllib.request",
            f"socket.socket().connect({address})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})",
            f"urllib.request.build_opener(urllib.request.ProxyHandler({{}}))"
            f".open('http://127.0.0.1:{address[1]}')",
        )
        assert halts(trial) == ["blocked"] * 3
        with pytest.raises(BlockingIOError):
            server.accept()


@needs_landlock
def test_sqlite_may_read_and_may_not_write(folder):
    trial = run(
        "import sqlite3; db = sqlite3.connect('shop.db')",
        ("db.execute('select * from t').fetchall()", "[(1,)]"),
        "db.executescript('delete from t')",
    )
    assert trial.outcomes[0].passed
    assert halts(trial) == [None, "blocked"]


@pytest.fixture
def unconfined(tmp_path_factory, monkeypatch):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(
        "from doctest_complete.runner import confinement\n"
        "confinement.confine = lambda *_: 'nowhere'"
    )
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    pool.stop_idle()
    yield
    pool.stop_idle()


@pytest.mark.parametrize(
    ("cell", "body"),
    [
        ("", "pl.DataFrame({'n': [x]}).write_csv('keep.txt')"),
        ("table = pl.DataFrame({'n': [1]})", "table.write_csv('keep.txt')"),
        ("def save(table): table.lazy().sink_csv('keep.txt')", "save(pl.DataFrame({'n': [x]}))"),
    ],
)
def test_where_the_system_guards_nothing_a_compiled_writer_is_not_run(
    folder, unconfined, cell, body
):
    names = notebook(f"import polars as pl\n{cell}")
    blocked = outcome(candidate(body), "f(1)", namespace=names)
    harmless = outcome(candidate("return pl.Series([x]).sum()"), "f(1)", namespace=names)
    namesake = outcome("def write_csv(x): return x", "write_csv(1)", namespace=names)
    assert blocked.halt == "blocked" and "_csv` may write" in blocked.fault.error_message
    assert harmless.got == namesake.got == "1"


def test_where_the_system_guards_nothing_a_denial_is_the_codes_own(unconfined):
    failed = outcome(candidate("return int('Permission denied')"), "f()")
    assert failed.halt is None and failed.fault.error_type == "ValueError"


def test_a_sealed_trial_keeps_what_windows_needs(monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", os.environ.get("SYSTEMROOT", "C:/Windows"))
    monkeypatch.setenv("NAME", "private")
    sealed = Surroundings.capture(None, {}).sealed("folder").environment
    assert sealed["SYSTEMROOT"] == os.environ["SYSTEMROOT"] and "NAME" not in sealed


def test_the_standard_librarys_compiled_modules_are_libraries():
    assert is_library_file(str(Path(sys.base_exec_prefix, "DLLs", "_decimal.pyd")))


def test_a_candidates_own_permission_error_is_no_refusal():
    assert outcome(candidate("raise PermissionError('Permission denied')"), "f()").halt is None


def test_what_needs_blocked_set_up_is_blocked_too(folder):
    source = "log = open('log.txt', 'w')\ndef f(x):\n    return x or log\n"
    trial = run(
        Program(source, (Span("f", 3, 3),)), "f(1)", "f(0)", "out = open('a', 'w')", "out", "typo"
    )
    assert halts(trial) == [None, "blocked", "blocked", "blocked", None]
    assert [fault.error_type for fault in trial.skipped] == ["Blocked"]


def test_statements_that_kill_the_trial_are_skipped():
    source = "import os\nos._exit(1)\nsum(range(10**15))\ndef f():\n    return 1\n"
    trial = run(Program(source, (Span("f", 5, 5),)), "f()", timeout=0.2, seconds=0.2)
    assert outputs(trial) == ["1"]
    found = [(fault.error_type, fault.failing_line_code) for fault in trial.skipped]
    assert found == [("Crash", "os._exit(1)"), ("Timeout", "sum(range(10**15))")]


def test_the_temp_folder_is_the_trials_own_and_is_removed(folder):
    program = candidate("""
        import os, pathlib, shutil, sqlite3, tempfile
        assert not os.listdir(tempfile.gettempdir())
        with tempfile.TemporaryDirectory() as inner:
            pathlib.Path(inner, "a/b").mkdir(parents=True)
            shutil.copy2("keep.txt", os.path.join(inner, "a"))
            os.rename(os.path.join(inner, "a", "keep.txt"), os.path.join(inner, "moved"))
            database = sqlite3.connect(os.path.join(inner, "db"))
            database.execute("create table t (n)")
            database.close()
        with tempfile.TemporaryFile() as file, open(os.devnull, "w") as nowhere:
            file.write(b"x"), nowhere.write("x")
        os.makedirs("empty", exist_ok=True)
        locked = tempfile.mkdtemp()
        pathlib.Path(locked, "left").touch()
        os.chmod(locked, 0o500)
        return tempfile.gettempdir()
    """)
    for _ in range(2):
        got = outcome(program, "f()")
        assert got.fault is None
        assert not Path(ast.literal_eval(got.got)).exists()


@linux_only
def test_a_temp_file_cannot_grow_without_end():
    program = candidate("import tempfile\ntempfile.TemporaryFile().truncate(10**9)")
    assert "too large" in outcome(program, "f()").fault.error_message


def test_a_failure_on_a_file_that_was_not_written_is_not_the_codes(folder):
    doubted = [
        ("read()", "'new'"),
        ("text.upper()", "'NEW'"),
        ("os.path.exists('made.txt')", "True"),
    ]
    trial = run(
        "import os\ndef read(): return open('keep.txt').read()",
        *("open('keep.txt', 'w')", "open('made.txt', 'w')", "open('made.txt')", "text = read()"),
        *doubted,
        *(("read()", "'mine'"), ("1 + 1", "3"), "text = 'a'", ("text", "'b'")),
    )
    assert halts(trial) == ["blocked"] * 3 + [None] * 8
    assert [at for at, each in enumerate(trial.outcomes) if each.doubt] == [4, 5, 6]
    assert trial.outcomes[7].passed
