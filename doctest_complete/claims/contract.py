"""The examples that candidates are tried on, and how they are first drawn up."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from doctest_complete.claims import inputs
from doctest_complete.claims.corrections import with_corrections
from doctest_complete.claims.drafts import MOST_CHECKS, read_calls, read_drafts
from doctest_complete.claims.stated import as_doctest, examples_of
from doctest_complete.engine.job import Job
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.shallow import parse_expression
from doctest_complete.values import Example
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
        """What the user asked for outside the target's docstring, which a model must be shown."""
        shown: list[Example] = []
        for example in self.examples:
            if example.form in ("statement", "call", "test"):
                setup = tree_of(example.setup).body
                texts = (ast.get_source_segment(example.setup, node) for node in setup)
                parts = [example.setup] if example.form == "test" else [*texts, example.source]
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
                nodes = ast.walk(tree_of(f"{example.setup}\n{example.source}"))
                found += (as_doctest(ast.unparse(n)) for n in nodes if isinstance(n, ast.Assert))
            elif example.form in ("doctest", "elsewhere", "pair") and not example.free:
                found.append(example)
        return tuple(filter(None, found))

    @property
    def is_testable(self) -> bool:
        return bool(self.examples or self.probes)

    @property
    def needs_set_up(self) -> bool:
        """Whether an example may depend on a line before it."""
        return not all(e.want for e in self.examples if e.form in ("doctest", "property"))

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


def from_prompt(job: Job) -> Contract:
    """All that the prompt asks for. Its first examples are the target's own, one for one."""
    target = job.target
    examples = with_corrections(target.examples, target.qualname, job.settings)
    return of_target(replace(target, examples=examples), job.context.names, job.context.preamble)


def of_target(target: Target, names: Collection[str], preamble: str = "") -> Contract:
    """Set-up lines, promises and calls that expect nothing do not make a user's contract."""
    examples = examples_of(target, names, preamble)
    own = any(e.origin == "user" and _expects(e, target.name) for e in examples)
    return Contract(examples, len(examples), own=own)


def _expects(example: Example, name: str) -> bool:
    if example.want or example.form in ("statement", "test"):
        return True
    nodes = ast.walk(tree_of(example.source)) if example.form in ("doctest", "property") else ()
    return any(name in (getattr(node, "id", ""), getattr(node, "attr", "")) for node in nodes)


def with_drafts(contract: Contract, reply: str, job: Job, calls_only: bool = False) -> Contract:
    """Add the examples in a reply. Every call in it is kept as a probe as well."""
    calls = read_calls(reply, job.target, job.context.names)
    contract = replace(contract, probes=tuple(dict.fromkeys(contract.probes + calls)))
    if calls_only:
        return contract
    drafts = read_drafts(reply, job.target, job.context.names)
    known = {example.source for example in contract.examples if example.want}
    new = tuple(example for example in drafts.examples if example.source not in known)
    checks = sum(bool(example.want) for example in new)
    # The set-up lines of the prompt and of the reply could bind the same name.
    fits = not known or (checks == len(new) and len(known) + checks <= MOST_CHECKS)
    return replace(
        contract,
        examples=contract.examples + (new if fits or contract.own else ()),
        dropped=tuple(dict.fromkeys((*contract.dropped, *drafts.dropped))),
    )


def corrected(contract: Contract, doubted: Sequence[Example], reply: str, job: Job) -> Contract:
    """The contract, with the outputs that a reply gives for the drafts in doubt."""
    written = read_drafts(reply, replace(job.target, examples=()), job.context.names)
    wants = {example.source: example.want for example in written.examples if example.want}
    for old in doubted:
        if wants.get(old.source, old.want) != old.want:
            new = replace(old, want=wants[old.source], origin="drafted")
            contract = contract.changing(old, new, f"The model first drafted {old.want}.")
    return contract


def with_probes(contract: Contract, job: Job, guessing: bool) -> Contract:
    """Add inputs that need no model: variations on those at hand, and from the signature."""
    target, context, seed = job.target, job.context, job.settings.seed or 0
    doctests = [e.source for e in contract.examples if e.form in ("doctest", "pair")]
    alone = [c for c in doctests if not contract.needs_set_up or inputs.literal_call(c, target)]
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


def can_be_tried(target: Target) -> bool:
    """Whether to run a line outside any function. Modules are imported before the guards go up,
    so an import is tried only where the user has named the module."""
    names_module = re.match(r"from \S+ import ", target.shown.rpartition("\n")[2])
    return target.place == "statement" or (target.place == "import" and bool(names_module))


def for_statement(target: Target) -> Contract:
    """A statement outside any function has no doctests, but the variable that it assigns to, whole
    or in part, shows how a candidate behaves."""
    assigned = ASSIGNMENT.match(target.shown.rpartition("\n")[2])
    return Contract(probes=(assigned[1] if assigned else "True",))
