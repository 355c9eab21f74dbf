"""Run a step's candidates on the copy: on whole tables, or on excerpts of the large ones."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from doctest_complete.claims.contract import Contract
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.candidate import Filling, fill
from doctest_complete.holes.cell import without_magics
from doctest_complete.holes.target import STEP
from doctest_complete.holes.template import step_template
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.findings import Findings
from doctest_complete.runner import new_runner
from doctest_complete.source.bindings import bound_names, mentioned_names
from doctest_complete.source.credentials import MASK, is_credential_name
from doctest_complete.tables import excerpt, frames, statements
from doctest_complete.tables.concerns import Concern
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.observer import Observation, observed
from doctest_complete.tables.scene import Scene
from doctest_complete.values import Example, Fault
from doctest_complete.values.trials import Outcome, Program, Runner, Trial, report
from doctest_complete.values.words import shortened

LARGE_ROWS = 10_000
#: A step works on whole tables, and is watched: it gets this many times an example's time.
PATIENCE = 4
MESSAGE_LENGTH = 400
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
        #: Why the user's own lines could not all be run on the copy.
        self.held_back = ""
        self._whole: dict[str, Findings] = {}
        self._brief: dict[str, Findings] = {} if self.large else self._whole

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

    def known(self, code: str) -> Findings | None:
        return self._whole.get(code) or self._brief.get(code)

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

    def compared(self, code: str) -> Findings | None:
        """The run by which it is compared with others, if it has had one."""
        return self._brief.get(code)

    def run(self, code: str, examples: tuple[Example, ...]) -> Trial:
        """A trial of examples that follow the user's own lines and the code."""
        module = Program(f"{self._before(code)}\n{code}\n", ())
        return self._tools.runner.run(module, examples, self._seconds)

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

    def _before(self, code: str) -> str:
        return f"{self._start(self._wish.lead + code)}\n{without_magics(self._wish.lead)}\n"

    def _try(self, code: str, runner: Runner, doubts: bool = True) -> Findings:
        if why := statements.refusal(code, self._wish, self._scene):
            return Findings(Contract(), (), rejected=why)
        template = step_template(self._wish.prompt, self._wish.lead, self._before(code))
        claim = Contract((self._claim(code),), given=1, own=True)
        found = Examiner(runner, self._seconds).examine(
            fill(template, {STEP: Filling(code)}), claim
        )
        outcome = found.outcomes[0] if found.outcomes else Outcome(passed=False)
        # Its one claim is our own, and is shown as the outcome.
        found = replace(found, contract=Contract(), checks=(), warnings=(), held_back=())
        if outcome.passed:
            return self._read(replace(found, obstacle=""), outcome.value, code, doubts)
        fault = outcome.fault or Fault("Crash", "it did not finish")
        if any(map(is_credential_name, re.findall(r"\w+", code))):
            fault = Fault(fault.error_type, MASK)  # Its message may quote that column.
        found = replace(found, outcomes=(replace(outcome, fault=fault),))
        if outcome.halt == "timeout" and self.large:
            slow = f"It takes over {self._seconds:g} s on the whole table; --timeout gives it more."
            return replace(found, failure=None, diagnosis=slow, obstacle=slow)
        if found.needs_kernel:
            why = outcome.doubt or f"A guard stopped its trial: {fault.error_message}."
            return replace(found, diagnosis=why, obstacle=why)
        return replace(found, failure="UNEXPECTED_EXCEPTION", diagnosis=raises(fault), obstacle="")

    def _read(self, found: Findings, seen: Observation, code: str, doubts: bool) -> Findings:
        is_asked = _ASKS_FOR_GAPS.search(self._wish.words) or "coerce" in self._wish.broken
        concerns = [c for c in seen.concerns if not is_asked or c.kind != "lost"]
        only_shows = len(statements.tree_in(code).body) == 1 and seen.preview.table
        if only_shows and _ASKS_FOR_CHANGE.match(self._wish.words):
            concerns.append(Concern("doubt", "It changes no variable.", "Assign the result."))
        harms = [concern for concern in concerns if concern.kind != "doubt"]
        kept = tuple(concerns if doubts else harms)
        return replace(
            found,
            report=replace(seen, concerns=kept),
            failure="WRONG_VALUE" if harms else None,
            diagnosis=" ".join(f"{concern.text} {concern.values}".strip() for concern in kept),
            obstacle=self.held_back,
            needs_kernel=bool(self.held_back),
        )

    def _claim(self, code: str) -> Example:
        """That the statements which have not yet taken effect run, and show their outcome."""
        tree = statements.tree_in(code)
        done = {(n.lineno, n.col_offset) for n in statements.already_run(code, self._wish)}
        tree.body = [node for node in tree.body if (node.lineno, node.col_offset) not in done]
        # The runner copies what is read, and a table that is only replaced is wanted too.
        existing = self._scene.data - bound_names(statements.tree_in(self._wish.lead))
        uses = "\n".join([*sorted(mentioned_names(tree) & existing), ast.unparse(tree)])
        is_ordered = bool(_ORDERS.search(self._wish.words))
        return report(observed, ast.unparse(tree), is_ordered, uses=uses)


def raises(fault: Fault) -> str:
    message = shortened(" ".join(fault.error_message.split()), MESSAGE_LENGTH)
    return f"It raises {fault.error_type}: {message}".rstrip(":. ") + "."
