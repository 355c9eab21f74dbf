"""A place in a prompt where code is wanted."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from doctest_complete.holes.frame import Frame
from doctest_complete.source.indentation import dedent_code
from doctest_complete.source.lines import Edit
from doctest_complete.source.outline import Block
from doctest_complete.values import Example, TaskType

LinePlace = Literal[
    "function", "import", "constant", "class attribute", "decorator", "type alias", "statement"
]


#: The keys of the holes that are in no function.
BLANKS, LINE, STEP = "the blanks", "the line", "the step"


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
    #: Edits that remove what the code replaces: a stub, or a body under repair.
    cuts: tuple[Edit, ...] = ()
    #: An exercise's given lines, among which the code goes.
    frame: Frame | None = None
    #: The span of the docstring that holds the examples; an empty one where it would go.
    docstring: tuple[int, int] | None = None
    docstring_indent: str = ""
    #: The end of the line that comments about the examples follow, and their indent.
    comments: tuple[int, str] | None = None
    #: Where a one-line function was broken in two to make room, and what stood there.
    fold: Edit | None = None
    #: The runnable text before and after the code.
    head: str = ""
    tail: str = ""
    #: The span of the function's decorators and ``def``, up to the colon.
    header: tuple[int, int] = (0, 0)
    #: Where the top-level statement that holds it starts, with the comments above that.
    top: int = 0
    #: The class whose method it is.
    holder: Block | None = field(default=None, compare=False)
    #: Whether the prompt is a window onto a longer file.
    window: bool = False


@dataclass(frozen=True)
class Target:
    """The place in a prompt where code is wanted. All text but `prompt` has LF line ends."""

    prompt: str
    task_type: TaskType
    layout: Layout
    #: Its name among the cell's holes. A function's is its `qualname`, unless that comes twice.
    key: str
    #: Such as ``Tally.add`` or ``outer.inner``; empty outside any function.
    qualname: str = ""
    #: What directly holds the function.
    owner: Literal["module", "class", "function"] = "module"
    #: The qualified name that an example calls to reach the target; empty where none can.
    entry: str = ""
    #: The prompt as a module that parses: the gap is plugged, and what cannot parse is left out.
    skeleton: str = ""
    #: The line of the function's ``def`` in `skeleton`; 0 where there is no function.
    def_line: int = 0
    #: The prompt's text before and after `shown`.
    before: str = ""
    after: str = ""
    #: The target as a model should see it, dedented: decorators, header, docstring, comments and
    #: any code so far. It has no stub and no body under repair; a line task's ends at the cursor.
    #: An exercise with given statements is shown whole, with its gaps.
    shown: str = ""
    #: From ``def`` to its colon, dedented.
    header: str = ""
    #: The docstring without its examples, then the stub's comments.
    prose: str = ""
    examples: tuple[Example, ...] = ()
    #: For each example that cannot be read, its line and how to mend it.
    malformed: tuple[str, ...] = ()
    #: The body under repair, dedented, without its docstring.
    body: str | None = None
    #: Whether it is finished code that the user asked to have changed, header and all.
    may_change: bool = False
    #: The words that ask for the change.
    hint: str = ""
    #: Whether it may be solved already, beside holes that are sure to want code.
    is_optional: bool = False
    #: For a line task, where the line stands.
    place: LinePlace | None = None
    #: What was read otherwise than it was written, in words for the user.
    notices: tuple[str, ...] = ()
    #: For an exercise with given statements, `shown` up to its first gap.
    begun: str = ""

    @property
    def name(self) -> str:
        return self.qualname.rpartition(".")[2]

    @property
    def label(self) -> str:
        """What a sentence calls it."""
        return f"`{self.qualname}`" if self.qualname else self.key

    @property
    def has_blank_header(self) -> bool:
        return "____" in self.header

    @property
    def heading(self) -> str:
        """The header, with any decorators."""
        return dedent_code(self.layout.text[slice(*self.layout.header)])

    @property
    def has_open_header(self) -> bool:
        """Whether a reply may write its header: in an edit, or where that has a blank."""
        return self.may_change or self.has_blank_header

    @property
    def stub(self) -> str:
        """The text that new code takes the place of."""
        return "".join(self.layout.text[start:end] for start, end, _ in self.layout.cuts).strip()

    @property
    def may_stay_empty(self) -> bool:
        """It may be solved already, or be a special method with nothing to set or to close."""
        is_bare = self.name == "__init__" and "," not in self.header
        is_idle = self.stub == "pass" and not (self.prose or "#" in self.shown)
        is_bare |= self.name in ("__exit__", "__aexit__") and is_idle
        return (is_bare and not self.layout.frame) or self.is_optional

    @property
    def is_line(self) -> bool:
        """Whether it is the rest of the prompt's last line."""
        return self.place is not None
