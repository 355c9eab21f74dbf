"""What a target refers to."""

from __future__ import annotations

import ast
import keyword
import re
from dataclasses import dataclass

from doctest_complete.holes import marks
from doctest_complete.holes.target import BLANKS, Target
from doctest_complete.source.bindings import header_node
from doctest_complete.source.lines import LITERAL
from doctest_complete.values.words import words_in

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
#: In prose these are only English, though a notebook may have variables that are spelt alike.
_ENGLISH = re.compile(
    r"\w|(?i:an|at|be|by|do|it|no|of|on|so|to|up|all|any|are|its|new|one|out|the|two|each|list"
    r"|text|item|line|name|word|value|first|last|count|number|result|string|index|key|row|file)"
)


@dataclass(frozen=True)
class References:
    #: Names that the target uses or its prose mentions, surest first.
    names: tuple[str, ...]
    #: Every word of the target, attributes and the contents of strings included.
    words: frozenset[str]
    #: Each parameter, with its annotation as text.
    parameters: dict[str, str]
    #: Whether it has blanks outside functions, which may be about data that it does not name.
    has_blanks: bool = False

    @classmethod
    def of(cls, *targets: Target) -> References:
        found = list(map(cls._of_one, targets))
        return cls(
            tuple(dict.fromkeys(name for each in found for name in each.names)),
            frozenset[str]().union(*(each.words for each in found)),
            {name: kind for each in found for name, kind in each.parameters.items()},
            any(target.key == BLANKS or _lacks_its_value(target) for target in targets),
        )

    @classmethod
    def _of_one(cls, target: Target) -> References:
        function = header_node(target.header)
        arguments = (
            [n for n in ast.walk(function.args) if isinstance(n, ast.arg)] if function else []
        )
        parameters = {
            arg.arg: ast.unparse(arg.annotation) if arg.annotation else ""
            for arg in arguments
            if arg.arg not in ("self", "cls")
        }
        sources = [target.shown, target.body or "", *(e.source for e in target.examples)]
        code = "\n".join(LITERAL.sub("''", source) for source in sources)
        used = _NAME.findall(code) + _NAME.findall(" ".join(parameters.values()))
        quoted = re.findall(r"(?<=`)\w+|(?<![\w.])\w+(?=\(|\[|\.\w\w)", target.prose)
        comments = [found[0] for found in LITERAL.finditer(target.shown) if found["comment"]]
        prose = "\n".join([target.prose, *comments])
        mentioned = [word for word in _NAME.findall(prose) if not _ENGLISH.fullmatch(word)]
        names = dict.fromkeys([*used, *quoted, *mentioned])
        return cls(
            tuple(n for n in names if not keyword.iskeyword(n) and n != target.qualname),
            frozenset(words_in("\n".join([*sources, prose]))),
            parameters,
        )


def _lacks_its_value(target: Target) -> bool:
    """Such a line, ``total =``, is a blank too."""
    return target.place == "statement" and marks.lacks_a_value(target.shown.rpartition("\n")[2])
