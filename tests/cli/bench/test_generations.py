from dataclasses import replace
from types import SimpleNamespace

import pytest

from doctest_complete.cli.bench import generations
from doctest_complete.cli.bench.generations import Cost, StoredModel
from doctest_complete.cli.bench.journal import Journal
from doctest_complete.values.errors import InputError
from doctest_complete.values.model import CutOff, Reply, Request

REQUEST = Request("code", "system", "user", stop=("```",), seed=0)


class SlowModel:
    """Takes 3 s to answer, after 10 s of loading, on a clock of its own."""

    name, remote, continues, window = "slow", False, True, 99

    def __init__(self):
        self.now = self.calls = 0

    def generate(self, request, on_text, should_stop):
        self.now += 13
        self.calls += 1
        return Reply(("text",), prompt_tokens=5, completion_tokens=2, seconds=3)


def test_a_replay_costs_what_was_recorded_and_loading_is_free(tmp_path, monkeypatch):
    model = SlowModel()
    monkeypatch.setattr(generations, "time", SimpleNamespace(perf_counter=lambda: model.now))
    for _ in range(2):
        stored = StoredModel(model, tmp_path)
        with stored.metered() as cost:
            assert stored.generate(REQUEST, print, bool).texts == ("text",)
            model.now += 1
        assert cost == Cost(outside_seconds=1, model_seconds=3, tokens=7)
    assert model.calls == 1


def test_a_hit_needs_nothing_of_the_model_but_its_name(tmp_path):
    reply = StoredModel(SlowModel(), tmp_path).generate(REQUEST, print, bool)
    stored = StoredModel(SimpleNamespace(name="slow"), tmp_path)
    assert (stored.generate(REQUEST, print, bool), stored.continues, stored.window) == (
        reply,
        True,
        99,
    )


def test_a_reply_that_was_cut_off_is_replayed_as_such(tmp_path):
    model = SlowModel()
    model.generate = lambda *arguments: Reply((CutOff("x = 1"), "x = 2"))
    StoredModel(model, tmp_path).generate(REQUEST, print, bool)
    again = StoredModel(SimpleNamespace(name="slow"), tmp_path).generate(REQUEST, print, bool)
    assert list(map(type, again.texts)) == [CutOff, str]


def test_another_request_model_or_server_is_a_miss(tmp_path):
    model = SlowModel()
    StoredModel(model, tmp_path).generate(REQUEST, print, bool)
    StoredModel(model, tmp_path).generate(replace(REQUEST, seed=1), print, bool)
    StoredModel(model, tmp_path, "http://127.0.0.1:1/v1").generate(REQUEST, print, bool)
    model.name = "other"
    StoredModel(model, tmp_path).generate(REQUEST, print, bool)
    assert model.calls == 4


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(tmp_path):
    journal = Journal(tmp_path / "journal.jsonl")
    journal.append({"n": 1})
    first = journal.path.stat().st_size
    journal.append({"n": 2})
    whole = journal.path.read_bytes()
    for size in range(len(whole) + 1):
        journal.path.write_bytes(whole[:size])
        journal.append({"n": 3})
        kept = [1] * (size >= first - 1) + [2] * (size >= len(whole) - 1)
        assert [entry["n"] for entry in journal.read()] == [*kept, 3]
        assert journal.path.read_text().count("\n") == len(kept) + 1


@pytest.mark.parametrize(
    ("line", "words"), [('{"format_version": 99}', "Upgrade"), ('{"a": 1}', "did not write")]
)
def test_a_newer_or_foreign_file_is_refused(tmp_path, line, words):
    (tmp_path / "generations.jsonl").write_text(line + "\n")
    with pytest.raises(InputError, match=words):
        StoredModel(SlowModel(), tmp_path)
