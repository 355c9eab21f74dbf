"""Run the doctests of Python files, notebooks or folders, under a trial's guards and limits.

One Python file gets a report on each failure. Anything more gets a table, with a row for each
file and function. Exits 0 when all pass or there are none, 1 when one fails, and 2 when a file
cannot be read, compiled or run.
"""

from __future__ import annotations

import argparse
import textwrap
import warnings
from pathlib import Path

from doctest_complete.claims.judging.spelling import UNSEEN, look_alike
from doctest_complete.judge.audit.audit import discreet_runner
from doctest_complete.judge.examiner import Examiner
from doctest_complete.runner import collection
from doctest_complete.runner.module import Listing, doctests_in
from doctest_complete.source.credentials import redact
from doctest_complete.values import Example, files
from doctest_complete.values.attempts import Check
from doctest_complete.values.errors import CompleteError, InputError
from doctest_complete.values.settings import FLAGS, Settings, add_flags, given_flags
from doctest_complete.values.trials import Program, Runner, report

_EXIT_CODES = {"PASSED": 0, "SKIPPED": 0, "FAILED": 1, "DIFFERS": 1, "MISSING": 1, "ERROR": 2}


#: An example, and how it did.
Ran = tuple[Example, Check]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a .py, an .ipynb or a folder")
    parser.add_argument(
        "--strength", action="store_true", help="plant bugs, and count those that the tests catch"
    )
    parser.add_argument(
        "--against", metavar="SHEET.ipynb", help="mark by this notebook's tests and solutions"
    )
    parser.add_argument("--csv", metavar="PATH", help="write the table to this file too")
    add_flags(parser, without=FLAGS.keys() - {"timeout", "isolation"})


def main(arguments: argparse.Namespace) -> int:
    settings = Settings.resolve(given_flags(arguments), {"isolation": "process"})
    path, *others = arguments.files
    is_python = not (path.lower().endswith(".ipynb") or Path(path).is_dir())
    if is_python and not (others or arguments.strength or arguments.csv or arguments.against):
        return _report_on(path, settings)
    if arguments.isolation == "kernel":
        raise InputError("A table is always made under the guards. Leave out --isolation.")
    from doctest_complete.cli.table import mark_all

    rows = mark_all(arguments.files, settings, arguments.strength, arguments.csv, arguments.against)
    return max(_EXIT_CODES[row.status] for row in rows)


def _report_on(path: str, settings: Settings) -> int:
    name = files.display_name(path)
    try:
        tried = check_file(path, settings)
    except CompleteError as error:
        return _report("ERROR", [], name, " ".join(str(error).split()))
    failed = [check for _, check in tried if not check.passed]
    if not tried:
        return _report("SKIPPED", tried, name, f"{name} has no doctests to run.")
    count = "The one example" if len(tried) == 1 else f"All {len(tried)} examples"
    if 0 < len(failed) < len(tried):
        count = f"{len(failed)} of {len(tried)} examples"
    status = "FAILED" if failed else "PASSED"
    summary = f"{count} in {name} {status.lower()}"
    if any(each.want and look_alike(each.want, each.got) for each in failed):
        summary += f"; {UNSEEN}"
    return _report(status, tried, name, f"{summary}.")


def check_file(path: str, settings: Settings) -> list[Ran]:
    """Each docstring gets a trial of its own. Examples marked ``+SKIP`` are left out."""
    source = files.read_python(path)
    # The runner takes any other name for a cell's, and would run it as ``__main__``.
    program = Program(source, filename=path if path.endswith(".py") else f"{path}.py")
    with discreet_runner(settings, None) as runner, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _require_compiles(source, name := files.display_name(path))
        listing = _listing(runner, program, name, settings.timeout)
        examiner = Examiner(runner, settings.timeout)
        tried: list[Ran] = []
        for examples in collection.read_listing(listing, source):
            claims = [example for example in examples if not collection.is_skipped(example)]
            tried += zip(claims, examiner.examine_existing(program, claims).checks, strict=True)
        return tried


def _require_compiles(source: str, name: str) -> None:
    try:
        compile(source, "<file>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
        where = f" ({name}:{line})" if (line := getattr(error, "lineno", None)) else ""
        cause = f"{type(error).__name__}: {message.rstrip('.')}"
        raise InputError(f"{name} does not compile: {cause}{where}.") from None


def _listing(runner: Runner, program: Program, name: str, timeout: float) -> Listing:
    trial = runner.run(program, (report(doctests_in),), timeout)
    if fault := trial.load_fault:
        place = name if fault.file_path == program.filename else fault.file_path
        where = f" ({place}:{fault.line_number})" if fault.line_number else ""
        raise InputError(f"{name} does not import: {redact(fault.brief)}{where}.")
    if fault := trial.outcomes[0].fault:
        raise InputError(f"The doctests of {name} cannot be read: {fault.brief}.")
    listing: Listing = trial.outcomes[0].value
    return listing


def _report(status: str, tried: list[Ran], name: str, summary: str) -> int:
    failures = [(example, check) for example, check in tried if not check.passed]
    _field("STATUS", status)
    _field("TOTAL", len(tried))
    _field("PASSED", len(tried) - len(failures))
    _field("FAILED", len(failures))
    for number, (example, check) in enumerate(failures, 1):
        print(f"--- Failure {number} ---")
        _field("TEST", example.source)
        _field("EXPECTED", example.want or "nothing")
        _field("GOT", _got(check))
        _field("LOCATION", f"{name}:{example.line}")
    print("---")
    _field("SUMMARY", summary)
    return _EXIT_CODES[status]


def _field(label: str, value: object) -> None:
    """Further lines are indented, so that no output can pass for a line of the report."""
    print(f"{label}: {textwrap.indent(str(value), '    ', lambda line: True)[4:]}")


def _got(check: Check) -> str:
    if check.fault and not check.got:
        return check.fault.brief
    if check.passed is None and not check.got:
        return "not run, because an earlier example of its docstring timed out or crashed"
    return check.got or "nothing"
