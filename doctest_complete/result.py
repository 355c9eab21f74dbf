"""The outcome of a completion, and its JSON form."""

from __future__ import annotations

import json
import types
import typing
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from functools import cache
from typing import Any, Literal

from doctest_complete.errors import InputError
from doctest_complete.values import Assumption, Failure, Fault, Origin, TaskType

#: Raise this when a field changes its meaning or goes, and migrate in `Result.from_dict`.
#: A new field with a default needs no new version.
FORMAT_VERSION = 1

#: How the warning about a draft that was left out begins.
DROPPED_DRAFT = "Dropped the draft"

Status = Literal["SUCCESS", "PARTIAL", "UNVERIFIED", "NEEDS_INPUT", "ERROR"]
Evidence = Literal["user", "agreed", "weak", "none"]
StopReason = Literal["passed", "budget", "cycle", "interrupted", "untestable", "question"]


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


@dataclass(frozen=True)
class Attempt:
    """One candidate in one round."""

    round: int
    #: The body, dedented, or the rest of the line.
    code: str
    #: `fixed` needed no model; `given` is the code under repair, or one kept from before.
    made: Literal["sampled", "repaired", "fixed", "given"]
    checks: tuple[Check, ...] = ()
    failure: Failure | None = None
    diagnosis: str = ""
    #: Why it was refused without regard to its outputs, such as for gaming the tests.
    rejected: str = ""
    chosen: bool = False


@dataclass(frozen=True)
class Option:
    """One answer to a question, and how many candidates gave it."""

    output: str
    votes: int


@dataclass(frozen=True)
class Question:
    """What to ask the user. With no `call`, the answer is words for the docstring."""

    text: str
    call: str = ""
    #: Statements that must run before the call.
    setup: tuple[str, ...] = ()
    #: The delivered code's own answer comes first.
    options: tuple[Option, ...] = ()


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


@dataclass(frozen=True, repr=False)
class Result:
    """What a completion gave, and how far to trust it. docs/reference.md has each field."""

    status: Status
    summary: str
    task_id: str | None = None
    task_type: TaskType | None = None
    evidence: Evidence = "none"
    stop_reason: StopReason | None = None
    tier: int | None = None
    iterations_used: int = 0
    doctests_passing: int = 0
    doctests_total: int = 0
    completion: str | None = None
    full_output: str = ""
    escalation: Escalation | None = None
    #: How far to trust the code, in one line.
    verdict: str = ""
    #: The target's qualified name; empty for a line outside any function.
    name: str = ""
    prompt: str = ""
    from_record: bool = False
    tier_reason: str = ""
    question: Question | None = None
    #: With `repair`, the change as a unified diff.
    diff: str = ""
    examples: tuple[Check, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    warnings: tuple[str, ...] = ()
    requests: tuple[Exchange, ...] = ()
    model: str = ""
    tokens: int = 0
    seconds: float = 0.0
    cached: bool = False
    format_version: int = FORMAT_VERSION

    def __repr__(self) -> str:
        return (
            f"<Result {self.status}, evidence {self.evidence}, "
            f"{self.doctests_passing} of {self.doctests_total} doctests>"
        )

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = json.loads(self.to_json())
        return data

    def to_json(self) -> str:
        """One line of JSON."""
        return json.dumps(asdict(self))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Result:
        """Read back what `to_dict` or `to_json` wrote, in this release or an earlier one.

        >>> result = Result("ERROR", "The prompt is empty.", warnings=("one",))
        >>> Result.from_dict(json.loads(result.to_json())) == result
        True
        """
        version = data.get("format_version") if isinstance(data, Mapping) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"This result has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade doctest_complete."
            )
        try:
            if version is None:
                raise TypeError("it has no format_version")
            result: Result = _build(cls, data)
        except TypeError as error:
            raise InputError(f"This is not a doctest_complete result: {error}.") from None
        return result


_hints = cache(typing.get_type_hints)


def _build(kind: Any, value: Any) -> Any:
    """Turn JSON data into the annotated type `kind`, or raise TypeError."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return None if value is None else _build(arguments[0], value)
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(_build(arguments[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, Mapping):
        present = [field.name for field in fields(kind) if field.name in value]
        return kind(**{name: _build(_hints(kind)[name], value[name]) for name in present})
    if origin is Literal and value in arguments:
        return value
    if origin is None and isinstance(value, (int, float) if kind is float else kind):
        return value
    raise TypeError(f"{value!r:.60} does not fit {kind}")
