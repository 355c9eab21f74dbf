"""What a model may be told: private unless it is shown to be public."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NewType

#: Text that may go to the model in use. A request takes nothing else that comes from the notebook.
Sendable = NewType("Sendable", str)


@dataclass(frozen=True)
class Told:
    """A part of a request, in two versions. Each is made only when asked for: it may cost a run.

    Only `Gates.pick` chooses between them.
    """

    private: Callable[[], str]
    #: With nothing in it that comes from the user's data.
    public: Callable[[], str] = str

    @classmethod
    def by(cls, describe: Callable[[bool], str]) -> Told:
        """From a function that is told whether it may show values.

        >>> Told.by(lambda with_values: "n = 3" if with_values else "n: int").public()
        'n: int'
        """
        return cls(lambda: describe(True), lambda: describe(False))


Pick = Callable[[Told], Sendable]
