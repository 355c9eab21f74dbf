"""Fuzz the reading of replies: python tests/fuzz/fuzz_reply.py code|drafts SECONDS [SEED]

Replies are damaged and spliced samples. Each distinct fault is printed once.
"""

import ast
import doctest
import random
import sys
import time
import traceback

from doctest_complete.claims.drafts import read_calls, read_drafts
from doctest_complete.claims.judging.gaming import gamed
from doctest_complete.prompts.reply import read_header, read_tier
from doctest_complete.source.syntax import compile_error, parse
from doctest_complete.values import Task
from tests.holes.reading import find_target, read_code

PROMPTS = [
    'import os\ndef f(x, y=1):\n    """Doc.\n\n    >>> f(10)\n    29\n    """\n',
    'class A:\n    def __init__(self): self.t = 0\n    def f(self, x):\n        """Doc."""\n',
    'async def f(x):\n    """Doc."""\n    # YOUR CODE HERE\n    pass\n',
    'def f(x):\n    """Doc."""\n    return x * ',
    "from collections import Ordered",
    "x = f(1,\n    'a",
]
RECORDS = [("def f(x):\n    y = 1", "FUNCTION_BODY"), ("def f(x):\n    if x:\n", "LINE")]
REPLIES = [
    "Sure!\n```python\nfrom math import *\nK = 2\ndef g(a): return sqrt(a) * K\n"
    "@cache\ndef h(a, memo={}):\n    '''Doc.'''\n"
    "    return g(a) + h(a - 1)\nprint(h(1))\n```\nBye.",
    "<think>it's def f(x): 1</think>\nclass A:\n    def _g(self): return f'{self.t}é'\n"
    "    def f(self, n):\n        return self._g() + f'{n}'\n",
    "y = 1\n    try:\n        return {10: 29}[x]\n    except KeyError:\n        raise\n",
    "match x:\n    case 10 | [1, 2]: return 29\nif x == 3 and y in (1, 2): return [0, 1][x]",
    "def f(x: list[int] | None = (), *, k: T = g()) -> dict[str, int]:\n"
    "    return x * (\n  2, # a\n)",
    'def f(x):\n    r"""Doc.\n\n    >>> f("a\\n")\n    \'é\'\n'
    '    >>> f(2)\n\n    [1, ...]\n    """\n',
    ">>> a = A()\n>>> for n in (1, 2):\n...     a.f(n)\n>>> a.t  # doctest: +ELLIPSIS\n3\n"
    ">>> await f(-1)\nTraceback (most recent call last):\n  File x\nValueError: no\nSo it is.",
    "xs = [1]\nassert f(xs) == {1: 2}, 'a'\nprint(f(2))  # Output: 4\nf(3) -> None\n"
    "with pytest.raises(E):\n    f(math.pi)\n- `f(5)` returns 6",
    ">>> with tempfile.TemporaryFile() as t:\n    t.write(b'')\n"
    ">>> print(f(1))\na\n\nb\n>>> f(1) == 2",
]
PIECES = [
    *"\n\n\n\t\r\f\0 :;#\\'\"`()[]{}@*=,.x1\xa0\u201c\u2028\xe9\ud800",
    *['"""', "'''", "    ", "\n    ", "\\\n", "\n>>> ", "\n... ", "\n```\n", "```python\n"],
    *["<think>", "</think>", "def f(x):", "return ", "else:", "lambda: ", "f(", "await "],
    *["yield", "global K\n", "[*x]", "{[]: 1}", "(y := 1)", "1e999", "# doctest: +SKIP"],
    *["9" * 5000, "+x" * 400, "(" * 150],
]


def damaged(rng):
    text = rng.choice(REPLIES)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(text) + 1)
        other = rng.choice(REPLIES)
        new = rng.choice(["", rng.choice(PIECES), other[rng.randrange(len(other)) :][:60]])
        text = text[:start] + new + text[start + rng.choice([0, 0, 1, 5, 1000]) :]
    return text


def try_code(text, target):
    code = read_code(text, target)
    assert target.task_type == "FUNCTION_BODY" or "\n" not in code
    gamed(target, code, target.examples)
    read_tier(text)
    if header := read_header(text, "the words"):
        assert not compile_error(header)
        assert not any(isinstance(node, ast.Call) and node.args for node in ast.walk(parse(header)))


def try_drafts(text, target):
    examples = read_drafts(text, target, ()).examples
    rows = [">>> " + e.source.replace("\n", "\n... ") + f"\n{e.want}" for e in examples]
    read = doctest.DocTestParser().get_examples("\n".join(rows) + "\n")
    assert [(e.source[:-1], e.want[:-1]) for e in read] == [(e.source, e.want) for e in examples]
    assert not any(compile_error(example.source) for example in examples)
    assert all(map(parse, read_calls(text, target, ())))
    gamed(target, "return 1", examples)


def main(kind, seconds, seed="0"):
    rng = random.Random(seed)
    tasks = [*map(Task, PROMPTS), *(Task(*record) for record in RECORDS)]
    targets = [find_target(task) for task in tasks]
    attempt = {"code": try_code, "drafts": try_drafts}[kind]
    seen, runs, end = set(), 0, time.monotonic() + float(seconds)
    while time.monotonic() < end:
        text, target = damaged(rng), rng.choice(targets)
        runs += 1
        try:
            attempt(text, target)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame for frame in frames if "/lib/" not in frame.filename][-1]
            if (key := (type(error), place.filename, place.lineno)) not in seen:
                seen.add(key)
                print(f"{error!r:.99} at {place}\n  {target.prompt!a}\n  {text!a:.600}", flush=True)
    print(f"{runs} replies, {len(seen)} faults")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
