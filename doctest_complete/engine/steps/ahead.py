"""What the embedded model can read of the next step before its words are known."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from doctest_complete.judge.gates import Gates
from doctest_complete.models.server import WINDOW
from doctest_complete.prompts.step import StepPrompts
from doctest_complete.tables import history
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.scene import room_for, scene_of
from doctest_complete.tables.transcript import AHEAD
from doctest_complete.values.model import Request
from doctest_complete.values.settings import Settings


def likely_request(names: history.Names, settings: Settings) -> Request | None:
    """A step's request with no words. Where there are no data, there will be no step."""
    if not history.data_in(names):
        return None
    gates = Gates(names, withholds=False, root=settings.root)
    scene = scene_of(Wish(""), names, gates.pick, Path(), WINDOW, AHEAD)
    if len(scene.notebook) > room_for(WINDOW):  # It has yet to be folded.
        return None
    request = StepPrompts(Wish(""), scene, "", True, gates.pick).code()
    return replace(request, user=gates.outgoing(request.user))
