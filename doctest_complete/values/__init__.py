"""Frozen values that pass between the parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from doctest_complete.values.told import Sendable

TaskType = Literal["FUNCTION_BODY", "LINE", "STEP"]
Origin = Literal["user", "drafted", "observed"]
#: Where an example stands and how it is run. Only a `doctest` is in the target's own docstring as
#: it is run. `elsewhere` is a doctest of the class or a sibling, `pair` is from the prose,
#: `statement` is one of the cell's own that asserts something, `call` is one that only must not
#: raise, `blanks` stands for the statements whose blanks were filled, `test` is the call of a test
#: function, `property` is tried on many inputs, and `promise` says whether arguments change.
#: A `report` is our own: it calls a function in the trial, and hands back the value.
Form = Literal[
    "doctest",
    "elsewhere",
    "pair",
    "statement",
    "call",
    "blanks",
    "test",
    "property",
    "promise",
    "report",
]
Failure = Literal[
    "SYNTAX",
    "IMPORT",
    "WRONG_VALUE",
    "WRONG_TYPE",
    "MISSING_EXCEPTION",
    "WRONG_EXCEPTION",
    "UNEXPECTED_EXCEPTION",
    "TIMEOUT",
    "CRASH",
]
TRACEBACK_HEADER = "Traceback (most recent call last):"
#: The name of code that is in no file.
CELL = "<cell>"


@dataclass(frozen=True)
class Task:
    """What the user handed in: a prompt cell, or a record."""

    prompt: str
    #: Set for a record, whose prompt is a window onto a file and ends at its target.
    record_type: TaskType | None = None
    task_id: str | None = None
    #: A record's file, relative to the root, with forward slashes.
    path: str | None = None
    #: The Python file that is the prompt, and as which its candidates run.
    file: str = CELL
    #: The finished functions to work on, where the user named some of the prompt's.
    only: tuple[str, ...] = ()
    #: Whether each example that is marked as the model's is known to be as the model wrote it.
    has_true_marks: bool = False
    #: The earlier result cell that this one is to replace, so that its helpers will be gone.
    replaces: str = ""
    #: What was said of that cell.
    earlier_verdict: str = ""
    #: Where that was a change of the user's code: their cell, and then each attempt's.
    versions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Free:
    """A name that stands for any argument. Its type and its known values are source text."""

    name: str
    annotation: str = ""
    samples: tuple[str, ...] = ()
    #: The examples' arguments that are no literals, where there are no others.
    computed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Example:
    """One ``>>>`` statement and its expected output."""

    #: Without prompts, origin comment or final newline; with its doctest directives.
    source: str
    #: As doctest spells it (``<BLANKLINE>``, traceback header), without the final newline.
    want: str = ""
    origin: Origin = "user"
    #: Where it stands in the prompt, from 1; None for one that is not in the prompt.
    line: int | None = None
    form: Form = "doctest"
    #: The docstring whose names it shares: that of a hole goes by the hole's key. For a statement,
    #: it may count the equal statements above it.
    scope: str = field(default="", repr=False)
    #: The code that it cannot be understood without: a test's definition, or earlier statements.
    setup: str = field(default="", repr=False)
    #: A call as it stands in the cell, where comments may say what it should give.
    written: str = field(default="", repr=False, compare=False)
    #: What a property or a promise is about, and the exceptions that rule an input out.
    free: tuple[Free, ...] = field(default=(), repr=False)
    allowed: tuple[str, ...] = field(default=(), repr=False)
    #: Whether it is marked as the model's, but the user may have corrected it.
    pinned: bool = field(default=False, repr=False)
    #: Whether it was written as ``f(0) = 1``, which any equal value meets.
    is_equation: bool = field(default=False, repr=False)
    #: How it was read, where a reader may have expected otherwise.
    remark: str = field(default="", repr=False)
    #: For a report, what is called with the trial's names. `source` only says which it needs.
    call: Callable[[dict[str, Any]], object] | None = field(default=None, repr=False)

    @property
    def raises(self) -> bool:
        return self.want.startswith("Traceback (")


@dataclass(frozen=True)
class Variable:
    """A notebook variable that holds data, described without its contents."""

    name: str
    #: The class's own name, such as ``DataFrame`` or ``list``.
    type_name: str


@dataclass(frozen=True)
class Context:
    """What the model is told besides the target."""

    #: What the target refers to in the kernel or on disk, as Python text.
    notes: Sendable = Sendable("")
    #: The notes and the prompt's own start, cut to fit `room` characters.
    preamble: Sendable = Sendable("")
    room: int = 0
    #: The notebook's cells, as far as there is room beside those.
    notebook: Sendable = Sendable("")
    #: Every name that is bound where the target runs, builtins apart.
    names: frozenset[str] = frozenset()
    #: The statements that gave some of the notebook's names, and so would not change them.
    statements: frozenset[str] = frozenset()
    #: What the cell's own statements and examples take from the notebook, described.
    inputs: tuple[str, ...] = ()
    #: The tables and arrays that the notes describe.
    tables: tuple[str, ...] = ()
    #: Notebook variables that would suit the target's parameters, best first.
    variables: tuple[Variable, ...] = ()
    #: The top-level modules that the notebook has imported, which a candidate may import too.
    modules: frozenset[str] = frozenset()
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assumption:
    """Something that the prompt does not state."""

    text: str
    confidence: Literal["high", "medium", "low"]


@dataclass(frozen=True)
class Fault:
    """A traceback, reduced to the root cause of its chain at the last frame of the user's code."""

    error_type: str
    error_message: str
    file_path: str = ""
    line_number: int = 0
    failing_line_code: str = ""
    traceback: str = ""
    #: That frame's local variables, each as a short ``name = value``.
    local_values: tuple[str, ...] = ()
    #: Whether the user's code raised it on purpose, with a `raise` of its own.
    deliberate: bool = False

    @property
    def brief(self) -> str:
        """
        >>> Fault("ValueError", "Too big.").brief, Fault("Timeout", "").brief
        ('ValueError: Too big', 'Timeout')
        """
        return ": ".join(filter(None, (self.error_type, self.error_message.rstrip("."))))
