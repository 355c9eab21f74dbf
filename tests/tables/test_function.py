import pytest

from doctest_complete.engine.steps import function
from doctest_complete.tables.deciding import Wish
from doctest_complete.tables.scene import Scene


@pytest.mark.parametrize(
    ("code", "call", "lost"),
    [
        ("a, b = t[:6], t[6:]\n(a, b)", "a, b = f(t)\na, b", ""),
        ("t['n'] = 1\nt.n.sum()", "f(t)", "`t`"),
        ("t.dropna(inplace=True)\nlen(t)", "f(t)", "`t`"),
        ("a = t[:6]\nb = t[6:]\nb", "b = f(t)\nb", "`a`"),
        ("for k in 'ab':\n    t[k] = 1\nt", "t = f(t)\nt", ""),
        ("t.plot()\nplt.show()", "f(t)", ""),
    ],
)
def test_a_function_leaves_the_steps_variables_or_says_so(monkeypatch, code, call, lost):
    monkeypatch.setattr(function, "_doctest", lambda *_: ())
    scene = Scene(variables=frozenset("t"), data=frozenset("t"))
    cell, _, warnings = function.made(code, "f", (), Wish("work", "work"), scene, None)
    assert cell.endswith(f"\n\n\n{call}")
    assert warnings[1:] == ((function.NOT_KEPT.format(lost),) if lost else ())


def test_a_function_copies_a_table_that_it_changes_before_it_binds_the_name(monkeypatch):
    monkeypatch.setattr(function, "_doctest", lambda *_: ())
    scene = Scene(variables=frozenset("t"), data=frozenset("t"))
    code = "t['v'] /= 2\nt = t.sort_values('v')\nt"
    assert "t = t.copy()" in function.made(code, "f", (), Wish("work", "work"), scene, None)[0]
