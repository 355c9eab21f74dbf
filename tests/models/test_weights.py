import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest

from doctest_complete.models import machine
from doctest_complete.models.weights import find_weights
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Notice, Progress, ignore
from doctest_complete.values.settings import Settings
from tests.models import mocks, tiny
from tests.models.asking import model_for

QWEN = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"
QWEN_FILE = "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"
SMOL = "HuggingFaceTB/SmolLM3-3B"
FORMER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
GGUF = b"GGUF" + bytes(3_000_000)
PULL = [sys.executable, "-m", "doctest_complete", "model", "pull"]


@pytest.fixture(autouse=True)
def repos(hub, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 8 * 10**9)
    hub.repos = {QWEN: {QWEN_FILE: GGUF}, SMOL: tiny.checkpoint()}


def weights(model="local", **settings):
    return find_weights(Settings.resolve({"model": model, **settings}))


def cached_files():
    files = Settings.resolve().cache_path.rglob("*")
    return sorted(file.name for file in files if file.is_file() and file.name != "lock")


def notices(events):
    return [event.text for event in events if isinstance(event, Notice)]


def test_opening_a_model_asks_the_hub_nothing(hub):
    assert model_for("local").name == f"local:{QWEN}"
    assert hub.asked == []


def test_the_size_is_stated_before_the_download(hub):
    seen = []
    path = weights().fetch(lambda event: seen.append((event, len(hub.downloads))))
    assert seen[0] == (Progress(f"Downloading {QWEN} (3 MB), once", 0, len(GGUF)), 0)
    assert seen[-1][0].done == len(GGUF)
    assert path.read_bytes() == GGUF
    assert cached_files() == [QWEN_FILE]


def test_a_cached_model_needs_no_network_and_writes_nothing(hub):
    path = weights().fetch(ignore)
    hub.asked.clear()
    (path.parent / "lock").unlink(missing_ok=True)
    assert weights().fetch(ignore) == weights(f"local:{QWEN}").fetch(ignore) == path
    assert hub.asked == []
    assert list(path.parent.iterdir()) == [path]


def test_little_memory_takes_the_small_models(monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 2 * 2**30)
    assert weights().name == "Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF"
    assert weights().fallback.name == "ibm-granite/granite-4.0-350m"


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_falls_back_and_is_told_once(hub, status):
    hub.repos[QWEN] = status
    events = []
    path = weights().fetch(events.append)
    hub.asked.clear()
    assert weights().name == SMOL
    assert weights().fetch(events.append) == path
    [notice] = notices(events)
    assert QWEN in notice and SMOL in notice
    assert hub.asked == []
    assert cached_files() == ["SmolLM3-3B-Q8_0.gguf", "refused"]


def test_pull_asks_again_after_a_refusal(hub):
    served, hub.repos[QWEN] = hub.repos[QWEN], 403
    weights().fetch(ignore)
    hub.repos[QWEN] = served
    assert weights().fetch_best(ignore).name == QWEN_FILE
    assert weights().name == QWEN


@pytest.mark.parametrize("fault", [500, 503, "down", "offline"])
def test_a_network_failure_does_not_make_the_weaker_model_stick(hub, monkeypatch, fault):
    from huggingface_hub import constants

    events = []
    with monkeypatch.context() as broken:
        if fault == "down":
            broken.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", mocks.unused_url())
        elif fault == "offline":
            broken.setattr(constants, "HF_HUB_OFFLINE", True)
        else:
            broken.setitem(hub.repos, QWEN, fault)
        with pytest.raises(ModelError, match="Check the network"):
            weights().fetch(events.append)
    assert events == []
    assert cached_files() == []
    assert weights().fetch(ignore).name == QWEN_FILE


def test_a_model_that_is_here_stays_in_use_until_a_pull(hub):
    hub.repos |= {FORMER: tiny.checkpoint(), QWEN: 503}
    former = weights(f"local:{FORMER}").fetch(ignore)
    hub.asked.clear()
    assert (weights().name, weights().fetch(ignore), hub.asked) == (FORMER, former, [])

    events = []
    assert weights().fetch_best(events.append) == former
    assert "for now" in notices(events)[0]
    hub.repos[QWEN] = 403
    assert weights().fetch_best(ignore) == weights().fetch(ignore) != former
    assert weights().name == SMOL
    assert former.exists()


def test_the_makers_own_gguf_spares_the_conversion(hub):
    hub.repos["ggml-org/SmolLM3-3B-GGUF"] = {"SmolLM3-Q4_K_M.gguf": GGUF}
    assert weights(f"local:{SMOL}").fetch(ignore).read_bytes() == GGUF
    assert hub.downloads == ["SmolLM3-Q4_K_M.gguf"]


def test_a_checkpoint_in_parts_gives_the_same_file(hub):
    whole = weights(f"local:{SMOL}").fetch(ignore)
    hub.repos["me/parts"] = tiny.checkpoint(parts=2)
    events = []
    assert weights("local:me/parts").fetch(events.append).read_bytes() == whole.read_bytes()
    done = [event.done for event in events if event.text.startswith("Downloading")]
    assert done == sorted(done) and done[-1] == events[0].total


def test_an_expired_token_does_not_cost_a_public_model(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    hub.refuses_tokens = True
    assert weights().fetch(ignore).name == QWEN_FILE
    assert weights(f"local:{SMOL}").fetch(ignore).name == "SmolLM3-3B-Q8_0.gguf"
    assert "refused" not in cached_files()


def test_a_busy_hub_is_waited_for(hub):
    hub.busy = [{"RateLimit": '"resolvers";r=0;t=1'}, {"Retry-After": "0"}]
    events = []
    assert weights().fetch(events.append).read_bytes() == GGUF
    assert "asking again in 1 s" in events[0].text


@pytest.mark.parametrize("model", [QWEN, "me/mine"])
def test_a_file_in_hugging_faces_own_cache_serves_offline(hub, monkeypatch, model):
    hub.repos[model] = {QWEN_FILE: GGUF}
    theirs = Path(huggingface_hub.hf_hub_download(model, QWEN_FILE))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert weights(f"local:{model}").fetch(ignore).read_bytes() == theirs.read_bytes() == GGUF


def test_a_named_repository_gives_its_best_file(hub):
    hub.repos["me/mine"] = {"f16.gguf": b"large", "small/m.Q4_K_M.gguf": GGUF}
    assert weights("local:me/mine").fetch(ignore).read_bytes() == GGUF


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (404, "refused me/mine"),
        ({"README.md": b"hello"}, "no single GGUF file"),
        (tiny.checkpoint(model_type="gpt2"), "only SmolLM and Granite"),
        (tiny.checkpoint() | {"config.json": b"<html>"}, "only SmolLM and Granite"),
    ],
)
def test_a_named_repository_that_is_no_use_costs_no_download(hub, files, message):
    hub.repos["me/mine"] = files
    with pytest.raises(ModelError, match=message):
        weights("local:me/mine").fetch(ignore)
    assert "model.safetensors" not in hub.downloads
    assert cached_files() == []


def test_a_damaged_checkpoint_is_not_kept(hub):
    hub.repos[SMOL]["model.safetensors"] = b"not tensors"
    with pytest.raises(ModelError, match="cannot be converted"):
        weights(f"local:{SMOL}").fetch(ignore)
    assert cached_files() == []


@pytest.mark.parametrize("name", ["models/absent.gguf", "notes.txt", ".", "../../x", "~nobody-/m"])
def test_a_path_that_is_no_model(hub, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(ModelError, match=r"give the path of a \.gguf file"):
        weights(f"local:{name}").fetch(ignore)
    assert hub.asked == []


def test_a_download_that_breaks_off_leaves_nothing(hub):
    hub.fault = "hang up"
    with pytest.raises(ModelError, match="Could not download"):
        weights().fetch(ignore)
    assert cached_files() == []
    hub.fault = None
    assert weights().fetch(ignore).read_bytes() == GGUF


@pytest.mark.parametrize("step", ["Downloading", "Converting"])
def test_an_interrupt_leaves_nothing_half_done(hub, step):
    def interrupt(event):
        if event.text.startswith(step) and event.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights(f"local:{SMOL}").fetch(interrupt)
    assert not any(name.endswith((".gguf", ".incomplete")) for name in cached_files())
    weights(f"local:{SMOL}").fetch(ignore)
    assert cached_files() == ["SmolLM3-3B-Q8_0.gguf"]
    assert hub.downloads.count("model.safetensors") == (2 if step == "Downloading" else 1)


def test_what_a_killed_download_left_is_cleared(hub):
    hub.fault = "stall"
    with subprocess.Popen([*PULL, QWEN], stderr=subprocess.DEVNULL) as process:
        assert hub.halfway.wait(60)
        process.kill()
    assert weights().find() is None
    hub.fault = None
    assert weights().fetch(ignore).read_bytes() == GGUF
    assert cached_files() == [QWEN_FILE]


def test_two_processes_on_an_empty_cache_download_once(hub):
    hub.fault = "stall"
    events = []

    def let_the_other_finish(event):
        events.append(event)
        hub.resume.set()

    with subprocess.Popen([*PULL, QWEN], stdout=subprocess.PIPE, text=True) as other:
        assert hub.halfway.wait(60)
        path = weights().fetch(let_the_other_finish)
        assert other.communicate()[0] == f"{path}\n"
    assert set(events) == {Progress(f"Waiting for another process that is fetching {QWEN}")}
    assert hub.downloads == [QWEN_FILE]
    assert path.read_bytes() == GGUF


def test_a_download_that_cannot_fit_is_not_begun(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    with pytest.raises(ModelError, match=r"3 MB are needed and 1 MB are free.*Make room"):
        weights().fetch(ignore)
    assert hub.downloads == []


@pytest.mark.parametrize("step", ["Downloading", "Converting"])
def test_a_disk_that_fills_up(step):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(event):
        if event.text.startswith(step):
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))

    with pytest.raises(ModelError, match=r"Cannot save .* Make room"):
        try:
            weights(f"local:{SMOL}").fetch(fill_the_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not any(name.endswith((".gguf", ".incomplete")) for name in cached_files())
    assert weights(f"local:{SMOL}").fetch(ignore).read_bytes().startswith(b"GGUF")


def test_a_cache_that_cannot_be_written(tmp_path):
    # Unlike a read-only folder, a file in the way stops the administrator too.
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="set DOCTEST_COMPLETE_CACHE_DIR"):
        weights(cache_dir=tmp_path / "file" / "cache").fetch(ignore)
