"""The worker's life: reuse, threads, interrupts, deaths, and doing without a fork."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from doctest_complete.runner import open_runner, pool
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program
from tests.runner.trying import (
    candidate,
    examples,
    halts,
    is_gone,
    notebook,
    outcome,
    outputs,
    run,
    wait_until,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

#: Says through a file in its temp folder which worker runs it, then waits to be killed.
WAITS = """
import os, tempfile, time
open(os.path.join(tempfile.gettempdir(), f"worker-{os.getppid()}"), "w").close()
time.sleep(99)
"""


@pytest.fixture
def temp(tmp_path, monkeypatch):
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def new_worker():
    pool.stop_idle()
    yield
    pool.stop_idle()


def worker_pid():
    return int(outcome("import os", "os.getppid()").got)


def waiting_processes(temp, besides=()):
    """The worker and the trial of a `WAITS` candidate."""

    def marks():
        pids = [int(mark.name.partition("-")[2]) for mark in temp.glob("*/worker-*")]
        return [pid for pid in pids if pid not in [process.pid for process in besides]]

    worker = psutil.Process(wait_until(marks)[0])
    return [worker, *worker.children()]


def test_one_worker_serves_many_completions_and_holds_on_to_nothing():
    worker = psutil.Process(worker_pid())
    assert os.getpgid(worker.pid) != os.getpgid(0)
    before = psutil.Process().num_fds(), threading.active_count()
    for n in range(20):
        assert outcome(candidate("return rate"), "f()", namespace={"rate": n}).got == str(n)
    assert outcome("", "rate").canonical == "raises NameError"
    assert (psutil.Process().num_fds(), threading.active_count()) == before
    assert worker_pid() == worker.pid
    wait_until(lambda: not worker.children() and worker.num_fds() < 10)


def test_warming_imports_what_the_source_and_its_names_need(new_worker):
    names = notebook("import wave\ndef helper(): return wave")
    with open_runner(Settings(), names) as runner:
        runner.warm("import this, colorsys\ndef f(:\n    >>> helper()")
        look = "[name in sys.modules for name in ('colorsys', 'wave', 'this')]"
        assert outputs(runner.run(Program("import sys"), examples(look), 5)) == [
            "[True, True, False]"
        ]


def test_runners_in_threads_do_not_mix():
    together = threading.Barrier(3)

    def complete(n):
        with open_runner(Settings(), {"n": n}) as runner:
            runner.warm("")
            together.wait()
            return [outputs(runner.run(candidate("return n"), examples("f()"), 9)) for _ in "12"]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(complete, range(3))) == [[[str(n)]] * 2 for n in range(3)]


def test_a_worker_killed_between_trials_is_replaced():
    with open_runner(Settings(), {"rate": 3}) as runner:
        trial = runner.run(Program("import os"), examples("os.getppid()", "rate"), 5)
        os.kill(int(trial.outcomes[0].got), signal.SIGKILL)
        assert outputs(runner.run(Program(""), examples("rate"), 5)) == ["3"]
    os.kill(worker_pid(), signal.SIGKILL)
    assert outcome("", "1").got == "1"


def test_a_worker_that_dies_in_every_trial_is_a_crash(temp):
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(run, candidate(WAITS), "f()", seconds=99)
        killed = []
        for _ in range(2):
            processes = waiting_processes(temp, besides=killed)
            processes[0].kill()
            killed += processes
        trial = running.result()
    assert halts(trial) == ["crash"]
    assert "SIGKILL" in trial.outcomes[0].fault.error_message
    wait_until(lambda: all(map(is_gone, killed)))
    assert not list(temp.iterdir())
    assert outcome("", "1").got == "1"


def test_an_interrupt_kills_the_trial_and_the_runner_goes_on(temp):
    def interrupt():
        processes = waiting_processes(temp)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return processes

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as threads, open_runner(Settings(), {"rate": 3}) as runner:
        interrupted = threads.submit(interrupt)
        with pytest.raises(KeyboardInterrupt):
            runner.run(candidate(WAITS), examples("f(rate)"), 99)
        signal.signal(signal.SIGINT, handler)
        wait_until(lambda: all(map(is_gone, interrupted.result())))
        assert not list(temp.iterdir())
        assert outputs(runner.run(Program(""), examples("rate"), 5)) == ["3"]


def test_nothing_outlives_a_killed_kernel(temp):
    script = f"from tests.runner.trying import *; run(candidate({WAITS!r}), 'f()', seconds=99)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as kernel:
        try:
            processes = waiting_processes(temp)
        finally:
            kernel.kill()
    wait_until(lambda: all(map(is_gone, processes)))
    assert not list(temp.iterdir())


def test_a_users_module_cannot_break_the_workers_start(new_worker, tmp_path, monkeypatch):
    (tmp_path / "doctest.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert outcome("", "1").got == "1"


def test_trials_run_where_no_temp_folder_can_be_made(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    trial = run("import tempfile", "1", "tempfile.mkdtemp()")
    assert [each.canonical for each in trial.outcomes] == ["1", "raises FileNotFoundError"]


def test_a_library_that_starts_threads_is_never_forked(new_worker, tmp_path, monkeypatch):
    library = tmp_path / "site-packages" / "busy.py"
    library.parent.mkdir()
    library.write_text(
        "import threading\nthread = threading.Thread(target=threading.Event().wait)\nthread.start()"
    )
    monkeypatch.syspath_prepend(library.parent)
    trial = run("import busy, os", "busy.thread.is_alive()", "os.getppid()")
    assert trial.outcomes[0].got == "True"
    assert worker_pid() != int(trial.outcomes[1].got)


def test_a_thread_that_python_does_not_know_of_stops_forks_too(new_worker, tmp_path, monkeypatch):
    library = tmp_path / "site-packages" / "native.py"
    library.parent.mkdir()
    library.write_text(
        "import _thread, os, time\n_thread.start_new_thread(time.sleep, (99,))\npid = os.getpid()"
    )
    monkeypatch.syspath_prepend(library.parent)
    assert outcome("import native, os", "native.pid == os.getpid()").got == "True"


def test_without_fork_each_trial_is_a_fresh_process(new_worker, tmp_path, monkeypatch, temp):
    (tmp_path / "sitecustomize.py").write_text("import os\ndel os.fork")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    names = notebook("items = [1]\ndef helper(): return f()")
    program = candidate("import os\nitems.append(hasattr(os, 'fork'))\nreturn items")
    write = f"open({str(tmp_path / 'new')!r}, 'w')"
    with open_runner(Settings(), names) as runner:
        for last, halt in [("sum(range(10**15))", "timeout"), (write, "blocked")]:
            trial = runner.run(program, examples(("helper()", "[1, False]"), last), 0.3)
            assert trial.outcomes[0].passed
            assert halts(trial) == [None, halt]
    assert not list(temp.iterdir())
