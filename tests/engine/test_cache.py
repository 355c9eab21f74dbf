import json

import numpy as np
import pytest

from doctest_complete.engine import cache
from tests.engine.prompts import BARE, DRAFTS, RIGHT, SQUARE, TRIPLE


def entries(run):
    return sorted((run.settings.cache_path / "results").glob("*"))


def test_a_hit_is_labelled_and_asks_no_model(run):
    first = run(TRIPLE, RIGHT, fresh=False)
    second = run(TRIPLE, SQUARE, fresh=False)
    assert (first.cached, second.cached, run.purposes) == (False, True, [])
    assert second.full_output == first.full_output


def test_plain_words_are_cached_too(run):
    script = {"header": BARE, "draft": DRAFTS, "code": RIGHT}
    run("multiply a number by three", script, fresh=False)
    assert run("multiply a number by three", "", fresh=False).cached


@pytest.mark.parametrize("change", [{"fresh": True}, {"hint": "add"}, {"strategy": "staged"}])
def test_other_settings_miss(run, change):
    run(TRIPLE, RIGHT, fresh=False)
    assert not run(TRIPLE, RIGHT, **{"fresh": False, **change}).cached


def test_a_failure_is_not_stored(run):
    run(TRIPLE, SQUARE, fresh=False)
    assert entries(run) == []


def test_a_hit_is_run_again_against_todays_names(run):
    run(TRIPLE, "return k * n", {"k": 3}, fresh=False)
    assert run(TRIPLE, RIGHT, {"k": 3}, fresh=False).cached
    assert run(TRIPLE, RIGHT, {"k": 4}, fresh=False).completion.strip() == RIGHT


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "[]",
        lambda text: text.replace("3 * n", "4 * n", 1),
        lambda text: json.dumps({**json.loads(text), "format_version": 99}),
    ],
)
def test_a_damaged_entry_is_a_miss(run, damage):
    run(TRIPLE, RIGHT, fresh=False)
    [entry] = entries(run)
    entry.write_text(damage(entry.read_text()))
    assert not run(TRIPLE, RIGHT, fresh=False).cached
    assert run(TRIPLE, RIGHT, fresh=False).cached


def test_a_cache_that_cannot_be_written_does_no_harm(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(TRIPLE, RIGHT, cache_dir=str(tmp_path / "file" / "cache")).status == "SUCCESS"


def test_the_entry_used_longest_ago_goes_first(run, monkeypatch):
    for hint in "aba":
        run(TRIPLE, RIGHT, hint=hint, fresh=False)
    monkeypatch.setattr(cache, "MAX_BYTES", int(2.5 * entries(run)[0].stat().st_size))
    run(TRIPLE, RIGHT, hint="c", fresh=False)
    assert len(entries(run)) == 2
    assert run(TRIPLE, RIGHT, hint="a", fresh=False).cached


def test_a_hit_has_the_warnings_of_its_own_run(run):
    prompt = 'def twice(n):\n    """\n    >>> twice(4)\n    8\n    """\n'
    names = {"__name__": "__main__"}
    for body, warned in (
        ("warnings.warn('old')", ["old"]),
        ("pass", []),
        ("warnings.warn('new')", ["new"]),
    ):
        exec(f"import warnings\ndef note():\n    {body}", names)
        result = run(prompt, "note()\nreturn 2 * n", names, fresh=False)
        assert [each.split()[-1] for each in result.warnings] == warned
    assert result.cached


def test_words_that_gave_a_function_give_a_step_once_there_are_data(run):
    run("triple a number", {"header": TRIPLE, "code": RIGHT}, fresh=False)
    assert run("triple a number", "", fresh=False).cached
    assert run("triple a number", "a * 3", {"a": np.ones(2)}, fresh=False).task_type == "STEP"
