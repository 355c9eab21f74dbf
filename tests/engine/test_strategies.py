import pytest

from doctest_complete import CompleteError
from doctest_complete.claims.judging.diagnosis import HINTS
from doctest_complete.prompts import rules
from tests.engine.prompts import BARE, DRAFTS, PLUS, RIGHT, SQUARE, TRIPLE, passes_doctest

LOOPING = ["flat", "staged", "search"]
WRONG_DRAFT = ">>> triple(3)\n10\n>>> triple(5)\n15"


@pytest.mark.parametrize("prompt", [BARE, TRIPLE])
def test_oneshot_runs_nothing(run, prompt):
    result = run(prompt, SQUARE, strategy="oneshot")
    assert (result.status, result.evidence, result.tier) == ("UNVERIFIED", "none", None)
    assert result.full_output.strip() == f"{prompt}    {SQUARE}"
    assert run.purposes == ["code"]


def test_oneshot_delivers_no_syntax_error(run):
    result = run(BARE, "return (n", strategy="oneshot")
    assert (result.status, result.completion) == ("PARTIAL", None)


def test_flat_has_no_tiers_and_no_gate(run):
    result = run("def f(x):", {"draft": ">>> f(2)\n4", "code": "return x * 2"}, strategy="flat")
    assert (result.status, result.tier, result.assumptions) == ("SUCCESS", None, ())


@pytest.mark.parametrize("strategy", ["flat", "staged"])
def test_one_candidate_a_round_until_one_passes(run, strategy):
    result = run(BARE, {"draft": DRAFTS, "code": SQUARE, "repair": RIGHT}, strategy=strategy)
    assert run.purposes == ["draft", "code", "repair"]
    assert (result.status, result.evidence, result.iterations_used) == ("SUCCESS", "weak", 2)
    assert "triple(5)" in run.sent("code")
    assert passes_doctest(result)


def test_flat_lets_the_model_correct_its_draft_at_once(run):
    mended = f'def triple(n):\n    """\n    >>> triple(3)\n    9\n    """\n    {RIGHT}'
    result = run(BARE, {"draft": WRONG_DRAFT, "code": RIGHT, "repair": mended}, strategy="flat")
    assert (result.status, result.iterations_used) == ("SUCCESS", 2)
    assert "10" in result.examples[0].note


def test_staged_questions_a_draft_only_after_two_fixes(run):
    script = {"draft": [WRONG_DRAFT, ">>> triple(3)\n9"], "code": RIGHT, "repair": RIGHT}
    result = run(BARE, script, strategy="staged")
    assert run.purposes == ["draft", "code", "repair", "code", "draft"]
    assert (result.status, result.examples[0].want) == ("SUCCESS", "9")


def test_a_draft_that_still_fails_gives_way_to_a_comment(run):
    result = run(BARE, {"draft": WRONG_DRAFT, "code": RIGHT, "repair": RIGHT}, strategy="staged")
    assert (result.status, result.stop_reason) == ("PARTIAL", "cycle")
    assert ">>> triple(3)" not in result.full_output
    assert "# TODO: doctest-completion could not produce" in result.full_output
    assert "example that is wrong" in result.escalation.what_to_do
    assert passes_doctest(result)


@pytest.mark.parametrize("strategy", LOOPING)
def test_the_same_wrong_code_again_is_a_cycle(run, strategy):
    result = run(TRIPLE, SQUARE, strategy=strategy)
    assert (result.status, result.evidence, result.stop_reason) == ("PARTIAL", "none", "cycle")
    assert result.iterations_used <= 3
    assert "16" in result.escalation.diagnosis


@pytest.mark.parametrize("strategy", LOOPING)
def test_the_best_attempt_is_kept_though_it_is_not_the_last(run, strategy):
    prompt = TRIPLE.replace("12\n", "12\n    >>> triple(3)\n    9\n")
    later = [f"return n + {k}" for k in range(20, 60)]
    result = run(prompt, [PLUS, *later], strategy=strategy, max_iterations=3)
    assert (result.completion.strip(), result.stop_reason) == (PLUS, "budget")
    assert (result.doctests_passing, result.doctests_total, result.iterations_used) == (1, 2, 3)


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("return (n", "SYNTAX"),
        ("import no_such_package\nreturn n", "IMPORT"),
        (SQUARE, "WRONG_VALUE"),
        ("return [n]", "WRONG_TYPE"),
        ("return n / 0", "UNEXPECTED_EXCEPTION"),
        ("while n:\n    pass", "TIMEOUT"),
        ("import os\nos._exit(n)", "CRASH"),
    ],
)
def test_a_repair_carries_the_hint_of_its_failure_alone(run, code, failure):
    result = run(TRIPLE, [code, RIGHT], strategy="staged", timeout=1)
    assert (result.attempts[0].failure, result.status) == (failure, "SUCCESS")
    assert [name for name, hint in HINTS.items() if hint in run.sent("repair")] == [failure]


def test_guidance_all_puts_every_rule_in_every_request(run):
    run(BARE, {"draft": DRAFTS, "code": SQUARE, "repair": RIGHT}, strategy="staged", guidance="all")
    every = [*HINTS.values(), *rules.TIERS.values(), *rules.STEPS.values()]
    assert len(run.model.requests) == 3
    assert all(rule in request.system for rule in every for request in run.model.requests)


@pytest.mark.parametrize("code", ["return math.floor(3 * n)", "return 3.0 * n"])
def test_a_missing_import_and_a_wrong_type_are_fixed_without_the_model(run, code):
    result = next(run.open(TRIPLE, code).results())
    assert (result.status, run.purposes) == ("SUCCESS", ["code"])
    assert passes_doctest(result)


def test_a_third_party_import_needs_the_prompt_or_the_notebook(run):
    code = "import numpy\nreturn int(numpy.multiply(n, 3))"
    assert run(TRIPLE, code).attempts[0].failure == "IMPORT"
    assert run(TRIPLE.replace("three.", "three, with NumPy."), code).status == "SUCCESS"


def test_every_candidate_rejected_is_partial_with_the_reason(run):
    prompt = TRIPLE.replace("12\n", "12\n    >>> triple(7)\n    21\n")
    result = run(prompt, "return {4: 12, 7: 21}[n]")
    assert (result.status, result.completion) == ("PARTIAL", None)
    assert result.attempts[0].rejected == result.escalation.diagnosis != ""


@pytest.mark.parametrize("strategy", LOOPING)
def test_repair_delivers_a_diff(run, strategy):
    result = run(f"{TRIPLE}    {SQUARE}\n", RIGHT, repair=True, strategy=strategy)
    assert (result.status, run.purposes) == ("SUCCESS", ["repair"])
    changed = [line for line in result.diff.splitlines()[2:] if line[0] in "+-"]
    assert changed == [f"-    {SQUARE}", f"+    {RIGHT}"]


def test_repair_prefers_the_smallest_change(run):
    replies = [PLUS, "total = 0\nfor _ in range(3):\n    total += n\nreturn total", "return n * 3"]
    result = run(f"{TRIPLE}    {SQUARE}\n", replies, repair=True)
    assert result.completion.strip() == "return n * 3"


def test_repair_leaves_a_passing_function_alone(run):
    prompt = f"{TRIPLE}    {RIGHT}\n"
    result = run(prompt, SQUARE, repair=True)
    assert (result.status, result.completion, result.full_output) == ("SUCCESS", None, prompt)
    assert "left alone" in result.verdict and run.purposes == []


def test_repair_cannot_go_without_running(run):
    with pytest.raises(CompleteError, match="--strategy"):
        run(f"{TRIPLE}    {SQUARE}\n", RIGHT, repair=True, strategy="oneshot")
