"""The requests about one function or line.

A model that `continues` is handed the start of its own answer, which ends at the gap: it then
writes code and no prose. Any other model gets the same text inside the user's message.
"""

from __future__ import annotations

import string
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from doctest_complete.claims.judging.diagnosis import HINTS
from doctest_complete.claims.tiers.tier import Tier
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.placement import placed
from doctest_complete.holes.target import Target
from doctest_complete.prompts import rules
from doctest_complete.prompts.form import keeping_to
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.indentation import dedent_code, indent_code
from doctest_complete.source.lines import indent_of, logical_lines
from doctest_complete.values import Example, Failure
from doctest_complete.values.model import Purpose, Request
from doctest_complete.values.told import Sendable
from doctest_complete.values.words import fenced, transcript

FENCE = "```python\n"
#: A function ends at the first line with no indent. What a model writes after it, such as
#: a demonstration or a second version, often takes longer than the function did.
AFTER_FUNCTION = tuple(f"\n{first}" for first in string.ascii_letters + "_#`@>")
#: A small model's comments repeat its code, and take as long to write.
COMMENT = " #"
BODY_TOKENS = 400
LINE_TOKENS = 80


def header_request(words: str, guidance: str, continues: bool) -> Request:
    """Ask for the signature that plain words describe."""
    system = system_message(guidance)
    if continues:
        return Request("header", system, words, FENCE + "def", ("\n",), max_tokens=LINE_TOKENS)
    return Request("header", system, lines(rules.STEPS["header"], words), max_tokens=BODY_TOKENS)


@dataclass(frozen=True)
class TargetPrompts:
    """Builds the requests about one target."""

    target: Target
    preamble: Sendable
    hint: str
    guidance: str
    continues: bool
    #: What the user asks of it outside its docstring.
    stated: tuple[Example, ...] = ()

    def tier(self) -> Request:
        user = lines(fenced(self.target.shown), rules.STEPS["tier"])
        prefill = "Answer:" if self.continues else ""
        return Request("tier", system_message(self.guidance), user, prefill, max_tokens=8)

    def draft(self, found: Tier | None, begun: str = "") -> Request:
        """Ask for examples. `begun` is a reply to `first_call`, which it then carries on."""
        tier, needs_file = (found.number, found.needs_file) if found else (None, False)
        is_async = self.target.header.startswith("async")
        tier_rule = lines(
            rules.TIERS[tier] if tier else "",
            rules.SET_UPS["file"] if needs_file else "",
            rules.SET_UPS["coroutine"] if is_async else "",
        )
        if not self.continues:
            return self._chat("draft", lines(rules.STEPS["draft"], tier_rule))
        # The open docstring says what is wanted, and a pure function needs no more. The
        # request then begins as the code's does, and the model reads that part only once.
        plain = tier in (None, 1) and not is_async
        # It ends before the bracket: "([" and "('" are single tokens, which "(" would rule out.
        call = f" {self.target.entry}" if plain and self.target.owner == "module" else ""
        first = f">>> {rules.FILE_SET_UP}" if needs_file else f">>>{call}"
        start = f"{self._open_docstring()}\n\n{textwrap.indent(first, self._indent + '    ')}"
        request = self._continued("draft", "" if plain else tier_rule, start)
        request = replace(request, prefill=begun.rstrip() or request.prefill)
        tokens = 56 if begun else 72 if call else 128
        return replace(request, stop=('"""', "'''", "```"), max_tokens=tokens)

    def first_call(self, draft: Request) -> Request | None:
        """The draft as far as the end of its first line, where that line is sure to be a call."""
        if not draft.prefill.endswith(f">>> {self.target.entry}"):
            return None
        return replace(draft, stop=("\n",))

    def review(self, example: Example, got: Sendable) -> Request:
        """Ask whether a drafted example, which the code keeps failing, is itself wrong."""
        doubt = lines(transcripts([example]), f"The code gives: {got}" if got else "")
        if not self.continues:
            return self._chat("draft", rules.STEPS["review"], doubt)
        call = indent_code(transcripts([replace(example, want="")]), self._indent + "    ")
        start = f"{self._open_docstring()}\n\n{call}"
        request = self._continued("draft", rules.STEPS["review"], start, doubt)
        return replace(request, stop=('"""', "'''", "```", ">>>"), max_tokens=LINE_TOKENS)

    def code(self, drafts: Sequence[Example] = ()) -> Request:
        """Ask for the body or the line. The prompt's own examples are always shown."""
        cell = [e.source if e.form != "elsewhere" else transcripts([e]) for e in self.stated]
        shown = lines(*cell, transcripts(drafts))
        examples = f"It must pass:\n{shown}" if shown else ""
        if self.continues:
            return self._fill("code", "", examples)
        return self._chat("code", rules.STEPS["line" if self._is_line else "body"], examples)

    def repair(self, candidate: Candidate, diagnosis: Sendable, failure: Failure | None) -> Request:
        smallest = rules.STEPS["smallest"] if self.target.body is not None else ""
        rule = lines(rules.STEPS["repair"], HINTS[failure] if failure else "", smallest)
        code = candidate.code_for(self.target.key)
        if self._is_line:
            attempt = self.target.shown.rpartition("\n")[2].lstrip() + code
        else:
            code = dedent_code(placed(self.target, code)) if self.target.layout.frame else code
            above = (each.code for each in candidate.helpers)
            attempt = lines(*above, self.target.header, indent_code(code, "    "))
        report = f"This attempt fails:\n{fenced(attempt)}\n{diagnosis}"
        if self.continues:
            return self._fill("repair", rule, report)
        return self._chat("repair", rule, report)

    def _chat(self, purpose: Purpose, rule: str, details: str = "") -> Request:
        gaps = rules.STEPS["gaps"] if self.target.begun and purpose != "draft" else ""
        user = lines(fenced(self._before + self._shown), self.hint, details, rule, gaps)
        return Request(purpose, system_message(self.guidance), user, max_tokens=2 * BODY_TOKENS)

    def _continued(self, purpose: Purpose, rule: str, start: str, details: str = "") -> Request:
        # The prefill has the docstring. Saying it here too doubles the reading and wins nothing,
        # unless a failed attempt stands in between.
        task = rules.CARRY_ON["line" if self._is_line else "body"]
        user = lines(self.target.prose if purpose == "repair" else task, self.hint, details, rule)
        # A line end and the indent after it are one token, so the model must write both.
        return Request(
            purpose, system_message(self.guidance), user, (FENCE + self._before + start).rstrip()
        )

    def _fill(self, purpose: Purpose, rule: str, details: str) -> Request:
        start = self._shown
        if self.target.begun:
            start = self._indented(self.target.begun)
            details = lines(fenced(self.target.shown), details, rules.STEPS["gaps"])
        request = self._continued(purpose, rule, start, details)
        if self._is_line:
            begun = self.target.shown.rpartition("\n")[2].strip()
            stop = ("\n",) if begun else ("```",)
            return replace(request, stop=stop, max_tokens=LINE_TOKENS, mid_line=bool(begun))
        siblings = (f"\n{self._indent}def ", f"\n{self._indent}@") if self._indent else ()
        # A task that speaks of "#" may need one in a string. A body under repair keeps its own.
        target = self.target
        said = [target.prose, self.hint, target.body or "", transcripts(target.examples)]
        banned = () if "#" in "".join(said) else (COMMENT,)
        ends = AFTER_FUNCTION + siblings
        tokens = BODY_TOKENS + len(target.body or "") // 3  # A repair writes it all again.
        request = replace(request, stop=ends, max_tokens=tokens, banned=banned)
        # A repair is free, in case a gap needs more than a value, or needs the placeholder's own.
        return keeping_to(target, request) if purpose == "code" else request

    def _open_docstring(self) -> str:
        """The function up to the end of its docstring's text."""
        if not self._is_line and self._shown.rstrip().endswith(('"""', "'''")):
            return self._shown.rstrip()[:-3].rstrip()
        return indent_code(f'{self.target.header}\n    """{self.target.prose}', self._indent)

    @property
    def _is_line(self) -> bool:
        return self.target.task_type == "LINE"

    @property
    def _before(self) -> str:
        return self.preamble.rstrip() + "\n\n" if self.preamble.strip() else ""

    @property
    def _indent(self) -> str:
        """That of the function's ``def``, which must line up with the preamble's class."""
        if not self.target.def_line:
            return ""
        return indent_of(self.target.skeleton.split("\n")[self.target.def_line - 1])

    @cached_property
    def _shown(self) -> str:
        shown = self.target.shown
        if self.continues and not self._is_line:
            shown = _with_comments_as_docstring(self.target)
        return self._indented(shown)

    def _indented(self, code: str) -> str:
        return textwrap.indent(code, self._indent, lambda line: line != "\n")


def without_preamble(reply: str, preambles: Iterable[str]) -> str:
    """A reply begins with its prefill, but the context in that is not the model's code."""
    starts = (f"{FENCE}{each.rstrip()}\n\n" for each in preambles)
    start = max(filter(reply.startswith, starts), key=len, default=None)
    return FENCE + reply.removeprefix(start) if start else reply


def _with_comments_as_docstring(target: Target) -> str:
    """The function as it is shown, but for one that has only comments where its code will go.

    Handed a comment to go on from, a model adds to the comment, and so changes the task.
    """
    opening, header, rest = target.shown.partition(target.header)
    rows = [line for line in logical_lines(rest) if line.text.strip()]
    has_code = any(line.is_code and not line.is_string for line in rows)
    if has_code or not rows or rows[-1].is_code:
        return target.shown
    examples = f"\n\n{transcripts(target.examples)}" if target.examples else ""
    return f"{opening}{header}\n    {Docstring.of(target.prose + examples, '    ')}"


def system_message(guidance: str) -> str:
    """With ``step``, only the user's message carries a rule.

    >>> system_message("step")
    'You are an expert Python programmer.'
    """
    if guidance == "step":
        return rules.ROLE
    every = [
        *(f"To {step}: {text}" for step, text in rules.STEPS.items()),
        *(f"Tier {tier}: {text}" for tier, text in rules.TIERS.items()),
        *(f"For a {need}: {text}" for need, text in rules.SET_UPS.items()),
        *(f"On {failure}: {text}" for failure, text in HINTS.items()),
    ]
    return "\n".join([rules.ROLE, *every])


def transcripts(examples: Sequence[Example]) -> str:
    return "\n".join(transcript(example.source, example.want) for example in examples)


def lines(*parts: str) -> str:
    return "\n".join(part for part in parts if part)
