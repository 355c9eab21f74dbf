"""Read a step's statements from a reply, and make them a cell that ends in its outcome."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Collection, Iterator

from doctest_complete.claims.trees import nodes_in
from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    mentioned_names,
    root_name,
    tree_of,
)
from doctest_complete.source.prose import DATA_FILE
from doctest_complete.source.replies import code_blocks
from doctest_complete.source.syntax import (
    Definition,
    Function,
    Import,
    as_module,
    is_literal,
    parse,
    parse_or_error,
)
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.privacy import has_stand_in
from doctest_complete.tables.scene import Scene
from doctest_complete.values.model import CutOff
from doctest_complete.values.words import mentions, shortened

#: Methods whose value says nothing, since their work is to change their owner.
_IN_PLACE = ("append", "extend", "insert", "remove", "reverse", "update", "clear")
#: It ends code that the token limit cut off, so that the part which came cannot pass for the whole.
_CUT = "the_reply_was_cut_off"


def marked_if_cut(reply: str) -> str:
    """Prose that is cut off after the code does no harm."""
    return f"{reply}\n{_CUT}" if isinstance(reply, CutOff) and reply.count("```") % 2 else reply


def read(reply: str, wish: Wish, scene: Scene) -> str:
    """The statements, after what they need. Code that does not parse is left as it is."""
    blocks = [textwrap.dedent(block).strip() for block in code_blocks(reply)]
    code, *later = [block for block in blocks if tree_in(block).body] or ["".join(blocks[:1])]
    for block in later:
        # One that uses what the code has made goes on from it. Any other is another way to do it.
        if (bound_names(tree_in(code)) - scene.names) & free_names(tree_in(block)):
            code += f"\n{block}"
    tree = parse(without_magics(code))
    if not tree or not tree.body:
        return "" if tree else code
    if not wish.broken:
        last = _text(code, tree.body[-1])
        is_quiet = code.endswith(f"{last};")
        code = _ending_in_outcome(_needed(code, tree, wish, scene))
        code += ";" if is_quiet and code.endswith(last) else ""
    unbound = free_names(tree_in(code)) - bound_names(tree_in(wish.lead))
    before = [line for name, line in scene.supplies.items() if name in unbound]
    return "\n".join([*before, code])


def only_defines(reply: str, data: Collection[str]) -> bool:
    """Whether a reply is a function, with at most a demonstration on values of its own."""
    body = [node for block in code_blocks(reply) for node in tree_in(block).body]
    others = as_module(*(node for node in body if not isinstance(node, Definition)))
    is_about_data = not (free_names(others) | changed_names(others)).isdisjoint(data)
    return any(isinstance(node, Function) for node in body) and not is_about_data


def is_words(reply: str) -> bool:
    """Whether it says something, and has no code."""
    return bool(reply.strip()) and "```" not in reply and not any(map(parse, code_blocks(reply)))


def refusal(code: str, wish: Wish, data: Collection[str]) -> str:
    """Why the code cannot be the answer, whatever it gives. `data` are the notebook's variables."""
    if code.endswith(_CUT):
        return "The code is too long, and was cut off. It needs to be shorter."
    if has_stand_in(code):
        return "It uses a stand-in that stands for no value."
    tree = parse_or_error(without_magics(code))
    if isinstance(tree, SyntaxError):
        return f"It does not parse: {tree.msg}, in line {tree.lineno}."
    if not tree.body:
        return "The reply holds no Python statement to try."
    # A fix is locked to the cell that it fixes: it may not pass by doing less.
    old = tree_in(wish.broken)
    assigned = as_module(*(n for n in old.body if not isinstance(n, ast.Expr | Import)))
    lost = (changed_names(assigned) - changed_names(tree)) & {*bound_names(old), *data}
    if mentioned_names(tree).isdisjoint(data):
        lost |= mentioned_names(old).intersection(data)
    return f"It leaves out what the cell does with `{min(lost)}`." if lost else ""


def only_deleted(code: str, earlier: str) -> str:
    """The start of the first statement that the code leaves out, where it differs in no more."""
    was, now = ([ast.unparse(node) for node in tree_in(each).body] for each in (earlier, code))
    deleted = (each for each in was if each not in now and set(now) < set(was))
    return shortened(next(deleted, ""), 80)


def with_one_option_less(code: str, calls: Collection[str]) -> Iterator[str]:
    """
    >>> list(with_one_option_less("m.f(x, a=1, b=2).g(c=3)", ["f"]))
    ['m.f(x, b=2).g(c=3)', 'm.f(x, a=1).g(c=3)']
    """
    for node in ast.walk(tree_of(code)):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in calls:
            for option in node.keywords:
                yield code.replace(f", {ast.get_source_segment(code, option)}", "")


def without_new_data(code: str, wish: Wish, scene: Scene) -> str:
    """The code on the notebook's own data, where it first replaces them and then works on them."""
    body = tree_in(code).body
    kept = [node for node in body if not new_data(node, wish, scene)]
    rest = _ending_in_outcome([_text(code, node) for node in kept if not isinstance(node, Import)])
    if kept == body or not rest or rest.isidentifier():
        return code
    return "\n".join(_text(code, node) for node in kept)


def new_data(node: ast.stmt, wish: Wish, scene: Scene) -> str:
    """The user's variable that it sets to data of which neither notebook nor words speak."""
    match node:
        case ast.Assign([ast.Name(name)], value) if name in scene.data and not is_literal(value):
            is_from_nothing = mentioned_names(value) <= {*scene.modules, *scene.supplies, "range"}
            constants = {each.value for each in nodes_in(value, ast.Constant)} - {0, 1, None}
            is_asked = all(mentions(wish.words, str(each)) for each in constants)
            if is_from_nothing and not (is_asked or DATA_FILE.search(wish.words)):
                return name
    return ""


def _needed(code: str, tree: ast.Module, wish: Wish, scene: Scene) -> list[str]:
    """The statements, without the user's own lines and the imports that are there already."""
    given = map(ast.unparse, tree_in(wish.lead).body)
    known = {*given, *scene.imports, *scene.supplies.values()}
    return [_text(code, node) for node in tree.body if ast.unparse(node) not in known]


def _text(code: str, node: ast.stmt) -> str:
    is_decorated = getattr(node, "decorator_list", None)
    return ast.unparse(node) if is_decorated else ast.get_source_segment(code, node) or ""


def table_behind_rows(node: ast.stmt) -> str:
    """The table, where a loop writes to the rows that it hands out. Those are only copies."""
    match node:
        case ast.For(target, ast.Call(ast.Attribute(ast.Name(table), "iterrows")), body):
            work = as_module(*body)
            changed = changed_names(work)
            is_written = changed and changed <= mentioned_names(target) - bound_names(work)
            return table if is_written else ""
    return ""


def _ending_in_outcome(statements: list[str]) -> str:
    r"""
    >>> _ending_in_outcome(["t['a'] = 1"]), _ending_in_outcome(["n = 1", "print(n)"])
    ("t['a'] = 1\nt", 'n = 1\nn')
    >>> _ending_in_outcome(["t.dropna(inplace=True)"])
    't.dropna(inplace=True)\nt'
    """
    for node in tree_of("".join(statements[-1:])).body:
        match node:
            case ast.Expr(ast.Call(ast.Name("print" | "display"), [shown], [])) if not isinstance(
                shown, ast.JoinedStr | ast.Constant | ast.Starred
            ):
                return _ending_in_outcome([*statements[:-1], ast.unparse(shown)])
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "head"), [], [])) if (
                name in changed_names(tree_of("\n".join(statements[:-1])))
                and "sort" not in "".join(statements)
            ):
                statements = [*statements[:-1], name]
            case ast.Expr(ast.Call(ast.Attribute(owner, method), _, keywords)) if (
                method in _IN_PLACE or any(keyword.arg == "inplace" for keyword in keywords)
            ):
                statements = [*statements, root_name(owner)]
            case (
                ast.Assign([target, *_])
                | ast.AugAssign(target)
                | ast.Delete([ast.Subscript(target)])
            ):
                statements = [*statements, root_name(target) or ast.unparse(target)]
            case ast.For() | ast.While() | ast.With() | ast.If():
                inner = _ending_in_outcome([ast.unparse(node.body[-1])]).rpartition("\n")[2]
                if table := table_behind_rows(node):
                    statements = [*statements, table]
                elif inner in changed_names(as_module(node)):
                    statements = [*statements, inner]
    return "\n".join(statements)
