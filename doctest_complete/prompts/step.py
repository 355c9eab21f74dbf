"""A step's requests. The notebook comes first, where the model's reading of it is kept."""

from __future__ import annotations

from dataclasses import dataclass, replace

from doctest_complete.tables.deciding import FIX_TASK, Wish
from doctest_complete.tables.scene import Scene
from doctest_complete.values.model import Purpose, Request
from doctest_complete.values.told import Pick, Sendable, Told
from doctest_complete.values.words import fenced, one_line

ROLE = (
    "You are a data analyst in a Jupyter notebook. Its cells have run. "
    "Do just what is asked, in as few lines of Python as you can."
)
NEXT = "Write the next cell."
CAUSE = "In short, the code is wrong because"
CAUSE_TOKENS = 64
STEP_TOKENS = 240
#: With one of these, a small model imitates the notes, or writes a script with data of its own.
_BANNED = ("\n#", "\nimport pandas")


@dataclass(frozen=True)
class StepPrompts:
    wish: Wish
    scene: Scene
    hint: str
    continues: bool
    pick: Pick
    #: The code of which the user said that it is not what they meant.
    earlier: str = ""

    def code(self) -> Request:
        earlier = self.earlier and f"Revise this attempt:\n{self._shown(self.earlier)}"
        request = self._request("code", earlier, f"{NEXT} Task: {self._words}")
        if not self.continues:
            return request
        # Unless it has to end that line, the model may lengthen the last word, often a name.
        start = f"```python\n# {self._words}"
        return replace(request, prefill=start, form="\n", stop=("```",), banned=self._banned)

    def repair(self, code: str, diagnosis: Sendable, cause: str = "") -> Request:
        """A model that continues is first asked for the `cause`, or it only copies the code."""
        rule = "Change as little as possible." if self.wish.broken else ""
        remark = self.scene.remark_on(code, diagnosis)
        flaw = f"This is wrong:\n{self._shown(code)}\n{diagnosis}{remark} {rule}".strip()
        request = self._request("repair", f"Task: {self._words}", flaw)
        if not self.continues:
            return request
        if not cause:
            return replace(request, prefill=CAUSE, stop=("\n", "```"), max_tokens=CAUSE_TOKENS)
        start = f"{cause.rstrip()}\n\nCorrected code:\n```python"
        return replace(request, prefill=start, stop=("```",), banned=self._banned)

    def _shown(self, code: str) -> str:
        """Code may hold what came from a cell other than the prompt."""
        return fenced(self.pick(Told(lambda: code, lambda: self.scene.disguise.on(code))))

    @property
    def _words(self) -> str:
        fix = FIX_TASK if self.wish.broken else ""
        return one_line(f"{fix} {self.wish.words} {self.hint}")

    def _request(self, purpose: Purpose, *remarks: str) -> Request:
        scene, lead = self.scene, self.wish.lead and f"Just run:\n{fenced(self.wish.lead)}"
        parts = [scene.notebook and fenced(scene.notebook), lead, scene.now, *remarks]
        copied = self.wish.broken or self.earlier
        tokens = (STEP_TOKENS + len(copied) // 2) * (1 if self.continues else 3)
        return Request(purpose, ROLE, "\n\n".join(filter(None, parts)), max_tokens=tokens)

    @property
    def _banned(self) -> tuple[str, ...]:
        return _BANNED if self.scene.data and not self.wish.broken else ()
