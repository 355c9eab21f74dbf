"""Write a notebook's functions and classes to a Python file, with what they need.

The file passes 'pytest --doctest-modules'. An example that would not is left out, and named.
Exits 0, or 1 if one was left out because the code gets it wrong, or 2 if nothing was written.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from doctest_complete.cli import say
from doctest_complete.cli.export.module import export
from doctest_complete.cli.sheet import is_notebook, read_sheet
from doctest_complete.notebook.cells import checksum
from doctest_complete.values import files
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import FLAGS, Settings, add_flags, given_flags
from doctest_complete.values.words import listed

#: Raise this when the mark, or what its checksum covers, changes.
FORMAT = 1
_MARK = "# Exported by doctest-complete (format {format}, checksum {checksum}) from {notebook!a}.\n"
_MARKED = re.compile(r"# Exported by doctest-complete \(format (\d+)(?:, checksum (\w+))?.*\n")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebook", metavar="NOTEBOOK.ipynb")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="functions and classes (default: all)"
    )
    parser.add_argument("--output", metavar="FILE.py", required=True, help="the file to write")
    add_flags(parser, without=FLAGS.keys() - {"timeout"})


def main(arguments: argparse.Namespace) -> int:
    settings, output = Settings.resolve(given_flags(arguments)), arguments.output
    if not (is_notebook(arguments.notebook) and output.endswith(".py")):
        raise InputError("Give an .ipynb file to read, and a .py file after --output.")
    files.check_output(output, [arguments.notebook])
    _require_ours(output)
    exported = export(read_sheet(arguments.notebook), arguments.names, output, settings)
    body = f"\n{exported.source}"
    notebook = Path(arguments.notebook).name
    mark = _MARK.format(format=FORMAT, checksum=checksum(body), notebook=notebook)
    files.write_atomically(output, (mark + body).encode())
    for line in (*exported.notices, f"Wrote {listed(exported.names, 8)} to {output}."):
        say(line)
    return min(exported.failed, 1)


def _require_ours(output: str) -> None:
    if not Path(output).is_file():
        return
    text = files.read_bytes(output).decode(errors="replace")
    mark = _MARKED.match(text)
    if mark is None:
        why = "was not written by 'export'"
    elif int(mark[1]) > FORMAT:
        why = "was written by a newer doctest-complete"
    elif mark[2] != checksum(text[mark.end() :]):
        why = "has been edited since it was exported"
    else:
        return
    raise InputError(f"{output} {why}, so it was left alone. Delete it, or name another --output.")
