"""The finished cell runs as shown, and its statements take effect once."""

import sys
from dataclasses import replace

import pytest
from IPython.core.interactiveshell import InteractiveShell

from doctest_complete.judge.result import Result
from doctest_complete.notebook.execution import define, define_only, execute
from tests.samples import TRIPLE, fenced

DEF = "def f(n):\n    return 2 * n\n"
RIGHT = fenced("return 3 * n")
COUNTING = f"%%complete\nlog.append('before')\nK = 5\n\n{TRIPLE}\nlog.append(triple(K))\n"


@pytest.fixture
def ipython(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield InteractiveShell(user_ns={"log": []}, ipython_dir=str(tmp_path))


@pytest.mark.parametrize(
    "lines",
    [
        "import asyncio\nx = await asyncio.sleep(0, 3)",
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 3))\nx = await task",
        "async def g():\n    yield 3\nasync for x in g():\n    pass",
        "%time x = 3",
        "x = %time 3",
    ],
)
def test_it_runs_as_a_cell_would(lines, ipython):
    assert execute(ipython, f"{lines}\n{DEF}") == ""
    assert ipython.user_ns["f"](ipython.user_ns["x"]) == 6


def test_what_is_held_back_is_left_for_the_result_cell_with_what_needs_it(ipython):
    text = f"a = log.append('a') or 1\nb = a + 1\nlog.append('c')\n{DEF}"
    define(
        ipython, Result("SUCCESS", "", full_output=text, held_back=("a = log.append('a') or 1",))
    )
    assert ipython.user_ns["log"] == ["c"] and "b" not in ipython.user_ns


@pytest.mark.parametrize(
    ("above", "is_defined"),
    [
        ("K = 2", True),
        ("import math\nROOT = math.sqrt(4)\nK = int(ROOT)", True),
        ("log.append(0)\nK = len('ab')", True),
        ("K = log.pop()", False),
        ("import random\nK = random.choice([2])", False),
        ("K = int(input())", False),
    ],
)
def test_defining_runs_only_what_can_run_twice(above, is_defined, ipython):
    text = f"{above}\ndef f(n):\n    return K * n\nlog.append(f(1))"
    assert define_only(ipython, Result("SUCCESS", "", full_output=text)) == is_defined
    assert ipython.user_ns["log"] == []
    assert ipython.user_ns["f"](3) == 6 if is_defined else "f" not in ipython.user_ns


@pytest.mark.parametrize(
    ("earlier", "is_defined"),
    [
        ("def on(f):\n    log.append(f)\n    return f", False),
        ("class App:\n    def __call__(self, f): log.append(f)\non = App()", False),
        ("def on(f):\n    return f", True),
        ("from functools import cache as on", True),
    ],
)
def test_defining_registers_nothing_that_the_result_cell_will(earlier, is_defined, ipython):
    ipython.run_cell(earlier)
    assert define_only(ipython, Result("SUCCESS", "", full_output=f"@on\n{DEF}")) == is_defined
    assert ipython.user_ns["log"] == []


def test_a_cell_that_raises_is_no_success_and_leaves_the_old_function(ipython):
    ipython.user_ns["f"] = abs
    result = Result(
        "SUCCESS", "", evidence="user", name="f", full_output=f"{DEF}def g(): ...\n1 / 0"
    )
    after = define(ipython, result)
    assert (after.status, after.evidence) == ("PARTIAL", "none")
    assert "ZeroDivisionError" in after.verdict and "PARTIAL" in after.full_output.split("\n")[0]
    assert ipython.user_ns["f"] is abs and "g" not in ipython.user_ns
    assert define(ipython, replace(result, full_output=DEF)).status == "SUCCESS"


@pytest.mark.parametrize("code", [None, "3 * n", "n * 3"])
def test_a_headless_run_has_each_effect_once_and_the_prompts_names(code, kernel, complete):
    kernel.run("log = []")
    run = complete(COUNTING.partition("\n")[2], RIGHT)
    if code:
        assert kernel.run(run.next_input.replace("3 * n", code)).ok
    assert kernel.value("log, K") == (["before", 15], 5)


def test_a_person_who_steps_through_runs_the_statements_with_the_result_cell(open_page, server):
    server.script = RIGHT
    page = open_page("log = []", COUNTING)
    page.run(0)
    page.run(1)
    assert page.value("log, triple(1)") == ([], 3) and "other statements" in page.verdict(1)
    page.evaluate("log = ['new']")
    page.run(2)
    assert page.value("log") == ["new", "before", 15]


def test_run_all_and_stepping_have_each_effect_once(open_page, server):
    server.script = RIGHT
    page = open_page("log = []", COUNTING, "seen = list(log)")
    for _ in range(2):
        page.run_all()
        assert page.value("log, seen") == (["before", 15],) * 2
    for index in range(3):
        page.run(index)
    assert page.value("log") == ["before", 15]
    page.cells[1]["source"] = COUNTING.replace("Three times", "Thrice")
    server.script = fenced("return n * 3")
    page.run_all()
    assert page.value("log") == ["before", 15] and "n * 3" in page.sources[2]


def test_a_click_repeats_no_effect(open_page, server):
    server.script = RIGHT
    page = open_page("log = []", COUNTING, "pass")
    page.run_all()
    server.script = fenced("return n + n + n")
    page.click(1, "correct", "use only additions")
    page.run(2)
    assert page.value("log") == ["before", 15] and "n + n + n" in page.sources[2]


def test_a_blocked_statement_is_left_for_the_user(kernel, complete):
    kernel.run("import os, pathlib; pathlib.Path('thesis').touch()")
    run = complete(f"{TRIPLE}\nos.remove('thesis')\n", RIGHT)
    assert kernel.value("os.path.exists('thesis'), triple(1)") == (True, 3)
    assert "not run for you" in run.text
    kernel.run(run.next_input)
    assert not kernel.value("os.path.exists('thesis')")
