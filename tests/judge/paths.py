"""Every path on which code is judged, each as a function from a case to what the user is told."""

import json
import linecache
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from doctest_complete.cli.fill.given import check_bodies, objection
from doctest_complete.cli.marking import mark
from doctest_complete.engine import cache
from doctest_complete.engine.api import open_session
from doctest_complete.engine.existing import rechecked
from doctest_complete.judge.audit.audit import audit
from doctest_complete.judge.audit.report import Audit
from doctest_complete.values import Task
from doctest_complete.values.settings import Settings
from tests.scripted import ScriptedModel

#: How far a verdict trusts the code. Commands with no `evidence` say `PASSES` for the first two.
GREEN, RUNS, UNKNOWN, FAILS, PASSES = "green", "runs", "unknown", "fails", "passes"


@dataclass(frozen=True)
class Said:
    level: str
    #: All that is shown or stored, and all that a remote model was sent.
    text: str
    sent: str = ""


@dataclass(frozen=True)
class Work:
    """One piece of code for a hole of some kind. In a claim, ``twice(`` stands for a call of it."""

    kind: str
    body: str
    doctest: str = ""
    below: str = ""
    prose: str = "Double n."
    setup: str = ""

    def cell(self, body):
        if self.kind == "step":
            return body
        docstring = f'    """{self.prose}\n\n{_indent(self.doctest)}\n    """'
        text = f"def twice(n):\n{docstring}\n{_indent(body)}\n"
        below = self.below
        if self.kind == "class":
            method = text.replace("twice(n):", "twice(self, n):").replace("twice(", "Box().twice(")
            text = f"class Box:\n{_indent(method.replace('def Box().', 'def '))}"
            below = below.replace("twice(", "Box().twice(")
        return f"{text}\n\n{below}\n"

    @property
    def prompt(self):
        return (
            self.prose
            if self.kind == "step"
            else self.cell("return n" if self.kind == "edit" else "pass")
        )

    @property
    def finished(self):
        return self.cell(self.body)

    def names(self):
        names = {"__name__": "__main__", "In": ["", self.setup]}
        exec(self.setup, names)
        return names

    def settings(self, **more):
        hint = "Double it." if self.kind == "edit" else None
        return Settings.resolve(
            {"hint": hint, "max_iterations": 2, "timeout": 20, "budget": 600, **more}
        )


def _indent(text):
    return textwrap.indent(text, "    ")


def _session(work):
    model = ScriptedModel(f"```python\n{work.finished}\n```", remote=True)
    return open_session(Task(work.prompt), work.settings(), namespace=work.names(), model=model)


def _said(result, more=""):
    level = {"PARTIAL": FAILS, "UNVERIFIED": UNKNOWN, "SUCCESS": RUNS}[result.status]
    stored = [path.read_text() for path in Settings.resolve().cache_path.rglob("*.json")]
    shown = json.dumps(replace(result, requests=()).to_dict(), ensure_ascii=False)
    text = "\n".join([shown, more, *stored])
    return Said(GREEN if result.evidence == "user" else level, text, repr(result.requests))


def _once_green(work):
    """A result that says more than is true of the code now, as if the notebook had changed."""
    result = _session(work).final()
    evidence = "weak" if work.kind == "step" else "user"
    words = result.verdict if result.evidence == "user" else ""
    return replace(result, status="SUCCESS", evidence=evidence, verdict=words, stop_reason="passed")


def loop(work):
    return _said(_session(work).final())


def cache_hit(work):
    stored = _once_green(work)
    cache.Entry(Task(work.prompt), work.settings(), "scripted").write(stored, None)
    result = _session(work).final()
    assert result.cached or result.evidence != "user", "what is still green comes from the cache"
    return _said(result)


def standing_cell(work):
    stored = replace(_once_green(work), full_output=work.finished)
    return _said(rechecked(work.finished, stored, work.settings(), work.names()))


def edited_cell(work):
    stored = replace(_once_green(work), full_output="what the model wrote")
    return _said(rechecked(work.finished, stored, work.settings(), work.names()))


def fill_slots(work):
    settings = work.settings(repair=work.kind == "edit")
    result = check_bodies(work.prompt, [work.body], settings, work.names())
    is_refused = result.status == "PARTIAL" or (result.status == "UNVERIFIED" and result.examples)
    assert bool(objection(result)) == bool(is_refused)
    return _said(result, objection(result))


def doctests_magic(work):
    names = work.names()
    linecache.cache["<a cell>"] = (0, None, work.finished.splitlines(True), "<a cell>")
    exec(compile(work.finished, "<a cell>", "exec"), names)
    found = Audit(tuple(audit(names, (), work.settings(), strength=False)))
    level = {"PASSED": PASSES, "FAILED": FAILS, "UNVERIFIED": UNKNOWN}[found.status]
    return Said(level, repr(found.to_dict()))


def check(work):
    Path("work.py").write_text(f"{work.setup}\n{work.finished}")
    row = next(row for row in mark("work.py", work.settings(), strength=False) if row.name)
    return Said({"PASSED": PASSES, "FAILED": FAILS, "SKIPPED": UNKNOWN}[row.status], row.note)
