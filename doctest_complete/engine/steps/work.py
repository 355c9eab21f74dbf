"""The work on one step: write, try, repair and compare, and what the user can say to it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from doctest_complete.engine.asking import GREEDY, SAMPLING
from doctest_complete.engine.conclusion import blank, needs_input, unwritten
from doctest_complete.engine.steps import conclusion, function
from doctest_complete.engine.steps.conclusion import Candidates
from doctest_complete.engine.steps.trials import Seen, Standing, Trials
from doctest_complete.engine.tools import Tools
from doctest_complete.judge.result import Result
from doctest_complete.prompts.step import CAUSE, Prompts
from doctest_complete.source.bindings import bound_names
from doctest_complete.tables import history, showing, statements
from doctest_complete.tables.deciding import AS_FUNCTION, Wish, named
from doctest_complete.tables.observer import CONVERSIONS
from doctest_complete.tables.scene import Scene, scene_of
from doctest_complete.values import Example
from doctest_complete.values.attempts import Attempt, Made, Option, Question, StopReason
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.events import Step, Tried
from doctest_complete.values.model import Request
from doctest_complete.values.words import listed

#: The candidates that are written at once, to compare with the first or to get past a failure.
BATCH = 3
#: A doubt may be about just what was asked for, so it gets no more rounds than this.
DOUBT_ROUNDS = 2
VALUES_WITHHELD = (
    "The model saw the columns' names and types, and none of their values, which would have "
    "helped here. --send-values shows it a few."
)


def work_on(wish: Wish, tools: Tools) -> StepWork:
    names = tools.namespace or {}
    folder = Path(tools.settings.root or ".")
    scene = scene_of(wish, names, not tools.gates.withholds, folder)
    work = StepWork(tools, wish, scene, Trials(wish, scene, tools))
    if asked := AS_FUNCTION.fullmatch(wish.words):
        code = statements.read(history.last_step(names).code, Wish(""), Scene())
        return replace(work, given=code, function_name=asked["name"] or "")
    return work


@dataclass
class StepWork:
    tools: Tools
    wish: Wish
    scene: Scene
    trials: Trials
    #: Code that a correction is about.
    earlier: str = ""
    #: Code at hand, so that nothing is left to write.
    given: str = ""
    #: Set where the given code is to become a function; empty for a name from the words.
    function_name: str | None = None
    #: Whether the user picked the given code by its outcome.
    is_chosen: bool = False

    def __post_init__(self) -> None:
        self._attempts: list[Attempt] = []
        self._found = Candidates(self._attempts, self.trials)
        self._round = 0
        self._kept: str | None = None
        self._warnings = list(conclusion.advice_on_model(self.tools.model.name))
        #: Why the user's own lines could not be run on the copy.
        self._held_back = ""

    def results(self) -> Iterator[Result]:
        try:
            if early := self._which_table() or self._read_lead():
                yield early
            elif self.given:
                yield self._as_given()
            else:
                yield from self._rounds()
        except KeyboardInterrupt:
            yield self._result("interrupted")
        finally:
            self.trials.close()

    def keep(self, result: Result) -> None:
        self._kept = result.code
        if result.status != "NEEDS_INPUT":
            self.trials.freeze(result.code or "")

    def accept(self, result: Result) -> StepWork:
        return self._next(self.wish, given=result.better.code if result.better else "")

    def answer(self, result: Result, expected: str) -> StepWork:
        options = [option.output for option in result.question.options] if result.question else []
        if not options:
            raise InputError("This result asks no question. Say in words what is to change.")
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        choice = expected.strip() if expected.strip() in options else numbered.get(expected.strip())
        if choice is None:
            raise InputError(f"Answer with an option, or its number from 1 to {len(options)}.")
        if result.status == "NEEDS_INPUT":
            return work_on(self.wish.corrected(f"use {choice}"), self.tools)
        return replace(self._next(self.wish, given=choice), is_chosen=True)

    def correct(self, result: Result, text: str) -> StepWork:
        if result.status == "NEEDS_INPUT":
            return work_on(self.wish.corrected(text), self.tools)
        if asked := AS_FUNCTION.fullmatch(text.strip()):
            if result.status != "SUCCESS" or not result.code or result.examples:
                raise InputError("Only statements that run can be made a function.")
            return self._next(self.wish, result.code, function_name=asked["name"] or "")
        if others := set(named(text, self.scene.data)) - set(self.scene.subjects):
            raise InputError(
                f"`{min(others)}` is no part of this step. Name it in the prompt, and run that."
            )
        return self._next(self.wish.corrected(text), earlier=result.code or "")

    def _next(
        self, wish: Wish, given: str = "", earlier: str = "", function_name: str | None = None
    ) -> StepWork:
        if wish != self.wish:
            self.trials.heed(wish)
        return StepWork(self.tools, wish, self.scene, self.trials, earlier, given, function_name)

    def _rounds(self) -> Iterator[Result]:
        settings = self.tools.settings
        self.trials.warm()
        if self.wish.broken and not self.earlier:
            self._add([self.wish.broken], "given")
        reason = self._search()
        is_written = self._best() != self.wish.broken
        if reason == "passed" and settings.strategy == "search" and is_written:
            if settings.isolation != "kernel":  # There, a trial must not overlap the user's work.
                yield self._result(None)
            reason = self._compare()
        self.tools.emit(Step("deliver"))
        yield self._result(reason)

    def _search(self) -> StopReason:
        """Write and repair until a candidate is sound, or no more can be done."""
        repaired: set[str] = set()
        while not (reason := self._reason_to_stop()):
            ranked = self._found.ranked()
            flaws = {code: conclusion.diagnosis(self._found.seen(code)) for code in ranked}
            new = [
                c for c in ranked if flaws[c] not in repaired and not self._found.seen(c).refusal
            ]
            # Each flaw gets one repair. Then, or after two, the first idea may be the wrong one.
            if new and self._round % 3:
                repaired.add(flaws[new[0]])
                self._write(self._repair(new[0]), "repaired", BATCH if self._round > 2 else 1)
            else:
                self._write(self._opening(), "sampled", BATCH if self._round else 1)
            if self._round > 3 and len(ranked) == len(self._found.ranked()):
                return self._reason_to_stop() or "cycle"
        return reason

    def _opening(self) -> Request:
        is_fix = self.wish.broken and not self.earlier
        return self._repair(self.wish.broken) if is_fix else self._prompts.code()

    def _reason_to_stop(self) -> StopReason | None:
        best, settings = self._best(), self.tools.settings
        if best is not None:
            standing = self._found.seen(best).standing
            is_tired = standing is Standing.DOUBTFUL and self._round >= DOUBT_ROUNDS
            if standing is Standing.SOUND or is_tired:
                return "passed"
            if standing is Standing.UNTRIED:
                return "untestable"
        if self._round >= settings.max_iterations:
            return "budget"
        return self.tools.budget.reason_to_stop(patient=not self._round)

    def _compare(self) -> StopReason:
        try:
            if not self.tools.budget.reason_to_stop():
                first = self._best() or ""
                self._write(self._opening(), "sampled", BATCH)
                self.trials.brief(first)
                self._settle()
        except ModelError as error:
            self._warnings.append(f"The comparison was cut short. {error}")
        return "interrupted" if self.tools.budget.interrupted else "passed"

    @property
    def _prompts(self) -> Prompts:
        tools = self.tools
        return Prompts(
            self.wish, self.scene, tools.settings.hint, tools.model.continues, self.earlier
        )

    def _repair(self, code: str) -> Request:
        public = self._prompts.code().user if self.tools.gates.withholds else None
        flaw = conclusion.for_the_model(code, self._found.seen(code), public)
        if not self.tools.model.continues:
            return self._prompts.repair(*flaw)
        causes = self.tools.asker.ask(self._prompts.repair(*flaw), patient=not self._round)
        return self._prompts.repair(*flaw, "".join(causes) or CAUSE)

    def _write(self, request: Request, made: Made, samples: int) -> None:
        self._round += 1
        self.tools.emit(Step("generate", round=self._round))
        temperature = GREEDY if samples == 1 else SAMPLING
        replies = self.tools.asker.ask(request, samples, temperature, patient=self._round == 1)
        prose = request.prefill.rpartition("```")[0]
        texts = (reply.removeprefix(prose) for reply in replies)
        self._add([statements.read(text, self.wish, self.scene) for text in texts], made)

    def _add(self, codes: list[str], made: Made) -> None:
        """One alone is run on the whole. Of several, only the best is."""
        for code in codes:
            self.tools.emit(Step("run", round=self._round))
            if self.tools.settings.strategy != "oneshot":
                (self.trials.brief if codes[1:] else self.trials.whole)(code)
            self._attempts.append(Attempt(self._round, code, made))
            self.tools.emit(Tried(conclusion.judged(self._attempts[-1], self._found.seen(code))))
        if self.tools.settings.strategy != "oneshot":
            self._settle()
            self._loosen(codes)

    def _loosen(self, codes: list[str]) -> None:
        """A conversion that spoils values may be sound without one of its options."""
        for code in codes:
            for looser in statements.with_one_option_less(code, CONVERSIONS):
                is_best = self._found.seen(self._best() or "").standing is Standing.DESTROYS
                if is_best and self.trials.brief(looser).standing is Standing.SOUND:
                    self._add([looser], "fixed")

    def _settle(self) -> None:
        """Run the best on the whole, until one stays the best."""
        while (best := self._best()) is not None and not self.trials.has_run_whole(best):
            self.trials.whole(best)

    def _best(self) -> str | None:
        return next(iter(self._found.ranked()), None)

    def _as_given(self) -> Result:
        if self.function_name is None:
            self._add([self.given], "given")
            result = self._result("passed")
            return conclusion.confirmed(result) if self.is_chosen else result
        made = function.made(self.given, self.function_name, self.wish, self.scene, self.trials)
        self._add([made.code], "fixed")
        self._warnings = [*made.warnings]
        passing = len(made.examples)
        result = replace(self._result("passed"), examples=made.examples, diff="")
        return replace(result, doctests_passing=passing, doctests_total=passing)

    def _blank(self, reason: StopReason | None) -> Result:
        return replace(
            blank(self.wish.prompt),
            task_type="STEP",
            stop_reason=reason,
            comparing=reason is None,
            iterations_used=self._round,
            warnings=tuple(self._warnings),
        )

    def _result(self, reason: StopReason | None) -> Result:
        ranked = self._found.ranked()
        tried = [code for code in ranked if self.trials.has_run_whole(code)]
        code = self._kept or next(iter(tried or ranked), None)
        if code is None:
            return unwritten(self._blank(reason), reason)
        result = conclusion.delivered(self._blank(reason), self.wish, self.scene, self._found, code)
        if self.tools.gates.withholds and conclusion.wanted_values(self._found):
            result = replace(result, warnings=(*result.warnings, VALUES_WITHHELD))
        if self._held_back and result.status == "SUCCESS":
            words = f"Read it before you run it. {self._held_back}"
            result = replace(result, status="UNVERIFIED", evidence="none", needs_kernel=True)
            return replace(result, verdict=words, summary=words)
        return result if reason is None else conclusion.compared(result, self._found, code)

    def _which_table(self) -> Result | None:
        choices, names = self.scene.choices, self.tools.namespace or {}
        if not choices:
            return None
        why = f"{listed([f'`{name}`' for name in choices])} fit these words equally."
        result = needs_input(self._blank("question"), why, "Which table do you mean?")
        previews = (showing.preview(showing.head(names[name]), "") for name in choices[:4])
        options = tuple(
            Option(name, 0, shown) for name, shown in zip(choices, previews, strict=False)
        )
        return replace(result, question=Question("Which table do you mean?", options=options))

    def _read_lead(self) -> Result | None:
        """Run the user's own lines, and describe what they make. A result says that they fail."""
        if not self.wish.lead or self.tools.settings.strategy == "oneshot":
            return None
        fault, is_stopped = self.trials.lead_fault()
        if fault and not is_stopped:
            words = f"Your own lines fail. {conclusion.diagnosis(Seen(fault=fault))}"
            words += " Correct them, or run them under `%%complete --repair`."
            return replace(self._blank("untestable"), verdict=words, summary=words)
        if fault:
            self._held_back = f"Your own lines could not all be tried: {fault.error_message}."
        made = sorted(bound_names(statements.tree_in(self.wish.lead)) - set(self.scene.subjects))
        if made:
            arguments = f"globals(), {made}, {self.wish.words!r}, {not self.tools.gates.withholds}"
            start = "from doctest_complete.tables.scene import described as _described"
            (told,) = self.trials.outcomes(
                start, (Example(f"_described({arguments})", form="report"),)
            )
            text = "\n\n".join(filter(None, [self.scene.description, told.got * told.passed]))
            self.scene = replace(
                self.scene, description=text, subjects=(*self.scene.subjects, *made)
            )
        return None
