"""What a trial sees of the notebook, and that it changes none of it."""

import decimal

import pytest

from doctest_complete.runner import landlock, limits, open_runner
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program
from tests.runner.trying import candidate, examples, halts, notebook, outcome, outputs, run


def test_helpers_and_methods_call_the_candidate():
    names = notebook("""
        import functools
        def f(x): return "old"
        def logged(function):
            @functools.wraps(function)
            def wrapper(*arguments): return function(*arguments)
            return wrapper
        @logged
        def decorated(x): return f(x)
        @functools.lru_cache
        def cached(x): return decorated(x) if x < 2 else cached(x - 1)
        class Base:
            def go(self): return [f(n) for n in (1,)]
        class Box(Base):
            @functools.cached_property
            def value(self): return super().go()
        box = Box()
        table = {"key": lambda: f(1)}
    """)
    calls = ["decorated(1)", "cached(3)", "box.value[0]", "table['key']()"]
    assert outputs(run(candidate("return 'new'"), *calls, namespace=names)) == ["'new'"] * 4
    assert names["decorated"](1) == "old"


def test_notebook_classes_keep_their_identity_and_repr():
    names = notebook("""
        import dataclasses, enum, typing
        @dataclasses.dataclass(frozen=True)
        class Point:
            x: int
            tags: tuple = dataclasses.field(default_factory=tuple)
        class Colour(enum.Enum):
            RED = 1
        class Pair(typing.NamedTuple):
            a: int
        class Odd(Exception): pass
        origin = Point(0)
        def fail(): raise Odd("no")
    """)
    sources = ["origin == Point(0)", "dataclasses.replace(origin, x=1)", "Point", "Colour(1)"]
    assert outputs(run("", *sources, "Pair(1)", "fail()", namespace=names)) == [
        "True",
        "Point(x=1, tags=())",
        "<class '__main__.Point'>",
        "<Colour.RED: 1>",
        "Pair(a=1)",
        "Traceback (most recent call last):\nOdd: no",
    ]


def test_a_change_lasts_for_one_trial_and_aliases_stay_aliases():
    names = notebook("items = [1]; alias = items; later = {'k': items}")
    program = candidate("items.append(2)")
    with open_runner(Settings(), names) as runner:
        first = runner.run(program, examples("f()", "alias"), 5)
        second = runner.run(program, examples("later", "f()", "later"), 5)
    assert outputs(first) == ["", "[1, 2]"]
    assert outputs(second) == ["{'k': [1]}", "", "{'k': [1, 2]}"]
    assert names["items"] == [1]


@pytest.mark.parametrize(
    ("change", "look"),
    [
        ("import math; math.pi = 3", "import math; math.pi"),
        ("import math; setattr(math, 'e', 3)", "import math; math.e"),
        ("import re; re.__dict__['I'] = 3", "import re; re.I"),
        ("import decimal; decimal.getcontext().prec = 2", "import decimal; decimal.Decimal(1) / 3"),
        ("import os; os.chdir('..')", "import os; os.getcwd()"),
        ("chdir('..')", "getcwd()"),
        ("patch()", "import math; math.tau"),
        ("Box().mark()", "hasattr(Box, 'marked')"),
        ("global leaked; leaked = 1", "leaked"),
        ("return 7", "_"),
    ],
)
def test_every_trial_starts_from_the_same_state(change, look):
    names = notebook("""
        from os import chdir, getcwd
        def patch():
            import math
            math.tau = 3
        class Box:
            def mark(self): type(self).marked = True
    """)
    with open_runner(Settings(), names) as runner:
        before = runner.run(Program(""), examples(look), 5)
        assert runner.run(candidate(change), examples("f()"), 5).outcomes[0].fault is None
        assert outputs(runner.run(Program(""), examples(look), 5)) == outputs(before)


class Counted:
    copies = 0

    def __reduce__(self):
        Counted.copies += 1
        return int, ()


def test_only_what_is_referred_to_is_copied_and_only_once(monkeypatch):
    monkeypatch.setattr(Counted, "copies", 0)
    names = {name: Counted() for name in ("used", "unused", "real", "x", "f", "mine")}
    program = candidate("'Not unused.'\nreturn used.real + x")
    with open_runner(Settings(), names) as runner:
        runner.warm(program.source)
        for _ in range(2):
            assert outputs(runner.run(program, examples("mine = 1", "f(mine)"), 5)) == ["", "1"]
    assert Counted.copies == 1


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("sqlite3.connect(':memory:').cursor()", "sqlite3.Cursor"),
        ("open(os.devnull)", "a file"),
        ("[1, (n for n in [1])]", "generator"),
        ("Fragile()", "could not be rebuilt (ValueError"),
        ("Deadly()", "exited with code 9"),
        ("bytes(2_000_000)", "past 1 MB"),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_value_that_cannot_be_copied_blocks_only_what_needs_it(value, reason, monkeypatch):
    monkeypatch.setattr(limits, "COPY_BYTES", limits.MEGABYTE)
    names = notebook(f"""
        import os, sqlite3
        class Fragile:
            def __reduce__(self): return int, ("x",)
        class Deadly:
            def __reduce__(self): return os._exit, (9,)
        a = z = [1]
        live = {value}
        def helper(needs): return live if needs else a is z
    """)
    program = candidate("try: return helper(x)\nexcept Exception: return 'hidden'")
    trial = run(program, ("f(0)", "True"), "y = f(1)", "live", namespace=names)
    assert halts(trial) == [None, "blocked", "blocked"]
    assert trial.outcomes[0].passed
    ((name, why),) = trial.uncopied
    assert name == "live"
    assert reason in why


def test_a_cell_that_rebinds_a_name_reads_the_notebooks_first():
    names = notebook("rows = [2, 1]\nclass Box:\n    size = 4")
    source = "rows = sorted(rows)\nclass Box(Box): pass"
    assert outputs(run(source, "rows", "Box.size", namespace=names)) == ["[1, 2]", "4"]


def test_a_submodule_that_the_notebook_imported_is_there():
    names = notebook("import xml.dom.pulldom")
    assert outcome("", "xml.dom.pulldom.COMMENT", namespace=names).got == "'COMMENT'"


def test_todays_folder_path_environment_and_sibling_modules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend("")
    for day in ("1", "22"):
        (tmp_path / day).mkdir()
        monkeypatch.chdir(tmp_path / day)
        monkeypatch.setenv("DAY", day)
        (tmp_path / day / "day.txt").write_text(day)
        (tmp_path / day / "sibling.py").write_text(f"DAY = '{day}'")
        sources = ["open('day.txt').read()", "os.environ['DAY']", "sibling.DAY"]
        assert outputs(run("import os, sibling", *sources)) == [repr(day)] * 3
        assert sorted(path.name for path in (tmp_path / day).iterdir()) == ["day.txt", "sibling.py"]


def test_the_root_beats_a_library_of_the_same_name(tmp_path):
    assert outcome("import parso", "hasattr(parso, 'parse')").got == "True"
    (tmp_path / "parso.py").write_text("MINE = 1")
    assert outcome("import parso", "parso.MINE", root=str(tmp_path)).got == "1"


def test_the_models_key_is_kept_from_a_trial(monkeypatch):
    monkeypatch.setenv("DOCTEST_COMPLETE_API_KEY", "secret")
    assert outcome("import os", "os.getenv('DOCTEST_COMPLETE_API_KEY')").canonical == "None"


def test_pandas_and_numpy_print_as_in_the_notebook_and_are_not_changed():
    names = notebook("""
        import decimal, numpy as np, pandas as pd
        grid = np.arange(3) / 3
        sales = pd.DataFrame({"k": ["a", "b"], "v": [1 / 3, None]})
        limit = 0
    """)
    sources = ["grid", "sales", "decimal.Decimal(1) / 3", "sales.query('v > @limit')"]
    changes = ["grid[0] = 9", "sales.dropna(inplace=True)", "np.random.rand()"]
    with (
        names["pd"].option_context("display.float_format", "{:.1f}".format),
        names["np"].printoptions(precision=2),
        decimal.localcontext() as context,
    ):
        context.prec = 3
        expected = [repr(eval(source, names)) for source in sources]
        with open_runner(Settings(), names) as runner:
            first, second = (runner.run(Program(""), examples(*sources, *changes), 9) for _ in "12")
    assert outputs(first)[:4] == outputs(second)[:4] == expected
    assert all(each.fault is None for each in first.outcomes)
    assert outputs(first)[-1] == outputs(second)[-1] == repr(names["np"].random.rand())
    assert (names["grid"][0], len(names["sales"])) == (0, 2)
    assert outcome("", "grid", namespace=names).got == repr(names["grid"])


def test_polars_after_it_has_run_in_the_notebook(tmp_path):
    names = notebook("""
        import polars as pl
        sales = pl.DataFrame({"k": ["a", "b", "a"], "v": [1, 2, 3]})
        totals = sales.group_by("k").sum().sort("k")
    """)
    program = candidate("return x.group_by('k').sum().sort('k')")
    write = f"sales.write_csv({str(tmp_path / 'out.csv')!r})"
    with (
        names["pl"].Config(tbl_hide_dataframe_shape=True),
        open_runner(Settings(), names) as runner,
    ):
        for _ in range(3):
            got = runner.run(program, examples("f(sales)"), 20).outcomes[0]
            assert got.got == repr(names["totals"])
        if landlock.VERSION:
            assert halts(runner.run(program, examples(write), 20)) == ["blocked"]
            assert not list(tmp_path.iterdir())


def test_matplotlib_draws_without_a_screen(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    program = candidate(
        "import matplotlib.pyplot as plt\nplt.plot(x)\nplt.show(1)\nreturn plt.gca()"
    )
    assert outcome(program, ("len(f([1, 2]).lines)", "1"), seconds=30).passed
