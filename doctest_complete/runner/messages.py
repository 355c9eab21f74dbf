"""What the runner asks of a worker, what a trial reports, and how reports add up to a `Trial`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from doctest_complete.values import Example, Fault
from doctest_complete.values.trials import Halt, Outcome, Program, Stumble, Trial

NOT_RUN = Outcome(passed=False, halt="not run")


@dataclass(frozen=True)
class Preload:
    """Import those of these modules that are installed libraries."""

    modules: tuple[str, ...]


@dataclass(frozen=True)
class Copied:
    """One notebook value, pickled. It may point into those that were copied before it."""

    name: str
    data: Any
    buffers: tuple[Any, ...]


@dataclass(frozen=True)
class Forget:
    """Drop the copied values."""


@dataclass(frozen=True)
class Order:
    program: Program
    examples: tuple[Example, ...]
    #: The time limits for one example and for one top-level statement.
    example_seconds: float
    statement_seconds: float
    #: Top-level statements that are known to hang or crash, by their text.
    stuck: Mapping[str, Fault] = field(default_factory=dict)
    #: Notebook names that the trial must do without, each with the reason.
    uncopied: Mapping[str, str] = field(default_factory=dict)
    #: Submodules that the notebook has imported and the code reaches as attributes.
    submodules: tuple[str, ...] = ()
    #: The trial's temp folder, which does not exist yet.
    folder: str = ""
    #: The compiler flags of the `__future__` imports that the notebook has made.
    future_flags: int = 0
    #: A name in the code by which it may write from compiled code.
    writer: str = ""


@dataclass(frozen=True)
class Stage:
    """The trial starts on something that may hang or crash, and has `seconds` for it.

    In the step for the examples, each `Outcome` starts the time afresh.
    """

    kind: Literal["start", "value", "optional statement", "statement", "examples"]
    seconds: float
    #: The value's name or the statement's text.
    subject: str = ""
    line: int = 0
    column: int = 0


@dataclass(frozen=True)
class Finished:
    #: The library modules that the trial had to import for itself.
    imported: tuple[str, ...] = ()


#: Outside the step for the examples, an `Outcome` says that the step went wrong.
Signal = Stage | Outcome


@dataclass
class Summed:
    """The events of one trial, added up."""

    step: Stage = Stage("start", 0)
    outcomes: list[Outcome] = field(default_factory=list)
    stumbles: list[Stumble] = field(default_factory=list)
    #: For the examples that have no outcome of their own. It has a fault where the load failed.
    rest: Outcome = NOT_RUN
    stuck: dict[str, Fault] = field(default_factory=dict)
    #: Values that were pickled but could not be rebuilt.
    broken: dict[str, Fault] = field(default_factory=dict)
    #: Whether it ended early on a statement that another trial can leave out.
    retry: bool = False
    #: Whether a library has started threads in the worker, so that it can no longer fork.
    is_worker_spoilt: bool = False

    def add(self, event: Signal) -> None:
        if isinstance(event, Stage):
            self.step = event
        elif self.step.kind == "examples" or event.fault is None:
            self.outcomes.append(event)
        elif self.step.kind == "value":
            self.broken[self.step.subject] = event.fault
        elif self.step.kind == "optional statement":
            self.stumbles.append(Stumble(self.step.line, self.step.column, event))
            if event.halt in ("timeout", "crash"):
                self.stuck[self.step.subject] = event.fault
        else:
            self.rest = Outcome(False, fault=event.fault, halt=event.halt)

    def cut_short(self, halt: Halt, message: str, filename: str) -> None:
        """The trial's process died, or was killed, during the present step."""
        fault = Fault(halt.capitalize(), message)
        if self.step.line:
            code = self.step.subject.strip().partition("\n")[0]
            fault = Fault(fault.error_type, message, filename, self.step.line, code)
        self.add(Outcome(False, fault=fault, halt=halt))
        self.retry = self.step.kind == "optional statement"

    def stuck_before(self, program: Program) -> dict[str, Fault]:
        """The stuck statements that come before the focus, and so would stop any candidate."""
        above = "\n".join(program.source.split("\n")[: min(program.new_lines, default=1) - 1])
        return {text: fault for text, fault in self.stuck.items() if text.strip() in above}

    def trial(self, count: int, uncopied: tuple[tuple[str, str], ...] = ()) -> Trial:
        """The trial of `count` examples."""
        outcomes = (*self.outcomes, *[self.rest] * count)[:count]
        return Trial(outcomes, self.rest.fault, tuple(self.stumbles), uncopied)
