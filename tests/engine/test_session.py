import pytest

from doctest_complete import CompleteError, answer, complete
from doctest_complete.values.errors import ModelError
from doctest_complete.values.events import Tried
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

#: It passes the user's example, and is wrong.
LUCKY = "return n + 8"


def kept(session):
    """The first result and the last, as a notebook takes them."""
    results = session.results()
    first = next(results)
    session.keep()
    return first, [first, *results][-1]


def test_the_first_result_comes_before_any_rival_is_asked_for(run):
    first = next(run.open(BARE, {"draft": DRAFTS, "code": RIGHT}).results())
    assert (first.status, first.evidence, first.comparing) == ("SUCCESS", "weak", True)
    assert (first.stop_reason, first.question, run.purposes) == (None, None, ["code", "draft"])
    assert passes_doctest(first)


def test_a_slow_model_drafts_one_call_for_the_first_result_and_the_rest_after_it(run, monkeypatch):
    monkeypatch.setattr(ScriptedModel, "continues", True)
    monkeypatch.setattr(ScriptedModel, "seconds_per_token", 0.05)

    def script(request):
        if request.purpose == "code":
            return f"{request.prefill}\n    {RIGHT}"
        return request.prefill + ("(3)" if request.stop == ("\n",) else "\n    9\n    ")

    session = run.open(BARE, script)
    first, *_, last = session.results()
    assert (first.examples[0].source, first.examples[0].origin) == ("triple(3)", "observed")
    assert (last.examples[0].want, last.examples[0].origin) == ("9", "drafted")
    assert run.model.requests[2].prefill.endswith(">>> triple(3)")


def test_a_model_that_can_is_asked_for_code_and_drafts_together(run, monkeypatch):
    monkeypatch.setattr(ScriptedModel, "at_once", True)
    first = next(run.open(BARE, {"draft": DRAFTS, "code": RIGHT}).results())
    assert sorted(sent.purpose for sent in first.requests) == ["code", "draft"]
    assert [check.origin for check in first.examples] == ["drafted", "drafted"]


def test_code_that_crashes_is_not_the_first_result(run):
    first = next(run.open(BARE, {"draft": DRAFTS, "code": ["return n[0]", RIGHT]}).results())
    assert first.code == RIGHT


def test_kept_code_stays_and_a_better_candidate_is_only_offered(run):
    session = run.open(TRIPLE, [LUCKY, RIGHT, ALSO_RIGHT])
    first, last = kept(session)
    assert (last.full_output, last.code, last.comparing) == (first.full_output, LUCKY, False)
    assert (last.better.code, f"+{RIGHT}" in last.better.diff) == (RIGHT, True)
    assert [option.votes for option in last.question.options] == [1, 4]
    session.accept()
    assert (session.final().code, run.purposes) == (RIGHT, ["code", "code"])


def test_the_cache_does_not_give_code_without_its_better_rival(run):
    kept(run.open(TRIPLE, [LUCKY, RIGHT, ALSO_RIGHT], fresh=False))
    assert run(TRIPLE, RIGHT, fresh=False).code == RIGHT


def test_a_program_gets_the_better_candidate(run):
    assert run(TRIPLE, [LUCKY, RIGHT, ALSO_RIGHT]).code == RIGHT


def test_nothing_better_is_offered_where_no_rival_differs(run):
    session = run.open(TRIPLE, [ALSO_RIGHT, RIGHT])
    _, last = kept(session)
    assert (last.better, last.question, last.stop_reason) == (None, None, "passed")
    with pytest.raises(CompleteError, match="no better"):
        session.accept()


def test_names_that_change_after_the_first_result_do_not_disturb_the_comparison(run):
    names = {"factors": [3]}
    results = (
        session := run.open(TRIPLE, ["return factors[0] * n", "return n * factors[-1]"], names)
    ).results()
    next(results)
    session.keep()
    names["factors"].append(names.pop("factors")[0] + 1)
    assert "No rival differs" in next(results).verdict


def test_a_second_question_comes_while_passing_candidates_still_differ(run):
    halves = [f"return 3 * n if n in (4, asked) or n % 2 == {k} else 0" for k in (0, 1)]
    names = {"asked": 3}
    session = run.open(BARE, {"draft": ">>> triple(3)\n9", "code": [RIGHT, *halves, SQUARE]}, names)
    result, asked = session.final(), []
    while result.question:
        asked.append(result.question.call)
        session.answer(str(eval(asked[-1], {"triple": lambda n: 3 * n})))
        result = session.final()
    assert (result.code, result.evidence, len(set(asked))) == (RIGHT, "user", 2)
    assert [check.source for check in result.examples] == asked


@pytest.mark.parametrize("text", ["triple(2) -> 6", ">>> triple(2)\n6", "assert triple(2) == 6"])
def test_a_correction_can_be_an_example(run, text):
    session = run.open(TRIPLE, [LUCKY] * 5 + [RIGHT])
    session.final()
    session.correct(text)
    result = session.final()
    assert (result.code, ">>> triple(2)\n    6\n" in result.prompt) == (RIGHT, True)


def test_a_correction_in_words_goes_into_the_prompt_and_to_the_model(run):
    session = run.open(TRIPLE, lambda r: ALSO_RIGHT if "only add" in r.user else RIGHT)
    session.final()
    session.correct("only add")
    result = session.final()
    assert (result.code, "only add" in result.prompt) == (ALSO_RIGHT, True)


def test_an_answer_can_be_yes_or_one_of_the_notebooks_exceptions(run):
    first = run(
        BARE,
        {"draft": DRAFTS, "code": RIGHT},
        {"TooFew": type("TooFew", (Exception,), {"__module__": "__main__"})},
    )
    assert run.answer(first, "yes").examples[0].want == first.question.options[0].output
    with pytest.raises(CompleteError, match="Type what"):
        run.answer(first, "no")
    assert run.answer(first, "TooFew", "if n:\n    raise TooFew\nreturn n").examples[0].vouches


def test_answer_keeps_the_results_settings_unless_others_are_named(server):
    server.script = RIGHT
    first = complete(BARE.replace("(n)", "(n: int)"), hint="be brief", **server.settings)
    again = answer(first, "0", max_iterations=1)
    assert (again.model, again.iterations_used) == (first.model, 1)
    assert "be brief" in again.requests[0].user


def test_the_budget_ends_the_work_but_the_first_candidate_is_waited_for(run, monkeypatch):
    monkeypatch.setattr(ScriptedModel, "seconds_per_token", 100)
    result = run(TRIPLE, [SQUARE, RIGHT])
    assert (result.status, result.code, result.stop_reason) == ("PARTIAL", SQUARE, "budget")
    assert "--budget" in result.escalation.why_stopped
    assert run(TRIPLE, [SQUARE, RIGHT], budget=10_000).status == "SUCCESS"
    passing = run(TRIPLE, RIGHT)
    assert (passing.status, passing.stop_reason) == ("SUCCESS", "budget")


def test_the_flag_ends_a_batch_after_the_trial_at_hand(run):
    session = run.open(TRIPLE, [SQUARE, PLUS, RIGHT])
    session.listen(lambda e: isinstance(e, Tried) and e.attempt.code == PLUS and session.stop())
    result = session.final()
    assert (result.stop_reason, len(result.attempts)) == ("interrupted", 2)


def test_a_comparison_that_is_stopped_leaves_the_kept_result_true(run):
    results = (session := run.open(TRIPLE, RIGHT)).results()
    first = next(results)
    session.keep()
    session.stop()
    [last] = results
    assert (last.status, last.stop_reason, last.comparing) == ("SUCCESS", "interrupted", False)
    assert (last.verdict, run.purposes) == (first.verdict, ["code"])


def test_a_model_error_after_a_passing_candidate_delivers_it_with_a_warning(run):
    def failing_after(first):
        def script(request):
            if request.samples > 1:
                raise ModelError("The server has gone.")
            return first

        return script

    result = run(TRIPLE, failing_after(RIGHT))
    assert (result.status, "The server has gone" in result.warnings[0]) == ("SUCCESS", True)
    with pytest.raises(ModelError):
        run(TRIPLE, failing_after(SQUARE))


@pytest.mark.parametrize("prompt", [BARE, TRIPLE])
def test_where_no_candidate_parses_the_reason_is_the_true_one(run, prompt):
    same = run(prompt, {"draft": DRAFTS, "code": "return (n", "repair": "return (n"})
    assert (same.status, same.stop_reason) == ("PARTIAL", "cycle")
    broken = [f"return (n + {k}" for k in range(99)]
    varied = run(prompt, {"draft": DRAFTS, "code": broken, "repair": broken[50:]})
    assert (varied.iterations_used, varied.escalation.why_stopped) == (5, "The rounds ran out.")


@pytest.mark.parametrize(
    ("header", "example", "code"),
    [
        (
            'def ratio(db):\n    """The power ratio.',
            "ratio(10)\n    10.0",
            "return 10 ** (db / 10)",
        ),
        (
            'def mid(a, b):\n    """The middle of two random points.',
            "mid(2, 4)\n    3.0",
            "return (a + b) / 2",
        ),
    ],
)
def test_a_run_outranks_wording(run, header, example, code):
    result = run(f'{header}\n\n    >>> {example}\n    """\n', code)
    assert (result.tier, result.evidence) == (1, "user")


def test_a_hint_allows_a_module_as_it_is_spelt(run):
    assert run(TRIPLE, f"import PIL\n{RIGHT}", hint="use PIL").status == "SUCCESS"


def test_a_cached_result_whose_helper_has_gone_is_a_miss(run):
    code = "return 3 * n if n else helper()"
    run(TRIPLE, code, {"helper": int}, fresh=False)
    assert run(TRIPLE, RIGHT, {"helper": int}, fresh=False).cached
    assert run(TRIPLE, RIGHT, {}, fresh=False).code == RIGHT


def test_a_plain_assert_reaches_the_model_as_the_same_doctest_would(run):
    run(TRIPLE, RIGHT)
    as_doctest = run.model.requests[0]
    run(f"{BARE}\n\nassert triple(4) == 12\n", RIGHT)
    assert run.model.requests[0] == as_doctest


def test_a_candidate_that_leaves_its_argument_alone_is_offered(run):
    prompt = 'def least(xs):\n    """The least.\n\n    >>> least([2, 1])\n    1\n    """\n'
    first, last = kept(run.open(prompt, ["xs.sort()\nreturn xs[0]"] * 4 + ["return min(xs)"]))
    assert any("changes its argument" in warning for warning in first.warnings)
    assert last.better.code == "return min(xs)"


def test_an_interrupt_in_the_middle_of_a_batch_keeps_what_was_tried(run):
    def interrupt(event):
        if isinstance(event, Tried) and event.attempt.code == RIGHT:
            raise KeyboardInterrupt

    session = run.open(TRIPLE, [SQUARE, RIGHT, PLUS])
    session.listen(interrupt)
    result = session.final()
    assert (result.code, result.stop_reason) == (RIGHT, "interrupted")


def test_an_assert_that_meets_a_generator_drives_a_repair(run):
    result = run(f"{BARE}\n\nassert triple(4) == 12\n", {"code": "yield 3 * n", "repair": RIGHT})
    assert (result.status, result.code) == ("SUCCESS", RIGHT)
