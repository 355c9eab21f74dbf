"""A result as static HTML: the verdict, what to do about it, then the details, folded away."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from doctest_complete.judge.result import Result
from doctest_complete.notebook import markup, rounds
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.markup import BREAK, NOTHING, tag
from doctest_complete.notebook.preview import preview_html
from doctest_complete.notebook.terminal import answers_to_paste, escalation_parts, where_to_look
from doctest_complete.values.attempts import Better, Check, Exchange, Explanation, Question
from doctest_complete.values.words import counted

UNCOMPARED = "Its comparison with other candidates was not finished."
#: What is expected of an example that has no output.
_WANTS = {
    "statement": "holds",
    "call": "does not raise",
    "blanks": "does not raise",
    "test": "passes",
    "promise": "holds",
}


def verdict_html(result: Result, delivery: Delivery, token: str) -> Markup:
    """`token` lets link.js find this verdict in the page. Without it, every word is still true."""
    tone, label = _heading(result, delivery.stopped)
    options = result.question.options if result.question else ()
    is_among_options = result.status != "NEEDS_INPUT" and any(each.preview for each in options)
    is_cut_short = result.stop_reason == "interrupted" and not delivery.stopped
    body = [
        markup.headline(
            label, "" if result.parts else _after(label, result.verdict or result.summary)
        ),
        markup.bullets(map(_part, result.parts)),
        "" if is_among_options else preview_html(result.preview),
        _explanation(result.explanation) if result.explanation else "",
        _question(result.question, result.verdict) if result.question else "",
        _better(result.better) if result.better else "",
        _examples(result.examples, tone),
        markup.diff(result.diff),
        markup.paragraph(BREAK.join(_labelled(*part) for part in escalation_parts(result))),
        *(
            markup.paragraph(markup.toned("care", "Note:"), " ", markup.prose(warning))
            for warning in result.warnings
            if warning not in result.dropped
        ),
        markup.paragraph(markup.prose(" ".join(delivery.notes(result)))),
        markup.code(result.full_output) if delivery.shows_code(result) else "",
        _unsaved(delivery) if delivery.unsaved else "",
        _slot("comparison", markup.small(UNCOMPARED)) if result.comparing or is_cut_short else "",
        _slot("more"),
        *(markup.fold(part.label, *_details(replace(part, attempts=()))) for part in result.parts),
        *_details(result),
        markup.paragraph(markup.small(_cost(result))),
    ]
    return markup.card(tone, tag("div", *body, class_=f"dc-{token}"))


def unfinished_html(token: str) -> Markup:
    """What is left of the progress view when the page has no kernel to draw it."""
    words = "This run has no result. If the kernel is still at it, the verdict will appear here."
    card = markup.card("care", markup.headline("■ Stopped, or disconnected", words))
    return tag("div", _slot("progress", card), class_=f"dc-{token}")


def _slot(part: str, *content: str) -> Markup:
    """While the kernel lives, link.js shows that part of `Controls` in place of `content`."""
    return tag("doctest-complete-slot", *content, data_part=part)


def _heading(result: Result, stopped: bool = False) -> tuple[markup.Tone, str]:
    if stopped:
        return "care", "■ Stopped"
    if result.status == "SUCCESS":
        if result.evidence == "user":
            return "good", "✓ Success"
        if result.task_type == "STEP":
            return "plain", "▷ Ran, not checked"
        return "care", "△ Unconfirmed" if result.evidence == "agreed" else "△ Weak evidence"
    if result.status == "NEEDS_INPUT":
        return "info", "? Needs input"
    if result.status == "UNVERIFIED":
        return "care", "○ Unverified"
    return "bad", f"✗ {result.status.capitalize()}"


def _after(label: str, verdict: str) -> str:
    """A verdict that begins with its own heading does not say it twice."""
    rest = verdict.removeprefix(f"{label[2:]}: ")
    return rest[:1].upper() + rest[1:]


def _labelled(label: str, text: str) -> Markup:
    return tag("b", f"{label}:") + " " + markup.prose(text)


def _part(part: Result) -> Markup:
    words = markup.prose(f"{part.label}: {part.verdict or part.summary}")
    return markup.toned(*_heading(part)) + " " + words


def _explanation(hint: Explanation) -> Markup:
    if not hint.failure:
        return NOTHING
    rows = (
        [markup.small(str(at or "⋮")), markup.value(code), markup.value(said)]
        for at, code, said in hint.steps
    )
    return tag(
        "div",
        markup.paragraph(_labelled("The smallest failure", hint.failure)),
        markup.table(["Line", "Code", "Then"], rows),
        markup.paragraph(tag("b", markup.prose(where_to_look(hint)))),
        class_="dc-ask",
    )


def _question(question: Question, verdict: str) -> Markup:
    if question.call:
        shown, how = markup.code("\n".join(question.setup)), _lines_to_paste(question)
    else:
        shown, how = _rivals(question), markup.small("Change the prompt, and run it again.")
    text = "" if question.text == verdict else tag("p", tag("b", markup.prose(question.text)))
    return tag("div", text, shown, _slot("question", how), class_="dc-ask")


def _rivals(question: Question) -> Markup:
    rivals = [
        tag("div", markup.code(each.output), preview_html(each.preview), _slot(f"option-{number}"))
        for number, each in enumerate(question.options)
    ]
    return tag("div", *rivals, class_="dc-rivals") if rivals else NOTHING


def _lines_to_paste(question: Question) -> Markup:
    advice = "Paste the right one into the docstring, or write your own, and run the cell again."
    blocks = map(markup.block, answers_to_paste(question))
    return markup.small(advice) + markup.small("or").join(blocks)


def _better(better: Better) -> Markup:
    why = tag("p", tag("b", "Another candidate looks better."), " ", markup.prose(better.why))
    return tag("div", why, markup.diff(better.diff), _slot("better"), class_="dc-ask")


def _unsaved(delivery: Delivery) -> Markup:
    advice = f"Your {delivery.said} is not saved in the notebook. To keep it, make this the prompt:"
    return markup.paragraph(advice) + markup.code(delivery.unsaved)


def _examples(checks: Sequence[Check], tone: markup.Tone) -> Markup:
    failing = any(check.passed is False for check in checks)
    rows = (
        [
            _mark(check, tone),
            markup.value(check.source),
            _expected(check),
            *([_got(check)] if failing else []),
            _origin(check),
        ]
        for check in checks
    )
    # A change to an example of the user's is among the warnings.
    changed = [check for check in checks if check.note and check.origin != "user"]
    notes = BREAK.join(markup.small(f"`{check.source}`: {check.note}") for check in changed)
    headings = ["", "Example", "Expected", *(["Got"] if failing else []), "Origin"]
    return markup.table(headings, rows) + markup.paragraph(notes)


def _mark(check: Check, tone: markup.Tone) -> Markup:
    vouches = tone == "good" and check.may_be_green
    return markup.mark(check.passed, "good" if vouches else "plain")


def _origin(check: Check) -> Markup:
    """A line that only sets something up has no output to check."""
    if check.origin == "observed" and check.want:
        return markup.toned("care", "observed: check this")
    return markup.small("yours" if check.origin == "user" else check.origin)


def _expected(check: Check) -> Markup:
    if check.tried and check.passed:
        return markup.small(f"a property: holds on {counted(check.tried, 'input')}")
    return markup.output(check.want) or markup.small(_WANTS.get(check.form, ""))


def _got(check: Check) -> Markup:
    if check.passed is not False:
        return NOTHING
    failure = tag("small", markup.toned("bad", check.failure)) if check.failure else ""
    return markup.output(check.got) + failure


def _details(result: Result) -> list[Markup]:
    tier = f"Tier {result.tier}: {result.tier_reason}" if result.tier else "Summary"
    assumed = markup.bullets(
        markup.prose(item.text) + " " + markup.small(f"{item.confidence} confidence")
        for item in result.assumptions
    )
    tried = counted(len(result.attempts), "candidate")
    if result.iterations_used:
        tried = f"{counted(result.iterations_used, 'round')}, {tried}"
    # A small model's drafts are dropped too often for each to deserve a line in plain sight.
    dropped = [markup.prose(text) for text in result.dropped]
    faults = [check.fault for check in result.examples if check.fault and check.passed is False]
    return [
        markup.fold(tier, "" if result.parts else markup.paragraph(markup.prose(result.summary))),
        markup.fold(counted(len(result.assumptions), "assumption"), assumed),
        markup.fold(counted(len(dropped), "dropped draft"), markup.bullets(dropped)),
        markup.fold(tried, rounds.grid(result.attempts), rounds.history(result.attempts)),
        markup.fold("Tracebacks", *(markup.block(fault.traceback) for fault in faults)),
        markup.fold("What was sent to the model", *map(_request, result.requests)),
    ]


def _request(exchange: Exchange) -> Markup:
    title = markup.facts(
        exchange.purpose.capitalize(),
        counted(exchange.samples, "sample"),
        f"{exchange.prompt_tokens:,} tokens read, {exchange.completion_tokens:,} written",
        f"{exchange.seconds:.1f} s",
    )
    turns = {"System": exchange.system, "User": exchange.user, "Reply's start": exchange.prefill}
    shown = (markup.small(role) + markup.block(text) for role, text in turns.items() if text)
    return markup.fold(title, *shown)


def _cost(result: Result) -> str:
    return markup.facts(
        "From the cache, and run again just now" if result.cached else "",
        f"{result.seconds:.1f} s" if result.seconds else "",
        counted(result.tokens, "token") if result.tokens else "",
        result.model,
    )
