"""Fixtures that run ``doctest-complete``."""

import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from doctest_complete import cli


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def results(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def shell(capfd, tmp_path, monkeypatch):
    """Run ``doctest-complete`` in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        code = cli.main(list(map(str, words)))
        return Finished(code, *capfd.readouterr())

    return run


@pytest.fixture
def spawn(tmp_path):
    """Start ``doctest-complete`` as a process, for what needs signals or pipes."""
    started = []

    def start(*words, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "doctest_complete", *map(str, words)]
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, **{**pipes, **streams}))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
