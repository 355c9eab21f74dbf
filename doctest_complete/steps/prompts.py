"""A step's requests. The tables come first, where the model's reading of them is kept."""

from __future__ import annotations

from dataclasses import dataclass, replace

from doctest_complete.protocols.model import Purpose, Request
from doctest_complete.steps.deciding import Wish
from doctest_complete.steps.scene import Scene

ROLE = (
    "You are a data analyst in a Jupyter notebook. The data and the imports are loaded already. "
    "Do just what is asked, in as few lines of Python as you can."
)
STEP_TOKENS = 160
#: With one of these, a small model goes on to write a script, with data of its own.
_BANNED = ("\ndef", "\nimport pandas")


@dataclass(frozen=True)
class Prompts:
    wish: Wish
    scene: Scene
    hint: str
    continues: bool
    #: The code of which the user said that it is not what they meant.
    earlier: str = ""

    def code(self) -> Request:
        earlier = self.earlier and f"Revise this attempt:\n{_fenced(self.earlier)}"
        return self._request("code", earlier)

    def repair(self, code: str, diagnosis: str) -> Request:
        rule = " Change as little as possible." if self.wish.broken else ""
        return self._request("repair", f"This is wrong:\n{_fenced(code)}\n{diagnosis}{rule}")

    def _request(self, purpose: Purpose, remark: str) -> Request:
        wish, scene = self.wish, self.scene
        words = " ".join(f"{'Fix the code.' * bool(wish.broken)} {wish.words} {self.hint}".split())
        before = wish.lead or scene.last_step
        parts = [scene.description, before and f"Just run:\n{_fenced(before)}", remark]
        user = "\n\n".join(filter(None, [*parts, f"Task: {words}"]))
        tokens = STEP_TOKENS + len(wish.broken) // 2
        if not self.continues:
            return Request(purpose, ROLE, user, max_tokens=3 * tokens)
        request = Request(purpose, ROLE, user, "```python", ("```",), max_tokens=tokens)
        if wish.broken:
            return request
        return replace(request, prefill=f"```python\n# {words}", banned=_BANNED)


def _fenced(code: str) -> str:
    return f"```python\n{code}\n```"
