"""Code for an older pandas is respelt without the model, where a run shows that this helps."""

import pandas as pd
import pytest

from doctest_complete import answer
from doctest_complete.tables.idioms import respellings

needs_pandas_3 = pytest.mark.skipif(pd.__version__ < "3", reason="The old spellings still run.")


def readings():
    days = pd.to_datetime(["2024-01-05", "2024-01-20", "2024-02-01"])
    return {"t": pd.DataFrame({"k": ["a", "b", "a"], "v": [1.0, None, 3.0]}, index=days)}


@needs_pandas_3
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("t['v'].fillna(0, inplace=True)", "t['v'] = t['v'].fillna(0)\nt"),
        ("t.v.clip(upper=2, inplace=True)", "t.v = t.v.clip(upper=2)\nt"),
        (
            "t['v'].fillna(method='bfill', limit=1, inplace=True)",
            "t['v'] = t['v'].bfill(limit=1)\nt",
        ),
        ("t.groupby(level=0).mean()", "t.groupby(level=0).mean(numeric_only=True)"),
        ("t.resample('M').mean()", "t.resample('ME').mean(numeric_only=True)"),
        ("t.groupby(pd.Grouper(freq='2Q')).v.sum()", "t.groupby(pd.Grouper(freq='2QE')).v.sum()"),
        ("t.v.rolling('48H').mean()", "t.v.rolling('48h').mean()"),
        ("t.k.str.split(' ', 1).str[0]", "t.k.str.split(' ', n=1).str[0]"),
        ("pd.concat([t.drop('k', 1), t], 0)", "pd.concat([t.drop('k', axis=1), t], axis=0)"),
        ("t.median().mean()", "t.median(numeric_only=True).mean()"),
    ],
)
def test_a_step_is_respelt_after_one_request(step, old, new):
    result = step("tidy t", readings(), old, strategy="flat").final()
    assert (result.status, result.code, len(result.requests)) == ("SUCCESS", new, 1)
    assert [attempt.made for attempt in result.attempts] == ["sampled", "fixed"]


@needs_pandas_3
@pytest.mark.parametrize(
    "code",
    [
        "t['v'][t.k == 'a'].fillna(0, inplace=True)\nt",
        "t[t.k == 'b'].v.fillna(0, inplace=True)\nt.v.mean()",
        "t.groupby('k').v.fillna(method='ffill', inplace=True)\nt",
        "t['v'].fillna(0, inplace=True).sum()",
        "t[['k', 'v']].corr()",
        "t.resample('M').w.sum()",
    ],
)
def test_what_no_respelling_mends_still_fails(step, code):
    result = step("tidy t", readings(), code, max_iterations=1).final()
    assert (result.status, result.code) == ("PARTIAL", code)


@needs_pandas_3
def test_the_warning_of_a_lost_change_is_quoted_whole(step):
    result = step("tidy t", readings(), "t['v'].iloc[0] = 2", max_iterations=1).final()
    assert "always behaves as a copy" in result.verdict


@needs_pandas_3
def test_a_change_in_place_that_works_is_kept(step):
    code = "tables = {'a': t}\ntables['a'].fillna(method='ffill', inplace=True)\nt"
    result = step("tidy t", readings(), code, strategy="flat").final()
    assert result.code == "tables = {'a': t}\ntables['a'].ffill(inplace=True)\nt"


@pytest.mark.parametrize("code", ["t.mean()", "t.groupby('v').mean(numeric_only=True)"])
def test_the_columns_that_a_mean_leaves_out_are_named(step, code):
    result = step("means of t", readings(), code, strategy="flat").final()
    assert "It leaves out the text in `k`." in result.summary
    assert len(result.requests) == 1


@pytest.mark.parametrize(
    "owner", ["t.v", "t.groupby('k')", "t.resample('D')[['v']]", "t.groupby(level=0)[['v']]"]
)
def test_a_key_or_a_column_that_was_not_picked_is_not_said_to_be_left_out(step, owner):
    result = step("means", readings(), f"{owner}.mean(numeric_only=True)", strategy="flat").final()
    assert result.status == "SUCCESS" and "leaves out" not in result.summary


def test_a_mean_that_leaves_out_numbers_is_repaired_and_outvotes_nothing(step):
    names = {"t": pd.DataFrame({"k": ["a", "b"], "price": ["$1.50", "$2"], "v": [1, 2]})}
    lazy, right = "t.groupby('k').mean()", "t.price.str[1:].astype(float).groupby(t.k).mean()"
    result = step("mean price by k", names, lazy, right, lazy).final()
    assert result.code == right
    assert "`price` is left out, as its numbers are stored as text." in result.requests[1].user


def test_comments_and_layout_are_kept():
    code = '(\n    t\n    # no refunds\n    .query("v < 1_000")  # why\n    .mean()\n)'
    assert list(respellings(code)) == [code.replace("mean()", "mean(numeric_only=True)")]


def test_code_that_runs_is_left_as_it_is(step):
    code = "t.drop(columns='k').mean()"
    assert step("means of t", readings(), code).final().code == code


@needs_pandas_3
def test_a_click_vouches_for_no_respelling(step):
    names = {"t": pd.DataFrame({"v": [1, 2, 6]})}
    asked = step("middle of t", names, "t.mean()", "t.median()").final()
    names["t"]["k"] = "a"
    result = answer(asked, "1", namespace=names, max_iterations=1)
    assert (result.status, result.evidence) == ("PARTIAL", "none")


def test_only_the_old_spelling_changes():
    code = 'u = t[t.size == "M"]  # Größe\nu.to_period("M")\nu.resample("M").size()'
    assert list(respellings(code)) == [code.replace('resample("M")', "resample('ME')")]


def test_a_call_inside_a_string_is_respelt_in_its_place_or_not_at_all():
    code = "# Months\nf\"{t.resample('M').size()}\""
    assert list(respellings(code)) in ([], [code.replace("'M'", "'ME'")])
