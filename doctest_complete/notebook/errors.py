"""How a magic fails: with one line, and no traceback."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from IPython.core.error import UsageError

from doctest_complete.values.errors import CompleteError


@contextmanager
def without_tracebacks() -> Iterator[None]:
    try:
        yield
    except CompleteError as error:
        raise UsageError(str(error)) from None
    except KeyboardInterrupt as interrupt:
        # Raising it stops the cells that wait. IPython shows this in place of a traceback.
        interrupt._render_traceback_ = lambda: ["Interrupted."]  # type: ignore[attr-defined]
        raise
