"""The parts of a result: how examples and attempts did, what was sent, and what to ask."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from doctest_complete.values import Example, Failure, Fault, Form, Origin
from doctest_complete.values.preview import Preview

#: How the warning about a draft that was left out begins.
DROPPED_DRAFT = "Dropped the draft"

COUNTS_FOR_NOTHING = "so it counts for nothing."
Status = Literal["SUCCESS", "PARTIAL", "UNVERIFIED", "NEEDS_INPUT", "ERROR"]
Evidence = Literal["user", "agreed", "weak", "none"]
Made = Literal["sampled", "repaired", "fixed", "given"]
StopReason = Literal["passed", "budget", "cycle", "interrupted", "untestable", "question", "error"]


@dataclass(frozen=True)
class Check:
    """One example, and how one candidate did on it."""

    source: str
    want: str
    origin: Origin
    #: None where it was not run, or a guard blocked it.
    passed: bool | None = None
    got: str = ""
    failure: Failure | None = None
    fault: Fault | None = None
    #: What was changed about the example, if anything.
    note: str = ""
    form: Form = "doctest"
    #: A statement to write before it in the docstring, so that plain doctest can run it.
    setup: str = ""
    #: The keys of the holes that it is about: its docstring's, or else those that it reached.
    holes: tuple[str, ...] = ()
    #: Whether it ran, reached the code and could have failed.
    vouches: bool = False
    #: For a property, the number of inputs that it was tried on.
    tried: int = 0

    @property
    def is_idle(self) -> bool:
        """Whether it looks like a claim, and counts for nothing. Its note says why."""
        return self.note.endswith(COUNTS_FOR_NOTHING)

    @property
    def may_be_green(self) -> bool:
        """Green is for what vouches for the code, and only the user's examples do."""
        return self.origin == "user" and not self.is_idle

    @classmethod
    def of(cls, example: Example) -> Check:
        """The example, not yet run."""
        holes = (example.scope,) if example.scope else ()
        said = example.source, example.want, example.origin
        return cls(*said, note=example.remark, form=example.form, holes=holes)

    def unjudged(self) -> Check:
        """Neither passed nor failed, as the code is not to answer for it."""
        return replace(self, passed=None, failure=None)


@dataclass(frozen=True)
class Attempt:
    """One candidate in one round."""

    round: int
    #: Only the new code, dedented.
    code: str
    #: `fixed` needed no model; `given` is the code under repair, or one kept from before.
    made: Made
    checks: tuple[Check, ...] = ()
    failure: Failure | None = None
    diagnosis: str = ""
    #: Why it was refused without regard to its outputs, such as for gaming the tests.
    rejected: str = ""
    chosen: bool = False
    #: The prompt with the code in its holes. Empty where an earlier format stored only a body.
    cell: str = ""


@dataclass(frozen=True)
class Option:
    """One answer to a question, and how many candidates gave it."""

    output: str
    votes: int
    #: For a step, what this answer looks like.
    preview: Preview | None = None


@dataclass(frozen=True)
class Question:
    """What to ask the user. With no `call`, the answer is words for the docstring."""

    text: str
    call: str = ""
    #: Statements that must run before the call.
    setup: tuple[str, ...] = ()
    #: The delivered code's own answer comes first.
    options: tuple[Option, ...] = ()
    #: Whether the call has the user's rows or variables in it.
    has_data: bool = False


@dataclass(frozen=True)
class Better:
    """A candidate that the comparison prefers to the code that was delivered."""

    code: str
    diff: str
    why: str


@dataclass(frozen=True)
class Escalation:
    failing: str
    diagnosis: str
    why_stopped: str
    what_to_do: str


@dataclass(frozen=True)
class Exchange:
    """One request to the model, exactly as it was sent."""

    purpose: str
    system: str
    user: str
    prefill: str = ""
    samples: int = 1
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Explanation:
    """Why a function fails, with nothing of a solution in it."""

    #: The smallest example that it fails, and how.
    failure: str = ""
    #: Each line that ran on that example, with the variables that it changed.
    steps: tuple[tuple[int, str, str], ...] = ()
    #: The line of the prompt to look at, and its text; 0 where no fix singles one out.
    line: int = 0
    code: str = ""
