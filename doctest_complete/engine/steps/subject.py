"""The work on one step: how it is asked for, tried and concluded, and what the user can say."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from doctest_complete.claims.contract import Contract
from doctest_complete.engine.asking import GREEDY, SAMPLING
from doctest_complete.engine.conclusion import blank, unwritten
from doctest_complete.engine.job import Job
from doctest_complete.engine.moves import Move, Repair, Sample, opens_round
from doctest_complete.engine.state import Examined, State
from doctest_complete.engine.steps import conclusion, function, standing
from doctest_complete.engine.steps.standing import Standing
from doctest_complete.engine.steps.trials import Trials, raises
from doctest_complete.engine.subject import Subject
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.candidate import Filling, fill
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.holes.comments import without_remarks
from doctest_complete.holes.target import STEP
from doctest_complete.holes.template import step_template
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reasons import Why
from doctest_complete.judge.reporting import judged
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support
from doctest_complete.prompts.step import CAUSE, StepPrompts
from doctest_complete.source.bindings import bound_names
from doctest_complete.tables import history, statements
from doctest_complete.tables.deciding import AS_FUNCTION, Wish
from doctest_complete.tables.idioms import respellings
from doctest_complete.tables.losses import PANDAS_CONVERSIONS
from doctest_complete.tables.privacy import has_stand_in, unmasked
from doctest_complete.tables.scene import Scene, described, scene_of
from doctest_complete.tables.transcript import EMBEDDED
from doctest_complete.values import Task
from doctest_complete.values.attempts import Attempt, Check, Made, Option, StopReason
from doctest_complete.values.errors import InputError
from doctest_complete.values.events import Step
from doctest_complete.values.model import Request
from doctest_complete.values.preview import Preview
from doctest_complete.values.told import Sendable, Told
from doctest_complete.values.trials import Trial, report

VALUES_WITHHELD = (
    "The model saw the columns' names and types, and none of their values, which may matter "
    "here. --send-values shows it a few."
)
WRITES_PANDAS = (
    "The embedded model that we measured writes pandas for polars tables, and gets few such steps "
    "right. Say which polars method to use, or choose a remote --model."
)
LEFT_OUT = "The model's `{}` would replace your data, and is left out."
NO_DOCTEST = "`{0}` was written anew, without its doctest. Ask: write doctests for {0}."
LATER_BLOCK = "Only the model's first block of code is taken. A later one has `{}`."


@dataclass(frozen=True)
class Said:
    """What the user said to an earlier result."""

    #: Code that a correction is about.
    earlier: str = ""
    #: Code at hand, so that nothing is left to write.
    given: str = ""
    #: Set where the given code is to become a function; empty for a name from the words.
    function_name: str | None = None
    #: The options that the given code was picked over, by its outcome.
    rivals: tuple[str, ...] = ()
    #: Whether the user picked the given code's outcome, with any values that it loses.
    is_chosen: bool = False
    #: That outcome, as they saw it.
    seen: Preview | None = None


def step_for(wish: Wish, tools: Tools, replaces: str = "") -> StepSubject:
    names, folder, said = tools.namespace or {}, Path(tools.settings.root or "."), Said()
    reader = tools.model.name if tools.model.remote else EMBEDDED
    scene = scene_of(wish, names, tools.gates.pick, folder, tools.model.window, reader)
    if asked := AS_FUNCTION.fullmatch(wish.words):
        kinds = Scene(modules=scene.modules, indexes=scene.indexes)
        code = statements.read(history.last_step(names).code, Wish(""), kinds).code
        said = Said(given=code, function_name=asked["name"] or "")
    return StepSubject(tools, wish, statements.with_parts_of(replaces, scene), said)


class StepSubject(Subject):
    def __init__(self, tools: Tools, wish: Wish, scene: Scene, said: Said) -> None:
        template = step_template(wish.prompt, wish.lead, "")
        is_fix = wish.broken and not said.earlier
        correction = (fill(template, {STEP: Filling(wish.broken)}), "") if is_fix else None
        super().__init__(
            tools, Job(Task(wish.prompt), tools.settings, template, correction=correction)
        )
        self._wish, self._scene, self._said = wish, scene, said
        self._trials = Trials(wish, scene, tools)
        self._examples: tuple[Check, ...] = ()
        #: The reply that `opening` got, until it is taken; or why there is to be none.
        self._first: list[str] = []
        self._early: Result | None = None
        #: Whether the last replies used a private value.
        self._has_hidden = False
        #: How each candidate was read from its reply, by its code.
        self._readings: dict[str, statements.StepReply] = {}

    def opening(self) -> str:
        """Ask for the next cell. The reply, if it turns out to be only a function."""
        self._trials.warm()
        self._early = self._read_lead()
        if self._early or self._wish.broken or self._said.function_name is not None:
            return ""
        self.tools.emit(Step("generate", round=1))
        self._first = self._ask(self._prompts.code(), 1, patient=True)
        reply = "".join(self._first)
        if statements.is_words(reply):
            said = Findings(Contract(), (), obstacle=Why.WORDS.of(reply.strip()))
            self._early = judged(self._blank(self.unread(), "untestable"), said, Support())
        data = {*self._scene.data, *bound_names(tree_in(self._wish.lead))}
        # Only a step's requests hide again what was put back in place of a stand-in.
        is_free = self.tools.settings.task != "step" and not self._has_hidden
        return reply if is_free and statements.only_defines(reply, data) else ""

    def prepared(self, state: State) -> tuple[State, Result | None]:
        state = replace(state, warnings=conclusion.advice_on_model(self.tools.model.name))
        if self._early:
            return state, self._early
        given, name = self._said.given, self._said.function_name
        self._trials.begin_with(" ".join([given, self._said.earlier, *self._first]))
        if name is not None:
            cell, self._examples, warnings = function.made(
                given, name, self._said.rivals, self._wish, self._scene, self._trials
            )
            state = replace(state, answered=True, warnings=warnings)
            return self._take(state, [cell], "fixed"), None
        if given:
            return self._take(replace(state, answered=True), [given], "given"), None
        return self._take(state, [self._wish.broken] if self.job.original else [], "given"), None

    def make(self, state: State, move: Move) -> State:
        assert isinstance(move, Sample | Repair)
        self.tools.emit(Step("generate", round=state.round))
        failing = state.history[0] if self.job.original else None
        failing = state.candidate(move.code) if isinstance(move, Repair) else failing
        texts, self._first = self._first, []
        if not texts:
            request = self._repair(state, failing) if failing else self._prompts.code()
            texts = self._ask(request, move.count, patient=state.awaits_code)
        line = conclusion.failing_line(state.history[0]) if self.job.original else ""
        readings = [statements.read(text, self._wish, self._scene, line) for text in texts]
        self._readings = {each.code: each for each in readings} | self._readings
        codes = [each.code for each in readings]
        if not opens_round(move):  # Rivals are compared on equal terms.
            self._trials.brief(standing.ranked(state)[0].code)
        return self._take(state, codes, "repaired" if isinstance(move, Repair) else "sampled")

    def _ask(self, request: Request, count: int, *, patient: bool) -> list[str]:
        temperature = GREEDY if count == 1 else SAMPLING
        replies = self.tools.asker.ask(request, count, temperature, patient=patient)
        self._has_hidden = any(map(has_stand_in, replies))
        marked = map(statements.marked_if_cut, replies)
        start = request.prefill.rpartition("```")[0]
        texts = (self._scene.disguise.off(text.removeprefix(start)) for text in marked)
        own = without_remarks(f"{self._wish.lead}\n{self._wish.broken}")
        self.tools.gates.learn(own)
        sent = self.tools.gates.outgoing(own)
        return [unmasked(text, own, sent) for text in texts]

    def presentable(self, state: State) -> str | None:
        # In the kernel, a trial must not overlap the user's work.
        if not state.candidates or self.job.settings.isolation == "kernel":
            return None
        best = standing.ranked(state)[0]
        return best.code if standing.is_good_enough(state, best) else None

    def conclude(
        self, state: State, reason: StopReason | None, kept: Result | None, *, may_run: bool = True
    ) -> Result:
        base, ranked = self._blank(state, reason), standing.ranked(state)
        tried = [each for each in ranked if self._trials.has_run_whole(each.code)] or ranked
        if not tried:
            return unwritten(base, reason)
        chosen = state.candidate(kept.code) if kept and kept.code else tried[0]
        is_chosen, is_other = self._said.is_chosen, self._is_other_than_seen(chosen)
        doubts = replace(self.job, disliked=self._said.earlier).doubts_of(chosen.code)
        support = Support(
            is_chosen=is_chosen and not is_other,
            may_lose=is_chosen or self._said.function_name is not None,
            doubts=(Why.OTHER_OUTCOME.of(),) if is_other else doubts,
            is_last_round=state.round >= self.job.most_rounds,
            is_on_an_excerpt=bool(self._trials.large),
        )
        result = conclusion.delivered(base, self._wish, state, chosen, support)
        # A later click needs the code that was fixed, and the code that was passed over.
        tried_before = [self._wish.broken, *self._said.rivals]
        earlier = (Attempt(0, c, "given") for c in tried_before if c and c != state.history[0].code)
        result = replace(result, attempts=(*earlier, *result.attempts))
        reading = self._readings.get(chosen.code, statements.StepReply(chosen.code))
        if reading.left_out:
            result = replace(result, warnings=(*result.warnings, LEFT_OUT.format(reading.left_out)))
        if name := self._without_its_doctest(chosen.code):
            result = replace(result, warnings=(*result.warnings, NO_DOCTEST.format(name)))
        if reading.later:
            result = replace(result, warnings=(*result.warnings, LATER_BLOCK.format(reading.later)))
        if self.tools.gates.withholds and conclusion.wanted_values(state):
            result = replace(result, warnings=(*result.warnings, VALUES_WITHHELD))
        is_on_polars = " is a polars " in self._scene.notebook and not self.tools.model.remote
        if is_on_polars and standing.of(chosen.findings) is Standing.RAISES:
            result = replace(result, warnings=(*result.warnings, WRITES_PANDAS))
        if self._said.function_name is not None:
            passing = len(self._examples)
            result = replace(result, examples=self._examples, diff="")
            return replace(result, doctests_passing=passing, doctests_total=passing)
        if reason is None or is_chosen or result.status == "UNVERIFIED":
            return result
        result = conclusion.compared(result, state, chosen, self._trials.large)
        # In the kernel, a trial of the option would itself replace the data.
        is_safe = self.job.runs and self.job.settings.isolation != "kernel"
        may_try = is_safe and may_run
        if reading.whole and may_try and (seen := self._trials.brief(reading.whole).report):
            return conclusion.with_offer(result, Option(reading.whole, 0, seen.preview))
        return result

    def _without_its_doctest(self, code: str) -> str:
        """A function of the replaced cell that the code defines anew, if any."""
        if "# observed" in code:
            return ""
        had_one = {name for name, text in self._scene.supplies.items() if "# observed" in text}
        return min(had_one & bound_names(tree_in(code)), default="")

    def _is_other_than_seen(self, chosen: Examined) -> bool:
        """The data may have changed since. Of a large table, the user saw only an excerpt."""
        seen, now = self._said.seen, chosen.findings.report
        if not (seen and seen.text and now) or self._trials.large:
            return False
        return seen.text != now.preview.text

    def freeze(self, result: Result) -> None:
        self._trials.freeze(result.code or "")

    def close(self) -> None:
        self._trials.close()

    def resumed(self, result: Result) -> Subject:
        return self._following(self._wish, Said(given=result.better.code if result.better else ""))

    def answered(self, result: Result, expected: str) -> Subject:
        offered = result.question.options if result.question else ()
        options = [option.output for option in offered]
        if not options:
            raise InputError("This result asks no question. Say in words what is to change.")
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        choice = expected.strip() if expected.strip() in options else numbered.get(expected.strip())
        if choice is None:
            raise InputError(f"Answer with an option, or its number from 1 to {len(options)}.")
        if result.status == "NEEDS_INPUT":  # An earlier release asked which table was meant.
            return self._following(self._wish.corrected(f"use {choice}"), Said())
        rivals = tuple(option for option in options if option != choice)
        seen = offered[options.index(choice)].preview
        said = Said(given=choice, rivals=rivals, is_chosen=True, seen=seen)
        return self._following(self._wish, said)

    def corrected(self, result: Result, text: str) -> Subject:
        # A cell that the user has edited has no attempts.
        code = result.code or result.completion or ""
        if asked := AS_FUNCTION.fullmatch(text.strip()):
            if result.status != "SUCCESS" or not code or result.examples:
                raise InputError("Only statements that run can be made a function.")
            if without_magics(code) != code:
                raise InputError("A function cannot hold a % or ! line. Take that out first.")
            options = result.question.options[1:] if result.question else ()
            passed_over = (a.code for a in result.attempts if a.made == "given" and not a.chosen)
            rivals = (*passed_over, *(option.output for option in options))
            said = Said(given=code, function_name=asked["name"] or "", rivals=rivals)
            return self._following(self._wish, said)
        earlier = (result.code or "") if self.tools.gates.withholds else code
        said = Said(earlier=statements.without_observed(earlier))
        self._scene = statements.with_parts_of(result.full_output, self._scene)
        return self._following(self._wish.corrected(text), said)

    def _following(self, wish: Wish, said: Said) -> StepSubject:
        following = StepSubject(self.tools, wish, self._scene, said)
        following._early = following._read_lead()
        return following

    @property
    def _prompts(self) -> StepPrompts:
        hint, continues = self.tools.settings.hint, self.tools.model.continues
        return StepPrompts(
            self._wish, self._scene, hint, continues, self.tools.gates.pick, self._said.earlier
        )

    def _repair(self, state: State, failing: Examined) -> Request:
        def public() -> str:
            return self._prompts.repair(failing.code, Sendable("")).user

        code = failing.code if self.tools.gates.withholds else conclusion.unsilenced(failing)
        flaw = code, self.tools.gates.pick(conclusion.flaw_of(failing, public))
        if not self.tools.model.continues:
            return self._prompts.repair(*flaw)
        causes = self.tools.asker.ask(self._prompts.repair(*flaw), patient=state.awaits_code)
        return self._prompts.repair(*flaw, "".join(causes) or CAUSE)

    def _take(self, state: State, codes: Sequence[str], made: Made) -> State:
        """One alone is run on the whole. Of several, only the best is."""
        trials = self._trials
        for code in codes:
            self.tools.emit(Step("run", round=state.round))
            found = Findings(Contract(), (), obstacle=Why.ONESHOT.of())
            if self.job.runs:
                code, found = self._legibly(code, trials.brief if codes[1:] else trials.whole)
            candidate = fill(self.job.template, {STEP: Filling(code)})
            state = self.with_candidate(state, Examined(candidate, state.round, made, found))
        if not (codes and self.job.runs):
            return state
        while not trials.has_run_whole(
            best := standing.ranked(state := self._updated(state))[0].code
        ):
            trials.whole(best)
        # What the user picked vouches for no other code.
        return state if state.answered else self._mended(state, state.history[-len(codes) :])

    def _legibly(self, code: str, run: Callable[[str], Findings]) -> tuple[str, Findings]:
        """The code and how it does, with the ending that its outcome needs."""
        found = run(code)
        if self._wish.broken or found.was_live or not (found.report and found.report.ending):
            return code, found
        matplotlib = sys.modules.get("matplotlib")
        if found.report.ending == "{};" and not (matplotlib and matplotlib.is_interactive()):
            return code, found  # Then a figure is shown only as the cell's value.
        ended = statements.with_ending(code, found.report.ending)
        self._readings.setdefault(ended, self._readings.get(code, statements.StepReply(code)))
        return ended, run(ended)

    def _mended(self, state: State, new: Sequence[Examined]) -> State:
        """With the fixes that need no model: all its imports, today's spelling, one option less."""
        brief = self._trials.brief
        for each in new:
            if standing.of(each.findings) is Standing.RAISES:
                reading = self._readings.get(each.code)
                others = chain([reading.with_imports] if reading else [], respellings(each.code))
                running = (code for code in others if code and brief(code).report)
                state = self._take_fixed(state, each.code, list(islice(running, 1)))
            for looser in statements.with_one_option_less(each.code, PANDAS_CONVERSIONS):
                spoils = standing.of(standing.ranked(state)[0].findings) is Standing.DESTROYS
                if spoils and standing.of(brief(looser)) is Standing.SOUND:
                    state = self._take_fixed(state, each.code, [looser])
        return state

    def _take_fixed(self, state: State, old: str, codes: Sequence[str]) -> State:
        """What was left out of the `old` code is missing from these too."""
        reading = replace(self._readings.get(old, statements.StepReply(old)), whole="")
        self._readings = dict.fromkeys(codes, reading) | self._readings
        return self._take(state, codes, "fixed")

    def _updated(self, state: State) -> State:
        return replace(state, history=tuple(map(self._trials.updated, state.history)))

    def _blank(self, state: State, reason: StopReason | None) -> Result:
        return replace(
            blank(self._wish.prompt),
            task_type="STEP",
            stop_reason=reason,
            comparing=reason is None,
            iterations_used=state.round,
            warnings=state.warnings,
        )

    def _read_lead(self) -> Result | None:
        """Run the user's own lines, and describe what they make. A result says that they fail."""
        wish, scene = self._wish, self._scene
        if not (wish.lead and self.job.runs):
            return None
        made = sorted(bound_names(tree_in(wish.lead)))
        trials: list[Trial] = []

        def description(with_values: bool) -> str:
            told = report(described, without_magics(wish.lead), made, wish.words, with_values)
            trials.append(self._trials.run("", (told,)))
            return trials[0].outcomes[0].value or ""

        added = self.tools.gates.pick(Told.by(description))
        for outcome in (each.outcome for each in trials[0].stumbles[:1]):
            assert outcome.fault is not None
            if not (outcome.halt or outcome.doubt):
                words = f"Your own lines fail. {raises(outcome.fault)}"
                words += " Correct them, or run them under `%%complete --repair`."
                return replace(
                    self._blank(self.unread(), "untestable"), verdict=words, summary=words
                )
            self._trials.held_back = Why.LEAD_BLOCKED.of(outcome.fault.error_message)
        now = Sendable("\n".join(dict.fromkeys(f"{scene.now}\n{added}".strip().split("\n"))))
        self._scene = replace(scene, now=now, variables=scene.variables.union(made))
        return None
