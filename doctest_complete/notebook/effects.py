"""Follows the kernel's cells, so that what a result cell or a failed cell did can be taken back.

There is a backup for the last result cell that changed data, and for the last cell that raised.
A result cell goes by its `owner`, which stands for its prompt.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from doctest_complete.notebook.effect import Effect

#: The owner of the last cell that raised.
FAILED = "the cell that raised"
ALREADY_RAN = "print('Its prompt has just run this cell, so it is not run again.')\n"
MOST_WATCHED = 256


class _Watched(NamedTuple):
    cell_id: str
    text: str


class _JustRan(NamedTuple):
    owner: str
    text: str
    name: str
    is_whole: bool


class Effects:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._watched: dict[str, _Watched] = {}
        self._effects: dict[str, Effect] = {}
        self._running: ExitStack | None = None
        self._info: Any = None
        self._just_ran: _JustRan | None = None
        self._owner = ""
        #: The text of the last cell that raised, and the owner of its backup.
        self.failed_cell, self.failed_owner = "", FAILED
        #: Gets the owner of a cell that has run, or whose backup has gone.
        self.on_change: Callable[[str], None] = lambda owner: None

    def watch(self, owner: str, cell_id: str, text: str) -> None:
        self._watched.pop(owner, None)
        self._watched[owner] = _Watched(cell_id, text)
        for oldest in list(self._watched)[:-MOST_WATCHED]:
            del self._watched[oldest]
            self.forget(oldest)

    def text_of(self, owner: str) -> str:
        return self._watched[owner].text if owner in self._watched else ""

    def of(self, owner: str) -> Effect | None:
        return self._effects.get(owner)

    def forget(self, owner: str) -> None:
        self._effects.pop(owner, None)

    @contextmanager
    def recording(self, owner: str, text: str) -> Iterator[None]:
        """For the run of a cell. If `owner` is FAILED, it is kept only where the cell raises."""
        from doctest_complete.notebook.effect import MOST_BYTES, MOST_BYTES_IN_CASE, Effect

        earlier = self.of(owner) if owner != FAILED or text == self.failed_cell else None
        earlier = earlier if earlier and not earlier.obstacle() else None
        limit = MOST_BYTES_IN_CASE if owner == FAILED else MOST_BYTES
        effect = Effect(self._shell.user_ns, text, limit)
        yield
        if owner != FAILED or not self._shell.last_execution_succeeded:
            effect.finish()
            if earlier:
                effect.follow(earlier)
            self._keep(owner, effect)

    def ran_by_prompt(self, owner: str, text: str, name: str, *, is_whole: bool) -> None:
        """With no front end, nothing says whether the notebook has this result cell next."""
        self._just_ran = _JustRan(owner, text, name, is_whole)

    def __call__(self, lines: list[str]) -> list[str]:
        """As an input transformer: a cell that its prompt has just run is not run at all."""
        return [ALREADY_RAN] if self._is_repeat("".join(lines)) else lines

    def before_cell(self, info: Any) -> None:
        from doctest_complete.notebook.effect import defines, may_run_in_part

        text, cell_id = info.raw_cell, getattr(info, "cell_id", None)
        ran, is_repeat, self._just_ran = self._just_ran, self._is_repeat(text), None
        if self._running or is_repeat:  # A cell may run another.
            return
        # It is another version of the result cell, which will do the same work whole.
        is_version = ran and defines(text, ran.name)
        if ran and is_version and (effect := self.of(ran.owner)) and not effect.obstacle():
            effect.undo()
            self.forget(ran.owner)
        owners = (
            owner
            for owner, each in reversed(self._watched.items())
            if (each.cell_id == cell_id if each.cell_id else each.text.strip() == text.strip())
        )
        self._running, self._info = ExitStack(), info
        owner = self._owner = next(owners, "")
        if owner:
            # Run All may hold the text that the cell had before its prompt rewrote it.
            self._running.enter_context(self.recording(owner, f"{text}\n{self.text_of(owner)}"))
        elif may_run_in_part(text):
            self._running.enter_context(self.recording(FAILED, text))

    def after_cell(self, outcome: Any) -> None:
        if self._running is None or (outcome and outcome.info is not self._info):
            return
        running, self._running = self._running, None
        is_prompt = self._info.raw_cell.lstrip().startswith(("%complete", "%%complete"))
        if outcome and not (outcome.success or is_prompt):
            self.failed_cell, self.failed_owner = self._info.raw_cell, self._owner or FAILED
            self.forget(FAILED)
        elif self._owner == self.failed_owner:
            self.failed_owner = FAILED
        running.close()

    def _is_repeat(self, text: str) -> bool:
        ran = self._just_ran
        return ran is not None and ran.is_whole and text.strip() == ran.text.strip()

    def _keep(self, owner: str, effect: Effect) -> None:
        if not (effect.changed or effect.unsaved):
            return
        self._effects[owner] = effect
        for other, each in list(self._effects.items()):
            is_displaced = effect.changed and each.has_backup and other not in (owner, FAILED)
            if is_displaced and owner != FAILED:
                each.let_go("a later step has changed data since")
            if is_displaced or other == owner:
                self.on_change(other)
