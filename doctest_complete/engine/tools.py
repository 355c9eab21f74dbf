"""What a session works with, and keeps for as long as it lives."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from doctest_complete.engine.asking import Asker
from doctest_complete.engine.budget import Budget
from doctest_complete.judge.gates import Gates
from doctest_complete.values.events import Relay
from doctest_complete.values.model import Model
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Runner


class Tools:
    def __init__(
        self,
        settings: Settings,
        model: Model,
        runner: Runner,
        namespace: Mapping[str, Any] | None,
        emit: Relay,
        stop: threading.Event | None = None,
    ) -> None:
        self.settings, self.model, self.emit = settings, model, emit
        #: The live names. Only the work up to a session's first result may read them.
        self.namespace = namespace
        self.budget = Budget(settings.budget, stop)
        withholds = model.remote and not settings.send_values
        self.gates = Gates(namespace, withholds=withholds, root=settings.root)
        self.runner = self.gates.watching(runner)
        self.asker = Asker(model, self.gates, self.budget, settings.seed, emit)
