"""Choose among candidates by how they behave, and find the input that best tells them apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

#: What a candidate gave on each input, in canonical form. An input on which it crashed is absent.
Behaviour = Mapping[str, str]

#: Candidates count as agreed with this many votes: each that behaves alike is one, and so is
#: meeting a drafted example. docs/benchmarks.md has the fit.
AGREED_VOTES = 4
#: The share of them that must behave alike where a draft is met. Otherwise all must.
AGREED_SHARE = 0.6
#: Agreement on fewer inputs, or on one output for them all, comes too easily to count.
AGREED_INPUTS = 3
#: Passing every drafted example weighs as much as this many candidates that behave alike.
DRAFT_WEIGHT = 1.0
#: Agreement on single inputs, edge cases among them, only decides between equals.
SINGLE_INPUT_WEIGHT = 0.1
#: What is left of a score where the answer is the same whatever the input.
CONSTANT_WEIGHT = 0.3
SHORT_CALL = 80


@dataclass(frozen=True)
class Entry:
    """What selection knows about one sampled candidate."""

    behaviour: Behaviour
    #: The share of the drafted examples that it passes.
    drafts_passed: float = 0.0


def scores(entries: Sequence[Entry], is_edge: Callable[[str], bool]) -> list[float]:
    """Each candidate's support: chiefly, how many give its answers on all the usual inputs.

    A crash earns nothing, and an edge case little, since the prompt seldom says what it gives.

    >>> same, other, crashing = {"f(1)": "1", "f(2)": "4"}, {"f(1)": "1", "f(2)": "2"}, {}
    >>> scores([Entry(other), Entry(same), Entry(same), Entry(crashing)], lambda call: False)
    [1.2, 2.25, 2.25, 0.0]
    """
    votes = Counter(answer for entry in entries for answer in entry.behaviour.items())
    calls = {call for call, _ in votes}
    usual = {call for call in calls if not is_edge(call)} or calls
    outlines = [{a for a in entry.behaviour.items() if a[0] in usual} for entry in entries]

    def score(entry: Entry, outline: set[tuple[str, str]]) -> float:
        whole = outlines.count(outline) * len(outline) / max(len(usual), 1)
        single = sum(votes[answer] for answer in entry.behaviour.items()) / max(len(calls), 1)
        support = whole + SINGLE_INPUT_WEIGHT * single + DRAFT_WEIGHT * entry.drafts_passed
        is_constant = len(calls) > 2 and len(set(entry.behaviour.values())) == 1
        return support * CONSTANT_WEIGHT if is_constant else support

    return list(map(score, entries, outlines))


def alike(chosen: Behaviour, all_of_them: Sequence[Behaviour]) -> int:
    """How many give the chosen candidate's answer on every input that it and any of them answer.

    >>> alike({"f(1)": "1"}, [{"f(1)": "1"}, {"f(1)": "1", "f(0)": "0"}, {"f(1)": "2"}])
    2
    """
    shared = {pair for pair in chosen.items() if any(pair[0] in other for other in all_of_them)}
    return sum(shared <= other.items() for other in all_of_them) if shared else 0


def agreed(chosen: Behaviour, all_of_them: Sequence[Behaviour], meets_a_draft: bool) -> bool:
    """Whether enough candidates behave like the chosen one to count."""
    votes = alike(chosen, all_of_them)
    share = AGREED_SHARE if meets_a_draft else 1
    return votes >= share * len(all_of_them) and votes + meets_a_draft >= AGREED_VOTES


def is_telling(outputs: Sequence[str]) -> bool:
    """Whether it would mean something to agree on these outputs."""
    return len(outputs) >= AGREED_INPUTS and len(set(outputs)) > 1


def best_question(
    calls: Sequence[str], all_of_them: Sequence[Behaviour], is_edge: Callable[[str], bool]
) -> str | None:
    """The call whose true answer would rule out the most candidates.

    A usual input goes before an edge case, which the user may never have thought about, a call
    that fits on a line before a longer one, and between equals the earlier call wins.

    >>> three = [{"f(1)": "1", "f(2)": "4"}, {"f(1)": "1", "f(2)": "2"}, {"f(1)": "1"}]
    >>> best_question(["f(1)", "f(2)"], three, lambda call: False)
    'f(2)'
    """

    def worth(call: str) -> tuple[bool, bool, float]:
        answers = Counter(each[call] for each in all_of_them if call in each)
        answered = sum(answers.values())
        # The pairs that it tells apart. A crash tells less: the input itself may be at fault.
        pairs = (answered**2 - sum(n * n for n in answers.values())) / 2
        pairs += 0.25 * answered * (len(all_of_them) - answered)
        # An answer that many inputs share, such as False, confirms little.
        common = answers.most_common(1)[0][0]
        sharing = sum(list(each.values()).count(common) for each in all_of_them)
        return not is_edge(call), len(call) <= SHORT_CALL, pairs + 1 / sharing

    answerable = [call for call in calls if any(call in each for each in all_of_them)]
    return max(answerable, key=worth, default=None)
