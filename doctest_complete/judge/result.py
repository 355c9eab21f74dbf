"""The outcome of a completion, and its JSON form."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from doctest_complete.values import Assumption, TaskType
from doctest_complete.values.attempts import (
    DROPPED_DRAFT,
    Attempt,
    Better,
    Check,
    Escalation,
    Evidence,
    Exchange,
    Explanation,
    Question,
    Status,
    StopReason,
)
from doctest_complete.values.errors import InputError
from doctest_complete.values.preview import Preview

if TYPE_CHECKING:
    from pydantic import TypeAdapter

#: Raise this when a field comes, goes or changes its meaning, and migrate in `Result.from_dict`.
FORMAT_VERSION = 3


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
    #: Whether the work goes on, so that a later result will say more.
    comparing: bool = False
    better: Better | None = None
    #: With several targets, the result of each.
    parts: tuple[Result, ...] = ()
    #: For a step, its outcome.
    preview: Preview | None = None
    #: Those of `warnings` that tell of a draft that was left out.
    dropped: tuple[str, ...] = ()
    #: The prompt's own statements that a guard blocked, and that are left for the user to run.
    held_back: tuple[str, ...] = ()
    #: Whether a trial in the kernel could settle what the copy could not.
    needs_kernel: bool = False
    #: Whether its cell is the user's to run: it fills blanks, or changes a function only named.
    unrun: bool = False
    #: With `explain`, in place of any code.
    explanation: Explanation | None = None
    #: Each setting that shaped it, as text.
    settings: tuple[tuple[str, str], ...] = ()

    @property
    def code(self) -> str | None:
        """The chosen attempt's."""
        return next((attempt.code for attempt in self.attempts if attempt.chosen), None)

    @property
    def label(self) -> str:
        """What a sentence calls it, as a part of a cell."""
        return f"`{self.name}`" if self.name else "The blanks"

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
        if version is None:
            raise InputError("This is not a doctest_complete result: it has no format_version.")
        from pydantic import ValidationError

        try:
            result = _reader().validate_python(dict(data))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            raise InputError(f"This is not a doctest_complete result: {cause}.") from None
        return result if version == FORMAT_VERSION else _migrated(result, version)


def _migrated(result: Result, version: int) -> Result:
    """Up to version 2 an attempt was one body, and a cell with several targets had none."""
    if version == 1:
        dropped = tuple(text for text in result.warnings if text.startswith(DROPPED_DRAFT))
        result = replace(result, dropped=dropped)
    attempts = result.attempts
    if result.parts and result.completion is not None:
        whole = Attempt(result.iterations_used, result.completion, "given", result.examples)
        attempts = (replace(whole, chosen=True, cell=result.full_output),)
    parts = tuple(_migrated(part, version) for part in result.parts)
    return replace(result, format_version=FORMAT_VERSION, attempts=attempts, parts=parts)


@cache
def _reader() -> TypeAdapter[Result]:
    from pydantic import TypeAdapter

    return TypeAdapter(Result)
