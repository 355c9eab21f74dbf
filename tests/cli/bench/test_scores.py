from dataclasses import replace

import pytest

from doctest_complete.cli.bench import report
from doctest_complete.cli.bench.generations import Cost
from doctest_complete.cli.bench.problems import read_problem
from doctest_complete.cli.bench.rows import Graded, Row, Run, Setup, read_runs
from doctest_complete.cli.bench.scores import Tally, Versus, score_runs
from doctest_complete.cli.bench.subset import Subset
from doctest_complete.judge.result import Result
from doctest_complete.values.attempts import Question
from doctest_complete.values.settings import Settings
from tests.cli.bench.tasks import sample

SEARCH = Setup(Settings(seed=0))


def graded(right, seconds=1.0, candidates=None, **fields):
    result = replace(Result("SUCCESS", "", model="m", evidence="weak"), **fields)
    return Graded(result, right, Cost(seconds / 4, seconds * 3 / 4, 100), candidates or {})


def record(folder, setup, **tasks):
    run = Run(folder, setup.config)
    for key, steps in tasks.items():
        run.add(Row(key, key, *steps) if isinstance(steps, tuple) else Row(key, key, steps))
    return run.name


def scores(folder, keys):
    return {score.label: score for score in score_runs(read_runs(folder), keys)}


def test_a_run_is_compared_with_the_baseline_on_the_tasks_that_both_have(tmp_path):
    plain = record(tmp_path, SEARCH.baseline, a=graded(True), b=graded(False), c=graded(False))
    record(
        tmp_path,
        SEARCH,
        a=graded(False, 2, {"pass": False, "return 1": True}, status="PARTIAL"),
        b=graded(True, 3, evidence="agreed"),
        c=graded(True, 7),
        d=graded(False, 20),
        unchosen=graded(True),
    )
    score = scores(tmp_path, "abcd")["search"]
    assert (score.tasks, score.right, score.ceiling, score.pass_rate) == (4, 2, 3, 0.5)
    assert score.interval == pytest.approx((0.15, 0.85), abs=0.001)
    assert score.baseline == Versus(plain, 3, 2, 1, 2.0, 3.0, 4.0)
    assert (score.median_seconds, score.mean_seconds, score.outside_share) == (5, 8, 0.25)
    assert score.by_status == {"SUCCESS": Tally(2, 1), "PARTIAL": Tally(0, 1)}
    assert score.by_evidence == {"agreed": Tally(1, 0), "weak": Tally(1, 2)}


def test_each_model_has_its_own_baseline(tmp_path):
    other = Setup(Settings(model="local:a/b", seed=0))
    for setup, right in ((SEARCH, True), (other, False)):
        record(tmp_path, setup.baseline, a=graded(right))
        record(tmp_path, setup, a=graded(True))
    found = scores(tmp_path, "a")
    assert found["search"].baseline.wins == 0
    assert found["search --model local:a/b"].baseline.wins == 1
    assert found["search --model local:a/b"].baseline.right_ratio is None
    assert found["oneshot --model local:a/b"].baseline is None


def test_the_report_counts_answers_and_says_when_a_run_is_unfinished(tmp_path):
    asking = graded(False, question=Question("?", "f(1)"))
    setup = replace(SEARCH, answer_questions=True)
    record(tmp_path, setup, a=(asking, graded(True)), b=asking, c=graded(True))
    found = scores(tmp_path, "abcd")
    before, after = found["search, before the answer"], found["search, after the answer"]
    assert (before.right, after.right) == (1, 2)
    text = report.as_markdown(Subset((read_problem(sample("f")),) * 4, 4, {}), [before, after])
    assert "| search, after the answer | 2 | 1 | 1 |" in " ".join(text.split())
    assert "has run only 3 of the 4 tasks" in text


def test_no_key_is_stored():
    settings = Settings(api_key="sesame", base_url="http://me:sesame@127.0.0.1:1/v1?key=sesame")
    assert "sesame" not in str(Setup(settings).config)
