"""Recognise a doctest that is meant for any value of a variable."""

from __future__ import annotations

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from doctest_complete.claims.inputs.samples import guessed
from doctest_complete.claims.trees import by_parameter, last_name
from doctest_complete.source.bindings import bound_names, free_names, tree_of
from doctest_complete.source.flow import Flow
from doctest_complete.source.syntax import Function, definitions, is_literal, parse_expression
from doctest_complete.values import Example, Free
from doctest_complete.values.words import names_an_exception, words_in

#: The comment on the set-up line that lets plain doctest run a property.
FOR_ANY = "# for any"
_MARK = re.compile(r"#\s*for (?:any|all|every) (\w+(?:(?:,| and|, and) \w+)*)\s*$")
_SAMPLES = 4
_NO_PROPERTY = (
    "`{0}` is a variable of yours, so this is one example and no property. "
    "To have it tried on many inputs, end its line with `# for any {0}`."
)


@dataclass(frozen=True)
class Known:
    """What a cell tells about the parameters of its functions."""

    annotations: dict[str, ast.expr | None]
    #: The literal arguments of the examples, as source.
    samples: dict[str, list[str]]
    #: The exceptions that the function is said to raise.
    allowed: tuple[str, ...]
    bound: set[str]
    #: Their other arguments, whose values only a run can tell.
    computed: dict[str, list[str]]

    @classmethod
    def of(
        cls,
        function: Function | None,
        module: ast.Module,
        examples: Sequence[Example],
        prose: str,
        preamble: str = "",
    ) -> Known:
        """Where two functions have a parameter of one name, `function`'s is meant."""
        others = (path[-1] for tree in (module, tree_of(preamble)) for path in definitions(tree))
        functions = [node for node in (function, *others) if isinstance(node, Function)]
        annotations: dict[str, ast.expr | None] = {}
        samples: dict[str, list[str]] = defaultdict(list)
        computed: dict[str, list[str]] = defaultdict(list)
        texts = [f"{e.setup}\n{e.source}" for e in examples if not e.raises]
        calls = [call for text in texts for call in _usual_calls(tree_of(text))]
        for node in dict.fromkeys(functions):
            mine = {a.arg: a.annotation for a in _parameters(node) if a.arg not in annotations}
            annotations.update(mine)
            for call in (call for call in calls if last_name(call.func) == node.name):
                for name, value in by_parameter(call, (a.arg for a in _parameters(node))).items():
                    if name in mine:
                        (samples if is_literal(value) else computed)[name].append(
                            ast.unparse(value)
                        )
        raising = (example.want for example in examples if example.raises)
        said = words_in(" ".join([prose, *raising]))
        allowed = tuple(dict.fromkeys(filter(names_an_exception, said)))
        return cls(annotations, samples, allowed, bound_names(module), computed)

    def properties(
        self, examples: Sequence[Example], names: Collection[str]
    ) -> tuple[Example, ...]:
        """One docstring's examples, one for one, with those that are properties made so."""
        outer = {*names, *self.bound}
        bound = {*outer, *vars(builtins)}
        #: The variables that stand for any value, and the statements that have used them so far.
        general: dict[str, Free] = {}
        steps: list[str] = []
        found: list[Example] = []
        for example in examples:
            tree = tree_of(example.source)
            reads, binds = free_names(tree), bound_names(tree)
            marked = self._marked(example.source, tree)
            unbound = sorted(reads & self.annotations.keys() - bound)
            follows_mark = bool(found) and bool(_MARK.search(found[-1].source))
            general.update({name: self._free(name) for name in unbound})
            general.update({name: free for name, free in marked.items() if name in reads})
            used = _behind(reads, steps) & general.keys()
            is_claim = example.want in ("", "True", "False") or unbound or follows_mark
            if used and is_claim and not example.raises:
                form = "property" if example.form == "doctest" else example.form
                free = tuple(general[name] for name in sorted(used))
                setup = "\n".join(
                    s for s in steps if free_names(tree_of(s)) & general.keys() <= used
                )
                steps += [] if example.want else [example.source]
                example = replace(example, form=form, free=free, setup=setup, allowed=self.allowed)
            elif example.want == "True" and (shadowed := reads & self.annotations.keys() & outer):
                example = replace(example, remark=_NO_PROPERTY.format(min(shadowed)))
            if not example.free and binds & general.keys():
                general, steps = {n: f for n, f in general.items() if n not in binds}, []
            general.update(marked)
            bound, outer = bound | binds | set(unbound), outer - binds
            found.append(example)
        return tuple(found)

    def _marked(self, source: str, tree: ast.Module) -> dict[str, Free]:
        """The variables that a comment makes general, each with the value that the line gives."""
        mark = _MARK.search(source)
        names = set(words_in(mark[1] if mark else "")) & (free_names(tree) | bound_names(tree))
        given: dict[str, str] = {}
        for node in tree.body:
            if isinstance(node, ast.Assign):
                left, right = node.targets[0], node.value
                pairs = zip(getattr(left, "elts", ()), getattr(right, "elts", ()), strict=False)
                given.update({ast.unparse(a): ast.unparse(b) for a, b in [(left, right), *pairs]})
        return {name: self._free(name, given.get(name, "")) for name in sorted(names)}

    def _free(self, name: str, given: str = "") -> Free:
        annotation = self.annotations.get(name)
        if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
            annotation = parse_expression(annotation.value)
        # An empty example says least about the type, and is likeliest to be ruled out.
        usual = sorted(self.samples.get(name, ()), key=lambda source: not ast.literal_eval(source))
        guess = guessed("" if annotation else name, annotation)
        known = [given, *usual] if given or usual else [guess]
        computed = () if given or usual else tuple(self.computed.get(name, ()))
        samples = tuple(dict.fromkeys(filter(None, known)))[:_SAMPLES]
        return Free(name, ast.unparse(annotation) if annotation else "", samples, computed)


def with_properties(
    examples: Sequence[Example], function: Function | None, names: Collection[str]
) -> tuple[Example, ...]:
    """A finished function's examples, one for one, with its properties made so.

    >>> stated = [Example("n = 3  # for any n"), Example("f(n) >= 0", "True")]
    >>> with_properties(stated, None, {"f"})[1].free
    (Free(name='n', annotation='', samples=('3',), computed=()),)
    """
    prose = (ast.get_docstring(function) if function else "") or ""
    return Known.of(function, tree_of(""), examples, prose).properties(examples, names)


def _behind(names: set[str], steps: Sequence[str]) -> set[str]:
    """The names, with what the steps read that give them their values."""
    flow = Flow(list(map(tree_of, steps)), bound_names)
    return names.union(*(flow.uses[place].reads for place in flow.needs(names)))


def _parameters(function: Function) -> list[ast.arg]:
    given = function.args
    every = (*given.posonlyargs, *given.args, *given.kwonlyargs)
    return [each for each in every if each.arg not in ("self", "cls")]


def _usual_calls(tree: ast.AST) -> Iterator[ast.Call]:
    """The calls, but for those in a block that expects an exception."""
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.Call):
            yield child
        if not isinstance(child, ast.With | ast.Try):
            yield from _usual_calls(child)
