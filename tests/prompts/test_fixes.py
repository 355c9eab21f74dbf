from dataclasses import replace
from textwrap import indent

import numpy as np
import pytest

from doctest_complete.claims.contract import Contract
from doctest_complete.claims.judging.judge import judge
from doctest_complete.engine.fixes import converted, with_imports
from doctest_complete.engine.fixes.conversions import convert_returns
from doctest_complete.judge.findings import Findings
from doctest_complete.judge.refusal import foreign_imports
from doctest_complete.values import Context, Example
from doctest_complete.values.trials import Outcome
from tests.claims.prompts import target_of
from tests.holes.reading import filled

TARGET = target_of("def reshape(xs):")
NO_CONTEXT = Context()


def fixes(target, code, checks, context):
    candidate = filled(target, code)
    checks = [replace(check, holes=(target.key,)) for check in checks]
    if imported := with_imports(candidate, Findings(Contract(), ()), context):
        return (imported.code,)
    found = converted(candidate, checks, (), lambda probes: False)
    return tuple(dict.fromkeys(each.code for each in found))


def result_of(code):
    names = {"np": np}
    exec("def reshape(xs):\n" + indent(code, " "), names)
    return names["reshape"]([2, 1])


def fixed_for(code, want):
    value = result_of(code)
    check = judge(
        Example("reshape([2, 1])", want), Outcome(False, repr(value), type(value).__name__)
    )
    return fixes(TARGET, code, [check], Context(names=frozenset({"np"})))


@pytest.mark.parametrize(
    ("expression", "imports"),
    [
        ("math.sqrt(4)", "import math"),
        ("Counter(xs), sqrt(4)", "from collections import Counter\nfrom math import sqrt"),
        ("reduce(operator.add, xs)", "import operator\nfrom functools import reduce"),
        ("heappush(xs, 1)", "from heapq import heappush"),
        ("combinations(xs, 2)", "from itertools import combinations"),
        ("datetime(2020, 1, 1)", "from datetime import datetime"),
        ("datetime.date(2020, 1, 1)", "import datetime"),
        ("random()", "from random import random"),
        ("random.choice(xs)", "import random"),
        ("os.path.basename('a')", "import os"),
        ("urllib.parse.quote('a')", "import urllib.parse"),
        ("list(map(sqrt, xs)), pi", "from math import pi\nfrom math import sqrt"),
    ],
)
def test_a_forgotten_import_is_added_before_any_run(expression, imports):
    (fixed,) = fixes(TARGET, f"return {expression}", (), NO_CONTEXT)
    assert fixed == f"{imports}\n\nreturn {expression}"
    result_of(fixed)


@pytest.mark.parametrize(
    "code",
    [
        "return np.mean(xs)",
        "return totl",
        "return len(string)",
        "return string.lower()",
        "return count + product",
        "return antigravity.fly()",
        "math = xs\nreturn math.pop()",
        "return (",
    ],
)
def test_other_names_are_left_alone(code):
    assert fixes(TARGET, code, (), NO_CONTEXT) == ()


def test_a_third_party_import_needs_the_prompt_or_the_notebook():
    code = "return np.mean(xs)"
    added = (f"import numpy as np\n\n{code}",)
    assert fixes(TARGET, code, (), Context(modules=frozenset({"numpy"}))) == added
    assert fixes(target_of("import numpy\ndef reshape(xs):"), code, (), NO_CONTEXT) == added


def test_foreign_imports():
    target = target_of("import pandas\ndef reshape(xs):")
    code = "import os, pandas.io, numpy as np\nfrom scipy.stats import mode\nfrom . import own"
    assert foreign_imports(filled(target, code), ["numpy"]) == ("scipy",)


@pytest.mark.parametrize(
    ("code", "want"),
    [
        ("return xs", "(2, 1)"),
        ("return xs[0], xs[1]", "[2, 1]"),
        ("return (xs[0]), (xs[1])", "[2, 1]"),
        ("return set(xs)", "[1, 2]"),
        ("return xs", "{1, 2}"),
        ("return map(str, xs)", "['2', '1']"),
        ("return (x for x in xs)", "[2, 1]"),
        ("return dict.fromkeys(xs).keys()", "[2, 1]"),
        ("return np.array(xs) + 1", "[3, 2]"),
        ("return np.sum(xs)", "3"),
        ("return np.mean(xs)", "1.5"),
        ("return np.any(xs)", "True"),
        ("return list(np.array(xs))", "[2, 1]"),
        ("return [[x] for x in xs]", "[(2,), (1,)]"),
        ("return 4 / 2", "2"),
        ("return 2", "2.0"),
        ("return 21", "'21'"),
        ("return len(xs)", "True"),
        ("import collections\nreturn collections.Counter(xs)", "{2: 1, 1: 1}"),
    ],
)
def test_the_value_is_converted_to_the_expected_type(code, want):
    assert repr(result_of(fixed_for(code, want)[0])) == want


@pytest.mark.parametrize(("code", "want"), [("return 2.5", "2"), ("return 'ab'", "['a', 'b']")])
def test_no_conversion_changes_the_meaning(code, want):
    assert fixed_for(code, want) == ()


def test_conversion_keeps_comments_layout_and_nested_functions():
    code = (
        "def key(x):\n    return x  # inner\n"
        "if 'é' in xs: return None\n"
        "if 'é' not in xs: return xs\n"
        "return [\n    1,  # one\n]"
    )
    assert convert_returns(code, "tuple({})") == (
        "def key(x):\n    return x  # inner\n"
        "if 'é' in xs: return None\n"
        "if 'é' not in xs: return tuple(xs)\n"
        "return tuple([\n    1,  # one\n])"
    )
