"""A backup puts back whatever a statement did to the variables, for every name that sees them."""

import pytest
from sklearn.utils import Bunch

from doctest_complete.notebook.effect import Effect
from doctest_complete.tables.backup import Backup, TooLarge

SET_UP = """
import numpy as np, pandas as pd, polars as pl
class Box: ...
t, s, p = pd.DataFrame({'a': [1, 2]}), pd.Series([1.0, None], name='s'), pl.DataFrame({'a': [1, 2]})
x = np.arange(4); view = x[1:]
box = Box(); box.rows = [{'k': 1}]
tables = {'t': t}
def state(): return repr([t, s, p, view, vars(box), tables, t.index.name, globals().get('new')])
"""


@pytest.mark.parametrize(
    "code",
    [
        "t.loc[0, 'a'] = 9",
        "t['b'] = 1; t = t.head(1)",
        "t.drop(columns='a', inplace=True)",
        "t.index.name = 'row'",
        "t['a'] = t['a'].astype(float)",
        "tables['t']['a'] *= 2; tables['u'] = 1",
        "s.fillna(0, inplace=True); s.name = 'other'",
        "p[0, 'a'] = 9",
        "p = p.with_columns(b=1)",
        "x += 1",
        "box.rows[0]['k'] = 2; box.more = 1",
        "del t; t = new = 1",
    ],
)
def test_it_sees_the_change_and_takes_it_back(code):
    names = {"__name__": "__main__"}
    exec(SET_UP, names)
    before, wanted = names["state"](), ["t", "s", "p", "x", "box", "tables", "new"]
    backup = Backup(names, wanted, 10**6)
    assert not backup.changed(names)
    exec(code, names)
    backup.restore(names, backup.touched())
    assert names["state"]() == before and not backup.changed(names)


def after(step, later=""):
    names = {"__name__": "__main__"}
    exec(SET_UP, names)
    effect = Effect(names, step, 10**6)
    exec(step, names)
    effect.finish()
    exec(later, names)
    return effect, names


def test_undo_leaves_later_work_on_a_table_that_the_step_only_unbound():
    effect, names = after("t = t.head(1)", "tables['t']['later'] = 1")
    assert not effect.obstacle()
    effect.undo()
    assert names["t"] is names["tables"]["t"] and list(names["t"]) == ["a", "later"]


def test_a_table_that_the_step_changed_and_unbound_is_still_followed():
    step = "t['b'] = 1; t = t.head(1)"
    assert after(step, "tables['t']['later'] = 1")[0].obstacle()
    effect, names = after(step)
    effect.undo()
    assert list(names["tables"]["t"]) == ["a"]
    effect.redo()
    assert (list(names["tables"]["t"]), len(names["t"])) == (["a", "b"], 1)


def test_a_read_only_view_comes_back_with_its_base():
    names = {"__name__": "__main__"}
    exec(SET_UP + "view.flags.writeable = False", names)
    effect = Effect(names, "x += 1; view", 10**6)
    names["x"] += 1
    effect.finish()
    effect.undo()
    assert list(names["view"]) == [1, 2, 3]


def test_it_is_bounded():
    with pytest.raises(TooLarge):
        Backup({"xs": list(range(10**5))}, ["xs"], 10**6)


def test_a_bundle_of_data_that_nothing_has_touched_is_unchanged():
    names = {"bundle": Bunch(sizes=[1, 2])}
    assert Backup(names, names, limit=10**6).changed(names) == []
