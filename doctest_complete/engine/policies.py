"""The strategies, a step's included. Each is a pure function from the state to the next move."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from doctest_complete.engine import amending, ranking
from doctest_complete.engine.moves import Draft, Move, Repair, Review, Sample, Stop, opens_round
from doctest_complete.engine.state import Examined, State
from doctest_complete.engine.steps import standing
from doctest_complete.holes.target import STEP

#: `search` samples this many candidates at once. llama.cpp multiplies four rows at a time.
BATCH = 4
STEP_BATCH = 3
#: With no example of the user's to go by, more candidates than this seldom change the choice.
ENOUGH_TO_COMPARE = 9
#: A failure that survives this many fixes calls for another approach.
FIXES = 2


def oneshot(state: State) -> Move | Stop:
    if not state.candidates:
        return Sample()
    return Stop("budget" if ranking.best(state).findings.rejected else "untestable")


def one_at_a_time(state: State, fixes_before_doubt: int) -> Move | Stop:
    """Repair the best candidate. Where that gets nowhere, doubt a draft or start afresh."""
    if state.drafting != "done":
        return Draft()
    if not state.candidates:
        return Sample()
    best = ranking.best(state)
    found = best.findings
    if found.sound or found.obstacle:
        return _ending(state, best)
    if amending.broken_by_edit(state, best):
        return Stop("question")
    fixes = state.code_turns if state.job.original else state.code_turns[1:]
    survived = sum(turn.trouble == found.trouble for turn in fixes)
    doubted = found.failing_drafts if survived >= fixes_before_doubt else ()
    repeated = bool(fixes) and not fixes[-1].novel
    if not repeated and survived < FIXES:
        return Repair(best.code, doubted)
    if doubted and all(turn.move != Review(doubted[0]) for turn in state.turns):
        return Review(doubted[0])
    return Stop("cycle") if repeated and isinstance(fixes[-1].move, Sample) else Sample()


def search(state: State) -> Move | Stop:
    """Code first, so that there is something to show; then drafts, and rivals to compare."""
    if not state.candidates:
        return Sample(with_drafts=state.drafting == "wanted")
    if state.drafting != "done":
        return Draft(brief=state.drafting == "wanted" and state.is_slow)
    best = ranking.best(state)
    found = best.findings
    # A rival could win by passing an example that was set aside as a slip.
    if found.obstacle or (found.aside and found.sound):
        return Stop("untestable")
    if amending.broken_by_edit(state, best) and len(state.code_turns) > 1:
        return Stop("question")
    # A marked example in the prompt may be a correction, and may as well be a wrong draft.
    is_marked = found.answers and all(check.origin != "user" for check in found.failing)
    if (
        is_marked
        and len(found.failing) > len(found.failing_drafts)
        and len(state.code_turns) > FIXES
    ):
        return Stop("question")
    # Where agreement decides, a draft is one more opinion and no reason to mend.
    only_drafts_fail = (
        found.was_run and not found.unfilled and len(found.failing) == len(found.failing_drafts)
    )
    if not found.sound and not (state.goes_by_agreement and only_drafts_fail):
        return _mend(state, best)
    if _needs_rivals(state, best):
        return Sample(BATCH, opens_round=len(state.voters) > 1)
    # A drafted output may well be wrong, but a crash on a drafted input is worth one repair.
    if (found.crashes or state.on_table.get(best.code)) and not _repaired(state):
        return Repair(best.code)
    return _ending(state, best)


def step(state: State) -> Move | Stop:
    """Repair each flaw once. Then, or after two repairs, the first idea may be the wrong one."""
    if not state.candidates:
        return Sample()
    ranked = standing.ranked(state)
    if state.answered or any(not opens_round(turn.move) for turn in state.turns):
        return Stop("passed")
    if standing.is_good_enough(state, ranked[0]):
        has_rivals = state.job.compares and ranked[0].candidate != state.job.original
        return Sample(STEP_BATCH, opens_round=False) if has_rivals else Stop("passed")
    if standing.of(ranked[0].findings) is standing.Standing.UNTRIED:
        return Stop("untestable")
    if state.round > 3 and not state.turns[-1].novel:
        return Stop("cycle")
    repaired = {state.candidate(code).findings.diagnosis for code in _repaired(state)}
    new = [e for e in ranked if e.findings.diagnosis not in repaired and not e.findings.rejected]
    if new and sum(isinstance(turn.move, Repair) for turn in state.turns[-FIXES:]) < FIXES:
        return Repair(new[0].code, count=STEP_BATCH if state.round > 2 else 1)
    return Sample(STEP_BATCH if state.round else 1)


POLICIES: dict[str, Callable[[State], Move | Stop]] = {
    "oneshot": oneshot,
    "flat": partial(one_at_a_time, fixes_before_doubt=0),
    "staged": partial(one_at_a_time, fixes_before_doubt=FIXES),
    "search": search,
}


def next_move(state: State) -> Move | Stop:
    """What the chosen strategy wants, as long as there are rounds left for it."""
    job = state.job
    move = (step if job.template.first.key == STEP else POLICIES[job.settings.strategy])(state)
    if not isinstance(move, Stop) and opens_round(move) and state.round >= job.most_rounds:
        return Stop("budget")
    return move


def _mend(state: State, best: Examined) -> Move | Stop:
    """Sample afresh and repair in turn, the better bet first.

    For a wrong value that is sampling. So it is for any failure of a slow model, which writes a
    batch in the time that it takes to read a diagnosis, and tends to copy the failing code.
    """
    batches = [t for t in state.code_turns if isinstance(t.move, Sample) and t.move.count > 1]
    after_batch = bool(batches) and batches[-1] is state.code_turns[-1]
    if state.is_slow:
        due = after_batch and (len(batches) > 1 or not batches[-1].novel)
    else:
        due = after_batch or best.findings.failure != "WRONG_VALUE"
    # A repair of a wrong value would undo the change that was asked for.
    due = (due or state.job.settings.repair) and not amending.broken_by_edit(state, best)
    repairs_help = not any(turn.futile for turn in state.turns)
    if due and repairs_help and best.code and best.code not in _repaired(state):
        return Repair(best.code)
    if batches and not batches[-1].novel and not state.code_turns[-1].novel:
        return Stop("cycle")
    return Sample(BATCH, holes=best.findings.blamed if state.job.template.has_several else ())


def _needs_rivals(state: State, best: Examined) -> bool:
    sampled, alike = len(state.voters), ranking.alike(state, best)
    if state.job.original or not all(t.novel for t in state.code_turns[-1:]):
        return False
    if sampled <= 1 or state.contract.own:
        # With no further inputs, and no draft against the code, nothing can be in dispute.
        return sampled <= BATCH and bool(state.contract.probes or best.findings.failing)
    # Four more from a slow model seldom win the task. An answer may, and they can then heed it.
    return 2 * alike <= sampled < ENOUGH_TO_COMPARE and not state.is_slow


def _repaired(state: State) -> list[str]:
    return [turn.move.code for turn in state.turns if isinstance(turn.move, Repair)]


def _ending(state: State, best: Examined) -> Stop:
    """Why it ends, where there is nothing more to try."""
    if amending.disputed(state, best):
        return Stop("question")
    return Stop("passed" if amending.is_shown_to_run(state, best) else "untestable")
