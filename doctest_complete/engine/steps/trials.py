"""Run a step's candidates on the copy: on whole tables, or on excerpts of the large ones."""

from __future__ import annotations

import ast
import json
import re
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING

from doctest_complete.engine.tools import Tools
from doctest_complete.holes.cell import without_magics
from doctest_complete.runner import new_runner
from doctest_complete.source.bindings import bound_names, mentioned_names
from doctest_complete.source.credentials import MASK, is_credential_name
from doctest_complete.tables import excerpt, frames, statements
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.observer import CONVERSIONS, JOINS, Report
from doctest_complete.tables.scene import Scene
from doctest_complete.values import Example, Fault
from doctest_complete.values.trials import Outcome, Program, Runner

if TYPE_CHECKING:
    from pydantic import TypeAdapter

LARGE_ROWS = 10_000
#: A step works on whole tables, and is watched: it gets this many times an example's time.
PATIENCE = 4
_OFF_SCREEN = """try:
    import matplotlib as _mpl
    _mpl.use("Agg")
    import matplotlib.pyplot as _plt
except ImportError:
    pass"""
_DRAWS = re.compile(r"plot|\bplt\b|\bsns\b|\.hist\b")
_ORDERS = re.compile(r"(?i)sort|rank|order(?:ed)? by|in order|scending|first|last")
_ASKS_FOR_CHANGE = re.compile(r"(?i)(?:now )?(?:add an?|convert|fill|parse|rename|replace|turn) ")
_ASKS_FOR_GAPS = re.compile(
    r"(?i)\b(?:coerc\w+|(?:as|to|with|into|becomes?|is|are|be) (?:a )?(?:np\.|pd\.)?"
    r"(?:nan|nat|na|null|none|missing|blank)s?)\b"
)


class Standing(IntEnum):
    SOUND = 0
    DOUBTFUL = 1
    UNTRIED = 2
    DESTROYS = 3
    RAISES = 4
    REFUSED = 5


@dataclass(frozen=True)
class Seen:
    """What one candidate did."""

    report: Report | None = None
    concerns: tuple[Concern, ...] = ()
    fault: Fault | None = None
    refusal: str = ""
    #: Why the copy could not settle it, and whether the kernel could.
    obstacle: str = ""
    needs_kernel: bool = False

    @property
    def standing(self) -> Standing:
        if self.report is None:
            failed = Standing.UNTRIED if self.obstacle else Standing.RAISES
            return Standing.REFUSED if self.refusal else failed
        if any(concern.kind != "doubt" for concern in self.concerns):
            return Standing.DESTROYS
        return Standing.DOUBTFUL if self.concerns else Standing.SOUND

    @property
    def digest(self) -> str:
        return self.report.digest if self.report else ""


class Trials:
    """Each candidate is run at most once on the whole, and once on the excerpts."""

    def __init__(self, wish: Wish, scene: Scene, tools: Tools) -> None:
        self._wish, self._scene, self._tools = wish, scene, tools
        names = tools.namespace or {}
        self._sources = " ".join(
            [wish.words, wish.lead, wish.broken, *scene.subjects, *scene.choices, *scene.modules]
        )
        self._sources += " " + scene.last_step + " ".join(scene.supplies.values())
        tables = scene.data.intersection(re.findall(r"\w+", self._sources))
        self.large = sorted(
            n for n in tables if frames.library(names[n]) and len(names[n]) > LARGE_ROWS
        )
        self._small: Runner | None = None
        self._whole: dict[str, Seen] = {}
        self._brief: dict[str, Seen] = {} if self.large else self._whole

    def warm(self) -> None:
        self._tools.runner.warm(f"{self._start(self._wish.words)}\n{self._sources}")

    def freeze(self, code: str) -> None:
        self._tools.runner.freeze(f"{self._sources} {code}")
        if self.large:
            self._excerpts().freeze(f"{self._sources} {code}")

    def close(self) -> None:
        if self._small:
            self._small.close()

    def heed(self, wish: Wish) -> None:
        """Go on with the same copy, for other words."""
        self._wish = wish
        self._whole.clear()
        self._brief.clear()

    def known(self, code: str) -> Seen | None:
        return self._whole.get(code) or self._brief.get(code)

    def has_run_whole(self, code: str) -> bool:
        return code in self._whole

    def whole(self, code: str) -> Seen:
        if code not in self._whole:
            self.close()  # One worker serves both runners, in turn.
            self._whole[code] = self._try(code, self._tools.runner)
        return self._whole[code]

    def brief(self, code: str) -> Seen:
        """An excerpt lacks rows, so what it says of joins and empty results counts for nothing."""
        if not self.large:
            return self.whole(code)
        if code not in self._brief:
            self._tools.runner.close()
            seen = self._try(code, self._excerpts())
            losses = tuple(concern for concern in seen.concerns if concern.kind != "doubt")
            self._brief[code] = replace(seen, concerns=losses)
        return self._brief[code]

    def compared(self, code: str) -> Seen | None:
        """The run by which it is compared with others, if it has had one."""
        return self._brief.get(code)

    def outcomes(self, code: str, examples: tuple[Example, ...]) -> tuple[Outcome, ...]:
        """Of examples that follow the user's own lines and the code."""
        return self._run(code, examples, self._tools.runner)

    def lead_fault(self) -> tuple[Fault | None, bool]:
        """How the user's own lines fail, and whether it is a guard or a limit that stops them."""
        program = Program(f"{self._start(self._wish.lead)}\n{without_magics(self._wish.lead)}")
        trial = self._tools.runner.run(program, (Example("None"),), self._seconds)
        return trial.outcomes[0].fault, bool(trial.outcomes[0].halt or trial.outcomes[0].doubt)

    @property
    def _seconds(self) -> float:
        return self._tools.settings.timeout * PATIENCE

    def _excerpts(self) -> Runner:
        if self._small is None:
            names = dict(self._tools.namespace or {})
            names.update({name: excerpt.smaller(names[name]) for name in self.large})
            self._small = self._tools.gates.watching(new_runner(self._tools.settings, names))
        return self._small

    def _start(self, text: str) -> str:
        """Figures are drawn off screen. In the kernel, the notebook's own back end stays."""
        is_apart = self._tools.settings.isolation != "kernel"
        return _OFF_SCREEN if is_apart and _DRAWS.search(text) else ""

    def _run(self, code: str, examples: tuple[Example, ...], runner: Runner) -> tuple[Outcome, ...]:
        before = f"{self._start(self._wish.lead + code)}\n{without_magics(self._wish.lead)}\n"
        first = before.count("\n") + 1
        program = Program(before + code, (first, first + code.count("\n")))
        return runner.run(program, examples, self._seconds).outcomes

    def _try(self, code: str, runner: Runner) -> Seen:
        if refusal := statements.refusal(code, self._wish, self._scene):
            return Seen(refusal=refusal)
        report = Example("_step.report()", form="report")
        (outcome,) = self._run(self._watched(code), (report,), runner)
        if outcome.passed:
            return self._read(outcome.got, statements.tree_in(code))
        fault = outcome.fault or Fault("Crash", "it did not finish")
        if any(map(is_credential_name, re.findall(r"\w+", code))):
            fault = Fault(fault.error_type, MASK)  # Its message may quote that column.
        if outcome.halt == "timeout" and self.large:
            slow = f"It takes over {self._seconds:g} s on the whole table; --timeout gives it more."
            return Seen(fault=fault, obstacle=slow)
        if outcome.halt == "blocked" or outcome.doubt:
            why = outcome.doubt or f"A guard stopped its trial: {fault.error_message}."
            return Seen(fault=fault, obstacle=why, needs_kernel=True)
        return Seen(fault=fault)

    def _read(self, text: str, tree: ast.Module) -> Seen:
        report = _reader().validate_python(json.loads(text))
        is_asked = _ASKS_FOR_GAPS.search(self._wish.words) or "coerce" in self._wish.broken
        concerns = [c for c in report.concerns if not is_asked or c.kind != "lost"]
        only_shows = len(tree.body) == 1 and report.preview.table
        if only_shows and _ASKS_FOR_CHANGE.match(self._wish.words):
            concerns.append(Concern("doubt", "It changes no variable.", "Assign the result."))
        return Seen(report, tuple(concerns))

    def _watched(self, code: str) -> str:
        tree = statements.tree_in(code)
        done = {(n.lineno, n.col_offset) for n in statements.already_run(code, self._wish)}
        tree.body = [node for node in tree.body if (node.lineno, node.col_offset) not in done]
        plain = ast.unparse(tree)
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(attr=name)) if name in (*JOINS, *CONVERSIONS):
                    node.func = _call("_step.watch", node.func, ast.Constant(name))
        if tree.body and isinstance(last := tree.body[-1], ast.Expr):
            last.value = _call("_step.show", last.value)
        # The runner copies what is read, and a table that is only replaced is wanted too.
        existing = self._scene.data - bound_names(statements.tree_in(self._wish.lead))
        is_ordered = bool(_ORDERS.search(self._wish.words))
        return (
            f"[{', '.join(sorted(mentioned_names(tree) & existing))}]\n"
            "from doctest_complete.tables.observer import Observer as _Observer\n"
            f"_step = _Observer(globals(), {plain!r}, {is_ordered})\n{ast.unparse(tree)}"
        )


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.parse(function, mode="eval").body, list(arguments), [])


@cache
def _reader() -> TypeAdapter[Report]:
    from pydantic import TypeAdapter

    return TypeAdapter(Report)
