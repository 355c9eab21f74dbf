"""A place in a prompt where code is wanted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from doctest_complete.holes.frame import Frame
from doctest_complete.values import Example, TaskType

LinePlace = Literal[
    "function", "import", "constant", "class attribute", "decorator", "type alias", "statement"
]


@dataclass(frozen=True)
class Layout:
    """Where things go in a prompt. Only placement and delivery need it."""

    #: The prompt as it was read, mended. Every offset here points into it.
    text: str = ""
    #: Where the code goes: at the end of the function's last line, or at the cursor.
    gap: int = 0
    #: The code's indent, and one step of indentation.
    indent: str = ""
    unit: str = "    "
    #: The spans that the code replaces: a stub, or a body under repair.
    replaced: tuple[tuple[int, int], ...] = ()
    #: An exercise's given lines, among which the code goes.
    frame: Frame | None = None
    #: The span of the docstring that holds the examples; an empty one where it would go.
    docstring: tuple[int, int] | None = None
    docstring_indent: str = ""
    #: The end of the line that comments about the examples follow, and their indent.
    comments: tuple[int, str] | None = None
    #: Where a one-line function was broken in two to make room, and what stood there.
    fold: tuple[int, int, str] | None = None
    #: The runnable text before and after the code.
    head: str = ""
    tail: str = ""
    #: The function's decorators, signature and docstring, whatever their spelling.
    signature: str = ""
    #: Whether the prompt is a window onto a longer file.
    window: bool = False


@dataclass(frozen=True)
class Target:
    """The place in a prompt where code is wanted. All text but `prompt` has LF line ends."""

    prompt: str
    task_type: TaskType
    #: Such as ``Tally.add`` or ``outer.inner``; empty for a line outside any function.
    qualname: str
    #: What directly holds the function.
    owner: Literal["module", "class", "function"]
    #: The qualified name that an example calls to reach the target; empty where none can.
    entry: str
    #: The prompt as a module that parses: the gap is plugged, and what cannot parse is left out.
    skeleton: str
    #: The line of the function's ``def`` in `skeleton`; 0 where there is no function.
    def_line: int
    #: The prompt's text before and after `shown`.
    before: str
    after: str
    #: The target as a model should see it, dedented: decorators, header, docstring, comments and
    #: any code so far. It has no stub and no body under repair; a line task's ends at the cursor.
    #: An exercise with given statements is shown whole, with its gaps.
    shown: str
    #: From ``def`` to its colon, dedented.
    header: str
    #: The docstring without its examples, then the stub's comments.
    prose: str
    examples: tuple[Example, ...] = ()
    #: The body under repair, dedented, without its docstring.
    body: str | None = None
    #: For a line task, where the line stands.
    place: LinePlace | None = None
    #: What was read otherwise than it was written, in words for the user.
    notices: tuple[str, ...] = ()
    #: For an exercise with given statements, `shown` up to its first gap.
    begun: str = ""
    #: The cell's other functions that have no code to rely on, by their qualified names.
    unfinished: tuple[str, ...] = ()
    layout: Layout = Layout()

    @property
    def name(self) -> str:
        return self.qualname.rpartition(".")[2]
