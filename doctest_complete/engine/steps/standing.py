"""Which of a step's candidates is best, and how far the others bear it out."""

from __future__ import annotations

import re
from enum import IntEnum

from doctest_complete.engine.state import Examined, State
from doctest_complete.judge.findings import Findings

#: A doubt may be about just what was asked for, so it gets no more rounds than this.
DOUBT_ROUNDS = 2
#: Such words spare the repair of lost values. The loss is still counted, and has to be accepted.
_EXPECTS_GAPS = re.compile(
    r"(?i)\b(?:coerc\w+|(?:as|to|with|into|becomes?|be) (?:a )?(?:np\.|pd\.)?"
    r"(?:nan|nat|na|null|none|missing|blank)s?)\b"
)


class Standing(IntEnum):
    SOUND = 0
    DOUBTFUL = 1
    UNTRIED = 2
    DESTROYS = 3
    RAISES = 4
    REFUSED = 5


def of(found: Findings) -> Standing:
    if found.rejected:
        return Standing.REFUSED
    if found.report is None:
        return Standing.UNTRIED if found.obstacle else Standing.RAISES
    if found.failure:
        return Standing.DESTROYS
    return Standing.DOUBTFUL if found.report.concerns else Standing.SOUND


def is_good_enough(state: State, examined: Examined) -> bool:
    report, original = examined.findings.report, state.job.original
    asked = f"{state.job.task.prompt} {original.code if original else ''}"
    if report and report.only_loses and _EXPECTS_GAPS.search(asked):
        return True
    is_tired = state.round >= DOUBT_ROUNDS
    return of(examined.findings) <= (Standing.DOUBTFUL if is_tired else Standing.SOUND)


def digest(examined: Examined) -> str:
    """Equal for sound candidates with the same outcome; empty for any other."""
    report = examined.compared.report if examined.compared else None
    return report.digest if report and of(examined.findings) <= Standing.DOUBTFUL else ""


def votes(state: State, examined: Examined) -> int:
    own = digest(examined)
    return sum(digest(other) == own for other in state.candidates) if own else 1


def ranked(state: State) -> list[Examined]:
    """Each different code once, the best first."""
    first = {each.code: each for each in reversed(state.candidates)}
    different = [each for each in state.candidates if first[each.code] is each]
    return sorted(
        different,
        key=lambda each: (of(each.findings), -votes(state, each), bool(each.findings.warned)),
    )
