"""The table of ``doctest-complete check``, for a terminal and for a spreadsheet."""

from __future__ import annotations

import csv
import io
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from tabulate import tabulate
from tqdm import tqdm

from doctest_complete.cli.against import Key
from doctest_complete.cli.marking import Mark, mark
from doctest_complete.values import files
from doctest_complete.values.errors import CompleteError, InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.words import counted, printable, shortened

MOST_JOBS = 4
COLUMNS = (
    "file", "function", "status", "examples_passed", "examples", "asserts_passed", "asserts",
    "bugs_caught", "bugs", "note",
)  # fmt: skip

_SUFFIXES = (".py", ".ipynb")
_NOT_WORK = (".", "__MACOSX", "__pycache__", "site-packages", "node_modules")


def mark_all(
    paths: Sequence[str],
    settings: Settings,
    strength: bool,
    sheet: str | None,
    against: str | None,
) -> list[Mark]:
    """Mark the files, print the table, and write it to the file `sheet` if that is named."""
    found = list(dict.fromkeys(name for path in paths for name in _files_in(path)))
    if sheet and sheet.lower().endswith(_SUFFIXES):
        raise InputError(f"--csv would overwrite {sheet}. Name a .csv file after it.")
    if sheet:
        files.check_output(sheet, found)
    work = partial(_rows, partial(mark, settings=settings, strength=strength), [""])
    if against:
        key = Key(against, settings, strength=strength)
        found = [name for name in found if Path(name).resolve() != Path(against).resolve()]
        if not found:
            raise InputError(f"There is nothing to mark but {against}. Name the answers' folder.")
        for notice in key.notices:
            print(notice, file=sys.stderr)
        work = partial(_rows, key.mark, list(key.exercises))
    # Unlike an executor's, its threads do not hold up the exit after Ctrl-C.
    with ThreadPool(min(os.cpu_count() or 1, MOST_JOBS)) as pool:
        marked = pool.imap(work, found)
        bar = tqdm(marked, "Marking", len(found), leave=False, unit="file", disable=None)
        rows = [row for some in bar for row in some]
    if sheet == files.STDIN:
        sys.stdout.write(as_csv(rows, bool(against)))
        return rows
    if sheet:
        text = as_csv(rows, bool(against))
        # Without the mark, Excel reads the bytes in the system's own code page.
        files.write_atomically(sheet, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    print(as_text(rows, strength, bool(against)))
    return rows


def as_text(rows: Sequence[Mark], strength: bool, compares: bool) -> str:
    shown = [
        "examples",
        "asserts",
        *(["inputs"] if compares else []),
        *(["bugs"] if strength else []),
    ]
    table = [["FILE", "FUNCTION", "STATUS", *map(str.upper, shown), "NOTE"]]
    for row in rows:
        scores = (getattr(row, name) for name in shown)
        tallies = [f"{score[0]}/{score[1]}" if score and score[1] else "-" for score in scores]
        table.append([printable(row.file), row.name or "-", row.status, *tallies, _note(row)])
    statuses = Counter(row.status for row in rows)
    counts = ", ".join(f"{statuses[status]} {status}" for status in sorted(statuses))
    total = counted(len({row.file for row in rows}), "file")
    return f"{tabulate(table, tablefmt='plain', disable_numparse=True)}\n{total}: {counts}."


def as_csv(rows: Sequence[Mark], compares: bool) -> str:
    """Each number has a column of its own, since a spreadsheet takes ``3/4`` for a date."""
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow([*COLUMNS, "inputs_same", "inputs"] if compares else COLUMNS)
    for row in rows:
        scores = (row.examples, row.asserts, row.bugs)
        numbers = [number for score in scores for number in score or ("", "")]
        inputs = (row.inputs or ("", "")) if compares else ()
        writer.writerow(
            [_inert(row.file), row.name, row.status, *numbers, _inert(_note(row)), *inputs]
        )
    return stream.getvalue()


def _files_in(path: str) -> Iterator[str]:
    """A folder that holds none stands for itself, and so gets a row that says so."""
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(_NOT_WORK)]
        wanted = (n for n in names if n.lower().endswith(_SUFFIXES) and not n.startswith("."))
        found += [str(Path(folder, name)) for name in wanted]
    yield from sorted(found) or [path]


def _rows(marker: Callable[[str], list[Mark]], names: Sequence[str], path: str) -> list[Mark]:
    """A file that cannot be marked has a row for each of `names`."""
    try:
        if Path(path).is_dir():
            raise InputError("The folder holds no .py or .ipynb file.")
        return marker(path)
    except CompleteError as error:
        why = str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("Marking %s failed.", path)
        why = f"doctest_complete failed on it: {error!r}. Report it."
    return [Mark(path, name, "ERROR", why) for name in names]


def _note(row: Mark) -> str:
    return printable(shortened(" ".join(row.note.split()), 200))


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula.

    >>> _inert("=1+1.ipynb"), _inert("ada.ipynb")
    ("'=1+1.ipynb", 'ada.ipynb')
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(text)}" if is_formula else printable(text)
