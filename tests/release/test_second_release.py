"""The files in stored/second/ were written by the second release. They are never written again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from doctest_complete import Result, answer, cli, complete
from tests.release.test_stored import holds, lines, stored_model


@pytest.fixture
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("stored") / "second", tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder


def result_in(name):
    return Result.from_dict(lines(f"{name}.json")[0])


@pytest.mark.parametrize("name", ["class", "parts", "exercise", "step"])
def test_a_result_opens_whole(stored, name):
    [data] = lines(f"{name}.json")
    opened = Result.from_dict(data).to_dict()
    if data["parts"]:  # Only its parts had attempts.
        del data["attempts"]
    assert holds(opened, data)


def test_a_result_with_parts_can_be_answered(stored, server):
    earlier = result_in("parts")
    result = answer(earlier, "yes", **server.settings)
    assert [part.evidence for part in result.parts].count("user") == 1
    assert "return 2 * n" in result.full_output and "return 3 * n" in result.full_output
    assert f">>> {earlier.question.call}\n" in result.prompt


def test_a_steps_question_can_be_answered(stored):
    sales = pd.DataFrame({"amount": [5, 7, 9]})
    result = answer(result_in("step"), "2", namespace={"sales": sales})
    assert (result.evidence, result.full_output) == ("user", "sales['amount'].sum()")


@pytest.mark.parametrize("name", ["class", "exercise"])
def test_a_cached_result_is_a_hit(stored, name):
    earlier = result_in(name)
    result = complete(earlier.prompt, model="openai:pinned", cache_dir="cache")
    assert (result.cached, result.full_output) == (True, earlier.full_output)


def test_a_filled_notebook_is_already_filled(stored):
    before = Path("filled.ipynb").read_bytes()
    assert cli.main(["fill", "filled.ipynb", *stored_model(stored)]) == 0
    assert Path("filled.ipynb").read_bytes() == before


def test_an_exported_module_is_still_known_as_ours(stored):
    before = Path("exported.py.txt").rename("exported.py").read_text()
    assert cli.main(["check", "exported.py"]) == 0
    assert cli.main(["export", "filled.ipynb", "total", "--output", "exported.py"]) == 0
    assert "class Queue" in before and "class Queue" not in Path("exported.py").read_text()


def test_a_bench_folder_is_resumed_with_nothing_to_do_and_gives_the_same_report(stored):
    before = json.loads(Path("bench/report.json").read_text())
    tasks = Path(__file__).with_name("stored") / "tasks.jsonl"
    words = ["bench", str(tasks), "--output", "bench", "--answer-questions"]
    assert cli.main([*words, *stored_model(stored)]) == 0
    assert holds(json.loads(Path("bench/report.json").read_text()), before)
    assert len(list(Path("bench/runs").glob("*.jsonl"))) == 2
