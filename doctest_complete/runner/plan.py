"""Compile a program into statements that can fail one by one, and examples as doctest would."""

from __future__ import annotations
import __future__

import ast
import doctest
import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import CodeType

from doctest_complete.claims.stated.remarks import hold_to
from doctest_complete.runner.asserts import calling, instrument
from doctest_complete.runner.decoys import overlaps, with_decoy
from doctest_complete.runner.messages import Order
from doctest_complete.runner.set_order import turn_sets
from doctest_complete.runner.swallowed import harnesses, unswallow
from doctest_complete.source.syntax import Function, as_module, first_line
from doctest_complete.values import Example
from doctest_complete.values.trials import Span
from doctest_complete.values.words import transcript

#: What `compile` raises for source that it cannot take.
_UNCOMPILABLE = (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError)
#: The forms of example that are run as part of the program.
OWN_STATEMENTS = ("statement", "call", "blanks")


@dataclass(frozen=True)
class Compiled:
    node: ast.stmt
    code: CodeType
    text: str
    #: Whether the load goes on if it fails.
    optional: bool
    #: The example that it is, by its place among the cases.
    case: int | None


@dataclass(frozen=True)
class Case:
    """An example, ready to run. If it does not compile, `code` is the error."""

    example: Example
    filename: str
    code: CodeType | Exception
    #: The end of the traceback that it expects, if it expects one.
    exception: str | None
    flags: int
    #: The expression that it ends in, if any.
    value: ast.expr | None = None
    #: For a property, what runs on each input before it, and its comparison as an assert.
    steps: CodeType | None = None
    claim: CodeType | None = None

    def matches(self, want: str, got: str) -> bool:
        return doctest.OutputChecker().check_output(want, got, self.flags)


@dataclass(frozen=True)
class Plan:
    statements: list[Compiled] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    #: The lines whose execution counts as reaching each hole.
    focus: tuple[Span, ...] = ()
    #: Why the program does not compile.
    error: Exception | None = None


def source_lines(source: str) -> list[str]:
    r"""Lines as the compiler counts them, which is not as `str.splitlines` does.

    >>> source_lines("a\x0cb\r\nc")
    ['a\x0cb\n', 'c']
    """
    return io.StringIO(source, newline=None).readlines()


def make_plan(job: Order) -> Plan:
    program = job.program
    try:
        tree = ast.parse(program.source, program.filename)
        future = _future_flags(job, tree)
        # A cell may `await` at its top level, and a file may not.
        flags = future if program.is_file else future | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if program.focus is None:
            compile(tree, program.filename, "exec", flags, dont_inherit=True)
        statements = list(_statements(job, tree, flags))
    except _UNCOMPILABLE as error:
        return Plan(error=error.with_traceback(None))
    cases = [_case(example, index, future) for index, example in enumerate(job.examples)]
    executable = {line for each in statements for line in _lines(each.code)}
    return Plan(statements, cases, tuple(_traceable(s, tree, executable) for s in program.holes))


def _future_flags(job: Order, tree: ast.Module) -> int:
    """Only `annotations` changes anything. A cell has it from earlier cells too."""
    imports = (n for n in tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__")
    if any(alias.name == "annotations" for node in imports for alias in node.names):
        return __future__.annotations.compiler_flag
    return 0 if job.program.is_file else job.future_flags


def _statements(job: Order, tree: ast.Module, flags: int) -> Iterator[Compiled]:
    program, cases = job.program, _places(job, tree)
    has_asserts = bool(cases) or any(example.form == "test" for example in job.examples)
    lines = source_lines(program.source)
    holes = program.holes
    on_trial = {getattr(n, "name", "") for n in tree.body if any(overlaps(n, s) for s in holes)}
    on_trial |= harnesses(tree, on_trial) if has_asserts else set()
    for index, node in enumerate(tree.body):
        if index and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # Compiled alone, a string would become the module's docstring.
        first, last = first_line(node), node.end_lineno or node.lineno
        is_apart = program.new_lines.isdisjoint(range(first, last + 1))
        if index in cases and (want := job.examples[cases[index]].want):
            _hold_to(node, want)
        if program.turns_sets:
            turn_sets(node, program.new_lines)
        if has_asserts and is_apart:
            if index in cases or any(isinstance(n, ast.Assert | Function) for n in ast.walk(node)):
                unswallow(node, on_trial, program.new_lines)
            instrument(node)
        statement = with_decoy(node, holes, program.decoy) if program.decoy else node
        yield Compiled(
            node,
            compile(as_module(statement), program.filename, "exec", flags, dont_inherit=True),
            text=" " * node.col_offset + "".join(lines[first - 1 : last]),
            optional=(is_apart and program.focus is not None) or index in cases,
            case=cases.get(index),
        )


def _hold_to(node: ast.stmt, want: str) -> None:
    """Have a `print` check its value against the comment beside it."""
    match node:
        case ast.Expr(ast.Call(args=[value])):
            node.value = calling(hold_to, ast.Tuple([value, ast.Constant(want)], ast.Load()))


def _places(job: Order, tree: ast.Module) -> dict[int, int]:
    """For each statement that is an example, which one.

    Of equal statements the last are meant, unless a `scope` counts those above the one that is.
    """
    wanted: dict[str, list[int]] = {}
    places: dict[int, int] = {}
    for index, example in enumerate(job.examples):
        if example.form == "blanks":
            spans = [span for span in job.program.focus or () if span.hole == example.scope]
            holding = (at for at, n in enumerate(tree.body) for s in spans if overlaps(n, s))
            places |= dict.fromkeys(holding, index)
        elif example.form in OWN_STATEMENTS:
            wanted.setdefault(ast.unparse(ast.parse(example.source)), []).append(index)
    texts = [ast.unparse(as_module(node)) for node in tree.body] if wanted else []
    for text, indexes in wanted.items():
        equal = [at for at, each in enumerate(texts) if each == text]
        for last, index in zip(reversed(equal), reversed(indexes), strict=False):
            above = job.examples[index].scope
            places[equal[int(above)] if above.isdigit() else last] = index
    return places


def _traceable(span: Span, tree: ast.Module, executable: set[int]) -> Span:
    """A line such as ``else:`` or ``)`` has no bytecode, so the statement around it stands in."""
    if not executable.isdisjoint(span.lines):
        return span
    around = [
        range(node.lineno, (node.end_lineno or 0) + 1)
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and node.lineno <= span.first <= (node.end_lineno or 0)
    ]
    lines = min(around, key=len, default=range(0))
    is_below = not executable.isdisjoint(range(span.first, lines.stop))
    return Span(span.hole, span.first if is_below else lines.start, lines.stop - 1)


def _lines(code: CodeType) -> Iterator[int]:
    yield from (line for _, _, line in code.co_lines() if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _lines(constant)


def parse_example(example: Example) -> doctest.Example | None:
    """Have the standard parser read the directives and the exception. None for a mere comment."""
    text = transcript(example.source, example.want if example.raises else "")
    return next(iter(doctest.DocTestParser().get_examples(text + "\n")), None)


@lru_cache(maxsize=256)
def _case(example: Example, index: int, future: int) -> Case:
    filename = f"<example {index + 1}>"
    exception, flags, source = None, 0, "pass"
    is_doctest = example.form not in (*OWN_STATEMENTS, "report", "test", "promise")
    try:
        if is_doctest and (parsed := parse_example(example)):
            exception, source = parsed.exc_msg, example.source
            flags = sum(flag for flag, on in parsed.options.items() if on)
        tree = ast.parse(source + "\n", filename, "single")
        code = compile(tree, filename, "single", future, dont_inherit=True)
    except _UNCOMPILABLE as error:
        return Case(example, filename, error, exception, flags)
    last = tree.body[-1]
    value = last.value if isinstance(last, ast.Expr) else None
    case = Case(example, filename, code, exception, flags, value)
    if example.free:
        case = replace(case, steps=compile(example.setup, "<set-up>", "exec", dont_inherit=True))
    if example.free and isinstance(value, ast.Compare) and example.want == "True":
        claim = ast.Module([ast.copy_location(ast.Assert(value), value)], [])
        instrument(claim, variables=False)
        case = replace(case, claim=compile(claim, filename, "exec", future, dont_inherit=True))
    return case
