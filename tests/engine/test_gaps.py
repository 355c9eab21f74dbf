import ast
import re

import pandas as pd
import pytest

from doctest_complete.holes.template import has_holes, read_template
from doctest_complete.tables.deciding import wish_in
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings

PROMPT = '''def twice(n):
    """Double n.

    >>> twice(4)
    8
    """
    out = 0
    for _ in range(n):
        # TODO: add two
    return out
'''
SOLVED = PROMPT.replace("two\n", "two\n        out += 2\n")


@pytest.mark.parametrize("reply", ["out += 2", SOLVED])
def test_a_reply_may_be_the_gap_or_the_whole_function(run, reply):
    result = run(PROMPT, f"```python\n{reply}\n```")
    assert (result.status, result.full_output) == ("SUCCESS", SOLVED)
    assert result.completion == "        out += 2"


@pytest.mark.parametrize("rest", ["", "\n    return out"])
def test_a_model_that_continues_goes_on_from_the_gap(run, monkeypatch, rest):
    monkeypatch.setattr("tests.scripted.ScriptedModel.continues", True)
    result = run(PROMPT, lambda request: f"{request.prefill}\n        out += 2{rest}")
    first = run.model.requests[0]
    assert first.prefill.endswith("# TODO: add two") and "return out" in first.user
    assert (result.status, result.full_output) == ("SUCCESS", SOLVED)


PLACEHOLDERS = (
    r"None|0|_+|__fill__|\.\.\.|\?+|pass|break|'''TODO'''|YOUR CODE HERE|'your code here'"
)
#: Exercises as courses spell them, with each gap as ``|answer|`` or ``|answer|placeholder|``.
SPELLINGS = {
    "no values": "width =| 2|\nheight =| 3|",
    "no value, under a comment": "lr =| 0.1|  # Try a small one.",
    "no values in a function": "def plus_one(a):\n    b =| a|  # TODO\n    b +=| 1|\n    return b",
    "a TODO in quotes": "n = round(2.5, |1|'''TODO'''|)",
    "None under comments": "# TODO: count\nn = |2|None|\nm = |n + 1|None|\nprint(n, m)",
    "None for good": "def mean(xs):\n    # The mean.\n    m = |sum(xs) / 2|None|\n    return m",
    "question marks": "q, rest = divmod(|7|?|, |2|?|)",
    "no value for a keyword": "def ranked(xs):\n    return sorted(xs, key=|abs|, reverse=True)",
    "a pass after given lines": "def squares(n):\n    out = []\n    |return out|pass|\n\n"
    "first = squares(2)\nprint(first)",
    "a loop that only breaks": "def halve(x):\n    while True:\n        # TODO: Implement!\n"
    "        |return x / 2|break|",
    "an __init__ beside a stub": "class Box:\n    def __init__(self, w):\n"
    "        super().__init__()\n        # Keep the width.|\n        self.w = w|\n\n"
    "    def area(self):\n        |return 1|pass|",
    "fields under a TODO, beside a stub": "class Net:\n    def __init__(self, n, m):\n"
    "        # TODO: set up\n        self.w = |[0] * m|None|\n        self.b = |m + 1|None|\n"
    "        self.n = n\n\n    def size(self):\n        |return 1|pass|",
    "a namesake of a parameter": "class A:\n    def same(self, x):\n        |return x|pass|\n\n"
    "print(A, x)",
    "a dummy under a mark": "def total(xs):\n    # FILL THIS IN\n    return |sum(xs)|0|",
    "dummies to replace": "def width(xs):\n    # TODO: find the ends. Replace this code.\n"
    "    lo = |min(xs)|0|\n    hi = |max(xs)|0|\n    return hi - lo",
    "only blanks": "# The share.\n|3|____| / |4|____|",
    "a keyword": "for n in [1, 5]:\n    |if n > 2|____|:\n        print(n)",
    "an import": "|from|____| os import |sep|____|\nx = sep",
    "a whole import": "from |os.path|...| import |*|...|\nx = sep",
    "a parameter": "def double(|n|____|):\n    return |2 * n|____|",
    "arguments": "def first_two():\n    a = range(|2|)  # TODO\n    return a",
    "only comments": "class A:\n"
    + "".join(f"    def {name}(self):\n        # One.|\n        return 1|\n\n" for name in "fgh"),
    "a comment with nothing below": "xs = []\n\n# Add one.|\nxs.append(1)|\n\nprint(xs)",
    "comments at a block's end": "for n in [1]:\n    m = n\n    # Add.|\n    m += 1|\n\n"
    "    # Show.|\n    print(m)|",
    "a comment in a function": "def kept(xs):\n    out = []\n    # Filter.|\n    out += xs|\n\n"
    "    return out\n\nkept([1])  # [1]",
    "a comment above a return": "def half(n):\n    # Halve.|\n    m = n / 2|\n    return m",
    "a return that stops": "def half(n):\n    return| n / 2|  # complete",
    "a comment of dots": "xs = [1]\n# ...|\nn = len(xs)|",
    "a block of a comment": "for n in [1]:\n    # Show it.|\n    print(n)|\nprint('done')",
    "a branch that passes": "x = 1\nif x:\n    # Double it.\n    |x *= 2|pass|\nprint(x)",
    "None with no comment": "n = |len('ab')|None|\nn",
    "None for several": "a, b = |divmod(7, 2)|None|",
    "None to show": "n = 2\nprint(|n * 2|None|)",
    "a dummy beside a None": "a = |abs(1)|None|\nb = |abs(2)|0|\nprint(a, b, end=|''|None|)",
    "an open bracket": "n = len(|'ab')|  # Of what?\nm = max(1,| n)|  # And?\nprint(m)",
    "an open bracket at the end": "m = |1|____|\nn = len(|'ab')|  # Of what?",
    "an operator": "share = 3 /| 4|  # Of what?",
    "a header that stops": "for n in| [1]:|  # Which?\n    m =| n|  # What?\nprint(m)",
    "dots for a method": "word = 'a'.|upper()|...|\nword",
    "a mark above a name": "# YOUR CODE HERE|\nn = 1|\n\nn",
    "an empty class": "class Account:\n    |balance = 0|pass|",
    "question marks for a value": "n = |len('ab')|???|\nprint(n)",
    "words for a value": "n = |len('ab')|YOUR CODE HERE|\nm = n",
    "short blanks": "n = max(|1|__|, |2|__|)",
    "a name that asks": "for n in [1]:\n    |print(n)|__fill__|",
    "dots after a name": "# Its length.\nstr|.upper('a')|...|",
    "dots in a query": "q = '''select |a|...| from t'''\nn = len(q)",
    "a commented line with a blank": "import math\n# root = ...|\nroot = math.sqrt(2)|",
    "a mark below a function": "def one():\n    return 1\n\n# YOUR CODE HERE|\nn = one()|",
    "a return of nothing": "def size(xs):\n    return |len(xs)|0|",
    "a mark above the data": "# Your code here\n\nxs = [1, 2]|\nn = sum(xs)|",
    "a marker for an argument": "n = len(|'ab'|'your code here'|)",
    "a comment for a value": "d = {\n    'a':| 1,|  # How many?\n}\nn = len(d)",
    "a comment for a condition": "x = 1\nif| x:|  # When?\n    print(x)",
    "dots beside an operator in an index": "xs = [1, 2]\nn = xs[len(xs) - |1|...|]",
    "a TODO beside a blank": "x = |2|____|\nxs = []\n# TODO: add x|\nxs.append(x)|\n\nprint(xs)",
}


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
def test_a_gap_is_filled_however_it_is_spelt(run, spelling):
    gap = re.compile(rf"\|([^|]*)\|(?:({PLACEHOLDERS})\|)?")
    prompt, solved = gap.sub(lambda found: found[2] or "", spelling), gap.sub(r"\1", spelling)
    result = run(prompt, f"```python\n{solved}\n```", no_doctests=True)
    assert ast.dump(ast.parse(result.full_output)) == ast.dump(ast.parse(solved))


def test_a_mark_inside_brackets_is_a_gap(run):
    prompt = "steps = [\n    str.strip,\n    # TODO: lower the case\n]"
    result = run(prompt, "```python\nsteps = [str.strip, str.lower]\n```")
    assert result.full_output == "steps = [str.strip, str.lower]"


@pytest.mark.parametrize(
    "prompt",
    [
        "t.agg(  # Sum.",
        "d = dict(\n    a=1,  # One.\n    # Two.",
        "xs = [2]\n# Sort.\n\nsor",
        "xs = [2]\n# ...\nys = sor",
        "total =",
        "# The best.\nbest = None\nn = len",
        "# TODO: tidy\nx = 1\nt.groupby('a')",
    ],
)
def test_a_line_that_stops_is_still_a_line_to_finish(prompt):
    assert read_template(Task(prompt)).first.is_line


@pytest.mark.parametrize(
    "solved", ["    # your code here\n    xs.sort()\n", "    xs.sort()\n    pass\n"]
)
def test_an_exercise_that_may_be_solved_is_left_to_the_reply(run, solved):
    prompt = f"def order(xs, unused=0):\n{solved}\n\ndef one():\n    ...\n\n\nassert one() == 1"
    result = run(prompt, "def one():\n    return 1")
    assert (result.status, result.evidence) == ("SUCCESS", "user")
    assert "`order` got no code: it was taken as solved." in result.warnings
    assert "    xs.sort()\n" in result.full_output


def test_a_function_that_uses_its_parameters_is_solved_whatever_marks_are_left(run):
    fee = "def fee(n):\n    # Your code here\n    return n * 0.03\n\n\n"
    prompt = f"{fee}def total(n):\n    ...\n\n\nassert total(100) > 100"
    reply = "def fee(n):\n    return n * 0.05\ndef total(n):\n    return n + fee(n)"
    result = run(prompt, reply)
    assert result.status == "SUCCESS" and result.full_output.startswith(fee)


def test_a_none_that_is_meant_stays_beside_a_blank(run):
    prompt = "# None means no limit.\nlimit = None\ntop = ..."
    result = run(prompt, "```python\nlimit = 2\ntop = 3\n```")
    assert result.full_output == prompt.replace("...", "3")


@pytest.mark.parametrize("prompt", ["total = ...  # The sum.", "total =  # The sum."])
def test_a_reply_may_be_only_the_value(run, prompt):
    assert (
        run(prompt, "```python\nsum([1, 2])\n```").full_output == "total = sum([1, 2])  # The sum."
    )


def test_the_lines_of_a_reply_keep_their_order(run):
    prompt = "def doubled(x):\n    x = abs(x)\n    # Double it.\n    # YOUR CODE HERE\n    return z"
    reply = "y = x\n# Double it.\nz = 2 * y\nreturn z"
    output = run(prompt, reply).full_output
    assert output.index("y = x") < output.index("z = 2 * y")


def test_a_cell_with_no_gap_that_is_known_says_how_to_mark_one(run):
    prompt = "# Set up the options.\noptions = dict()"
    result = run(prompt, "```python\nsep = '-'\noptions = dict()\n```")
    assert result.status == "PARTIAL" and "put `...` there" in result.verdict


def test_a_filled_default_is_left_for_the_user_to_run(run):
    prompt = "def greet(name, word=____):\n    return ____\nassert greet('A') == 'HiA'"
    result = run(prompt, "def greet(name, word=str('Hi')):\n    return word + name")
    assert (result.status, result.unrun) == ("SUCCESS", True)


def test_a_magic_in_the_reply_is_not_taken_for_the_gap(run):
    prompt = "%matplotlib inline\n# YOUR CODE HERE\nraise NotImplementedError()"
    result = run(prompt, "```python\n%matplotlib inline\nn = 1\n```")
    assert result.full_output == "%matplotlib inline\nn = 1"


def test_where_the_reply_shows_the_gap_it_still_changes_no_given_line(run):
    prompt = "total = 0\nxs = [1, 2]\n\n# Add them up.\n\nprint(total, end=None)"
    reply = "total = 5\nxs = [1, 3]\n# Add them up.\ntotal += sum(xs)\nprint(xs, end=None)"
    result = run(prompt, f"```python\n{reply}\n```")
    assert result.full_output == prompt.replace("up.\n", "up.\ntotal += sum(xs)\n")


def test_a_reply_that_adds_nothing_is_no_answer(run):
    prompt = "a = 4\n\n# Results\n\nprint(a)"
    result = run(prompt, f"```python\n{prompt}\n```")
    assert result.status == "PARTIAL" and "adds no code. Put `...`" in result.verdict


def test_titles_in_a_finished_function_are_no_gaps():
    prompt = "def tidy(s):\n    # Trim\n\n    s = s.strip()\n\n    # Case\n\n    return s.title()"
    with pytest.raises(InputError, match="already finished"):
        read_template(Task(prompt))


@pytest.mark.parametrize(
    "lead",
    [
        "limit = None\n",
        "a = 1\n# Sort.\n\n# Round.\n\n",
        "a = 1\n# ...\nb = a\n",
        "# Load\n\na = 1\n\n# Clean\n\nb = a\n",
        "a = 1\n# print(a)\n\n# A note.\n\n\nb = a\n\n",
    ],
)
def test_a_last_comment_below_titles_still_asks_for_a_step(lead):
    assert wish_in(Task(f"{lead}# double b"), Settings(), {}).words == "double b"


def test_task_line_carries_on_inside_an_open_bracket():
    assert read_template(Task("m = ...\nn = max(  # Which?"), task_flag="line").text.endswith("?\n")


@pytest.mark.parametrize(
    "words",
    [
        "fibonacci...",
        "what is the mean?",
        "sum the prices...",
        "sales in 2020?",
        "mean = sum over n?",
    ],
)
def test_a_question_or_dots_in_a_sentence_are_no_blank(words):
    assert read_template(Task(words)) is None


def test_a_mark_in_a_function_that_is_commented_out_is_no_gap():
    prompt = "def one():\n    return 1\n\n# def two():\n    # TODO\n\nn = one("
    assert read_template(Task(prompt)).first.is_line


def test_a_doubtful_gap_hides_no_syntax_error():
    with pytest.raises(InputError, match="does not parse"):
        read_template(Task("n = 1\n\n# A note.\n\nif n:\nm = 2\n\ndef f(x):\n    ..."))


@pytest.mark.parametrize(
    "helper",
    [
        "def cb(event, unused):\n    y = event + 1\n    # Done.\n\n    return y",
        "def first(xs):\n    (a, __), b = xs\n    # ...\n    return a",
        "import os\n# ...\nx = 1",
    ],
)
def test_finished_code_beside_a_stub_is_no_hole(helper):
    assert read_template(Task(f"{helper}\n\n\ndef main(x):\n    ...")).keys == ("main",)


@pytest.mark.parametrize("prompt", ["n = max(1, 2, key=____)", "limit = None\n# Add.\n\nprint(1)"])
def test_a_reply_about_something_else_takes_no_given_line(run, prompt):
    assert prompt.split("\n")[0] in run(prompt, "```python\ntotal = 5\n```").full_output


def test_a_none_that_got_no_value_is_named(run):
    result = run("a = None\nb = None\nprint(a, b)", "```python\na = 1\n```")
    assert "No code was put at line 2, which looks like a gap." in result.warnings


def test_a_doubtful_gap_leaves_a_written_function_to_be_explained():
    assert not has_holes("def f(x):\n    return x\n\nname = None\nprint(f(1))")


def test_a_bracket_that_was_only_forgotten_is_no_blank():
    with pytest.raises(InputError, match="never closed"):
        read_template(Task("print(round(7 / 2)  # A share.\n\ndef f(x):\n    ..."))


@pytest.mark.parametrize("remote", [False, True])
def test_a_blank_is_told_of_a_table_that_its_cell_does_not_name(run, remote):
    names = {"bills": pd.DataFrame({"tip": [7654, 2]})}
    result = run("# The mean tip.\navg = ...", "avg = bills.tip.mean()", names, remote=remote)
    assert result.status == "SUCCESS" and "7654" not in run.sent()
    assert "'tip'" in run.sent() and "already loaded, in `bills`" in run.sent()


def test_a_model_that_continues_is_handed_the_name_whose_value_is_missing(run, monkeypatch):
    monkeypatch.setattr("tests.scripted.ScriptedModel.continues", True)
    result = run("# Count.\nn = None\nprint(n)", lambda request: f"{request.prefill} len('ab')")
    assert run.model.requests[0].prefill.endswith("# Count.\nn =")
    assert result.full_output == "# Count.\nn = len('ab')\nprint(n)"


def test_a_line_that_lacks_its_value_is_told_of_the_tables_too(run):
    run("# The mean tip.\navg =", "avg = bills.tip.mean()", {"bills": pd.DataFrame({"tip": [2]})})
    assert "bills" in run.sent() and "'tip'" in run.sent()


SQUARES = """\
def squares(xs):
    total, slope = 0, 0
    for x in xs:
        total += x * x{}
    ### BEGIN {marker}
    {}
    ### END {marker}
    return total, slope
"""


@pytest.mark.parametrize(("marker", "is_taken"), [("YOUR CODE", True), ("SOLUTION", False)])
def test_a_line_outside_the_markers_is_taken_unless_a_grader_would_publish_it(
    run, marker, is_taken
):
    solved = SQUARES.format("\n        slope += 2 * x", "slope /= len(xs)", marker=marker)
    result = run(SQUARES.format("", "pass", marker=marker), solved, no_doctests=True)
    assert "slope /= len(xs)" in result.full_output and (result.full_output == solved) == is_taken
    assert any("`slope += 2 * x` is outside" in each for each in result.warnings) != is_taken


@pytest.mark.parametrize(
    ("dummies", "code"),
    [
        (
            "p[0] = 0\n    p[1] = 0",
            "if a:\n        p = a\n    else:\n        p[0] = 2\n        p[1] = 2",
        ),
        ("q = 0\n    r = 0", "if a:\n        p[0] = 1\n    else:\n        p[1] = 2"),
        ("p[0] = 0\n    p[1] = 0\n    p[2] = 0", "if a:\n        p[1] = 1\n        p[2] = 2"),
        ("p[0] = 0\n    p[1] = 0", "match a:\n        case 1:\n            p[1] = 1"),
    ],
)
def test_dummies_give_way_to_branches(run, dummies, code):
    cell = "def mark(p, a):\n    # TODO: set one.\n    # Replace this code.\n    {}\n    return p\n"
    solved = cell.format(code)
    assert run(cell.format(dummies), solved, no_doctests=True).full_output == solved


def test_given_lines_that_a_reply_wraps_are_not_doubled(run):
    reply = "n = 2\nwith contextlib.nullcontext():\n    print('a')\n    print(n)"
    result = run("n = 2\nprint('a')\nprint(...)", f"```python\n{reply}\n```")
    assert result.full_output == "n = 2\nprint('a')\nprint(n)"
    assert "`with contextlib.nullcontext():` is outside" in result.warnings[0]


def test_a_blank_is_not_blamed_for_a_slow_line_of_the_users(run):
    names = {}
    exec("def draw(n):\n    while n: pass", names)
    result = run("n = ...\ndraw(n)", "```python\nn = 1\ndraw(n)\n```", names, timeout=0.3)
    assert result.status == "UNVERIFIED" and "not in the new code" in result.verdict


def test_a_first_value_stays_where_the_reply_may_never_set_one(run):
    prompt = "def find(xs):\n    found = None\n    # TODO: search\n    return found"
    reply = "def find(xs):\n    for x in xs:\n        found = x\n    return found"
    assert "found = None" in run(prompt, reply, no_doctests=True).full_output


def test_a_blank_in_an_import_may_name_any_package(run):
    result = run("import ... as ...\nn = np.ones(2).size", "import numpy as np")
    assert (result.status, result.completion) == ("SUCCESS", "import numpy as np")


@pytest.mark.parametrize("other", ["return n + 1", "..."])
def test_none_as_an_argument_between_markers_is_filled(run, other):
    prompt = """def less(n):
    ### START CODE HERE ###
    out = min({})
    ### END CODE HERE ###
    return out
def more(n):
    {}
assert (less(7), more(7)) == (3, 8)
"""
    solved = prompt.format("n, 3", "return n + 1")
    result = run(prompt.format("None, None", other), solved)
    assert (result.status, result.full_output) == ("SUCCESS", solved)


def test_empty_fields_below_a_bare_call_of_the_base_class_are_filled(run):
    prompt = """class Pair(dict):
    def __init__(self, n):
        super().__init__()
        self.low = {}
assert Pair(3).low == 2
"""
    result = run(prompt.format(None), prompt.format("n - 1"))
    assert (result.status, result.full_output) == ("SUCCESS", prompt.format("n - 1"))


def test_a_constant_between_markers_that_a_reply_keeps_is_no_empty_blank(run):
    prompt = """def count(xs):
    '''
    >>> count('ab')
    2
    '''
    ### START CODE HERE ###
    n = 0
    for _ in {}:
        n += 1
    ### END CODE HERE ###
    return n
"""
    result = run(prompt.format(None), prompt.format("xs"))
    assert (result.status, result.full_output) == ("SUCCESS", prompt.format("xs"))
    assert not result.warnings


def test_the_base_of_a_dispatcher_may_raise_for_good(run):
    base = "import functools\n@functools.singledispatch\ndef f(x):\n    raise NotImplementedError\n"
    prompt = base + "@f.register\ndef of_int(x: int):\n    {}\nassert f(3) == 6\n"
    result = run(prompt.format("..."), "def of_int(x: int):\n    return 2 * x")
    assert result.status == "SUCCESS" and result.full_output.startswith(base)


@pytest.mark.parametrize("stub", ["return False", "return []", "print('')"])
@pytest.mark.parametrize("end", ["", "print(half(4))\n", "out = half(4)\nout\n"])
def test_a_function_that_ignores_its_argument_for_an_empty_value_is_a_stub(run, stub, end):
    prompt = 'def half(n):\n    """\n    >>> half(4)\n    2\n    """\n    {}\n' + end
    result = run(prompt.format(stub), "def half(n):\n    return n // 2")
    assert (result.status, result.full_output) == ("SUCCESS", prompt.format("return n // 2"))


@pytest.mark.parametrize("end", ["", ";"])
def test_a_comment_may_say_that_none_is_the_blank(run, end):
    prompt = "# Replace None with appropriate code\nround({}, ndigits={})" + end
    result = run(prompt.format(None, None), f"round(2.55, ndigits=1){end}")
    assert result.full_output == prompt.format(2.55, 1)


def test_a_reply_takes_up_the_names_of_a_given_loop_over_pairs(run):
    prompt = """def total(d):
    out = 0
    for key, value in d.items():
        # Add each value.
        {}
    return out
assert total(dict(a=2, b=3)) == 5
"""
    reply = prompt.format("out += v").replace("key, value", "k, v")
    assert "out += value" in run(prompt.format("..."), reply).full_output


@pytest.mark.parametrize(("comment", "is_taken"), [("Anything to do?", True), ("Return n.", False)])
def test_a_method_may_only_pass_where_the_model_says_so_twice(run, comment, is_taken):
    prompt = "class A:\n    def f(self):\n        ...\n    def g(self, n):\n        # {}\n"
    reply = "class A:\n    def f(self):\n        return 1\n    def g(self, n):\n        pass"
    result = run(prompt.format(comment), reply, no_doctests=True)
    assert (result.status != "PARTIAL") == is_taken and run.purposes.count("code") > 1


@pytest.mark.parametrize(("comment", "status"), [("Import", "SUCCESS"), ("No import", "PARTIAL")])
def test_a_comment_may_ask_for_an_import_by_its_short_name(run, comment, status):
    reply = "from tabulate import tabulate_formats\nn = len(tabulate_formats)"
    assert run(f"# {comment} tabulate_formats\nn = ...\n", reply, {}).status == status


def test_a_solved_line_with_none_stays_beside_a_gap(run):
    region = "    ### START CODE HERE ###\n    {}\n    ### END CODE HERE ###\n"
    prompt = f"def f(d, k):\n{region}{region}    return v, n\nassert f({{{{1: 2}}}}, 1) == (2, 1)\n"
    result = run(
        prompt.format("v = d.get(k, None)", "n = None"),
        prompt.format("v = d.get(k, 0)", "n = len(d)"),
    )
    assert result.full_output.count("d.get(k, None)") == 1 and result.status == "SUCCESS"


def test_a_constant_function_beside_a_blank_is_finished(run):
    prompt = "def always(x):\n    return True\nxs = [1, 2]\nn = {}\nprint(n)\n"
    assert run(prompt.format("..."), "n = len(xs)").full_output == prompt.format("len(xs)")


@pytest.mark.parametrize(
    ("prompt", "gap", "code"),
    [
        ("a = {0}\nb = {0}\nassert a + b == 6\n", "pass", "1 + 2"),
        (
            "class A:\n    {}\n\nassert A(2).n == 2\n",
            "pass",
            "def __init__(self, n):\n        self.n = n",
        ),
        ("def f(x):\n    # Complete it.\n    {}return x\n\nassert f(2) == 4\n", "", "x *= 2\n    "),
    ],
)
def test_more_ways_to_leave_a_gap(run, prompt, gap, code):
    result = run(prompt.format(gap), f"```python\n{prompt.format(code)}```", no_doctests=True)
    assert result.status == "SUCCESS" and code in result.full_output


@pytest.mark.parametrize(
    ("comment", "body", "outcome"),
    [
        ("should print 3.67", "return sum(xs) / 3", ("SUCCESS", "user")),
        ("Expected output: 3.66", "return sum(xs) / 3", ("SUCCESS", "user")),
        ("should be 3.67", "return sum(xs) / 2", ("PARTIAL", "none")),
        ("should print True", "return len(xs) < 3", ("PARTIAL", "none")),
        ("should be 0.3", "return 0.6 / len(xs)", ("PARTIAL", "none")),
        ('should print "11"', "return sum(xs)", ("SUCCESS", "user")),
        ("should be 3 items", "return len(xs)", ("SUCCESS", "weak")),
        ("(3, 1)", "return sorted(xs)", ("SUCCESS", "weak")),
        ("Output: 9", "return sum(xs)", ("SUCCESS", "weak")),
    ],
)
def test_a_comment_that_expects_a_literal_of_a_print_is_an_example(run, comment, body, outcome):
    prompt = f"def f(xs):\n    # Sum it up.\nxs = [5, 2, 4]\nprint(f(xs))  # {comment}\nxs = []\n"
    result = run(prompt, body)
    assert (result.status, result.evidence) == outcome


@pytest.mark.parametrize(("prose", "status"), [("Print", "PARTIAL"), ("For printing,", "SUCCESS")])
def test_an_output_gets_no_quotes_where_it_is_to_be_printed(run, prose, status):
    prompt = (
        f'def greet(name):\n    """{prose} a greeting.\n    >>> greet("Al")\n    Hi, Al!\n    """'
    )
    assert run(prompt, "return f'Hi, {name}!'").status == status


@pytest.mark.parametrize(
    "prompt",
    [
        "xs = [1, 2]\n# YOUR CODE HERE\n...\nprint(total)\nassert total == 3\n",
        "def f(xs):\n    ...\n    n = total\n    return n\nassert f([1, 2]) == 3\n",
    ],
)
def test_code_that_does_not_set_what_a_given_line_needs_is_repaired(run, prompt):
    result = run(prompt, ["s = sum(xs)", "total = sum(xs)"], {})
    assert (result.status, result.evidence) == ("SUCCESS", "user")
    assert "does not set `total`" in result.attempts[0].diagnosis


@pytest.mark.parametrize("gap", ["n = ...", "# YOUR CODE HERE\n..."])
@pytest.mark.parametrize("line", ["grader.check(n)", "print(n / students)"])
def test_no_model_is_asked_to_make_up_what_another_cell_gives(run, gap, line):
    result = run(f"{gap}\n{line}\n", "n = 1", {})
    assert result.status == "UNVERIFIED" and run.purposes == ["code"]


@pytest.mark.parametrize(
    "gap",
    ["# YOUR CODE HERE\nraise NotImplementedError", "### BEGIN SOLUTION\n### END SOLUTION", "..."],
)
@pytest.mark.parametrize(
    ("claim", "wrong", "right"),
    [
        ("total == 3", "total = len(xs)", "total = sum(xs)"),
        ("xs == [1, 2]", "xs.pop()", "xs.sort()"),
    ],
)
def test_an_assert_below_a_gap_for_whole_lines_is_an_example(run, gap, claim, wrong, right):
    result = run(f"xs = [2, 1]\n{gap}\nassert {claim}\n", [wrong, right], {})
    assert (result.status, result.evidence) == ("SUCCESS", "user") and right in result.full_output


def test_a_gap_that_still_raises_is_no_fault_of_the_cells(run):
    gap = "# YOUR CODE HERE\n        raise NotImplementedError()"
    form = "def f(n):\n    if n < 0:\n        {}\n    else:\n        {}\n"
    replies = [
        form.format("return -n", "raise NotImplementedError()"),
        form.format("return -n", "return n"),
    ]
    assert run(form.format(gap, gap) + "assert f(2) + 1 == 3\n", replies).evidence == "user"


def test_the_names_that_a_given_line_unpacks_keep_their_order(run):
    prompt = "whole, rest = ____(7, 2)\nassert (whole, rest) == (3, 1)"
    result = run(prompt, "```python\nrest, whole = divmod(7, 2)\n```")
    assert (result.status, result.full_output) == ("SUCCESS", prompt.replace("____", "divmod"))
