"""Keep the drafted checks that are sound, and just the set-up that they need."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field

from doctest_complete.claims.drafts.calls import Callee
from doctest_complete.claims.drafts.flaws import flaw
from doctest_complete.claims.trees import nodes_in
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    mentioned_names,
    root_name,
)
from doctest_complete.source.examples import parsed_examples
from doctest_complete.source.flow import usage
from doctest_complete.source.imports import import_for
from doctest_complete.source.shallow import parse
from doctest_complete.source.syntax import Import, compile_error
from doctest_complete.values import Example
from doctest_complete.values.words import transcript

MOST_CHECKS = 6
_LONGEST_SOURCE = 1000


@dataclass(frozen=True)
class Drafts:
    examples: tuple[Example, ...] = ()
    #: The source of each example that was left out, and the reason.
    dropped: tuple[tuple[str, str], ...] = ()


@dataclass(eq=False)
class Runnable:
    """A statement that can run, and the earlier ones that its outcome depends on."""

    example: Example
    tree: ast.Module
    #: The names that it binds, or whose objects it may change.
    changes: set[str]
    needs: list[Runnable] = field(default_factory=list)

    @property
    def fingerprint(self) -> tuple[str, ...]:
        steps = [step for step in (*self.needs, self) if not _is_import(step.tree)]
        return tuple(ast.dump(step.tree) for step in steps)


def select(examples: Sequence[Example], callee: Callee) -> Drafts:
    # Doctests share their names, so the drafts carry on where the prompt's examples end.
    history: list[Runnable] = []
    for example in callee.target.examples:
        if tree := parse(example.source):
            history.append(_step(example, tree, history))
    given = len(history)
    seen = {step.fingerprint for step in history}
    checks: list[Runnable] = []
    dropped = []
    for example in _after_echo([e for e in examples if e.source], callee.target.examples):
        if reason := _add(example, history, callee):
            dropped.append((example.source, reason))
        elif example.want:
            step = history[-1]
            reason = _objection(step, seen, callee)
            if not reason and len(checks) >= MOST_CHECKS:
                reason = f"{MOST_CHECKS} checks are enough"
            seen.add(step.fingerprint)
            if reason:
                dropped.append((example.source, reason))
                history.pop()
            else:
                checks.append(step)
    kept = {step for check in checks for step in (*check.needs, check)}
    for step in history[given:]:
        if step not in kept and not _is_import(step.tree):
            is_call = callee.is_reached(step.tree) and isinstance(step.tree.body[0], ast.Expr)
            reason = "it has no expected output" if is_call else "no check needs it"
            dropped.append((step.example.source, reason))
    return Drafts(tuple(step.example for step in history[given:] if step in kept), tuple(dropped))


def _after_echo(examples: list[Example], given: Sequence[Example]) -> list[Example]:
    """A reply that repeats the docstring has drafted nothing until the prompt's examples end."""
    opening = [example.source for example in examples[: len(given)]]
    return examples[len(given) :] if opening == [e.source for e in given] else examples


def _add(example: Example, history: list[Runnable], callee: Callee) -> str:
    """Append a statement to the history, after any import that it lacks, or say why not."""
    tree = parse(example.source) if len(example.source) <= _LONGEST_SOURCE else None
    if not tree or len(tree.body) != 1 or compile_error(example.source):
        return "it is not one Python statement"
    if example.want and isinstance(tree.body[0], ast.Assign | Import):
        return "only an expression has an output"
    if not _reads_back(example):
        return "doctest cannot read it"
    if callee.target.entry.partition(".")[0] in bound_names(tree):
        return "it replaces the function under test"
    bound = {name for step in history for name in bound_names(step.tree)}
    unknown = callee.unknown_names(tree) - bound
    # A parameter's name, such as `string` or `array`, is a slip and no module.
    imports = {
        name: "" if name in callee.parameters else import_for(name, tree, ())
        for name in sorted(unknown)
    }
    if missing := [name for name, statement in imports.items() if not statement]:
        return f"it uses the undefined name {missing[0]}"
    if reason := callee.misfit(tree):
        return reason
    for statement in imports.values():
        history.append(_step(Example(statement, "", "drafted"), ast.parse(statement), history))
    history.append(_step(example, tree, history))
    return ""


def _reads_back(example: Example) -> bool:
    try:
        found = parsed_examples(transcript(example.source, example.want))
    except ValueError:
        return False
    return [(each.source, each.want) for each in found] == [(example.source, example.want)]


def _step(example: Example, tree: ast.Module, history: list[Runnable]) -> Runnable:
    variables = {n for step in history if not _is_import(step.tree) for n in bound_names(step.tree)}
    calls = nodes_in(tree, ast.Call)
    changes = changed_names(tree)
    if example.want:
        # A check is taken to change only what it calls a method of, or advances.
        advanced = [c.args[0] for c in calls if root_name(c) == "next" and c.args]
        changes = bound_names(tree) | {*map(root_name, [*calls, *advanced])} & variables
    elif not isinstance(tree.body[0] if tree.body else None, ast.Assign) or "_" in changes:
        changes |= {name for call in calls for name in mentioned_names(call)} & variables
    step = Runnable(example, tree, changes)
    wanted = _reads(tree)
    for earlier in reversed(history):
        if earlier.changes & wanted or _is_seeding(earlier):
            step.needs.insert(0, earlier)
            wanted = wanted - bound_names(earlier.tree) | _reads(earlier.tree)
    return step


def _reads(tree: ast.Module) -> frozenset[str]:
    found = usage(tree)
    return found.reads | found.later


def _is_seeding(step: Runnable) -> bool:
    return not step.example.want and "random.seed(" in step.example.source


def _objection(check: Runnable, seen: set[tuple[str, ...]], callee: Callee) -> str:
    steps = [*check.needs, check]
    inputs = "\n".join(step.example.source for step in steps)
    if not any(callee.is_reached(step.tree) for step in steps):
        return "it does not call the function"
    return flaw(check.example, inputs) or ("it is a duplicate" if check.fingerprint in seen else "")


def _is_import(tree: ast.Module) -> bool:
    return all(isinstance(node, Import) for node in tree.body)
