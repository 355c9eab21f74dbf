"""Choose examples to add to a docstring: few, that catch many bugs, and that pass once added.

All the candidates run in one trial for each bug, which is quick but lets them disturb each other.
So that only ranks them, and each one that is chosen is run again where it will stand.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from doctest_complete.claims.inputs import is_edge
from doctest_complete.claims.judging.rewriting import prints_in_any_order
from doctest_complete.judge.audit.mutants import Mutant
from doctest_complete.judge.audit.rig import Rig, Script, script_in
from doctest_complete.judge.audit.sites import OUT_OF_STEPS
from doctest_complete.runner.options import reseed
from doctest_complete.runner.set_order import turn_sets
from doctest_complete.source.bindings import parameters
from doctest_complete.source.docstring import Docstring
from doctest_complete.source.examples import spelt
from doctest_complete.source.syntax import Function, parse_expression
from doctest_complete.values import Example
from doctest_complete.values.trials import Outcome, report

#: How many candidates may turn out not to hold in the docstring before the search ends.
MOST_MISSES = 10
LONGEST_OUTPUT = 300

_LAZY = ("generator", "map", "filter", "zip", "enumerate", "reversed", "chain", "islice")
#: What these give is the same for two runs, and another tomorrow.
_CLOCKS = ("today", "now", "utcnow", "time", "localtime", "gmtime")


@dataclass
class Home:
    """A docstring that examples are added to."""

    name: str
    script: Script
    quotes: Docstring = field(default_factory=Docstring)
    added: list[Script] = field(default_factory=list)

    def text(self, script: Script) -> str:
        r"""The script as it has to be typed there; empty if doctest would read something else.

        >>> print(Home("f", ()).text((Example("f()", r"'a\nb'"),)).split()[-1])
        'a\\nb'
        """
        text = "".join(f"{row}\n" for example in script for row in spelt(example))
        with suppress(ValueError):
            if script_in(text) == script and self.quotes.able_to_hold(text) == self.quotes:
                return self.quotes.spell(text).removesuffix("\n")
        return ""


class Proposer:
    def __init__(self, rig: Rig, home: Home, candidates: Sequence[Script]) -> None:
        self._rig, self._home = rig, home
        #: The candidates whose outputs would make good examples, with those outputs.
        self.usable = self._usable(candidates)

    def catch(self, bugs: Sequence[Mutant]) -> Iterator[tuple[Script, list[Mutant]]]:
        """Add examples to the home, greedily. Each comes with the bugs that are its own."""
        shows, steady = self._shows(bugs), self._steady()
        left, misses = list(bugs), 0
        while misses < MOST_MISSES:
            shows = {
                s: some for s, all_ in shows.items() if (some := [b for b in left if b in all_])
            }
            if not shows:
                return
            best = min(shows, key=lambda s: (s not in steady, -len(shows[s]), _awkwardness(s)))
            suspects, script = shows.pop(best), self.in_place(best)
            whole = self._home.script + script
            if script and (caught := [b for b in suspects if not self._rig.passes(whole, b)]):
                self._home.added.append(script)
                left = [bug for bug in left if bug not in caught]
                yield script, caught
            else:
                misses += 1

    def in_place(self, candidate: Script) -> Script:
        """The candidate with its outputs at the end of the home, whether or not what was added
        before it is there. Empty where it has no such outputs."""
        script = _observed(candidate, self._run([candidate])[0])
        if len(script) < len(candidate) or not self._home.text(script):
            return ()
        *_, outcomes = self._run([*self._home.added, script])
        return script if all(outcome.passed for outcome in outcomes) else ()

    def _run(self, scripts: Sequence[Script], bug: Mutant | None = None) -> list[list[Outcome]]:
        return self._rig.run([self._home.script, *scripts], bug)[1:]

    def _usable(self, candidates: Sequence[Script]) -> list[Script]:
        function = self._rig.site.definition
        pairs = zip(candidates, self._run(candidates), strict=True)
        candidates = list(dict.fromkeys(_visible(*pair, function) for pair in pairs))
        runs = self._run(candidates), self._run([(report(reseed),), *candidates])[1:]
        first, again = (list(map(_observed, candidates, outcomes)) for outcomes in runs)
        if first != again or any(getattr(n, "attr", "") in _CLOCKS for n in ast.walk(function)):
            # An output that came twice may have done so by chance.
            first = [
                script for script in first if script in again and script[-1:] and script[-1].raises
            ]
        turned = self._rig.run([self._home.script, *candidates], change=turn_sets)[1:]
        in_any_order = set(map(_observed, candidates, turned))
        first = [script for script in first if script and script in in_any_order]
        return [each for each in first if not any(prints_in_any_order(e.want) for e in each)]

    def _shows(self, bugs: Sequence[Mutant]) -> dict[Script, list[Mutant]]:
        """For each start of a candidate, the bugs that change its last output."""
        shows: dict[Script, list[Mutant]] = {}
        right = self._run(self.usable)
        for bug in bugs if self.usable else ():
            for script, *runs in zip(self.usable, right, self._run(self.usable, bug), strict=True):
                for at, (old, new) in enumerate(zip(*runs, strict=True)):
                    if old.got and old.got != new.got and new.halt != "not run":
                        shows.setdefault(script[: at + 1], []).append(bug)
        return shows

    def _steady(self) -> set[Script]:
        """The starts of candidates that also pass in another state, and so likely anywhere."""
        scripts = self.usable[::-1]
        return {
            script[:length]
            for script, outcomes in zip(scripts, self._rig.run(scripts), strict=True)
            for length in range(len(script) + 1)
            if all(outcome.passed for outcome in outcomes[:length])
        }


def _awkwardness(script: Script) -> tuple[int, bool, bool]:
    escapes = any("\\" in example.source + example.want for example in script)
    return len(script), escapes, any(is_edge(example.source) for example in script)


def _visible(script: Script, outcomes: list[Outcome], function: Function) -> Script:
    """The script, made to show what its last call yields, collects or does to its argument."""
    last, outcome = script[-1], outcomes[-1]
    call = parse_expression(last.source)
    sources = [last.source]
    if outcome.value_type in ("set", "frozenset"):
        sources = [f"sorted({last.source})"]
    elif outcome.value_type in _LAZY or outcome.value_type.endswith("iterator"):
        sources = [f"list({last.source})"]
    elif (
        outcome.passed
        and not outcome.got
        and isinstance(call, ast.Call)
        and isinstance(given := next(iter(call.args), None), ast.List | ast.Dict)
    ):
        name = next((p for p in parameters(function) if p not in ("self", "cls")), "value")
        call.args[0] = ast.Name(name)
        sources = [f"{name} = {ast.unparse(given)}", ast.unparse(call), name]
    return (*script[:-1], *(replace(last, source=source) for source in sources))


def _observed(script: Script, outcomes: list[Outcome]) -> Script:
    """The script with these outputs, as far as they would make good examples."""
    kept = []
    for example, outcome in zip(script, outcomes, strict=True):
        # An error that the code did not raise on purpose means that the input was not valid.
        is_answer = outcome.is_answer and not outcome.masked and OUT_OF_STEPS not in outcome.got
        if not is_answer or len(outcome.got) > LONGEST_OUTPUT or outcome.shows_address:
            break
        if outcome.passed and example.origin != "observed":
            kept.append(example)
        else:  # Set-up, which shows nothing, has nothing to check.
            kept.append(Example(example.source, outcome.got, "observed" if outcome.got else "user"))
    return tuple(kept)
