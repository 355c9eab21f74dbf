import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from doctest_complete import cli
from doctest_complete.models import machine
from doctest_complete.values.errors import ModelError
from tests.models import tiny
from tests.models.asking import ask, eventually, has_ended, model_for, model_servers


@contextmanager
def serving(weights, lines=3):
    """Yields the process, and the settings that it hands out."""
    command = [sys.executable, "-m", "doctest_complete", "model", "serve", weights, "--port=0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            pairs = [shlex.split(process.stdout.readline())[1].split("=") for _ in range(lines)]
            yield process, {name.removeprefix("DOCTEST_COMPLETE_").lower(): v for name, v in pairs}
        finally:
            process.kill()


@pytest.fixture(scope="module")
def handed_out(tiny_gguf):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DOCTEST_COMPLETE_API_KEY", raising=False)
        with serving(tiny_gguf) as (_, settings):
            yield settings


def test_pull_then_list(hub, capsys, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 2 * 10**9)
    monkeypatch.setenv("DOCTEST_COMPLETE_MODEL", "openai:something")
    hub.repos["ibm-granite/granite-4.0-350m"] = tiny.checkpoint()
    assert cli.main(["model", "list"]) == 0
    assert "0.5B-Instruct-GGUF, is not here" in capsys.readouterr().err
    assert cli.main(["model", "pull"]) == 0
    path, progress = capsys.readouterr()
    assert "refused" in progress and "Downloading" in progress and "Converting" in progress
    assert cli.main(["model", "list"]) == 0
    listed, offered = capsys.readouterr()
    assert re.search(r"local:HuggingFaceTB/SmolLM3-3B +1\.9 GB +36 +13\.8\n", offered)
    assert re.search(r"granite-4\.0-350m .* ready\n", offered)
    assert listed == f"local:ibm-granite/granite-4.0-350m (default)\t0 MB\t{path}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pull", "openai:m"], "runs elsewhere"),
        (["pull", "local:no/such"], "refused no/such"),
        (["serve", "--slots", "0"], "--slots must be"),
        (["serve", "--port", "70000"], "Cannot listen"),
        (["serve", "--port", "TAKEN"], "Choose another --port"),
    ],
)
def test_refusals(hub, capsys, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert cli.main(["model", *(word.replace("TAKEN", port) for word in arguments)]) == 2
    assert message in capsys.readouterr().err


def test_clients_continue_a_prefill_on_a_shared_server(handed_out):
    model = model_for(**handed_out)
    assert handed_out["base_url"].startswith("http://127.0.0.1:")
    assert (model.remote, model.continues, model.window) == (True, True, 4096)
    reply = ask(model, prefill="def", samples=12, temperature=1.5, max_tokens=9, seed=1)
    assert len(set(reply.texts)) == 12
    assert all(text.startswith("def") for text in reply.texts)


def test_more_clients_than_slots_each_get_their_own_answer(handed_out):
    def client(number):
        prefill = f"def f{chr(ord('A') + number)}"
        return ask(model_for(**handed_out), prefill=prefill, samples=1 + number % 3, max_tokens=1)

    alone = [client(number).texts for number in range(30)]
    with ThreadPoolExecutor(30) as pool:
        assert [reply.texts for reply in pool.map(client, range(30))] == alone


@pytest.mark.parametrize("key", [None, "wrong"])
def test_the_shared_server_wants_its_key(handed_out, key):
    with pytest.raises(ModelError, match="Set DOCTEST_COMPLETE_API_KEY"):
        ask(model_for(**handed_out | {"api_key": key}))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_a_chosen_key_is_not_printed_and_ctrl_c_ends_serving(tiny_gguf, monkeypatch):
    monkeypatch.setenv("DOCTEST_COMPLETE_API_KEY", "my-own-key")
    with serving(tiny_gguf, lines=2) as (process, settings):
        [server] = model_servers(process.pid)
        assert ask(model_for(**settings), max_tokens=2).completion_tokens == 2
        process.send_signal(signal.SIGINT)
        assert "my-own-key" not in "".join(process.communicate())
        assert process.returncode == 0
        eventually(lambda: has_ended(server))
