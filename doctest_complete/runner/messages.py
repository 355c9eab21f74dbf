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


@dataclass(frozen=True)
class Failed:
    """The present step, which is no example, went wrong."""

    fault: Fault
    halt: Halt | None = None
    reached: tuple[str, ...] = ()
    lacks: str = ""


@dataclass(frozen=True)
class Finished:
    #: The library modules that the trial had to import for itself.
    imported: tuple[str, ...] = ()


Signal = Stage | Failed | Outcome | Finished


@dataclass
class Summed:
    """The events of one trial, added up."""

    step: Stage = Stage("start", 0)
    outcomes: list[Outcome] = field(default_factory=list)
    stumbles: list[Stumble] = field(default_factory=list)
    load_failure: Failed | None = None
    stuck: dict[str, Fault] = field(default_factory=dict)
    #: Values that were pickled but could not be rebuilt.
    broken: dict[str, Fault] = field(default_factory=dict)
    #: Whether it ended early on something that another trial can leave out.
    retry: bool = False
    #: Whether a library has started threads in the worker, so that it can no longer fork.
    is_worker_spoilt: bool = False

    def add(self, event: Signal) -> None:
        if isinstance(event, Stage):
            self.step = event
        elif isinstance(event, Outcome):
            self.outcomes.append(event)
        elif isinstance(event, Failed):
            self._fail(event)

    def cut_short(self, fault: Fault, halt: Halt) -> None:
        """The trial's process died, or was killed, during the present step."""
        if self.step.kind == "examples":
            self.add(Outcome(passed=False, fault=fault, halt=halt))
        else:
            self.add(Failed(fault, halt))
            self.retry = self.load_failure is None

    def stuck_before(self, program: Program) -> dict[str, Fault]:
        """The stuck statements that come before the focus, and so would stop any candidate."""
        above = "\n".join(program.source.split("\n")[: min(program.new_lines, default=1) - 1])
        return {text: fault for text, fault in self.stuck.items() if text.strip() in above}

    def trial(self, count: int, uncopied: tuple[tuple[str, str], ...] = ()) -> Trial:
        """The trial of `count` examples."""
        failure = self.load_failure
        rest = Outcome(passed=False, fault=failure.fault, halt=failure.halt) if failure else NOT_RUN
        outcomes = (*self.outcomes, *[rest] * count)[:count]
        return Trial(outcomes, failure.fault if failure else None, tuple(self.stumbles), uncopied)

    def _fail(self, failure: Failed) -> None:
        if self.step.kind == "value":
            self.broken[self.step.subject] = failure.fault
            self.retry = True
        elif self.step.kind == "optional statement":
            outcome = Outcome(False, **vars(failure))
            self.stumbles.append(Stumble(self.step.line, outcome))
            if failure.halt in ("timeout", "crash"):
                self.stuck[self.step.subject] = failure.fault
        else:
            self.load_failure = failure
