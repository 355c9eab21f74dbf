"""The magics, and what ``%load_ext`` sets up. Anything slow is imported on first use."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import traitlets
from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, line_magic, magics_class, no_var_expand
from IPython.display import display

from doctest_complete.notebook.ahead import ReadAhead
from doctest_complete.notebook.effects import Effects
from doctest_complete.notebook.flags import (
    CONFIGURABLE,
    flag_help,
    read_doctests_line,
    read_settings,
)
from doctest_complete.notebook.stale import StaleCells
from doctest_complete.notebook.transforms import protect_docstrings
from doctest_complete.values.errors import CompleteError
from doctest_complete.values.settings import split_words

HELP = f'''\
Write a function, run it against doctests, and say how far to trust it.

The cell holds a def with no body, code that stops mid-line, or plain words:

    %%complete --hint "use a regular expression"
    def slugify(title):
        """Lower-case the title and join its words with hyphens.

        >>> slugify("Hello, World")
        'hello-world'
        """

`%complete [flags] WORDS` is the short form, as in `%complete total amount by region`.

The finished code becomes the next cell. One example of your own helps more than any flag.
A flag beats `%config CompleteMagics.<name>`, which beats DOCTEST_COMPLETE_<NAME>.

{flag_help()}'''

#: A trait for each setting. None leaves the choice to the environment.
_ConfigurableMagics: Any = type(
    "ConfigurableMagics",
    (Magics,),
    {
        name: traitlets.Any(None, allow_none=True, help=setting.metadata["help"]).tag(config=True)
        for name, setting in CONFIGURABLE.items()
    },
)


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """A magic fails with one line."""
    try:
        yield
    except CompleteError as error:
        raise UsageError(str(error)) from None
    except KeyboardInterrupt as interrupt:
        # Raising it stops the cells that wait. IPython shows this in place of a traceback.
        interrupt._render_traceback_ = lambda: ["Interrupted."]  # type: ignore[attr-defined]
        raise


@magics_class
class CompleteMagics(_ConfigurableMagics):
    """Adapts `PromptRun` and `audit` to IPython."""

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._raw_cell = ""
        self._stale, self._effects = StaleCells(shell), Effects(shell)
        self._ahead = ReadAhead(shell.user_ns, lambda: read_settings("", self._config))
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        shell.input_transformers_cleanup[:0] = self._stale, self._effects

    @no_var_expand
    @line_cell_magic
    @_without_tracebacks()
    def complete(self, line: str, cell: str | None = None) -> None:
        flags, prompt = split_words(line) if cell is None else (f" {line}".rstrip(), cell)
        settings = read_settings(flags, self._config)
        from doctest_complete.notebook.cells import Asked
        from doctest_complete.notebook.prompt_run import PromptRun

        # As it was typed, the prompt has the blank space that IPython changes.
        asked = Asked.read(self._raw_cell)
        if asked is None or asked.prompt.split() != prompt.split():
            asked = Asked(flags, prompt, caller=self._raw_cell)
        PromptRun(self.shell, settings, asked, self._stale, self._effects).run()

    complete.__doc__ = HELP

    @no_var_expand
    @line_magic
    @_without_tracebacks()
    def doctests(self, line: str) -> None:
        """Run the doctests of the notebook's functions and classes, with no model.

            %doctests [NAME ...] [--strength] [--out NAME]

        NAME        a function, a class or Class.method; with none, all that have examples
        --strength  plant small bugs, count those that the examples catch, and propose
                    examples for the rest
        --out NAME  store the report in a variable

        `%config CompleteMagics.timeout` and `CompleteMagics.isolation` apply here too.
        """
        from doctest_complete.judge.audit.audit import audit
        from doctest_complete.judge.audit.report import Audit, as_text
        from doctest_complete.notebook.report import doctests_html

        names, strength, out = read_doctests_line(line)
        settings = read_settings("", {"timeout": self.timeout, "isolation": self.isolation})
        reports = audit(self.shell.user_ns, names, settings, strength=strength)
        if out:
            self.shell.user_ns[out] = Audit(tuple(reports))
        display({"text/plain": as_text(reports), "text/html": doctests_html(reports)}, raw=True)

    def detach(self) -> None:
        self._ahead.give_way()
        self.shell.events.unregister("pre_run_cell", self._before_cell)
        self.shell.events.unregister("post_run_cell", self._after_cell)
        self.shell.input_transformers_cleanup.remove(self._stale)
        self.shell.input_transformers_cleanup.remove(self._effects)

    @property
    def _config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CONFIGURABLE}

    def _before_cell(self, info: Any) -> None:
        self._ahead.give_way()
        self._raw_cell = info.raw_cell
        self._effects.before_cell(info)

    def _after_cell(self, outcome: Any) -> None:
        self._effects.after_cell(outcome)
        self._ahead.when_idle()


def register(ipython: Any) -> None:
    if earlier := ipython.magics_manager.registry.get(CompleteMagics.__name__):
        earlier.detach()
        ipython.configurables.remove(earlier)
    protect_docstrings(ipython)
    ipython.register_magics(CompleteMagics)
