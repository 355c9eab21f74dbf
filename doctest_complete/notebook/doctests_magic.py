"""``%doctests``. Anything slow is imported on first use."""

from __future__ import annotations

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from IPython.display import display

from doctest_complete.notebook.errors import without_tracebacks
from doctest_complete.notebook.flags import read_settings


@magics_class
class DoctestsMagics(Magics):
    """Adapts `audit` to IPython."""

    @no_var_expand
    @line_magic
    def doctests(self, line: str) -> None:
        """Run the doctests of the notebook's functions and classes, with no model.

            %doctests [NAME ...] [--strength]

        NAME        a function, a class or Class.method; with none, all that have examples
        --strength  plant small bugs, count those that the examples catch, and propose
                    examples for the rest

        `%config CompleteMagics.timeout` and `CompleteMagics.isolation` apply here too.
        """
        from doctest_complete.audit.audit import audit
        from doctest_complete.audit.report import as_text
        from doctest_complete.notebook.report import doctests_html

        words = line.partition("#")[0].replace(",", " ").split()
        names = [word for word in words if word != "--strength"]
        if flag := next((name for name in names if name.startswith("-")), None):
            raise UsageError(f"%doctests does not take {flag}. It takes names and --strength.")
        assert self.shell is not None
        configured = self.shell.magics_manager.registry["CompleteMagics"]
        config = {name: getattr(configured, name) for name in ("timeout", "isolation")}
        with without_tracebacks():
            settings = read_settings("", config)
            reports = audit(self.shell.user_ns, names, settings, strength="--strength" in words)
        display({"text/plain": as_text(reports), "text/html": doctests_html(reports)}, raw=True)
