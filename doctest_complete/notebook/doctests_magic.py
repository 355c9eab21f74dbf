"""``%doctests``. Anything slow is imported on first use."""

from __future__ import annotations

import keyword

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

        names, strength, out = _read(line)
        assert self.shell is not None
        configured = self.shell.magics_manager.registry["CompleteMagics"]
        config = {name: getattr(configured, name) for name in ("timeout", "isolation")}
        with without_tracebacks():
            settings = read_settings("", config)
            reports = audit(self.shell.user_ns, names, settings, strength=strength)
        if out:
            self.shell.user_ns[out] = Audit(tuple(reports))
        display({"text/plain": as_text(reports), "text/html": doctests_html(reports)}, raw=True)


def _read(line: str) -> tuple[list[str], bool, str]:
    """The names, whether to measure strength, and the variable for the report.

    >>> _read("f, A.g --out=r  # A comment.")
    (['f', 'A.g'], False, 'r')
    """
    words = line.partition("#")[0].replace(",", " ").replace("--out=", "--out ").split()
    out = ""
    if "--out" in words:
        at = words.index("--out")
        out, words[at : at + 2] = "".join(words[at + 1 : at + 2]), []
        if not out.isidentifier() or keyword.iskeyword(out):
            raise UsageError("--out needs the name of a variable, such as --out report.")
    names = [word for word in words if word != "--strength"]
    if flag := next((name for name in names if name.startswith("-")), None):
        raise UsageError(f"%doctests does not take {flag}. It takes names, --strength and --out.")
    return names, len(names) < len(words), out
