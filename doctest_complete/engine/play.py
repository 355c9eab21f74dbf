"""The work on a cell's holes: a function, a line, a class, an exercise or an edit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from doctest_complete.claims.answers import examples_from, examples_in
from doctest_complete.engine import amending, conclusion, preparing, ranking
from doctest_complete.engine.asking import GREEDY, REPAIRING, SAMPLING
from doctest_complete.engine.drafting import Drafter
from doctest_complete.engine.job import Job, complaints
from doctest_complete.engine.moves import Draft, Move, Repair, Review, Sample
from doctest_complete.engine.questions import has_data
from doctest_complete.engine.state import Examined, State
from doctest_complete.engine.subject import Subject
from doctest_complete.engine.tools import Tools
from doctest_complete.engine.trying import Trier
from doctest_complete.engine.writing import Writer
from doctest_complete.holes.candidate import Candidate
from doctest_complete.holes.target import Target
from doctest_complete.judge.callers import broken_callers
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reasons import Reason
from doctest_complete.judge.result import Result
from doctest_complete.prompts.context.live_code import helper_behind
from doctest_complete.prompts.reply import candidate_of
from doctest_complete.source.examples import on_your_data
from doctest_complete.values import Example, Failure
from doctest_complete.values.attempts import Made, StopReason
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.events import Step
from doctest_complete.values.model import Request
from doctest_complete.values.told import Told
from doctest_complete.values.words import fenced


class CodeSubject(Subject):
    def __init__(
        self,
        tools: Tools,
        job: Job,
        earlier: Result | None = None,
        reply: str = "",
        cached: Result | None = None,
    ) -> None:
        """It begins with the candidates of an `earlier` result, or with a `reply` at hand.

        A `cached` result needs no work, but the user can still answer it and correct it.
        """
        super().__init__(tools, job)
        self._earlier, self._reply, self._cached = earlier, reply, cached
        self._writer, self._trier = Writer(job, tools), Trier(self)
        self._drafter = Drafter(job, tools, self._writer, self._trier)
        #: How the code that was delivered last does in its cell, and what else speaks against it.
        self._delivered: tuple[Findings, list[Reason]] | None = None

    def prepared(self, state: State) -> tuple[State, Result | None]:
        if self._cached:
            return state, self._cached
        state = preparing.prepared(state, self._trier, self._writer, self.tools, self._earlier)
        if self.job.settings.contract and not state.question:
            state = self._drafter.draft(
                state.wanting_drafts([t.key for t in state.callable]), Draft()
            )
        return state, conclusion.before_any_code(state)

    def make(self, state: State, move: Move) -> State:
        match move:
            case Draft():
                return self._drafter.draft(state, move)
            case Sample():
                return self._sample(state, move)
            case Repair():
                failing = state.candidate(move.code)
                what = f"Repairing: {failing.findings.failure or 'rejected'}"
                self.tools.emit(Step("generate", what, state.round))
                return self._repair(state, failing, 1, REPAIRING, move.doubted)
            case Review():
                return self._drafter.review(state, move.example)

    def play(self, state: State, move: Move) -> State:
        return self._trier.reviewed(super().play(state, move))

    def presentable(self, state: State) -> str | None:
        best = ranking.best(state) if state.candidates else None
        return best.code if best and amending.is_presentable(state, best) else None

    def conclude(
        self, state: State, reason: StopReason | None, kept: Result | None, *, may_run: bool = True
    ) -> Result:
        if not state.candidates:
            return conclusion.unwritten(conclusion.known(state), reason)
        job, examiner = self.job, self._trier.examiner if may_run else None
        chosen = state.candidate(kept.code) if kept and kept.code else ranking.best(state)
        if not (kept and self._delivered):
            found = conclusion.as_delivered(state, chosen, examiner)
            callers = job.callers if job.runs and found.sound else {}
            said = job.task.earlier_verdict
            broken = broken_callers(chosen.candidate, callers, examiner, said) if examiner else []
            self._delivered = found, [*broken, *job.doubts_of(chosen.code)]
        found, doubts = self._delivered
        return conclusion.result_of(state, chosen, found, reason, kept, doubts, examiner)

    def freeze(self, result: Result) -> None:
        self.tools.runner.freeze(self.job.sources)

    def resumed(self, result: Result) -> Subject:
        return CodeSubject(self.tools, self.job, result)

    def answered(self, result: Result, expected: str) -> Subject:
        examples = examples_from(result.question, expected, self.job.context.names)
        asking = [part.name for part in result.parts if part.question == result.question]
        target = next((t for t in self.job.targets if [t.qualname] == asking[:1]), None)
        *set_up, last = examples
        if has_data(self.job, last.source):
            examples = (*set_up, on_your_data(last))
        return self._with_examples(examples, target, result)

    def corrected(self, result: Result, text: str) -> Subject:
        """Words change the task, so that the candidates at hand answer another one."""
        template = self.job.template
        called = [target.name for target in template.targets]
        if examples := examples_in(text, called, self.job.context.names):
            return self._with_examples(examples, None, result)
        job = replace(self.job.with_words(text), disliked=result.code or "")
        chosen = next((each for each in result.attempts if each.chosen), None)
        delivered = candidate_of(chosen, job.template) if chosen else None
        if given := complaints(self.job, job, delivered, self.tools):
            call = given[0].source
            raise InputError(f"Say only what `{call}` should give: type `{call} ->` and the value.")
        if template.has_several and delivered and not job.original:
            job = replace(job, correction=None if delivered.empty else (delivered, text))
        return self.following(job, None)

    def following(self, job: Job, earlier: Result | None) -> Subject:
        settings = replace(job.settings, contract=False)
        return CodeSubject(self.tools, replace(job, settings=settings), earlier)

    def _with_examples(
        self, examples: Sequence[Example], target: Target | None, earlier: Result
    ) -> Subject:
        template = self.job.template
        called = filter(None, (template.called_in(each.source) for each in reversed(examples)))
        key, typed = (target or next(called, template.first)).key, template.as_typed
        holder = typed.target(key) if key in typed.keys else typed.first
        return self.following(self.job.with_examples(holder, examples), earlier)

    def _sample(self, state: State, move: Sample) -> State:
        what = "Writing the code" if move.count == 1 else f"Writing {move.count} more candidates"
        self.tools.emit(Step("generate", what, state.round))
        job, writer = self.job, self._writer
        temperature = SAMPLING if state.candidates else GREEDY
        if self._reply and not state.candidates:
            return self._take(state, [self._reply], writer.empty, job.template.keys, "sampled")
        if job.original and job.edits:
            replies = writer.ask(state, writer.edit(job.original), move.count, temperature)
            state = self._take(state, replies, job.original, job.template.keys, "repaired")
            return self._drafter.with_new_calls(state, replies)
        if job.original:
            return self._repair(state, state.history[0], move.count, temperature)
        best = ranking.best(state) if state.candidates else None
        if best and move.holes and not best.candidate.empty:
            code = partial(writer.code, drafts=self._shown_drafts(state))
            return self._rewrite(state, best, code, move.count, temperature, "sampled")
        base = best.candidate if best and move.holes else writer.empty
        keys = move.holes or job.template.keys
        # A model that wrote nothing of use for several holes may do better for one.
        if not writer.takes_at_once(keys) or (keys[1:] and best and not best.candidate.fillings):
            return self._hole_by_hole(
                state, best.candidate if best else base, keys, move.count, temperature
            )
        request = writer.code(base, keys, self._shown_drafts(state))
        if move.with_drafts and self.tools.model.at_once and writer.takes_at_once(state.to_draft):
            requests = map(writer.with_notebook, (request, writer.draft(state, state.to_draft)))
            both = self.tools.asker.ask_both(*requests)
            replies, drafted = map(writer.unprefixed, both)
            state = self._drafter.take(state, drafted) if drafted else state
        else:
            replies = writer.ask(state, request, move.count, temperature)
        return self._take(state, replies, base, keys, "sampled")

    def _shown_drafts(self, state: State) -> Sequence[Example]:
        """Candidates that had seen the drafts would agree with them for no good reason."""
        return () if self.job.compares else state.contract.drafts

    def _hole_by_hole(
        self, state: State, base: Candidate, keys: Sequence[str], count: int, temperature: float
    ) -> State:
        """Each hole is written with the others' code in view, and the whole is tried at the end."""
        is_rival = not base.empty
        order = sorted(keys, key=lambda key: not key.endswith("__init__"))
        # Rival methods have to work on the same fields.
        order = [key for key in order if not (is_rival and key.endswith("__init__"))] or order
        drafts, versions = self._shown_drafts(state), [base] * count
        try:
            for key in order:
                request = self._writer.code(base if is_rival else versions[0], [key], drafts)
                for at, reply in enumerate(self._writer.ask(state, request, count, temperature)):
                    versions[at] = self._writer.read(reply, versions[at], [key], state.contract)
                if self.is_stopped(state):
                    break
        except (ModelError, KeyboardInterrupt):
            if not is_rival and versions[0] != base:
                self._trier.added(state, versions[0], "sampled")
            raise
        if is_rival and self.is_stopped(state):
            return state  # They are copies in part, and their votes would count for nothing.
        return self._consider(state, versions, "sampled", independent=is_rival or not base.fillings)

    def _repair(
        self,
        state: State,
        failing: Examined,
        count: int,
        temperature: float,
        doubted: Sequence[Example] = (),
    ) -> State:
        if failing.candidate.fillings and (empty := failing.candidate.empty):
            return self._sample(state, Sample(count, holes=empty))
        diagnosis, failure = self._diagnosis(state, failing)
        request = partial(
            self._writer.repair, diagnosis=self.tools.gates.pick(diagnosis), failure=failure
        )
        return self._rewrite(state, failing, request, count, temperature, "repaired", doubted)

    def _rewrite(
        self,
        state: State,
        failing: Examined,
        request: Callable[[Candidate, Sequence[str]], Request],
        count: int,
        temperature: float,
        made: Made,
        doubted: Sequence[Example] = (),
    ) -> State:
        """Have the holes that a failure went through written anew, until that failure is gone."""
        writer, base, found = self._writer, failing.candidate, failing.findings
        keys = found.blamed or base.template.keys
        for group in [keys] if writer.takes_at_once(keys) else ([key] for key in keys):
            replies = writer.ask(state, request(base, group), count, temperature)
            state = self._take(
                self._drafter.revised(state, doubted, replies), replies, base, group, made
            )
            if self.is_stopped(state) or ranking.best(state).findings.trouble != found.trouble:
                break
        return state

    def _diagnosis(self, state: State, failing: Examined) -> tuple[Told, Failure | None]:
        found = failing.findings
        if found.sound and (crash := state.on_table.get(failing.code)):
            public = "It raises an exception on the real data, which is private."
            return Told(lambda: crash.sentence, lambda: public), "UNEXPECTED_EXCEPTION"
        diagnosis = self.tools.gates.diagnosis(self._trier.examiner, failing.candidate, found)
        faults = (check.fault for check in found.failing[:1] if check.fault)
        if helper := "".join(map(helper_behind, faults)):
            told, said = diagnosis, f"\nIt was raised in this helper:\n{fenced(helper)}"
            diagnosis = Told(lambda: told.private() + said, told.public)
        return diagnosis, None if found.unfilled else found.failure

    def _take(
        self, state: State, replies: Sequence[str], base: Candidate, keys: Sequence[str], made: Made
    ) -> State:
        candidates = (self._writer.read(reply, base, keys, state.contract) for reply in replies)
        is_afresh = made == "sampled" and not base.without(keys).fillings
        return self._consider(state, candidates, made, is_afresh)

    def _consider(
        self, state: State, candidates: Iterable[Candidate], made: Made, independent: bool
    ) -> State:
        self.tools.emit(Step("run", "Running the examples", state.round))
        for number, candidate in enumerate(candidates):
            if number and self.is_stopped(state):
                break
            state = self._trier.consider(state, candidate, made, independent)
        return state
