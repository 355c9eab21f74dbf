"""A result as static HTML: the verdict, what to do about it, then the details, folded away."""

from __future__ import annotations

from dataclasses import replace

from doctest_complete.judge.result import Result
from doctest_complete.notebook import markup, rounds
from doctest_complete.notebook.delivery import Delivery
from doctest_complete.notebook.preview import preview_html
from doctest_complete.notebook.terminal import answers_to_paste, where_to_look
from doctest_complete.values.attempts import Check, Exchange, Explanation, Question
from doctest_complete.values.words import counted

UNCOMPARED = "Its comparison with other candidates was not finished."
_ORIGINS = {"user": "yours", "drafted": "drafted", "observed": "observed: check this"}
#: What is expected of an example that has no output.
_WANTS = {
    "statement": "holds",
    "call": "does not raise",
    "blanks": "does not raise",
    "test": "passes",
    "promise": "holds",
}


def verdict_html(result: Result, delivery: Delivery, token: str) -> str:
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
        preview_html(result.preview) if result.preview and not is_among_options else "",
        _explanation(result.explanation),
        _question(result),
        _better(result),
        _examples(result, tone),
        markup.diff(result.diff),
        _escalation(result),
        *(
            markup.paragraph(f"{markup.toned('care', 'Note:')} {markup.prose(warning)}")
            for warning in result.warnings
            if warning not in result.dropped
        ),
        markup.paragraph(markup.prose(" ".join(delivery.notes(result)))),
        markup.code(result.full_output) if delivery.shows_code(result) else "",
        _unsaved(delivery),
        _slot("comparison", markup.small(UNCOMPARED)) if result.comparing or is_cut_short else "",
        _slot("more"),
        *(
            markup.fold(part.label, "".join(_details(replace(part, attempts=()))))
            for part in result.parts
        ),
        *_details(result),
        markup.paragraph(markup.small(_cost(result))),
    ]
    return markup.card(tone, f'<div class="dc-{token}">', *body, "</div>")


def unfinished_html(token: str) -> str:
    """What is left of the progress view when the page has no kernel to draw it."""
    words = "This run has no result. If the kernel is still at it, the verdict will appear here."
    card = markup.card("care", markup.headline("■ Stopped, or disconnected", words))
    return f'<div class="dc-{token}">{_slot("progress", card)}</div>'


def _slot(part: str, html: str = "") -> str:
    """While the kernel lives, link.js shows that part of `Controls` in place of `html`."""
    return f'<doctest-complete-slot data-part="{part}">{html}</doctest-complete-slot>'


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


def _part(part: Result) -> str:
    words = markup.prose(f"{part.label}: {part.verdict or part.summary}")
    return f"{markup.toned(*_heading(part))} {words}"


def _explanation(hint: Explanation | None) -> str:
    if not (hint and hint.failure):
        return ""
    rows = (
        [markup.small(str(at or "⋮")), markup.value(code), markup.value(said)]
        for at, code, said in hint.steps
    )
    parts = [
        markup.paragraph(f"<b>The smallest failure:</b> {markup.prose(hint.failure)}"),
        markup.table(["Line", "Code", "Then"], rows),
        markup.paragraph(f"<b>{markup.prose(where_to_look(hint))}</b>"),
    ]
    return f'<div class="dc-ask">{"".join(parts)}</div>'


def _question(result: Result) -> str:
    question = result.question
    if question is None:
        return ""
    if question.call:
        shown, how = markup.code("\n".join(question.setup)), _lines_to_paste(question)
    else:
        shown, how = _rivals(question), markup.small("Change the prompt, and run it again.")
    said = question.text == result.verdict
    text = "" if said else markup.paragraph(f"<b>{markup.prose(question.text)}</b>")
    return f'<div class="dc-ask">{text}{shown}{_slot("question", how)}</div>'


def _rivals(question: Question) -> str:
    rivals = "".join(
        f"<div>{markup.code(option.output)}"
        f"{preview_html(option.preview) if option.preview else ''}{_slot(f'option-{number}')}</div>"
        for number, option in enumerate(question.options)
    )
    return f'<div class="dc-rivals">{rivals}</div>' if rivals else ""


def _lines_to_paste(question: Question) -> str:
    advice = "Paste the right one into the docstring, or write your own, and run the cell again."
    blocks = map(markup.verbatim, answers_to_paste(question))
    return markup.small(advice) + markup.small("or").join(blocks)


def _better(result: Result) -> str:
    if result.better is None:
        return ""
    why = f"<b>Another candidate looks better.</b> {markup.prose(result.better.why)}"
    offer = markup.paragraph(why) + markup.diff(result.better.diff) + _slot("better")
    return f'<div class="dc-ask">{offer}</div>'


def _unsaved(delivery: Delivery) -> str:
    if not delivery.unsaved:
        return ""
    advice = f"Your {delivery.said} is not saved in the notebook. To keep it, make this the prompt:"
    return markup.paragraph(markup.prose(advice)) + markup.code(delivery.unsaved)


def _examples(result: Result, tone: markup.Tone) -> str:
    failing = any(check.passed is False for check in result.examples)
    rows = []
    for check in result.examples:
        observed = check.origin == "observed"
        origin = _ORIGINS[check.origin]
        rows.append(
            [
                # Green is for what vouches for the code, and only the user's examples do.
                markup.mark(
                    check.passed,
                    "good"
                    if tone == "good" and check.origin == "user" and not check.is_idle
                    else "plain",
                ),
                markup.value(check.source),
                markup.small(f"a property: holds on {counted(check.tried, 'input')}")
                if check.tried and check.passed
                else markup.output(check.want) or markup.small(_WANTS.get(check.form, "")),
                *([_got(check)] if failing else []),
                markup.toned("care", origin) if observed else markup.small(origin),
            ]
        )
    # A change to an example of the user's is among the warnings.
    changed = [check for check in result.examples if check.note and check.origin != "user"]
    notes = "<br>".join(markup.small(f"`{check.source}`: {check.note}") for check in changed)
    headings = ["", "Example", "Expected", *(["Got"] if failing else []), "Origin"]
    return markup.table(headings, rows) + markup.paragraph(notes)


def _got(check: Check) -> str:
    if check.passed is not False:
        return ""
    failure = f"<small>{markup.toned('bad', check.failure)}</small>" if check.failure else ""
    return markup.output(check.got) + failure


def _escalation(result: Result) -> str:
    report = result.escalation
    if report is None:
        return ""
    parts = {
        "Failing": report.failing,
        "Diagnosis": report.diagnosis,
        "Stopped": report.why_stopped,
        "What to do": report.what_to_do,
    }
    lines = (f"<b>{title}:</b> {markup.prose(text)}" for title, text in parts.items() if text)
    return markup.paragraph("<br>".join(lines))


def _details(result: Result) -> list[str]:
    tier = f"Tier {result.tier}: {result.tier_reason}" if result.tier else "Summary"
    assumed = markup.bullets(
        f"{markup.prose(item.text)} {markup.small(f'{item.confidence} confidence')}"
        for item in result.assumptions
    )
    tried = counted(len(result.attempts), "candidate")
    if result.iterations_used:
        tried = f"{counted(result.iterations_used, 'round')}, {tried}"
    # A small model's drafts are dropped too often for each to deserve a line in plain sight.
    dropped = [markup.prose(text) for text in result.dropped]
    faults = [check.fault for check in result.examples if check.fault and check.passed is False]
    return [
        markup.fold(tier, markup.paragraph(markup.prose(result.summary)) * (not result.parts)),
        markup.fold(counted(len(result.assumptions), "assumption"), assumed),
        markup.fold(counted(len(dropped), "dropped draft"), markup.bullets(dropped)),
        markup.fold(tried, rounds.grid(result.attempts) + rounds.history(result.attempts)),
        markup.fold("Tracebacks", "".join(markup.verbatim(fault.traceback) for fault in faults)),
        markup.fold("What was sent to the model", "".join(map(_request, result.requests))),
    ]


def _request(exchange: Exchange) -> str:
    facts = [
        exchange.purpose.capitalize(),
        counted(exchange.samples, "sample"),
        f"{exchange.prompt_tokens:,} tokens read, {exchange.completion_tokens:,} written",
        f"{exchange.seconds:.1f} s",
    ]
    turns = {"System": exchange.system, "User": exchange.user, "Reply's start": exchange.prefill}
    shown = (markup.small(role) + markup.verbatim(text) for role, text in turns.items() if text)
    return markup.fold(" · ".join(facts), "".join(shown))


def _cost(result: Result) -> str:
    facts = [
        "From the cache, and run again just now" if result.cached else "",
        f"{result.seconds:.1f} s" if result.seconds else "",
        counted(result.tokens, "token") if result.tokens else "",
        result.model,
    ]
    return " · ".join(filter(None, facts))
