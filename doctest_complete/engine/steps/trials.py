"""Run a step's candidates on the copy: on whole tables, or on excerpts of the large ones."""

from __future__ import annotations

import ast
import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.engine.state import Examined
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.candidate import Filling, fill
from doctest_complete.holes.cell import magics_in, tree_in, untimed, without_magics
from doctest_complete.holes.target import STEP
from doctest_complete.holes.template import step_template
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.magic_lines import may_bind
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.runner import new_runner
from doctest_complete.source.bindings import bound_names, free_names, mentioned_names
from doctest_complete.source.prose import DATA_FILE
from doctest_complete.tables import excerpt, fixing, frames, statements
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.observer import Observation, observed
from doctest_complete.tables.scene import Scene
from doctest_complete.values import Example, Fault
from doctest_complete.values.trials import Outcome, Program, Runner, Trial, report
from doctest_complete.values.words import has_any, mentions, shortened, words_in

#: On a table with more rows, running out of time is no fault of the code.
SLOW_ROWS = 10_000
#: Rivals are compared on an excerpt of a table with more.
LARGE_ROWS = 200_000
#: A step works on whole tables, and is watched: it gets this many times an example's time.
PATIENCE = 4
MESSAGE_LENGTH = 400
#: A trial draws off screen. With this it has the library loaded before the step is timed.
_PYPLOT = """try:
    import matplotlib.pyplot as _plt
except ImportError:
    pass"""
_DRAWS = ("plot", "plt", "sns", ".hist")
_MAKES = ("create", "make", "build", "generate", "new", "table", "frame", "example", "sample")
_ASKS_FOR_CHANGE = re.compile(r"(?i)(?:now )?(?:add an?|convert|fill|parse|rename|replace|turn) ")
_NO_COLUMN_WARNING = "doesn't allow columns to be created"
_NO_COLUMN = Concern(
    "spoilt", "It sets an attribute, which makes no column.", "Name a new column in brackets."
)
_log = logging.getLogger(__name__)


class Trials:
    """Each candidate is run at most once on the whole, and once on the excerpts."""

    def __init__(self, wish: Wish, scene: Scene, tools: Tools) -> None:
        self._wish, self._scene, self._tools = wish, scene, tools
        self._sources = " ".join(
            [wish.words, wish.lead, wish.broken, *scene.modules, *scene.supplies.values()]
        )
        #: The large tables that the first candidate uses.
        self.large: list[str] = []
        self._may_be_slow = False
        self._small: Runner | None = None
        #: Why the user's own lines could not all be run on the copy.
        self.held_back: Reason | None = None
        self._whole: dict[str, Findings] = {}
        self._brief = self._whole

    def begin_with(self, code: str) -> None:
        names = self._tools.namespace or {}
        self._sources += f" {code}"
        tables = (name for name in self._scene.data if frames.library(names.get(name)))
        rows = {name: len(names[name]) for name in tables if mentions(self._sources, name)}
        self.large = sorted(name for name in rows if rows[name] > LARGE_ROWS)
        self._may_be_slow = max(rows.values(), default=0) > SLOW_ROWS
        self._brief = {} if self.large else self._whole

    def warm(self) -> None:
        imports = f"import IPython.display\n{_start(self._wish.words)}"
        self._tools.runner.warm(f"{imports}\n{self._sources} {' '.join(self._scene.data)}")

    def freeze(self, code: str) -> None:
        # A rival may use other data, which are copied as far as they are small.
        sources = " ".join([self._sources, code, *sorted(self._scene.data)])
        self._tools.runner.freeze(sources)
        if self.large:
            self._excerpts().freeze(sources)

    def close(self) -> None:
        if self._small:
            self._small.close()

    def updated(self, examined: Examined) -> Examined:
        """With the runs that it has had since it was added."""
        whole, brief = self._whole.get(examined.code), self._brief.get(examined.code)
        return replace(examined, findings=whole or brief or examined.findings, compared=brief)

    def has_run_whole(self, code: str) -> bool:
        return code in self._whole

    def whole(self, code: str) -> Findings:
        if code not in self._whole:
            self.close()  # One worker serves both runners, in turn.
            self._whole[code] = self._try(code, self._tools.runner)
        return self._whole[code]

    def brief(self, code: str) -> Findings:
        """An excerpt lacks rows, so what it says of joins and empty results counts for nothing."""
        if not self.large:
            return self.whole(code)
        if code not in self._brief:
            self._tools.runner.close()
            self._brief[code] = self._try(code, self._excerpts(), doubts=False)
        return self._brief[code]

    def run(self, code: str, examples: tuple[Example, ...]) -> Trial:
        """A trial of examples that follow the user's own lines and the code."""
        module = Program(f"{_before(code, self._wish)}\n{code}\n", ())
        return self._tools.runner.run(module, examples, self._tools.settings.timeout * PATIENCE)

    def _excerpts(self) -> Runner:
        if self._small is None:
            names = dict(self._tools.namespace or {})
            names.update({name: excerpt.smaller(names[name]) for name in self.large})
            self._small = self._tools.gates.watching(new_runner(self._tools.settings, names))
        return self._small

    def _try(self, code: str, runner: Runner, doubts: bool = True) -> Findings:
        wish, scene, seconds = self._wish, self._scene, self._tools.settings.timeout
        found = examined_step(code, wish, scene.data, runner, seconds, is_large=self._may_be_slow)
        if found.report is None:
            return found
        concerns = [*found.report.concerns, *self._doubts(code, found.report)]
        kept = tuple(concern for concern in concerns if doubts or concern.kind != "doubt")
        return replace(_shown(found, replace(found.report, concerns=kept)), obstacle=self.held_back)

    def _doubts(self, code: str, seen: Observation) -> Iterator[Concern]:
        """What the words make one expect. That may call for a repair, and fails nothing."""
        wish, scene, tree = self._wish, self._scene, tree_in(code)
        if len(tree.body) == 1 and seen.preview.table and _ASKS_FOR_CHANGE.match(wish.words):
            yield Concern("doubt", "It changes no variable.", "Assign the result.")
        yield from fixing.doubts(code, wish.broken) if wish.broken else ()
        named = [name for name in words_in(wish.words) if name in scene.data and name != "a"]
        uses_data = seen.read or not mentioned_names(tree).isdisjoint(scene.data)
        if uses_data or wish.lead or DATA_FILE.search(wish.words):
            return
        is_spelt = "DataFrame({" in code and scene.variables.isdisjoint(free_names(tree))
        if named:
            yield Concern("doubt", f"It does not use `{named[0]}`.", "That already exists.")
        elif is_spelt and not (wish.broken or has_any(wish.words.lower(), _MAKES)):
            yield Concern("doubt", "It makes up its data.", "Use the notebook's data.")


def raises(fault: Fault) -> str:
    message = shortened(" ".join(fault.error_message.split()), MESSAGE_LENGTH)
    return f"It raises {fault.error_type}: {message}".rstrip(":. ") + "."


def examined_step(
    code: str,
    wish: Wish,
    data: Collection[str],
    runner: Runner,
    timeout: float,
    *,
    is_large: bool = True,
) -> Findings:
    """How statements do on the notebook's `data`. Tables may be large, so slowness is no fault."""
    code, wish = untimed(code), replace(wish, broken=untimed(wish.broken))
    if why := statements.refusal(code, wish, data):
        return Findings(Contract(), (), rejected=why)
    template = step_template(wish.prompt, wish.lead, _before(code, wish))
    claim = Contract((_claim(code, wish, data),), given=1, own=True)
    found = Examiner(runner, timeout * PATIENCE).examine(
        fill(template, {STEP: Filling(code)}), claim
    )
    outcome = found.outcomes[0] if found.outcomes else Outcome(passed=False)
    # Its one claim is our own, and is shown as the outcome.
    found = replace(
        found,
        contract=Contract(),
        checks=(),
        outcomes=(outcome,),
        warnings=(),
        held_back=(),
        was_live=runner.is_live,
    )
    if outcome.passed and outcome.value.crash:
        _log.error("A step could not be observed:\n%s", outcome.value.crash)
        return replace(found, obstacle=Why.OWN_ERROR.of(outcome.value.crash.splitlines()[-1]))
    if outcome.passed:
        unmade = (_NO_COLUMN,) if _NO_COLUMN_WARNING in " ".join(outcome.warned) else ()
        return _shown(found, replace(outcome.value, concerns=(*outcome.value.concerns, *unmade)))
    if outcome.halt == "timeout" and is_large:
        return replace(
            found, failure=None, diagnosis="", obstacle=Why.TOO_SLOW.of(timeout * PATIENCE)
        )
    if outcome.lacks == "_":
        lacking = Why.UNCOPIED.of("The last output, `_`,")
        return replace(found, failure=None, diagnosis="", obstacle=lacking)
    if may_bind(magics_in(code), outcome.lacks):
        lacking = Why.LACKS.of(getattr(outcome.fault, "failing_line_code", ""), outcome.lacks)
        return replace(found, failure=None, diagnosis="", obstacle=lacking)
    if found.obstacle and (found.obstacle.needs_kernel or not outcome.fault):
        return found
    fault = outcome.fault or Fault("Crash", "it did not finish")
    return replace(found, failure="UNEXPECTED_EXCEPTION", diagnosis=raises(fault), obstacle=None)


def _shown(found: Findings, seen: Observation) -> Findings:
    is_harmed = any(concern.kind != "doubt" for concern in seen.concerns)
    diagnosis = " ".join(f"{concern.text} {concern.values}".strip() for concern in seen.concerns)
    return replace(
        found, report=seen, failure="WRONG_VALUE" if is_harmed else None, diagnosis=diagnosis
    )


def _claim(code: str, wish: Wish, data: Collection[str]) -> Example:
    """That the statements run, and show their outcome."""
    tree = tree_in(code)
    # The runner copies what is read, and a table that is only replaced is wanted too.
    existing = set(data) - bound_names(tree_in(wish.lead))
    uses = "\n".join([*sorted(mentioned_names(tree) & existing), ast.unparse(tree)])
    return report(observed, ast.unparse(tree), wish.broken, uses=uses)


def _start(text: str) -> str:
    return _PYPLOT if has_any(text, _DRAWS) else ""


def _before(code: str, wish: Wish) -> str:
    return f"{_start(wish.lead + code)}\n{without_magics(wish.lead)}\n"
