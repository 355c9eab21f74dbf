import os
import signal
import sys

import pytest
from hypothesis import settings
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from tests.engine.conftest import run  # noqa: F401
from tests.scripted import ScriptedServer
from tests.shell import shell, spawn  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


#: These start kernels, browsers, models or many processes. `pytest -m "not slow"` leaves them out.
SLOW = ("browser", "cli", "models", "notebook", "release", "runner")
SLOW_FILES = (
    "judge/test_strength.py",
    "judge/test_finished.py",
    "engine/test_privacy.py",
    "claims/test_stated.py",
    "tables/test_transcript.py",
)


def pytest_collection_modifyitems(items):
    slow = (*(f"tests/{folder}/" for folder in SLOW), *(f"tests/{file}" for file in SLOW_FILES))
    for item in items:
        if item.nodeid.startswith(slow):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def clean_settings(monkeypatch, tmp_path_factory):
    """Keep the developer's own settings and result cache out of every test."""
    for name in list(os.environ):
        if name.startswith("DOCTEST_COMPLETE_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DOCTEST_COMPLETE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    for name in ("last_value", "last_traceback"):
        setattr(sys, name, None)
    ipython = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    ipython.run_cell("import pandas as pd\nt = pd.DataFrame({'v': [1, 2]})", store_history=True)
    return ipython
