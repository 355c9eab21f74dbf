"""Fuzz the reading of prompts: python tests/fuzz/fuzz_cell.py SECONDS [SEED]

Prompts are damaged cells and slices of the standard library. Each distinct fault is printed once.
"""

import faulthandler
import random
import sys
import sysconfig
import time
import traceback
from pathlib import Path

from doctest_complete.holes.comments import Skipped
from doctest_complete.holes.delivery import with_examples
from doctest_complete.holes.placement import completion_for, problem, program
from doctest_complete.holes.scope import unbound_names
from doctest_complete.holes.target import BLANKS
from doctest_complete.holes.template import read_prompt
from doctest_complete.source.syntax import Function, parse, path_to
from doctest_complete.values import Example, Task
from doctest_complete.values.attempts import Check
from doctest_complete.values.errors import InputError
from tests.holes.reading import deliver, filled, find_target

CELLS = [
    'def f(x):\n    """Doc.\n\n    >>> f(1)\n    2\n    >>> f(2) == 4\n    """\n    pass\n',
    "import os\n%time g(\nclass A:\n\t@property\n\tasync def f(self): ...  # why\nA().f\n",
    'def f(x): """Doc."""; pass\nprint(f(1))',
    "def outer(a):\n  '''\n  >>> outer(1)  # drafted\n  'a\\n'\n  '''\n  def f(b):\n    # it\n"
    "  return f(a)\n",
    'def f(w):\n    r"""\n    >>> for n in w:\n    ...     f(n)\n    1"""\n    try:\n        w * ',
    "x = {\n    'a': f(1,\n        b=",
    "def f(x): return x +",
    "    def f(x):\n        'one'\n        # YOUR CODE HERE\n        raise NotImplementedError()\n",
    'def f(x):\n    """\n    >>> f(1)\n    1\n    """\n    if x:\n        return 2\n    return x\n',
    "the mean of each column, it's quick",
]
PIECES = [
    *"\n\n\t\r\f\0 :;#\\'\"()[]{}@%!?=,.*x1\xa0\u200b\u201c\u201d\u2018\u2028\xe9\ud800",
    *['"""', "'''", "\r\n", "    ", "\n    ", "\\\n", ">>> ", "... ", "\\n", "\\x", "def g():"],
    *["pass", "else:", "try:", "class B:", "match x:", "case 1:", "# drafted", "lambda: ", "r"],
]
CODES = ["return 1", "x", "1)", "if x:\n    return '''a\n b'''\nreturn", "", "break", ")", "'"]
ADDED = [Example("f('\\n')", '\'"""\'', "drafted"), Example("f(0)", "0")]


def damaged(text, rng):
    for _ in range(rng.choice([0, 1, 1, 2, 3, 6])):
        at = rng.randint(0, len(text))
        cut = rng.choice([0, 0, 1, 4, 20])
        new = rng.choice([*PIECES, "", "", "", "", rng.choice(CELLS)])
        text = text[:at] + new + text[at + cut :]
    return text[: rng.randint(0, len(text))] if rng.random() < 0.2 else text


def exercise(task, flags):
    try:
        target = find_target(task, **flags)
    except InputError:
        return
    if target is None:
        return
    tree = parse(target.skeleton)
    assert tree, "the skeleton does not parse"
    if target.def_line:
        assert isinstance(path_to(tree, target.def_line)[-1], Function), "def_line is no function"
    checks = [Check(e.source, e.want, e.origin, True) for e in (*target.examples, *ADDED)]
    checks.append(Check("f(2)", "3", "drafted", False, "4\n\r5"))
    is_plain_cell = not task.record_type and not set("%!?") & set(task.prompt)
    # A cell with blanks parses only once they are filled too.
    if target.key == BLANKS or any(g.sure for g in read_prompt(task, is_line=False)[0].blanks):
        return
    for code in CODES:
        completion_for(target, code)
        unbound_names(filled(target, code), ())
        output = deliver(target, code, checks, partial=True, skipped=Skipped("a", "b", "c"))
        if problem(target, code) is None:
            assert parse(program(target, code).source), "the gate passed a broken program"
            assert not is_plain_cell or parse(output), "the delivered cell does not parse"
    if target.qualname and is_plain_cell:
        again = find_target(Task(with_examples(target, ADDED)), **flags)
        assert again.qualname == target.qualname, "adding examples changed the target"
        expected = [(e.source, e.want, e.origin) for e in (*target.examples, *ADDED)]
        assert [(e.source, e.want, e.origin) for e in again.examples] == expected, "examples differ"


def main(seconds, seed=0):
    rng = random.Random(seed)
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = [path.read_text("utf-8", "replace") for path in rng.sample(library, 40)]
    faults, runs, deadline = set(), 0, time.monotonic() + seconds
    while time.monotonic() < deadline:
        text = rng.choice(CELLS)
        if rng.random() < 0.2:
            source = rng.choice(sources)
            text = source[(start := rng.randrange(len(source))) : start + rng.randint(1, 1200)]
        task = Task(damaged(text, rng), rng.choice([None] * 4 + ["LINE", "FUNCTION_BODY"]))
        flags = rng.choice(
            [{}, {}, {}, {"task_flag": "line"}, {"task_flag": "body"}, {"repair": True}]
        )
        runs += 1
        if runs % 100 == 1:
            faulthandler.dump_traceback_later(120, exit=True)  # A hang is a fault too.
        try:
            exercise(task, flags)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (where := (frame.name, frame.lineno, str(error)[:20])) not in faults:
                faults.add(where)
                print(f"{where}: {error!r}\n  {task!a} {flags}", flush=True)
    print(f"{runs} prompts, {len(faults)} distinct faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
