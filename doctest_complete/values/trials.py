"""What the engine asks of a runner."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, Protocol

from doctest_complete.values import CELL, Example, Fault
from doctest_complete.values.words import has_address

#: The type of a fault that lies in this package, and not in the code on trial.
OWN_ERROR = "InternalError"
Halt = Literal["timeout", "crash", "blocked", "not run"]
#: What a call into the code tried: a usual input, next to nothing, or one that it refuses.
CallKind = Literal["ordinary", "edge", "error"]


@dataclass(frozen=True)
class Span:
    """Lines that are on trial, from 1."""

    #: The key of the hole that they fill; empty for an import, a helper or a changed header.
    hole: str
    first: int
    last: int

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


@dataclass(frozen=True)
class Program:
    """A module to try."""

    source: str
    #: The code on trial. A top-level statement elsewhere that fails is skipped and reported.
    #: With None, any failure stops the load.
    focus: tuple[Span, ...] | None = None
    filename: str = CELL
    #: Whether it runs with none of the user's data: no notebook value, file, module or environment.
    sealed: bool = False
    #: If set, the code in the holes is taken out, and they give this expression instead.
    decoy: str = ""
    #: Whether the code on trial goes through its sets backwards, where their order can vary.
    turns_sets: bool = False
    #: If set, it runs in a new interpreter that hashes strings by this seed.
    hash_seed: int = 0

    @property
    def is_file(self) -> bool:
        """A sealed trial is not told where its file is."""
        return self.filename.endswith(".py") and not self.sealed

    @property
    def holes(self) -> list[Span]:
        return [span for span in self.focus or () if span.hole]

    @cached_property
    def new_lines(self) -> frozenset[int]:
        return frozenset(line for span in self.focus or () for line in span.lines)


@dataclass(frozen=True)
class Outcome:
    """What one example did."""

    #: The standard doctest verdict, directives included.
    passed: bool
    #: The output, spelt so that it could stand as the example's `want`.
    got: str = ""
    #: The class's own name for an expression's value, such as ``float64``; else empty.
    value_type: str = ""
    #: Equal for values that differ only in spelling: a set's or dict's order, a NumPy scalar,
    #: 2 for 2.0, a float's last digits. A Python literal wherever the value has one.
    canonical: str = ""
    fault: Fault | None = None
    #: Why it did not finish. `blocked`: a guard refused it, even if the code caught that.
    #: `crash` includes exits and the memory and output limits. `not run` follows a dead trial.
    halt: Halt | None = None
    #: The holes of which it executed a line.
    reached: tuple[str, ...] = ()
    #: Why its failure may be the copy's fault and not the code's, as a sentence.
    doubt: str = ""
    #: Whether a credential was masked in it, so that it can stand in no example or question.
    masked: bool = False
    #: The reprs of the first items, where the value is an iterator that was not expected as such.
    yielded: tuple[str, ...] | None = None
    #: The parameters whose arguments the focus changed; None where it got none that can change.
    changed: tuple[str, ...] | None = None
    #: What its calls into the holes tried.
    call_kinds: frozenset[CallKind] = frozenset()
    #: For a failed assert of an equality, the repr of the other side.
    wanted: str = ""
    #: The assignment that a property failed on, or one that plain doctest needs to run it.
    inputs: str = ""
    #: The name that it lacked, where it raised a NameError.
    lacks: str = ""
    #: Whether the value is a table with spaces round a text, which could pass for its layout.
    has_padded_text: bool = False
    #: How many of the program's asserts it ran.
    asserts: int = 0
    #: The warnings that it gave, each as its class and its message.
    warned: tuple[str, ...] = ()
    #: For a property, the number of inputs that it was tried on.
    tried: int = 0
    #: What a report's function returned.
    value: Any = None

    @property
    def is_answer(self) -> bool:
        """A value is an answer, and so is an exception that the code raises on purpose."""
        return not self.halt and (self.fault is None or self.fault.deliberate)

    @property
    def shows_address(self) -> bool:
        """Whether the output holds a memory address, and so will differ on another run."""
        return has_address(self.got)


@dataclass(frozen=True)
class Stumble:
    """A top-level statement that failed, and was skipped."""

    line: int
    column: int
    outcome: Outcome


@dataclass(frozen=True)
class Trial:
    #: One for each example, in order. Where the load failed, each has that fault and halt.
    outcomes: tuple[Outcome, ...]
    load_fault: Fault | None = None
    stumbles: tuple[Stumble, ...] = ()
    #: Notebook names that the trial refers to and that could not be copied, each with the reason.
    uncopied: tuple[tuple[str, str], ...] = ()

    @property
    def skipped(self) -> tuple[Fault, ...]:
        return tuple(each.outcome.fault for each in self.stumbles if each.outcome.fault)


class Runner(Protocol):
    #: Whether its trials change the notebook's own objects.
    is_live: bool

    def warm(self, source: str) -> None:
        """Get ready, in the background, for programs that use what `source` uses."""

    def run(self, program: Program, examples: tuple[Example, ...], timeout: float) -> Trial:
        """Load the program, then run the examples in order, sharing names as doctest does.

        An example that is one of the program's own statements gets the outcome of the load.
        """

    def freeze(self, source: str) -> None:
        """Copy the names that `source` mentions, and never read the live ones again."""

    def close(self) -> None:
        """Let go of any process. The copy of the names stays, for later runs."""


def report(function: Callable[..., object], *arguments: object, uses: str = "") -> Example:
    """An example whose `Outcome.value` is ``function(names, *arguments)``, called in the trial.

    The function has to be importable. `uses` is code that reads the notebook's names that it needs.
    """
    return Example(uses, form="report", call=partial(_call_with_names, function, arguments))


def call(
    runner: Runner,
    program: Program,
    timeout: float,
    function: Callable[..., object],
    *arguments: object,
    uses: str = "",
) -> Outcome:
    """Load the program, and make one `report`."""
    return runner.run(program, (report(function, *arguments, uses=uses),), timeout).outcomes[0]


def _call_with_names(
    function: Callable[..., object], arguments: tuple[object, ...], names: dict[str, Any]
) -> object:
    return function(names, *arguments)
