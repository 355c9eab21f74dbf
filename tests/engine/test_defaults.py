"""What must hold with no option given: the cache, agreement, crashes of our own, and privacy."""

import logging
import queue
import sys

import pandas as pd
import polars as pl
import pytest

from doctest_complete.engine.existing import rechecked
from doctest_complete.engine.steps.trials import examined_step
from doctest_complete.judge.verdict import Support, conclude
from doctest_complete.models import catalogue
from doctest_complete.notebook.comparison import Comparison
from doctest_complete.runner import open_runner
from doctest_complete.source.credentials import Credentials
from doctest_complete.tables import observer
from doctest_complete.tables.deciding import Wish
from doctest_complete.values.errors import ModelError
from doctest_complete.values.model import CutOff
from doctest_complete.values.settings import Settings
from tests.engine.prompts import BARE, DRAFTS, RIGHT, TRIPLE


def fenced(code):
    return f"```python\n{code}\n```"


def test_a_success_that_the_budget_cut_short_is_not_served_to_a_longer_run(run):
    hurried = run(TRIPLE, RIGHT, budget=1e-6, fresh=False)
    assert (hurried.status, hurried.stop_reason) == ("SUCCESS", "budget")
    assert [run(TRIPLE, RIGHT, fresh=False).cached for _ in range(2)] == [False, True]


def test_a_prompt_with_a_credential_and_several_targets_is_not_cached(run):
    thrice = TRIPLE.replace("triple", "thrice")
    prompt = f'API_KEY = "sk-madeup1234567890abcdefXYZ"\n\n{TRIPLE}\n{thrice}'
    result = run(
        prompt, fenced("def triple(n):\n    return 3 * n\ndef thrice(n):\n    return 3 * n")
    )
    assert result.status == "SUCCESS" and not list(run.settings.cache_path.rglob("*.json"))


@pytest.mark.parametrize(
    ("measured", "evidence"), [(None, "weak"), ((79, 100), "weak"), ((80, 100), "agreed")]
)
def test_agreement_counts_only_with_a_model_on_which_it_was_mostly_right(
    run, monkeypatch, measured, evidence
):
    monkeypatch.setattr(catalogue, "AGREED", {"scripted": measured} if measured else {})
    assert run(BARE, {"draft": DRAFTS, "code": RIGHT}).evidence == evidence


def test_confirming_an_edge_case_leads_to_a_question_about_an_ordinary_one(run):
    session = run.open(BARE, {"draft": DRAFTS, "code": RIGHT})
    session.final()
    session.correct("f(0) -> 0")
    edge = session.final()
    assert (edge.evidence, edge.examples[0].source) == ("weak", "triple(0)")
    session.answer(edge.question.options[0].output)
    assert session.final().evidence == "user"


@pytest.mark.parametrize(("prompt", "code"), [(TRIPLE, RIGHT), ("the size of t", fenced("len(t)"))])
def test_a_correction_that_changes_nothing_says_so(run, prompt, code):
    session = run.open(prompt, code, {"t": pd.DataFrame({"a": [1]})})
    session.final()
    session.correct("use a loop for it")
    result = session.final()
    assert result.evidence == "weak" and "changed nothing" in result.verdict


def test_a_model_that_fails_in_the_comparison_has_not_passed(run):
    def script(request):
        if run.model.requests[1:]:
            raise ModelError("It is down.")
        return RIGHT

    result = run(TRIPLE, script, fresh=False)
    assert (result.status, result.stop_reason) == ("SUCCESS", "error")
    assert not list(run.settings.cache_path.rglob("*.json"))


def test_a_crash_in_the_comparison_is_logged_and_has_not_passed(run, caplog):
    session = run.open(TRIPLE, RIGHT)
    first = next(session.results())
    changes = queue.SimpleQueue()
    Comparison(session, (1 / 0 for _ in "x"), lambda _, change: changes.put(change)).start()
    assert changes.get(timeout=60)(first).stop_reason == "error"
    assert (caplog.records[-1].levelno, caplog.records[-1].exc_info[0]) == (
        logging.ERROR,
        ZeroDivisionError,
    )


def test_a_crash_in_the_observer_is_not_blamed_on_the_step(monkeypatch, caplog):
    monkeypatch.setattr(observer.Observer, "report", lambda self: 1 / 0)
    with open_runner(Settings(isolation="kernel"), {}) as runner:
        verdict = conclude(examined_step("1 + 1", Wish("add"), (), runner, 5), Support())
    assert verdict.status == "UNVERIFIED" and "itself failed" in verdict.words
    assert "ZeroDivisionError" in caplog.text


LONG = "pd.DataFrame({'day': [1, 1], 'who': ['ZQX' + 'ann', 'ZQX' + 'bob'], 'n': [1, 2]})"


@pytest.mark.parametrize("has_history", [True, False])
@pytest.mark.parametrize(
    "prompt", ["sum each column of w", 'def total(w):\n    """Sum each column."""']
)
@pytest.mark.parametrize(
    "made",
    [
        "t.pivot(index='day', columns='who', values='n').reset_index().rename_axis(columns=None)",
        "pl.DataFrame(t.to_dict('list')).pivot('who', index='day', values='n')",
        "pd.get_dummies(t)",
        "t.set_index('who').loc['ZQX' + 'ann']",
        "pd.DataFrame({who: [1] for who in t.who})",
    ],
)
def test_labels_that_came_from_values_are_values(run, made, prompt, has_history):
    cell = f"t = {LONG}\nw = {made}"
    names = {"pd": pd, "pl": pl, "In": ["", cell] if has_history else []}
    exec(cell, names)
    run(prompt, fenced("raise KeyError"), names, remote=True, max_iterations=2, strategy="flat")
    assert run.model.requests and "ZQX" not in run.sent()


def test_a_cell_to_fix_goes_without_its_data_and_comes_back_with_them(run, monkeypatch):
    cell = "t[(t['who'] == 'ZQXann') & (t['pya'] > 52017)]  # ZQXann left"
    names = {"t": pd.DataFrame({"who": ["ZQXann"], "pay": [60000]}), "In": ["", cell]}
    monkeypatch.setattr(sys, "last_value", SyntaxError("", ("", 1, 1, cell)), raising=False)
    monkeypatch.setattr(sys, "last_traceback", None, raising=False)

    def fix(request):
        return fenced(
            request.user.split("```python\n")[-1].split("\n")[0].replace("'<private 2>'", "'pay'")
        )

    result = run("fix the error above", fix, names, remote=True, strategy="flat")
    assert "ZQX" not in run.sent() and "52017" not in run.sent()
    assert (result.status, result.code) == ("SUCCESS", cell.replace("pya", "pay"))


@pytest.mark.parametrize(
    ("names", "cell"),
    [
        ({"x": "tulip99zqk"}, "x = getpass.getpass('Key? ').strip()"),
        ({"login": {"a": "tulip99zqk"}}, "login['a'] = getpass()"),
        ({"login": {"a": "tulip99zqk"}}, "login = {'b': 1, 'a': getpass()}"),
        ({"passwords": {"ann": "tulip99zqk"}}, ""),
        ({"users": [{"name": "x", "password": "other"}] * 9 + [{"password": "tulip99zqk"}]}, ""),
        (
            {
                "users": pl.DataFrame(
                    {"api_key": [f"key-{n}" for n in range(5000)] + ["tulip99zqk"]}
                )
            },
            "",
        ),
    ],
)
def test_a_credential_is_masked_by_its_value(names, cell):
    mask = Credentials({**names, "In": ["", cell]}).mask
    assert mask("cannot read tulip99zqk here") == "cannot read <redacted> here"


def test_a_helper_that_uses_the_notebooks_data_is_left_for_the_user_to_run(run):
    def reply(constant):
        return fenced(f"import re\nK = {constant}\ndef triple(n):\n    return 3 * n if K else 0")

    assert run(TRIPLE, reply("queue.pop()"), {"queue": [1]}).unrun
    assert not run(TRIPLE, reply("re.compile('a')"), {"queue": [1]}).unrun


def test_a_result_cell_whose_indent_alone_was_mended_is_judged_again(run):
    header = 'def total(xs):\n    """Add them up.\n\n    >>> total([1, 2])\n    3\n    """\n'
    wrong = "    n = 0\n    for x in xs:\n        n += x\n        return n"
    stored = run(header, fenced(header + wrong), max_iterations=1)
    mended = stored.full_output.replace("        return n", "    return n")
    assert stored.status == "PARTIAL"
    assert rechecked(mended, stored, run.settings, {}).status == "SUCCESS"


def test_code_that_was_cut_off_is_no_success_though_it_runs(run):
    code = "```python\ndef triple(n):\n    if n > 0:\n        return 3 * n"
    assert "was cut off" in run(TRIPLE, CutOff(code)).verdict
    assert run(TRIPLE, CutOff(f"{code}\n```\nThis works because")).status == "SUCCESS"


def test_the_comments_by_a_call_reach_the_model(run):
    calls = "# Negatives too:\nprint(triple(-1))  # should be -3"
    run(f"{TRIPLE}\n{calls}", RIGHT)
    assert calls in run.sent("code")


def test_a_steps_words_keep_their_spaces(run):
    words = "replace '  ' in t"
    run(words, "t", {"t": pd.DataFrame({"a": ["x  y"]})})
    assert words in run.sent("code")


def test_an_address_goes_only_with_the_provider_that_it_was_set_for():
    usual = {"model": "openai:a", "base_url": "https://example.com/v1"}
    assert not Settings.resolve({"model": "ollama:b"}, usual).base_url
    assert Settings.resolve({"model": "openai:b"}, usual).base_url == usual["base_url"]


def test_a_password_that_a_fix_got_back_is_not_sent_with_its_repair(run):
    names = {"connect": lambda user, password: None, "t": pd.DataFrame({"a": [1]})}
    line = "connect('ann', password='{}')"
    replies = [f"{line.format('<redacted>')}\nconnect('<redacted>')", "connect('tulip99zqk')"]
    run(f"{line.format('tulip99zqk')}\nt['b']", replies, names, repair=True)
    assert len(run.purposes) > 2 and "tulip" not in run.sent()


def test_a_short_password_in_the_environment_is_masked_and_a_switch_is_not(monkeypatch):
    for name, value in {"DB_PASSWORD": "tul99", "MY_PASSWORD": "test", "AUTH": "basic"}.items():
        monkeypatch.setenv(name, value)
    assert Credentials().mask("'tul99', 'test', 'basic'") == "'<redacted>', 'test', 'basic'"
