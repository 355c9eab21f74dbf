"""The whole command, with the real engine and worker and a scripted server."""

import json
import re

import pytest

from doctest_complete.cli.bench import command, runs
from doctest_complete.cli.bench.generations import StoredModel
from doctest_complete.cli.bench.problems import read_problem
from doctest_complete.cli.bench.rows import Setup
from doctest_complete.engine import api
from doctest_complete.values.settings import STRATEGIES, Settings
from tests.cli.bench.tasks import bench, sample, write
from tests.scripted import ScriptedModel

RIGHT, WRONG = "```python\nreturn n + n\n```", "```python\nreturn n * n\n```"
SECRETIVE = sample(
    "twice",
    "    return 2 * n  # secret reference\n",
    ["twice(7001) == 14002", "twice(8003) == 16006"],
)


def rows(folder, strategy):
    [path] = (folder / "out" / "runs").glob(f"{strategy}-*.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def reported(folder):
    report = json.loads((folder / "out" / "report.json").read_text())
    return {run["label"]: run for run in report["runs"]}


def mostly_wrong():
    """Its greedy answer and most of its samples square the number."""
    samples = iter([WRONG, WRONG, RIGHT] * 100)

    def reply(request):
        if request.purpose == "draft":
            return ">>> twice(3)\n9\n>>> twice(5)\n25"
        return next(samples) if request.temperature > 0.2 else WRONG

    return ScriptedModel(reply)


def run_task(folder, model, **help):
    setup = Setup(Settings(seed=0), **help)
    return runs.run_task(read_problem(SECRETIVE), setup, StoredModel(model, folder))


@pytest.fixture
def two_tasks(tmp_path, server):
    server.script = RIGHT
    write(tmp_path / "tasks.jsonl", sample("f"), sample("g", "    return 3 * n", ["g(1) == 3"]))
    return f"{server.flags} --strategy oneshot"


def test_a_run_brings_its_baseline_a_table_json_and_a_plot(tmp_path, server, two_tasks, capsys):
    assert bench(tmp_path, server.flags, "--give-example --max-iterations 1") == 0
    table = " ".join(capsys.readouterr().out.split())
    assert table.startswith("2 of 2 tasks are scored.")
    assert "| oneshot | 1 of 2 | 50% (9% to 91%) |" in table
    plain, early, helped = reported(tmp_path).values()
    assert early["label"].endswith("first result") and early["mean_tokens"] < helped["mean_tokens"]
    assert (helped["examples_given"], helped["baseline"]["run"]) == (2, plain["run"])
    assert helped["by_status"] == {
        "SUCCESS": {"right": 1, "wrong": 0},
        "PARTIAL": {"right": 0, "wrong": 1},
    }
    assert (tmp_path / "out" / "report.png").read_bytes().startswith(b"\x89PNG")


def test_a_torn_run_resumes_and_rescoring_needs_no_model(tmp_path, server, two_tasks, capsys):
    bench(tmp_path, two_tasks)
    before, asked = rows(tmp_path, "oneshot"), len(server.requests)
    [path] = (tmp_path / "out" / "runs").glob("*.jsonl")
    path.write_bytes(path.read_bytes()[:-40])
    for flag, done in (("", ["2"]), ("", []), ("--report", []), ("--rescore", ["1", "2"])):
        capsys.readouterr()
        assert bench(tmp_path, two_tasks, flag) == 0
        assert re.findall(r"(\d)/2 oneshot", capsys.readouterr().err) == done
    assert len(server.requests) == asked
    for old, new in zip(before, rows(tmp_path, "oneshot"), strict=True):
        for row in (old, new):
            del row["first"]["cost"]["outside_seconds"], row["first"]["result"]["seconds"]
        assert old == new


def test_other_settings_make_another_run(tmp_path, two_tasks):
    bench(tmp_path, two_tasks, "--limit 1")
    bench(tmp_path, two_tasks, "--limit 1 --hint quick")
    assert set(reported(tmp_path)) == {"oneshot", "oneshot --hint quick"}


def test_a_run_is_not_resumed_by_another_model(tmp_path, two_tasks, monkeypatch, capsys):
    bench(tmp_path, two_tasks, "--limit 1")
    monkeypatch.setattr(command, "open_model", lambda *_: ScriptedModel(RIGHT))
    assert bench(tmp_path, two_tasks) == 2
    assert "--rescore" in capsys.readouterr().err
    assert len(rows(tmp_path, "oneshot")) == 1


def test_an_interrupted_task_leaves_no_row(tmp_path, two_tasks, monkeypatch):
    def reply(request):
        if len(model.requests) > 1:
            raise KeyboardInterrupt
        return RIGHT

    model = ScriptedModel(reply)
    monkeypatch.setattr(command, "open_model", lambda *_: model)
    assert bench(tmp_path, two_tasks) == 130
    assert len(rows(tmp_path, "oneshot")) == 1


def test_records_are_scored_by_their_text(tmp_path, server):
    server.script = RIGHT
    records = [
        {"prompt": 'def f(n):\n    """Double."""', "metadata": {"function_name": "f", **truth}}
        for truth in ({"ground_truth": "    return n + n\n"}, {"ground_truth": "    return n + 7"})
    ]
    write(tmp_path / "tasks.jsonl", *records)
    assert bench(tmp_path, server.flags, "--strategy oneshot") == 0
    score = reported(tmp_path)["oneshot"]
    assert (score["right"], score["edit_similarity"]) == (1, pytest.approx((1 + 11 / 12) / 2))
    assert "n + 7" not in json.dumps(server.requests)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_nothing_hidden_reaches_the_engine(tmp_path, monkeypatch, strategy):
    calls, solve = [], api.open_session

    def spy(task, settings, *, model):
        calls.append((task, settings))
        return solve(task, settings, model=model)

    monkeypatch.setattr(api, "open_session", spy)
    model = mostly_wrong()
    setup = Setup(Settings(strategy=strategy, max_iterations=2))
    row = runs.run_task(read_problem(SECRETIVE), setup, StoredModel(model, tmp_path))
    assert calls and model.requests
    assert not re.search(
        "secret|7001|8003", repr((calls, model.requests, row.first.result.to_dict()))
    )


def test_only_the_first_test_is_given_as_the_example(tmp_path):
    model = mostly_wrong()
    row = run_task(tmp_path, model, give_example=True)
    assert ">>> twice(7001)\n    14002" in row.first.result.prompt
    assert (row.example_given, row.first.right, row.first.result.evidence) == (True, True, "user")
    assert not re.search("secret|8003", repr(model.requests))


def test_an_answer_picks_the_right_candidate(tmp_path):
    model = mostly_wrong()
    row = run_task(tmp_path, model, answer_questions=True)
    assert row.first.candidates == {"return n * n": False, "return n + n": True}
    assert (row.first.right, row.answered.right) == (False, True)
    assert row.answered.cost.tokens == row.first.cost.tokens
    assert not re.search("secret|7001|8003", repr((model.requests, row.answered.result.to_dict())))


def test_a_missing_extra_is_told_before_any_work(tmp_path, two_tasks, monkeypatch, capsys):
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    assert bench(tmp_path, two_tasks) == 2
    assert '".[bench]"' in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--report", "holds no run"),
        ("--skip 2", "2 before --skip"),
        ("--kind line", "2 not of this --kind"),
        ("--output {folder}/tasks.jsonl", "Cannot write"),
    ],
)
def test_nothing_to_do_is_one_clear_message(tmp_path, two_tasks, capsys, flags, words):
    assert bench(tmp_path, two_tasks, flags.format(folder=tmp_path)) == 2
    assert words in capsys.readouterr().err
