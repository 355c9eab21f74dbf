import doctest
import io

from doctest_complete.judge.result import Result
from doctest_complete.notebook import terminal
from doctest_complete.values import events
from doctest_complete.values.attempts import Attempt, Check, Escalation, Option, Question


def progress(*happenings):
    stream = io.StringIO()
    emit = terminal.ProgressLines(stream, "a.py: ")
    for event in happenings:
        emit(event)
    return stream.getvalue().splitlines()


def test_progress_tells_the_tier_and_each_attempt():
    checks = (Check("f(1)", "1", "user", True), Check("f(2)", "4", "user", False))
    assert progress(
        events.Classified("f", 1, "It is pure.", ()),
        events.Step("generate", round=1),
        events.Streamed("return"),
        events.Tried(Attempt(1, "return n", "sampled", checks, "WRONG_VALUE", "f(2) gave 2.")),
        events.Tried(Attempt(2, "return T[n]", "sampled", rejected="It looks the inputs up.")),
    ) == [
        "a.py: tier 1: It is pure.",
        "a.py: round 1: writing code",
        "a.py: round 1: 1 of 2 examples pass; WRONG_VALUE: f(2) gave 2.",
        "a.py: round 2: rejected: It looks the inputs up.",
    ]


def test_a_download_takes_a_line_for_each_tenth():
    lines = progress(*(events.Progress("Fetching", done, 1000) for done in range(1001)))
    assert lines == [f"a.py: Fetching {percent}%" for percent in range(0, 101, 10)]


def test_the_verdict_comes_first_and_then_what_to_do():
    escalation = Escalation("f(2)", "It gave 2.", "A cycle.", "Add a hint.")
    result = Result("PARTIAL", "Two rounds.", verdict="Do not use it.", escalation=escalation)
    lines = terminal.verdict_text(result).splitlines()
    assert (lines[0], lines[-1]) == ("PARTIAL: Do not use it.", "What to do: Add a hint.")


def test_the_lines_to_paste_are_valid_doctests():
    setup = ("for n in (1, 2):\n    t.add(n)",)
    question = Question("What?", "t.top()", setup, (Option("2", 3), Option("a\nb", 1)))
    text = terminal.verdict_text(Result("SUCCESS", "Fine.", question=question))
    examples = doctest.DocTestParser().get_examples(text)
    assert [(example.source, example.want) for example in examples] == [
        (setup[0] + "\n", ""),
        ("t.top()\n", "2\n"),
        (setup[0] + "\n", ""),
        ("t.top()\n", "a\nb\n"),
    ]


def test_a_summary_that_is_the_verdict_is_said_once():
    result = Result("NEEDS_INPUT", "Read the drafts.", verdict="Read the drafts.")
    assert terminal.verdict_text(result) == "NEEDS_INPUT: Read the drafts."
