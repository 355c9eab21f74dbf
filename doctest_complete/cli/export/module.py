"""Make a module of a notebook's functions, and run it to see which of their doctests hold there."""

from __future__ import annotations

import ast
import difflib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from doctest_complete.cli.export.needs import Needs
from doctest_complete.cli.leftovers import leftovers
from doctest_complete.cli.sheet import Sheet, docstrings_of
from doctest_complete.judge.audit.audit import discreet_runner
from doctest_complete.judge.audit.rig import Script, script_in
from doctest_complete.runner.collection import is_skipped
from doctest_complete.source.bindings import bound_names, free_names, tree_of
from doctest_complete.source.credentials import Credentials
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.examples import write_examples
from doctest_complete.source.imports import undefined_name
from doctest_complete.source.lines import indent_of
from doctest_complete.source.syntax import Definition
from doctest_complete.values import Example, Fault
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Outcome, Program, Runner, Trial
from doctest_complete.values.words import listed, shortened

#: In a module, a class's name has the module's before it in a traceback.
_ANY_MODULE = "  # doctest: +IGNORE_EXCEPTION_DETAIL"


def export(sheet: Sheet, names: Sequence[str], output: str, settings: Settings) -> Exported:
    """The module that is to be written to `output`. With no `names` it has every definition."""
    # In an empty folder, an example that reads a file fails as it would on another machine.
    with (
        tempfile.TemporaryDirectory() as empty,
        discreet_runner(replace(settings, isolation="process", root=empty), None) as runner,
    ):

        def made(*calls: str) -> Exported:
            module = Exported(sheet, names, runner, settings.timeout, Path(output).absolute())
            module.load(calls)
            while module.mend():
                pass
            return module

        # Only the examples can tell a call that sets a constant up from a demonstration.
        best, calls = made(), list[str]()
        for more in (*([callee] for callee in best.callees), best.callees):
            if best.failed and more:
                fuller = made(*calls, *more)
                if fuller.failed < best.failed and fuller.lacking == best.lacking:
                    best, calls = fuller, [*calls, *more]
    return best


def _chosen(sheet: Sheet, names: Sequence[str]) -> list[str]:
    branching = (s for s in sheet.statements if isinstance(s.node, ast.If | ast.Try))
    meant = (each for each in branching if "__name__" not in each.text.partition("\n")[0])
    found = sheet.definitions
    found |= {n: s for s in meant for n in docstrings_of(s.node) if n in s.binds - found.keys()}
    for name in names:
        if name in found and found[name].unfinished:
            raise InputError(f"The prompt for {name} has no result cell. Run it, or use 'fill'.")
        if name not in found:
            close = difflib.get_close_matches(name.partition(".")[0], found, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(found) or 'none'}."
            raise InputError(f"{sheet.path} defines no function or class {name}. {fix}")
    usual = [name for name, s in found.items() if not (s.unfinished or s.is_for_tests)]
    if not (names or usual):
        raise InputError(f"{sheet.path} has no finished function or class to export.")
    return list(dict.fromkeys(names or usual))


class Exported:
    def __init__(
        self, sheet: Sheet, names: Sequence[str], runner: Runner, timeout: float, path: Path
    ) -> None:
        self.names = _chosen(sheet, names)
        spoiling = leftovers(sheet.statements)
        self._statements = [s for s in sheet.statements if not (s.unfinished or s in spoiling)]
        self._runner, self._timeout, self._path = runner, timeout, path
        #: What was left out, and why.
        self.notices = [f"Left out: {error}." for error in sheet.errors]
        self.notices += [
            f"Left out: {name}, whose prompt has no result cell."
            for name, each in sheet.definitions.items()
            if each.unfinished and not names
        ]
        self.notices += [
            f"Left out: a statement of {place}, which gives a function's name to a value."
            for place in dict.fromkeys(each.place for each in spoiling)
        ]
        #: How many examples were left out because the code gets them wrong.
        self.failed = 0
        self._passing: set[Script] = {()}
        self._thinned: set[str] = set()

    def load(self, calls: Sequence[str]) -> None:
        """Gather what is needed, less each variable that turns out not to load here."""
        data: list[int] = []
        self.lacking = self._gather(data, calls)
        while fault := self._run(self._needs.others()).load_fault:
            data.append(self._culprit(fault))
            self.lacking = self._gather(data, calls)
        for each in (self._statements[place] for place in self._needs.others()):
            if each.with_magic:
                raise InputError(
                    f"{each.with_magic} has a % or ! line, which only IPython can run. Write that "
                    "in Python, or name the functions that do without it."
                )
        places, mask = sorted(self._needs.dropped - self._needs.taken), Credentials().mask
        texts = (" ".join(mask(ast.unparse(self._statements[at].node)).split()) for at in places)
        dropped = [f"`{shortened(text, 60)}`" for text in texts]
        self.callees = sorted(set(map(self._needs.callee, places)))
        self.names = [name for name in self.names if name not in self.lacking] or self.names
        if dropped:
            self.notices.append(
                f"Left out: {listed(dropped, 8)}. If the code relies on that, run it yourself."
            )
        if self.lacking:
            self.notices.append(
                f"The code uses {listed(self.lacking, 8)}, which the notebook reads in, keeps "
                "secret or never defines. That is not exported: make it a parameter."
            )

    def mend(self) -> bool:
        """Mend or leave out one example that fails here. Returns whether there was one."""
        scripts = sorted(self._scripts(), key=lambda each: each[1])
        # Each docstring must hold alone, and after those that pytest runs before it.
        for group in (*([each] for each in scripts), scripts):
            places = [(*each[:2], at) for each in group for at in range(len(each[2]))]
            examples = tuple(example for *_, script in group for example in script)
            if examples in self._passing:
                continue
            outcomes = self._run(self._needs.others(), examples).outcomes
            for (place, owner, at), example, outcome in zip(
                places, examples, outcomes, strict=True
            ):
                if not outcome.passed:
                    self._change(place, owner, at, self._mended(owner, example, outcome))
                    return True
            self._passing.add(examples)
        return False

    @property
    def source(self) -> str:
        return self._text(self._needs.others())

    def _culprit(self, fault: Fault) -> int:
        """The statement at which the load fails. Only a variable can be done without."""
        others = self._needs.others()
        failing = (
            place for at, place in enumerate(others) if self._run(others[: at + 1]).load_fault
        )
        culprit = next(failing, None)
        if culprit is None or self._statements[culprit].name or self._run([]).load_fault:
            raise InputError(
                f"The exported code would not import: {fault.brief}"
                f", at `{fault.failing_line_code.strip()}`. Name the "
                "functions that do without it, or write the file beside what it imports."
            )
        return culprit

    def _gather(self, data: Sequence[int], calls: Sequence[str]) -> list[str]:
        """Take all that the code and its examples need but `data`. Returns what the code lacks."""
        self._needs = needs = Needs(self._statements, data, calls)
        for name in self.names:
            needs.take(name)
        lacking = sorted(needs.lacking)
        taken: set[int] = set()
        while taken != needs.taken:
            taken = set(needs.taken)
            for *_, script in list(self._scripts()):
                trees = [tree_of(example.source) for example in script]
                for at, tree in enumerate(trees):
                    for name in free_names(tree).difference(*map(bound_names, trees[:at])):
                        needs.take_for_example(name)
        return lacking

    def _scripts(self) -> Iterator[tuple[int, str, Script]]:
        """Each docstring's statement, the name of what has it, and its examples."""
        for place in self._needs.others():
            for owner, node in self._parts(place).items():
                try:
                    yield place, owner, script_in(ast.get_docstring(node) or "", owner)
                except ValueError as error:
                    raise InputError(f"Mend this example: {error}") from None

    def _parts(self, place: int) -> dict[str, Definition]:
        return docstrings_of(ast.parse(self._statements[place].text).body[0])

    def _mended(self, owner: str, example: Example, outcome: Outcome) -> Example | None:
        raised, wanted = (text.rpartition("\n")[2] for text in (outcome.got, example.want))
        if example.raises and raised.endswith(f".{wanted}") and _ANY_MODULE not in example.source:
            return replace(example, source=example.source + _ANY_MODULE)
        fault = outcome.fault
        if name := undefined_name(fault):
            why = f"it needs {name} from the notebook"
        elif fault and (outcome.halt == "blocked" or fault.error_type == "FileNotFoundError"):
            why = f"it needs files or the network ({fault.error_message})"
        elif owner in self._thinned:
            why = "it follows one that was left out"
        else:
            why, self.failed = f"it fails, with {raised or 'no output'}", self.failed + 1
        self._thinned.add(owner)
        self.notices.append(f"Left out of {owner}: `{example.source}`, as {why}.")
        return None

    def _change(self, place: int, owner: str, at: int, new: Example | None) -> None:
        """Put `new` in place of the example that doctest runs as number `at`."""
        text, node = self._statements[place].text, self._parts(place)[owner].body[0]
        literal = ast.get_source_segment(text, node) or ""
        docstring, rows = Docstring.read(literal), text.split("\n")
        assert docstring, "It has examples."
        old = script_in(docstring.value or "", skipped=True)
        run = [number for number, each in enumerate(old) if not is_skipped(each)]
        present = [[each] for each in old]
        present[run[at]] = [new] if new else []
        changed = write_examples(docstring, indent_of(rows[node.lineno - 1]), present, ())
        if changed == docstring:
            raise InputError(f"An example of {owner} cannot be exported: `{old[run[at]].source}`.")
        above = "".join(f"{row}\n" for row in rows[: node.lineno - 1])
        text = above + text[len(above) :].replace(literal, str(changed), 1)
        self._statements[place] = replace(self._statements[place], text=text)

    def _text(self, places: Sequence[int]) -> str:
        text, was_definition = "\n".join(self._needs.imports()), None
        for each in (self._statements[place] for place in places):
            blank = 2 if each.name or was_definition else int(was_definition is None)
            text += "\n" * (blank + 1) + each.text
            if each.name.startswith("test") and not each.is_test:
                text += f"\n\n\n{each.name}.__test__ = False  # Or pytest would run it as a test."
            was_definition = bool(each.name)
        return text.strip("\n") + "\n"

    def _run(self, places: Sequence[int], examples: Script = ()) -> Trial:
        program = Program(self._text(places), filename=str(self._path))
        return self._runner.run(program, examples, self._timeout)
