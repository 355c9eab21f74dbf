"""What ``%doctests --strength`` proposes, and what it says where it has nothing to propose."""

import doctest
import linecache
import textwrap
from itertools import count

import pytest

from doctest_complete.judge.audit.audit import audit
from doctest_complete.judge.audit.report import as_text
from doctest_complete.values.settings import Settings

CELL_NUMBERS = count()


def run_cell(cell):
    """A notebook's names after the cell."""
    name, names = f"<cell {next(CELL_NUMBERS)}>", {"__name__": "__main__"}
    linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
    exec(compile(cell, name, "exec"), names)
    return names


def measured(cell):
    [report] = audit(run_cell(cell), [], Settings.resolve({"timeout": 30}), strength=True)
    assert report.strength, report
    return report


def pasted(cell, gaps):
    """The cell, with the proposals at the end of its first docstring."""
    start, docstring, rest = cell.split('"""', 2)
    indent = docstring.rpartition("\n")[2]
    added = "".join(textwrap.indent(gap.doctest, indent) + "\n" for gap in gaps)
    return f'{start}"""{docstring.removesuffix(indent)}{added}{indent}"""{rest}'


def passes_plain_doctest(cell, name):
    names = run_cell(cell)
    test = doctest.DocTestParser().get_doctest(names[name].__doc__, names, name, None, 0)
    return not doctest.DocTestRunner().run(test).failed


def function(examples, body, header="f(x)", above="", prefix=""):
    inside = textwrap.indent(f'{prefix}"""\n{examples}\n"""\n{body}\n', "    ")
    return f"{above}\ndef {header}:\n{inside}"


TICKETS = '''
class Ticket:
    """
    >>> Ticket(30).label()
    (1, 'adult')
    """
    sold = 0

    def __init__(self, age):
        Ticket.sold += 1
        self.age = age

    def label(self):
        return Ticket.sold, "adult" if self.age >= 18 else "child"
'''
LINES = 'return "a\\nb" if x > 5 else "c"'
CELLS = {
    "a global dict": function(
        ">>> f('a', 1)\n1",
        "STOCK[x] = STOCK.get(x, 0) + (n if n < 10 else 10)\nreturn STOCK[x]",
        "f(x, n)",
        "STOCK = {}",
    ),
    "a global counter": function(
        ">>> f(1)\n(1, False)", "global calls\ncalls += 1\nreturn calls, x > 5", above="calls = 0"
    ),
    "a class with a counter": TICKETS,
    "a line end": function(">>> f(1)\n'c'", LINES),
    "a line end in a raw docstring": function(">>> f(1)\n'c'", LINES, prefix="r"),
    "three quotes": function(">>> f(1)\n'c'", "return chr(34) * 3 if x > 5 else 'c'"),
    "a printed tab": function(">>> f(1)\nc", "print('a\\tb' if x > 5 else 'c')"),
    "a blank line": function(">>> f(1)\nc", "print('a\\n\\nb' if x > 5 else 'c')"),
    "a dropped call": function(">>> f([])\n[]", "return sorted(set(x))"),
    "a flag": function(">>> f(2)\n2", "if loud:\n    x = x * 3\nreturn x", "f(x, loud=False)"),
}


@pytest.mark.parametrize("cell", CELLS.values(), ids=CELLS)
def test_proposals_pass_where_they_are_pasted_and_catch_what_they_claim(cell):
    report = measured(cell)
    gaps = [gap for gap in report.gaps if gap.doctest]
    assert gaps and {gap.home for gap in gaps} == {report.name}
    for some in (gaps, *([gap] for gap in gaps)):
        assert passes_plain_doctest(pasted(cell, some), report.name)
    claimed = report.strength.caught + sum(len(gap.survivors) for gap in gaps)
    assert measured(pasted(cell, gaps)).strength.caught >= claimed


def test_a_dropped_call_counts_as_a_bug():
    [gap] = measured(CELLS["a dropped call"]).gaps
    assert gap.diffs == ["-return sorted(set(x))\n+return sorted(x)"]


@pytest.mark.parametrize(
    "cell",
    [
        TICKETS + "\n    def refund(self, price):\n        return price - 2\n",
        CELLS["a flag"],
        function(">>> f(2)\n2", "if DEBUG:\n    x = x * 3\nreturn x", above="DEBUG = False"),
    ],
    ids=["a method", "a flag", "a global flag"],
)
def test_a_line_that_no_example_runs_is_called_so(cell):
    text = as_text([measured(cell)])
    assert "No example reaches this line" in text and "equivalent" not in text


def test_where_the_argument_cannot_be_varied_no_input_was_found():
    table = "import pandas\nsales = pandas.DataFrame({'n': [1, 20]})"
    text = as_text([measured(function(">>> f(sales)\n1", "return len(x[x.n > 9])", above=table))])
    assert "No input was found" in text and "equivalent" not in text


def test_each_docstring_starts_from_the_same_state():
    docstring = '        """\n        >>> Ticket(3).label()\n        (1, \'child\')\n        """\n'
    cell = TICKETS.replace("(self):\n", f"(self):\n{docstring}")
    assert measured(cell).strength.caught > measured(TICKETS).strength.caught


def test_a_property_is_tried_on_many_inputs_and_catches_bugs():
    law = ">>> x = [1]  # for any x\n>>> len(f(x)) == len(x)\nTrue"
    names = run_cell(function(law, "return sorted(set(x))", "f(x: list[int])"))
    [report] = audit(names, [], Settings.resolve({"timeout": 30}), strength=False)
    assert [check.passed for check in report.checks] == [True, False]
    law = ">>> x = 0  # for any x\n>>> f(x) >= 0\nTrue"
    strength = measured(function(law, "return abs(x)", "f(x: int)")).strength
    assert (strength.caught, strength.planted) == (1, 1)


def test_no_credential_is_shown_or_proposed(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    body = "return os.environ['DB_PASSWORD'] if x > 5 else 'none'"
    for example in (">>> f(1)\n'none'", ">>> f(9)\n'none'"):
        names = run_cell(function(example, body, above="import os"))
        text = as_text(audit(names, [], Settings.resolve({"timeout": 30}), strength=True))
        assert "hunter2" not in text and ("redacted" in text) == ("f(9)" in example)


def test_a_method_that_no_example_calls_gets_a_proposal():
    cell = '''class Tally:
    """
    >>> t = Tally()
    >>> t.total
    0
    """

    total = 0

    def add(self, n):
        self.total += n

    def doubled(self):
        return 2 * (self.total + 1)
'''
    gaps = [gap for gap in measured(cell).gaps if gap.doctest]
    assert {gap.name for gap in gaps} == {"Tally.add", "Tally.doubled"}
    assert passes_plain_doctest(pasted(cell, gaps), "Tally")
