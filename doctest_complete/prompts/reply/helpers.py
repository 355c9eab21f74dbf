"""Keep the imports, constants, functions and methods of a reply that its code needs."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from doctest_complete.claims.trees import nodes_in
from doctest_complete.holes.candidate import Candidate, Filling, Helper, fill
from doctest_complete.holes.merge import DEMONSTRATION
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import BLANKS, Target
from doctest_complete.holes.template import Template
from doctest_complete.prompts.reply.decorators import with_decorators
from doctest_complete.prompts.reply.pieces import (
    UNNAMED_IMPORT,
    Piece,
    is_stub,
    parameters_in,
    split,
)
from doctest_complete.prompts.reply.revisions import revisions
from doctest_complete.source.bindings import (
    bound_names,
    changed_names,
    free_names,
    imported_name,
    own_nodes,
    renamed,
    tree_of,
)
from doctest_complete.source.flow import Flow, usage
from doctest_complete.source.lines import masked
from doctest_complete.source.shallow import shape
from doctest_complete.source.syntax import Import
from doctest_complete.values import Context
from doctest_complete.values.words import words_in


def with_helpers(
    base: Candidate, new: Mapping[str, Filling], others: Sequence[Piece], context: Context
) -> Candidate:
    """`base` with the `new` code, and with those of the reply's `others` that the cell needs.

    Its versions of what it was shown are most likely careless echoes. They count only in its other
    readings, or where it changes nothing else.
    """
    template = base.template
    prompt, members = signature_of(template.first).module, list(_members(others, template))
    shown = context.names.intersection(words_in(f"{template.text} {context.notes}"))
    own = [*members, *_statements(others, template, bound_names(prompt) | shown)]
    locked = {key: _locked(each, template.target(key)) for key, each in new.items()}
    revised = list(revisions(others, template))
    own += (each for each in revised if _sets_a_new_field(each, new.values(), template))
    plain = _with(base, locked, own, context)
    offers = [[*own, each] for each in revised if revised[1:]]
    offers += [[*own, *revised]] if revised or locked != new else []
    if namesakes := _namesakes(others, template, shown):
        offers.append([*own, *namesakes])
    bolder = tuple(_with(base, new, offered, context) for offered in offers)
    is_idle = all(
        shape(each.code) == shape(template.target(k).body or "") for k, each in new.items()
    )
    if bolder and is_idle and not any(each.header or each.docstring for each in locked.values()):
        return bolder[-1]
    return replace(plain, otherwise=bolder)


def _sets_a_new_field(revision: Helper, new: Iterable[Filling], template: Template) -> bool:
    """One that the new code uses. Such a revision is no echo, and the code fails without it."""
    used = nodes_in(tree_of(revision.code), ast.Attribute)
    stored = {each.attr for each in used if isinstance(each.ctx, ast.Store)}
    fields = stored.difference(words_in(masked(template.text)))
    return any(fields.intersection(words_in(each.code)) for each in new)


def _locked(filling: Filling, target: Target) -> Filling:
    """With no more of a new header than the reply may write, and surely means."""
    if not (filling.header and target.has_open_header):
        return replace(filling, header="")
    header = with_decorators(filling.header, target.heading, target.hint)
    return replace(filling, header="" if shape(header) == shape(target.heading) else header)


def _namesakes(others: Sequence[Piece], template: Template, shown: Collection[str]) -> list[Helper]:
    """Helpers that may only share a name with the cell's. One named in the prose is meant."""
    prompt = signature_of(template.first).module
    if BLANKS in template.keys or template.first.body is not None:
        return []
    meant = words_in(" ".join(f"{target.qualname} {target.prose}" for target in template.targets))
    written = {ast.unparse(node) for node in prompt.body}
    differing = [p for p in others if p.kind != "class" and ast.unparse(p.tree) not in written]
    # Other values for the user's data are no helper.
    differing = [p for p in differing if p.kind or nodes_in(p.tree, ast.Call)]
    helpers = _statements(differing, template, {*meant, *shown} - (bound_names(prompt) - {*meant}))
    return [each for each in helpers if not each.is_import and _gives(each) & bound_names(prompt)]


def _with(
    base: Candidate, new: Mapping[str, Filling], offered: Sequence[Helper], context: Context
) -> Candidate:
    template = base.template
    fresh = {(each.holder, name) for each in offered for name in _gives(each)}
    kept = [h for h in base.helpers if fresh.isdisjoint((h.holder, name) for name in _gives(h))]
    bare = fill(template, {**base.fillings, **new})
    offered = [each for each in offered if each.code not in bare.cell.split("\n")]
    revised = {each.edits[-1][1]: each for each in (*kept, *offered) if each.edits}.values()
    bare = fill(template, bare.fillings, revised) if revised else bare
    added = [each for each in (*kept, *offered) if not each.edits]
    helpers = _needed(bare, added) if added else []
    if template.first.layout.window:
        return _self_contained(bare, helpers)
    taken = {*context.names, *vars(builtins), *bound_names(signature_of(template.first).module)}
    for at in range(len(helpers)):
        is_same = ast.unparse(tree_of(helpers[at].code)) in context.statements
        if not (helpers[at].holder or helpers[at] in kept or is_same):
            for name in sorted(bound_names(tree_of(helpers[at].code)) & taken):
                new, helpers = _clear_of(name, helpers[at], new, helpers, template, taken)
    return fill(template, {**base.fillings, **new}, (h for h in (*helpers, *revised) if h.code))


def _gives(helper: Helper) -> set[str]:
    return changed_names(tree_of(helper.code))


def _statements(others: Sequence[Piece], template: Template, known: set[str]) -> Iterator[Helper]:
    """The reply's own statements, without its versions of the `known` names."""
    prompt = signature_of(template.first).module
    present = dict(_single_imports(own_nodes(prompt)))
    defined = bound_names(prompt) - {imported_name(alias) for alias in present.values()}
    functions, own = {target.name for target in template.targets}, set[str]()
    for piece in others:
        nodes, kind = piece.tree.body, piece.kind
        if nodes and isinstance(nodes[0], Import):
            for statement, alias in _single_imports(nodes):
                # After `import datetime`, `from datetime import datetime` is no repetition.
                is_defined = imported_name(alias) in defined
                if not (statement in present or is_defined or UNNAMED_IMPORT.match(statement)):
                    yield Helper(statement)
        elif nodes and known.isdisjoint(changed_names(piece.tree)):
            is_echo = kind == "def" and (is_stub(piece.inside) or _is_method(piece))
            is_use = not kind and (
                piece.code.startswith(DEMONSTRATION) or free_names(piece.tree) & functions
            )
            if is_echo or is_use:
                continue
            own |= bound_names(piece.tree)
            # It may fill a table that the reply made, but change nothing of the user's.
            if changed_names(piece.tree) <= own:
                yield Helper(piece.text.strip("\n"))


def _members(others: Sequence[Piece], template: Template) -> Iterator[Helper]:
    """What the reply adds to the classes that hold a hole."""
    holders = {
        t.layout.holder.name: signature_of(t).holders[-1]
        for t in template.targets
        if t.layout.holder
    }
    for name, node in holders.items():
        classes = [piece for piece in others if (piece.kind, piece.name) == ("class", name)]
        loose = [piece for piece in others if _is_method(piece) and len(holders) == 1]
        for piece in [*loose, *(member for each in classes for member in each.inside)]:
            names = bound_names(piece.tree)
            is_echo = piece.kind == "def" and is_stub(piece.inside)
            if names and names.isdisjoint(bound_names(node)) and not is_echo:
                yield Helper(piece.text.strip("\n"), name)


def _is_method(piece: Piece) -> bool:
    return piece.kind == "def" and parameters_in(piece.header)[:1] in (["self"], ["cls"])


def _is_setter(member: Helper) -> bool:
    """It has the name of its property's getter."""
    return member.code.partition("\n")[0].endswith(".setter")


def _needed(bare: Candidate, offered: Sequence[Helper]) -> list[Helper]:
    """Those that the cell or its examples use, in their order. Of two versions, the last."""
    versions = {(h.holder, _is_setter(h), *sorted(_gives(h))): h for h in offered if h.holder}
    members = list(versions.values())
    is_edit = bare.template.first.may_change
    chosen = [h for h in members if is_edit or all(name.endswith("__") for name in _gives(h))]
    loose = list(dict.fromkeys(each for each in offered if not each.holder))
    flow = Flow([tree_of(each.code) for each in loose])
    examples = [example.source for target in bare.template.targets for example in target.examples]
    while True:
        code = "\n".join([bare.cell, *(each.code for each in chosen)])
        trees = map(tree_of, [*(each.code for each in chosen), *examples])
        wanted = Flow([*tree_of(bare.program.source).body, *trees]).inputs
        # A reply may mean something else by a name than the prompt does.
        wanted |= bound_names(signature_of(bare.template.first).module) & {*words_in(bare.code)}
        statements = [loose[place] for place in flow.needs(wanted)]
        used = re.findall(r"\.(\w+)", "\n".join([code, *(each.code for each in statements)]))
        # In a class's own body, as in `name = property(get_name)`, a member needs no dot.
        used += (name for each in chosen for name in usage(tree_of(each.code)).reads)
        more = [
            each for each in members if each not in chosen and not _gives(each).isdisjoint(used)
        ]
        if not more:
            return [*statements, *(each for each in members if each in chosen)]
        chosen += more


def _clear_of(
    name: str,
    helper: Helper,
    new: Mapping[str, Filling],
    helpers: Sequence[Helper],
    template: Template,
    taken: Collection[str],
) -> tuple[dict[str, Filling], list[Helper]]:
    """The code and the helpers, so changed that one of them no longer rebinds a user's name."""

    def uses(code: str) -> bool:
        return name in free_names(tree_of(code))

    targets = [template.target(key) for key, each in new.items() if uses(each.code)]
    targets = [t for t in targets if name not in {each.name for each in signature_of(t).parameters}]
    is_plain = not any(t.layout.frame for t in targets) and not any(uses(h.code) for h in helpers)
    if helper.is_import and is_plain:
        # Inside a function, an import keeps its name and touches none of the notebook's.
        local = {
            t.key: replace(new[t.key], code=f"{helper.code}\n\n{new[t.key].code}") for t in targets
        }
        return {**new, **local}, [Helper("") if each is helper else each for each in helpers]
    other = next(each for number in count(2) if (each := f"{name}_{number}") not in taken)

    def changed(each: Helper) -> Helper:
        if each is helper and each.is_import:
            return Helper(f"{each.code.removesuffix(f' as {name}')} as {other}")
        is_concerned = uses(each.code) or (name in _gives(each) and not each.holder)
        new = replace(each, code=renamed(each.code, name, other)) if is_concerned else each
        return replace(new, renamed=(name, other)) if each is helper else new

    keys = {target.key for target in targets} | new.keys() & {BLANKS}
    fillings = {key: replace(new[key], code=renamed(new[key].code, name, other)) for key in keys}
    return {**new, **fillings}, list(map(changed, helpers))


def _self_contained(bare: Candidate, helpers: Sequence[Helper]) -> Candidate:
    """A record takes one body, so the methods that a reply added become functions inside it."""
    key = bare.template.first.key
    code = bare.code_for(key)
    pending = {piece.name: piece for h in helpers if h.holder for piece in split(h.code)}
    moved: dict[str, bool] = {}
    while called := [name for name in pending if name and f"self.{name}(" in masked(code)]:
        for name in called:
            method = pending.pop(name)
            moved[name] = "@staticmethod" not in method.above
            code = f"{method.code}\n\n{code}"
    for call in reversed([*re.finditer(r"\bself\.(\w+)\((\))?", masked(code))]):
        if call[1] in moved:
            first = ("self" if call[2] else "self, ") if moved[call[1]] else ""
            code = f"{code[: call.start()]}{call[1]}({first}{call[2] or ''}{code[call.end() :]}"
    shared = " ".join(re.findall(r"(?m)^\s*global (.*)", masked(code))).replace(",", " ").split()
    above = (each for each in helpers if not each.holder and _gives(each).isdisjoint(shared))
    return fill(bare.template, {key: Filling(code)}, above)


def _single_imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.alias]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((ast.unparse(ast.Import([alias])), alias) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ast.unparse(ast.ImportFrom(node.module, [alias], node.level)), alias
