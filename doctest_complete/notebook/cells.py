"""The metadata that marks a result cell, and whose result it is. docs/reference.md has its keys."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from doctest_complete.judge.gates import Gates
from doctest_complete.judge.result import Result
from doctest_complete.notebook.transforms import split_cell
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import split_words
from doctest_complete.values.words import has_any

KEY = "doctest_complete"
VERSION = 2
_SOLUTION_MARKS = ("BEGIN SOLUTION", "# SOLUTION")
_PROMPT = re.compile(r"\A\s*%%complete(?!\S)|^%complete(?!\S)", re.MULTILINE)


def checksum(source: str) -> str:
    r"""A CRC-32 that ignores what editors change unasked: line ends and blank space at the end.

    >>> checksum("x = 1\r\ny = 2\r\n") == checksum("x = 1\ny = 2") != checksum("x = 1\ny = 3")
    True
    """
    text = source.replace("\r\n", "\n").replace("\r", "\n").rstrip(" \t\n")
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


@dataclass(frozen=True)
class Asked:
    """What a prompt cell asks for.

    >>> Asked(" --fresh --seed 1", "x = ").base == Asked(" --seed 1", "x = ").key
    True
    """

    #: What follows ``%%complete`` on its line, with the space between.
    flags: str
    prompt: str
    #: Whether it was written as ``%complete WORDS``.
    is_short: bool = False
    #: The whole cell, where other code in it calls the magic, with flags that may vary.
    caller: str = ""

    @classmethod
    def read(cls, source: str) -> Asked | None:
        """None unless the cell is a prompt and nothing else."""
        if parts := split_cell(source):
            return cls(parts[0].strip().removeprefix("%%complete"), parts[1])
        short = re.fullmatch(r"\s*%complete(?!\S)(.*)\s*", source)
        return cls(*split_words(short[1]), is_short=True) if short else None

    @property
    def source(self) -> str:
        if self.is_short and "\n" not in self.prompt:
            return f"%complete{self.flags} {self.prompt}".rstrip()
        return f"%%complete{self.flags}\n{self.prompt}"

    @property
    def key(self) -> str:
        return checksum(f"{self.caller or self.flags}\n{self.prompt}")

    @property
    def base(self) -> str:
        """The key once ``--fresh`` is taken off the line, which asks for nothing new."""
        return replace(self, flags=re.sub(r"\s+--fresh(?!\S)", "", self.flags)).key


@dataclass(frozen=True)
class Tag:
    """Says which prompt a result cell came from, and what it held when it was written.

    >>> tag = Tag.of("def f(): ...", prompt="a1", name="f")
    >>> Tag.read(tag.metadata()) == tag
    True
    >>> tag.edited("def f(): ..."), tag.edited("def f(): return 1")
    (False, True)
    """

    #: The prompt cell's id; empty in a notebook whose cells have none.
    prompt: str
    #: The target's qualified name; empty for a line outside any function.
    name: str
    checksum: str
    #: The result cell's own id. A cell that has another is a copy.
    cell: str = ""
    #: Those of `Asked`. Like all that follows, they are empty where version 1 did not say.
    key: str = ""
    base: str = ""
    status: str = ""
    #: Whether `fill` wrote it. Such a cell may be a teacher's own, and is kept like an edit.
    filled: bool = False
    #: The result as JSON, without what only tells of its making.
    result: str = ""

    @classmethod
    def of(cls, source: str, *, prompt: str, name: str, cell: str = "") -> Tag:
        return cls(prompt, name, checksum(source), cell)

    def answering(
        self, asked: Asked, result: Result, *, filled: bool = False, is_graded: bool = False
    ) -> Tag:
        """With what lets the result stand while its prompt is unchanged.

        A grading tool takes solutions out of a cell's text and leaves its metadata, so that of a
        graded cell holds no code.
        """
        is_secret = is_graded or has_any(asked.prompt + result.full_output, _SOLUTION_MARKS)
        stored = (_without_code if is_secret else _slim)(result).to_json()
        return replace(
            self, key=asked.key, base=asked.base, status=result.status, filled=filled, result=stored
        )

    @classmethod
    def read(cls, metadata: Mapping[str, Any]) -> Tag | None:
        """The tag in a cell's metadata. One that is damaged or newer leaves the cell the user's."""
        entry = metadata.get(KEY)
        if not isinstance(entry, Mapping) or entry.get("version") not in (1, VERSION):
            return None
        if isinstance(note := entry.get("fill"), Mapping):
            entry = {"key": note.get("slot"), "status": note.get("status"), "filled": True, **entry}
        values = {field.name: entry.get(field.name, field.default) for field in fields(cls)}
        sound = all(isinstance(v, bool if k == "filled" else str) for k, v in values.items())
        return cls(**values) if sound else None

    def metadata(self) -> dict[str, Any]:
        """What to merge into the cell's metadata."""
        return {KEY: dict(sorted({"version": VERSION, **asdict(self)}.items()))}

    def edited(self, source: str) -> bool:
        return checksum(source) != self.checksum

    def stored(self) -> Result | None:
        try:
            return Result.from_dict(json.loads(self.result))
        except (ValueError, RecursionError, InputError):
            return None


def _without_code(result: Result) -> Result:
    """Only what it takes to judge the cell again."""
    return Result(
        result.status,
        "",
        task_type=result.task_type,
        evidence=result.evidence,
        stop_reason=result.stop_reason,
        tier=result.tier,
        verdict=result.verdict if result.evidence == "weak" else "",
        name=result.name,
        parts=tuple(map(_without_code, result.parts)),
        unrun=result.unrun,
    )


def _slim(result: Result) -> Result:
    """Metadata outlives cleared outputs and edits, so it holds no request, data or credential."""
    holds_credential = Gates(None, withholds=False).holds_credential
    if holds_credential(result.prompt):
        result = replace(result, prompt="", full_output="", held_back=())
    if any(holds_credential(attempt.code) for attempt in result.attempts):
        result = replace(result, full_output="", completion=None, diff="", attempts=())
    return replace(
        result,
        requests=(),
        tokens=0,
        seconds=0.0,
        cached=False,
        comparing=False,
        better=None,
        preview=None,
        question=None if result.task_type == "STEP" else result.question,
        examples=tuple(replace(check, fault=None) for check in result.examples),
        attempts=tuple(replace(attempt, checks=()) for attempt in result.attempts),
        parts=tuple(map(_slim, result.parts)),
    )


@dataclass(frozen=True)
class Cell:
    id: str
    #: Empty for any but a code cell.
    source: str
    tag: Tag | None = None
    #: Whether it waits to be run, as in Run All; None where the front end does not say.
    queued: bool | None = None
    #: Whether nbgrader knows of it.
    is_graded: bool = False

    @classmethod
    def read(cls, cell: Mapping[str, Any]) -> Cell:
        """From a cell as a notebook file has it."""
        name, metadata = str(cell.get("id") or ""), cell.get("metadata") or {}
        is_graded = bool(metadata.get("nbgrader"))
        if cell.get("cell_type") != "code":
            return cls(name, "", is_graded=is_graded)
        return cls(name, "".join(cell["source"]), Tag.read(metadata), cell.get("queued"), is_graded)

    @property
    def is_prompt(self) -> bool:
        return _PROMPT.search(self.source) is not None

    @property
    def is_copy(self) -> bool:
        return self.tag is not None and self.tag.cell not in ("", self.id)

    @property
    def edited(self) -> bool:
        return self.tag is not None and self.tag.edited(self.source)

    @property
    def stored(self) -> Result | None:
        return self.tag.stored() if self.tag else None


def as_solution(cell_id: str) -> dict[str, Any]:
    """The metadata by which nbgrader takes a result cell's code out of what it releases."""
    flags = {"grade": False, "locked": False, "solution": True, "task": False}
    return {"nbgrader": {"grade_id": f"result-{cell_id}", "schema_version": 3, **flags}}


def results_by_prompt(cells: Sequence[Cell], running: int = -1) -> dict[int, int]:
    """For each prompt that has a result cell, that cell. Both are given by their places.

    A cell that was written for a prompt is that prompt's wherever it stands. Pasted cells get
    new ids, so a prompt that has none takes the first that is free, down to the next prompt.
    The `running` cell is a prompt whatever it holds, since other code can call the magic.
    """
    tags = {index: cell.tag for index, cell in enumerate(cells) if cell.tag}
    named = {tag.prompt for tag in tags.values()} - {""}
    prompts = [i for i, c in enumerate(cells) if c.is_prompt or c.id in named or i == running]
    found: dict[int, int] = {}
    # From the end, as a merge can leave two prompts with one id.
    for prompt in reversed([index for index in prompts if cells[index].id]):
        own = [i for i, tag in tags.items() if tag.prompt == cells[prompt].id and i != prompt]
        for index in sorted(own, key=lambda index: (index < prompt, index)):
            if not cells[index].is_copy:
                found[prompt] = index
                del tags[index]
                break
    for prompt, following in zip(prompts, [*prompts[1:], len(cells)], strict=False):
        below = [i for i in range(prompt + 1, following + 1) if i < len(cells) and cells[i].source]
        for index in (index for index in below if index in tags and prompt not in found):
            name = tags[index].name.rpartition(".")[2]
            asked, tag = Asked.read(cells[prompt].source), tags[index]
            # Under another request, a function that was not pasted is left of a deleted prompt.
            is_left = name and tag.cell and not cells[index].is_copy
            is_next = index == below[0] and not (is_left and asked and asked.base != tag.base)
            fits = is_next or f"def {name}(" in cells[prompt].source
            # Only `--contract` has a prompt for its result.
            if fits and (index != following or "--contract" in cells[prompt].source):
                found[prompt] = index
    return found
