"""The real llama.cpp, with a model so small that it needs no download."""

import os
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from doctest_complete.models import embedded, machine
from doctest_complete.models.convert import convert
from doctest_complete.models.engines import WHEEL, Engine
from doctest_complete.models.server import Options, Server
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Notice
from doctest_complete.values.model import FREE
from tests.models import tiny
from tests.models.asking import ask, eventually, has_ended, model_for, model_servers

PARENT = """
import os, sys, time
from doctest_complete.values.events import ignore
from doctest_complete.models import open_model
from doctest_complete.values.model import Request
from doctest_complete.values.settings import Settings

model = open_model(Settings.resolve({"model": sys.argv[1]}), ignore)
while True:
    try:
        model.generate(Request("code", "", "Hello", max_tokens=2), ignore, bool)
        print(sorted({"openai", "huggingface_hub", "xllamacpp"} & set(sys.modules)), flush=True)
        if sys.stdin.readline() == "fork\\n" and os.fork() == 0:
            sys.stdin.readline()
            os._exit(0)
    except KeyboardInterrupt:
        pass
"""
ENDLESS = {"max_tokens": 4000, "temperature": 5, "seed": 1}
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and process groups")


@pytest.fixture
def model(tiny_gguf):
    return model_for(f"local:{tiny_gguf}")


@pytest.fixture
def parent(tiny_gguf, tmp_path):
    """Another process that has used the model, in a folder with a module that could shadow."""
    (tmp_path / "xllamacpp.py").write_text("raise SystemExit('shadowed')")
    with subprocess.Popen(
        [sys.executable, "-c", PARENT, f"local:{tiny_gguf}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
        cwd=tmp_path,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout.readline() == "[]\n"
            yield process
        finally:
            process.kill()


def test_it_starts_on_first_use_and_is_shared(model, tiny_gguf):
    embedded.stop_server()
    assert (model.name, model.continues, model.remote) == (f"local:{tiny_gguf}", True, False)
    assert model_servers() == []
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda _: ask(model_for(model.name), max_tokens=5), range(4))
        assert len({reply.texts for reply in replies}) == 1
    assert len(model_servers()) == 1


def test_turning_the_gpu_off_starts_it_anew(model):
    ask(model, max_tokens=1)
    before = model_servers()
    ask(model_for(model.name, gpu=False), user="A lone surrogate: \ud800", max_tokens=1)
    assert len(model_servers()) == 1 and model_servers() != before


def test_it_listens_on_loopback_and_wants_its_key(model):
    ask(model, max_tokens=1)
    [server] = model_servers()
    url, key = embedded._loaded.server.url(), embedded._loaded.server.options.key
    assert url.startswith("http://127.0.0.1:")
    assert key not in " ".join(server.cmdline())
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        direct.open(f"{url}/completion", b'{"prompt": "a"}')


def test_it_streams_from_the_prefill_up_to_a_stop(model):
    seen = []
    [text] = ask(model, seen.append, prefill="def f():", max_tokens=20).texts
    assert text.startswith("def f():")
    assert len(seen) > 1 and seen[-1] == text and all(map(text.startswith, seen))
    stop = text[-4:]
    [stopped] = ask(model, prefill="def f():", stop=(stop,), max_tokens=20).texts
    assert stopped == text[: text.index(stop, len("def f():"))]


def test_a_banned_text_is_not_written_however_it_is_spelt_in_tokens(model):
    [text] = ask(model, max_tokens=20).texts
    [other] = ask(model, max_tokens=20, banned=(text[4:7], '"]\\')).texts
    assert other.startswith(text[:4]) and text[4:7] not in other


@pytest.mark.parametrize("form", ['\n    a = "e"\n    return a\\', f"\n    a = {FREE}\n    b"])
def test_a_reply_keeps_to_its_form(model, form):
    [text] = ask(model, prefill="def f():", form=form, banned=("__", "(\n"), max_tokens=80).texts
    given, free, _ = form.partition(FREE)
    assert text.replace("\n\n", "\n").startswith(f"def f():{given}")
    assert free or text.endswith(("\n\n", "\n```"))


def test_a_reply_may_only_be_bound_to_end_its_line(model):
    [text] = ask(model, prefill="# as", form="\n", banned=("\n#",), max_tokens=12).texts
    assert text.startswith("# as\n") and text.removeprefix("# as\n")[:1] not in ("", "#")


@pytest.mark.parametrize("prefill", ["x = df.gro", 'f("\\', "n = 12", "s.i"])
def test_a_line_is_carried_on_from_inside_a_word(model, prefill):
    [text] = ask(model, prefill=prefill, mid_line=True, max_tokens=5).texts
    assert text.startswith(prefill) and len(text) > len(prefill)


def test_a_stop_hangs_up_and_keeps_the_server(model):
    seen = []
    ask(model, max_tokens=1)
    before = model_servers()
    assert ask(model, seen.append, should_stop=lambda: bool(seen), **ENDLESS).texts == ()
    assert ask(model, max_tokens=2).completion_tokens == 2
    assert model_servers() == before


def test_a_stop_ends_the_wait_for_another_threads_turn(model):
    with embedded._turn:
        assert ask(model, should_stop=lambda: True).texts == ()


def test_a_stop_leaves_the_model_loading(tiny_gguf):
    embedded.stop_server()
    model = model_for(f"local:{tiny_gguf}")
    assert ask(model, should_stop=lambda: bool(model_servers())).texts == ()
    loading = model_servers()
    assert ask(model, max_tokens=2).completion_tokens == 2
    assert model_servers() == loading


def test_a_stop_ends_a_download(hub):
    hub.repos["me/mine"] = {"m.gguf": b"GGUF" + bytes(1000)}
    assert ask(model_for("local:me/mine"), should_stop=lambda: bool(hub.downloads)).texts == ()
    assert model_for("local:me/mine")._weights.find() is None


def test_loading_is_no_part_of_a_replys_time(tiny_gguf, monkeypatch):
    embedded.stop_server()
    events = []
    monkeypatch.setattr(embedded, "time", SimpleNamespace(monotonic=lambda: len(events)))
    assert ask(model_for(f"local:{tiny_gguf}", events.append), max_tokens=1).seconds == 0
    assert events[0].text.startswith("Loading")


def test_samples_differ_and_a_seed_repeats_them(model):
    def sample(seed):
        return ask(model, samples=8, temperature=1.5, max_tokens=12, seed=seed).texts

    assert len({*sample(1), *sample(2)}) == 16
    assert sample(1) == sample(1)
    assert sample(None) != sample(None)


def test_a_prompt_is_read_once_though_others_come_between(model):
    assert ask(model, user="A new prompt. " * 9, max_tokens=3).prompt_tokens > 100
    ask(model, purpose="tier", user="Something else.", max_tokens=3, samples=8, temperature=1)
    ask(model, purpose="repair", user="A third thing.", max_tokens=3)
    again = ask(model, user="A new prompt. " * 9, max_tokens=3, samples=8, temperature=1)
    assert again.prompt_tokens == 1


def test_code_reuses_the_prompt_of_the_draft_before_it(model):
    ask(model, purpose="draft", user="Much the same. " * 9, prefill=">>>", max_tokens=3)
    assert ask(model, user="Much the same. " * 9, prefill="def", max_tokens=3).prompt_tokens == 3


def test_a_repair_that_begins_as_the_code_did_reads_only_the_rest(model):
    ask(model, user="Some tables. " * 20, max_tokens=3)
    repair = ask(model, purpose="repair", user="Some tables. " * 20 + "Mend it.", max_tokens=3)
    assert repair.prompt_tokens < 30


def test_samples_that_do_not_fit_together_take_turns(tiny_gguf):
    server = Server(Engine(WHEEL), Options(str(tiny_gguf), 8, context=256, window=256, threads=1))
    try:
        address = {"base_url": server.url(), "api_key": server.options.key}
        reply = ask(model_for("openai:m", **address), user="x" * 100, samples=8, max_tokens=40)
    finally:
        server.stop()
    assert (len(reply.texts), reply.completion_tokens) == (8, 8 * 40)


def test_a_prompt_beyond_the_window_is_refused(model):
    with pytest.raises(ModelError, match=r"takes 50\d\d tokens, and this model has 4096"):
        ask(model, user="x" * 5000)
    assert ask(model, max_tokens=2).completion_tokens == 2


def test_an_interrupt_keeps_the_server(model):
    def interrupt(text):
        raise KeyboardInterrupt

    ask(model, max_tokens=1)
    before = model_servers()
    with pytest.raises(KeyboardInterrupt):
        ask(model, interrupt, max_tokens=400, samples=8)
    assert ask(model, max_tokens=2).completion_tokens == 2
    assert model_servers() == before


def test_a_server_killed_between_requests_is_restarted(model):
    ask(model, max_tokens=1)
    [server] = model_servers()
    server.kill()
    eventually(lambda: has_ended(server))
    assert ask(model, max_tokens=2).completion_tokens == 2


def test_a_server_killed_in_a_request_is_reported_then_restarted(model):
    def kill(text):
        for server in model_servers():
            server.kill()

    with pytest.raises(ModelError, match=r"stopped while it was answering.*Run this again"):
        ask(model, kill, **ENDLESS)
    assert ask(model, max_tokens=2).completion_tokens == 2


def test_a_damaged_file_is_reported_and_leaves_nothing_running(tiny_gguf, tmp_path):
    damaged = tmp_path / "damaged.gguf"
    damaged.write_bytes(tiny_gguf.read_bytes()[:20_000])
    with pytest.raises(ModelError, match=r"could not start with .*damaged\.gguf: .*corrupted"):
        ask(model_for(f"local:{damaged}"))
    assert model_servers() == []
    eventually(lambda: "model server" not in [thread.name for thread in threading.enumerate()])


def test_a_model_whose_context_cannot_be_quantized(tmp_path):
    for name, data in tiny.checkpoint(num_attention_heads=4, num_key_value_heads=4).items():
        (tmp_path / name).write_bytes(data)
    convert(tmp_path, tmp_path / "narrow.gguf", "Q8_0", lambda done, total: None)
    assert ask(model_for(f"local:{tmp_path}/narrow.gguf"), max_tokens=2).completion_tokens == 2


def test_an_engine_that_cannot_be_imported_is_reported(model, tmp_path, monkeypatch):
    embedded.stop_server()
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1: cannot open')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ModelError, match=r"libgomp\.so\.1: cannot open\).*libgomp1"):
        ask(model)


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ("raise ImportError('No module named xllamacpp')", "no wheel.*model build"),
        pytest.param("import signal; signal.raise_signal(signal.SIGILL)", "AVX2", marks=posix),
        (None, "AVX2"),
    ],
)
def test_a_machine_that_cannot_run_it_hears_so_before_a_download(
    hub, tmp_path, monkeypatch, engine, message
):
    (tmp_path / "xllamacpp.py").write_text(engine or "")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(machine, "lacks_avx2", lambda: engine is None)
    with pytest.raises(ModelError, match=f"{message}.*Remote models still work"):
        ask(model_for("local"))
    assert hub.asked == []


def test_base_url_without_a_remote_model_is_pointed_out():
    events = []
    model_for("local", events.append, base_url="http://127.0.0.1:1/v1")
    assert isinstance(events[0], Notice) and "--model openai:NAME" in events[0].text


@posix
def test_it_survives_interrupts_of_its_parents_group(parent):
    before = model_servers(parent.pid)
    for _ in range(2):
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "[]\n"
    assert model_servers(parent.pid) == before


@pytest.mark.parametrize("command", ["", pytest.param("fork", marks=posix)])
def test_it_ends_with_a_parent_that_is_killed(parent, command):
    [server] = model_servers(parent.pid)
    print(command, file=parent.stdin)
    parent.stdout.readline()
    psutil.Process(parent.pid).kill()
    eventually(lambda: has_ended(server))
