"""The candidate is the cell: blanks, helpers, edits, callers and broken examples."""

from dataclasses import replace

import pandas as pd
import pytest

from doctest_complete.engine.existing import rechecked
from doctest_complete.notebook.terminal import answers_to_paste
from doctest_complete.values.errors import InputError
from tests.engine.prompts import RIGHT, SQUARE, TRIPLE, passes_doctest
from tests.holes.reading import load
from tests.samples import fenced

SLUG = '''def slug(text):
    """Join the words.

    >>> slug("a b")
    'a-b'
    """
    return "-".join(text.split())
'''


@pytest.mark.parametrize(
    ("prompt", "reply", "cell"),
    [
        ("# Twice the rate\nd = ...\nd", "d = 2 * rate", "# Twice the rate\nd = 2 * rate\nd"),
        (
            "class A:\n    K = ...\nassert A.K",
            "class A:\n    K = 2",
            "class A:\n    K = 2\nassert A.K",
        ),
        ("if ...:\n    x = 1", "if rate > 2:\n    x = 5", "if rate > 2:\n    x = 1"),
        ("print(...)\nx = 1", "import math\nprint(math.e)", "import math\n\nprint(math.e)\nx = 1"),
    ],
)
def test_blanks_outside_functions_are_filled_and_left_for_the_user_to_run(run, prompt, reply, cell):
    result = run(prompt, fenced(reply), {"rate": 3})
    assert (result.status, result.full_output, result.unrun) == ("SUCCESS", cell, True)


def test_an_assert_judges_a_blank(run):
    replies = [fenced("d = rate"), fenced("d = 2 * rate")]
    result = run("d = ...\nassert d == 6", replies, {"rate": 3}, strategy="staged")
    assert (result.evidence, result.completion) == ("user", "d = 2 * rate")


@pytest.mark.parametrize(
    "claim", ['    """\n    >>> f(2)\n    6\n    """', "    ...\nassert f(2) == 6"]
)
def test_an_example_judges_the_blank_that_its_function_reads(claim, run):
    replies = [fenced(f"K = {k}\ndef f(n):\n    return K * n") for k in (2, 3)]
    result = run(f"K = ...\ndef f(n):\n{claim}", replies, strategy="staged")
    assert [part.evidence for part in result.parts] == ["user", "user"]
    assert "K = 3" in result.full_output


def test_a_field_that_hides_a_method_is_renamed_without_the_model(run):
    start = 'class Purse:\n    """\n    >>> Purse().cents()\n    7\n    """\n'
    cell = start + "    def __init__(self):\n        {}\n    def cents(self):\n        {}"
    reply = cell.format("self.cents = 7", "return self.cents")
    result = run(cell.format("...", "..."), fenced(reply), strategy="staged")
    assert (result.evidence, run.purposes) == ("user", ["code"])
    assert "return self._cents" in result.full_output


def test_a_blank_that_stays_empty_is_never_passed_over(run):
    result = run("a = ...\nb = ...\nprint(a)", fenced("a = 1"))
    assert result.status == "PARTIAL" and "`b = ...`" in result.verdict


def test_state_beside_a_function_stays_outside_it(run):
    reply = "from itertools import count\n_ids = count(1)\ndef new_id():\n    return next(_ids)"
    result = run('def new_id():\n    """\n    >>> new_id(), new_id()\n    (1, 2)\n    """\n', reply)
    assert result.status == "SUCCESS" and passes_doctest(result)


def test_a_helper_that_raises_is_the_codes_fault(run):
    result = run(TRIPLE, "K = int('three')\ndef triple(n):\n    return K * n", max_iterations=1)
    assert result.status == "PARTIAL" and "ValueError" in result.escalation.diagnosis


def test_a_helper_never_rebinds_a_name_of_the_notebooks(run):
    result = run(TRIPLE, "K = 3\ndef triple(n):\n    return K * n", {"K": 9})
    assert result.status == "SUCCESS" and not hasattr(load(result.full_output), "K")


def test_a_reply_may_not_change_the_notebooks_data_beside_its_function(run):
    reply = "sizes.append(3)\ndef triple(n):\n    return sizes[-1] * n"
    assert "append" not in run(TRIPLE, reply, {"sizes": [3]}).full_output


def test_an_import_is_added_for_the_users_lines_and_examples(run):
    prompt = TRIPLE.replace("triple(4)", "math.floor(triple(4))") + "seen = Counter()\n"
    result = run(prompt, RIGHT)
    assert result.full_output.startswith("import math\nfrom collections import Counter\n")
    assert result.status == "SUCCESS" and passes_doctest(result)


@pytest.mark.parametrize(
    ("example", "mending"),
    [
        (">>> triple(size)\n    3", "uses `size`, which nothing defines"),
        (">>> triple(1, 2)\n    3", "Make the call fit the signature"),
        (">>> n = 1 / 0\n    >>> triple(n)\n    3", "ZeroDivisionError"),
        (">>> triple(1\n    3", "is malformed"),
    ],
)
def test_a_broken_example_is_set_aside_and_is_not_the_codes_fault(run, example, mending):
    prompt = TRIPLE.replace(">>>", f"{example}\n    >>>")
    result = run(prompt, RIGHT, strategy="staged")
    assert (result.status, run.purposes) == ("UNVERIFIED", ["code"])
    assert "line 4" in result.verdict and mending in result.verdict
    assert result.full_output == f"{prompt}    {RIGHT}\n"
    assert run(prompt, SQUARE, max_iterations=1).status == "PARTIAL"


@pytest.mark.parametrize(
    ("prompt", "replies", "mending"),
    [
        (">>> f(2)\n    a\n\n    b\n{}", ["print('a\\n\\nb')", "print('a')"], "<BLANKLINE>"),
        (">>> f(2)\n{}", ["return n", "n"], "it shows no output"),
        (">>> f(2)\n    2\n{}    m = abs(", ["n)"], "gives nothing yet"),
    ],
)
def test_no_repair_works_towards_an_output_that_is_a_slip(run, prompt, replies, mending):
    result = run('def f(n) -> int:\n    """\n    ' + prompt.format('    """\n'), replies)
    assert (result.status, len(result.attempts)) == ("UNVERIFIED", 1) and mending in result.verdict


def test_a_stray_print_is_the_codes_fault(run):
    prompt = 'def f(n) -> int:\n    """\n    >>> m = f(2)\n    >>> m\n    2\n    """'
    assert run(prompt, ["print(n)\nreturn n", "return n"]).evidence == "user"


@pytest.mark.parametrize(
    ("hint", "status"),
    [
        ("f(3) returns 9, which is wrong", "SUCCESS"),
        ("f(3) returns 9, which is wrong. f(4) -> 8", "SUCCESS"),
        ("f(3) -> 9 is wrong", "SUCCESS"),
        ("f('it is') -> 'it isit is'", "SUCCESS"),
        ("f(3) → 9", "PARTIAL"),
        ("f(3) should return 9", "PARTIAL"),
        ("f(3) == 9", "PARTIAL"),
    ],
)
def test_a_wish_in_a_hint_is_an_example_and_a_complaint_is_none(run, hint, status):
    prompt = 'def f(n):\n    """\n    >>> f(2)\n    4\n    """'
    assert run(prompt, "return 2 * n", hint=hint).status == status


def test_an_edit_may_change_the_header_and_an_example_shows_what_is_new(run):
    reply = 'def slug(text, sep="-"):\n    return sep.join(text.split())'
    result = run(SLUG, reply, hint="add a keyword sep")
    assert load(result.full_output).slug("a b", sep="_") == "a_b"
    assert "sep='+')  # observed" in result.full_output and passes_doctest(result)


def test_an_edit_may_add_a_decorator_with_its_import(run):
    reply = f"from functools import cache\n@cache\n{SLUG}"
    result = run(SLUG, reply, hint="cache it")
    assert result.full_output == f"from functools import cache\n\n\n@cache\n{SLUG}"


def test_an_edit_of_the_docstring_keeps_the_examples(run):
    reply = 'def slug(text):\n    """Make a slug."""\n    return "-".join(text.split())'
    result = run(SLUG, reply, hint="reword the docstring")
    assert result.full_output == SLUG.replace("Join the words", "Make a slug")


def test_a_repair_keeps_the_header(run):
    broken, reply = SLUG.replace('"-"', '"+"'), 'def slug(t: str):\n    return "-".join(t.split())'
    assert run(broken, reply, repair=True).full_output.startswith("def slug(text):")


NOTEBOOK = '''def triple(n):
    return [3 * n]

def first(n):
    return triple(n)[0]

def ninefold(n):
    """
    >>> ninefold(1)
    9
    """
    return first(first(n))

class Cart:
    def total(self):
        return 5

    def twice(self, n):
        return 2 * n
'''


@pytest.fixture
def notebook(tmp_path):
    (path := tmp_path / "cell.py").write_text(NOTEBOOK)
    names = {"__name__": "__main__"}
    exec(compile(NOTEBOOK, str(path), "exec"), names)
    return names


def test_the_verdict_names_a_caller_that_now_fails(run, notebook):
    result = run(TRIPLE, RIGHT, notebook)
    assert result.evidence == "weak" and "`ninefold` now fail" in result.verdict
    edited = rechecked(f"{result.full_output}mine = 1", result, run.settings, notebook)
    assert edited.verdict == result.verdict
    assert run(TRIPLE.replace("12", "[12]"), "return [n * 3]", notebook).evidence == "user"


def test_doctests_are_written_for_each_function_that_is_named(run, notebook):
    result = run("write doctests for triple and first", ">>> triple(2)\n>>> first(2)", notebook)
    assert [part.name for part in result.parts] == ["triple", "first"]
    assert ">>> triple(" in result.full_output and ">>> first(" in result.full_output


def test_doctests_are_written_for_a_method(run, notebook):
    result = run("write doctests for Cart.twice", ">>> Cart().twice(3)\n6", notebook)
    assert (result.name, result.status) == ("Cart.twice", "SUCCESS") and passes_doctest(result)


@pytest.mark.parametrize("name", ["tripel", "Cart.totl", "first and nienfold"])
def test_a_mistyped_name_gets_the_right_one(run, notebook, name):
    with pytest.raises(InputError, match="Did you mean"):
        run(f"write doctests for {name}", "", notebook)


@pytest.mark.parametrize(
    ("parameter", "body", "argument"),
    [
        ("column: str", "return df.groupby(column).amount.mean()", "'shop')"),
        ("name", "return df[df.shop == name].amount.sum()", "'north')"),
    ],
)
def test_a_table_gives_the_other_arguments_too(run, parameter, body, argument):
    sales = pd.DataFrame({"shop": ["north", "south"] * 9, "amount": range(1, 19)})
    result = run(f'def by(df, {parameter}):\n    """Of the DataFrame."""\n', body, {"sales": sales})
    assert result.status == "SUCCESS"
    assert result.examples[-1].source.endswith(f"{argument}  # your data")


@pytest.mark.parametrize(
    "classes",
    [
        "class Common:\n{}\nclass TestIt(Common):\n    n = 3",
        "import unittest\nclass Common:\n{}\nclass It(Common, unittest.TestCase):\n    n = 3",
        "class TestTwo:\n    n = 2\n{}\nclass Three(TestTwo):\n    n = 3",
    ],
)
def test_an_inherited_test_counts(run, classes):
    test = "    def test_it(self):\n        assert double(self.n) == 2 * self.n"
    cell = f'def double(n):\n    """\n    >>> double(2)\n    4\n    """\n{classes.format(test)}'
    assert run(cell, "return n * n").status == "PARTIAL"
    assert run(cell, "return 2 * n").status == "SUCCESS"


@pytest.mark.parametrize("hole", ["    SIDES = ...\n", "    # YOUR CODE HERE\n", "    pass\n", ""])
def test_the_examples_of_a_class_judge_a_hole_in_its_body(run, hole):
    cell = f'class Square:\n    """\n    >>> Square.SIDES\n    4\n    """\n{hole}'
    wrong, right = (fenced(f"class Square:\n    SIDES = {n}") for n in (3, 4))
    assert run(cell, wrong).status == "PARTIAL"
    result = run(cell, [wrong, right])
    assert (result.status, result.evidence) == ("SUCCESS", "user")
    assert result.full_output.endswith('"""\n    SIDES = 4\n')


@pytest.mark.parametrize(
    ("cell", "answer"),
    [
        ("def f(s):\n    return s.____()\nassert f('a') == 'A'", "upper"),
        ("def f(s):\n    return f'Hi {____}'\nassert f('a') == 'Hi a'", "s"),
        ("for key in {'a': 1}.____():\n    pass\nassert key == 1", "values"),
        ("from math import ____\nassert floor(1.5) == 1", "floor"),
    ],
)
def test_a_blank_may_be_a_method_a_field_or_an_import(run, cell, answer):
    solved = cell.replace("____", answer)
    result = run(cell, fenced(solved), no_doctests=True)
    assert (result.status, result.full_output) == ("SUCCESS", solved)


def test_a_namesake_of_the_cells_helper_is_an_echo_unless_the_code_needs_it(run):
    own = "def clean(s):\n    return s.strip()\n\n\n"
    cell = own + 'def tidy(s):\n    """\n    >>> tidy(" A")\n    {!r}\n    """\n'
    reply = fenced("def clean(s):\n    return s.strip().lower()\ndef tidy(s):\n    return clean(s)")
    assert "lower" not in run(cell.format("A"), reply).full_output
    result = run(cell.format("a"), reply)
    assert result.status == "SUCCESS" and result.full_output.startswith(own.rstrip())
    assert "return clean_2(s)" in result.full_output


def test_an_example_is_not_blamed_for_a_generator_that_never_started(run):
    cell = 'def tag():\n    """\n    >>> with tag():\n    ...     print(1)\n    1\n    """\n'
    assert run(cell, "yield").status == "PARTIAL"


def test_an_earlier_version_is_taken_where_the_last_fails(run):
    answer = fenced("def triple(n):\n    out = n * 3\n    return out")
    result = run(TRIPLE, f"{answer}\nFor a text, end with:\n{fenced('return str(out)')}")
    assert result.code == "out = n * 3\nreturn out"


def test_a_property_that_a_reply_adds_has_its_getter_and_its_setter(run):
    prompt = "class Box:\n    def __init__(self, n):\n        pass\n\nassert Box(-2).n == 2"
    reply = """class Box:
    def __init__(self, n):
        self.n = n
    @property
    def n(self):
        return self._n
    @n.setter
    def n(self, value):
        self._n = abs(value)"""
    assert run(prompt, fenced(reply)).status == "SUCCESS"


def test_a_rival_that_answers_where_the_code_crashes_differs(run):
    prompt = 'def mean(xs):\n    """\n    >>> mean([1, 2])\n    1.5\n    """'
    session = run.open(prompt, [f"return sum(xs) / {n}" for n in ("len(xs)", "(len(xs) or 1)")])
    results = session.results()
    next(results)
    session.keep()
    assert "code that behaves otherwise" in list(results)[-1].verdict


def test_a_class_is_asked_about_a_value_before_a_none(run):
    methods = "    def put(self, x):\n        {}\n    def top(self):\n        {}\n"
    pile = f'class Pile(list):\n    """Last in, first out."""\n{methods}'
    code = fenced(pile.format("self.append(x)", "return self[-1]"))
    draft = ">>> p = Pile()\n>>> p.put(1)\n>>> p.top()\n1"
    assert (
        run(pile.format("pass", "pass"), {"code": code, "draft": draft}).question.call == "p.top()"
    )


@pytest.mark.parametrize(("want", "status"), [("2", "SUCCESS"), ("3", "PARTIAL")])
def test_a_doctest_that_is_added_to_a_step_is_run(run, want, status):
    names = {"t": pd.DataFrame({"v": [1, 2]})}
    result = run("add w, twice v", "t['w'] = t.v * 2", names)
    helpers = f'def g(x):\n    return x\n\ndef f(x):\n    """\n    >>> f(1)\n    {want}\n    """'
    cell = f"{helpers}\n    return 2 * x\n\nt['w'] = g(f(t.v))"
    checked = rechecked(cell, result, run.settings, names)
    assert (checked.status, checked.evidence == "user") == (status, False)


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        ("rate = 4\nassert rate == 5\nprint('rate', rate)", "PARTIAL"),
        ("rate = 5\nassert rate == 5\nprint(nope)", "UNVERIFIED"),
        ("rate = 0\n%time rate = 5\nassert rate == 5", "UNVERIFIED"),
        ("rate = 4\nprint(rate)", "UNVERIFIED"),
    ],
)
def test_blanks_whose_given_lines_were_edited_still_answer_to_their_asserts(run, cell, status):
    result = run("# Half of ten.\nrate = ...\nassert rate == 5\nprint(rate)", "rate = 10 / 2", {})
    assert rechecked(cell, result, run.settings, {}).status == status


def test_an_edited_function_may_begin_with_a_function(run):
    result = run('def f(n):\n    """\n    >>> f(3)\n    6\n    """', "return 2 * n", {})
    inner = "def g(x):\n        return 2 * x\n    return g(n)"
    cell = result.full_output.replace("return 2 * n", inner)
    assert rechecked(cell, result, run.settings, {}).evidence == "user"


def test_an_edit_does_not_vouch_for_a_method_that_nothing_ran(run):
    head = 'class A:\n    """\n    >>> A().up(3)\n    4\n    """\n'
    methods = "    def up(self, n):\n        {}\n    def down(self, n):\n        {}\n"
    reply = fenced(head + methods.format("return n + 1", "return n"))
    result = run(head + methods.format("...", "..."), reply, {})
    edited = rechecked(f"{result.full_output}mine = 1", result, run.settings, {})
    assert [part.status for part in edited.parts] == ["SUCCESS", "UNVERIFIED"]
    assert edited.status == result.status == "UNVERIFIED"


def test_an_edit_does_not_vouch_for_a_cell_that_still_has_a_stub(run):
    head = 'class A:\n    """\n    >>> A().up(3)\n    4\n    """\n    def __init__(self): pass\n'
    methods = "    def up(self, n):\n        {}\n    def down(self, n):\n        ...\n"
    result = run(head + methods.format("..."), fenced(head + methods.format("return n + 1")), {})
    edited = rechecked(f"{result.full_output}mine = 1", result, run.settings, {})
    assert (edited.status, edited.verdict) == ("PARTIAL", result.verdict)
    assert "There is no code for `A.down`" in edited.verdict
    without = result.full_output.partition("    def down")[0]
    assert rechecked(without, result, run.settings, {}).evidence == "user"


def test_a_cell_that_was_mended_by_hand_is_told_of_its_old_comments(run):
    result = run('def f(n):\n    """\n    >>> f(3)\n    6\n    """', "return n", {})
    mended = rechecked(
        result.full_output.replace("return n", "return 2 * n"), result, run.settings, {}
    )
    assert mended.evidence == "user" and "out of date" in mended.warnings[0]


def test_a_claim_in_a_comment_counts_as_it_reads_now(run):
    function = 'def f(xs):\n    """\n    >>> f([2, 1])\n    [1, 2]\n    """'
    result = run(f"# Never mutates its input.\n{function}", "xs.sort()\nreturn xs", {})
    cell = result.full_output.replace("# Never mutates its input.", "# Sorts.")
    assert (result.status, rechecked(cell, result, run.settings, {}).evidence) == (
        "PARTIAL",
        "user",
    )


def test_a_doctest_in_a_step_does_not_run_the_step_on_the_live_table(run):
    names = {"t": pd.DataFrame({"v": [1, 2]})}
    result = run("double v", "t['v'] = t.v * 2", names)
    cell = 'def f(x):\n    """\n    >>> f(1)\n    2\n    """\n    return 2 * x\n\nt["v"] = f(t.v)'
    rechecked(cell, result, replace(run.settings, isolation="kernel"), names)
    assert names["t"].v.tolist() == [1, 2]


def test_an_answer_to_paste_is_marked_where_it_holds_rows(run):
    sales = pd.DataFrame({"shop": ["north", "south"] * 9, "amount": range(1, 19)})
    prompt = 'def total(df):\n    """Of the DataFrame."""\n'
    result = run(prompt, "return int(df.amount.sum())", {"sales": sales})
    assert "  # your data\n" in answers_to_paste(result.question)[0]


REGISTERED = '''OPS = {}
def op(f):
    OPS[f.__name__] = f
    return f
@op
def power(a, b):
    """
    >>> power(2, 2)
    4
    """
def calc(name, a, b):
    """
    >>> calc("power", 2, 3)
    8
    """
    return OPS[name](a, b)
'''


@pytest.mark.parametrize(("body", "status"), [("a * b", "PARTIAL"), ("a**b", "SUCCESS")])
def test_an_example_that_reaches_the_code_through_a_registry_counts(run, body, status):
    assert run(REGISTERED, f"return {body}").status == status


def test_two_handlers_of_one_name_each_get_their_own_body(run):
    start = (
        'from functools import singledispatch\n@singledispatch\ndef show(x):\n    """\n'
        '    >>> show([1, 2])\n    \'#1,#2\'\n    """\n    return repr(x)\n'
    )
    handlers = "@show.register\ndef _(x: int):\n    {}\n@show.register\ndef _(x: list):\n    {}\n"
    reply = handlers.format("return f'#{x}'", "return ','.join(map(show, x))")
    result = run(start + handlers.format("# With a hash.", "# With commas."), fenced(reply))
    assert result.status == "SUCCESS" and "map(show, x)" in result.full_output


@pytest.mark.parametrize(
    "method",
    [
        "def __exit__(self, *error):\n        pass",
        "def compared(self, other):\n        if other:\n            return 0\n"
        "        else:\n            return NotImplemented",
    ],
)
def test_a_finished_method_beside_a_stub_may_stay_as_it_is(run, method):
    stub = 'def two(self):\n        """\n        >>> A().two()\n        2\n        """\n        ...'
    cell = f"class A:\n    {method}\n\n    {stub}\n"
    result = run(cell, fenced(cell.replace("...", "return 2")))
    assert result.status == "SUCCESS" and method in result.full_output


def test_a_member_that_only_the_class_body_names_is_kept(run):
    prompt = (
        'class A:\n    """\n    >>> A().n\n    1\n    """\n    def __init__(self):\n        ...\n'
    )
    reply = (
        "class A:\n    def __init__(self):\n        self._n = 1\n"
        "    def get(self):\n        return self._n\n    n = property(get)"
    )
    assert run(prompt, fenced(reply)).status == "SUCCESS"


def test_many_failing_tests_do_not_bury_the_code_in_comments(run):
    tests = "".join(f"def test_{n}():\n    assert f({n}) == {n}\n" for n in range(1, 8))
    result = run(f'def f(n):\n    """The same."""\n{tests}', "return -n")
    assert "your 7 examples" in result.verdict and result.full_output.count("# TODO") == 3


def test_an_exit_that_waits_for_code_is_not_left_empty(run):
    methods = "def __exit__(self):\n        pass  # TODO\n    def two(self):\n        ...  # Two.\n"
    result = run(f"class A:\n    {methods}assert A().two() == 2", fenced("def two(self): return 2"))
    assert result.status == "PARTIAL" and "no code for `A.__exit__`" in result.verdict
