import pytest

from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.scene import Scene
from doctest_complete.tables.statements import read

DATA = frozenset({"t", "a", "xs"})
SCENE = Scene(names=DATA | {"np"}, modules=frozenset({"np"}), data=DATA, indexes={"t": [], "a": []})


def reading(words, *blocks):
    return read("\n".join(f"```python\n{each}\n```" for each in blocks), Wish(words, words), SCENE)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("the commonest cities", "counts = t['city'].value_counts()\ncounts.head()"),
        ("add n and show the first rows", "t['n'] = 1\nt.head()"),
        ("a with a zero", "np.append(a, 0)"),
        ("backwards", "t.reverse()"),
        ("one more label", "t.columns.insert(0, 'n')"),
        ("the full rows", "t.dropna(inplace=False)"),
    ],
)
def test_code_that_ends_in_its_outcome_stays_as_it_is(words, code):
    assert reading(words, code).code == code


@pytest.mark.parametrize(
    ("code", "last"),
    [("t['n'] = 1\nprint(t.head())", "t"), ("xs.append(1)", "xs"), ("t.insert(0, 'n', 1)", "t")],
)
def test_a_change_ends_in_what_it_changed(code, last):
    assert reading("add n", code).code.split("\n")[1:] == [last]


@pytest.mark.parametrize(
    ("block", "is_named"),
    [
        ("t['n'] = t.v * 2", True),
        ("t.v.sum()", True),
        ("t = t.dropna()", False),
        ("print(t.head())", False),
        ("[1, 2]\ndtype: int64", False),
        ("array([1, 2])", False),
    ],
)
def test_a_later_block_of_new_code_is_named(block, is_named):
    found = reading("clean t", "t = t.dropna()", block)
    assert (found.code, found.later) == ("t = t.dropna()\nt", block if is_named else "")
