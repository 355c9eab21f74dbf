"""The requests that show a whole cell, and take one back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from doctest_complete.claims.judging.diagnosis import HINTS
from doctest_complete.claims.tiers.tier import Tier
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.revisable import revisable
from doctest_complete.holes.target import BLANKS, Target
from doctest_complete.holes.template import Template
from doctest_complete.prompts import rules
from doctest_complete.prompts.form import keeping_to
from doctest_complete.prompts.function import BODY_TOKENS, FENCE, lines, system_message, transcripts
from doctest_complete.source.credentials import redact
from doctest_complete.values import Context, Example, Failure
from doctest_complete.values.model import Purpose, Request
from doctest_complete.values.told import Sendable
from doctest_complete.values.words import fenced, listed

#: A reply may repeat the cell, and a token of code has about this many characters.
_CHARACTERS_PER_TOKEN = 3
CELL_END = ("\n```",)


@dataclass(frozen=True)
class CellPrompts:
    context: Context
    hint: str
    guidance: str
    continues: bool

    def draft(self, template: Template, tiers: Mapping[str, Tier | None]) -> Request:
        """Ask for examples of the targets that have these keys."""
        names = ", ".join(template.target(key).label for key in tiers)
        numbers = sorted({tier.number for tier in tiers.values() if tier})
        rule = lines(f"{rules.STEPS['drafts']} {names}.", *(rules.TIERS[n] for n in numbers))
        return self._request("draft", template.text, rule, holes=len(tiers))

    def code(self, base: Candidate, keys: Sequence[str], drafts: Sequence[Example]) -> Request:
        """Ask for the holes with these keys. The others are shown as `base` has them."""
        targets = list(map(base.template.target, keys))
        has_gaps = any(target.layout.frame for target in targets)
        rule = lines(
            f"Write the code for {_labels(targets)}.",
            rules.STEPS["gaps"] if has_gaps else "",
            self._data if BLANKS in keys else "",
            f"It must pass:\n{transcripts(drafts)}" if drafts else "",
            rules.STEPS["cell"],
        )
        request = self._request("code", base.without(keys).cell, rule, holes=len(keys))
        if self.continues and not base.template.has_several:
            request = replace(request, prefill=(FENCE + targets[0].begun).rstrip())
            return keeping_to(targets[0], request)
        return request

    def repair(
        self,
        candidate: Candidate,
        keys: Sequence[str],
        diagnosis: Sendable,
        failure: Failure | None,
    ) -> Request:
        """`keys` are those of the holes that the failing run reached."""
        targets = list(map(candidate.template.target, keys))
        helpers = (f" or `{name}`" for name in revisable(candidate.template))
        rule = lines(
            f"This fails: {diagnosis}",
            f"The fault is in {_labels(targets, 'or')}{''.join(helpers)}.",
            rules.STEPS["repair"],
            self._data if BLANKS in keys else "",
            HINTS[failure] if failure else "",
            rules.STEPS["smallest"] if targets[0].body is not None else "",
            rules.STEPS["cell"],
        )
        return self._request("repair", candidate.cell, rule, holes=len(keys))

    def edit(self, original: Candidate, change: str) -> Request:
        """Ask for finished code again, with a change that may reach its headers too."""
        rule = lines(f"{rules.STEPS['edit']} {change}", rules.STEPS["cell"])
        return replace(self, hint=self.hint.replace(change, ""))._request(
            "code", original.cell, rule
        )

    @property
    def _data(self) -> str:
        """Unless it is told, a small model makes up data, or calls every table `df`."""
        names = [f"`{name}`" for name in self.context.tables]
        return f"The data are already loaded, in {listed(names)}." if names else ""

    def _request(self, purpose: Purpose, cell: str, rule: str, holes: int = 1) -> Request:
        system = system_message(self.guidance)
        shown = redact(
            "\n\n".join(filter(None, [self.context.notes, without_magics(cell).strip("\n")]))
        )
        tokens = len(cell) // _CHARACTERS_PER_TOKEN + BODY_TOKENS * holes
        request = Request(purpose, system, lines(fenced(shown), self.hint, rule), max_tokens=tokens)
        if not self.continues:
            return replace(request, max_tokens=tokens + BODY_TOKENS)
        return replace(request, prefill=FENCE.rstrip(), stop=CELL_END)


def _labels(targets: Sequence[Target], joint: str = "and") -> str:
    *others, last = (target.label for target in targets)
    return f"{', '.join(others)} {joint} {last}" if others else last
