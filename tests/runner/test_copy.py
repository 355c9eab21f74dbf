"""The copy behaves as the notebook does, or the trial says that it may not."""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from doctest_complete.runner import landlock, limits, open_runner
from doctest_complete.values.settings import Settings
from doctest_complete.values.trials import Program, Span
from tests.runner.trying import candidate, examples, halts, notebook, outcome, outputs, run


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes one of the user's own modules."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()

    yield write
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


def assert_as_in_the_notebook(names, *sources):
    trial = run("", *sources, namespace=names, seconds=60)
    expected = []
    for source in sources:
        try:
            expected.append(repr(eval(source, names)))
        except Exception as error:
            expected.append(type(error).__name__)
    assert [
        each.fault.error_type if each.fault else each.got for each in trial.outcomes
    ] == expected


def test_closures_still_share_their_variables():
    names = notebook("""
        def counter():
            count = 0
            def add():
                nonlocal count
                count += 1
                return read()
            def read():
                return count
            return add, read
        add, read = counter()
        other = counter()
        """)
    assert_as_in_the_notebook(names, "add(), add()", "read()", "other[1]()")


def test_enums_and_slots():
    names = notebook("""
        import dataclasses, enum
        class Planet(enum.Enum):
            EARTH = (5.0, 2.0)
            HOME = (5.0, 2.0)
            def __init__(self, mass, radius): self.mass, self.radius = mass, radius
        class Coin(int, enum.Enum):
            def __new__(cls, cents, label):
                coin = int.__new__(cls, cents)
                coin._value_, coin.label = cents, label
                return coin
            DIME = 10, "dime"
        class Mode(enum.Flag):
            R, W, RW = 1, 2, 3
        both = Mode.R | Mode.W
        @dataclasses.dataclass(slots=True)
        class Point:
            x: int
        class Hidden:
            __slots__ = ("__y",)
            def __init__(self): self.__y = 2
            def y(self): return self.__y
        point, hidden = Point(1), Hidden()
    """)
    assert_as_in_the_notebook(
        names,
        "Planet.EARTH.mass, Planet.HOME, list(Planet), Coin(10).label, both is Mode.RW",
        "point, hidden.y(), hasattr(point, '__dict__')",
        "setattr(point, 'seen', True)",
    )


def test_sentinels_and_the_state_of_the_users_modules(module):
    module("flags", "LEVEL = 1\nclass Limits:\n    most = 1")
    module(
        "lookup",
        "import flags, functools, threading\n"
        "MISSING, SEEN, LOCK = object(), [], threading.Lock()\n"
        "class Options: loud = False\n"
        "options = Options()\n"
        "def get(d, k, default=MISSING):\n"
        "    with LOCK: return d.get(k, default)\n"
        "def state(): return flags.LEVEL, flags.Limits.most, SEEN, options.loud\n"
        "@functools.singledispatch\n"
        "def show(x): return 'any'\n",
    )
    names = notebook("""
        import dataclasses, flags, lookup
        from dataclasses import MISSING as ABSENT
        from lookup import MISSING, SEEN, get, options, state
        flags.LEVEL, flags.Limits.most, options.loud = 2, 3, True
        SEEN.append(1)
        lookup.show.register(int, lambda x: 'int')
    """)
    assert_as_in_the_notebook(
        names,
        "get({}, 1) is MISSING, ABSENT is dataclasses.MISSING",
        "state(), SEEN is lookup.SEEN, options is lookup.options",
        "lookup.show(1), lookup.show('')",
    )


def test_views_exceptions_and_subclasses():
    names = notebook("""
        import numpy as np
        grid = np.zeros(6).reshape(2, 3)
        column = grid[::-1, 1]
        class Refusal(Exception):
            def __init__(self, who): super().__init__(f"not {who}")
        class Final(Refusal): pass
        refusal = Refusal("you")
    """)
    sources = ["column.fill(1), grid.tolist()", "refusal", "Refusal.__subclasses__()"]
    assert_as_in_the_notebook(names, *sources)


def test_singledispatch():
    names = notebook("""
        from functools import singledispatch, singledispatchmethod
        @singledispatch
        def size(x): return 1
        @size.register
        def _(x: list): return sum(map(size, x))
        class Box:
            @singledispatchmethod
            def put(self, x): return "any"
            @put.register
            def _(self, x: int): return "int"
    """)
    assert_as_in_the_notebook(names, "size([1, [2, 3]])", "Box().put(1), Box().put('')")
    program = "@size.register\ndef _(x: str): return len(x)"
    assert outcome(program, "size(['abc', 1])", namespace=names).got == "4"


def test_the_users_own_open_exit_and_underscore():
    names = notebook("_oh = {1: 7}; open, exit = 10, 12; _ = str.upper")
    trial = run(Program(""), "open, exit, _('a')", "_", namespace=names)
    assert outputs(trial) == ["(10, 12, 'A')", repr(str.upper)]
    assert outputs(run("", "1 + 1", "_", namespace=names)) == ["2", "2"]


@pytest.mark.parametrize("isolation", ["process", "kernel"])
def test_future_flags_of_earlier_cells(isolation):
    names = notebook("from __future__ import annotations")
    program = "def f(x: Unknown): return 1"
    assert outcome(program, "f(0)", namespace=names, isolation=isolation).got == "1"


def test_names_in_strings():
    names = notebook("""
        import duckdb, pandas as pd
        sales, costs = pd.DataFrame({"v": [1, 4]}), pd.DataFrame({"v": [2]})
        QUERY, rate, total = "select sum(v) from costs", 3, 9
    """)
    sources = ["duckdb.sql('select sum(v) from sales').fetchall()", "duckdb.sql(QUERY).fetchall()"]
    assert outputs(run("", *sources, namespace=names, seconds=60)) == ["[(5,)]", "[(2,)]"]
    assert outcome("", "eval('rate * 2')", namespace=names).got == "6"
    assert outcome("", "'{total}'.format(**vars())", namespace=names).got == "'9'"


def test_accessors_and_other_additions_to_a_library():
    names = notebook("""
        import pandas as pd
        @pd.api.extensions.register_series_accessor("shop")
        class Shop:
            def __init__(self, column): self.column = column
            def total(self): return int(self.column.sum()) * RATE
        pd.DataFrame.width = property(lambda self: self.shape[1])
        RATE, sales = 2, pd.DataFrame({"v": [1, 4]})
    """)
    try:
        assert_as_in_the_notebook(names, "sales.v.shop.total(), sales.width", "sales.v.shop.totl")
    finally:
        del names["pd"].Series.shop, names["pd"].DataFrame.width
        names["pd"].Series._accessors.discard("shop")


def test_options_and_warning_filters():
    names = notebook("import warnings, numpy as np, pandas as pd, sklearn")
    with (
        names["sklearn"].config_context(transform_output="pandas"),
        names["np"].errstate(divide="raise"),
        names["pd"].option_context("compute.use_bottleneck", False),
        names["warnings"].catch_warnings(),
    ):
        names["warnings"].simplefilter("error", UserWarning)
        sources = [
            "np.ones(1) / 0",
            "pd.get_option('compute.use_bottleneck')",
            "warnings.warn('x')",
        ]
        assert_as_in_the_notebook(names, "sklearn.get_config()['transform_output']", *sources)
    assert_as_in_the_notebook(names, "sklearn.get_config()['transform_output']")


def test_a_setting_of_any_library_is_made_again():
    names = notebook("import calendar")
    names["_ih"] = ["", "import calendar\ncalendar.setfirstweekday(calendar.SUNDAY)"]
    assert outcome("", "int(calendar.firstweekday())", namespace=names).got == "6"


def test_the_seed_of_polars_is_set_again():
    names = notebook("import polars as pl\npl.set_random_seed(1)")
    names["_ih"], draw = ["", "pl.set_random_seed(1)"], "pl.Series(range(9999)).sample(1)[0]"
    assert outcome("", draw, namespace=names).got == str(eval(draw, names))


def test_numba():
    pytest.importorskip("numba")
    names = notebook("""
        import numba, numpy as np
        @numba.njit
        def root(x): return np.sqrt(x)
        root(1.0)
    """)
    program = Program("@numba.njit\ndef f(x):\n    return root(x) + 1\n", focus=(Span("f", 3, 3),))
    got = outcome(program, ("f(4.0)", "3.0"), namespace=names, seconds=120)
    assert (got.passed, got.reached) == (True, ("f",))


def test_doubt_needs_evidence(module, monkeypatch):
    module("rates", "def rate(): return 1\ndef other(): return 1")
    module("store", "db = None\ndef count(): return db.total_changes")
    names = notebook("""
        import fractions, rates, sqlite3, store, string
        store.db = sqlite3.connect(":memory:")
        store.db.execute("create temp table only_here (n)")
        class Client:
            def __getstate__(self): return {}
        client = Client()
        client.link = 1
    """)
    names["_ih"] = ["codecs.register_error('lenient', handler)"]
    monkeypatch.setattr(names["fractions"].Fraction, "plot", len, raising=False)
    monkeypatch.setattr("builtins.RATE", 1, raising=False)
    module("rates", "def rate(): return 2\n\n\ndef other(): return 1")
    doubted = {
        "rates.rate()": "changed on disk",
        "store.count()": "`store.db` cannot be copied",
        "RATE": "The kernel has `RATE`",
        "client.link": "The kernel has `Client.link`",
        "fractions.Fraction(1).plot": "The kernel has `Fraction.plot`",
        "'é'.encode('ascii', 'lenient')": "registered `lenient`",
    }
    for source, words in doubted.items():
        assert words in outcome("", (source, "1"), namespace=names).doubt
    for source in ["rates.other() + 1", "client.lnk", "string.nothing", "{}['client']", "store.x"]:
        got = outcome("", (source, "1"), namespace=names)
        assert (got.passed, got.halt, got.doubt) == (False, None, "")
    names["store"].db.close()


def test_later_cells_do_not_disturb_a_frozen_copy(tmp_path, monkeypatch):
    names = notebook("""
        import json, numpy as np, pandas as pd
        from math import sqrt
        grid, sales = np.arange(3), pd.DataFrame({"v": [1, 4]})
        rows, unnamed, rate = [1], [2], 3
        def helper(): return rows
    """)
    sources = ["grid.tolist()", "sales.v.tolist()", "helper()", "json.dumps(sqrt(rate + 1))"]
    later = examples(*sources, "grid[0] = 5", "unnamed", "typo")
    with open_runner(Settings(), names) as runner:
        runner.run(Program(""), examples("grid"), 30)
        runner.freeze("sales and helper")
        runner.close()
        exec("grid[:] = 9; sales.iloc[0, 0] = 9; rows.append(9)", names)
        names.clear()
        monkeypatch.chdir(tmp_path)
        for _ in range(2):
            with ThreadPoolExecutor(1) as thread:
                trial = thread.submit(runner.run, Program(""), later, 30).result()
            runner.close()
            assert outputs(trial)[:5] == ["[0, 1, 2]", "[1, 4]", "[1]", "'2.0'", ""]
            assert halts(trial)[5:] == ["blocked", None]


def test_freezing_leaves_what_is_large_or_broken_and_was_not_needed(monkeypatch):
    monkeypatch.setattr(limits, "SPARE_BYTES", limits.MEGABYTE)
    names = notebook("""
        class Fragile:
            def __reduce__(self): return int, ("x",)
        used, large, small = bytearray(2_000_000), bytearray(2_000_000), [1]
        stream, unsound = (n for n in small), Fragile()
    """)
    with open_runner(Settings(), names) as runner:
        runner.run(Program(""), examples("len(used)"), 5)
        runner.freeze("used large small stream unsound")
        sources = ["len(used)", "small", "large", "stream", "unsound"]
        trial = runner.run(Program(""), examples(*sources), 5)
    assert outputs(trial)[:2] == ["2000000", "[1]"]
    assert halts(trial)[2:] == ["blocked"] * 3


@pytest.mark.parametrize("isolation", ["process", "kernel"])
def test_a_sealed_trial_has_libraries_and_nothing_of_the_users(
    isolation, module, tmp_path, monkeypatch
):
    module("staff", "NAME = 'Ann'")
    file = tmp_path / "staff.py"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NAME", "Ann")
    names = notebook("import os, staff, polars as pl\nfrom math import sqrt\nname = 'Ann'")
    program = replace(candidate("import colorsys; return sqrt(x)"), sealed=True)
    private = ["name", "staff.NAME", "import staff", "os.environ['NAME']", "open('staff.py')"]
    private += [f"open({str(file)!r})", f"os.listdir({str(tmp_path)!r})"]
    private += [f"pl.read_csv({str(file)!r})"]
    options = {"namespace": names, "isolation": isolation, "seconds": 30}
    assert not any(each.is_answer for each in run(program, *private, **options).outcomes)
    assert outputs(run(program, "f(4)", "pl.Series([1, 2]).sum()", **options)) == ["2.0", "3"]
    monkeypatch.setattr(landlock, "VERSION", 0)
    assert halts(run(program, private[-1], **options)) == ["blocked"]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="It has no type parameters.")
def test_type_parameters_and_aliases():
    names = notebook("""
        type Json = int | list[Json]
        type Pair[T] = tuple[T, T]
        def first[T](pair: Pair[T], rest: Json = 0) -> T: return pair[0]
    """)
    assert_as_in_the_notebook(names, "first((1, 2))", "Json.__value__", "Pair[int]")


def test_loggers_have_their_levels():
    names = notebook("import logging\nlog = logging.getLogger('shop')\nlog.setLevel('INFO')")
    assert_as_in_the_notebook(names, "log.level", "logging.getLogger('shop.till').isEnabledFor(20)")


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are evaluated at once.")
def test_an_annotation_may_name_what_is_not_yet_defined():
    names = notebook("def link(a: Node): return a\nclass Tree:\n    left: Node\n    size = 2")
    assert outcome("", "link(Tree.size)", namespace=names).got == "2"


def test_a_table_that_the_kernel_built_with_hash_is_doubted():
    cells = ["keys = ['ann']", "table = {hash(key): key for key in keys}"]
    names = notebook("\n".join(cells)) | {"_ih": cells}
    assert "`table` was built" in outcome("", ("table[hash('bob')]", "1"), namespace=names).doubt
    assert not outcome("", ("hash(keys[0]) * 0", "1"), namespace=names).doubt


def test_numpys_nan_is_still_that_very_object_and_no_other_is():
    names = notebook("""
        import numpy as np, pandas as pd
        rows = [np.nan, float("nan")]
        t = pd.Series(["x", np.nan], dtype=object)
        """)
    assert_as_in_the_notebook(names, "[x is np.nan for x in rows]", "t[1] is np.nan")
