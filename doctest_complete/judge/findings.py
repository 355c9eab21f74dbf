"""How one candidate did against one contract."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.drafts.flaws import only_names_a_type
from doctest_complete.claims.judging.diagnosis import WRONG_ANSWERS, diagnose
from doctest_complete.claims.stated.cell import has_assert
from doctest_complete.judge.reasons import Reason
from doctest_complete.source.bindings import bound_names, free_names, mentioned_names, tree_of
from doctest_complete.values import Example, Failure
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import CallKind, Outcome

if TYPE_CHECKING:
    from doctest_complete.tables.observer import Observation

#: Where the code takes no input, there is no other case.
_ORDINARY = frozenset[CallKind](["ordinary"])


@dataclass(frozen=True)
class Findings:
    contract: Contract
    #: One of each for every example of the contract; no outcomes where nothing was run.
    checks: tuple[Check, ...]
    outcomes: tuple[Outcome, ...] = ()
    probes: Mapping[str, Outcome] = field(default_factory=dict)
    failure: Failure | None = None
    diagnosis: str = ""
    #: Why the code cannot be delivered at all.
    rejected: str = ""
    #: Why the examples that count could not be run, through no fault of the code.
    obstacle: Reason | None = None
    #: What the finished cell raised in the kernel, after its trial.
    raised: Reason | None = None
    #: The prompt's own top-level statements that a guard blocked.
    held_back: tuple[str, ...] = ()
    #: The parameters whose arguments it changes, though the prose does not speak of that.
    changes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    #: By their keys, the holes that still lack code, each with the words for that.
    unfilled: Mapping[str, str] = field(default_factory=dict)
    #: For each broken example, the hole in whose docstring it stands, and how to mend it.
    aside: tuple[tuple[str, str], ...] = ()
    #: The holes whose code could be taken out, and every claim would still pass.
    unnoticed: frozenset[str] = frozenset()
    #: For a step, its outcome.
    report: Observation | None = None
    #: Whether it ran on the notebook's own objects.
    was_live: bool = False

    @classmethod
    def unrun(cls, contract: Contract) -> Findings:
        return cls(contract, tuple(map(Check.of, contract.examples)))

    def diagnosed(self) -> Findings:
        """With the failure that its checks and holes amount to, if any."""
        if self.unfilled:
            return replace(self, failure="SYNTAX", diagnosis=" ".join(self.unfilled.values()))
        if not (failing := self.failing):
            return replace(self, failure=None, diagnosis="")
        return replace(self, failure=failing[0].failure, diagnosis=diagnose(failing[0]))

    def about(self, key: str) -> Findings:
        """What concerns one hole: its own examples, and the others' that it helped to pass."""

        def narrowed(outcome: Outcome) -> Outcome:
            return replace(outcome, reached=(key,) if key in outcome.reached else ())

        def has_helped(at: int) -> bool:
            is_later = self.checks[at].vouches and key in reached_by(claims, self.outcomes, at)
            return bool(self.checks[at].passed) and (is_later or key in self.outcomes[at].reached)

        claims = self.contract.examples
        helped = set(filter(has_helped, range(len(self.outcomes))))
        mine = [at for at, check in enumerate(self.checks) if key in check.holes or at in helped]
        examples = tuple(self.contract.examples[at] for at in mine)
        probes = {c: narrowed(o) for c, o in self.probes.items() if o.reached[:1] == (key,)}
        given = sum(at < self.contract.given for at in mine)
        noticing = set() if key in self.unnoticed else helped
        checks = (
            replace(self.checks[at], vouches=self.checks[at].vouches and at in noticing)
            for at in mine
        )
        found = replace(
            self,
            contract=replace(self.contract, examples=examples, given=given, probes=tuple(probes)),
            checks=tuple(checks),
            outcomes=tuple(narrowed(self.outcomes[at]) for at in mine if self.outcomes),
            probes=probes,
            unfilled={hole: words for hole, words in self.unfilled.items() if hole == key},
            aside=tuple(pair for pair in self.aside if pair[0] == key),
        )
        return found.diagnosed() if self.failing or self.unfilled else found

    @property
    def blamed(self) -> tuple[str, ...]:
        """The holes that lack code, or else those that the first failing example went through."""
        if self.unfilled or not self.failing:
            return tuple(self.unfilled)
        at = self.checks.index(self.failing[0])
        return reached_by(self.contract.examples, self.outcomes, at) or self.checks[at].holes

    @property
    def failing(self) -> list[Check]:
        """The failed examples that count. A crash says the most, so those come first."""
        crashes = self.crashes
        return [*crashes, *(check for check in self._failed.values() if check not in crashes)]

    @property
    def crashes(self) -> list[Check]:
        """The failed examples on which the code gave no answer at all."""
        return [
            check
            for label, check in self._failed.items()
            if check.fault and label not in self.answers and check.failure not in WRONG_ANSWERS
        ]

    @property
    def failing_drafts(self) -> tuple[Example, ...]:
        examples = dict(zip(self.contract.labels, self.contract.examples, strict=True))
        failed = (examples[label] for label in self._failed)
        return tuple(e for e in failed if e.origin != "user" and not e.pinned)

    @property
    def trouble(self) -> str:
        """What makes two failures the same one: the example, or else the diagnosis."""
        return self.failing[0].source if self.failing else self.diagnosis

    @property
    def sound(self) -> bool:
        return not (self.rejected or self.failure)

    @property
    def was_run(self) -> bool:
        return bool(self.outcomes or self.probes)

    @property
    def has_run(self) -> bool:
        """Whether an example executed the code, and passed."""
        pairs = zip(self.checks, self.outcomes, strict=False)
        ran = (c for c, outcome in pairs if c.vouches or (c.passed and outcome.reached))
        return bool(self.report) or any(not only_names_a_type(check.source) for check in ran)

    @property
    def is_vouched(self) -> bool:
        """Whether an ordinary case of the user's bears it out.

        A call with no output is one only for code that otherwise raises, as a validator does.
        """
        shown = self.vouched_kinds(mute=False)
        return "ordinary" in shown or (
            shown == {"error"} and "ordinary" in self.vouched_kinds(mute=True)
        )

    def vouched_kinds(self, *, mute: bool) -> set[CallKind]:
        """What was tried by those of the user's examples that pass, and could have failed."""
        examples = self.contract.examples
        places = (at for at, c in enumerate(self.checks) if c.vouches and c.origin == "user")
        chosen = (at for at in places if _is_mute(examples[at]) == mute)
        return {each for at in chosen for each in _call_kinds(examples, self.outcomes, at)}

    @property
    def warned(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for outcome in self.outcomes for each in outcome.warned))

    def passed(self, *origins: str) -> int:
        """A pinned example weighs as the user's."""
        pairs = zip(self.contract.examples, self.checks, strict=True)
        return sum(
            bool(c.passed) for e, c in pairs if ("user" if e.pinned else c.origin) in origins
        )

    @cached_property
    def answers(self) -> dict[str, Outcome]:
        """What the code gave on each input where it neither crashed nor was stopped."""
        tried = zip(self.contract.labels, self.contract.examples, self.outcomes, strict=False)
        given = {
            label: outcome for label, example, outcome in tried if example.want and not example.free
        }
        return {call: o for call, o in {**given, **self.probes}.items() if o.is_answer}

    @cached_property
    def _failed(self) -> dict[str, Check]:
        contract = self.contract
        return {
            label: check
            for label, example, check in zip(
                contract.labels, contract.examples, self.checks, strict=True
            )
            if check.passed is False and contract.counts(example)
        }


def reached_by(
    examples: Sequence[Example], outcomes: Sequence[Outcome], at: int
) -> tuple[str, ...]:
    """The holes that an example reached, with those that its docstring had reached before."""
    scope = examples[at].scope
    earlier = [place for place in range(at) if scope and examples[place].scope == scope]
    return tuple(dict.fromkeys(key for place in (at, *earlier) for key in outcomes[place].reached))


def _call_kinds(
    examples: Sequence[Example], outcomes: Sequence[Outcome], at: int
) -> frozenset[CallKind]:
    """What an example's calls tried. It may also look at what earlier ones gave or did."""

    def tree(place: int) -> ast.Module:
        return tree_of(f"{examples[place].setup}\n{examples[place].source}")

    if examples[at].raises:
        return frozenset(["error"])
    own = outcomes[at].call_kinds
    if "ordinary" in own:
        return own
    earlier = [place for place in range(at) if examples[place].scope == examples[at].scope]
    bound = {name for place in earlier for name in bound_names(tree(place))}
    variables = mentioned_names(tree(at)) & bound
    if own:
        # As `len(queue)` does after `queue.clear()`.
        mute = (place for place in earlier if _is_mute(examples[place]))
        related = [place for place in mute if variables & free_names(tree(place))]
    else:
        # As `x` does after `x = f(0)`.
        calling = [place for place in earlier if outcomes[place].call_kinds]
        related = [p for p in calling if variables & mentioned_names(tree(p))] or calling[-1:]
    return own.union(*(outcomes[place].call_kinds for place in related)) or _ORDINARY


def _is_mute(example: Example) -> bool:
    """Whether it is a doctest with no output, which may have been forgotten."""
    return example.form == "doctest" and not (example.want or has_assert(tree_of(example.source)))
