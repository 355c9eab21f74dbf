"""The files in stored/ were written by release 0.1.0. They are never written again."""

import json
import shutil
from pathlib import Path

import pytest

from doctest_complete import Result, answer, cli, complete
from tests.engine.prompts import TRIPLE

#: The address of the model that wrote them. It is part of a run's name, and is never called.
STORED_MODEL = "--model openai:pinned --base-url {base_url}"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def holds(new, old):
    """Whether all that the release wrote is still there. Later ones may add to it."""
    if isinstance(old, dict):
        return all(key == "format_version" or holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def stored_model(folder):
    [run] = (folder / "bench" / "runs").glob("oneshot-*")
    return STORED_MODEL.format(**lines(run)[0]["config"]).split()


def test_a_result_opens_whole(stored):
    [data] = lines("result.json")
    assert holds(Result.from_dict(data).to_dict(), data)


def test_a_results_question_can_be_answered(stored, server):
    result = answer(Result.from_dict(lines("result.json")[0]), "6", **server.settings)
    assert (result.evidence, result.completion.strip()) == ("user", "return 3 * n")


def test_a_cached_result_is_a_hit(stored):
    result = complete(TRIPLE, model="openai:pinned", cache_dir="cache")
    assert (result.cached, result.evidence, result.completion) == (True, "user", "    return 3 * n")


def test_a_filled_notebook_is_already_filled(stored):
    before = Path("filled.ipynb").read_bytes()
    assert cli.main(["fill", "filled.ipynb", "--slots", "slots.json"]) == 0
    assert Path("filled.ipynb").read_bytes() == before


def test_a_finished_run_is_resumed_with_nothing_to_do(stored):
    before = Path("run.jsonl").read_bytes()
    words = ["run", "records.jsonl", "--output", "run.jsonl", "--resume", *stored_model(stored)]
    assert cli.main(words) == 1
    assert Path("run.jsonl").read_bytes() == before


def test_a_bench_folder_is_resumed_with_nothing_to_do_and_gives_the_same_report(stored):
    before = json.loads(Path("bench/report.json").read_text())
    words = ["bench", "tasks.jsonl", "--output", "bench", "--answer-questions"]
    assert cli.main([*words, *stored_model(stored)]) == 0
    assert holds(json.loads(Path("bench/report.json").read_text()), before)
    assert len(list(Path("bench/runs").glob("*.jsonl"))) == 2


def test_stored_generations_are_replayed(stored):
    before = Path("bench/generations.jsonl").read_bytes()
    words = ["bench", "tasks.jsonl", "--output", "bench", "--strategy", "oneshot", "--rescore"]
    assert cli.main([*words, *stored_model(stored)]) == 0
    assert Path("bench/generations.jsonl").read_bytes() == before
