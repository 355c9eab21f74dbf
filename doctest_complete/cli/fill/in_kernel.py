"""What `fill` runs in the kernel in place of a slot's magic, where the notebook's names are."""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data

from doctest_complete.cli.fill import MIME_TYPE
from doctest_complete.cli.fill.given import check_bodies, objection
from doctest_complete.engine import api
from doctest_complete.judge.result import Result
from doctest_complete.notebook.cells import Cell
from doctest_complete.notebook.execution import define, is_for_the_user
from doctest_complete.notebook.flags import CONFIGURABLE, read_settings
from doctest_complete.notebook.standing import recheck
from doctest_complete.notebook.terminal import ProgressLines
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError, ModelError


def serve(request: str) -> None:
    """Answer a request, which is `_complete`'s arguments as JSON."""
    try:
        _send(result=_complete(**json.loads(request)).to_dict())
    except InputError as error:
        _send(result=Result("ERROR", str(error)).to_dict())
    except ModelError as error:
        _send(model_error=str(error))


def _complete(
    name: str,
    line: str,
    prompt: str,
    bodies: list[str] | None,
    flags: Mapping[str, Any],
    kept: Mapping[str, Any] | None,
) -> Result:
    """A result cell that is `kept` runs in place of the bodies, and so is what is judged."""
    shell: Any = get_ipython()
    magics = shell.magics_manager.registry["CompleteMagics"]
    config = {setting: getattr(magics, setting) for setting in CONFIGURABLE}
    # `--contract` pauses for the user to edit the drafts, and here there is nobody to wait for.
    settings = replace(read_settings(line, {**config, **flags}), contract=False, explain=False)
    if bodies is None and kept:
        # The cell is about to run, so a trial on the live objects would be a second run.
        return recheck(shell, Cell.read(kept), prompt, replace(settings, isolation="process"))
    if bodies is None:
        progress = ProgressLines(_ProgressStream(), f"{name}: ")
        session = api.open_session(Task(prompt), settings, namespace=shell.user_ns, emit=progress)
        result = session.final()
    else:
        result = check_bodies(prompt, bodies, settings, shell.user_ns)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    # A given body is the user's own code. A model's is run only where the magic would run it.
    runs = bodies is not None or (result.status == "SUCCESS" and not is_for_the_user(result))
    if kept:
        claims = [check for check in result.examples if check.origin == "user"]
        result = recheck(
            shell, Cell.read(kept), prompt, settings, claims, result.name, may_lose=True
        )
    elif runs and not objection(result):
        result = define(shell, result if bodies is None else replace(result, held_back=()))
    if settings.out:
        shell.user_ns[settings.out] = result
    return result


def _send(**message: object) -> None:
    publish_display_data({MIME_TYPE: message})


class _ProgressStream(io.StringIO):
    """Takes `ProgressLines`'s lines to the command, apart from what the notebook prints."""

    def write(self, line: str) -> int:
        _send(progress=line.rstrip("\n"))
        return len(line)
