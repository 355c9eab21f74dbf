"""The next question for the user."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from doctest_complete.claims.inputs import is_edge, literal_call, set_up_for
from doctest_complete.engine import amending, ranking
from doctest_complete.engine.amending import is_legible, shows_a_value
from doctest_complete.engine.job import Job
from doctest_complete.engine.state import Examined, State
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.values.attempts import Check, Option, Question
from doctest_complete.values.words import has_address

MAX_OPTIONS = 5
SHORT_CALL = 80


def choose(state: State, best: Examined) -> Question | None:
    """Ask where candidates split, or where only the model vouches for the examples."""
    question = _question(state, best)
    return question and replace(question, has_data=has_data(state.job, question.call))


def has_data(job: Job, call: str) -> bool:
    target = job.template.called_in(call) or job.template.first
    names = mentioned_names(tree_of(call))
    return target.key in job.tables or any(each.name in names for each in job.context.variables)


def _question(state: State, best: Examined) -> Question | None:
    found = best.findings
    if not state.callable or state.tier_number == 4 or found.rejected or found.obstacle:
        return None
    if any(check.origin == "user" for check in found.failing):
        broken = amending.broken_by_edit(state, best)
        return _about_a_broken_example(state, broken) if broken else None
    pairs = (
        zip(found.checks, found.outcomes, strict=False) if amending.disputed(state, best) else ()
    )
    plain = (c for c, o in pairs if o.is_answer and is_legible(o) and ranking.is_exact(state, o))
    disputes = [check for check in plain if check.want and check in found.failing]
    if disputes and not found.failing_drafts:
        return _about_a_draft(disputes[0])
    # The code as it was shows, as a rival, on which inputs a change matters.
    rivals = [*ranking.rivals(state, best), *state.history[: state.job.edits]]
    setups = _askable(state, best, rivals)
    behaviours = [ranking.behaviour(state, candidate) for candidate in rivals]
    if found.is_vouched:
        split = [call for call in setups if len({b[call] for b in behaviours if call in b}) > 1]
        split = [call for call in split if not (state.answered and is_edge(call))]
        setups = {call: setups[call] for call in split or _to_confirm(state, best, setups)}
    call = _most_telling(list(setups), behaviours)
    if call is None:
        return _about_a_draft(disputes[0]) if disputes else None
    outcomes = [c.findings.answers[call] for c in (best, *rivals) if call in c.findings.answers]
    votes = Counter(
        c.findings.answers[call].canonical for c in rivals if call in c.findings.answers
    )
    # Each answer is spelt as by the first candidate to give it.
    spelling = {outcome.canonical: outcome.got for outcome in reversed(outcomes)}
    order = sorted(votes, key=lambda answer: (answer != outcomes[0].canonical, -votes[answer]))
    options = tuple(Option(spelling[answer] or "None", votes[answer]) for answer in order)
    drafted = (c.want for c in disputes if c.source == call and c.want not in spelling.values())
    options = (
        *options[: MAX_OPTIONS - 1],
        *(Option(want, 0) for want in drafted),
        *options[MAX_OPTIONS - 1 :],
    )
    return Question(f"What should `{call}` give?", call, setups[call], options[:MAX_OPTIONS])


def _about_a_draft(check: Check) -> Question:
    options = Option(check.got or "None", 1), Option(check.want, 0)
    return Question(f"What should `{check.source}` give?", check.source, (), options)


def _to_confirm(state: State, best: Examined, calls: Iterable[str]) -> list[str]:
    """Usual calls that would show something new, where one example is all that vouches for code
    which other candidates got wrong. Such code often passes by luck."""
    if best.findings.passed("user") > 1 or ranking.alike(state, best) == len(state.voters):
        return []
    gives = ranking.behaviour(state, best)
    shown = {answer for call, answer in gives.items() if call not in best.findings.probes}
    return [call for call in calls if not is_edge(call) and gives.get(call) not in shown]


def _about_a_broken_example(state: State, check: Check) -> Question:
    if check.form != "doctest" or has_address(check.got):
        return Question(f"The change breaks `{check.source}`. Which of the two should give way?")
    votes = sum(check in other.findings.checks for other in state.candidates)
    text = f"The change breaks your example. What should `{check.source}` give now?"
    return Question(
        text, check.source, (), (Option(check.got or "None", votes), Option(check.want, 0))
    )


def _askable(state: State, best: Examined, rivals: list[Examined]) -> dict[str, tuple[str, ...]]:
    """The calls whose output a person could judge, each with the set-up that it needs."""
    contract = best.findings.contract
    setups: dict[str, tuple[str, ...]] = {}
    for index, example in enumerate(contract.examples):
        before = [each for each in contract.examples[:index] if each.scope == example.scope]
        if example.origin == "user" or not example.want or not shows_a_value(example):
            continue
        # A repeated statement depends on its earlier run, and a directive is no part of a call.
        if contract.labels[index] != example.source or "# doctest:" in example.source:
            continue
        is_alone = literal_call(example.source, state.job.targets[0])
        if is_alone or not contract.needs_set_up(example.scope):
            setups[example.source] = set_up_for([example.source])
        elif not any(earlier.want for earlier in before):
            setups[example.source] = tuple(e.source for e in before if e.origin != "user")
    settled = {each.source for each in contract.plain if each.origin == "user" and each.want}
    setups.update({call: set_up_for([call]) for call in contract.probes if call not in settled})

    def judgeable(call: str) -> bool:
        outcomes = [c.findings.answers[call] for c in rivals if call in c.findings.answers]
        legible = all(map(is_legible, outcomes[:1])) and not any(o.masked for o in outcomes)
        return legible and any(ranking.is_exact(state, outcome) for outcome in outcomes)

    answerable = best.findings.answers or setups
    return {call: setup for call, setup in setups.items() if call in answerable and judgeable(call)}


def _most_telling(calls: Sequence[str], behaviours: Sequence[ranking.Behaviour]) -> str | None:
    """The call whose true answer would rule out the most candidates.

    A usual input goes before an edge case, which the user may never have thought about, and a
    call that fits on a line before a longer one.

    >>> three = [{"f(1)": "1", "f(2)": "4"}, {"f(1)": "1", "f(2)": "2"}, {"f(1)": "1"}]
    >>> _most_telling(["f(1)", "f(2)"], three)
    'f(2)'
    """

    def worth(call: str) -> tuple[bool, bool, float]:
        answers = Counter(each[call] for each in behaviours if call in each)
        answered = sum(answers.values())
        # The pairs that it tells apart. A crash tells less: the input itself may be at fault.
        pairs = (answered**2 - sum(n * n for n in answers.values())) / 2
        pairs += 0.25 * answered * (len(behaviours) - answered)
        # An answer that many inputs share, such as False, confirms little.
        common = answers.most_common(1)[0][0]
        sharing = sum(list(each.values()).count(common) for each in behaviours)
        return not is_edge(call), len(call) <= SHORT_CALL, pairs + 1 / sharing

    answerable = [call for call in calls if any(call in each for each in behaviours)]
    return max(answerable, key=worth, default=None)
