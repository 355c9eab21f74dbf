"""Evidence is a claim that ran, reached the code and could have failed.

Whether it could have is learnt by a run too: one in which the code is taken out.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.drafts.flaws import is_tautology, only_names_a_type
from doctest_complete.claims.stated import as_doctest
from doctest_complete.claims.stated.cell import has_assert, may_check
from doctest_complete.claims.trees import called_names, last_name, nodes_in, value_of
from doctest_complete.holes.target import BLANKS
from doctest_complete.judge.findings import Findings, reached_by
from doctest_complete.source.bindings import changed_names, mentioned_names, root_name, tree_of
from doctest_complete.source.syntax import Definition, Import, is_literal, parse_expression
from doctest_complete.values import Example
from doctest_complete.values.attempts import COUNTS_FOR_NOTHING
from doctest_complete.values.trials import Outcome, Program, Span, Trial
from doctest_complete.values.words import has_any, shortened

#: What the holes give instead: one value that is true and one that is false, both equal to little.
_DECOYS = ("...", "()")
#: Calls that check something as they pass, which `fail` does not.
_CHECKS = ("assert", "raises", "warns")
_IDLE = f"It would pass without the code too, {COUNTS_FOR_NOTHING}"
_COMMA = f"What follows its comma is only a message, where `==` may be meant, {COUNTS_FOR_NOTHING}"
_CHANGED = f"The code changes the very variable that it is compared with, {COUNTS_FOR_NOTHING}"
_COPIED = f"The code only copies the value that it expects, {COUNTS_FOR_NOTHING}"
_TYPE_ALONE = f"It shows a type and no value, {COUNTS_FOR_NOTHING}"
_SKIPPED = f"It was skipped, {COUNTS_FOR_NOTHING}"
_ELEMENTWISE = (
    "`{}` is set aside: it compares element by element, and no code could make that true. "
    "Write `np.array_equal(a, b)`, or `a.equals(b)` for tables."
)
_ARRAYS = ("ndarray", "Series", "DataFrame")
#: How NumPy, pandas and polars refuse to be a condition.
_AMBIGUOUS = ("The truth value of", "the truth value of", "Boolean value of Tensor")

Run = Callable[[Program, tuple[Example, ...]], Trial]


class Scales:
    """With every hole taken out, a run does not depend on the candidate, and so is made once."""

    def __init__(self, run: Run, run_briefly: Run | None = None) -> None:
        """With only one hole taken out, the rest may never end: for that there is `run_briefly`."""
        self.run, self._run_briefly = run, run_briefly or run
        self._known: dict[tuple[str, tuple[Example, ...]], Trial] = {}

    def with_checking_calls(self, contract: Contract, module: Program) -> Contract:
        """A call is the user's test where, with the code taken out, it fails in a check."""

        def checks(at: int) -> bool:
            trials = (self._decoyed(module, decoy, contract, at) for decoy in _DECOYS)
            return any(_fails_in_a_check(each, "assert") for each in trials)

        examples = tuple(
            replace(each, form="statement")
            if each.form == "call" and may_check(each.source, module.source) and checks(at)
            else each
            for at, each in enumerate(contract.examples)
        )
        own = contract.own or examples != contract.examples
        return replace(contract, examples=examples, own=own)

    def without_hopeless(self, found: Findings, module: Program) -> Findings:
        """Set aside what takes an array for a truth value, even with the code taken out."""
        checks, aside = list(found.checks), []
        for at, (check, outcome) in enumerate(zip(found.checks, found.outcomes, strict=False)):
            if check.origin != "user" or not _wants_one_truth(check.want, outcome):
                continue
            if _wants_one_truth(check.want, self._decoyed(module, "0", found.contract, at)):
                checks[at] = check.unjudged()
                aside.append((check.holes[0], _ELEMENTWISE.format(shortened(check.source, 80))))
        if not aside:
            return found
        return replace(found, checks=tuple(checks), aside=(*found.aside, *aside)).diagnosed()

    def weighed(self, found: Findings, module: Program, name: str = "") -> Findings:
        """With each check's `vouches`. A module with no focus has to `name` the code on trial."""
        examples, checks = found.contract.examples, list(found.checks)
        stand_in = module if module.focus else _stand_in(module, name)
        for at, outcome in enumerate(found.outcomes):
            example, check = examples[at], checks[at]
            if example.form == "test" and outcome.halt == "not run" and not outcome.fault:
                checks[at] = replace(check, note=_SKIPPED)
            if not (check.passed and _is_claim(example)) or (
                module.focus and example.origin != "user"
            ):
                continue
            if slip := _slip(example, outcome) or _copied(example, module):
                checks[at] = replace(check, note=slip)
                continue
            is_reached = not module.focus or bool(reached_by(examples, found.outcomes, at))
            is_sure = stand_in is None or (bool(outcome.reached) and _shows_a_call(example))
            is_idle = _is_always_true(example) or _skips_its_asserts(example, outcome, module)
            vouches = is_reached and not (is_idle or self._reads_no_item(example, module))
            if vouches and stand_in and not is_sure:
                vouches = any(self._notices(stand_in, decoy, found, at) for decoy in _DECOYS)
            is_named = not vouches and (example.want or example.form != "doctest")
            checks[at] = replace(check, vouches=vouches, note=_IDLE if is_named else check.note)
        found = replace(found, checks=tuple(checks))
        return replace(found, unnoticed=frozenset(self._unnoticed(found, module)))

    def _unnoticed(self, found: Findings, module: Program) -> Iterator[str]:
        """Of several holes that a claim runs, it need not look at what each of them gives."""
        examples, spans = found.contract.examples, module.focus or ()
        claims = [at for at, check in enumerate(found.checks) if check.vouches]
        reached = {key for at in claims for key in reached_by(examples, found.outcomes, at)}
        if found.failing or len(reached) < 2:
            return
        for key in reached - {examples[at].scope for at in claims}:
            alone = replace(module, focus=tuple(span for span in spans if span.hole == key))
            trials = (self._run_briefly(replace(alone, decoy=decoy), examples) for decoy in _DECOYS)
            if all(trial.outcomes[at].passed for trial in trials for at in claims):
                yield key

    def _reads_no_item(self, example: Example, module: Program) -> bool:
        """NumPy's `all` and `any`, which may have taken the builtins' names, pass any generator."""
        calls = nodes_in(tree_of(example.source), ast.Call)
        lazy = (c.func for c in calls if list(map(type, c.args)) == [ast.GeneratorExp])
        callee = next((ast.unparse(f) for f in lazy if last_name(f) in ("all", "any")), "")
        if not callee:
            return False
        probe = Contract((Example(f"1 if {callee}(False for _ in 'x') else 0", "1"),))
        return self._decoyed(module, "()", probe, 0).passed

    def _notices(self, module: Program, decoy: str, found: Findings, at: int) -> bool:
        example = found.contract.examples[at]
        outcome = self._decoyed(module, decoy, found.contract, at)
        asserts = found.outcomes[at].asserts or has_assert(tree_of(example.setup))
        # A checker from elsewhere may only print what it finds.
        call = parse_expression(example.source) if example.form == "statement" else None
        is_foreign = (
            call and not has_assert(call) and f"def {root_name(call)}(" not in module.source
        )
        if (example.form == "test" or is_foreign) and outcome.fault and not asserts:
            return _fails_in_a_check(outcome, "assert", "raise")
        return not outcome.passed

    def _decoyed(self, module: Program, decoy: str, contract: Contract, at: int) -> Outcome:
        examples = contract.examples[: max(contract.given, at + 1)]
        # Outside functions, the names that the code binds are there even with a decoy.
        is_loose = any(span.hole == BLANKS for span in module.holes)
        key = f"{decoy} {module.source if is_loose else ''}", examples
        if key not in self._known:
            self._known[key] = self.run(replace(module, decoy=decoy), examples)
        return self._known[key].outcomes[at]


def _fails_in_a_check(outcome: Outcome, *keywords: str) -> bool:
    """Any code may stumble over a decoy. A helper that checks it raises on purpose."""
    if not (fault := outcome.fault):
        return False
    is_meant = has_any(fault.failing_line_code, keywords)
    return is_meant or fault.error_type == "AssertionError"


def _wants_one_truth(want: str, outcome: Outcome) -> bool:
    if outcome.fault:
        return not outcome.passed and outcome.fault.error_message.startswith(_AMBIGUOUS)
    return want.strip() in ("True", "False") and outcome.value_type in _ARRAYS


def _stand_in(module: Program, name: str) -> Program | None:
    """The module, with a function of that name as a hole at its end."""
    if not name:
        return None
    source = f"{module.source}\ndef {name.partition('.')[0]}(*arguments, **options): pass"
    last = source.count("\n") + 1
    return replace(module, source=source, focus=(Span(name, last, last),))


def _is_claim(example: Example) -> bool:
    """Whether it expects more than that nothing raises."""
    if example.form in ("call", "blanks", "promise", "report"):
        return False
    nodes = tree_of(example.source).body
    is_set_up = all(
        isinstance(node, ast.Assign | ast.AugAssign | Import | Definition) for node in nodes
    )
    return bool(example.want) or not is_set_up


def _shows_a_call(example: Example) -> bool:
    """Such as ``f(2)`` giving 4, which needs no run to show that it could have failed."""
    example = as_doctest(example.source) or example
    call = parse_expression(example.source)
    is_bare = isinstance(call, ast.Call) and all(map(is_literal, call.args))
    return is_bare and bool(example.want) and "..." not in example.want


def _skips_its_asserts(example: Example, outcome: Outcome, module: Program) -> bool:
    """As a loop over nothing does. Only the asserts in the module's own text are counted."""
    text = example.setup if example.form == "test" else example.source
    if example.form not in ("test", "statement") or outcome.asserts:
        return False
    tree = tree_of(text)
    tests = [node.test for node in nodes_in(tree, ast.Assert)]
    called = called_names(tree)
    has_others = nodes_in(tree, ast.Raise) or any(name.startswith(_CHECKS) for name in called)
    is_counted = all(row.strip() in module.source for row in text.split("\n"))
    return is_counted and not (has_others or all(map(is_literal, tests)))


def _slip(example: Example, outcome: Outcome) -> str:
    if _has_comma_for_equals(example):
        return _COMMA
    if example.want.startswith("<") and " object at 0x" in example.want and "," not in example.want:
        return _TYPE_ALONE
    return _CHANGED if outcome.changed and _rereads_an_argument(example) else ""


def _copied(example: Example, module: Program) -> str:
    """As ``best = 'north'`` is from ``assert best == 'north'``."""
    match tree_of(example.source).body:
        case [ast.Assert(ast.Compare(ast.Name(name), [ast.Eq()], [value]))] if is_literal(value):
            new = (n for n in tree_of(module.source).body if n.lineno in module.new_lines)
            setting = [ast.unparse(node) for node in new if name in changed_names(node)]
            return _COPIED if setting == [f"{name} = {ast.unparse(value)}"] else ""
    return ""


def _rereads_an_argument(example: Example) -> bool:
    """As ``len(f(xs)) == len(xs)`` does, once `f` has had its way with `xs`."""
    for compared in nodes_in(tree_of(example.source), ast.Compare):
        calls = nodes_in(compared.left, ast.Call)
        given = {ast.unparse(each) for call in calls for each in call.args}
        is_equality = list(map(type, compared.ops)) == [ast.Eq] and not example.free
        if is_equality and given & mentioned_names(compared.comparators[0]):
            return not isinstance(compared.comparators[0], ast.Name)
    return False


def _has_comma_for_equals(example: Example) -> bool:
    """As ``assert twice(2), 4`` has, which nearly any code passes."""
    match tree_of(example.source).body:
        case [ast.Assert(ast.Call(args=given), ast.expr() as message)] if is_literal(message):
            value = value_of(message)
            return not (isinstance(value, str | bool) or [value] == [*map(value_of, given)])
    return False


def _is_always_true(example: Example) -> bool:
    """Forms that a decoy would pass for claims, since it may raise inside them."""
    tree = tree_of(example.setup if example.form == "test" else example.source)
    tests = [node.test for node in nodes_in(tree, ast.Assert)]
    if not tests:
        return only_names_a_type(example.source) or is_tautology(parse_expression(example.source))
    truthy = ast.Tuple | ast.List | ast.GeneratorExp | ast.Lambda | ast.JoinedStr
    return all(isinstance(test, truthy) or is_tautology(test) for test in tests)
