import json

import pytest

from doctest_complete import CompleteError, Result
from tests.engine.prompts import (
    ALSO_RIGHT,
    BARE,
    DRAFTS,
    PLUS,
    RIGHT,
    SQUARE,
    TRIPLE,
    passes_doctest,
)
from tests.scripted import ScriptedModel

SPLIT = {"draft": ">>> triple(3)\n9", "code": [SQUARE, RIGHT, PLUS] * 2 + [SQUARE, PLUS, SQUARE]}


def test_a_first_candidate_that_passes_the_users_example_is_compared_with_one_batch(run):
    result = run(TRIPLE, RIGHT)
    assert (result.status, result.evidence, result.stop_reason) == ("SUCCESS", "user", "passed")
    assert [(r.purpose, r.samples, r.temperature) for r in run.model.requests] == [
        ("code", 1, 0),
        ("code", 4, 0.7),
    ]
    assert "No rival differs" in result.verdict
    assert result.question is None
    assert passes_doctest(result)


def test_a_wrong_value_is_answered_with_fresh_samples(run):
    result = run(TRIPLE, {"code": [SQUARE, PLUS, RIGHT, PLUS]})
    assert (result.status, result.completion.strip()) == ("SUCCESS", RIGHT)
    assert run.purposes == ["code", "code"]


def test_a_crash_is_answered_with_a_repair_that_shows_real_values(run):
    result = run(TRIPLE, {"code": "k = n - 4\nreturn 12 // k", "repair": RIGHT})
    assert result.status == "SUCCESS"
    assert run.purposes[:2] == ["code", "repair"]
    assert "ZeroDivisionError" in run.sent("repair") and "k = 0" in run.sent("repair")


def test_a_model_that_only_a_diagnosis_can_move_gets_one(run):
    assert run(TRIPLE, {"code": SQUARE, "repair": RIGHT}).status == "SUCCESS"


def test_a_model_that_ignores_a_diagnosis_gets_no_second_one(run):
    wrong = [f"return n + {k}" for k in range(20, 60)]
    result = run(TRIPLE, {"code": wrong, "repair": wrong[0]})
    assert (result.stop_reason, result.iterations_used) == ("budget", 5)
    assert run.purposes.count("repair") == 1


def continuing(codes, repair):
    """A script for a model that is handed the start of its answer."""
    codes = iter(codes)
    return lambda r: f"{r.prefill}\n    {repair if r.purpose == 'repair' else next(codes)}"


def test_a_slow_model_gets_two_batches_before_a_diagnosis(run, monkeypatch):
    monkeypatch.setattr(ScriptedModel, "seconds_per_token", 0.05)
    result = run(TRIPLE, {"code": [f"return n // 0 + {k}" for k in range(99)], "repair": SQUARE})
    assert (result.stop_reason, result.iterations_used) == ("budget", 5)
    assert run.purposes[:4] == ["code", "code", "code", "repair"]


@pytest.mark.parametrize(("repair", "reason"), [(RIGHT, "passed"), (SQUARE, "cycle")])
def test_a_model_that_repeats_itself_gets_its_diagnosis_at_once(run, monkeypatch, repair, reason):
    monkeypatch.setattr(ScriptedModel, "continues", True)
    result = run(TRIPLE, continuing([SQUARE] * 5, repair))
    assert (result.stop_reason, run.purposes) == (reason, ["code", "code", "repair"])


@pytest.mark.parametrize(("slow", "sampled"), [(True, 5), (False, 9)])
def test_only_a_quick_model_samples_again_for_want_of_a_majority(run, monkeypatch, slow, sampled):
    monkeypatch.setattr(ScriptedModel, "seconds_per_token", 0.05 * slow)
    result = run(BARE, {"draft": DRAFTS, "code": [f"return n + {k}" for k in range(20, 40)]})
    assert (len(result.attempts), len(result.question.options) > 1) == (sampled, True)


@pytest.mark.usefixtures("reliable")
@pytest.mark.parametrize(
    ("alike", "drafted", "evidence"),
    [(3, 9, "agreed"), (3, 10, "weak"), (4, 10, "weak"), (5, 10, "agreed")],
)
def test_candidates_are_agreed_when_they_meet_a_draft_or_none_differs(
    run, alike, drafted, evidence
):
    codes = [*[RIGHT] * alike, "return n + 1", "return n + 2"]
    result = run(BARE, {"draft": f">>> triple(3)\n{drafted}", "code": codes})
    assert (result.status, result.evidence) == ("SUCCESS", evidence)


def test_candidates_that_differ_only_on_edge_cases_support_each_other(run):
    guarded = [f"return 3 * n if n > 0 else {fallback}" for fallback in ("None", "-1", "'no'")]
    script = {"draft": ">>> triple(3)\n9", "code": [SQUARE, SQUARE, *guarded]}
    assert run(BARE, script, max_iterations=1).completion.strip() in guarded


@pytest.mark.usefixtures("reliable")
def test_candidates_that_behave_alike_are_agreed_and_end_the_search(run):
    result = run(BARE, {"draft": DRAFTS, "code": [RIGHT, ALSO_RIGHT]})
    assert (result.status, result.evidence, len(result.attempts)) == ("SUCCESS", "agreed", 5)
    assert "# drafted" in result.full_output
    assert result.question is not None
    assert passes_doctest(result)


def test_the_majority_beats_the_first_candidate(run):
    result = run(BARE, {"draft": ">>> triple(3)\n9", "code": [SQUARE, RIGHT, ALSO_RIGHT]})
    assert result.completion.strip() == RIGHT


def test_a_candidate_that_crashes_loses_however_many_there_are(run):
    result = run(
        BARE, {"draft": DRAFTS, "code": ["return n.triple()"] * 3 + [RIGHT, "return n[0]"]}
    )
    assert (result.completion.strip(), result.evidence) == (RIGHT, "weak")


@pytest.mark.usefixtures("reliable")
@pytest.mark.parametrize("repair", ["return 3 * n", "return 3 * n * n // n"])
def test_a_crash_on_a_drafted_input_gets_one_repair_and_is_never_hidden(run, repair):
    drafts = f"{DRAFTS}\n>>> triple(0)\n0"
    result = run(BARE, {"draft": drafts, "code": "return 3 * n * n // n", "repair": repair})
    assert (result.completion.strip(), run.purposes.count("repair")) == (repair, 1)
    warned = any(text.startswith("triple(0) raised") for text in result.warnings)
    assert (warned, result.evidence) == ((False, "agreed") if repair == RIGHT else (True, "weak"))


@pytest.mark.usefixtures("reliable")
def test_agreement_on_a_constant_is_weak(run):
    result = run(BARE, {"draft": ">>> triple(3)\n9", "code": "return n - n"})
    assert result.evidence != "agreed"


@pytest.mark.parametrize(
    ("prompt", "draft", "code"),
    [
        ("def scale(n):", ">>> scale(3)(3)\n9", "return lambda k: {}"),
        ("def grow(xs):", ">>> xs = [3]\n>>> grow(xs)\n>>> xs\n[9]", "n = k = xs[0]\nxs[0] = {}"),
    ],
)
def test_agreement_on_outputs_that_say_nothing_is_weak(run, prompt, draft, code):
    codes = [code.format(value) for value in ("n * k", "n + 6", "3 * k", "n**2", "k + 2 * n")]
    result = run(f'{prompt}\n    """Multiply by three."""\n', {"draft": draft, "code": codes})
    assert (result.status, result.evidence) == ("SUCCESS", "weak")


def test_the_verdict_says_when_the_delivered_code_stands_alone(run):
    codes = [RIGHT, *(f"return n + {k}" for k in range(20, 40))]
    result = run(BARE, {"draft": DRAFTS, "code": codes})
    assert result.verdict.endswith("Candidates that behave this way: 1 of 9.")


def test_a_draft_that_the_candidates_agree_against_becomes_observed(run):
    result = run(BARE, {"draft": ">>> triple(3)\n10\n>>> triple(5)\n15", "code": RIGHT})
    first = result.examples[0]
    assert (result.status, first.origin, first.want) == ("SUCCESS", "observed", "9")
    assert "10" in first.note
    assert passes_doctest(result)


def test_a_draft_that_nothing_settles_raises_a_question_and_fails_nothing(run):
    codes = [f"return n + {k}" for k in range(20, 40)]
    result = run(BARE, {"draft": DRAFTS, "code": codes})
    assert (result.status, result.evidence, result.stop_reason) == ("SUCCESS", "weak", "question")
    assert len(result.question.options) > 1


def test_the_question_tells_the_candidates_apart(run):
    result = run(BARE, SPLIT)
    assert result.evidence == "weak"
    assert result.question.call != "triple(3)"
    assert sorted(option.votes for option in result.question.options) == [2, 3, 4]


def test_an_answer_ranks_the_stored_candidates_again_without_the_model(run):
    stored = Result.from_dict(json.loads(run(BARE, SPLIT).to_json()))
    truth = eval(stored.question.call, {"triple": lambda n: 3 * n})
    result = run.answer(stored, str(truth))
    assert (result.evidence, result.completion.strip()) == ("user", RIGHT)
    assert run.purposes == []
    assert f">>> {stored.question.call}\n    {truth}\n" in result.prompt
    assert passes_doctest(result)


def test_an_answer_that_no_candidate_fits_goes_to_the_model(run):
    first = run(BARE, {"draft": DRAFTS, "code": RIGHT})
    truth = eval(first.question.call, {"triple": lambda n: 30 * n})
    result = run.answer(first, str(truth), "return 30 * n")
    assert (result.evidence, result.completion.strip()) == ("user", "return 30 * n")
    assert passes_doctest(result)


def test_an_answer_can_be_an_exception(run):
    first = run(BARE, {"draft": DRAFTS, "code": RIGHT})
    result = run.answer(first, "ValueError", "if n:\n    raise ValueError('no')\nreturn n")
    assert (result.status, result.examples[0].origin) == ("SUCCESS", "user")
    assert passes_doctest(result)


@pytest.mark.parametrize("typed", ["", "  \n", ">>> triple(1)\n3"])
def test_an_answer_that_is_no_output_is_refused(run, typed):
    with pytest.raises(CompleteError, match="Give only the output"):
        run.answer(run(BARE, SPLIT), typed)


@pytest.mark.parametrize("typed", ["nine", "true", "[1, 2", "4 + 5"])
def test_an_answer_that_no_code_could_give_is_refused(run, typed):
    with pytest.raises(CompleteError, match="not a Python value"):
        run.answer(run(BARE, SPLIT), typed)


def test_any_text_answers_a_question_about_what_is_printed(run):
    first = run(BARE, {"draft": ">>> triple(3)\nnine", "code": "print('three times', n)"})
    result = run.answer(first, "thrice", "print('thrice' * (n == n))")
    assert result.evidence == "user"


def test_a_call_with_a_hash_in_a_string_can_be_asked_about(run):
    prompt = 'def red(colour):\n    """The red part of a hex colour."""\n'
    codes = ["return int(colour[1:3], 16)", "return int(colour[1], 16)"]
    result = run(prompt, {"draft": ">>> red('#ff0000')\n255", "code": codes})
    assert result.question.call == "red('#ff0000')"


def test_a_result_without_a_question_cannot_be_answered(run):
    with pytest.raises(CompleteError, match="no question"):
        run.answer(run(TRIPLE, RIGHT), "3")


def test_candidates_that_all_pass_the_users_example_but_differ_bring_a_question(run):
    result = run(TRIPLE, {"code": [SQUARE, "return n + 8", RIGHT, ALSO_RIGHT]})
    assert result.completion.strip() == RIGHT
    assert [option.votes for option in result.question.options] == [3, 1]


TICKER = '''class Ticker:
    count = 0

    def tick(self):
        """Count one up, and return the count."""
'''
TICKS = ">>> t = Ticker()\n>>> t.tick()\n1\n>>> t.tick()\n2\n>>> t.tick()\n4"


def test_a_statement_that_is_repeated_is_judged_and_asked_about_by_its_place(run):
    result = run(TICKER, {"draft": TICKS, "code": "self.count += 1\nreturn self.count"})
    assert [check.want for check in result.examples] == ["", "1", "2", "3"]
    assert [check.origin for check in result.examples][-2:] == ["drafted", "observed"]
    assert [option.output for option in result.question.options] == ["1"]
    assert passes_doctest(result)


def test_an_input_is_not_guessed_from_a_name_where_the_model_drafted_one(run):
    prompt = 'def read_price(text):\n    """Read a price."""\n'
    safe = "try:\n    return int(text[1:])\nexcept ValueError:\n    return {}"
    codes = [safe.format(fallback) for fallback in range(9)]
    result = run(prompt, {"draft": ">>> read_price('$12')\n12", "code": codes})
    assert "fox" not in result.to_json()


def test_a_drafted_call_is_not_tried_again_in_other_quotes(run):
    prompt = 'def shout(text):\n    """Put it in capitals."""\n'
    result = run(prompt, {"draft": ">>> shout(\"hi\")\n'HI'", "code": "return text.upper()"})
    assert [check.want for check in result.examples].count("'HI'") == 1


def test_annotations_give_inputs_where_the_model_drafts_none(run):
    result = run(BARE.replace("(n)", "(n: int)"), {"code": RIGHT})
    assert {check.origin for check in result.examples} == {"observed"}
    assert passes_doctest(result)


ASYNC = f"async {BARE}".replace("(n)", "(n: int)")


def test_coroutines_are_compared_by_what_they_return(run):
    first = run(ASYNC, {**SPLIT, "draft": ">>> await triple(3)\n9"})
    assert first.evidence == "weak"
    n = int(first.question.call.removeprefix("asyncio.run(triple(").removesuffix("))"))
    result = run.answer(first, str(3 * n))
    assert (result.evidence, result.completion.strip()) == ("user", RIGHT)
    assert passes_doctest(result)


@pytest.mark.usefixtures("reliable")
def test_a_coroutine_is_tried_on_inputs_from_its_annotations(run):
    result = run(ASYNC, {"code": RIGHT})
    assert (result.status, result.evidence) == ("SUCCESS", "agreed")
    assert passes_doctest(result)


def test_an_observed_example_shows_a_value_where_one_can(run):
    prompt = 'def evens(n):\n    """Yield the even numbers below n."""\n'
    script = {"draft": ">>> list(evens(3))\n[0, 2]", "code": "yield from range(0, n, 2)"}
    assert [check.source[:11] for check in run(prompt, script).examples] == ["list(evens("] * 2


def test_an_import_of_a_name_that_does_not_exist_loses(run):
    result = run(
        "from collections import Ordered", ["Counter", "Counter", "Counter", "Dict", "Set"]
    )
    assert (result.status, result.completion) == ("UNVERIFIED", "Dict")


def test_a_statement_is_chosen_by_running_it_but_stays_unverified(run):
    codes = ["max_value()", "count(1)", "index(5)", "count(1)"]
    result = run("xs = [1, 1, 2]\nones = xs.", codes)
    assert (result.status, result.tier, result.completion) == ("UNVERIFIED", 5, "count(1)")


@pytest.mark.parametrize("start", ["box['n'] =", "box['n'] +=", "box['inner'].real ="])
def test_a_statement_that_assigns_to_a_part_is_chosen_by_the_whole(run, start):
    setup = "import types\nbox = {'n': 1, 'inner': types.SimpleNamespace()}\n"
    result = run(setup + start, [" 7", " 2 + 3", " 5", " 9", " 10 // 2"])
    assert result.completion == " 2 + 3"


def test_code_that_alone_passes_one_example_is_asked_about_once(run):
    result = run(TRIPLE, {"code": [SQUARE, "return n + 8", SQUARE]})
    assert (result.evidence, len(result.question.options)) == ("user", 1)
    right = str(eval(result.question.call, {"triple": lambda n: 3 * n}))
    assert result.question.options[0].output != right

    answered = run.answer(result, right, RIGHT)
    assert (answered.code, answered.question) == (RIGHT, None)
