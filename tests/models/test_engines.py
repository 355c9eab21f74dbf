"""Choosing, building and starting llama.cpp. A script in front of the wheel stands for a build."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from doctest_complete import cli
from doctest_complete.models import catalogue, embedded, engines, machine, native, server
from doctest_complete.models.engines import WHEEL, Engine, find_engine
from doctest_complete.models.server import Options, Server
from doctest_complete.values.errors import ModelError
from doctest_complete.values.settings import Settings
from tests.models.asking import ask, model_for

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")
AS_THE_WHEEL = f'exec {shlex.join(WHEEL)} "$@"'


def program():
    return native.program(Settings.resolve().cache_path)


def write_script(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def pip(monkeypatch):
    """Has `model build` install this script, or fail."""

    def installing(script):
        def command(folder):
            if script:
                write_script(Path(folder, "bin", "llama-server"), script)
            return [sys.executable, "-c", "" if script else "raise SystemExit('no compiler')"]

        monkeypatch.setattr(native, "_pip_command", command)

    return installing


def test_a_build_is_used_from_then_on(pip, tiny_gguf, tmp_path, capsys):
    pip(f'echo "$@" > {tmp_path}/arguments\n{AS_THE_WHEEL}')
    assert cli.main(["model", "build"]) == 0
    assert capsys.readouterr().out == f"{program()}\n"
    embedded.stop_server()
    assert ask(model_for(f"local:{tiny_gguf}"), max_tokens=2).completion_tokens == 2
    assert str(tiny_gguf) in (tmp_path / "arguments").read_text()


def test_a_build_that_fails_names_its_log_and_keeps_the_last_one(pip, capsys):
    write_script(program(), AS_THE_WHEEL)
    pip("")
    assert cli.main(["model", "build"]) != 0
    log = program().with_name("build.log")
    assert f"{log}. It takes the network and a C++ compiler" in capsys.readouterr().err
    assert "no compiler" in log.read_text()
    assert sorted(program().parent.iterdir()) == [log, program()]


def test_another_processor_does_not_take_the_build(monkeypatch):
    write_script(program(), AS_THE_WHEEL)
    monkeypatch.setattr(machine, "instructions", lambda: ["AVX2", "SVE"])
    assert find_engine(Settings.resolve()).command == WHEEL


def test_a_broken_build_says_how_to_go_back():
    write_script(program(), "echo 'libcuda.so: not found' >&2; exit 127")
    with pytest.raises(ModelError, match=r"libcuda\.so: not found\)\. Delete .*llama-server"):
        find_engine(Settings.resolve())


@pytest.mark.parametrize(
    ("platform", "needs"), [("win32", "MSVCP140.dll and VCOMP140.DLL"), ("darwin", "macOS 13")]
)
def test_each_system_is_told_what_the_wheel_needs_there(monkeypatch, platform, needs):
    failed = subprocess.CompletedProcess([], 1, "", "ImportError: DLL load failed")
    settings = Settings.resolve()
    monkeypatch.setattr(subprocess, "run", lambda *arguments, **options: failed)
    monkeypatch.setattr(engines, "sys", type("sys", (), {"platform": platform}))
    with pytest.raises(ModelError, match=f"DLL load failed.*{needs}"):
        find_engine(settings)


@pytest.mark.parametrize(("gpu", "batch"), [(True, "512"), (False, "64")])
def test_a_gpu_gets_large_batches_unless_it_is_turned_off(gpu, batch):
    write_script(program(), "echo 'Available devices:'; echo '  MTL0: Apple M2 (10922 MiB)'")
    engine = find_engine(Settings.resolve({"gpu": gpu}))
    arguments = " ".join(Options("m.gguf", 1).arguments(engine.uses_gpu))
    assert f"--ubatch-size {batch} " in arguments
    assert ("--device none" in arguments) is not gpu


def test_only_the_small_defaults_keep_their_context_at_eight_bits():
    assert "q8_0" in Options(f"/v1/{catalogue.SMALL_GRANITE}/m.gguf", 1).arguments(False)
    assert "q8_0" not in Options(f"/v1/{catalogue.SMOLLM3}/m.gguf", 1).arguments(False)


def test_the_users_own_llama_settings_do_not_reach_it(monkeypatch):
    monkeypatch.setenv("LLAMA_ARG_TOOLS", "all")
    assert "LLAMA_ARG_TOOLS" not in engines.environment()


def test_a_key_may_hold_commas_and_quotes(tiny_gguf):
    started = Server(Engine(WHEEL), Options(str(tiny_gguf), 1, key='a,"b'))
    try:
        address = {"base_url": started.url(), "api_key": 'a,"b'}
        assert ask(model_for("openai:m", **address), max_tokens=2).completion_tokens == 2
    finally:
        started.stop()


def test_loading_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(server, "LOAD_SECONDS", 0)
    hanging = Server(Engine((sys.executable, "-c", "import time; time.sleep(99)")), Options("m", 1))
    with pytest.raises(ModelError, match="had not loaded after 0 s"):
        hanging.url()
    assert hanging.process.poll() is not None
