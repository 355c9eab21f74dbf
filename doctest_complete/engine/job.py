"""What is known about one completion before any code is written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from doctest_complete.context import gather
from doctest_complete.engine.strategy import STRATEGIES, Strategy
from doctest_complete.protocols.model import Model
from doctest_complete.settings import Settings
from doctest_complete.target.find import find_target
from doctest_complete.target.target import Target
from doctest_complete.values import Context, Task

#: The share of a model's window that context may take, and a cautious size for a token.
CONTEXT_SHARE = 0.4
CHARACTERS_PER_TOKEN = 3
READS_A_FILE = re.compile(r"\b(open|read\w*|load\w*|scan_\w+|connect)\(")


@dataclass(frozen=True)
class Job:
    task: Task
    settings: Settings
    target: Target
    context: Context
    #: Whether the model may not see data, and the notebook's names that could hold some.
    withholds: bool
    data_names: frozenset[str]

    @property
    def strategy(self) -> Strategy:
        return STRATEGIES[self.settings.strategy]

    @property
    def modules(self) -> frozenset[str] | None:
        """The third-party modules that code may import. A window onto a file cannot tell."""
        if not self.strategy.runs or self.task.record_type:
            return None
        asked_for = re.findall(r"\w+", f"{self.target.prose} {self.settings.hint}".lower())
        return self.context.modules | frozenset(asked_for)

    def may_show_output_of(self, code: str) -> bool:
        """Whether the model may see what this code gave: a result can hold the user's data."""
        if not self.withholds:
            return True
        text = f"{self.target.prompt}\n{code}"
        return self.data_names.isdisjoint(re.findall(r"\w+", text)) and not READS_A_FILE.search(
            text
        )


def locate(task: Task, settings: Settings) -> Target | None:
    """The task's target; None for plain words."""
    return find_target(task, task_flag=settings.task, repair=settings.repair)


def prepare(
    task: Task,
    target: Target,
    settings: Settings,
    model: Model,
    namespace: Mapping[str, Any] | None,
) -> Job:
    withholds = model.remote and not settings.send_values
    root = Path(settings.root) if settings.root else None if namespace is None else Path.cwd()
    room = int(model.window * CONTEXT_SHARE * CHARACTERS_PER_TOKEN) - len(target.shown)
    context = gather(
        target,
        namespace=namespace,
        root=root,
        path=task.path,
        send_values=not withholds,
        budget=max(room, 0),
    )
    values = list((namespace or {}).items()) if withholds else []
    data_names = {name for name, value in values if type(value) is not ModuleType}
    return Job(task, settings, target, context, withholds, frozenset(data_names - {target.name}))
