"""Both runners, called from a real kernel on its own namespace."""

from tests.kernel import Kernel

NOTEBOOK = """
import asyncio, dataclasses
from tests.runner.trying import candidate, run

@dataclasses.dataclass
class Point:
    x: int

def f(x):
    return "old"

def helper(x):
    display(x)
    return Point(f(x))

def timed():
    %time 1
"""


def test_a_kernels_names_loop_and_exit(tmp_path, pytestconfig):
    sources = [
        "helper(2)",
        "_",
        "asyncio.run(asyncio.sleep(0, 5))",
        "input()",
        "helper(0)",
        "exit()",
    ]
    with Kernel(tmp_path, {"PYTHONPATH": str(pytestconfig.rootpath)}) as kernel:
        assert kernel.run(NOTEBOOK).ok
        assert kernel.run("'last value'").ok
        for isolation in ("process", "kernel"):
            options = f"namespace=globals(), isolation={isolation!r}"
            ran = kernel.run(f"trial = run(candidate('return 4 // x'), *{sources}, {options})")
            assert (ran.error, ran.stdout, ran.stderr) == ("", "", "")
            assert kernel.value("[(each.canonical, each.halt) for each in trial.outcomes]") == [
                ("Point(x=2)", None),
                ("Point(x=2)", None),
                ("5", None),
                ("raises EOFError", None),
                ("raises ZeroDivisionError", None),
                ("", "crash"),
            ]
            assert "return Point(f(x))" in kernel.value("trial.outcomes[4].fault.traceback")
            assert kernel.value("(_, f(1))") == ("last value", "old")
        assert kernel.run("trial = run('', 'timed()', namespace=globals())").ok
        assert kernel.value("(trial.outcomes[0].halt, trial.uncopied[0][0])") == (
            "blocked",
            "get_ipython",
        )
