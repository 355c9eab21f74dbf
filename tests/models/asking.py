"""Short ways to open a model, ask it, and wait for what follows."""

import time

import psutil

from doctest_complete.models import open_model
from doctest_complete.values.events import ignore
from doctest_complete.values.model import Request
from doctest_complete.values.settings import Settings


def model_for(model, emit=ignore, **settings):
    return open_model(Settings.resolve({"model": model, **settings}), emit)


def ask(model, on_text=ignore, purpose="code", user="Write f.", should_stop=bool, **fields):
    return model.generate(Request(purpose, "Be brief.", user, **fields), on_text, should_stop)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def model_servers(parent=None):
    def is_server(process):
        try:
            return any(word.endswith("server_main.py") for word in process.cmdline())
        except psutil.Error:
            return False

    return list(filter(is_server, psutil.Process(parent).children()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
