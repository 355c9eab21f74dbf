"""Find an obvious law that a function obeys, to propose as a property."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from doctest_complete.claims.stated.properties import FOR_ANY, Known
from doctest_complete.holes.placement import program
from doctest_complete.holes.signature import signature_of
from doctest_complete.holes.target import Target
from doctest_complete.source.syntax import Function
from doctest_complete.values import Example
from doctest_complete.values.trials import Program, Runner

#: The other functions that are tried as its inverse.
MOST_INVERSES = 8


def obeyed(
    target: Target,
    code: str,
    runner: Runner,
    timeout: float,
    seen: Sequence[Example] = (),
    functions: Sequence[str] = (),
) -> tuple[Example, ...]:
    """The set-up line and the property of the most telling law, both observed; or nothing.

    `seen` are more examples to take inputs from. The notebook's `functions` are tried as inverses,
    after the cell's own, so the runner has to be a guarded one.
    """
    signature = signature_of(target)
    needed = [each.name for each in signature.parameters if each.default is None]
    if len(needed) != 1 or target.owner != "module" or FOR_ANY in target.prompt:
        return ()
    name, module = needed[0], program(target, code)
    known = Known.of(signature.function, signature.module, [*target.examples, *seen], target.prose)
    siblings = [node.name for node in signature.module.body if isinstance(node, Function)]
    inverses = list(dict.fromkeys([*siblings, *functions]))[:MOST_INVERSES]
    for sample in known.samples.get(name, ()):
        set_up = Example(f"{name} = {sample}  {FOR_ANY} {name}", origin="observed")
        # An input that comes back as it was obeys every law.
        if _holds(runner, module, timeout, set_up, f"{target.name}({name}) != {name}"):
            for law, premise in _laws(target.name, name, inverses):
                if _holds(runner, module, timeout, set_up, f"{premise} and {law}"):
                    proposal = (set_up, Example(law, "True", "observed"))
                    trial = runner.run(module, known.properties(proposal, ()), timeout)
                    if all(outcome.passed for outcome in trial.outcomes):
                        return proposal
            break
    return ()


def _laws(f: str, x: str, inverses: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each law, with what must hold for it to mean something."""
    alike = f"type({f}({x})) is type({x})"
    yield from ((f"{inverse}({f}({x})) == {x}", "True") for inverse in inverses)
    yield f"{f}({f}({x})) == {f}({x})", alike
    yield f"len({f}({x})) == len({x})", "True"


def _holds(runner: Runner, module: Program, timeout: float, set_up: Example, claim: str) -> bool:
    examples = (set_up, replace(set_up, source=claim, want="True"))
    return runner.run(module, examples, timeout).outcomes[-1].passed
