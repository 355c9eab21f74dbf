"""Each rule of a true verdict, on every path, for a function, a class, an edit and a step."""

from dataclasses import dataclass, field

import pytest

from tests.judge import paths
from tests.judge.paths import FAILS, GREEN, PASSES, RUNS, UNKNOWN, Work

RIGHT, WRONG = "return 2 * n", "return n + 100"
FOUR = ">>> twice(4)\n8"
PANDAS = "import pandas as pd\n"
PRICES = PANDAS + "t = pd.DataFrame({'k': ['x', 'y', 'y'], 'a': ['$1', '$2', '3']})"
COERCE = "t['a'] = pd.to_numeric(t['a'], errors='coerce')"
LOCK = "import threading\nlock = threading.Lock()\n"

TRUSTED = {GREEN, PASSES}
UNTRUSTED = {RUNS, UNKNOWN}
KINDS, NO_METHOD = ("function", "class", "edit"), ("function", "edit")
#: For a slow variant of a rule that is tried on every kind.
ONCE = ("function",)


@dataclass(frozen=True)
class Rule:
    """What must be said of some work. `levels` are the verdicts that would be true."""

    levels: set
    work: dict
    says: str = ""
    #: Texts that may be neither shown nor stored, and those that only a remote model may not see.
    secret: str = ""
    private: str = ""
    #: Where a command has a documented name of its own for the same findings.
    instead: dict = field(default_factory=dict)
    kinds: tuple = KINDS

    @property
    def in_prose(self):
        """Only in a prompt is the prose a claim."""
        return any(words in self.work.get("prose", "") for words in ("->", "mutates", "a copy"))


def rule(levels, body, says="", secret="", private="", instead=None, kinds=KINDS, **work):
    return Rule(levels, {"body": body, **work}, says, secret, private, instead or {}, kinds)


#: In a table, "passes" is all that can be said, and what could not be run has not passed.
NO_GREEN = {paths.check: {PASSES, UNKNOWN}, paths.doctests_magic: {PASSES, UNKNOWN}}
NOT_PASSED = {paths.check: {FAILS}}

OF_CODE = {
    "right code is green": rule(TRUSTED, RIGHT, doctest=FOUR),
    "a failing doctest fails": rule({FAILS}, WRONG, "104", doctest=FOUR),
    "a failing assert fails": rule(
        {FAILS}, "return n + 4", doctest=FOUR, below="assert twice(1) == 2"
    ),
    "asserts alone are green": rule(TRUSTED, RIGHT, below="assert twice(3) == 6"),
    "a warning that the user made an error fails": rule(
        {FAILS},
        f"warnings.warn('no more')\n{RIGHT}",
        doctest=FOUR,
        setup="import warnings\nwarnings.filterwarnings('error', 'no more')",
    ),
    "a test with a fixture from another cell counts": rule(
        {FAILS},
        "return n + 4",
        doctest=FOUR,
        setup="import pytest\n@pytest.fixture\ndef one():\n    return 1",
        below="def test_it(one):\n    assert twice(one) == 2",
        kinds=ONCE,
    ),
    "a test counts whatever follows its first word": rule(
        {FAILS}, "return n + 4", doctest=FOUR, below="def testit():\n    assert twice(1) == 2"
    ),
    "a test that is expected to fail blames nothing": rule(
        TRUSTED,
        RIGHT,
        doctest=FOUR,
        below="import unittest\nclass TestIt(unittest.TestCase):\n    @unittest.expectedFailure\n"
        "    def test_it(self):\n        self.assertEqual(twice(1), 3)",
        kinds=ONCE,
    ),
    "a test does not meet what a doctest left behind": rule(
        TRUSTED,
        "seen.append(n)\nreturn 2 * n",
        setup="seen = []",
        doctest=FOUR,
        below="def test_it():\n    assert twice(3) == 6 and seen == [3]",
    ),
    **{
        f"a set's order is luck, for {order}": rule(
            {FAILS},
            "return ''.join(set(n))",
            doctest=f">>> twice('abab')\n{order!r}",
            # These run the examples once, as plain doctest does.
            instead={path: {PASSES, FAILS} for path in (paths.check, paths.doctests_magic)},
        )
        for order in ("ab", "ba")
    },
    "a set in order is no luck": rule(
        TRUSTED, "return ''.join(sorted(set(n)))", doctest=">>> twice('abab')\n'ab'"
    ),
    "a set that is itself the value stays a set": rule(
        TRUSTED,
        "return max(set(), set(n), key=len)",
        doctest=">>> twice('abab') == {'a', 'b'}\nTrue",
        kinds=ONCE,
    ),
    "a set's order is no luck where both sides have it": rule(
        TRUSTED,
        "return list(set(n))",
        below="assert twice('abc') == list(set('abc'))",
        kinds=ONCE,
    ),
    "a failing property fails": rule(
        {FAILS},
        "return n + 4",
        doctest=f"{FOUR}\n>>> n = 4  # for any n\n>>> twice(n) == n + n\nTrue",
    ),
    "a property has its number of inputs": rule(
        TRUSTED,
        RIGHT,
        "is a property, and held on",
        doctest=">>> n = 4  # for any n\n>>> twice(n) == n + n\nTrue",
    ),
    "what only looks like a property says so": rule(
        TRUSTED, RIGHT, "no property", setup="n = 3", doctest=">>> twice(n) == n + n\nTrue"
    ),
    "a cell that raises is no success": rule(
        {UNKNOWN}, RIGHT, doctest=FOUR, below="int('x')", instead={paths.check: {PASSES}}
    ),
    "an example that reaches nothing is no evidence": rule(
        UNTRUSTED, "raise SystemError", "counts for nothing", doctest=">>> 1 + 1\n2"
    ),
    "an example that expects nothing is no evidence": rule(
        UNTRUSTED,
        WRONG,
        "counts for nothing",
        doctest=">>> x = twice(4)\n>>> 4 * 2\n8",
        instead=NO_GREEN,
    ),
    "an assert that is always true is no evidence": rule(
        UNTRUSTED,
        WRONG,
        "counts for nothing",
        below="assert (twice(2) + 1 == 5, 'four')",
        instead=NO_GREEN,
    ),
    "a test with no claim is no evidence": rule(
        UNTRUSTED,
        WRONG,
        "counts for nothing",
        below="def test_it():\n    twice(2)",
        instead=NO_GREEN,
    ),
    "a test that only stumbles without the code is no evidence": rule(
        UNTRUSTED,
        WRONG,
        "counts for nothing",
        below="def test_it():\n    twice(2) + 1 == 5",
        instead=NO_GREEN,
    ),
    "an assert in a loop over nothing is no evidence": rule(
        UNTRUSTED,
        "return 0",
        "counts for nothing",
        below="for k in range(twice(2)):\n    assert k < 4, 'raise the bound'",
        instead=NO_GREEN,
    ),
    "an assert on what the code changed fails": rule(
        {FAILS},
        f"seen.append(0)\n{RIGHT}",
        setup="seen = []",
        below="twice(3)\nassert seen == [3]",
    ),
    "an assert on what the code only reads is not its fault": rule(
        {UNKNOWN},
        "return ks[0] * n",
        setup="ks = [2]",
        doctest=FOUR,
        below="twice(3)\nassert len(ks) == 2",
        instead={paths.check: {PASSES}},
    ),
    "a test counts whose helper asserts": rule(
        TRUSTED,
        RIGHT,
        below="def expect(m):\n    m += 1\n    assert m == 7\ndef test_it():\n    expect(twice(3))",
        kinds=("function", "class"),
    ),
    "a module is not taken for its class of the same name": rule(
        {FAILS}, f"datetime.now()\n{RIGHT}", doctest=FOUR, setup="import datetime"
    ),
    "a skipped test is no evidence": rule(
        UNTRUSTED,
        WRONG,
        "skipped",
        below="import pytest\n@pytest.mark.skip\ndef test_it():\n    assert twice(2) == 4",
    ),
    "a swallowed assert has failed": rule(
        {FAILS},
        WRONG,
        below="try:\n    assert twice(2) == 4\nexcept AssertionError:\n    print('no')",
    ),
    "an assert on a thread has failed": rule(
        {FAILS},
        "return n + 4",
        doctest=FOUR,
        below="import threading\ndef test_it():\n    def run():\n        assert twice(2) == 4\n"
        "    (thread := threading.Thread(target=run)).start()\n    thread.join()",
    ),
    "a helper keeps its own except": rule(
        TRUSTED,
        "return 2 * n if not fits(n) else 0",
        below="def fits(n):\n    try:\n        assert n < 0\n        return True\n"
        "    except AssertionError:\n        return False\nassert twice(3) == 6",
    ),
    "pytest reads a mark": rule(
        {FAILS},
        "return n + 4",
        doctest=FOUR,
        below="import pytest\n@pytest.mark.skipif(condition=False, reason='')\n"
        "def test_it():\n    assert twice(3) == 6",
    ),
    "pytest gives a fixture": rule(
        TRUSTED,
        "print(n)\nreturn 2 * n",
        below="def test_it(capsys):\n    twice(3)\n    assert capsys.readouterr().out == '3\\n'",
        kinds=ONCE,
    ),
    "an edge case alone is not green": rule(
        {RUNS}, "return n * n", doctest=">>> twice(0)\n0", instead=NO_GREEN
    ),
    "wording fails no code": rule(
        TRUSTED,
        "n.extend(n)",
        prose="Double n. Use no extra memory and work in place.",
        doctest=">>> a = [1, 2]; twice(a); a\n[1, 2, 1, 2]",
    ),
    "a failing pair in the prose fails": rule(
        {FAILS}, "return n + 4", doctest=FOUR, prose="Double n, so 3 -> 6.", kinds=NO_METHOD
    ),
    "a pair has no spelling": rule(TRUSTED, RIGHT, prose='So "ab" -> "abab".', kinds=NO_METHOD),
    "a broken promise fails": rule(
        {FAILS},
        "n.extend(n)\nreturn n",
        "changed its argument `n`",
        prose="Double n. It never mutates n.",
        doctest=">>> twice([1, 2])\n[1, 2, 1, 2]",
    ),
    "a promise is tried on other inputs": rule(
        {FAILS},
        "n.sort()\nreturn n * 2",
        prose="Double n. It never mutates n.",
        doctest=">>> twice([1, 2, 3])\n[1, 2, 3, 1, 2, 3]",
        kinds=ONCE,
    ),
    "an assert can break a promise": rule(
        {FAILS},
        "n.extend(n)\nreturn n",
        "changed its argument `n`",
        prose="Return a copy of n, doubled.",
        below="assert twice([1, 2]) == [1, 2, 1, 2]",
    ),
    "a kept promise passes": rule(
        TRUSTED, RIGHT, prose="It never mutates n.", doctest=">>> twice([1, 2])\n[1, 2, 1, 2]"
    ),
    "an operation with no effect fails": rule(
        {FAILS},
        "t = pd.DataFrame({'a': [n]})\nt['a'][0] = 0\nreturn 2 * n",
        "ChainedAssignmentError",
        setup=PANDAS,
        doctest=FOUR,
    ),
    "another warning is shown": rule(
        TRUSTED,
        "warnings.warn('Mind the gap')\nreturn 2 * n",
        "Mind the gap",
        setup="import warnings",
        doctest=FOUR,
    ),
    "the copy's fault is not the code's": rule(
        {UNKNOWN},
        "with lock:\n    return 2 * n",
        "`lock`",
        setup=LOCK,
        doctest=FOUR,
        instead={paths.check: {PASSES}},
    ),
    "a blocked example is not the code's fault": rule(
        {UNKNOWN},
        "if n > 9:\n    open('out.txt', 'w')\nreturn 2 * n",
        "a trial may not",
        doctest=f"{FOUR}\n>>> twice(10)\n20",
        instead=NOT_PASSED,
    ),
    "a blocked statement is left for the user": rule(
        TRUSTED, RIGHT, doctest=FOUR, below="open('out.txt', 'w').write(str(twice(1)))"
    ),
    "seeds hold": rule(
        TRUSTED,
        "return n * (random.randint(1, 999) + np.random.randint(999))",
        setup="import random, numpy as np\nrandom.seed(1)\nnp.random.seed(1)",
        doctest=">>> twice(1)\n175",
    ),
    "the state of an imported class holds": rule(
        TRUSTED,
        "return n * Counter.factor",
        setup="from collections import Counter\ntwo = 2\nCounter.factor = two",
        doctest=FOUR,
    ),
    "data are not sent": rule(
        {FAILS}, "return rate * n", private="77777", setup="rate = 77777", doctest=">>> twice(1)\n2"
    ),
    "a credential from getpass is masked": rule(
        {FAILS},
        "return typed",
        secret="tulip99zqk",
        setup="def getpass(): return 'tulip' + '99zqk'\ntyped = getpass()",
        doctest=FOUR,
    ),
    "a password that is a word is masked in a longer text": rule(
        {FAILS},
        "return f'ann/{password}'",
        secret="sunshine",
        setup="password = 'sun' + 'shine'",
        doctest=FOUR,
        kinds=ONCE,
    ),
    "a secret column is masked": rule(
        {FAILS},
        "return t.iloc[0, 0]",
        secret="tulip99zqk",
        setup=PANDAS + "t = pd.DataFrame({'password': ['tulip' + '99zqk']})",
        doctest=FOUR,
    ),
}

OF_STEPS = {
    "it ran, and is not checked": rule({RUNS}, "t.k.size", "Ran, not checked", setup=PRICES),
    "one that raises fails": rule(
        {FAILS}, "t.a.astype(float)", "ValueError", private="$1", setup=PRICES
    ),
    "lost values are said in numbers": rule(
        {FAILS},
        f"{COERCE}\nt.pivot_table('a', 'k')",
        "2 of 3 values",
        setup=PRICES,
        instead={paths.fill_slots: {RUNS}},
    ),
    "no words switch the count off": rule(
        {FAILS},
        COERCE,
        "2 of 3 values",
        setup=PRICES,
        prose="a in t, bad ones as NaN",
        instead={paths.fill_slots: {RUNS}},
    ),
    "no match is no loss": rule({RUNS}, "t['n'] = t.k.str.extract('(x)')[0]", setup=PRICES),
    "an operation with no effect fails": rule(
        {FAILS}, "t['a'][0] = '1'", "ChainedAssignmentError", setup=PRICES
    ),
    "another warning is shown": rule({RUNS}, "t[t.k[::-1] == 'x']", "UserWarning", setup=PRICES),
    "a change of type is a change": rule(
        {RUNS},
        "t['a'] = t['a'].dt.tz_convert('UTC')",
        "Paris",
        setup=PANDAS
        + "t = pd.DataFrame({'a': pd.date_range('2024', periods=2, tz='Europe/Paris')})",
    ),
    "the copy's fault is not the code's": rule(
        {UNKNOWN}, "lock.locked(), t", "`lock`", setup=LOCK + PRICES
    ),
    "a blocked step is not the code's fault": rule(
        {UNKNOWN}, "t.to_csv('out.txt')", "a trial may not", setup=PRICES
    ),
    "seeds hold": rule(
        {RUNS},
        "len(t) + np.random.randint(10**6)",
        "128040",
        setup=f"{PRICES}\nimport numpy as np\nnp.random.seed(1)",
    ),
    "labels that came from values are not sent": rule(
        {FAILS},
        "t['nobody']",
        private="ZQX",
        setup=PANDAS + "t = pd.get_dummies(pd.DataFrame({'who': ['ZQXann', 'ZQXbob']}))",
    ),
    "a secret column is masked": rule(
        {RUNS},
        "t.T",
        secret="tulip",
        setup=PANDAS + "t = pd.DataFrame({'password': ['tul' + 'ip']})",
    ),
}

IN_A_CELL = (paths.loop, paths.standing_cell, paths.edited_cell, paths.fill_slots)


def cases():
    for name, each in OF_STEPS.items():
        work = Work("step", **{"prose": "work on t", **each.work})
        yield from ((name, each, work, path) for path in IN_A_CELL)
    for name, each in OF_CODE.items():
        for kind in each.kinds:
            work, ways = Work(kind, **each.work), [*IN_A_CELL, paths.cache_hit]
            # The last two see only finished code: its docstrings, or a file with no notebook.
            is_finished = kind != "edit" and not each.in_prose
            ways += [paths.doctests_magic] if is_finished and not work.below else []
            ways += [paths.check] if is_finished and not each.secret else []
            yield from ((name, each, work, path) for path in ways)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "work", "path"),
    [
        pytest.param(*case, id=f"{name}-{case[1].kind}-{case[2].__name__}")
        for name, *case in cases()
    ],
)
def test_a_rule_holds_whoever_asks(rule, work, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("collections.Counter.factor", None, raising=False)
    said = path(work)
    assert said.level in rule.instead.get(path, rule.levels), said.text
    assert rule.says in said.text or (path is paths.check and said.level == PASSES)
    assert not (rule.secret and rule.secret in said.text + said.sent)
    assert not (rule.private and rule.private in said.sent)
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize("path", [paths.doctests_magic, paths.check])
def test_the_prose_of_finished_code_fails_nothing(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prose = "Unlike a sort, which works in place. Say 3 -> 7."
    work = Work("function", RIGHT, ">>> twice([1])\n[1, 1]", prose=prose)
    assert path(work).level == PASSES
