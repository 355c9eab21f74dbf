"""The HTML, from made-up results and events."""

import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from doctest_complete.judge.result import Result
from doctest_complete.notebook import live, markup, rounds
from doctest_complete.notebook.controls import Controls
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.verdict import verdict_html
from doctest_complete.values import Assumption, Example, Fault, events
from doctest_complete.values.attempts import (
    Attempt,
    Better,
    Check,
    Escalation,
    Exchange,
    Option,
    Question,
)

PASS = Check("f(1)", "2", "user", passed=True, got="2")
FAIL = Check("f(1)", "2", "user", passed=False, got="3", failure="WRONG_VALUE")
SUCCESS = Result("SUCCESS", "Summary.", evidence="user", verdict="Trust it.", examples=(PASS,))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.classes, self.parts = set(), set(), []
        self.feed(re.sub(r"<style>.*</style>$", "", html))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.classes.update(dict(attributes).get("class", "").split())

    def handle_data(self, data):
        self.parts.append(data)

    @property
    def text(self):
        return " ".join(" ".join(self.parts).split())


def page(result, **delivery):
    return Page(verdict_html(result, Delivery(**delivery), "token"))


def test_the_verdict_comes_first():
    assert page(SUCCESS).text.startswith("✓ Success Trust it.")
    assert {"dc-is-good", "dc-good"} <= page(SUCCESS).classes


@pytest.mark.parametrize(
    "changes",
    [
        {"evidence": "weak"},
        {"status": "PARTIAL", "evidence": "none"},
        {"status": "UNVERIFIED", "evidence": "none"},
        {"evidence": "agreed"},
    ],
)
def test_nothing_is_green_without_good_evidence(changes):
    result = replace(SUCCESS, attempts=(Attempt(1, "return 2", "sampled", (PASS,)),), **changes)
    assert not {"dc-is-good", "dc-good"} & page(result).classes


def test_an_observed_example_is_to_be_checked_and_is_not_green():
    shown = page(replace(SUCCESS, evidence="agreed", examples=(replace(PASS, origin="observed"),)))
    assert "check this" in shown.text and "dc-good" not in shown.classes


def test_a_failure_shows_expected_beside_got():
    shown = page(replace(SUCCESS, status="PARTIAL", examples=(FAIL,)))
    assert "Example Expected Got Origin ✗ f(1) 2 3 WRONG_VALUE yours" in shown.text


def test_all_text_stays_text():
    text = "`</pre>`<img src=x>\ud800"
    check = Check(
        text, text, "drafted", False, text, "CRASH", Fault(text, text, traceback=text), text
    )
    attempts = (
        Attempt(1, text, "sampled", (check,), "CRASH", text),
        Attempt(2, f"{text}\n{text}", "repaired", rejected=text),
    )
    words = ("verdict", "name", "prompt", "tier_reason", "diff", "model", "completion")
    result = Result(
        "PARTIAL",
        text,
        tier=1,
        full_output=text,
        escalation=Escalation(text, text, text, text),
        question=Question(f"{text}?", text, (text,), (Option(text, 1),)),
        examples=(check,),
        attempts=attempts,
        assumptions=(Assumption(text, "low"),),
        warnings=(text,),
        dropped=(f"Dropped the draft {text}",),
        held_back=(text,),
        better=Better(text, text, text),
        parts=(Result("PARTIAL", text, name=text),),
        requests=(Exchange(text, text, text, text),),
        **dict.fromkeys(words, text),
    )
    drawn = [verdict_html(result, Delivery(True, said="answer", unsaved=text), "token")]
    drawn += Controls(result, Delivery(), 1).by_slot().values()
    view = live.LiveView(drawn.append)
    for event in (
        events.Classified(text, 1, text, ()),
        events.Step("generate", text, 1),
        events.Notice(text),
        events.Contracted((Example(text),)),
        events.Streamed(text),
        events.Tried(attempts[0]),
        events.Progress(text, 1, 2),
    ):
        view(event)
    for html in drawn:
        assert "img" not in Page(html).tags
        assert html.encode().count(b"<pre") == html.count("</pre>")


def test_the_grid_has_a_column_for_each_distinct_candidate_of_a_round():
    wrong, right = (
        Attempt(1, "return 3", "sampled", (FAIL,)),
        Attempt(1, "return 2", "fixed", (PASS,)),
    )
    attempts = [wrong, right, wrong, replace(right, round=2, chosen=True)]
    times = "\N{MULTIPLICATION SIGN}"
    assert Page(rounds.grid(attempts)).text == f"Example, by round 1a {times}2 1b 2 ★ f(1) ✗ ✓ ✓"


def test_a_repeated_statement_gets_a_row_each_time():
    attempt = Attempt(1, "return 2", "sampled", (PASS, FAIL))
    assert Page(rounds.grid([attempt], ["f(1)", "f(1)"])).text.endswith("f(1) ✓ f(1) ✗")


def test_a_later_round_is_shown_as_a_diff():
    codes = ["a = b\nreturn a", "a = c\nreturn a", "a = b\nreturn a"]
    text = Page(rounds.history([Attempt(n, c, "sampled") for n, c in enumerate(codes, 1)])).text
    assert "Changes from round 1: - a = b + a = c return a" in text
    assert text.endswith("The same code as in round 1.")


def test_a_huge_value_is_cut():
    assert len(markup.value("x" * 10**6)) < 2 * markup.MAX_VALUE_LENGTH


def test_streams_and_downloads_are_throttled_but_steps_are_not():
    drawn, now = [], [0.0]
    view = live.LiveView(drawn.append, lambda: now[0])
    for done in range(100):
        view(events.Progress("Downloading 1.1 GB", done, 100))
    view(events.Step("generate", "Writing", 1))
    for length in range(1, 100):
        view(events.Streamed("x" * length))
    assert len(drawn) == 4
    assert "progress" in Page(drawn[1]).tags and "progress" not in Page(drawn[2]).tags
    now[0] += 1
    view(events.Streamed("the end"))
    assert "the end" in Page(drawn[-1]).text


def test_each_part_has_a_line():
    failed = replace(SUCCESS, name="g", status="PARTIAL", verdict="It fails.")
    text = page(replace(failed, parts=(replace(SUCCESS, name="f"), failed))).text
    assert "✓ Success f : Trust it. ✗ Partial g : It fails." in text


def test_a_piece_of_a_view_escapes_all_that_is_not_markup():
    text = '"><img src=x>'
    pieces = [
        markup.card("plain", text),
        markup.paragraph(text),
        markup.bullets([text]),
        markup.fold(text, text),
        markup.table([text], [[text]]),
        markup.tag("p", title=text),
        markup.small("safe") + text,
    ]
    assert not any("img" in Page(piece).tags for piece in pieces)
