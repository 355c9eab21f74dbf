"""A notebook's slots, and the bodies that a slots file gives them. No kernel is needed for this."""

from __future__ import annotations

import difflib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from doctest_complete.cli.fill.document import Cell, has_tag, source_of
from doctest_complete.holes.cell import is_plain_words, tree_in
from doctest_complete.holes.template import has_holes, is_written, read_template
from doctest_complete.notebook.cells import KEY, Asked
from doctest_complete.notebook.flags import read_flags
from doctest_complete.values import Task, files
from doctest_complete.values.errors import InputError
from doctest_complete.values.words import listed

_RULE = "%configCompleteMagics.explain=True"
_SHAPE = 'Give one JSON object of slot names and bodies, such as {"twice": "return 2 * n"}.'


@dataclass(frozen=True)
class Slot:
    """A ``%%complete`` cell, or one that holds only a ``%complete`` line."""

    index: int
    #: One for each of its targets, from the top down.
    names: tuple[str, ...]
    cell_id: str
    asked: Asked
    optional: bool
    contract: bool = False
    #: Why the cell is no prompt that can be completed, if it is not.
    refusal: str = ""

    @property
    def name(self) -> str:
        return self.names[0]

    def __str__(self) -> str:
        return f"slot {self.name!r} (cell {self.index + 1})"


def asked_in(cell: Cell) -> Asked | None:
    """What a prompt cell asks for; None for any other cell."""
    source = source_of(cell) if cell["cell_type"] == "code" else ""
    # With the line end, a cell that holds the magic line alone is found too, and then refused.
    return Asked.read(source) or Asked.read(source + "\n")


def code_in(cells: Sequence[Cell], index: int) -> str:
    """The user's own code in a code cell that is no slot, without any ``%%complete`` line."""
    asked = asked_in(cells[index])
    if asked is None:
        return source_of(cells[index])
    if asked.is_short or is_plain_words(asked.prompt):
        return ""
    if _asks_for_a_hint(asked, cells[:index]):
        return asked.prompt
    # A draft is repeated by the prompt or the result that it wrote below itself.
    below = cells[index + 1 : index + 2]
    is_repeated = any(
        KEY in cell.get("metadata", {}) or ("--contract" in asked.flags and asked_in(cell))
        for cell in below
    )
    is_finished = tree_in(asked.prompt).body and not has_holes(asked.prompt)
    return asked.prompt if is_finished and not is_repeated else ""


def find_slots(cells: Sequence[Cell]) -> list[Slot]:
    slots: list[Slot] = []
    for index, cell in enumerate(cells):
        if (asked := asked_in(cell)) and not _asks_for_a_hint(asked, cells[:index]):
            slots.append(_read_slot(index, cell, asked, number=len(slots) + 1))
    # `--contract`, and the prompt that it writes, are drafts of any later slot of their name.
    drafts = [slot for slot in slots if slot.contract]
    drafts += [new for old, new in pairwise(slots) if old.contract and old.name == new.name]
    last = {slot.name: slot for slot in slots}
    return [slot for slot in slots if slot not in drafts or slot is last[slot.name]]


def _asks_for_a_hint(asked: Asked, above: Sequence[Cell]) -> bool:
    """Such a cell has no result cell. Under a lab's rule, a stub is still the teacher's to fill."""
    if "--explain" in asked.flags.split():
        return True
    if not any(_RULE in source_of(cell).replace(" ", "") for cell in above):
        return False
    return is_written(asked.prompt) or asked.prompt.lower().startswith("why ")


def _read_slot(index: int, cell: Cell, asked: Asked, number: int) -> Slot:
    cell_id = cell["id"] if isinstance(cell.get("id"), str) else ""
    # A cell's position shifts as results are inserted. Its number among the slots does not.
    name = cell_id or f"slot-{number}"
    slot = Slot(index, (name,), cell_id, asked, has_tag(cell, "optional"))
    try:
        given = read_flags(asked.flags)
        repair, finished = bool(given["repair"]), bool(given["contract"] or given["hint"])
        template = read_template(
            Task(asked.prompt), task_flag=given["task"], repair=repair, finished=finished
        )
        targets = template.targets if template else ()
        names = tuple(t.key for t in targets if t.qualname and not t.is_optional)
    except InputError as error:
        return replace(slot, refusal=str(error))
    return replace(slot, names=names or (name,), contract=bool(given["contract"]))


def read_bodies(path: str) -> dict[str, str]:
    name = files.display_name(path)
    text = files.read_text(path)
    try:
        # As pairs, because a dict would hide a key that is given twice.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). {_SHAPE}") from None
    if not isinstance(pairs, tuple):
        raise InputError(f"{name} is no JSON object. {_SHAPE}")
    bodies: dict[str, str] = {}
    for key, body in pairs:
        if key in bodies:
            raise InputError(f"{name} gives {key!r} twice. Keep one.")
        if not isinstance(body, str):
            raise InputError(f"In {name}, the value of {key!r} is not text. {_SHAPE}")
        if any("\ud800" <= character <= "\udfff" for character in body):
            raise InputError(
                f"In {name}, the value of {key!r} has a lone surrogate, which UTF-8 cannot "
                "encode. Remove it."
            )
        bodies[key] = body
    return bodies


def by_full_name(bodies: Mapping[str, str], slots: Iterable[Slot]) -> dict[str, str]:
    """The bodies, with a key such as ``add`` read as ``Tally.add`` where it can mean no other."""
    names = [name for slot in slots for name in slot.names]

    def full_name(key: str) -> str:
        meant = [name for name in names if name.rpartition(".")[2] == key]
        return meant[0] if len(meant) == 1 and meant[0] not in bodies else key

    return {full_name(key): body for key, body in bodies.items()}


def mismatches(slots: Sequence[Slot], bodies: Mapping[str, str] | None) -> Iterator[str]:
    """Every reason why these slots cannot take these bodies, or a model's."""
    if not slots:
        yield "There is no slot: no code cell starts with %%complete. Add one."
        return
    names = Counter(name for slot in slots for name in set(slot.names))
    for name in (name for name, count in names.items() if count > 1):
        cells = " and ".join(str(slot.index + 1) for slot in slots if name in slot.names)
        yield f"The slots in cells {cells} share the name {name!r}. Rename one."
    if bodies is None:
        return
    for key in (key for key in bodies if key not in names):
        close = difflib.get_close_matches(key, names, n=1)
        fix = f"Did you mean {close[0]!r}?" if close else f"The slots are {', '.join(names)}."
        yield f"The key {key!r} names no slot. {fix}"
    for slot in slots:
        missing = [name for name in slot.names if not bodies.get(name, "").strip()]
        if 0 < len(missing) < len(slot.names):
            yield f"There is no body for {listed(missing)} in {slot}. Give one for each function."
        elif missing and not slot.optional:
            yield f"There is no body for {slot}. Give one, or tag the cell 'optional'."
