"""The verdict on a result cell as it reads now. No model is asked."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from doctest_complete.claims.contract import Contract, of_template
from doctest_complete.claims.stated import as_doctest, tests_of
from doctest_complete.claims.trees import nodes_in
from doctest_complete.engine.job import locate
from doctest_complete.engine.tables import table_for
from doctest_complete.holes.candidate import Candidate, as_written
from doctest_complete.holes.cell import tree_in
from doctest_complete.holes.comments import PARTIAL, TODO
from doctest_complete.holes.template import Template, read_template
from doctest_complete.judge.callers import broken_callers, callers_of
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.gates import Gates
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.judge.reporting import judged, judged_cell, overruled
from doctest_complete.judge.result import Result
from doctest_complete.judge.verdict import Support, worst
from doctest_complete.prompts.context.kernel import LiveNames
from doctest_complete.prompts.context.references import References
from doctest_complete.prompts.reply import candidate_of
from doctest_complete.runner import open_runner
from doctest_complete.source import shallow
from doctest_complete.source.bindings import mentioned_names, tree_of, written_names
from doctest_complete.source.examples import is_as_delivered
from doctest_complete.source.lines import trimmed
from doctest_complete.source.syntax import definitions
from doctest_complete.values import Example, Task
from doctest_complete.values.attempts import Attempt, Check
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program

_OF_EXAMPLES = ("examples", "doctests_passing", "doctests_total")
_STALE = "Its comments that it does not pass are out of date. Delete them."


def rechecked(
    cell: str,
    stored: Result,
    settings: Settings,
    namespace: Mapping[str, Any],
    answers: Sequence[Check] = (),
    *,
    may_lose: bool = False,
    has_run: bool = False,
) -> Result:
    """`stored` is the result that the cell was written for. The user's `answers` count too.

    A step `may_lose` values where the user answers for that, as the author of a sheet does.
    One that `has_run` may meet its own outcome, and is not blamed for that.
    """
    text, delivered = trimmed(cell), trimmed(stored.full_output)
    is_edited, is_step = _meaning(text) != _meaning(delivered), stored.task_type == "STEP"
    if text == delivered and not _may_have_changed(stored, settings):
        return replace(stored, full_output=cell)
    base = replace(stored, full_output=cell, question=None, warnings=(), stop_reason="passed")
    if is_edited:
        base = replace(base, attempts=(), completion=None, assumptions=(), dropped=(), diff="")
    elif settings.no_doctests:  # The cell lacks the examples that it was judged by.
        answers = [*answers, *(check for check in stored.examples if check.passed and check.holes)]
    gates = Gates(namespace, withholds=False, root=settings.root)
    with open_runner(settings, namespace) as runner:
        examiner = Examiner(gates.watching(runner), settings.timeout)
        verdicts = (
            [_step(base, examiner, namespace, is_edited, may_lose, has_run)] if is_step else []
        )
        # On the live objects, a trial of its doctests would be one more run of the step.
        may_have_claims = stored.examples or (is_edited and not runner.is_live)
        if not is_step or (may_have_claims and _with_doctests(cell)):
            verdicts.append(_code(base, examiner, settings, namespace, answers))
    now = worst(verdicts)
    if now is not verdicts[-1]:
        now = replace(now, **{name: getattr(verdicts[-1], name) for name in _OF_EXAMPLES})
    if now.status == "SUCCESS" and (PARTIAL in cell or TODO in cell):
        now = replace(now, warnings=(*now.warnings, _STALE))
    if is_step and stored.examples and not is_edited:  # They say how it differs from the step.
        now = replace(now, warnings=tuple(dict.fromkeys((*stored.warnings, *now.warnings))))
    has_risen = now.status == "SUCCESS" != stored.status
    is_current = not _is_spent(now, namespace) if has_risen else is_step
    # A comment may hold a claim.
    if is_edited or is_current or (text != delivered and _claims_in(now) != _claims_in(stored)):
        return gates.saved(now)
    # What the comparison said of it still holds, unless the verdict has fallen.
    return gates.saved(worst([replace(stored, full_output=cell, held_back=now.held_back), now]))


def _is_spent(step: Result, namespace: Mapping[str, Any]) -> bool:
    """Whether it meets its own outcome, where it has no more values to lose."""
    assigned = written_names(tree_in(step.full_output)) & namespace.keys()
    return bool(assigned and step.preview and not step.preview.changes)


def _may_have_changed(stored: Result, settings: Settings) -> bool:
    """Whether the notebook as it is now could show more of code that was not edited."""
    if stored.status == "SUCCESS" or (stored.task_type, stored.status) == ("STEP", "PARTIAL"):
        return True
    unmet = [check for check in stored.examples if check.origin == "user" and not check.passed]
    # A promise may have broken on an input that is gone, and a timeout would be waited out.
    is_settled = any(c.failure == "TIMEOUT" or (c.failure and c.form == "promise") for c in unmet)
    is_open = any(check.form != "promise" for check in unmet)
    return is_open and not is_settled and settings.strategy != "oneshot"


def _meaning(cell: str) -> str:
    """Comments and formatting leave true all that was found of the code."""
    return ast.dump(tree) if (tree := shallow.parse(cell)) else cell


def _claims_in(result: Result) -> set[tuple[str, str]]:
    return {(check.source, check.want) for check in result.examples if check.origin == "user"}


def _code(
    base: Result,
    examiner: Examiner,
    settings: Settings,
    namespace: Mapping[str, Any],
    answers: Sequence[Check],
) -> Result:
    try:
        candidate = _read(base, settings)
    except InputError as error:
        return judged(
            base, Findings(Contract(), (), failure="SYNTAX", diagnosis=str(error)), Support()
        )
    if candidate is None:
        return _beyond_its_gaps(base, examiner)
    contract = of_template(_with_owned_examples(candidate.template, base), namespace)
    own = {(each.source, each.want) for each in contract.examples if each.origin == "user"}
    hinted = _failed_in_hint(base, candidate.template, contract, namespace)
    new = [e for e in map(_as_example, (*answers, *hinted)) if e and (e.source, e.want) not in own]
    examples = (*contract.examples, *new)
    contract = replace(
        contract, examples=examples, given=len(examples), own=contract.own or bool(new)
    )
    found = examiner.examine(candidate, contract)
    may_doubt = found.sound and not found.obstacle
    doubts = list(_doubts(candidate, examiner, namespace, base.verdict)) if may_doubt else []
    tried = {each.source for each in examples}
    lacking = (c for c in answers if c.vouches and not (c.source in tried or _as_example(c)))
    doubts += (Why.UNTRIED_CLAIM.of(check.source) for check in lacking)
    before = _claims_in(base)
    has_more = bool(before and own - before)
    support = Support(
        base.tier,
        asks=settings.strategy == "search",
        is_unshown_change=Why.UNSHOWN_CHANGE.value in base.verdict and not has_more,
        doubts=tuple(doubts),
    )
    return judged_cell(base, candidate, found, support)


def _beyond_its_gaps(base: Result, examiner: Examiner) -> Result:
    """No hole can be told in such a cell. Its asserts can still fail it, but vouch for nothing."""
    cell = base.full_output
    # A cell with a magic line does not parse, and so has no tests: no trial could run that line.
    found = examiner.examine_existing(
        Program(cell, ()), () if examiner.runner.is_live else tests_of(cell)
    )
    if found.failing:
        return judged(replace(base, parts=()), found, Support())
    return overruled(base, Why.UNTRIED_EDIT.of(), fails=False)


def _failed_in_hint(
    stored: Result, template: Template, contract: Contract, names: Mapping[str, Any]
) -> list[Check]:
    """Such an example is only a comment in the cell, so the cell's `contract` lacks it."""
    present = {each.source for each in contract.examples}
    failed = [check for check in stored.examples if check.failure and check.source not in present]
    if not failed:
        return []
    wished = of_template(template, names, hint=dict(stored.settings).get("hint", ""))
    calls = {each.source for each in wished.examples}
    return [check for check in failed if check.source in calls]


def _doubts(
    candidate: Candidate, examiner: Examiner, names: Mapping[str, Any], said: str
) -> Iterator[Reason]:
    """From the notebook's callers, and from the table that it is meant for."""
    template = candidate.template
    yield from broken_callers(candidate, callers_of(template, names), examiner, said)
    for target in () if examiner.runner.is_live else template.functions:
        variables = LiveNames(names).suited(References.of(*template.targets))
        table = table_for(target, variables, names)
        if crash := table and table.settled(candidate, examiner).crash(candidate, examiner):
            yield Why.CRASHES_ON_DATA.of(crash.sentence)


def _as_example(check: Check) -> Example | None:
    """One of the prompt's claims, for a cell that may lack it and the variables round it."""
    example = Example(check.source, check.want) if check.form in ("doctest", "pair") else None
    if check.form == "statement" and len(mentioned_names(tree_of(check.source))) == 1:
        example = as_doctest(check.source)
    return example and replace(example, scope=check.holes[0])


def _read(result: Result, settings: Settings) -> Candidate | None:
    """The cell as a candidate: its functions as they are written, or else its prompt's blanks."""
    cell, names = result.full_output, tuple(each.name for each in (result, *result.parts))
    if result.task_type == "STEP":
        names = _with_doctests(cell)
    if any(names):
        template = read_template(Task(cell, only=names), finished=True)
        return as_written(template) if template else None
    template = locate(Task(result.prompt), replace(settings, task=None if result.unrun else "line"))
    if template is None:
        return None
    attempt = Attempt(
        0, result.code or cell.removeprefix(template.text).strip("\n"), "given", cell=cell
    )
    candidate = candidate_of(attempt, template)
    return candidate if shallow.shape(candidate.cell) == shallow.shape(cell) else None


def _with_doctests(cell: str) -> tuple[str, ...]:
    """The functions and classes of a step that have claims of their own."""
    paths = (path for path in definitions(tree_in(cell)) if nodes_in(path[0], ast.FunctionDef))
    return tuple(path[0].name for path in paths if ">>>" in (ast.get_docstring(path[-1]) or ""))


def _with_owned_examples(template: Template, stored: Result) -> Template:
    """A marked example that the user has corrected is theirs."""
    delivered = [(check.source, check.want) for check in stored.examples]

    def owned(example: Example) -> Example:
        is_corrected = example.want and is_as_delivered(example, delivered) is False
        return replace(example, origin="user") if is_corrected else example

    targets = (
        replace(each, examples=tuple(map(owned, each.examples))) for each in template.targets
    )
    return replace(template, targets=tuple(targets))


def _step(
    base: Result,
    examiner: Examiner,
    namespace: Mapping[str, Any],
    is_edited: bool,
    may_lose: bool,
    has_run: bool,
) -> Result:
    from doctest_complete.engine.steps.trials import examined_step
    from doctest_complete.tables.deciding import Wish, wish_behind
    from doctest_complete.tables.history import data_in

    cell, wish = base.full_output, wish_behind(base.prompt, "")
    wish = wish if cell.startswith(wish.lead) else Wish(wish.prompt, wish.words)
    code = cell.removeprefix(wish.lead).strip("\n")
    if base.diff and base.status == "PARTIAL":
        wish = replace(wish, broken=code)  # As a fix, it may not hide its error.
    found = examined_step(code, wish, data_in(namespace).keys(), examiner.runner, examiner.timeout)
    # On other data it may lose other values, which nobody has accepted.
    stands = base.status == "SUCCESS" and not is_edited
    may_lose |= stands and found.diagnosis in base.verdict
    if stands and has_run and found.failure:
        second_run = Why.SECOND_RUN.of(found.diagnosis)
        found = replace(found, failure=None, report=None, obstacle=second_run)
    support = Support(is_chosen=stands and base.evidence == "user", may_lose=may_lose)
    return judged(replace(base, completion=code), found, support)
