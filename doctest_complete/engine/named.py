"""Words about one of the notebook's own functions: "change `slug` to keep digits"."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from doctest_complete.claims.answers import examples_from, examples_in
from doctest_complete.engine.job import locate
from doctest_complete.engine.session import Work
from doctest_complete.holes.cell import is_plain_words
from doctest_complete.holes.delivery import with_examples
from doctest_complete.judge.result import Result
from doctest_complete.prompts.context.live_code import unwrapped
from doctest_complete.values import Example, Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.words import transcript

_NAME = r"(?:(?:the|my|our) )?(?:function )?`?(?P<name>\w+)(?:\(\))?`?"
_TESTS = r"(?:doc ?tests?|tests?|examples?|a contract)"
_CHANGE = (
    "change|edit|modify|update|rewrite|refactor|simplify|extend|adapt|improve|optimi[sz]e"
    "|speed up|make|let|have|teach|fix|repair|in"
)
_CHANGE_IN = "add|remove|use|allow|handle|support|ignore|skip|keep"
#: Each way to name a function, with the setting that it stands for. The first match decides.
_REQUESTS = {
    rf"(?:\w+ ){{0,4}}{_TESTS} (?:for|to|of) {_NAME}.*": "contract",
    rf"(?:test|doctest|document) {_NAME}\W*": "contract",
    rf"(?:fix|repair) {_NAME}\W*": "repair",
    rf"(?:{_CHANGE}) {_NAME}\W+\w.*": "hint",
    rf"(?:{_CHANGE_IN}) .+ (?:to|from|in) {_NAME}\W*": "hint",
    rf"{_NAME} (?:should|must|needs to) .+": "hint",
    rf"{_NAME}\W*": "",
}


@dataclass(frozen=True)
class Naming:
    """What words about a function come to: its source as the prompt, and the flag they mean."""

    words: str
    task: Task
    settings: Settings

    @classmethod
    def of(cls, task: Task, settings: Settings, names: Mapping[str, Any]) -> Naming | None:
        if task.record_type or settings.task or not is_plain_words(task.prompt):
            return None
        words, mark, examples = task.prompt.partition(">>>")
        said = re.sub(r"(?i)^(please|now|can you|could you),? ", "", " ".join(words.split()))
        for pattern, flag in _REQUESTS.items():
            found = re.fullmatch(pattern, said, re.IGNORECASE)
            if found and (source := _source(found["name"], names)):
                settings = _with_flag(settings, flag, said)
                given = examples_in(mark + examples, found["name"], names) if mark else ()
                if given and (target := locate(Task(source), replace(settings, contract=True))):
                    source = with_examples(target, given)
                return cls(task.prompt, replace(task, prompt=source), settings)
        return None


@dataclass(frozen=True)
class Named:
    """Work on a function's source, whose prompt is still the user's words."""

    words: str
    work: Work

    def results(self) -> Iterator[Result]:
        return (replace(each, prompt=self.words, unrun=True) for each in self.work.results())

    def keep(self, result: Result) -> None:
        self.work.keep(result)

    def accept(self, result: Result) -> Named:
        return Named(self.words, self.work.accept(result))

    def answer(self, result: Result, expected: str) -> Named:
        work = self.work.answer(result, expected)
        raised = [expected.partition(":")[0].strip()]
        return Named(self._with(examples_from(result.question, expected, raised)), work)

    def correct(self, result: Result, text: str) -> Named:
        work = self.work.correct(result, text)
        if examples := examples_in(text, result.name):
            return Named(self._with(examples), work)
        words, mark, given = self.words.partition(">>>")
        return Named(f"{words.rstrip()}\n{text.strip()}\n{mark}{given}", work)

    def _with(self, examples: tuple[Example, ...]) -> str:
        return "\n".join([self.words.rstrip(), *(transcript(e.source, e.want) for e in examples)])


def _with_flag(settings: Settings, flag: str, words: str) -> Settings:
    if flag == "hint":
        return replace(settings, hint=f"{words} {settings.hint}".strip())
    if flag:
        return replace(settings, contract=flag == "contract", repair=flag == "repair")
    return settings


def own_functions(names: Mapping[str, Any]) -> list[str]:
    """The names of the functions that the notebook itself defines."""
    return [name for name in list(names) if _function(name, names)]


def _function(name: str, names: Mapping[str, Any]) -> FunctionType | None:
    function = unwrapped(names.get(name))
    if function is None or function.__name__ != name:
        return None
    return function if function.__globals__.get("__name__") == names.get("__name__") else None


def _source(name: str, names: Mapping[str, Any]) -> str:
    """The text of a function that the notebook defines; empty for any other name."""
    if (function := _function(name, names)) is None:
        return ""
    try:
        return textwrap.dedent(inspect.getsource(function))
    except OSError:
        raise InputError(
            f"The source of `{name}` is not at hand. Paste the function into the cell, "
            "with --contract, --hint or --repair."
        ) from None
