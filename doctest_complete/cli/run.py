"""Complete prompts or JSON records, and print one JSON result a line, in input order.

Exits 0, or 1 if any result is PARTIAL or NEEDS_INPUT, or 2 if any is ERROR.
"""

from __future__ import annotations

import argparse
import sys
import threading
import traceback
from collections import Counter
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

from doctest_complete.cli import say
from doctest_complete.cli.batch import output
from doctest_complete.cli.batch.inputs import Given, check_readable, read_entries
from doctest_complete.cli.batch.jobs import map_in_order
from doctest_complete.engine import api
from doctest_complete.judge.result import Result
from doctest_complete.models import open_model
from doctest_complete.notebook import terminal
from doctest_complete.values import files
from doctest_complete.values.attempts import Status
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.events import Event, ignore
from doctest_complete.values.settings import Settings, add_flags, given_flags

MAX_JOBS = 64
EXIT_CODES: dict[Status, int] = {
    "SUCCESS": 0,
    "UNVERIFIED": 0,
    "PARTIAL": 1,
    "NEEDS_INPUT": 1,
    "ERROR": 2,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        default=[files.STDIN],
        metavar="FILE",
        help="records (.json, .jsonl) or a prompt (.py); - or no file is standard input",
    )
    parser.add_argument("--output", metavar="PATH", help="write the results to this file")
    parser.add_argument(
        "--resume", action="store_true", help="keep the results in --output, and do the rest"
    )
    parser.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="records to work on at once (default: 1)"
    )
    add_flags(parser, without=("out", "isolation"))


def main(arguments: argparse.Namespace) -> int:
    # There is no kernel here, whatever the environment chooses for notebooks.
    settings = Settings.resolve({"isolation": "process"}, given_flags(arguments))
    path = None if arguments.output == files.STDIN else arguments.output
    if not 1 <= arguments.jobs <= MAX_JOBS:
        raise InputError(f"--jobs must be from 1 to {MAX_JOBS}, not {arguments.jobs}.")
    if arguments.resume and not path:
        raise InputError("--resume needs the file to carry on from: add --output PATH.")
    check_readable(arguments.files)
    output.refuse_to_overwrite(arguments.files, path)
    if files.STDIN in arguments.files and sys.stdin.isatty():
        say("Reading a prompt or records from standard input.")

    # A bad key or address is no record's fault. The embedded model has one turn to share.
    jobs = arguments.jobs if open_model(settings, ignore).remote else 1
    entries, stop = read_entries(arguments.files), threading.Event()
    work = partial(_complete, settings=settings, stop=stop)
    tally: Counter[Status] = Counter()
    with (
        files.writing(path or "standard output"),
        Path(path).open("a", newline="\n") if path else nullcontext(sys.stdout) as stream,
        closing(map_in_order(work, entries, jobs, stop)) as results,
    ):
        kept = 0 if path and Path(path).is_file() else None
        if path and arguments.resume:
            statuses, kept = output.resume(path, entries)
            tally.update(statuses)
            say(f"Keeping {len(statuses)} of {path}'s results.")
        tally.update(output.write(results, stream, kept))
    counts = [f"{tally[status]} {status}" for status in EXIT_CODES if tally[status]]
    say(f"Done: {', '.join(counts)}.")
    return max(EXIT_CODES[status] for status in tally)


def _complete(entry: Given, settings: Settings, stop: threading.Event) -> tuple[Given, Result]:
    progress = terminal.ProgressLines(sys.stderr, f"{entry.place}: ")

    def emit(event: Event) -> None:
        # Ctrl-C reaches only the main thread, and a download does not look at the stop token.
        if stop.is_set():
            raise KeyboardInterrupt
        progress(event)

    try:
        if entry.refusal:
            raise InputError(entry.refusal)
        result = api.open_session(entry.task, settings, emit=emit, stop=stop).final()
    except InputError as error:
        result = _error(entry, str(error))
    except (ModelError, BrokenPipeError):
        # These are not the record's fault, and every later record would meet them too.
        raise
    except Exception as error:
        traceback.print_exc()
        result = _error(entry, f"doctest_complete failed on this prompt: {error!r}. Report it.")
    if result.stop_reason == "interrupted":
        # Written out, the best attempt so far would count as finished when the run is resumed.
        raise KeyboardInterrupt
    progress.say(terminal.headline(result))
    return entry, result


def _error(entry: Given, message: str) -> Result:
    return Result("ERROR", message, entry.task.task_id, entry.task.record_type)
