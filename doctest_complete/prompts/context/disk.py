"""Outline what the target uses from the user's own modules, which are read and never run."""

from __future__ import annotations

import ast
import textwrap
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from doctest_complete.prompts.context.live_code import MOST_MEMBERS, summary
from doctest_complete.prompts.context.references import References
from doctest_complete.source.bindings import bound_names, imported_name
from doctest_complete.source.credentials import is_credential_name
from doctest_complete.source.syntax import Function, as_module, parse

MOST_FILES = 2
_LARGEST_FILE = 1_000_000


@dataclass(frozen=True)
class Wanted:
    """Names to look for in one module."""

    module: str
    #: The number of leading dots.
    level: int
    names: frozenset[str]


def disk_notes(
    imports: Sequence[ast.Import | ast.ImportFrom],
    references: References,
    root: Path,
    path: str | None,
    send_values: bool,
) -> Iterator[str]:
    """One outline for each definition, under a comment that names its file."""
    root = root.resolve()
    here = root.joinpath(*PurePosixPath(path).parts) if path else root / "notebook"
    modules: dict[Path, ast.Module] = {}
    done: set[ast.stmt] = set()
    pending = [(wanted, here) for wanted in _wanted(imports, references)]
    # The list grows as packages hand their names on to other modules.
    for wanted, importer in pending:
        file = _locate(wanted, importer, root)
        if file is None or file == here or len(pending) > 200:
            continue
        if file not in modules and len(modules) >= MOST_FILES:
            continue
        tree = modules.get(file) or _read(file)
        for statement in tree.body:
            names = bound_names(as_module(statement)) & wanted.names
            if not names or statement in done:
                continue
            if isinstance(statement, ast.ImportFrom):
                originals = {a.name for a in statement.names if imported_name(a) in names}
                onward = Wanted(statement.module or "", statement.level, frozenset(originals))
                pending.append((onward, file))
            elif text := _outline(statement, send_values):
                title = "" if file in modules else f"# From {file.relative_to(root).as_posix()}:\n"
                modules[file] = tree
                done.add(statement)
                yield title + text


def has_package(root: Path, name: str) -> bool:
    """Whether a trial, which has the root on its path, can import this top-level module."""
    return any(root.glob(f"{name}.py")) or any(root.glob(f"{name}/**/*.py"))


def _wanted(
    imports: Sequence[ast.Import | ast.ImportFrom], references: References
) -> Iterator[Wanted]:
    rank = {name: position for position, name in enumerate(references.names)}
    aliases = [(node, alias) for node in imports for alias in node.names]
    used = [pair for pair in aliases if imported_name(pair[1]) in rank or pair[1].name == "*"]
    for node, alias in sorted(used, key=lambda pair: rank.get(imported_name(pair[1]), len(rank))):
        if isinstance(node, ast.Import):
            yield Wanted(alias.name, 0, references.words)
        elif alias.name == "*":
            yield Wanted(node.module or "", node.level, frozenset(references.names))
        else:
            yield Wanted(node.module or "", node.level, frozenset([alias.name]))
            yield Wanted(f"{node.module or ''}.{alias.name}", node.level, references.words)


def _locate(wanted: Wanted, importer: Path, root: Path) -> Path | None:
    if wanted.level:
        folders = list(importer.parents)[wanted.level - 1 : wanted.level]
    else:
        # A record's path may begin with its repository's name, or with `src`.
        folders = [root, root / "src", *reversed(importer.parents)]
    for folder in folders:
        stem = folder.joinpath(*wanted.module.split("."))
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if _may_read(file, root):
                return file.resolve()
    return None


def _may_read(file: Path, root: Path) -> bool:
    """Whether it is a module inside the root and no test, by its name and by where it leads."""
    try:
        if not all(place.is_relative_to(root) for place in (file, file.resolve())):
            return False
        if any(is_test(place.relative_to(root)) for place in (file, file.resolve())):
            return False
        return file.is_file() and file.stat().st_size <= _LARGEST_FILE
    except (OSError, ValueError, RuntimeError):
        return False


def is_test(file: Path) -> bool:
    """
    >>> [is_test(Path(name)) for name in ("tests/a.py", "a/b_test.py", "conftest.py", "latest.py")]
    [True, True, True, False]
    """
    stem = file.stem.lower()
    in_tests = any(part.lower() in ("test", "tests") for part in (*file.parent.parts, stem))
    return in_tests or stem == "conftest" or stem.startswith("test_") or stem.endswith("_test")


def _read(file: Path) -> ast.Module:
    try:
        with tokenize.open(file) as stream:
            return parse(stream.read()) or as_module()
    except (OSError, SyntaxError, ValueError):
        return as_module()


def _outline(statement: ast.stmt, send_values: bool, nested: bool = False) -> str:
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return _outline_function(statement, send_values)
        case ast.ClassDef(name, bases) if not nested:
            members = [node for node in statement.body if not _is_private(node)]
            lines = [summary(ast.get_docstring(statement))]
            lines += [_outline(node, send_values, nested=True) for node in members[:MOST_MEMBERS]]
            inherits = f"({', '.join(map(ast.unparse, bases))})" if bases else ""
            body = "\n".join(filter(None, lines)) or "..."
            return f"class {name}{inherits}:\n{textwrap.indent(body, '    ')}"
        case ast.AnnAssign(ast.Name(name), annotation, value):
            given = f" = {_value(name, value, send_values)}" if value else ""
            return f"{name}: {ast.unparse(annotation)}{given}"
        case ast.Assign([ast.Name(name)], value):
            return f"{name} = {_value(name, value, send_values)}"
    return ""


def _outline_function(function: Function, send_values: bool) -> str:
    args = function.args
    positional = [*args.posonlyargs, *args.args][-len(args.defaults) :]
    for defaults, names in ((args.defaults, positional), (args.kw_defaults, args.kwonlyargs)):
        for index, (default, arg) in enumerate(zip(defaults, names, strict=False)):
            if default:
                defaults[index] = ast.Name(_value(arg.arg, default, send_values))
    marks = [ast.unparse(decorator) for decorator in function.decorator_list]
    decorators = [f"@{m}\n" for m in marks if m in ("property", "staticmethod", "classmethod")]
    kind = "async def" if isinstance(function, ast.AsyncFunctionDef) else "def"
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    body = summary(ast.get_docstring(function)) or "..."
    return f"{''.join(decorators)}{kind} {function.name}({ast.unparse(args)}){returns}: {body}"


def _value(name: str, value: ast.expr, send_values: bool) -> str:
    is_short = value.end_lineno is not None and value.end_lineno - value.lineno < 12
    text = ast.unparse(value) if send_values and is_short and not is_credential_name(name) else ""
    return text if 0 < len(text) <= 100 else "..."


def _is_private(member: ast.stmt) -> bool:
    names = bound_names(as_module(member)) - {"__init__", "__call__"}
    return isinstance(member, ast.Expr) or any(name.startswith("_") for name in names)
