"""Rewrite a step's code so that it tells its observer what it does."""

from __future__ import annotations

import ast

from doctest_complete.claims.trees import last_name, nodes_in
from doctest_complete.holes.cell import tree_in
from doctest_complete.source.bindings import bound_names, changed_names
from doctest_complete.source.syntax import Import, as_module
from doctest_complete.tables.losses import BRANCHES, FORGIVING, LOOKS
from doctest_complete.values.words import words_in

#: The variable that holds the observer.
OBSERVER = "_step"
JOINS = ("merge", "join")
#: The methods that may convert values, or that evaluate an expression which does.
_WATCHED = (*JOINS, "map", "apply", "with_columns", "select", "filter", "group_by", "agg")
#: So are calls with these options.
_WATCHED_OPTIONS = ("strict", "numeric_only")
#: The functions that read a file are watched where they are told to forgive.
READERS = ("read_", "scan_")


def with_hooks(code: str, broken: str = "") -> ast.Module:
    """A step may have reason to let an error pass, and a fix of that very error has none.

    >>> ast.unparse(with_hooks("t.merge(u)"))
    "_step.show(_step.watch(t.merge, 'merge')(u))"
    """
    tree, is_fix = ast.parse(code), bool(broken)
    _hear_of_evasions(tree, tree_in(broken))
    looks, branches = _mere_looks(tree), () if _branches_on_its_work(tree) else BRANCHES
    for node in nodes_in(tree, ast.Call):
        name, options = last_name(node.func), {option.arg for option in node.keywords}
        forgives = name.startswith(READERS) and not options.isdisjoint(FORGIVING)
        is_watched = name in (*_WATCHED, *branches) or (is_fix and name == "astype")
        is_watched |= node.func in looks or not options.isdisjoint(_WATCHED_OPTIONS)
        if forgives or (is_watched and isinstance(node.func, ast.Attribute)):
            node.func = _call("watch", node.func, ast.Constant(name))
        elif _is_of_text(node.func):
            node.func = _call("watch", node.func, ast.Constant("str"))
    for statement in tree.body:
        _hear_of_hidden_errors(statement, is_fix)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        last.value = _call("show", last.value)
    return ast.fix_missing_locations(tree)


def _branches_on_its_work(tree: ast.Module) -> bool:
    """A condition on a converted value may hand just the unread ones to another branch."""
    calls = (call for call in nodes_in(tree, ast.Call) if last_name(call.func) == "when")
    words = words_in(" ".join(ast.unparse(each) for call in calls for each in call.args))
    assigned = as_module(*(n for n in nodes_in(tree, ast.Assign) if "strict" in ast.unparse(n)))
    return not {"strict", *bound_names(assigned)}.isdisjoint(words)


def _is_of_text(function: ast.expr) -> bool:
    return isinstance(function, ast.Attribute) and getattr(function.value, "attr", "") == "str"


def _mere_looks(tree: ast.Module) -> set[ast.expr]:
    """Each call that asks where values are missing, in something that has no other use."""
    calls = (call for call in nodes_in(tree, ast.Call) if isinstance(call.func, ast.Attribute))
    looks = {_subject(call): call.func for call in calls if last_name(call.func) in LOOKS}
    reads = (node for node in nodes_in(tree, ast.Name) if isinstance(node.ctx, ast.Load))
    used = {node.id for node in reads if node not in looks}
    return {
        look
        for owner, look in looks.items()
        if isinstance(owner, ast.Call) or (isinstance(owner, ast.Name) and owner.id not in used)
    }


def _subject(call: ast.Call) -> ast.expr:
    """The ``x`` of ``x.isna()`` and of ``pd.isna(x)``."""
    return call.args[0] if call.args else getattr(call.func, "value", call.func)


def _hear_of_hidden_errors(statement: ast.stmt, is_fix: bool) -> None:
    """A handler hides one unless it does some work: in a fix, the same work in another way."""
    caught = ast.Expr(_call("caught"))
    match statement:
        case ast.With([ast.withitem(manager)]) if is_fix and "suppress(" in ast.unparse(manager):
            again = ast.ExceptHandler(None, None, [caught, ast.Raise()])
            statement.body = [ast.Try(statement.body, [again], [], [])]
        case ast.Try(body, handlers):
            for handler in handlers:
                is_same = changed_names(as_module(*body)) & changed_names(as_module(*handler.body))
                kinds = Import if is_fix and not is_same else ast.Assign | Import
                if not any(isinstance(node, kinds) for node in ast.walk(handler)):
                    handler.body.insert(0, caught)


def _hear_of_evasions(fix: ast.Module, old: ast.Module) -> None:
    """A new ``if`` round the old statements, or a new handler further in. Either may be right."""
    theirs = set(map(ast.dump, old.body))
    for node in nodes_in(fix, ast.Try) if theirs and not nodes_in(old, ast.Try) else ():
        for handler in node.handlers if node not in fix.body else ():
            handler.body.insert(0, ast.Expr(_call("caught", ast.Constant("doubt"))))
    for guard in (n for n in fix.body if isinstance(n, ast.If) and ast.dump(n) not in theirs):
        if not theirs.isdisjoint(map(ast.dump, guard.body)):
            guard.orelse.insert(0, ast.Expr(_call("skipped")))


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    hook = ast.Attribute(ast.Name(OBSERVER, ast.Load()), method, ast.Load())
    call = ast.Call(hook, [*arguments], [])
    return ast.copy_location(call, arguments[0]) if arguments else call
