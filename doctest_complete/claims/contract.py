"""The examples that candidates are tried on, and how they are first drawn up."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from doctest_complete.claims import inputs
from doctest_complete.claims.drafts import MOST_CHECKS, read_calls, read_drafts
from doctest_complete.claims.stated import as_doctest, examples_of
from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.shallow import parse_expression
from doctest_complete.values import Context, Example
from doctest_complete.values.attempts import DROPPED_DRAFT
from doctest_complete.values.words import shortened

VARIED_PROBES = 8
ASSIGNMENT = re.compile(r"\s*(\w+)(?:\.\w+|\[.*\])*\s*[-+*/]?=(?!=)")


@dataclass(frozen=True)
class Contract:
    #: The prompt's own examples come first, and are never removed.
    examples: tuple[Example, ...] = ()
    #: How many of `examples` came with the prompt.
    given: int = 0
    #: Expressions with no expected output, run only to compare candidates.
    probes: tuple[str, ...] = ()
    #: Whether the user's examples alone decide.
    own: bool = False
    #: For an example's source, how it was changed.
    changes: tuple[tuple[str, str], ...] = ()
    #: Drafts that were left out, each with the reason.
    dropped: tuple[tuple[str, str], ...] = ()

    def counts(self, example: Example) -> bool:
        return example.origin == "user" or example.pinned or not self.own

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A name for each example. A statement that comes again may find another state.

        >>> Contract((Example("next(ids)", "1"), Example("next(ids)", "2"))).labels
        ('next(ids)', 'next(ids)  # 2')
        """
        seen: Counter[str] = Counter()
        labels = []
        for example in self.examples:
            seen[source := example.source] += 1
            labels.append(source if seen[source] == 1 else f"{source}  # {seen[source]}")
        return tuple(labels)

    @property
    def drafts(self) -> tuple[Example, ...]:
        return self.examples[self.given :]

    @property
    def stated(self) -> tuple[Example, ...]:
        """What the user asked for outside the targets' docstrings, which a model must be shown."""
        shown: list[Example] = []
        for example in self.examples:
            if example.form in ("statement", "call", "test"):
                setup = tree_of(example.setup).body
                texts = (ast.get_source_segment(example.setup, node) for node in setup)
                text = example.written or example.source
                parts = [example.setup] if example.form == "test" else [*texts, text]
                shown += [replace(example, source=part) for part in parts if part]
            elif example.form == "elsewhere":
                shown.append(example)
        return tuple(shown)

    @cached_property
    def plain(self) -> tuple[Example, ...]:
        """The examples that give one input and its output, with plain asserts as doctests."""
        found: list[Example | None] = []
        for example in self.examples:
            if example.form in ("statement", "test"):
                tree = tree_of(f"{example.setup}\n{example.source}")
                found += (as_doctest(ast.unparse(node)) for node in nodes_in(tree, ast.Assert))
            elif example.form in ("doctest", "elsewhere", "pair") and not example.free:
                found.append(example)
        return tuple(filter(None, found))

    @property
    def is_testable(self) -> bool:
        return bool(self.examples or self.probes)

    def needs_set_up(self, scope: str) -> bool:
        """Whether an example of a docstring may depend on a line before it."""
        return not all(e.want for e in self.within(scope) if e.form in ("doctest", "property"))

    def within(self, scope: str) -> list[Example]:
        return [example for example in self.examples if example.scope == scope]

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"{DROPPED_DRAFT} `{shortened(' '.join(source.split()), 120)}`: {why}."
            for source, why in self.dropped
        )

    def changing(self, old: Example, new: Example, note: str) -> Contract:
        if old.pinned:
            return self
        examples = tuple(new if example == old else example for example in self.examples)
        return replace(self, examples=examples, changes=(*self.changes, (new.source, note)))

    def dropping(self, old: Example, reason: str) -> Contract:
        if old.pinned:
            return self
        examples = [example for example in self.examples if example is not old]
        while examples[self.given :] and examples[-1].line is None and not examples[-1].want:
            examples.pop()  # Set-up for nothing.
        return replace(
            self, examples=tuple(examples), dropped=(*self.dropped, (old.source, reason))
        )


def of_template(
    template: Template,
    names: Collection[str],
    preamble: str = "",
    hint: str = "",
    *,
    pins: bool = True,
) -> Contract:
    """All that the prompt asks for. Its first examples are the targets' own, one for one.

    Nothing in a prompt shows whether the user has corrected a marked example, so it `pins` those.
    """
    examples = tuple(
        replace(each, pinned=pins and each.origin != "user" and bool(each.want))
        for each in examples_of(template, names, preamble, hint)
    )
    # Set-up lines, promises and calls that expect nothing do not make a user's contract.
    called = {target.name for target in template.targets if target.name}
    own = any(example.origin == "user" and _expects(example, called) for example in examples)
    return Contract(examples, len(examples), own=own)


def _expects(example: Example, names: set[str]) -> bool:
    if example.want or example.form in ("statement", "test"):
        return True
    nodes = ast.walk(tree_of(example.source)) if example.form in ("doctest", "property") else ()
    return any(last_name(node) in names for node in nodes)


def with_drafts(
    contract: Contract, reply: str, targets: Sequence[Target], names: Collection[str]
) -> Contract:
    """Add the examples in a reply, each to the docstring of a target that it calls."""
    read = {target.key: read_drafts(reply, target, names) for target in targets}
    # Whatever uses an instance calls `__init__`, so special methods get what is left.
    special_first = sorted(targets, key=lambda target: not target.name.startswith("__"))
    for target in reversed(special_first):
        known = {example.source for example in contract.examples if example.want}
        new = [
            replace(e, scope=target.key) for e in read[target.key].examples if e.source not in known
        ]
        given = sum(bool(example.want) for example in contract.within(target.key))
        checks = sum(bool(example.want) for example in new)
        # The set-up lines of the prompt and of the reply could bind the same name.
        fits = not given or (checks == len(new) and given + checks <= MOST_CHECKS)
        if checks and (fits or contract.own):
            contract = replace(contract, examples=(*contract.examples, *new))
    kept = {example.source for drafts in read.values() for example in drafts.examples}
    reasons = [pair for drafts in read.values() for pair in drafts.dropped]
    if len(targets) > 1:
        reasons = [pair for pair in dict(reasons).items() if pair[0] not in kept]
    return replace(contract, dropped=tuple(dict.fromkeys((*contract.dropped, *reasons))))


def with_calls(
    contract: Contract, reply: str, targets: Sequence[Target], names: Collection[str]
) -> Contract:
    """Add every call in a reply as a probe."""
    calls = (call for target in targets for call in read_calls(reply, target, names))
    return replace(contract, probes=tuple(dict.fromkeys((*contract.probes, *calls))))


def corrected(
    contract: Contract,
    doubted: Sequence[Example],
    reply: str,
    template: Template,
    names: Collection[str],
) -> Contract:
    """The contract, with the outputs that a reply gives for the drafts in doubt."""
    for old in doubted:
        written = read_drafts(reply, replace(template.target(old.scope), examples=()), names)
        wants = {example.source: example.want for example in written.examples if example.want}
        if wants.get(old.source, old.want) != old.want:
            new = replace(old, want=wants[old.source], origin="drafted")
            contract = contract.changing(old, new, f"The model first drafted {old.want}.")
    return contract


def with_probes(
    contract: Contract, target: Target, context: Context, seed: int, guessing: bool
) -> Contract:
    """Add inputs that need no model: variations on those at hand, and from the signature."""
    doctests = [e.source for e in contract.within(target.key) if e.form in ("doctest", "pair")]
    is_plain = not contract.needs_set_up(target.key)
    alone = [call for call in doctests if is_plain or inputs.literal_call(call, target)]
    others = (e for e in contract.examples if e.form not in ("doctest", "pair") and not e.free)
    alone += [call for e in others for call in inputs.calls_in(f"{e.setup}\n{e.source}", target)]
    tried = [*doctests, *alone]
    varied = inputs.vary([*alone, *contract.probes], target, seed=seed, limit=VARIED_PROBES)
    # A guess from a name or a type, such as "apple" for a price, is the last resort.
    if varied or not guessing:
        more: Sequence[str] = [inputs.on_variables(target, context.variables), *varied]
    else:
        more = inputs.from_signature(target, context, seed=seed, limit=VARIED_PROBES)
    calls = dict.fromkeys(filter(None, (*contract.probes, *more)))
    # An edge case is the likeliest to hang, which ends the trial for the calls after it.
    spelt = {*tried, *(ast.unparse(tree) for call in tried if (tree := parse_expression(call)))}
    probes = sorted((call for call in calls if call not in spelt), key=inputs.is_edge)
    return replace(contract, probes=tuple(probes))


def with_inputs_for_promises(contract: Contract, template: Template) -> Contract:
    """A promise is about every call, and the examples' own inputs may happen to keep it."""
    for key in dict.fromkeys(each.scope for each in contract.examples if each.form == "promise"):
        contract = with_probes(contract, template.target(key), Context(), 0, guessing=False)
    return contract


def statement_probes(target: Target) -> tuple[str, ...]:
    """Code outside any function has no doctests, but the variables that it assigns to, whole or in
    part, show how a candidate behaves."""
    line = target.shown.rpartition("\n")[2]
    if target.layout.frame:
        rows = (row.code for row in target.layout.frame.gaps if not row.indent)
        return tuple(dict.fromkeys(found[1] for row in rows if (found := ASSIGNMENT.match(row))))
    # Modules are imported before the guards go up, so only one that the user has named is tried.
    if target.place != "statement" and not (line.startswith("from ") and " import " in line):
        return ()
    assigned = ASSIGNMENT.match(line)
    return (assigned[1] if assigned else "True",)
