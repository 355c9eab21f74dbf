"""Why a verdict is what it is: facts, and the one place where they become words."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

_GUARDS = (
    "Trials cannot use the network, start programs, wait for typing or write outside their temp "
    "folder; --isolation kernel runs without guards."
)


class Why(Enum):
    """Each kind of reason, with a place in its words for each of its facts."""

    #: Words that were made elsewhere, such as how to mend an example.
    QUOTED = "{}"

    # It fails.
    INTERRUPTED = "Interrupted."
    NO_CODE = "There is no code that could be accepted. {}"
    FAILS = "Do not rely on it: it fails {}."
    IS_FLAWED = "Do not rely on it. {}"
    FAILS_DRAFTS = "Unsettled: it fails {} that the model drafted. Either may be wrong."
    LOSES_VALUES = "It loses values. {} Accept that, or say how to read them."
    RAISED_IN_KERNEL = "Do not rely on it. Running the finished cell raised {}"
    UNWRITTEN = "Interrupted before any code was written."

    # It could not be judged.
    READ_IT = "Read it before you use it."
    UNSETTLED = "It differs from {} that the model drafted, and only you can say which is right."
    UNLOADED = "The code around it does not load: {}."
    BLOCKED = "A guard stopped `{}` ({}). " + _GUARDS
    DOUBTED = "{} --isolation kernel tries it on the live objects."
    UNCOPIED = "{} cannot be copied for a trial; --isolation kernel uses the live objects."
    LACKS = (
        "`{}` needs `{}`, and the line that binds it could not run in a trial. "
        "Run that line in a cell of its own first."
    )
    UNRUN_LINE = "It fails without `{}`, which no trial runs. Move that to a cell of its own above."
    FAILS_ELSEWHERE = "The cell fails, but not in the new code: {}"
    CELL_RAISES = "The cell's own `{}` raises {}. Mend that."
    TESTS_EXIT = (
        "The cell's own `unittest.main()` raises in a notebook. "
        'Write `unittest.main(argv=[""], exit=False)`.'
    )
    LEAD_BLOCKED = "Your own lines could not all be tried: {}."
    UNRUNNABLE = "`{}` cannot be run: {}."
    TOO_SLOW = "It takes over {:g} s on the whole table; --timeout gives it more."
    LONG_LOOP = "The loop `{}` did not end in time, which may be no fault; --timeout gives it more."
    OWN_ERROR = "doctest_complete itself failed, so nothing is known of the code: {}. Report it."
    WORDS = "The model wrote no code, and nothing has checked its words: {}"
    ONESHOT = "The oneshot strategy only checks the syntax."
    UNTESTABLE = "No example can test it."
    STOPPED_EARLY = "It was stopped before there was an example to run it on."
    OUT_OF_TIME = (
        "The budget of {:g} s ran out before any example was run. Run it again, or raise --budget."
    )
    UNREACHED = "No example executes the new code."
    NO_EXAMPLE = "There was no example that could be run; add one to the docstring."
    NONE_RAN = "None of its examples could be run."
    SECOND_RUN = "It has already run, and fails on the data as they are now. {}"
    UNTRIED_EDIT = "You changed the result cell, and what it holds now could not all be tried."

    # It runs, and little more is known.
    CRASHES_ON_DATA = "It passes its examples, but not your data. {}"
    BREAKS_CALLERS = "It passes its own examples, but the doctests of {} now fail."
    UNTRIED_CLAIM = "Your prompt's `{}` is not in the result cell, and was not tried on it."
    CHANGE_RAISES = "It passes its examples, but the change was not seen to work: `{}` raises {}."
    UNCHANGED = "Your correction changed nothing: the model wrote the same code again."
    OTHER_OUTCOME = "It is the code that you chose, but its outcome is no longer the one you saw."
    UNTESTED_WORK = (
        "Its checks pass, but its real work was not run: test it against the real thing."
    )
    ONLY_EDGES = "It passes {}, but on edge cases alone. Confirm an ordinary case."
    NO_OUTPUT = "It passes {}, but no ordinary call shows an output. Write one below it."
    NOT_VOUCHED = "It runs, but may be wrong: none of your examples could have failed."
    ONLY_DRAFTS = "It runs, but may be wrong: only the model vouches for the examples."
    NO_CLAIM = "It runs, but nothing says that it is right: check the outcome."
    SPLIT = "Candidates that behave this way: {} of {}."
    AGREED = (
        "Likely right: {} of {} separately written candidates behave alike. "
        "You have confirmed no example."
    )
    RAN = "Ran, not checked: {}, and only you can tell whether the outcome is right."
    ON_A_COPY = "it runs on a copy of {}"
    ON_THE_OBJECTS = "it has run in the kernel, on {}"
    MAY_REPEAT = (
        "Tables are as they were. What it did to anything else, such as a database, may stay "
        "done, and the result cell would do that again."
    )
    VOTES = "It has {} of {} votes."
    ON_AN_EXCERPT = "The candidates were compared on an excerpt."

    # The user vouches for it.
    CHOSEN = "You chose this outcome, and {}."
    PASSES = "Passes {}."
    PROPERTY = "`{}` is a property, and held on {}."
    UNSHOWN_CHANGE = "So did the code before the change, which is thus untested: add an example."
    RIVALS_DIFFER = "So does code that behaves otherwise on other inputs, which are untested."
    RIVALS_AGREE = "No rival differs: it was compared with {} on {} inputs."
    OTHERS_UNTESTED = "Other inputs are untested."

    def of(self, *facts: object) -> Reason:
        return Reason(self, facts)


@dataclass(frozen=True)
class Reason:
    """
    >>> str(Why.VOTES.of(3, 4))
    'It has 3 of 4 votes.'
    """

    why: Why
    facts: tuple[object, ...] = ()

    def __str__(self) -> str:
        return self.why.value.format(*self.facts).strip()

    @property
    def needs_kernel(self) -> bool:
        """Whether it lies in the copy or its guards, so that the kernel may get past it."""
        return self.why in (Why.BLOCKED, Why.DOUBTED, Why.UNCOPIED, Why.LACKS, Why.LEAD_BLOCKED)
