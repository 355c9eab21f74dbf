"""What a run keeps: its configuration, and one row for each task, in a file of its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from doctest_complete.cli.bench.generations import Cost
from doctest_complete.cli.bench.journal import Journal
from doctest_complete.cli.bench.problems import digest
from doctest_complete.judge.result import Result
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import FLAGS, Settings
from doctest_complete.values.words import words_in

#: The ways in which the simulated user can help.
HELP = ("give_example", "as_assert", "answer_questions")
#: Settings that each task decides, or that have no meaning in a benchmark.
FIXED: dict[str, Any] = {
    "task": None,
    "contract": False,
    "repair": False,
    "explain": False,
    "fresh": True,
    "out": None,
}


@dataclass(frozen=True)
class Setup:
    """Everything that makes one run differ from another."""

    settings: Settings
    give_example: bool = False
    answer_questions: bool = False
    #: Whether the example is given as an `assert` below the stub, and not as a doctest.
    as_assert: bool = False

    @property
    def config(self) -> dict[str, Any]:
        """As it is stored, so without a key, which an address may hold too."""
        config = {name: getattr(self.settings, name) for name in FLAGS if name not in FIXED}
        config["base_url"] = dict(self.settings.stored).get("base_url")
        # The first release had no budget, and its runs are found by this very digest.
        if config["budget"] == FLAGS["budget"].default:
            del config["budget"]
        if self.as_assert:
            config["as_assert"] = True
        return config | {
            "give_example": self.give_example,
            "answer_questions": self.answer_questions,
        }

    @property
    def baseline(self) -> Setup:
        """One plain completion by the same model, with no help."""
        loop = ["guidance", "max_iterations", "budget", "timeout"]
        loop += ["tier", "no_doctests", "isolation"]
        usual: dict[str, Any] = {name: FLAGS[name].default for name in loop}
        return Setup(replace(self.settings, strategy="oneshot", **usual))


@dataclass(frozen=True)
class Graded:
    result: Result
    right: bool
    cost: Cost
    #: Whether each distinct code among the result's attempts is right.
    candidates: dict[str, bool]
    #: For a record only.
    edit_similarity: float | None = None

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Graded:
        result, cost = Result.from_dict(data["result"]), Cost(**data["cost"])
        return cls(result, data["right"], cost, data["candidates"], data["edit_similarity"])


@dataclass(frozen=True)
class Row:
    key: str
    task_id: str | None
    #: When the comparison has ended, before any answer.
    first: Graded
    #: After the simulated user's last answer, with the cost of all steps. None if none was given.
    answered: Graded | None = None
    example_given: bool = False
    #: The first result, where a comparison went on after it. Format version 1 has none.
    early: Graded | None = None

    @property
    def last(self) -> Graded:
        return self.answered or self.first

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Row:
        first = Graded.from_dict(data["first"])
        answered = data["answered"] and Graded.from_dict(data["answered"])
        early = Graded.from_dict(data["early"]) if data.get("early") else None
        return cls(data["key"], data["task_id"], first, answered, data["example_given"], early)


class Run:
    """The rows of one configuration. The file's name holds a digest of all of it."""

    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        self.config = dict(config)
        words = [config["strategy"], config.get("guidance"), f"seed{config.get('seed', 0)}"]
        words += [name for name in HELP if config.get(name)]
        readable = "-".join(words_in(" ".join(filter(None, words)).replace("_", " ")))
        self.name = f"{readable}-{digest(self.config)[:8]}"
        self._journal = Journal(folder / "runs" / f"{self.name}.jsonl")
        try:
            entries = [entry for entry in self._journal.read() if entry["config"] == self.config]
            self.rows = {entry["key"]: Row.from_dict(entry) for entry in entries}
        except (KeyError, TypeError):
            raise InputError(f"{self._journal.path} is damaged. Delete it and run again.") from None

    def add(self, row: Row) -> None:
        self._journal.append({"config": self.config, **asdict(row)})
        self.rows[row.key] = row

    def forget(self, keys: Collection[str]) -> None:
        self._journal.keep(lambda entry: entry["key"] not in keys)
        self.rows = {key: row for key, row in self.rows.items() if key not in keys}


def read_runs(folder: Path) -> list[Run]:
    configs = {}
    for path in sorted((folder / "runs").glob("*.jsonl")):
        config = next(Journal(path).read(), {}).get("config")
        if config:
            configs[digest(config)] = config
    return [Run(folder, config) for config in configs.values()]
