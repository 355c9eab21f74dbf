"""An edit or a repair reaches what the function needs, and never what tests it."""

import pytest

from doctest_complete.engine.existing import rechecked
from tests.engine.prompts import passes_doctest
from tests.samples import fenced

MEAN = '''def mean(xs):
    """The average."""
    return sum(xs) / (len(xs) - 1)
'''
VARIANCE = '''def variance(xs):
    """
    >>> variance([1, 3])
    1.0
    """
    return sum((x - mean(xs)) ** 2 for x in xs) / len(xs)
'''
RIGHT_MEAN = "def mean(xs):\n    return sum(xs) / len(xs)\n"
KEEP = '''def keep(words):
    """
    >>> keep(["the", "cat"])
    ['cat']
    """
    return [word for word in words if word not in STOP]
'''
ACCOUNT = '''class Account:
    """
    >>> Account().deposit(5)
    5
    """

    def __init__(self):
        self.balance = 0

    def deposit(self, amount):
        self.balance += amount
        return self.balance
'''


def test_a_repair_mends_a_helper_and_keeps_its_docstring(run):
    result = run(f"{MEAN}\n\n{VARIANCE}", fenced(f"{RIGHT_MEAN}\n{VARIANCE}"), repair=True)
    assert result.status == "SUCCESS"
    assert result.full_output == f"{MEAN}\n\n{VARIANCE}".replace("(len(xs) - 1)", "len(xs)")


def test_a_model_that_continues_may_write_the_helper_too(run, monkeypatch):
    monkeypatch.setattr("tests.scripted.ScriptedModel.continues", True)
    cell = f"{MEAN}\n\n{VARIANCE}"
    result = run(cell, lambda request: f"{request.prefill}\n{RIGHT_MEAN}\n{VARIANCE}", repair=True)
    assert result.status == "SUCCESS" and "in `variance` or `mean`" in run.sent()


def test_a_hint_names_a_line_in_a_helper(run):
    cell = f"{MEAN.replace('/ (len(xs) - 1)', '* len(xs)')}\n\n{VARIANCE}"
    result = run(cell, fenced(f"{RIGHT_MEAN}\n{VARIANCE}"), explain=True)
    assert result.explanation.line == 3


def test_a_repair_cannot_change_what_is_expected(run):
    function = "def double(n):\n    return n + 1 if n in KNOWN else None\n"
    cell = f"KNOWN = {{2: 4}}\n{function}assert double(2) == KNOWN[2]\n"
    for flag in ({"repair": True}, {"hint": "fix it"}):
        result = run(cell, fenced(f"KNOWN = {{2: 3}}\n{function}"), **flag)
        assert result.status == "PARTIAL" and "KNOWN = {2: 4}" in result.full_output


def test_a_repair_cannot_change_the_function_that_it_is_compared_with(run):
    slow = "def slow(n):\n    return sum(range(n))\n"
    fast = 'def fast(n):\n    """\n    >>> fast(9) == slow(9)\n    True\n    """\n'
    fast += "    return slow(n) if n < 3 else n\n"
    result = run(slow + fast, fenced(f"def slow(n):\n    return n\n{fast}"), repair=True)
    assert result.status == "PARTIAL" and slow in result.full_output


def test_a_repair_may_change_a_default_and_nothing_else_of_the_header(run):
    cell = 'def add(x, to=[]):\n    """\n    >>> add(1), add(2)\n    ([1], [2])\n    """\n'
    cell += "    to.append(x)\n    return to\n"
    fixed = (
        "def add(x, to=None):\n    to = [] if to is None else to\n    to.append(x)\n    return to"
    )
    result = run(cell, fenced(fixed), repair=True)
    assert result.status == "SUCCESS" and result.full_output.startswith("def add(x, to=None):")
    typed = run(cell, fenced("def add(x: int, to=None):\n    return [x]"), repair=True)
    assert typed.full_output.startswith("def add(x, to=[]):")


def test_a_repair_takes_only_the_changes_that_it_needs(run):
    cell = f"SIZES = [1, 2]\n\n{MEAN}\n\n{VARIANCE}".replace("variance(xs)", "variance(xs, k=1)")
    cell = cell.replace("** 2 for", "** SIZES[1] for")
    reply = cell.replace("(len(xs) - 1)", "len(xs)")
    careless = reply.replace("[1, 2]", "[0, 2]").replace("def mean(xs)", "def mean(xs: list)")
    assert run(cell, fenced(careless), repair=True).full_output == reply


def test_an_edit_changes_a_constant_and_keeps_its_comment(run):
    reply = fenced(f"STOP = {{'the', 'an'}}\n{KEEP}")
    result = run(f"STOP = {{'the'}}  # Articles.\n\n{KEEP}", reply, hint="drop an too")
    assert result.status == "SUCCESS"
    assert result.full_output.startswith("STOP = {'the', 'an'}  # Articles.\n")


def test_a_constant_that_changes_beside_the_function_is_kept_and_named(run):
    reply = fenced(f"STOP = ['the', 'a', 'an']\n{KEEP.replace('word not', 'word.lower() not')}")
    result = run(f"STOP = ['the', 'a']\n\n{KEEP}", reply, hint="ignore case")
    assert result.status == "SUCCESS" and result.full_output.startswith("STOP = ['the', 'a']\n")
    assert any("also wrote `STOP = ['the', 'a', 'an']`" in each for each in result.warnings)


@pytest.mark.parametrize("echo", ["['the', ...]", "['the', '<redacted>']", "['the', 'an']"])
def test_an_abridged_or_masked_constant_is_no_change(run, echo):
    result = run(f"STOP = ['the', 'a']\n\n{KEEP}", fenced(f"STOP = {echo}\n{KEEP}"), hint="tidy it")
    assert result.status == "PARTIAL" and "STOP = ['the', 'a']\n" in result.full_output


def test_an_edit_changes_several_methods_and_survives_a_correction(run):
    edited = ACCOUNT.replace("= 0\n", "= 0\n        self.cap = 9\n")
    edited = edited.replace("+= amount", "+= min(amount, self.cap)")
    session = run.open(ACCOUNT, [fenced(edited), ""], hint="cap a deposit at 9")
    assert session.final().full_output == edited
    session.correct("Account().deposit(20) -> 9")
    result = session.final()
    assert result.status == "SUCCESS" and "self.cap = 9" in result.full_output


def test_an_edit_that_was_only_seen_to_crash_is_not_green(run):
    cell = 'def top(xs):\n    """\n    >>> top([1, 3])\n    3\n    """\n    return max(xs)\n'
    reply = "def top(xs, low=False):\n    if low:\n        return xs.min()\n    return max(xs)"
    result = run(cell, fenced(reply), hint="add an option for the lowest")
    assert (result.status, result.evidence) == ("SUCCESS", "weak")
    assert "low=True)` raises AttributeError" in result.verdict
    commented = rechecked(f"# Mine.\n{result.full_output}", result, run.settings, {})
    assert commented.verdict == result.verdict
    reworded = run(cell, fenced("def top(xs):\n    return max(list(xs))"), hint="take any iterable")
    assert reworded.evidence == "weak" and "raises" not in reworded.verdict
    assert passes_doctest(reworded)


STACK = '''class Stack:
    """
    >>> s = Stack([1, 2])
    >>> len(s)
    2
    """

    def __init__(self, xs):
        self.xs = xs

    def __repr__(self):
        return "a stack"

    def __len__(self):
        return len(self.xs) + 1
'''
TOP = '''
    def top(self):
        """
        >>> Stack([1, 2]).top()
        2
        """
        return self.xs[-1]
'''


@pytest.mark.parametrize("broken", [STACK, STACK + TOP], ids=["alone", "beside a tested method"])
def test_a_repair_mends_the_method_that_fails_an_example_of_its_class(run, broken):
    fixed = broken.replace(" + 1", "")
    result = run(broken, f"```python\n{fixed}```", repair=True)
    assert (result.status, result.evidence, result.full_output) == ("SUCCESS", "user", fixed)
    assert run(broken, f"```python\n{broken}```", repair=True).status == "PARTIAL"


CACHED = "from functools import cache\n@cache\ndef shout(s):\n    return {}\n".format


def test_an_edit_keeps_a_decorator_that_the_reply_left_out(run):
    reply = fenced("def shout(s):\n    return s.upper()")
    result = run(CACHED("s"), reply, hint="shout('ab') -> 'AB'")
    assert result.status == "SUCCESS" and "@cache\ndef shout(s):" in result.full_output


def test_a_decorator_goes_where_that_is_all_of_the_edit(run):
    result = run(CACHED("s"), fenced("def shout(s):\n    return s"), hint="drop the cache")
    assert "@cache" not in result.full_output


def test_a_class_keeps_its_decorator_too(run):
    cell = f"from functools import total_ordering\n@total_ordering\n{ACCOUNT}"
    cell += "    def __lt__(self, other):\n        return True\n"
    reply = fenced(f"{ACCOUNT}    def reset(self):\n        self.balance = 0")
    result = run(cell, reply, hint="add a reset method")
    assert "@total_ordering\nclass" in result.full_output and "def reset" in result.full_output


@pytest.mark.parametrize(
    ("example", "is_added"), [("with up('a') as s: s", 1), ("[*up('a')][0]", 0)]
)
def test_a_stub_gets_the_replys_decorator_only_if_it_needs_that(run, example, is_added):
    prompt = f'def up(s):\n    """\n    >>> {example}\n    \'A\'\n    """\n'
    reply = "import contextlib\n@contextlib.contextmanager\ndef up(s):\n    yield s.upper()"
    result = run(prompt, fenced(reply))
    assert (result.status, result.full_output.count("@")) == ("SUCCESS", is_added)


@pytest.mark.parametrize(
    ("hint", "status"),
    [
        ("so Account().deposit(-5) should give 0", "PARTIAL"),
        ("so Account.deposit(-5) should give 0", "SUCCESS"),
        ("so Account().deposit should be 0", "SUCCESS"),
    ],
)
def test_a_call_of_a_method_in_a_hint_is_an_example(run, hint, status):
    reply = fenced(ACCOUNT.replace("+= amount", "+= abs(amount)"))
    assert run(ACCOUNT, reply, hint=hint).status == status


@pytest.mark.parametrize(
    ("decorator", "header", "hint", "is_kept"),
    [
        ("staticmethod", "f(self, n)", "make it an ordinary method", False),
        ("staticmethod", "f(n, k=2)", "double it", True),
        ("functools.cache", "f(n)", "drop the sign and keep the cache", True),
        ("functools.lru_cache(9)", "f(n)", "double it, with no LRU cache", False),
        ("functools.lru_cache(9)", "f(n, k=2)", "double it", True),
    ],
)
def test_a_decorator_goes_where_the_edit_is_about_it(run, decorator, header, hint, is_kept):
    cell = f"import functools\nclass A:\n    @{decorator}\n    def f(n):\n        return n\n"
    result = run(cell, fenced(f"def {header}:\n    return 2 * n"), hint=hint, no_doctests=True)
    assert ("@" in result.full_output, "decorator" in str(result.warnings)) == (is_kept, is_kept)


def test_a_reply_with_two_versions_gets_no_word_on_decorators(run):
    reply = "\nOr:\n".join(fenced(f"def f(n):\n    return {code}") for code in ("n + n", "2 * n"))
    assert "decorator" not in str(
        run("def f(n):\n    return n\n", reply, hint="f(3) -> 6").warnings
    )


POINT = """class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def shift(self, d):
        return Point(self.x + d, self.y + d)
"""
NORM = "\n    def norm(self):\n        return (self.x**2 + self.y**2) ** 0.5\n"


@pytest.mark.parametrize("slip", [(" ** 0.5", ""), ("norm", "size")])
@pytest.mark.parametrize(
    ("claim", "hint"),
    [
        ("\nassert Point(3, 4).norm() == 5", "add a norm method"),
        ("\np = Point(3, 4)\nassert p.norm() == 5", "add a norm method"),
        ("", "add a norm method: Point(3, 4).norm() -> 5.0"),
    ],
)
def test_a_new_method_is_judged_by_the_example_that_calls_it(run, claim, hint, slip):
    replies = [fenced(POINT + NORM.replace(*slip)), fenced(POINT + NORM)]
    result = run(POINT + claim, replies, hint=hint)
    assert (result.status, result.evidence, result.prompt) == ("SUCCESS", "user", POINT + claim)
    assert "** 0.5" in result.full_output and "size" not in result.full_output
    assert rechecked(result.full_output, result, run.settings, {}).evidence == "user"


@pytest.mark.parametrize("said", ["Point(6, 8).norm() -> 10.0", "and keep it short"])
def test_a_new_method_stays_an_edit_after_a_correction(run, said):
    session = run.open(POINT, fenced(POINT + NORM), hint="add norm: Point(3, 4).norm() -> 5.0")
    session.final()
    session.correct(said)
    result = session.final()
    assert result.status == "SUCCESS" and "** 0.5" in result.full_output
    assert "NotImplementedError" not in result.prompt


def test_an_example_in_words_may_pass_another_instance(run):
    dot = "\n    def dot(self, other):\n        return self.x * other.x + self.y * other.y\n"
    result = run(POINT, fenced(POINT + dot), hint="add dot: Point(1, 2).dot(Point(3, 4)) -> 11")
    assert result.evidence == "user"


def test_old_code_that_lacked_the_new_method_is_not_said_to_have_passed(run):
    edited = POINT.replace("= x, y", "= x, y\n        self.z = 0") + NORM
    claims = "\nassert Point(3, 4).norm() == 5\nassert Point(3, 4).norm() + Point(3, 4).z == 5"
    result = run(POINT + claims, fenced(edited), hint="add a norm method and a z field")
    assert result.evidence == "user" and "before the change" not in result.verdict


def test_a_new_property_has_the_verdict(run):
    reply = fenced(POINT + NORM.replace("    def", "    @property\n    def"))
    result = run(f"{POINT}\nassert Point(3, 4).norm == 5", reply, hint="add a norm property")
    assert (result.evidence, [part.name for part in result.parts]) == ("user", ["Point.norm"])


def test_a_method_that_the_hint_does_not_name_gets_no_stub(run):
    prompt = f"{POINT}\nassert Point(3, 4).shfit(1).x == 2"
    result = run(prompt, fenced(POINT.replace("+", "-")), hint="make the shift method subtract")
    assert "def shfit" not in result.full_output


def test_a_new_field_is_judged_by_the_example_that_reads_it(run):
    def with_z(value):
        return fenced(
            POINT.replace("y):", "y, z=0):").replace("= x, y", f"= x, y; self.z = {value}")
        )

    prompt = f"{POINT}\nassert Point(3, 4, 5).z == 5"
    result = run(prompt, [with_z("y"), with_z("z")], hint="add a z field")
    assert result.evidence == "user" and "self.z = z" in result.full_output


@pytest.mark.parametrize("claim", ["", "\nassert Point(1, 1).shift(1).x == 2"])
def test_an_edit_gets_the_new_field_that_it_uses(run, claim):
    more = POINT + "\n    def flip(self):\n        return Point(self.y, self.x)\n"
    edited = more.replace("= x, y", "= x, y\n        self.moves = 0")
    edited = edited.replace("d):\n", "d):\n        self.moves += 1\n")
    result = run(more + claim, fenced(edited), hint="count the moves", no_doctests=True)
    assert result.full_output == edited + claim and "also wrote" not in str(result.warnings)


@pytest.mark.parametrize("header", ["greet(name, word)", "greet(name, how='Hi')"])
def test_a_call_that_does_not_fit_an_edits_header_is_the_edits_fault(run, header):
    prompt = "def greet(name):\n    return 'Hi ' + name\n\n"
    prompt += "assert greet('A') == 'Hi A'\nassert greet('A', word='Yo') == 'Yo A'"
    right = "def greet(name, word='Hi'):\n    return f'{word} {name}'"
    wrong = f"def {header}:\n    return 'Hi ' + name"
    result = run(prompt, [fenced(wrong), fenced(right)], hint="add an optional word")
    assert (result.status, result.evidence) == ("SUCCESS", "user")


CLIP = '''def clip(text, most=None):
    """
    >>> clip(" a ")
    'a'
    """
    if most:
        text = text[:most]
    return text
'''


def test_a_comment_in_place_of_the_users_lines_is_refused(run):
    short = "# ... same as before ...\nreturn text.strip()"
    whole = CLIP.replace("return text", "return text.strip()")
    result = run(CLIP, [short, fenced(whole)], repair=True)
    assert result.full_output == whole and "in place of code" in result.attempts[1].rejected


def test_a_parameter_that_a_change_no_longer_uses_is_named(run):
    result = run(CLIP, "return text.strip()", repair=True)
    assert result.warnings == ("`clip` no longer uses its parameter `most`.",)
