import pytest

from doctest_complete.prompts.reply import read_header, read_tier
from tests.prompts.targets import fenced, target_of


@pytest.mark.parametrize(
    "reply",
    [
        "```python\ndef mean(xs):",
        "def mean(xs)",
        "Sure!\n"
        + fenced('@fast\ndef mean(xs):\n    """Mine.\n\n    >>> mean([1])\n    1\n    """'),
        "def total(xs): return sum(xs)\ndef mean(xs): return total(xs)\ndef main(): mean([1])",
    ],
)
def test_only_the_signature_is_the_models(reply):
    assert read_header(reply, "the mean") == 'def mean(xs):\n    """the mean"""'


def test_defining_the_header_runs_nothing():
    reply = "def f(a: boom(), b: list[int] = [1], *, c: pd.Series = boom()) -> boom():"
    namespace = {}
    exec(read_header(reply, "words"), namespace)
    assert namespace["f"].__defaults__ == ([1],)
    assert namespace["f"].__kwdefaults__ == {"c": None}
    assert namespace["f"].__annotations__["b"] == list[int]


def test_a_builtin_is_not_hidden():
    assert read_header("def sum(xs):", "add up").startswith("def sum_(xs):")


@pytest.mark.parametrize("words", ['say "hi"', 'a """ b', "split on \\n", "two\nlines", 'x""""'])
def test_the_users_words_survive(words):
    assert target_of(read_header("def f(x):", words)).prose == words


@pytest.mark.parametrize(
    "reply", ["", "No.", "return 1", "def f(x, x):", "def f(x", f"def f(x: {'a+' * 400}a):"]
)
def test_no_header(reply):
    assert read_header(reply, "words") is None


@pytest.mark.parametrize(
    ("reply", "tier"),
    [
        ("3", 3),
        ("Answer: 2", 2),
        ("Tier 4, as it needs 1 database", 4),
        ("I would say 5.", 5),
        ("12", None),
        ("2.5", None),
        ("", None),
    ],
)
def test_tier(reply, tier):
    assert read_tier(reply) == tier
