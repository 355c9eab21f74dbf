"""Read a step's statements from a reply, and make them a cell that ends in its outcome."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from doctest_complete.holes.cell import tree_in, untimed, without_magics
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    imported_name,
    mentioned_names,
    root_name,
    tree_of,
)
from doctest_complete.source.credentials import MASK
from doctest_complete.source.flow import Flow
from doctest_complete.source.replies import code_blocks
from doctest_complete.source.syntax import (
    Definition,
    Function,
    Import,
    as_module,
    first_line,
    parse,
    parse_or_error,
)
from doctest_complete.tables import fixing
from doctest_complete.tables.deciding import FIX_TASK, Wish
from doctest_complete.tables.frames import as_text
from doctest_complete.tables.invention import unasked_data
from doctest_complete.tables.privacy import has_stand_in
from doctest_complete.tables.scene import Scene
from doctest_complete.values.model import CutOff
from doctest_complete.values.words import has_any

#: Methods whose value says nothing, since their work is to change their owner.
_IN_PLACE = ("append", "extend", "insert", "remove", "reverse", "update", "clear")
#: Those of them that change a table or an array. The others give it, or a new one.
_IN_TABLES = ("insert", "update")
#: The signs, in the words or in the code, that the first rows are the answer and no mere glance.
_FEW = ("5", "five", "first", "top", "few", "head", "preview", "sample", "peek")
_RANKS = ("sort", "value_counts", "rank", "largest", "smallest", "top_k", "[::-1]")
#: It ends code that the token limit cut off, so that the part which came cannot pass for the whole.
_CUT = "the_reply_was_cut_off"


def marked_if_cut(reply: str) -> str:
    """Prose that is cut off after the code does no harm."""
    return f"{reply}\n{_CUT}" if isinstance(reply, CutOff) and reply.count("```") % 2 else reply


@dataclass(frozen=True)
class StepReply:
    """A reply's statements, after what they need. Code that does not parse is left as it is."""

    code: str
    #: The same with the imports that seem idle, which may yet be needed for what they do.
    with_imports: str = ""
    #: The first statement that was left out because it replaces the user's data.
    left_out: str = ""
    #: The code with such statements, which only the user may take.
    whole: str = ""
    #: The first new statement of a later block, which may be more work or only an alternative.
    later: str = ""


def read(reply: str, wish: Wish, scene: Scene, raised_at: str = "") -> StepReply:
    """For a fix, `raised_at` is the line at which the cell raised."""
    blocks = [textwrap.dedent(block).strip() for block in code_blocks(reply)]
    blocks = blocks if wish.broken else [untimed(without_observed(each)) for each in blocks]
    parsed = [block for block in blocks if tree_in(block).body] or ["".join(blocks[:1])]
    code = fixing.fixed_cell(parsed, wish.broken, raised_at) if wish.broken else parsed[0]
    tree = parse(without_magics(untimed(code)))
    if not tree or not tree.body:
        return StepReply("" if tree else code)
    later = _later_work(blocks[blocks.index(code) + 1 :] if code in blocks else [], tree, scene)
    if wish.broken:
        return replace(_as_fix(code, wish, scene), later=later)
    lead = tree_in(wish.lead)
    work = [ast.unparse(node) for node in tree.body if not isinstance(node, Import)]
    shown = _ending_in_outcome(work, scene).removeprefix("".join(work[:1])).strip()
    replacing = unasked_data(tree, shown.removesuffix(".head()"), wish.words, scene)
    new = _after_the_lead(tree.body, lead, replacing)

    def idle(*left_out: ast.stmt) -> list[ast.stmt]:
        used = mentioned_names(as_module(*(node for node in tree.body if node not in left_out)))
        lacking = used - scene.names - bound_names(lead)
        return [node for node in new if work and _is_idle_import(node, lacking, used)]

    def without(*nodes: ast.stmt) -> str:
        cell = _as_cell(code, [node for node in new if node not in nodes], scene)
        return _supplied(_without_glance(cell, wish.words), wish, scene)

    needless = idle(*replacing)
    return StepReply(
        without(*replacing, *needless),
        without(*replacing) if needless else "",
        as_text(ast.unparse(replacing[0]), 80) if replacing else "",
        without(*idle()) if replacing else "",
        later,
    )


def _as_fix(code: str, wish: Wish, scene: Scene) -> StepReply:
    """With its comments, which may be the user's. It may make the data that their cell makes."""
    code = code.partition("\n")[2] if code.startswith(f"# {FIX_TASK}") else code
    old, body = tree_in(wish.broken), tree_in(code).body
    # Of a cell that does not parse, nothing tells which lines are the user's.
    made = bound_names(old) - Flow(old.body).inputs if old.body else scene.data
    shared, theirs = {n.lineno for n in body if n.col_offset}, set(map(ast.dump, old.body))
    new = (node for node in body if node.end_lineno not in shared and ast.dump(node) not in theirs)
    replacing = unasked_data(
        as_module(*new), "", wish.words, replace(scene, data=scene.data - made)
    )
    cut = {line for node in replacing for line in range(node.lineno, (node.end_lineno or 0) + 1)}
    kept = "\n".join(row for line, row in enumerate(code.split("\n"), 1) if line not in cut)
    return StepReply(
        _supplied(kept.strip(), wish, scene),
        left_out=as_text(ast.unparse(replacing[0]), 80) if replacing else "",
        whole=_supplied(code, wish, scene) if replacing else "",
    )


def _later_work(blocks: Sequence[str], first: ast.Module, scene: Scene) -> str:
    """A sample output may parse too, but it neither assigns nor works on a variable."""
    taken = _ending_in_outcome(list(map(ast.unparse, first.body)), scene)
    known, names = {*map(ast.unparse, tree_of(taken).body)}, scene.names | bound_names(first)
    for node in (node for block in blocks for node in tree_in(block).body):
        text = ast.unparse(node)
        is_work = isinstance(node, ast.Assign) or mentioned_names(node) & names
        is_shown = _ending_in_outcome([text], scene).removesuffix(".head()") in known
        if is_work and not (is_shown or text in known or isinstance(node, ast.AnnAssign)):
            return as_text(text, 80)
    return ""


def _without_glance(cell: str, words: str) -> str:
    """A model ends in `head()` by habit, where all that it made is the outcome."""
    work, _, last = cell.rpartition("\n")
    is_meant = has_any(words.lower(), _FEW) or has_any(work, _RANKS)
    is_glance = not is_meant and last.removesuffix(".head()") in changed_names(tree_of(work))
    return cell.removesuffix(".head()") if is_glance else cell


def _after_the_lead(
    body: Sequence[ast.stmt], lead: ast.Module, left_out: Collection[ast.stmt]
) -> list[ast.stmt]:
    """Leave out the copy of the user's own lines. One that reads what new lines set is no copy."""
    given, new = [ast.dump(node) for node in lead.body], list[ast.stmt]()
    is_whole = set(given) <= set(map(ast.dump, body))
    for node in body:
        work = as_module(*(n for n in new if not (isinstance(n, Import) or n in left_out)))
        is_affected = changed_names(work) & (mentioned_names(node) - changed_names(node))
        if is_affected or ast.dump(node) not in given:
            new.append(node)
        elif is_whole:
            given.remove(ast.dump(node))  # After a whole copy, a second one is meant.
    return new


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
    if has_stand_in(code) or (MASK in code and MASK not in wish.prompt + wish.broken):
        return "It uses a stand-in that stands for no value."
    tree = parse_or_error(without_magics(code))
    if isinstance(tree, SyntaxError):
        return f"It does not parse: {tree.msg}, in line {tree.lineno}."
    if not tree.body:
        return "The reply holds no Python statement to try."
    return fixing.refusal(code, wish.broken, data) if wish.broken else ""


def with_one_option_less(code: str, calls: Collection[str]) -> Iterator[str]:
    """
    >>> list(with_one_option_less("m.f(x, a=1, b=2).g(c=3)", ["f"]))
    ['m.f(x, b=2).g(c=3)', 'm.f(x, a=1).g(c=3)']
    """
    for node in ast.walk(tree_of(code)):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in calls:
            for option in node.keywords:
                yield code.replace(f", {ast.get_source_segment(code, option)}", "")


def _as_cell(code: str, body: Sequence[ast.stmt], scene: Scene) -> str:
    """These of the code's statements, as they were written, and ending in their outcome."""
    texts = [
        ast.unparse(node)
        if getattr(node, "decorator_list", None)
        else ast.get_source_segment(code, node) or ""
        for node in body
    ]
    cell = _ending_in_outcome(texts, scene)
    is_quiet = texts and cell.endswith(texts[-1]) and code.endswith(f"{texts[-1]};")
    return f"{cell};" if is_quiet else cell


def with_ending(code: str, ending: str) -> str:
    r"""
    >>> with_ending("text = f()\ntext.strip()", "print({})")
    'text = f()\nprint(text.strip())'
    """
    last = ast.get_source_segment(untimed(code), tree_in(untimed(code)).body[-1]) or ""
    is_bare = code.endswith(last) and not last.startswith(("print(", "display("))
    return code.removesuffix(last) + ending.format(last) if is_bare else code


def with_parts_of(cell: str, scene: Scene) -> Scene:
    """What a cell imports and defines is gone with it, though the kernel still has that."""
    rows, parts = cell.split("\n"), dict(scene.supplies)
    for node in tree_in(cell).body:
        if isinstance(node, Import):
            parts |= dict.fromkeys(bound_names(as_module(node)), ast.unparse(node))
        elif isinstance(node, Definition):
            parts[node.name] = "\n".join([*rows[first_line(node) - 1 : node.end_lineno], "", ""])
            # The user, or a model that saw their values, may have written it.
            scene.disguise.learn(parts[node.name], f"{scene.notebook} {scene.now}")
    return replace(scene, supplies=parts)


def without_observed(code: str) -> str:
    """A model that changes a function could only guess at the outputs that we saw it give."""
    kept, is_observed = [], False
    for row in code.split("\n"):
        if row.lstrip().startswith(">>>"):
            is_observed = "# observed" in row
        is_observed &= bool(row.strip()) and '"""' not in row
        kept += [] if is_observed else [row]
    return "\n".join(kept)


def _supplied(code: str, wish: Wish, scene: Scene) -> str:
    """What is supplied may need more."""
    unbound = free_names(tree_in(code)) - bound_names(tree_in(wish.lead))
    if unbound.isdisjoint(scene.supplies):
        return code
    supplies = list(dict.fromkeys(scene.supplies.values()))
    needed = Flow(list(map(tree_of, supplies)), bound_names).needs(unbound)
    return "\n".join([*(supplies[at] for at in needed), code])


def _is_idle_import(node: ast.stmt, lacking: set[str], used: set[str]) -> bool:
    """No run shows ``import a.b`` to be idle, as the worker may have loaded that part."""
    parts = (each for each in node.names if not each.asname) if isinstance(node, ast.Import) else ()
    if any("." in each.name and imported_name(each) in used for each in parts):
        return False
    bound = bound_names(as_module(node)) if isinstance(node, Import) else set()
    return bool(bound) and bound.isdisjoint(lacking)


def table_behind_rows(node: ast.stmt) -> str:
    """The table, where a loop writes to the rows that it hands out. Those are only copies."""
    match node:
        case ast.For(target, ast.Call(ast.Attribute(ast.Name(table), "iterrows")), body):
            work = as_module(*body)
            changed = changed_names(work)
            is_written = changed and changed <= mentioned_names(target) - bound_names(work)
            return table if is_written else ""
    return ""


def changed_by_call(node: ast.AST, scene: Scene) -> str:
    """The variable, where a statement calls a method whose work is to change its owner."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(owner, method), _, keywords)):
            name, options = root_name(owner), set(map(ast.unparse, keywords)) - {"inplace=False"}
            is_variable = name not in {*scene.modules, *scene.supplies} - scene.data
            is_labels = getattr(owner, "attr", "") in ("index", "columns")
            changes = method in (_IN_TABLES if name in scene.indexes else _IN_PLACE)
            is_told = any(option.startswith("inplace=") for option in options)
            return name if is_told or (changes and is_variable and not is_labels) else ""
    return ""


def _ending_in_outcome(statements: list[str], scene: Scene) -> str:
    r"""
    >>> [_ending_in_outcome(each, Scene()) for each in (["t['a'] = 1"], ["n = 1", "print(n)"])]
    ["t['a'] = 1\nt", 'n = 1\nn']
    >>> _ending_in_outcome(["t.dropna(inplace=True)"], Scene())
    't.dropna(inplace=True)\nt'
    >>> _ending_in_outcome(["for row in rows: row['n'] = 1"], Scene())
    "for row in rows: row['n'] = 1\nrows"
    """
    for node in tree_of("".join(statements[-1:])).body:
        match node:
            case ast.Expr(ast.Call(ast.Name("print" | "display"), [shown], [])) if not isinstance(
                shown, ast.JoinedStr | ast.Constant | ast.Starred
            ):
                return _ending_in_outcome([*statements[:-1], ast.unparse(shown)], scene)
            case ast.Expr() if owner := changed_by_call(node, scene):
                statements = [*statements, owner]
            case ast.Assign([ast.Name("_")]):
                pass
            case (
                ast.Assign([target, *_])
                | ast.AugAssign(target)
                | ast.Delete([ast.Subscript(target)])
            ):
                statements = [*statements, root_name(target) or ast.unparse(target)]
            case ast.For() | ast.While() | ast.With() | ast.If():
                inner = _ending_in_outcome([ast.unparse(node.body[-1])], scene).rpartition("\n")[2]
                if table := table_behind_rows(node):
                    statements = [*statements, table]
                elif isinstance(node, ast.For) and inner in mentioned_names(node.target):
                    # The last item says little of them all.
                    whole = [node.iter.id] if isinstance(node.iter, ast.Name) else []
                    statements = [*statements, *whole]
                elif inner in changed_names(as_module(node)):
                    statements = [*statements, inner]
    return "\n".join(statements)
