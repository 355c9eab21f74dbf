"""Put the data back while code that has run is being replaced, or say why that cannot be."""

from __future__ import annotations

from collections.abc import Iterable

from doctest_complete.notebook.effect import Effect, quoted
from doctest_complete.notebook.effects import FAILED, Effects


class TakingBack:
    """It is undone at once, so that trials see the data that the new code will get."""

    def __init__(self, effects: Effects, owners: Iterable[str]) -> None:
        self._effects = effects
        self._undone: list[Effect] = []
        self._taken = {owner: effect for owner in owners if (effect := effects.of(owner))}
        #: What was put back, and what could not be.
        self.done: list[str] = []
        self.not_done: list[str] = []
        for owner, effect in self._taken.items():
            self._take(owner, effect)

    def _take(self, owner: str, effect: Effect) -> None:
        what = "The cell that raised" if owner == FAILED else "The earlier code"
        self.not_done += effect.beyond_undo(what)
        if not effect.changed or effect.is_gone:
            return
        if why := effect.obstacle():
            self.not_done.append(
                f"{what} has already changed {quoted(effect.changed)}, and that cannot be undone: "
                f"{why}. Run the cells above again first, or the new code works on top of it."
            )
            return
        effect.undo()
        self._undone.append(effect)
        self.done.append(f"{what} had changed {quoted(effect.changed)}, and that is now undone.")

    def settle(self, *, is_replaced: bool) -> None:
        """Where the code stays as it was, so does what it did, unless the prompt ran it anew."""
        for owner, effect in reversed(self._taken.items()):
            if self._effects.of(owner) is not effect:
                continue
            if is_replaced:
                self._effects.forget(owner)
            elif effect in self._undone:
                effect.redo()
