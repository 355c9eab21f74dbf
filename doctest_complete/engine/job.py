"""What is known about one cell before any code is written."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from doctest_complete.claims.contract import Contract, of_template
from doctest_complete.engine.tables import TableInput, table_for
from doctest_complete.engine.tools import Tools
from doctest_complete.holes.candidate import Candidate, as_written
from doctest_complete.holes.cell import tree_in
from doctest_complete.holes.delivery import with_examples, with_words
from doctest_complete.holes.target import Target
from doctest_complete.holes.template import Template, read_template
from doctest_complete.holes.wanted import with_wanted_members
from doctest_complete.judge.callers import Callers, callers_of
from doctest_complete.judge.examiner import Examiner
from doctest_complete.judge.reasons import Reason, Why
from doctest_complete.judge.result import Result
from doctest_complete.models.catalogue import agrees_reliably
from doctest_complete.prompts.context import gather
from doctest_complete.source import shallow
from doctest_complete.source.bindings import bound_names
from doctest_complete.source.syntax import Definition
from doctest_complete.values import Context, Example, Task
from doctest_complete.values.attempts import Check
from doctest_complete.values.model import Model
from doctest_complete.values.settings import Settings
from doctest_complete.values.told import Told
from doctest_complete.values.words import transcript, words_in

#: The share of a model's window that context may take, and a cautious size for a token.
CONTEXT_SHARE = 0.4
CHARACTERS_PER_TOKEN = 3


@dataclass(frozen=True)
class Job:
    task: Task
    settings: Settings
    template: Template
    context: Context = field(default_factory=Context)
    #: By a target's key, the notebook's table that it is tried on.
    tables: Mapping[str, TableInput] = field(default_factory=dict)
    #: The notebook's functions that use one which the cell replaces.
    callers: Callers = field(default_factory=dict)
    #: Whether its function would replace one of the user's, which they did not write out.
    unrun: bool = False
    #: Where the user only named a function, their words. The task's prompt is then its source.
    words: str = ""
    #: The hint, where its examples say what is wanted.
    wishes: str = ""
    #: Code that was delivered, and the user's words on what is wrong with it.
    correction: tuple[Candidate, str] | None = None
    #: Code of which the user has said in words that it is not what they meant.
    disliked: str = ""
    #: Whether the model's agreement with itself is known to mean that it is right.
    trusts_agreement: bool = False
    #: Set where only one of the cell's holes is being looked at.
    key: str | None = None

    @property
    def targets(self) -> Sequence[Target]:
        return self.template.targets if self.key is None else [self.template.target(self.key)]

    @property
    def runs(self) -> bool:
        """Whether doctests are drafted and candidates are run."""
        return self.settings.strategy != "oneshot"

    @property
    def gated(self) -> bool:
        """Whether each target gets a tier, and the gates before and after generating."""
        return self.settings.strategy in ("staged", "search")

    @property
    def compares(self) -> bool:
        """Whether several candidates are compared by how they behave."""
        return self.settings.strategy == "search"

    @cached_property
    def original(self) -> Candidate | None:
        """The code that is to be repaired or changed."""
        return self.correction[0] if self.correction else as_written(self.template)

    @property
    def change(self) -> str:
        """The words that say how the `original` is to change."""
        if self.correction:
            return self.correction[1]
        return self.template.first.hint

    @property
    def edits(self) -> bool:
        return bool(self.change)

    @property
    def is_about_comments(self) -> bool:
        return "comment" in self.settings.hint.lower()

    @property
    def most_rounds(self) -> int:
        return self.settings.max_iterations * len(self.template.targets) if self.runs else 1

    @property
    def modules(self) -> frozenset[str] | None:
        """The third-party modules that code may import. A window onto a file cannot tell."""
        frames = filter(None, (target.layout.frame for target in self.template.targets))
        if not self.runs or self.task.record_type or any(each.wants_imports for each in frames):
            return None
        said = [*(target.prose for target in self.targets), self.settings.hint, self.change]
        asked_for = words_in(" ".join(said))
        return self.context.modules.union(asked_for, map(str.lower, asked_for))

    @property
    def sources(self) -> str:
        """The text that names whatever its candidates are likely to use."""
        names = [variable.name for variable in self.context.variables]
        names += [table.name for table in self.tables.values()]
        names += [example.source for script in self.callers.values() for example in script]
        listed = " ".join(names).replace("\n", " ")
        return f"{self.context.preamble}\n{self.template.first.skeleton}\n# {listed}"

    @cached_property
    def contract(self) -> Contract:
        """All that the prompt asks for."""
        context, pins = self.context, not self.task.has_true_marks
        return of_template(self.template, context.names, context.preamble, self.wishes, pins=pins)

    def doubts_of(self, code: str) -> tuple[Reason, ...]:
        is_same = self.disliked and shallow.shape(code) == shallow.shape(self.disliked)
        return (Why.UNCHANGED.of(),) if is_same else ()

    def as_asked(self, result: Result) -> Result:
        """A function that was only named keeps the words as its prompt, and is not run."""
        return replace(result, prompt=self.words, unrun=True) if self.words else result

    def with_examples(self, target: Target, examples: Sequence[Example]) -> Job:
        """They join the source and, where the function was only named, the user's words too."""
        words = f"{self.words.rstrip()}\n"
        # An answer takes the place of an earlier one, unless it has set-up of its own.
        for old in (e for e in target.examples if e.want and e.source == examples[0].source):
            words = words.replace(f"\n{transcript(old.source, old.want)}\n", "\n")
        rows = [words.rstrip(), *(transcript(each.source, each.want) for each in examples)]
        return self._with_prompt(with_examples(target, examples), "\n".join(rows))

    def with_words(self, text: str) -> Job:
        said, mark, examples = self.words.partition(">>>")
        words = f"{said.rstrip()}\n{text.strip()}\n{mark}{examples}"
        return self._with_prompt(with_words(self.template.as_typed, text), words)

    def _with_prompt(self, prompt: str, words: str) -> Job:
        """The same job, now that its prompt says more. The notebook is not read again."""
        task, settings = replace(self.task, prompt=prompt), self.settings
        is_line = self.template.first.is_line
        template = locate(task, replace(settings, task="line") if is_line else settings)
        assert template is not None
        return replace(
            self,
            task=task,
            template=template,
            words=words if self.words else "",
            correction=None,
            disliked="",
        )


def locate(task: Task, settings: Settings) -> Template | None:
    """The task's holes; None for plain words."""
    finished = not task.record_type and bool(settings.contract or settings.hint)
    found = read_template(task, task_flag=settings.task, repair=settings.repair, finished=finished)
    if found is None or found.first.body is None or settings.repair or settings.contract:
        return found
    wider = _for_an_edit(found, task, settings.hint)
    edited = (
        replace(each, may_change=True, hint=settings.hint, prompt=found.prompt)
        for each in wider.targets
    )
    return replace(found, targets=tuple(edited), narrower=None if wider is found else found)


def _for_an_edit(found: Template, task: Task, hint: str) -> Template:
    cell, wanted = with_wanted_members(found.text, hint, found.first.layout.unit)
    if not wanted:
        return found
    wider = replace(task, prompt=cell, only=(*(t.qualname for t in found.targets), *wanted))
    return read_template(wider, finished=True) or found


def prepare(task: Task, template: Template, settings: Settings, tools: Tools) -> Job:
    model, namespace = tools.model, tools.namespace
    root = Path(settings.root) if settings.root else None if namespace is None else Path.cwd()
    shown = max(len(target.shown) for target in template.targets)
    context = gather(
        template,
        namespace=_lasting(namespace or {}, task, template),
        root=root,
        path=task.path,
        pick=tools.gates.pick,
        budget=max(int(model.window * CONTEXT_SHARE * CHARACTERS_PER_TOKEN) - shown, 0),
    )
    names = namespace or {}
    # The embedded model would take longer to read the notebook than to write the function.
    if model.remote and "In" in names:
        told = Told.by(partial(_notebook, names, model, context.room - len(context.preamble)))
        context = replace(context, notebook=tools.gates.pick(told))
    tables = {
        t.key: table
        for t in template.functions
        if (table := table_for(t, context.variables, names))
    }
    # No table is an input as it is: `TableInput` gives excerpts of one that fits.
    others = tuple(each for each in context.variables if each.type_name != "DataFrame")
    callers = {} if settings.contract else callers_of(template, names)
    job = Job(task, settings, template, replace(context, variables=others), tables, callers)
    job = replace(job, trusts_agreement=agrees_reliably(model.name))
    hinted = replace(job, wishes=settings.hint)
    return job if settings.hint and complaints(job, hinted, job.original, tools) else hinted


def complaints(before: Job, after: Job, code: Candidate | None, tools: Tools) -> list[Check]:
    """The pairs in the user's new words that the old code passes. They may tell of its fault."""
    pairs = (each for each in after.contract.examples if each.form == "pair")
    known = {(each.source, each.want) for each in before.contract.examples}
    new = tuple(each for each in pairs if (each.source, each.want) not in known)
    if not (code and new and after.runs):
        return []
    found = Examiner(tools.runner, after.settings.timeout).examine(code, Contract(new, len(new)))
    return [check for check in found.checks if check.passed and check.form == "pair"]


def _lasting(namespace: Mapping[str, Any], task: Task, template: Template) -> Mapping[str, Any]:
    """The names, without the functions and classes that only the cell to be replaced defines."""
    if not task.replaces:
        return namespace
    old = (node.name for node in tree_in(task.replaces).body if isinstance(node, Definition))
    gone = set(old) - bound_names(tree_in(template.first.skeleton))
    return {name: value for name, value in list(namespace.items()) if name not in gone}


def _notebook(names: Mapping[str, Any], model: Model, room: int, with_values: bool) -> str:
    from doctest_complete.tables.scene import room_for
    from doctest_complete.tables.transcript import transcript_of

    text = transcript_of(names, with_values, room_for(model.window), model.name).text
    return text if len(text) <= room else text[len(text) - room :].partition("\n")[2]
