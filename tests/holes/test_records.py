import pytest

from doctest_complete.holes.placement import completion_for, problem, program
from doctest_complete.source.syntax import parse
from doctest_complete.values.errors import InputError
from tests.holes.reading import deliver, lines_of, load, record

FILE = '''\
"""A module, whose docstring says: def or class."""
import math

TABLE = {
    "a": (1, "it's"),
    "b": [2],
}


class Shape:
  """A shape.

  With two paragraphs (of prose.
  """

  def area(self, scale):
    try:
      if scale > 1:
        return math.pi * max(
            scale, 2)
      elif scale:
        raise ValueError("small")
    except ValueError:
      return 0

  @staticmethod
  def name(kind):
    """The name."""'''
BODY = "text = '''a\n  b'''\nif kind:\n    return text"
PLACED = "\n    text = '''a\n  b'''\n    if kind:\n      return text"


def test_a_window_may_start_anywhere():
    for start in range(FILE.index("@staticmethod") - 1):
        target = record(FILE[start:])
        assert (target.name, target.owner, target.prose) == ("name", "class", "The name."), start
        assert completion_for(target, BODY) == PLACED
        assert problem(target, BODY) is None
        assert deliver(target, BODY, []) == FILE[start:] + PLACED


@pytest.mark.parametrize("start", [0, FILE.index("With two")])
def test_a_line_record_may_stop_anywhere(start):
    for end in range(FILE.index("def area"), len(FILE)):
        target, rest = record(FILE[start:end], "LINE"), FILE[end:].partition("\n")[0]
        assert parse(target.skeleton), end
        if rest.strip():
            assert problem(target, rest) is None, end
            assert completion_for(target, rest) == rest


def test_a_method_has_an_entry_only_while_its_class_is_in_the_window():
    assert record(FILE[FILE.index('"b"') :]).entry == "Shape.name"
    cut_off = record(FILE[FILE.index("With two") :])
    assert (cut_off.qualname, cut_off.entry) == ("name", "")


def test_what_parses_is_kept_on_its_own_line():
    prompt = "a, b)\n    return c\n\nimport math\nprint 'old'\ndef root(x):"
    tried = program(record(prompt), "return math.sqrt(x)")
    assert load(tried.source).root(4) == 2
    assert lines_of(tried) == (7, 7)


def test_the_target_is_at_the_end_whatever_else_is_unfinished():
    assert record("def a():\n    pass\n@abstractmethod\ndef b():").name == "b"


@pytest.mark.parametrize(
    ("prompt", "code"),
    [
        ("def f(g):\n    @wraps(g)", "def inner():\n    return g()\nreturn inner"),
        ("def f(g):\n    try:\n        g()", "except OSError:\n    pass"),
        ("def f(g):\n    # first", "return g"),
        ("def f(g):\n    for x in g:", "print(x)"),
        ("def f(g):\n    'Doc.'\n    ", "return g"),
    ],
)
def test_prompt_and_completion_are_valid_as_they_stand(prompt, code):
    target = record(prompt)
    assert problem(target, code) is None
    assert parse(prompt + completion_for(target, code))


def test_a_function_inside_an_open_try_still_runs():
    tried = program(record("try:\n    def f():"), "return 1")
    assert load(tried.source).f() == 1


def test_names_of_a_function_that_is_cut_off_are_no_error():
    assert problem(record("1)\n    def bump():"), "nonlocal n\nn += 1") is None


def test_the_task_is_never_inferred_from_the_prompt():
    assert record("def f(x):", "LINE").task_type == "LINE"
    with pytest.raises(InputError, match="does not end in a function"):
        record("x = ")
