"""The kernel that a notebook runs in while it is filled. Its outputs are not kept."""

from __future__ import annotations

import json
import logging
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from doctest_complete.cli import say
from doctest_complete.cli.fill import MIME_TYPE
from doctest_complete.cli.fill.document import Document
from doctest_complete.judge.result import Result
from doctest_complete.values.errors import InputError, ModelError


class Kernel(NotebookClient):
    def __init__(self, name: str) -> None:
        # What goes wrong is raised too, and is told once from there.
        log = logging.Logger(__name__, logging.CRITICAL)
        notebook = new_notebook(cells=[new_code_cell()])
        super().__init__(notebook, kernel_name=name, record_timing=False, log=log)
        self._reply: dict[str, Any] = {}

    def run(self, source: str, place: str) -> str:
        """Run a cell. Returns what it raised, or nothing."""
        try:
            self.execute_cell(new_code_cell(source), 0)
        except CellExecutionError as error:
            return f"{error.ename}: {error.evalue}".partition("\n")[0]
        except DeadKernelError:
            raise InputError(
                f"The kernel died in {place}, so nothing was written. "
                "Fix the cell, or tag it 'skip-execution'."
            ) from None
        return ""

    def complete(self, request: Mapping[str, Any], place: str) -> Result:
        """Have `in_kernel.serve` fill a slot. A prompt that it refuses is an `ERROR` result."""
        self._reply = {}
        # One expression, so that it binds no name in the notebook.
        module = "__import__('importlib').import_module('doctest_complete.cli.fill.in_kernel')"
        raised = self.run(f"{module}.serve({json.dumps(request)!r})", place)
        match self._reply:
            case {"result": result}:
                return Result.from_dict(result)
            case {"model_error": message}:
                raise ModelError(f"Cannot fill {place}: {message}")
        raise InputError(f"doctest_complete failed on {place}: {raised}. Report it.")

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], *_: Any, **__: Any) -> None:
        """Hand on what `in_kernel` sends as it arrives, and drop every other output."""
        match msg["content"].get("data", {}).get(MIME_TYPE):
            case {"progress": line}:
                say(line)
            case dict(reply):
                self._reply = reply


@contextmanager
def open_kernel(document: Document) -> Iterator[Kernel]:
    """Start the notebook's kernel in the notebook's folder, with the extension loaded."""
    name = _kernel_name(document)
    kernel = Kernel(name)
    folder = Path(document.path).absolute().parent
    quiet = subprocess.DEVNULL
    try:
        kernel.km = kernel.create_kernel_manager()
        try:
            kernel.start_new_kernel(cwd=str(folder), stdout=quiet, stderr=quiet)
            kernel.start_new_kernel_client()
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"The kernel {name!r} does not start ({error}). Check 'jupyter kernelspec list'."
            ) from None
        if raised := kernel.run("%load_ext doctest_complete", "%load_ext"):
            raise InputError(
                f"The kernel {name!r} cannot load doctest_complete ({raised}). "
                "Install it there, or choose another kernel for the notebook."
            )
        yield kernel
    except KeyboardInterrupt:
        kernel.shutdown_kernel = "immediate"
        raise
    finally:
        # Unlike leaving `setup_kernel`, this also tidies up after a start that failed.
        if kernel.km is not None:
            kernel._cleanup_kernel()


def _kernel_name(document: Document) -> str:
    spec = document.metadata.get("kernelspec")
    name = str(spec.get("name") or "").lower() if isinstance(spec, Mapping) else ""
    if name in KernelSpecManager().find_kernel_specs():
        return name
    if name:
        say(f"The notebook's kernel {name!r} is not installed; using {NATIVE_KERNEL_NAME!r}.")
    return NATIVE_KERNEL_NAME
