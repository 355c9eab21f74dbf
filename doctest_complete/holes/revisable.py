"""What an edit or a repair may change beside the finished function itself."""

from __future__ import annotations

import ast

from doctest_complete.holes.cell import tree_in, without_magics
from doctest_complete.holes.template import Template
from doctest_complete.source.bindings import bound_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.outline import Block, outline
from doctest_complete.values.words import words_in


def revisable(template: Template) -> dict[str, Block]:
    """By qualified name, the functions that it needs; for an edit, classes and constants too.

    What a test names may be what is expected, and so is never among them.
    """
    first, own = template.first, {target.qualname for target in template.targets}
    if first.body is None or first.layout.window:
        return {}
    body = tree_in(template.text).body
    flow = Flow(body)
    places = flow.needs(name.partition(".")[0] for name in own)
    needed = {name for place in places for name in flow.uses[place].binds}
    tests = [row for row in template.text.split("\n") if ">>>" in row]
    others = (ast.unparse(node) for place, node in enumerate(body) if place not in places)
    tests += [text for text in others if "assert" in text or not text.startswith("def ")]
    tested = set(words_in(" ".join(tests)))
    found: dict[str, list[Block]] = {}
    for block in outline(without_magics(template.text)):
        *holders, name = map(_name_of, block.path())
        is_free = block.keyword == "class" or name not in tested
        is_free &= first.may_change or block.keyword == "def"
        is_in_reach = all(each.keyword == "class" for each in block.path()[:-1])
        if [*holders, name][0] in needed and is_in_reach and is_free:
            found.setdefault(".".join([*holders, name]), []).append(block)
    # Of a name that is bound twice, nobody can say which one a reply means.
    return {name: one for name, (one, *more) in found.items() if not (more or name in own)}


def _name_of(block: Block) -> str:
    is_assignment = not block.opens and block.keyword not in ("import", "from")
    names = bound_names(tree_of(block.line.text.strip())) if is_assignment else ()
    return block.name or ",".join(sorted(names))
