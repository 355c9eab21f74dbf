"""The examples that candidates are tried on, and how they are first drawn up."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from doctest_complete.engine.asking import SAMPLING, Asker
from doctest_complete.protocols import Request
from doctest_complete.result import DROPPED_DRAFT
from doctest_complete.steps import inputs
from doctest_complete.steps.drafts import MOST_CHECKS, read_calls, read_drafts
from doctest_complete.steps.prompts import Prompts
from doctest_complete.values import Context, Example, Target

VARIED_PROBES = 8
SIGNATURE_PROBES = 2


@dataclass(frozen=True)
class Contract:
    #: The prompt's own examples come first, and are never removed.
    examples: tuple[Example, ...] = ()
    #: Expressions with no expected output, run only to compare candidates.
    probes: tuple[str, ...] = ()
    #: Whether the user's examples alone decide.
    own: bool = False
    #: For an example's source, how it was changed.
    changes: tuple[tuple[str, str], ...] = ()
    #: Drafts that were left out, each with the reason.
    dropped: tuple[tuple[str, str], ...] = ()

    def counts(self, example: Example) -> bool:
        return example.origin == "user" or not self.own

    @property
    def needs_set_up(self) -> bool:
        """Whether an example may depend on a line before it."""
        return not all(example.want for example in self.examples)

    @property
    def warnings(self) -> list[str]:
        return [f"{DROPPED_DRAFT} `{source}`: {why}." for source, why in self.dropped]

    def changing(self, old: Example, new: Example, note: str) -> Contract:
        examples = tuple(new if example is old else example for example in self.examples)
        return replace(self, examples=examples, changes=(*self.changes, (new.source, note)))

    def dropping(self, old: Example, reason: str) -> Contract:
        examples = [example for example in self.examples if example is not old]
        while examples and examples[-1].line is None and not examples[-1].want:
            examples.pop()  # Set-up for nothing.
        return replace(
            self, examples=tuple(examples), dropped=(*self.dropped, (old.source, reason))
        )


def from_prompt(target: Target) -> Contract:
    """The prompt's own examples. Set-up lines alone do not make a user's contract."""
    own = any(
        example.origin == "user" and (example.want or target.name in example.source)
        for example in target.examples
    )
    return Contract(target.examples, own=own)


def with_drafts(
    contract: Contract, asker: Asker, prompts: Prompts, context: Context, request: Request
) -> Contract:
    """Have the model draft examples. Every call that it writes is kept as a probe as well."""
    contract = _read(contract, asker.ask(request), prompts, context)
    if not contract.probes and not any(example.want for example in contract.examples):
        replies = asker.ask(request, 3 if prompts.continues else 1, SAMPLING)
        contract = _read(contract, replies, prompts, context)
    return contract


def with_probes(contract: Contract, target: Target, context: Context, seed: int) -> Contract:
    """Add inputs that need no model: variations on those at hand, and from the signature."""
    tried = [example.source for example in contract.examples]
    alone = [c for c in tried if not contract.needs_set_up or inputs.literal_call(c, target)]
    varied = inputs.vary([*alone, *contract.probes], target, seed=seed, limit=VARIED_PROBES)
    wanted = SIGNATURE_PROBES if varied else VARIED_PROBES
    typed = inputs.from_signature(target, context, seed=seed, limit=wanted)
    calls = dict.fromkeys((*contract.probes, *typed, *varied))
    # An edge case is the likeliest to hang, which ends the trial for the calls after it.
    probes = sorted((call for call in calls if call not in tried), key=inputs.is_edge)
    return replace(contract, probes=tuple(probes))


def can_be_tried(target: Target) -> bool:
    """Whether to run a line outside any function. Modules are imported before the guards go up,
    so an import is tried only where the user has named the module."""
    names_module = re.match(r"from \S+ import ", target.shown.rpartition("\n")[2])
    return target.place == "statement" or (target.place == "import" and bool(names_module))


def for_statement(target: Target) -> Contract:
    """A statement outside any function has no doctests, but the value that it assigns shows
    how a candidate behaves."""
    assigned = re.match(r"\s*(\w+)\s*=(?!=)", target.shown.rpartition("\n")[2])
    return Contract(probes=(assigned[1] if assigned else "True",))


def _read(
    contract: Contract, replies: Sequence[str], prompts: Prompts, context: Context
) -> Contract:
    for reply in map(prompts.without_preamble, replies):
        drafts = read_drafts(reply, prompts.target, context.names)
        calls = read_calls(reply, prompts.target, context.names)
        known = {example.source for example in contract.examples if example.want}
        new = tuple(example for example in drafts.examples if example.source not in known)
        checks = sum(bool(example.want) for example in new)
        # Two replies' set-up lines could bind the same name.
        fits = not known or (checks == len(new) and len(known) + checks <= MOST_CHECKS)
        contract = replace(
            contract,
            examples=contract.examples + (new if fits or contract.own else ()),
            probes=tuple(dict.fromkeys(contract.probes + calls)),
            dropped=tuple(dict.fromkeys((*contract.dropped, *drafts.dropped))),
        )
    return contract
