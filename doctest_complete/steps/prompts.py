"""A step's requests. The tables come first, where the model's reading of them is kept."""

from __future__ import annotations

from dataclasses import dataclass, replace

from doctest_complete.protocols.model import Purpose, Request
from doctest_complete.steps.deciding import Wish
from doctest_complete.steps.excerpt import IMPORTS
from doctest_complete.steps.scene import Scene

ROLE = (
    "You are a data analyst in a Jupyter notebook. Its variables exist already. "
    "Do just what is asked, in as few lines of Python as you can."
)
#: Without them, a small model writes a script, with made-up data and a function.
MANNERS = {
    "pandas": """# oldest age for each kind in pets
pets.groupby('kind')['age'].max()
# round the weight in pets
pets['weight'] = pets['weight'].round()""",
    "polars": """# oldest age for each kind in pets
pets.group_by('kind').agg(pl.col('age').max())
# round the weight in pets
pets = pets.with_columns(pl.col('weight').round())""",
}
_BANNED = ("#", " #", "##", "def")
STEP_TOKENS = 200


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
        rule = "Change as little as possible." if self.wish.broken else ""
        return self._request(
            "repair", f"This is wrong:\n{_fenced(code)}\n{diagnosis} {rule}".strip()
        )

    def _request(self, purpose: Purpose, remark: str) -> Request:
        wish, scene = self.wish, self.scene
        words = " ".join(filter(None, ["Fix the code." * bool(wish.broken), wish.words, self.hint]))
        before = wish.lead or scene.last_step
        parts = [scene.description, before and f"Just run:\n{_fenced(before)}", remark]
        user = "\n\n".join(filter(None, [*parts, f"Task: {words}"]))
        tokens = STEP_TOKENS + len(wish.broken) // 2
        if not self.continues:
            return Request(purpose, ROLE, user, max_tokens=2 * tokens)
        # These all begin alike, and the embedded model keeps what it has read by purpose.
        manner = MANNERS.get(scene.library)
        system = f"{ROLE} For example:\n{_fenced(manner)}" if manner else ROLE
        request = Request("code", system, user, "```python", ("```",), max_tokens=tokens)
        if wish.broken:
            return request
        start = ["```python", IMPORTS.get(scene.library), f"# {' '.join(words.split())}"]
        return replace(request, prefill="\n".join(filter(None, start)), banned=_BANNED)


def _fenced(code: str) -> str:
    return f"```python\n{code}\n```"
