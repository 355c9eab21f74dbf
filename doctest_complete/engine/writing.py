"""How a job is put to the model, and how its replies become candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.stated import as_doctest
from doctest_complete.engine import ranking
from doctest_complete.engine.asking import GREEDY
from doctest_complete.engine.job import CHARACTERS_PER_TOKEN, Job
from doctest_complete.engine.state import State
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.candidate import Candidate, fill
from doctest_complete.holes.revisable import revisable
from doctest_complete.holes.target import BLANKS
from doctest_complete.judge.refusal import unfit
from doctest_complete.prompts.cell import CELL_END, CellPrompts
from doctest_complete.prompts.context import preamble_for
from doctest_complete.prompts.function import TargetPrompts, without_preamble
from doctest_complete.prompts.reply import read_reply
from doctest_complete.prompts.reply.remarks import with_remarks
from doctest_complete.values import Example, Failure
from doctest_complete.values.model import CutOff, Request
from doctest_complete.values.told import Sendable
from doctest_complete.values.words import fenced

#: Reading costs time, and an example that is not shown still drives repair when it fails.
MOST_SHOWN = 6
#: The room for a later candidate, beyond about the first one's length.
SPARE_TOKENS = 96
#: The characters of a cell that a small model can write again well within the budget.
SHORT_CELL = 1200
_CUT = "<the code is too long, and was cut off here>"


class Writer:
    """A chat model gets the cell in one request. One that continues goes hole by hole."""

    def __init__(self, job: Job, tools: Tools) -> None:
        self._job, self._tools = job, tools
        self.empty = fill(job.template, {})
        self._preambles: set[str] = set()

    def takes_at_once(self, keys: Sequence[str]) -> bool:
        fits = len(self._job.template.text) <= self._job.context.room
        return len(keys) == 1 or (fits and not self._tools.model.continues)

    def code(self, base: Candidate, keys: Sequence[str], drafts: Sequence[Example]) -> Request:
        if self._shows_the_cell(keys):
            return self._cell.code(base, keys, drafts)
        return self.prompts(keys[0], base).code([e for e in drafts if e.scope == keys[0]])

    def repair(
        self,
        candidate: Candidate,
        keys: Sequence[str],
        diagnosis: Sendable,
        failure: Failure | None,
    ) -> Request:
        if self._shows_the_cell(keys) or self._may_be_a_helpers_fault:
            return self._cell.repair(candidate, keys, diagnosis, failure)
        return self.prompts(keys[0], candidate).repair(candidate, diagnosis, failure)

    def edit(self, original: Candidate) -> Request:
        return self._cell.edit(original, self._job.change)

    def draft(self, state: State, keys: Sequence[str]) -> Request:
        if self._shows_the_cell(keys):
            return self._cell.draft(self._job.template, {k: state.tiers.get(k) for k in keys})
        base = ranking.best(state).candidate if state.candidates else None
        return self.prompts(keys[0], base).draft(state.tiers.get(keys[0]), state.draft)

    def ask(
        self, state: State, request: Request, count: int = 1, temperature: float = GREEDY
    ) -> list[str]:
        first = state.history[0] if state.history else None
        # A sample far longer than a whole first answer is rambling, and holds up the rest.
        is_code = request.prefill and request.purpose != "draft" and request.stop != CELL_END
        if first and is_code and not (first.findings.rejected or first.findings.unfilled):
            longest = max(len(each.code) for each in first.candidate.fillings.values())
            room = SPARE_TOKENS + longest // CHARACTERS_PER_TOKEN
            request = replace(request, max_tokens=min(request.max_tokens, room))
        request = self.with_notebook(request)
        replies = self._tools.asker.ask(request, count, temperature, patient=state.awaits_code)
        return self.unprefixed(replies)

    def with_notebook(self, request: Request) -> Request:
        if not (notebook := self._job.context.notebook):
            return request
        return replace(request, user=f"The notebook so far:\n{fenced(notebook)}\n\n{request.user}")

    def unprefixed(self, replies: Sequence[str]) -> list[str]:
        """The replies, without any context that they were handed as their start."""
        if not self._tools.model.continues:
            return list(replies)
        return [type(reply)(without_preamble(reply, self._preambles)) for reply in replies]

    def read(
        self, reply: str, base: Candidate, keys: Sequence[str], contract: Contract
    ) -> Candidate:
        """Among several holes, code that does not fit spoils only its own."""
        if not base.template.has_several:
            return self._read(reply, base.without(keys), keys)

        def fitting(new: Candidate) -> Candidate:
            spoilt = unfit(new, contract)
            kept = {key: base.fillings[key] for key in spoilt if key in base.fillings}
            return fill(new.template, {**new.without(spoilt).fillings, **kept}, new.helpers)

        read = self._read(reply, base, keys)
        return replace(fitting(read), otherwise=tuple(map(fitting, read.otherwise)))

    def _read(self, reply: str, base: Candidate, keys: Sequence[str]) -> Candidate:
        """Code that the token limit cut off may run all the same, and so is made not to."""
        new = read_reply(reply, base, keys, self._job.context)
        if not isinstance(reply, CutOff):
            return new if self._job.is_about_comments else with_remarks(new)
        shorter = read_reply(reply.rstrip().rpartition("\n")[0], base, keys, self._job.context)
        unfinished = {
            key: replace(each, code=f"{each.code}\n{_CUT}")
            for key, each in new.fillings.items()
            if each != shorter.fillings.get(key)
        }
        return (
            fill(new.template, {**new.fillings, **unfinished}, new.helpers) if unfinished else new
        )

    def prompts(self, key: str, base: Candidate | None = None) -> TargetPrompts:
        """A plain assert is shown as a doctest, the form that a small model knows best."""
        job, settings = self._job, self._job.settings
        target, preamble, stated = (
            job.template.target(key),
            job.context.preamble,
            job.contract.stated,
        )
        if job.template.has_several:
            preamble = preamble_for((base or self.empty).view_of(key), job.context)
            is_own = {e: job.template.called_in(e.source) is target for e in stated}
            stated = tuple(each for each in stated if is_own[each] or each.form == "elsewhere")
        doctests = {
            each: found for each in stated[:MOST_SHOWN] if (found := as_doctest(each.source))
        }
        if doctests:
            target = job.with_examples(target, list(doctests.values())).template.target(key)
        others = tuple(each for each in stated[:MOST_SHOWN] if each not in doctests)
        self._preambles.add(preamble)
        continues = self._tools.model.continues
        return TargetPrompts(target, preamble, settings.hint, settings.guidance, continues, others)

    def _shows_the_cell(self, keys: Sequence[str]) -> bool:
        template = self._job.template
        return BLANKS in keys or (template.has_several and self.takes_at_once(template.keys))

    @property
    def _may_be_a_helpers_fault(self) -> bool:
        """A model that is handed a function's start can mend nothing but that function."""
        template = self._job.template
        return len(template.text) <= SHORT_CELL and bool(revisable(template))

    @property
    def _cell(self) -> CellPrompts:
        job, continues = self._job, self._tools.model.continues
        return CellPrompts(job.context, job.settings.hint, job.settings.guidance, continues)
