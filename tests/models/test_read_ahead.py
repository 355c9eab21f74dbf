"""The embedded model reads the notebook while a real kernel is idle, and gives way to its cells."""

import asyncio
import threading
from types import SimpleNamespace

import psutil
import pytest

from doctest_complete.models import embedded
from doctest_complete.models.llama import Llama
from doctest_complete.notebook.ahead import ReadAhead
from doctest_complete.values.model import Request
from doctest_complete.values.settings import Settings
from tests.kernel import Kernel
from tests.models.asking import ask, eventually, model_for, model_servers

LONG = "A notebook of many cells. " * 20
#: It counts the spells of reading ahead that have ended.
COUNTING = """
from doctest_complete.models import embedded as _embedded
_read, _ended = _embedded.Loaded.read_ahead, []
_embedded.Loaded.read_ahead = lambda *arguments: _ended.append(_read(*arguments))
"""
STEP = "%%complete --strategy oneshot --fresh --out _r\nthe mean of n"


@pytest.fixture
def model(tiny_gguf):
    embedded.stop_server()
    model = model_for(f"local:{tiny_gguf}")
    ask(model, max_tokens=1)
    return model


@pytest.fixture
def held(monkeypatch):
    """Reads ahead on a thread, which stays in its first piece until the test ends or stops it."""
    begun, stop = threading.Event(), threading.Event()
    monkeypatch.setattr(Llama, "read", lambda *_: (begun.set(), stop.wait()))
    arguments = [Request("code", "Be brief.", LONG), stop.is_set]
    reader = threading.Thread(target=embedded.loaded_model().read_ahead, args=arguments)
    reader.start()
    assert begun.wait(60)
    yield stop
    stop.set()
    reader.join()


def test_what_was_read_ahead_is_not_read_again(model):
    embedded.loaded_model().read_ahead(Request("code", "Be brief.", LONG), bool)
    assert ask(model, user=f"{LONG}Task.", max_tokens=1).prompt_tokens < 40


def test_it_is_paused_for_a_cell_and_a_request_goes_on(model, held):
    [server] = model_servers()
    embedded.loaded_model().give_way()
    eventually(lambda: server.status() == psutil.STATUS_STOPPED)
    held.set()
    assert ask(model, max_tokens=2).completion_tokens == 2


def test_a_request_is_never_paused(model):
    embedded.loaded_model().read_ahead(Request("code", "", LONG), bool)
    ask(model, lambda text: embedded.loaded_model().give_way(), max_tokens=50)
    assert not embedded.loaded_model().server.is_paused


def test_reading_ahead_does_not_count_as_use(model):
    loaded = embedded.loaded_model()
    loaded.last_request -= embedded.IDLE_SECONDS
    loaded.read_ahead(Request("code", "", LONG), bool)
    assert not loaded.is_in_use


def test_a_cell_that_ends_twice_leaves_no_reader_behind(model, monkeypatch):
    spells, ahead = [], ReadAhead({}, Settings)
    loop = SimpleNamespace(call_later=lambda seconds, begin, model, busy: spells.append(busy))
    monkeypatch.setattr(asyncio, "get_running_loop", lambda: loop)
    ahead.when_idle()
    ahead.when_idle()
    ahead.give_way()
    assert [busy.is_set() for busy in spells] == [True, True]


def test_a_kernel_reads_new_cells_ahead_unless_that_is_turned_off(tiny_gguf, tmp_path):
    def spells():
        content = {"code": "", "silent": True, "user_expressions": {"n": "len(_ended)"}}
        reply = kernel.finish(kernel.send("execute_request", content)).reply
        return int(reply["user_expressions"]["n"]["data"]["text/plain"])

    def tokens_read_by_a_step():
        kernel.run(STEP)
        return kernel.value("_r.requests[0].prompt_tokens")

    with Kernel(tmp_path, {"DOCTEST_COMPLETE_MODEL": f"local:{tiny_gguf}"}) as kernel:
        kernel.run("%load_ext doctest_complete\n%config CompleteMagics.read_ahead = False")
        kernel.run(f"import pandas as pd\nt = pd.DataFrame({{'n': [1, 2]}})\n{COUNTING}")
        tokens_read_by_a_step()
        kernel.run(f"first = {'a' * 400!r}")
        kernel.run("import asyncio; await asyncio.sleep(1)")
        assert tokens_read_by_a_step() > 400 and spells() == 0
        kernel.run(f"%config CompleteMagics.read_ahead = True\nsecond = {'b' * 400!r}")
        eventually(spells)
        assert tokens_read_by_a_step() < 200
