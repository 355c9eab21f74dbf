"""The one gate for all that goes to a model, and the one for all that is saved.

A remote model is told what a run gave only where a sealed trial, which has none of the user's
data, gives the same. No credential gets past `watching`, so nothing behind it can show one.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.diagnosis import WRONG_ANSWERS, diagnose
from doctest_complete.holes.candidate import Candidate, as_written
from doctest_complete.holes.comments import without_remarks
from doctest_complete.holes.template import Template
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.result import Result
from doctest_complete.source import inert
from doctest_complete.source.credentials import Credentials, without_examples, without_random_words
from doctest_complete.source.examples import YOUR_DATA, recorded_in
from doctest_complete.source.lines import masked
from doctest_complete.values import Example, Fault
from doctest_complete.values.attempts import Check
from doctest_complete.values.told import Sendable, Told
from doctest_complete.values.trials import Outcome, Program, Runner, Trial
from doctest_complete.values.words import words_in

Value = TypeVar("Value")

PRIVATE = "<private>"
#: An example of a set has its value in its source.
_AS_A_SET = " == {"
#: The fields of a result that hold the user's own cell, code, what `outgoing` passed, or images.
_AS_WRITTEN = frozenset(
    {"prompt", "full_output", "completion", "code", "diff", "requests", "figures"}
)
#: The fields of a trial that hold one of our own few words.
_LABELS = frozenset({"halt", "kind"})
#: What Python and the table libraries say of a mistake in the code. Any other word may be data.
_PLAIN_WORDS = words_in(
    """a an and argument arguments attribute be between bounds by callable can cannot columns
    concatenate defined division expected for found got has in index indices instances integers
    is iterable keyword missing module must name named no No None NoneType not of only operand or
    out positional required s slices subscriptable supported the to unexpected unhashable
    unsupported zero DataFrame DataFrameGroupBy Series SeriesGroupBy ndarray numpy pandas polars
    A value being set on copy or Series through chained assignment"""
)


class Gates:
    def __init__(
        self, namespace: Mapping[str, Any] | None, *, withholds: bool, root: str | None = None
    ) -> None:
        #: Whether the model may not see the user's data.
        self.withholds = withholds
        self._credentials = Credentials(namespace, root)
        #: The prompt's examples whose expected output came from a run on the user's data.
        self._private: set[Example] = set()
        #: Those whose input came from one of the user's tables.
        self._excerpts: set[Example] = set()
        #: The source and output of each example that `admit` has decided on.
        self._admitted: set[tuple[str, str]] = set()
        #: Outputs that look random and are no secret, such as a digest.
        self._cleared = ""

    def watching(self, runner: Runner) -> Runner:
        """The runner, with every credential masked in what it reports."""
        return _Masking(runner, self._credentials)

    def pick(self, told: Told) -> Sendable:
        """The version that the model may see."""
        return Sendable(told.public() if self.withholds else told.private())

    def learn(self, code: str) -> None:
        """The credentials that the user's code spells are masked wherever they turn up later."""
        self._credentials.learn(code)

    def outgoing(self, text: str) -> str:
        """A cell may hold earlier results too, whose examples and comments record a run."""
        recorded = set()
        if self.withholds:
            text = without_remarks(text)
            recorded = {e for e in recorded_in(text) if (e.source, e.want) not in self._admitted}
        for example in filter(lambda each: each.want, self._private | recorded):
            text = _without_want(text, example)
        for example in self._excerpts | set(filter(_is_an_excerpt, recorded)):
            rows = example.source.partition(_AS_A_SET)[0].partition(f"  {YOUR_DATA}")[0]
            text = re.sub(_in_a_docstring(rows), PRIVATE, text)
        return without_random_words(self._credentials.mask(text), self._cleared)

    def saved(self, result: Result) -> Result:
        """What the user typed stays in their own cell, and nowhere else."""
        self._credentials.learn(result.prompt)
        typed = "\n".join(f"{check.source}\n{check.want}" for check in result.examples)
        return _masked(result, partial(self._credentials.mask, typed=typed), _AS_WRITTEN)

    def holds_credential(self, prompt: str) -> bool:
        """One that is merely made up for an example does not count."""
        mask, code = self._credentials.mask, without_examples(prompt)
        return mask(code) != code or mask(prompt, typed=prompt) != prompt

    def admit(
        self,
        examiner: Examiner,
        template: Template,
        candidates: Sequence[Candidate],
        earlier: Result | None,
        on_tables: Collection[str],
    ) -> None:
        """Find the examples that record a run on the user's data: observed ones, and answers.

        The holes `on_tables` got their inputs from there too.
        """
        examples = tuple(replace(e, scope=t.key) for t in template.targets for e in t.examples)
        observed = {example for example in examples if example.origin == "observed"}
        doubted = observed | {e for e in examples if earlier and _was_offered(e, earlier)}
        excerpts = {
            e for e in examples if _is_an_excerpt(e, e in observed and e.scope in on_tables)
        }
        self._admitted |= {(example.source, example.want) for example in examples}
        self._excerpts |= excerpts if self.withholds else set()
        contract = Contract(examples, len(examples), own=True)
        for candidate in (each for each in candidates if self.withholds and doubted):
            sealed = examiner.examine(candidate, contract, sealed=True).checks
            doubted -= {e for e, check in zip(examples, sealed, strict=False) if check.passed}
            # Finished code may fail them now, and still show that they need no data.
            if candidate == as_written(template):
                now = examiner.examine(candidate, contract).checks
                checks = zip(examples, sealed, now, strict=False)
                same = {e for e, one, two in checks if one.got == two.got != "" and not one.fault}
                doubted -= same & observed
        self._private |= {each for each in doubted | excerpts if each.want and self.withholds}

    def diagnosis(self, examiner: Examiner, candidate: Candidate, found: Findings) -> Told:
        """How the code fails."""

        def whole() -> str:
            has_random_word = without_random_words(found.diagnosis) != found.diagnosis
            if has_random_word and self._needs_no_data(examiner, candidate, found):
                self._cleared += found.diagnosis
            return found.diagnosis

        def public() -> str:
            is_public = self._needs_no_data(examiner, candidate, found)
            return whole() if is_public else self._without_values(candidate, found)

        return Told(whole, public)

    def output(self, examiner: Examiner, candidate: Candidate, found: Findings) -> Told:
        """What the code gave on the first example that it fails."""
        got = found.failing[0].got
        return Told(
            lambda: got, lambda: got if self._needs_no_data(examiner, candidate, found) else ""
        )

    def _without_values(self, candidate: Candidate, found: Findings) -> str:
        if not found.failing:
            return f"It fails on the user's data ({found.failure}), which is private."
        check = found.failing[0]
        # A check's own `want` may come from the run, as the other side of an assert does.
        wants = {example.source: example.want for example in found.contract.examples}
        if check.source not in wants or any(e.source == check.source for e in self._excerpts):
            return f"It fails ({check.failure}) on an input that is private."
        public = f"{candidate.cell}\n{check.source}"
        is_written = check.want == wants[check.source] and not self._is_private(check)
        want = check.want if is_written else PRIVATE
        fault = public_part(check.fault, candidate.code, public) if check.fault else None
        if fault and check.failure in WRONG_ANSWERS:
            return f"`{check.source}` fails ({check.failure}) on values that are private."
        return diagnose(
            Check(check.source, want, check.origin, False, PRIVATE, check.failure, fault)
        )

    def _needs_no_data(self, examiner: Examiner, candidate: Candidate, found: Findings) -> bool:
        if found.unfilled or not (found.was_run or (found.failure and not found.rejected)):
            return True
        first = found.failing[:1]
        # A sealed trial would only wait as long again.
        if found.failure == "TIMEOUT" or any(map(self._is_private, first)):
            return False
        # A promise quotes the call that broke it, which may spell out rows of the user's table.
        if any(check.form == "promise" for check in first):
            return False
        sealed = examiner.examine(candidate, found.contract, sealed=True)
        if not first:
            return sealed.diagnosis == found.diagnosis
        return any(
            _seen(check) == _seen(first[0])
            and found.diagnosis in (sealed.diagnosis, diagnose(check))
            for check in sealed.failing
        )

    def _is_private(self, check: Check) -> bool:
        return any(example.source == check.source for example in self._private)


class _Masking:
    def __init__(self, runner: Runner, credentials: Credentials) -> None:
        self._runner, self._credentials = runner, credentials
        self.warm, self.freeze, self.close = runner.warm, runner.freeze, runner.close
        self.is_live = runner.is_live

    def run(self, program: Program, examples: tuple[Example, ...], timeout: float) -> Trial:
        credentials, lines = self._credentials, program.source.split("\n")
        new = [line for number, line in enumerate(lines, 1) if number in program.new_lines]
        given = (line for number, line in enumerate(lines, 1) if number not in program.new_lines)
        credentials.learn("\n".join(given))
        stated = "\n".join(f"{example.source}\n{example.want}" for example in examples)
        credentials.learn_files(f"{program.source}\n{stated}")
        typed = "\n".join([stated, *new])
        if program.sealed:  # What is made from a credential in the prompt is private too.
            program = replace(program, source="\n".join(credentials.mask(n, typed) for n in lines))
        trial = self._runner.run(program, examples, timeout)
        code = f"{typed}\n{masked(program.source)}"
        clean = _masked(trial, partial(credentials.mask, typed=typed, code=code), _LABELS)
        return replace(clean, outcomes=tuple(map(_marked, clean.outcomes, trial.outcomes)))


def _marked(clean: Outcome, outcome: Outcome) -> Outcome:
    """One in a traceback's local values alone does not spoil an example."""
    is_same = (clean.got, clean.canonical) == (outcome.got, outcome.canonical)
    return clean if is_same else replace(clean, masked=True)


def _masked(value: Value, mask: Callable[[str], str], spared: frozenset[str]) -> Value:
    """A value with each text inside it masked, but for the fields that are `spared`."""
    mask = cache(mask)

    def cleaned(part: Any) -> Any:
        if isinstance(part, str):
            return mask(part)
        if type(part) is tuple:
            return tuple(map(cleaned, part))
        if is_dataclass(part) and not isinstance(part, type):
            names = (field.name for field in fields(part) if field.name not in spared)
            return replace(part, **{name: cleaned(getattr(part, name)) for name in names})
        return part

    clean: Value = cleaned(value)
    return clean


def _is_an_excerpt(example: Example, is_on_a_table: bool = False) -> bool:
    has_rows = is_on_a_table or YOUR_DATA in example.source
    return has_rows and not example.source.startswith("import ")


def _was_offered(example: Example, earlier: Result) -> bool:
    question = earlier.question
    if question is None or question.call not in example.source:
        return False
    return _AS_A_SET in example.source or any(example.want == o.output for o in question.options)


def _seen(check: Check) -> tuple[object, ...]:
    fault = check.fault
    raised = fault and (fault.error_type, fault.error_message, fault.local_values)
    return check.source, check.got, raised


def public_part(fault: Fault, code: str, public: str) -> Fault:
    """What of a fault is spelt in words that the model has already, and its line of `code`.

    >>> public_part(Fault("KeyError", "'price'"), "", "row['price']").error_message
    "'price'"
    >>> public_part(Fault("KeyError", "'Ann'"), "", "row[name]").error_message
    '<private>'
    """
    known = {*words_in(public), *_PLAIN_WORDS, *vars(builtins)}
    words = words_in(fault.error_message)
    is_plain = words and known.issuperset(words) and not fault.deliberate
    return Fault(
        fault.error_type if fault.error_type in {*known, *_library_errors()} else "an exception",
        fault.error_message if is_plain else PRIVATE,
        failing_line_code=fault.failing_line_code if fault.failing_line_code in code else "",
    )


def _library_errors(base: type[Exception] = Exception) -> Iterator[str]:
    for kind in base.__subclasses__():
        if inert.is_library(inert.home(kind)):
            yield inert.class_name(kind)
            yield from _library_errors(kind)


def _without_want(text: str, example: Example) -> str:
    r"""
    >>> _without_want("  >>> f(a)  # observed\n  x\n  y\n", Example("f(a)", "x\ny"))
    '  >>> f(a)  # observed\n  <private>\n'
    """
    if _AS_A_SET in example.source:
        call = re.escape(example.source.partition(_AS_A_SET)[0])
        return re.sub(rf"({call} == )\{{.*\}}", rf"\1{PRIVATE}", text)
    call = re.escape(example.source.rpartition("\n")[2].partition("#")[0].strip())
    return re.sub(rf"({call}.*\n[ \t]*)\\*{_in_a_docstring(example.want)}", rf"\1{PRIVATE}", text)


def _in_a_docstring(text: str) -> str:
    """A pattern for it, indented, and with its backslashes and quotes escaped."""
    rows = (r"\\*".join(map(re.escape, row.strip())) for row in text.split("\n"))
    return r"\n[ \t]*(?:\.\.\.[ \t]*)?".join(rows)
