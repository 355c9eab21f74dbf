"""What the prose promises about changing arguments, and whether the calls bear that out."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from doctest_complete.claims.trees import arguments_of, nodes_in
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.source.bindings import tree_of
from doctest_complete.source.syntax import is_literal
from doctest_complete.values import Example, Fault, Free
from doctest_complete.values.attempts import Check
from doctest_complete.values.trials import Outcome
from doctest_complete.values.words import listed, shortened, words_in

IN_PLACE = "it works in place"
_UNSEEN = "It was not checked, as the call had no argument that we can look into."
_NOT = r"\b(?:never|not|without|no|nor|rather than|instead of)\b|n't\b"
_INPUT = r"(?:argument|input|original|parameter|caller)"
_PLACE = r"\bin[- ]?place\b(?! of)"
_KEEPS = re.compile(
    rf"(?:^\W*an? |\b(?:return|give|make)\w* (?:an? )?)(?:\w+,? ){{0,2}}copy\b"
    rf"|(?:^\W*|\breturn\w*\s+)a new (?:\w+ )?(?:list|dict|set|array|table|data ?frame)"
    rf"|(?:{_NOT})(?! (?:\w+ ){{0,2}}(?:memory|space|cop|list|array)\w* in\b)"
    rf"(?: (?!and\b|but\b|so\b|by\b)\w+){{0,4}} (?:mutat|{_PLACE})"
)
#: These speak of an argument only where they name one: "keep the order unchanged" does not.
_KEEPS_NAMED = (
    rf"(?:{_NOT})(?: \w+)? (?:modif|chang|alter|touch)\w* (?:(?:the|its|any|of|given) )*NAME"
    rf"|(?:\b(?:leav|keep)\w* (?:the |its )?NAME(?: \w+)?|NAME(?: \w+)? (?:is|are|stays?|remains?"
    rf"|(?:must|should) (?:be|stay|remain))(?: left)?) (?:unchanged|untouched|unmodified|intact)"
    rf"|NAME(?: \w+)? (?:\w+ )?(?:not|never) (?:be )?(?:modified|changed|altered)"
)
_CONDITION = {"if", "unless", "when", "otherwise", "else", "except"}
_STAYS = ("keep", "kept", "leav", "left", "stay", "remain", "hold", "held")


def promises_in(target: Target) -> tuple[Example, ...]:
    signature = signature_of(target)
    names = [parameter.name for parameter in signature.parameters]
    if not names or {"inplace", "in_place", "copy"} & set(names):
        return ()
    subject = rf"(?:{_INPUT}s?|{'|'.join(map(re.escape, map(str.lower, names)))})\b(?!')"
    keeps_named = re.compile(_KEEPS_NAMED.replace("NAME", rf"\b{subject}"))
    prose = " ".join(target.prose.lower().replace("`", "").split())
    clauses = [c for c in re.split(r"[.;:](?:\s|$)", prose) if _CONDITION.isdisjoint(words_in(c))]
    # What follows "in place" says what is not wanted: "in place, and not a new list".
    heads = {c: re.sub(rf"({_PLACE}).*", r"\1", c) for c in clauses}
    keeping = [c for c in clauses if _KEEPS.search(heads[c]) or keeps_named.search(c)]
    # In a method, "in place" may well be about the instance.
    in_place = not signature.is_method and any(
        re.search(_PLACE, c)
        and not any(word.startswith(_STAYS) for word in words_in(c))
        and c not in keeping
        for c in clauses
    )
    words = set(words_in(" ".join(keeping)))
    kept = [name for name in names if name.lower() in words] or ([] if in_place else names)
    promise = Example(IN_PLACE, line=target.def_line, form="promise")
    found = [promise] if in_place else []
    if keeping and kept:
        source = f"it leaves {listed(kept)} unchanged"
        found.append(replace(promise, source=source, free=tuple(map(Free, kept))))
    return tuple(found)


def check_promise(promise: Example, calls: Sequence[tuple[str, Outcome]]) -> Check:
    """It is not judged where no call had an argument that could change."""
    check = Check.of(promise)
    seen = [(call, o.changed) for call, o in calls if o.changed is not None]
    made = [call for call, outcome in calls if outcome.reached]
    if not (seen or all(map(_has_only_literals, made))):
        return replace(check, passed=None, note=_UNSEEN)
    if promise.source == IN_PLACE:
        if not seen or any(names for _, names in seen):
            return replace(check, passed=True if seen else None)
        why = f"{_short(seen[0][0])} changed no argument, but it should work in place"
    else:
        kept = [free.name for free in promise.free]
        broken = [(call, name) for call, names in seen for name in names if name in kept]
        if not broken:
            return replace(check, passed=bool(made) or None)
        call, name = broken[0]
        why = f"{_short(call)} changed its argument `{name}`, but should leave it unchanged"
    return replace(check, passed=False, failure="WRONG_VALUE", fault=Fault("AssertionError", why))


def _has_only_literals(source: str) -> bool:
    """Such arguments are all looked into, or cannot change."""
    calls = nodes_in(tree_of(source), ast.Call)
    return all(is_literal(each) for call in calls for each in arguments_of(call))


def _short(call: str) -> str:
    return shortened(" ".join(call.split()), 120)
