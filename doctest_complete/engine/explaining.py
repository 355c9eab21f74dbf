"""``--explain``: why a function fails, and the line to look at. The fix is never shown or kept."""

from __future__ import annotations

import ast
import difflib
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from asttokens import ASTText

from doctest_complete.claims.judging.diagnosis import diagnose
from doctest_complete.claims.judging.spelling import lacks_quotes
from doctest_complete.engine import loop
from doctest_complete.engine.conclusion import blank
from doctest_complete.engine.job import locate, prepare
from doctest_complete.engine.play import CodeSubject
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.reach import qualname_of
from doctest_complete.holes.revisable import revisable
from doctest_complete.holes.template import is_written
from doctest_complete.judge.audit.mutants import evenly, mutants
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.reporting import judged
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support
from doctest_complete.prompts.reply import candidate_of
from doctest_complete.runner.plan import OWN_STATEMENTS
from doctest_complete.runner.tracing import traced
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.syntax import Function, as_module, compile_error, definitions
from doctest_complete.values import Task
from doctest_complete.values.attempts import Check, Explanation
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.events import Progress, Step
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, call

MOST_CHANGES = 80
#: A change may leave a loop endless. Where it is so already, most changes do.
CHANGE_SECONDS, HANGING_SECONDS = 1.0, 0.2
NO_SOLUTIONS = (
    "With --explain no code is written. Write the function yourself, with an example or an "
    "assert, and run it here for a hint."
)


class Explaining:
    def __init__(self, task: Task, settings: Settings, tools: Tools, *, may_ask: bool) -> None:
        """Unless it `may_ask` the model, the line comes from small changes alone."""
        self._may_ask = may_ask
        strategy = "staged" if settings.strategy == "oneshot" else settings.strategy
        settings = replace(settings, repair=True, hint="", strategy=strategy, explain=True)
        template = locate(task, settings) if is_written(task.prompt) else None
        if template is None:
            raise InputError(NO_SOLUTIONS)
        self._job, self._tools = prepare(task, template, settings, tools), tools
        self._examiner = Examiner(tools.runner, settings.timeout)
        assert self._job.original is not None
        self._original = self._job.original

    def result(self) -> Result:
        job, original = self._job, self._original
        found = self._examiner.examine(original, job.contract)
        pairs = zip(job.contract.examples, found.outcomes, strict=False)
        if any(lacks_quotes(example.want, outcome.got) for example, outcome in pairs):
            # To return a text in place of printing it is the very slip that a beginner makes.
            strict = Examiner(self._tools.runner, self._examiner.timeout, strict=True)
            found = strict.examine(original, job.contract)
        base = replace(
            blank(job.task.prompt),
            name=job.template.first.qualname,
            task_type="FUNCTION_BODY",
            stop_reason="passed" if found.sound else "question",
            unrun=bool(job.task.only),
            settings=job.settings.stored,
        )
        explanation = Explanation()
        if found.failing:
            check = min(found.failing, key=lambda each: len(each.setup + each.source))
            line = 0
            try:
                line = self._line(hangs=any(c.failure == "TIMEOUT" for c in found.failing))
            except ModelError as error:
                base = replace(base, warnings=(f"No fix could be looked for. {error}",))
            except KeyboardInterrupt:
                base = replace(base, stop_reason="interrupted")
            rows = ["", *original.program.source.split("\n")]
            steps = tuple((at, rows[at].strip(), said) for at, said in self._steps(found, check))
            explanation = Explanation(diagnose(check), steps, line, rows[line].strip())
        return replace(judged(base, found, Support()), explanation=explanation, escalation=None)

    def _steps(self, found: Findings, check: Check) -> tuple[tuple[int, str], ...]:
        at, module = found.checks.index(check), self._original.program
        example, examples = found.contract.examples[at], found.contract.examples[:at]
        before = [each.source for each in examples if each.scope and each.scope == example.scope]
        before.append(found.outcomes[at].inputs)
        nodes = (path[-1] for path in definitions(tree_of(module.source)))
        lines = set(module.new_lines)
        lines.update(n.lineno for n in nodes if n.end_lineno in module.new_lines)
        arguments = before, example.source, module.filename, lines
        if example.form in OWN_STATEMENTS:
            module = _above(module, example.source)
        uses = "\n".join([*before, example.source])
        outcome = call(
            self._tools.runner, module, self._examiner.timeout, traced, *arguments, uses=uses
        )
        return outcome.value or ()

    def _line(self, *, hangs: bool) -> int:
        """The one line by whose change all the tests pass, if there is just one such."""
        self._tools.emit(Step("run", "Trying small changes"))
        source, new_lines = self._original.program.source, self._original.program.new_lines
        helpers = revisable(self._job.template)
        changes = [
            each
            for path in definitions(tree_of(source))
            if isinstance(path[-1], Function)
            for each in mutants(source, path[-1])
            if each.line in new_lines or qualname_of(path) in helpers
        ]
        seconds = HANGING_SECONDS if hangs else CHANGE_SECONDS
        lines = {c.line for c in evenly(changes, MOST_CHANGES) if self._passes(c.source, seconds)}
        if len(lines) != 1 and self._may_ask and (fix := self._fix()):
            own = {
                line for line, text in _single_changes(source, fix) if self._passes(text, math.inf)
            }
            lines = own & lines or own
        return min(lines) if len(lines) == 1 else 0

    def _passes(self, source: str, seconds: float) -> bool:
        if compile_error(source):
            return False
        quick = Examiner(self._tools.runner, min(self._examiner.timeout, seconds))
        last = source.count("\n") + 1
        focus = tuple(
            replace(s, last=min(s.last, last)) for s in self._original.program.focus or ()
        )
        module = replace(self._original.program, source=source, focus=focus)
        claims = self._job.contract.examples
        return all(check.passed for check in quick.examine_existing(module, claims).checks)

    def _fix(self) -> str:
        """The module with a fix by the model that passes, of which nothing is heard or stored."""
        tools, job = self._tools, self._job
        listener = tools.emit.listener
        tools.emit(Step("generate", "Looking for the fault"))
        tools.emit.listener = lambda event: listener(event) if isinstance(event, Progress) else None
        try:
            with closing(loop.results(CodeSubject(tools, job))) as results:
                fixed = next(results)
        finally:
            tools.emit.listener = listener
            tools.asker.exchanges.clear()
        if fixed.stop_reason == "interrupted":
            raise KeyboardInterrupt
        chosen = [each for each in fixed.attempts if each.chosen and fixed.status == "SUCCESS"]
        return candidate_of(chosen[0], job.template).program.source if chosen else ""


def _above(module: Program, statement: str) -> Program:
    """As far as one of its statements, which would meet what its own first run left behind."""
    dump, source = ast.dump(tree_of(statement)), ASTText(module.source, tree_of(module.source))
    equal = (node for node in tree_of(module.source).body if ast.dump(as_module(node)) == dump)
    end = max((source.get_text_range(node, padded=False)[0] for node in equal), default=None)
    return replace(module, source=module.source[:end])


def _single_changes(old: str, new: str) -> Iterator[tuple[int, str]]:
    r"""`old` with each change of one line that `new` makes, by itself.

    A new line counts for the one that it then stands above, and at the end for the last.

    >>> list(_single_changes("a\nb\nc", "A\nb\nc\nd"))
    [(1, 'A\nb\nc'), (3, 'a\nb\nc\nd')]
    """
    before, after = old.rstrip().split("\n"), new.rstrip().split("\n")
    for kind, start, end, first, last in difflib.SequenceMatcher(None, before, after).get_opcodes():
        pairs = [(start, end, after[first:last])]
        if kind == "replace" and end - start == last - first:
            pairs = [(start + n, start + n + 1, [after[first + n]]) for n in range(end - start)]
        for at, stop, rows in pairs if kind != "equal" else ():
            if stop - at <= 1:
                yield min(at + 1, len(before)), "\n".join([*before[:at], *rows, *before[stop:]])
