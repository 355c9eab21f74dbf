"""What is known about one target before any code is written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from doctest_complete.engine.tables import Table, table_for
from doctest_complete.holes.find import find_target
from doctest_complete.holes.target import Target
from doctest_complete.prompts.context import gather
from doctest_complete.values import Context, Task
from doctest_complete.values.model import Model
from doctest_complete.values.settings import Settings

#: The share of a model's window that context may take, and a cautious size for a token.
CONTEXT_SHARE = 0.4
CHARACTERS_PER_TOKEN = 3


@dataclass(frozen=True)
class Job:
    task: Task
    settings: Settings
    target: Target
    context: Context
    table: Table | None = None
    #: Whether its function would replace one of the user's, which they did not write out.
    unrun: bool = False

    @property
    def runs(self) -> bool:
        """Whether doctests are drafted and candidates are run."""
        return self.settings.strategy != "oneshot"

    @property
    def gated(self) -> bool:
        """Whether the target gets a tier, and the gates before and after generating."""
        return self.settings.strategy in ("staged", "search")

    @property
    def compares(self) -> bool:
        """Whether several candidates are compared by how they behave."""
        return self.settings.strategy == "search"

    @property
    def edits(self) -> bool:
        """Whether a finished function is to change, as `hint` says."""
        settings = self.settings
        is_finished = self.target.body is not None
        return is_finished and bool(settings.hint) and not (settings.repair or settings.contract)

    @property
    def modules(self) -> frozenset[str] | None:
        """The third-party modules that code may import. A window onto a file cannot tell."""
        if not self.runs or self.task.record_type:
            return None
        asked_for = re.findall(r"\w+", f"{self.target.prose} {self.settings.hint}")
        return self.context.modules.union(asked_for, map(str.lower, asked_for))

    @property
    def sources(self) -> str:
        """The text that names whatever its candidates are likely to use."""
        names = [variable.name for variable in self.context.variables]
        variables = " ".join([*names, self.table.name if self.table else ""])
        return f"{self.context.preamble}\n{self.target.skeleton}\n# {variables}"

    def with_prompt(self, prompt: str) -> Job:
        """The same job, now that its prompt says more. The notebook is not read again."""
        task, settings = replace(self.task, prompt=prompt), self.settings
        is_line = self.target.task_type == "LINE"
        target = locate(task, replace(settings, task="line") if is_line else settings)
        assert target is not None
        return replace(self, task=task, target=target)


def locate(task: Task, settings: Settings) -> Target | None:
    """The task's target; None for plain words."""
    finished = not task.record_type and bool(settings.contract or settings.hint)
    return find_target(task, task_flag=settings.task, repair=settings.repair, finished=finished)


def prepare(
    task: Task,
    target: Target,
    settings: Settings,
    model: Model,
    namespace: Mapping[str, Any] | None,
) -> Job:
    root = Path(settings.root) if settings.root else None if namespace is None else Path.cwd()
    room = int(model.window * CONTEXT_SHARE * CHARACTERS_PER_TOKEN) - len(target.shown)
    context = gather(
        target,
        namespace=namespace,
        root=root,
        path=task.path,
        send_values=settings.send_values or not model.remote,
        budget=max(room, 0),
    )
    table = table_for(target, context, namespace or {})
    # No table is an input as it is: `Table` gives excerpts of one that fits.
    others = tuple(each for each in context.variables if each.type_name != "DataFrame")
    return Job(task, settings, target, replace(context, variables=others), table)
