"""Fuzz the traceback reducer with generated programs that raise in tangled ways.

python tests/fuzz/fuzz_faults.py [SECONDS] [FIRST_SEED]
"""

import linecache
import pickle
import random
import sys
import time
import warnings

from doctest_complete.runner.faults import exception_line, reduce_fault

PRELUDE = """\
import collections, json
class Mute(Exception):
    def __str__(self): raise RuntimeError
    def __repr__(self): raise SystemExit
class Falsy(Exception):
    def __bool__(self): return False
    def __eq__(self, other): raise TypeError
    __hash__ = None
class NotAnExceptionGroup(Exception):
    exceptions = 3
class Nosy(dict):
    def __getattr__(self, name): raise KeyError(name)
    def items(self): raise SystemExit
def noted(error, notes):
    error.__notes__ = notes
    return error
def circle(error):
    error.__cause__ = ValueError()
    error.__cause__.__cause__ = error
    return error
def loop():
    items = []
    items.append(items)
    return items
"""
VALUES = [
    *("None", "1", "-2.5", "10**5000", "'é\\n\\udc80'", "'x' * 10**5", "b'\\xff'", "Mute()"),
    *("loop()", "Nosy(a=1)", "collections.Counter('abc')", "range(9)", "(1,)", "{}", "len"),
    "type('T', (), {'__module__': 'numpy', 'shape': property(lambda self: 1 / 0)})()",
]
ERRORS = ["ValueError", "KeyError", "Mute", "Falsy", "NotAnExceptionGroup", "SystemExit", "OSError"]


def value(dice, depth=2):
    if not depth or dice.random() < 0.6:
        return dice.choice(VALUES)
    form = dice.choice(["[{}, {}]", "({}, {})", "{{'k': {}, 2: {}}}"])
    return form.format(value(dice, depth - 1), value(dice, depth - 1))


def error(dice, depth=2):
    plain = f"{dice.choice(ERRORS)}({', '.join(value(dice) for _ in range(dice.randrange(3)))})"
    if not depth or dice.random() < 0.5:
        return plain
    inner = error(dice, depth - 1)
    details = ", ".join(value(dice, 0) for _ in range(4))
    forms = [
        f"circle({inner})",
        f"noted({inner}, {value(dice)})",
        f"BaseExceptionGroup('g', [{inner}, {plain}])",
        f"SyntaxError({value(dice)}, ({details}))",
    ]
    return dice.choice(forms)


def statement(dice, function, depth):
    """Lines that raise. Function number `function` may call any that comes before it."""
    simple = [
        f"raise {error(dice)}",
        f"raise {error(dice)} from {dice.choice(['None', error(dice)])}",
        f"f{dice.randint(0, function)}({value(dice)})",
        f"[f{dice.randrange(function or 1)}(x) for x in [{value(dice)}]]",
        dice.choice(["json.loads('{')", "exec('x y')", "exec('1 / 0')", "eval('\\0')", "nope"]),
    ]
    if not depth or dice.random() < 0.5:
        return [f"v{depth} = {value(dice)}", dice.choice(simple)]
    # A handler that recursed would take exponential time.
    handler = dice.choice([["raise"], [dice.choice(simple[:2])], [simple[-1]]])
    clause = dice.choice(["except BaseException as caught:", "finally:"])
    body = statement(dice, function, depth - 1)
    return ["try:", *indented(body), clause, *indented(handler)]


def indented(lines):
    return ["    " + line for line in lines]


def program(dice):
    count = dice.randint(1, 4)
    lines = []
    for number in range(count):
        lines += [f"def f{number}(x):", *indented(statement(dice, number, 3))]
    return PRELUDE + "\n".join([*lines, f"f{count - 1}({value(dice)})\n"])


def check(seed):
    source = program(random.Random(seed))
    lines = source.splitlines(keepends=True)
    linecache.cache["<fuzz>"] = (len(source), None, lines, "<fuzz>")
    try:
        exec(compile(source, "<fuzz>", "exec"), {"__name__": "__main__"})
    except BaseException as raised:
        raised.__traceback__ = raised.__traceback__.tb_next
        escaped = raised
    fault = reduce_fault(escaped)
    assert exception_line(escaped).endswith("\n")
    assert pickle.loads(pickle.dumps(fault)) == fault
    assert fault.file_path == "<fuzz>", fault.file_path
    assert fault.failing_line_code == lines[fault.line_number - 1].strip()
    assert fault.error_type in fault.traceback
    texts = [fault.error_message, fault.traceback, *fault.local_values]
    assert len("".join(texts).encode()) < 500_000
    assert all(len(local) <= 80 for local in fault.local_values)


def main(seconds=600, seed=0):
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(150)
    first, deadline = seed, time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            check(seed)
        except BaseException:
            print(f"seed {seed}:\n{program(random.Random(seed))[len(PRELUDE) :]}")
            raise
        seed += 1
    print(f"{seed - first} programs, no fault")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
