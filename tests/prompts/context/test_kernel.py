import math
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete.values import Variable
from tests.prompts.context.gathering import about, cell, context_of

SALES = pd.DataFrame({"region": pd.Categorical(["north"]), "unit_price": [1234.5]})
SALES_NOTE = "# sales: pandas DataFrame, columns 'region' category, 'unit_price' float64"


def test_nothing_is_said_when_nothing_is_needed():
    namespace = {"a": 1, "the": 2, "x": 3, "sales": SALES, "pd": pd, "RATE": 3}
    assert about("Count the vowels in a word.", namespace) == ""


@pytest.mark.parametrize(
    ("value", "shown", "hidden"),
    [
        (3, "RATE = 3", "RATE: int"),
        ({"eu": 0.2}, "RATE = {'eu': 0.2}", "# RATE: dict of 1 str to float"),
        ([7] * 10**5, "# RATE: list of 100000 int, such as 7", "# RATE: list of 100000 int"),
        ("z" * 10**6, "RATE: str", "RATE: str"),
        (np.float64(0.5), "RATE = 0.5", "RATE: float64"),
        (np.ones((2, 3)), *["# RATE: numpy ndarray, shape (2, 3), dtype float64"] * 2),
        (pd.Series([1]), *["# RATE: pandas Series, shape (1,), dtype int64"] * 2),
        (
            pl.DataFrame({"k": ["a"]}, schema={"k": pl.Enum(["a"])}),
            *["# RATE: polars DataFrame, columns 'k' Enum"] * 2,
        ),
        (pl.LazyFrame({"k": [1]}), "RATE: LazyFrame", "RATE: LazyFrame"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_are_shown_only_when_they_may_be(value, shown, hidden):
    assert about("Multiply by RATE.", {"RATE": value}) == shown
    assert about("Multiply by RATE.", {"RATE": value}, send_values=False) == hidden


def test_a_number_too_long_to_print_and_a_list_that_holds_itself():
    loop = []
    loop.append(loop)
    assert about("BIG, loop", {"BIG": 10**9000, "loop": loop}) == "BIG: int\n# loop: list of 1 list"


def test_what_the_prompt_defines_is_not_said_again():
    context = context_of('RATE = 4\ndef f(x):\n    """Use RATE."""\n', {"RATE": 3})
    assert context.preamble == "RATE = 4"


def test_a_helper_is_its_signature_and_summary():
    namespace = cell(
        "import functools\nfrom math import sqrt\n@functools.cache\n"
        "def clean(text: str | None, keep=3, *, password='hunter2') -> list[str]:\n"
        '    """Tidy "text".\n\n    More."""\n    return []'
    )
    assert about("Use clean and sqrt.", namespace) == (
        "from math import sqrt\n"
        "def clean(text: str | None, keep=3, *, password=...) -> list[str]: "
        '"""Tidy \'text\'."""'
    )
    assert "keep=..." in about("Use clean.", namespace, send_values=False)


def test_a_class_is_its_fields_and_methods():
    namespace = cell(
        "class Base:\n    def __init__(self):\n        self.items = []\n        self._own = 1\n"
        "class Cart(Base):\n    'A cart.'\n    owner: str\n"
        "    @property\n    def total(self): ...\n"
        "    @classmethod\n    def of(cls, *items): ...\ncart = Cart()"
    )
    assert about("Add it up.", namespace, header="def f(cart):") == (
        'cart: Cart\nclass Cart:\n    """A cart."""\n    # fields: items, owner: str, total\n'
        "    def __init__(self): ...\n    @classmethod\n    def of(cls, *items): ..."
    )


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        (
            "import dataclasses\n@dataclasses.dataclass\nclass Spot:\n    x: int\n    y: int",
            "y: int",
        ),
        ("import collections\nSpot = collections.namedtuple('Spot', 'x y')", "x, y"),
        ("import enum\nclass Spot(enum.Enum):\n    RED = 1\n    BLUE = 2", "RED, BLUE"),
    ],
)
def test_generated_classes(source, fields):
    assert fields in about("Make a Spot.", cell(source))


@pytest.mark.parametrize(
    ("prose", "shown"), [("Lend the book.", True), ("Sort books.", True), ("A booking.", False)]
)
def test_prose_names_a_class_as_it_would_any_noun(prose, shown):
    namespace = cell("class Book:\n    on_loan = False")
    assert ("on_loan" in about(prose, namespace)) == shown


def test_no_code_of_the_users_is_run():
    namespace = cell(
        "calls = []\n"
        "def trap(*args):\n    calls.append(args)\n    raise RuntimeError\n"
        "names = '__getattribute__ __repr__ __str__ __len__ __iter__ __eq__ __hash__ __bool__'\n"
        "traps = dict.fromkeys(names.split(), trap)\n"
        "Meta = type('Meta', (type,), traps)\n"
        "Lazy = Meta('Lazy', (), {**traps, 'shape': property(trap), '__dict__': property(trap)})\n"
        "lazy = Lazy()\nrows = [lazy]\nby_id = {1: lazy}\n"
        "sneaky = type('Sneaky', (list,), traps)()\n"
        "def helper(a: lazy = lazy, b: Lazy = Lazy): ...\n"
        "import pandas\n"
        "class Frame(pandas.DataFrame):\n    dtypes = property(trap)\nframe = Frame()"
    )
    preamble = about("Lazy lazy rows by_id sneaky helper frame", namespace, header="def f(lazy):")
    assert namespace["calls"] == []
    assert "lazy: Lazy" in preamble
    first = "a=..." if sys.version_info < (3, 14) else "a: lazy = ..."
    assert f"def helper({first}, b: Lazy = ...)" in preamble


@pytest.mark.parametrize(
    ("header", "prose"),
    [
        ("def f(sales):", "Sum it."),
        ("def f(table: pd.DataFrame):", "Sum it."),
        ("def f(df):", "Sum it."),
        ("def f(data):", "The mean unit price for each region."),
    ],
)
def test_a_table_that_suits_a_parameter(header, prose):
    namespace = {"pd": pd, "np": np, "sales": SALES, "grid": np.ones(2)}
    context = context_of(f'{header}\n    """{prose}"""\n', namespace)
    assert context.preamble == f"import pandas as pd\n{SALES_NOTE}"
    assert context.variables == (Variable("sales", "DataFrame"),)


def test_the_table_whose_columns_are_named_comes_first():
    namespace = {"sales": SALES, "people": pd.DataFrame({"age": [1]})}
    context = context_of('def f(df):\n    """Rows by region."""\n', namespace)
    assert [variable.name for variable in context.variables] == ["sales", "people"]
    assert context.preamble == SALES_NOTE


def test_a_wide_table_lists_the_columns_that_matter():
    wide = pd.DataFrame(0, index=[0], columns=[f"c{n}" for n in range(500)])
    preamble = about("Sum c499 of wide.", {"wide": wide})
    assert "columns 'c499' int64, 'c0'" in preamble
    assert preamble.endswith("and 476 more")


def test_a_line_sees_the_names_in_its_code_and_comment():
    assert context_of("# by region\nbest = sales.", {"sales": SALES}).preamble == SALES_NOTE


def test_names_and_modules():
    namespace = {"_": 1, "_i3": "", "In": [], "Out": {}, "_mine": 1, "m": math, "sales": SALES}
    context = context_of("import json, no_such_module\nK = 1\ndef f(x):\n    'Doc.'\n", namespace)
    assert context.names == {"_mine", "m", "sales", "json", "no_such_module", "K", "f"}
    assert context.modules == {"math", "pandas", "json"}


def test_a_notebooks_class_is_its_own_whatever_started_python(monkeypatch):
    monkeypatch.setattr("__main__.__file__", "/env/site-packages/launcher.py", raising=False)
    assert "# fields: x" in about("Make a Spot.", cell("class Spot:\n    x = 1"))


def test_column_labels_that_a_pivot_made_are_values():
    import pandas as pd

    pay = pd.DataFrame({"name": ["Ann"], "pay": [1]}).pivot(columns="name", values="pay")
    prompt = 'def f():\n    """The sum of `pay`."""\n'
    assert "Ann" not in context_of(prompt, {"pay": pay}, send_values=False).preamble
    assert "Ann" in context_of(prompt, {"pay": pay}, send_values=True).preamble


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are evaluated at once.")
def test_an_annotation_may_name_what_is_not_yet_defined():
    assert about("Use link.", cell("def link(a: Node): pass")) == "def link(a: Node): ..."


def test_a_literals_options_are_values():
    names = cell("from typing import Literal\ndef pay(how: Literal['cash', 'card']): ...")
    assert "Literal['cash', 'card']" in about("Call pay.", names, send_values=True)
    assert "cash" not in about("Call pay.", names, send_values=False)


@pytest.mark.parametrize("kind", ["Annotated[str, 'ann']", "\"Literal['ann']\"", "Literal['ann']"])
def test_the_values_in_an_annotation_are_private(kind):
    names = cell(f"from typing import *\ndef helper(who: {kind}, n: 'int | None'): pass")
    said = about("Use helper.", names, send_values=False)
    assert "n: int | None" in said and "ann" not in said
