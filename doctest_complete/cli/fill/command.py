"""Run a notebook, and put a result cell after each %%complete cell (a slot).

All slots are written at once, or none is. Exits 1 if a slot cannot be filled, 2 on bad input
or a model that cannot be reached, and 3 if the notebook's format is too new to rewrite.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from doctest_complete.cli import PROGRAM, say
from doctest_complete.cli.fill.document import Document
from doctest_complete.cli.fill.filling import Walk
from doctest_complete.cli.fill.kernel import open_kernel
from doctest_complete.cli.fill.plain import plain_draft
from doctest_complete.cli.fill.slots import by_full_name, find_slots, mismatches, read_bodies
from doctest_complete.values import files
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings, add_flags, given_flags


class Unfilled(InputError):
    """Its arguments are the reasons why slots have no result."""

    exit_code = 1

    def __str__(self) -> str:
        return f"\n{PROGRAM}: ".join(self.args) + "\nNothing was written."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebook", metavar="NOTEBOOK.ipynb")
    parser.add_argument(
        "--slots", metavar="FILE.json", help="take the bodies from this JSON object, not a model"
    )
    parser.add_argument("--output", metavar="PATH", help="write here, and leave the notebook")
    parser.add_argument(
        "--keep-partial", action="store_true", help="write PARTIAL and NEEDS_INPUT results too"
    )
    parser.add_argument(
        "--plain",
        action="store_true",
        help="put the results in place of the prompts, so that it runs without the extension",
    )
    # These say something about one prompt, so they belong on its %%complete line.
    add_flags(parser, without=("contract", "explain", "out", "repair", "task", "tier"))


def main(arguments: argparse.Namespace) -> int:
    flags = _kernel_flags(arguments)
    document = Document(arguments.notebook)
    output = arguments.output or document.path
    files.check_output(output, [arguments.slots] if arguments.slots else [])
    slots = find_slots(document.cells)
    bodies = by_full_name(read_bodies(arguments.slots), slots) if arguments.slots else None
    for slot in slots:
        if slot.refusal and (not slot.optional or slot.name in (bodies or ())):
            raise InputError(f"Cannot fill {slot}: {slot.refusal}")
    if refusals := list(mismatches(slots, bodies)):
        raise Unfilled(*refusals)

    with open_kernel(document) as kernel:
        filling = Walk(document, kernel, bodies, flags, arguments.keep_partial, document.draft())
        filling.walk(slots)
    if filling.refusals:
        raise Unfilled(*filling.refusals)
    draft = plain_draft(document, slots, filling.answers) if arguments.plain else filling.draft
    _write(document, document.edited(draft), output)
    home = Path(document.path).absolute().parent
    if not Path(output).parent.samefile(home):
        say(f"{output} was checked in {home}. Bring along any modules and data it uses from there.")
    return 0


def _kernel_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags, checked, and with paths that still hold in the notebook's own folder."""
    flags = {name: value for name, value in given_flags(arguments).items() if value is not None}
    settings = Settings.resolve(flags)
    if "root" in flags and settings.root:
        flags["root"] = str(Path(settings.root).absolute())
    provider, _, name = flags.get("model", "").partition(":")
    if provider == "local" and name and Path(name).exists():
        flags["model"] = f"local:{Path(name).absolute()}"
    return flags


def _write(document: Document, data: bytes, output: str) -> None:
    if not Path(document.path).exists() or files.read_bytes(document.path) != document.data:
        raise InputError(
            f"{document.path} changed on disk while it was being filled, so nothing was written. "
            "Close it in any editor, and fill it again."
        )
    if not Path(output).is_file() or files.read_bytes(output) != data:
        files.write_atomically(output, data)
