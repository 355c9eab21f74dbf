"""``doctest-complete``: picks the command, and turns what stops it into an exit code.

Each command is a module with ``add_arguments(parser)`` and ``main(arguments)``, which returns the
exit code. Its docstring is the command's help.
"""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from doctest_complete.values.errors import CompleteError

PROGRAM = "doctest-complete"
COMMANDS = {
    "run": "complete prompts or JSON records, and print one JSON result a line",
    "check": "run the doctests of Python files, notebooks or folders under the guards",
    "fill": "put a result cell after each %%%%complete cell of a notebook file",
    "export": "write a notebook's functions and their doctests to a Python file",
    "bench": "measure how often completions are right on a task file",
    "model": "fetch, list or share the embedded model",
}
#: The commands that have a package of their own.
_MODULES = {"bench": "bench.command", "export": "export.command", "fill": "fill.command"}

# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # A console's encoding may lack characters that the user's code has.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except CompleteError as error:
        say(f"{PROGRAM}: {error}")
        return error.exit_code
    except KeyboardInterrupt:
        say(f"{PROGRAM}: interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return code


def say(line: str) -> None:
    """Progress and refusals go to standard error, which leaves standard output to results."""
    print(line, file=sys.stderr, flush=True)


def _dispatch(argv: Sequence[str]) -> int:
    """Import only the chosen command, so that none pays for another's libraries."""
    name = _top_parser().parse_args(argv[:1]).command
    command = import_module(f"doctest_complete.cli.{_MODULES.get(name, name)}")
    parser = argparse.ArgumentParser(
        f"{PROGRAM} {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        # An abbreviation that works today could clash with a later flag.
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    code: int = command.main(parser.parse_args(argv[1:]))
    return code


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        PROGRAM,
        description="Write a function's header; get back code that has been run against doctests.",
        epilog=f"'{PROGRAM} COMMAND --help' shows a command's flags.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


class _ShowVersion(argparse.Action):
    """Like argparse's own, but the package's metadata is read only when asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(PROGRAM, version("doctest-complete"))
        parser.exit()
