"""Find evidence that a failure comes from the copy, and not from the code."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType, FunctionType

from doctest_complete.runner.importable import contents, home_module, is_own_module
from doctest_complete.runner.snapshot import Snapshot
from doctest_complete.runner.tensors import NO_GRAPH
from doctest_complete.source.bindings import bound_names, changed_names, mentioned_names, tree_of
from doctest_complete.source.syntax import Definition
from doctest_complete.values import Fault
from doctest_complete.values.words import has_any, words_in

_NO_ATTRIBUTE = re.compile(r"'([\w.]+)'(?: object)? has no attribute '(\w+)'")
_NO_NAME = re.compile(r"name '([^\W_]\w*)' is not defined")
_NO_IMPORT = re.compile(r"No module named '([\w.]+)'|cannot import name '(\w+)' from '([\w.]+)'")
_REGISTERED = re.compile(
    r"(?i)\bcreate\s+(?:or\s+replace\s+)?(?:temp\w*\s+)?(?:table|view|macro)\s+"
    r"(?:if\s+not\s+exists\s+)?(\w+)"
    r"|\.(?:register\w*|create_(?:function|view|table))\([^\n'\"]*['\"](\w+)['\"]"
)
_ABSENT = ("not exist", "no such table", "not found", "not_found")


def missed_names(fault: Fault | None, strings: set[str]) -> set[str]:
    """The names that the code may have looked up by their text, going by its error and `strings`.

    >>> missed_names(Fault("CatalogException", "no table sales"), {"select", "sales"})
    {'sales'}
    """
    if fault is None or fault.deliberate:
        return set()
    words = set(words_in(fault.error_message.partition("\n")[0]))
    quoted = re.findall(r"'(\w+)'", fault.error_message)
    return (words & strings).union(quoted if fault.error_type in ("NameError", "KeyError") else ())


def doubt(fault: Fault | None, snapshot: Snapshot, cells: Sequence[str]) -> str:
    """A sentence, or "" where nothing speaks against the copy. `cells` are the notebook's."""
    modules = sorted(filter(is_own_module, snapshot.uses.modules))
    for module in modules:
        if changed := sorted(_changed_on_disk(module) & snapshot.uses.words):
            return f"`{module}.{changed[0]}` has changed on disk since the kernel imported it."
    if "hash" in snapshot.uses.words:
        for name in sorted(_made_with_hash(cells) & {value.name for value in snapshot.values}):
            return f"`{name}` was built with `hash`, which gives other numbers in a trial."
    if fault is None:
        return ""
    if snapshot.uses.has_graph and "the graph" in fault.error_message:
        return NO_GRAPH
    for name, reason in snapshot.uncopied.items():
        module, _, attribute = name.rpartition(".")
        is_involved = attribute in fault.failing_line_code or "NoneType" in fault.error_message
        if is_involved and module in modules and contents(module)["__file__"] == fault.file_path:
            return f"`{name}` cannot be copied for a trial ({reason})."
    missed = missed_names(fault, snapshot.uses.strings) & snapshot.uses.strings
    lost = snapshot.uncopied if fault.error_type == "NameError" else snapshot.lost_tables
    for name in sorted(missed.intersection(lost)):
        return f"`{name}` cannot be copied for a trial ({snapshot.uncopied[name]})."
    if name := _only_in_the_kernel(fault, snapshot):
        return f"The kernel has `{name}`, and the trial's copy lacks it."
    # A table that the copy has may be named in an error about one of its columns.
    is_absent = has_any(fault.error_message.partition("\n")[0].lower(), _ABSENT)
    found = (each for cell in cells for each in _REGISTERED.findall(cell))
    registered = {sql if is_absent and sql else call for sql, call in found}
    for name in sorted(missed & registered):
        return f"An earlier cell registered `{name}` with a library, which a trial starts afresh."
    return ""


def _made_with_hash(cells: Sequence[str]) -> set[str]:
    r"""The variables that may depend on the hash of a text, which each process seeds anew.

    >>> sorted(_made_with_hash(["def put(t, k): t[hash(k)] = 1", "a = {}; b = {}; put(a, 'x')"]))
    ['a']
    >>> _made_with_hash(["class P:\n def __hash__(self): return hash(1)", "p = P()"])
    set()
    """
    code, data = {"hash"}, set[str]()
    for node in (node for cell in cells for node in tree_of(cell).body):
        # A dict or a set hashes its keys anew as it is copied.
        if mentioned_names(node).isdisjoint(code | data) or "__hash__" in bound_names(node):
            data -= bound_names(node)
        elif isinstance(node, Definition):
            code.add(node.name)
        else:
            data |= changed_names(node) | set(_handed_over(node))
    return data


def _handed_over(statement: ast.stmt) -> Iterator[str]:
    """The first argument of each call that is made for its effect."""
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Name(callee), [ast.Name(name), _, *_])) if callee != "print":
                yield name


def _only_in_the_kernel(fault: Fault, snapshot: Snapshot) -> str:
    if found := _NO_NAME.match(fault.error_message):
        return found[1] if found[1] in contents("builtins") else ""
    if found := _NO_IMPORT.match(fault.error_message):
        module, name, package = found.groups()
        is_there = contents(module) if module else name in contents(package)
        return (module or f"{package}.{name}") if is_there else ""
    if not (found := _NO_ATTRIBUTE.search(fault.error_message)):
        return ""
    owner, name = found.groups()
    is_there = (owner, name) in snapshot.uses.attributes or name in contents(owner)
    # A module may have a class of its own name, as `datetime` has.
    modules = () if fault.error_message.startswith("module ") else snapshot.uses.modules
    for package in {module.partition(".")[0] for module in modules}:
        cls = contents(package).get(owner)
        # Another library may have added it. A property of its own may raise that error itself.
        if isinstance(cls, type) and name in vars(cls):
            is_there = is_there or not isinstance(vars(cls)[name], property)
    return f"{owner}.{name}" if is_there else ""


def _changed_on_disk(module: str) -> set[str]:
    """The names of its functions and methods that its file no longer has in that form."""
    members = contents(module)
    file = members["__file__"]
    try:
        on_disk = set(_shapes(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)))
    except (OSError, SyntaxError, ValueError):
        on_disk = set()
    values = list(members.values())
    for value in members.values():
        if issubclass(type(value), type) and home_module(value) == module:
            values += vars(value).values()
    codes = (value.__code__ for value in values if type(value) is FunctionType)
    own = (code for code in codes if code.co_filename == file)
    return {code.co_name for code in own if not on_disk.issuperset(_shapes(code))}


def _shapes(code: CodeType) -> Iterator[tuple[object, ...]]:
    """What the code and all within it does, wherever it stands in its file."""
    plain = tuple(each for each in code.co_consts if not isinstance(each, CodeType))
    yield code.co_name, code.co_code, code.co_names, plain
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _shapes(constant)
