"""Interrupts, a killed kernel, and long sessions."""

import psutil
import pytest

from tests.kernel import PATIENCE, Kernel
from tests.samples import MIDDLE, TRIPLE, Stall, fenced, split_opinions

LAB = {"cellId": "prompt", "deletedCells": []}
#: Makes the kernel send itself an interrupt as the view draws the given text.
INTERRUPT_AT = """
import signal
from doctest_complete.notebook.live import LiveView
def interrupting(self, event, call=LiveView.__call__):
    call(self, event)
    if repr(event).startswith({event!r}):
        LiveView.__call__ = call
        signal.raise_signal(signal.SIGINT)
LiveView.__call__ = interrupting
"""
SETTLE = """
import threading
[thread.join() for thread in threading.enumerate() if thread.name == "comparison"]
"""
USAGE = """
import gc, ipywidgets, psutil, threading
gc.collect()
me = psutil.Process()
usage = {
    "widgets": sum(ipywidgets.Widget in type(each).__mro__ for each in gc.get_objects()),
    "threads": threading.active_count(),
    "files": len(me.open_files()),
    "objects": len(gc.get_objects()),
}
"""


def assert_interrupted(run):
    assert run.error.startswith("KeyboardInterrupt")
    assert run.reply["traceback"] == ["Interrupted."]


@pytest.mark.parametrize(
    "event",
    ["Step(name='classify'", "Step(name='generate'", "Streamed", "Step(name='run'", "Tried"],
)
def test_an_interrupt_at_any_step_ends_in_a_verdict(event, kernel, complete):
    kernel.run(INTERRUPT_AT.format(event=event))
    run = complete(MIDDLE, split_opinions(), metadata=LAB)
    assert_interrupted(run)
    assert "■ Stopped" in run.html
    assert kernel.value("r.stop_reason") == "interrupted"
    assert not kernel.value("'middle' in globals()")
    assert complete(TRIPLE, fenced("return 3 * n")).next_input


def test_where_no_cell_can_be_inserted_the_best_attempt_is_shown(kernel, server):
    with Stall(fenced("return n + 3")) as server.script:
        request = kernel.start(f"%%complete {server.flags} --fresh\n{TRIPLE}")
        assert server.script.reached.wait(PATIENCE)
        kernel.interrupt()
        run = kernel.finish(request)
    assert_interrupted(run)
    assert "return n + 3" in run.text


def test_an_interrupt_while_the_finished_cell_runs_loses_no_code(kernel, complete):
    stop = "%timeit -n1 -r1 -q raise KeyboardInterrupt"
    run = complete(f"{stop}\n\n{TRIPLE}", fenced("return 3 * n"))
    assert_interrupted(run)
    assert "return 3 * n" in run.text and "is now defined" not in run.text


def test_a_killed_kernel_leaves_no_process(server, tmp_path):
    with Kernel(tmp_path) as kernel, Stall(fenced("return n + 3")) as server.script:
        kernel.run("%load_ext doctest_complete")
        process = psutil.Process(kernel.pid)
        assert not process.children()
        slow = "{'ipywidgets', 'numpy', 'openai', 'doctest_complete.engine.api'}"
        assert not kernel.value(f"list({slow} & set(__import__('sys').modules))")

        kernel.start(f"%%complete {server.flags}\n{TRIPLE}")
        assert server.script.reached.wait(PATIENCE)
        children = process.children(recursive=True)
        process.kill()
        kernel.manager.provisioner.process.wait()
        assert children
        for child in children:
            wait_until_gone(child)


def wait_until_gone(process):
    """An orphan stays a zombie where nothing reaps it, as in many containers."""
    for _ in range(PATIENCE * 10):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            process.wait(0.1)
        except psutil.TimeoutExpired:
            continue
        except psutil.NoSuchProcess:
            return
    pytest.fail(f"{process.cmdline()} outlived its kernel")


def test_unanswered_front_ends_do_not_make_the_kernel_grow(kernel, complete):
    def usage_after(first, last):
        for number in range(first, last):
            complete(TRIPLE, fenced("return 3 * n"), metadata=LAB | {"cellId": str(number)})
        kernel.run(SETTLE)
        kernel.run(USAGE)
        return kernel.value("usage")

    early, late = usage_after(0, 35), usage_after(35, 60)
    # IPython's history opens and closes a journal file as it likes.
    allowed = {"widgets": 0, "threads": 0, "files": 2, "objects": 1000}
    assert all(late[name] - early[name] <= allowed[name] for name in allowed), (early, late)
