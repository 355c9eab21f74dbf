"""``--isolation kernel``."""

import asyncio
import builtins
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from IPython.core.autocall import ExitAutocall

from doctest_complete.values.trials import Program
from tests.runner.trying import candidate, halts, notebook, outcome, outputs, run


def test_it_uses_live_objects_and_gives_the_names_back(monkeypatch):
    monkeypatch.setattr(builtins, "_", "mine", raising=False)
    names = notebook("""
        tickets = (n for n in range(9))
        count = 0
        def f(): return "old"
        def helper(): return f()
    """)
    before, streams = dict(names), (sys.stdin, sys.stdout, sys.stderr, sys.displayhook)
    program = Program(
        "extra = 1\ndef f():\n    global count\n    count = 5\n    return next(tickets)"
    )
    trial = run(program, "helper()", "new = helper()", "new", namespace=names, isolation="kernel")
    assert outputs(trial) == ["0", "", "1"]
    assert next(names["tickets"]) == 2
    assert names == before
    assert builtins._ == "mine"
    assert (sys.stdin, sys.stdout, sys.stderr, sys.displayhook) == streams


def test_it_has_no_guards(tmp_path):
    write = f"pathlib.Path({str(tmp_path / 'new')!r}).write_text('x')"
    assert outcome("import pathlib", (write, "1"), isolation="kernel").passed


def test_asyncio_run_works_inside_a_running_loop():
    async def kernel():
        loop = asyncio.get_running_loop()
        got = outcome("import asyncio", "asyncio.run(asyncio.sleep(0, 5))", isolation="kernel").got
        await asyncio.sleep(0)
        return got, asyncio.get_running_loop() is loop

    assert asyncio.run(kernel()) == ("5", True)


def test_an_interrupt_gets_through_and_the_names_are_given_back():
    names = notebook("f = 1")
    with pytest.raises(KeyboardInterrupt):
        run(candidate("raise KeyboardInterrupt"), "f()", namespace=names, isolation="kernel")
    assert names["f"] == 1


def test_a_loop_times_out_off_the_main_thread():
    with ThreadPoolExecutor(1) as threads:
        program = candidate("while True: pass")
        trial = threads.submit(run, program, "f()", seconds=0.05, isolation="kernel").result()
    assert halts(trial) == ["timeout"]
    assert "0.05 s" in trial.outcomes[0].fault.error_message


@pytest.mark.parametrize("isolation", ["process", "kernel"])
def test_ipythons_exit_and_underscore_are_not_seen(isolation):
    stop, last = ExitAutocall(), "the last cell's value"
    names = {"_oh": {1: last}, "_": last, "exit": stop}
    trial = run("", "1", "_", "exit()", namespace=names, isolation=isolation)
    assert (trial.outcomes[1].got, trial.outcomes[2].halt) == ("1", "crash")
    assert names["exit"] is stop
