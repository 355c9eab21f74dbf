import base64
import doctest

import numpy as np
import pandas as pd
import polars as pl
import pytest

from doctest_complete import Result, answer
from doctest_complete.engine.api import open_session
from doctest_complete.engine.existing import rechecked
from doctest_complete.engine.steps import trials
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.model import CutOff
from doctest_complete.values.settings import Settings
from tests.scripted import ScriptedModel

MONEY = {"amount": ["$1,200.50", "$3.00", "4.5"] * 50}
READ = (
    "def read(s):\n    try:\n        return float(s)\n    except ValueError:\n        return None"
)
COERCE = "t['amount'] = pd.to_numeric(t['amount'], errors='coerce')"
PARSE = "t['amount'] = t['amount'].str.replace('[$,]', '', regex=True).astype(float)"
SUM, MEAN = "t.groupby('k')['v'].sum()", "t.groupby('k')['v'].mean()"


def small():
    return {"t": pd.DataFrame({"k": ["a", "b", "a"], "v": [1, 2, 3], "note": "x"})}


def sent(result):
    return "\n".join(request.user + request.prefill for request in result.requests)


def test_a_step_is_repaired_with_the_values_that_it_lost_and_ends_in_its_outcome(step):
    names = {"t": pd.DataFrame(MONEY)}
    result = step("convert amount in t to numbers", names, COERCE, PARSE).final()
    assert (result.status, result.evidence, result.task_type) == ("SUCCESS", "weak", "STEP")
    assert result.full_output == f"{PARSE}\nt"
    assert "It cannot read '$1,200.50', '$3.00'" in sent(result)
    assert "coerce" not in sent(result)
    (column,) = result.preview.table.columns
    assert (column.cells[:2], column.is_changed) == (("1200.5", "3.0"), True)
    assert "→ float64" in result.preview.changes[0]
    assert names["t"]["amount"][0] == "$1,200.50"
    assert Result.from_dict(result.to_dict()) == result


@pytest.mark.parametrize(
    ("library", "code"),
    [
        (pd, COERCE),
        (pd, "t['n'] = pd.to_numeric(t['amount'], errors='coerce')"),
        (pd, "pd.to_numeric(t.amount, errors='coerce').fillna(0).sum()"),
        (pd, "t['amount'] = t['amount'].map({'4.5': 4.5})"),
        (pd, "t.apply(pd.to_numeric, errors='coerce').shift().sum()"),
        (pd, "sum(pd.to_numeric(each, errors='coerce') for each in t.amount)"),
        (pd, "from pandas import to_numeric as read\nread(t.amount, errors='coerce').sum()"),
        (pd, f"{READ}\nt['n'] = t.amount.apply(read)"),
        (pd, "t['amount'] = [None if '$' in each else float(each) for each in t.amount]"),
        (pl, "t.select(pl.col('amount').cast(pl.Float64, strict=False).sum())"),
        (pl, "t['amount'].cast(pl.Float64, strict=False).sum()"),
        (pl, "t.lazy().select(pl.col('amount').cast(pl.Float64, strict=False).sum())"),
        (pl, "t.lazy().group_by(1).agg(pl.col('amount').cast(pl.Float64, strict=False).sum())"),
        (pl, "t.cast({'amount': pl.Float64}, strict=False).sum()"),
        (pd, "n = pd.to_numeric(t.amount, errors='coerce')\nn.isna().sum(), n.sum()"),
        (pl, "t = t.with_columns(pl.col('amount').cast(pl.Float64, strict=False))"),
        (pl, "t.with_columns(n=pl.col('amount').cast(pl.Float64, strict=False))['n'].sum()"),
    ],
)
def test_what_still_destroys_values_is_partial(step, library, code):
    result = step(
        "amount in t as numbers", {"t": library.DataFrame(MONEY)}, code, max_iterations=1
    ).final()
    assert result.status == "PARTIAL"
    assert "100 of 150 values" in result.verdict


@pytest.mark.parametrize(
    ("words", "values", "code"),
    [
        ("the number in amount of t", ["a 1", "b"], "t['n'] = t.amount.str.extract(r'(\\d)')[0]"),
        ("amount in t before", ["1", "2"], "t['amount'] = pd.to_numeric(t.amount).shift()"),
        ("amount in t as numbers", ["1", "n/a", ""], COERCE),
        ("the previous amount in t", [1, 2, 3], "t['amount'] = t['amount'].shift()"),
    ],
)
def test_gaps_that_no_conversion_made_are_only_counted(step, words, values, code):
    result = step(words, {"t": pd.DataFrame({"amount": values})}, code, strategy="flat").final()
    assert (result.status, len(result.attempts)) == ("SUCCESS", 1)
    assert " missing" in result.preview.changes[-1]


@pytest.mark.parametrize(
    ("library", "code"),
    [
        (pd, "t[pd.to_numeric(t.amount, errors='coerce').isna()]"),
        (pd, "n = pd.to_numeric(t.amount, errors='coerce')\nt[n.isna()]"),
        (pl, "t.filter(pl.col('amount').cast(pl.Float64, strict=False).is_null())"),
        (
            pd,
            "n = pd.to_numeric(t.amount, errors='coerce')\n"
            "n.fillna(pd.to_numeric(t.amount.str.replace('[$,]', '', regex=True), "
            "errors='coerce'))",
        ),
    ],
)
def test_a_value_that_is_only_looked_for_or_read_later_is_not_lost(step, library, code):
    result = step("work on t", {"t": library.DataFrame(MONEY)}, code, strategy="flat").final()
    assert (result.status, len(result.attempts)) == ("SUCCESS", 1)


def test_words_spare_the_repair_of_lost_values_and_a_click_accepts_them(step):
    words = "amount in t as numbers, bad ones as NaN"
    session = step(words, {"t": pd.DataFrame(MONEY)}, COERCE, strategy="flat")
    asked = session.final()
    assert (asked.status, len(asked.requests)) == ("PARTIAL", 1)
    session.answer("1")
    accepted = session.final()
    assert (accepted.status, accepted.evidence) == ("SUCCESS", "user")
    assert "100 of 150 values" in asked.verdict and "100 of 150 values" in accepted.verdict
    formatted = accepted.full_output.replace("'", '"') + "  # Mine."
    again = rechecked(formatted, accepted, session.tools.settings, session.tools.namespace)
    assert again.evidence == "user"


@pytest.mark.parametrize(
    ("library", "code", "said"),
    [
        (pd, "t[t.v > 9]", "The result is empty"),
        (pd, "t[t.k != 'A']", "No value of `k` is 'A'. It holds 'a', 'b'."),
        (pl, "t.filter(pl.col('k').is_in(['A'])).height", "No value of `k` is 'A'."),
        (pd, "t.merge(u, on='k').v.sum()", "gives 6: rows are multiplied, and 1 of the first"),
        (
            pl,
            "t.join(u.head(1), on='k')",
            "gives 2: 1 of the first have no match. Keys with no match: 'b'.",
        ),
        (pl, "t.lazy().join(u.lazy().head(1), on='k')", "gives 2: 1 of the first have no match."),
        (pd, "for _, row in t.iterrows():\n    row['v'] = 0", "It changes nothing in `t`."),
        (pd, "t['m'] = t.groupby('k').v.sum()", "`m` is missing in all 3 rows."),
        (pd, "t['m'] = t.k.map({'a': 1})", "1 of 3 values of `k` found no match."),
        (pd, "t.loc[0, 'k'] = ' A'", "2 labels of `k` differ only in case or spaces."),
        (pd, "t.loc[0, 'k'] = 'A'\n(t.k == 'a').sum()", "also holds 'a' in other spellings"),
        (pd, "t['k'] = t['k'].str.strip()", "It changes nothing in `t`."),
    ],
)
def test_a_doubtful_outcome_drives_a_repair_and_is_said(step, library, code, said):
    t = library.DataFrame({"k": ["a", "b", "a"], "v": [1, 2, 3]})
    names = {"t": t, "u": library.DataFrame({"k": ["a"] * 3})}
    result = step("work on t and u", names, code, strategy="flat").final()
    assert result.status == "SUCCESS"
    assert said in result.verdict
    assert said in result.requests[1].user


@pytest.mark.parametrize("code", [COERCE, "t['amount'].astype(float)", "t[t.amount == 'x']"])
def test_a_remote_model_sees_no_value_even_in_a_repair(step, code):
    names = {"t": pd.DataFrame(MONEY), "In": ["", "t = t[t.amount != '$3.00']"]}
    result = step("now convert amount", names, code, remote=True, max_iterations=2).final()
    assert "t[t.amount != '<private 1>']" in sent(result)
    assert not any(text in sent(result) for text in ("1,200", "3.00", "4.5", "150"))
    assert any("--send-values" in warning for warning in result.warnings)


def test_an_option_that_spoils_values_is_dropped_without_the_model(step):
    code = "t['day'] = pd.to_datetime(t['day'], format='mixed')"
    names = {"t": pd.DataFrame({"day": ["03/04/2024", "25/01/2024"]})}
    result = step("parse day in t", names, code, max_iterations=1).final()
    assert "'25/01/2024' became 2024-01-25 and '03/04/2024' became 2024-03-04" in result.verdict
    code = "t['day'] = pd.to_datetime(t['day'], format='%Y-%d-%m')"
    names = {"t": pd.DataFrame({"day": ["2024-03-09"]})}
    result = step("parse day in t", names, code, strategy="flat").final()
    assert (result.code, len(result.requests)) == ("t['day'] = pd.to_datetime(t['day'])\nt", 1)


def test_a_change_that_is_only_shown_is_doubted(step):
    result = step("fill the gaps of v in t", small(), "t.v.fillna(0)", strategy="flat").final()
    assert "It changes no variable." in result.verdict


def test_a_model_that_continues_gives_the_cause_before_the_repair(step):
    session = step("v by k in t", small(), "t.V", strategy="flat")
    replies = iter(["\nt.V\n", " `V` is no column:", f"\n{SUM}\n"])
    model = session.tools.model
    model.continues, model.script = True, lambda request: request.prefill + next(replies)
    assert session.final().full_output == SUM
    assert "`V` is no column:" in model.requests[2].prefill


def test_a_credential_is_neither_sent_nor_shown(step):
    names = {"t": pd.DataFrame({"user": ["ann"], "password": ["hunter2"]})}
    result = step("show t", names, "t.password.astype(int)", "t", strategy="flat").final()
    assert result.status == "SUCCESS"
    assert "hunter2" not in result.to_json()


def test_the_first_result_comes_at_once_and_rivals_only_raise_a_question(step):
    names = small()
    session = step("v by k in t", names, SUM, MEAN, f"{MEAN}.reset_index(name='m')", SUM)
    results = session.results()
    first = next(results)
    assert (first.comparing, len(first.requests), first.full_output) == (True, 1, SUM)
    session.keep()
    del names["t"]
    (last,) = results
    assert last.full_output == SUM
    assert [(option.output, option.votes) for option in last.question.options] == [
        (SUM, 2),
        (MEAN, 2),
    ]
    assert last.question.options[1].preview.table.rows == [("a", "2.0"), ("b", "2.0")]
    with pytest.raises(InputError, match="from 1 to 2"):
        session.answer("3")
    session.answer(MEAN)
    chosen = session.final()
    assert (chosen.evidence, chosen.full_output, chosen.question) == ("user", MEAN, None)
    assert not chosen.requests


def test_a_stored_question_is_answered_without_a_model(step):
    result = step("v by k in t", small(), SUM, SUM, MEAN).final()
    chosen = answer(Result.from_dict(result.to_dict()), "2", namespace=small())
    assert (chosen.evidence, chosen.full_output) == ("user", MEAN)


def test_a_sounder_rival_is_offered_and_taken_only_on_a_click(step):
    session = step("b rows of t", small(), "t[t.k == 'B']", "t[t.k == 'B']", "t[t.k == 'b']")
    results = session.results()
    next(results)
    session.keep()
    (last,) = results
    assert (last.full_output, last.better.code) == ("t[t.k == 'B']", "t[t.k == 'b']")
    session.accept()
    assert session.final().full_output == "t[t.k == 'b']"


def test_a_correction_revises_the_code_and_stays_in_the_prompt(step):
    session = step("v by k in t", small() | {"u": [1]}, SUM, MEAN, strategy="flat")
    session.final()
    session.correct("the mean,\nnot the sum")
    result = session.final()
    assert (result.full_output, result.prompt) == (MEAN, "v by k in t; the mean, not the sum")
    assert SUM in sent(result)


def test_only_the_chosen_candidate_runs_on_the_whole_of_a_large_table(step, monkeypatch):
    monkeypatch.setattr(trials, "LARGE_ROWS", 5000)
    names = {"t": pd.DataFrame({"v": np.ones(6000, int)})}
    result = step("total v in t", names, "t.v.sum()", "len(t)", "t.v.max()", "t.v.count()").final()
    assert (result.full_output, result.preview.output) == ("t.v.sum()", "6000")
    mine, other = result.question.options
    assert (mine.votes, other.preview.output) == (3, "1")
    assert int(mine.preview.output) < 2100
    assert "excerpt of `t`" in result.question.text and "on an excerpt" in result.verdict


def test_an_empty_outcome_is_still_offered_after_its_repair(step):
    result = step("any v of 99 in t?", small(), "t[t.v == 99]", "t[t.v < 99]").final()
    assert "t[t.v == 99]" in [option.output for option in result.question.options]


def test_a_follow_up_sees_the_last_cell_and_a_figure_is_shown(step):
    names = small() | {"In": ["", SUM]}
    result = step("plot it", names, f"{SUM}.plot.bar()\nplt.show()", strategy="flat").final()
    assert result.status == "SUCCESS" and SUM in sent(result)
    assert "import matplotlib.pyplot as plt\n" in result.full_output
    assert base64.b64decode(result.preview.figures[0]).startswith(b"\x89PNG")


def test_made_up_data_are_left_out_and_code_that_ignores_the_table_is_doubted(step):
    invented = f"import pandas as pd\nt = pd.read_csv('t.csv')\nprint({SUM})"
    result = step("v by k in t", small(), "sum([1, 2, 3])", invented, strategy="flat").final()
    assert "does not use `t`" in result.attempts[0].diagnosis
    assert result.full_output == SUM


def test_a_comment_asks_for_lines_about_what_the_cell_makes(step):
    lead = "big = t[t.v > 1].rename(columns={'v': 'w'})\n# total w in big"
    result = step(lead, small(), "total = big.w.sum()", strategy="flat").final()
    assert result.full_output == f"{lead}\ntotal = big.w.sum()\ntotal"
    assert "big['w'] int64, 2 to 3" in sent(result)


def test_the_users_own_failing_lines_are_never_green(step):
    result = step("t['nope']\n# total v", small(), "t.v.sum()").final()
    assert (result.status, result.completion) == ("PARTIAL", None)
    assert "KeyError" in result.verdict


def test_a_blocked_step_is_unverified_and_has_no_effect(step, tmp_path):
    path = tmp_path / "out.csv"
    result = step("save t", small(), f"t.to_csv({str(path)!r})").final()
    assert (result.status, result.needs_kernel, path.exists()) == ("UNVERIFIED", True, False)


def test_the_blocked_line_is_named_though_the_library_tried_twice(step, tmp_path):
    line = f"np.savez({str(tmp_path / 'out.npz')!r}, t=t)"
    result = step("save t", small(), f"import numpy as np\n{line}\nlen(t)").final()
    assert f"A guard stopped `{line}`" in result.verdict


def test_a_trial_in_the_kernel_leaves_the_table_alone(step):
    names = {"t": pd.DataFrame(MONEY)}
    result = step("convert amount in t", names, PARSE, isolation="kernel").final()
    assert result.status == "SUCCESS"
    assert (set(names), names["t"]["amount"][0]) == ({"t", "pd", "pl"}, "$1,200.50")


def test_a_fix_may_neither_hide_the_error_nor_drop_the_work(step):
    hidden = "try:\n    t['w'] = t['V']\nexcept KeyError:\n    pass"
    session = step("t['w'] = t['V']", small(), hidden, "t", "t['w'] = t['v']", repair=True)
    result = session.final()
    assert "It hides KeyError" in result.attempts[1].diagnosis
    assert "It leaves out" in result.attempts[2].rejected
    assert result.diff.endswith("-t['w'] = t['V']\n+t['w'] = t['v']")


def test_statements_that_run_are_left_alone(step):
    result = step(SUM, small(), MEAN, repair=True).final()
    assert (result.status, result.completion, result.requests) == ("SUCCESS", None, ())


@pytest.mark.parametrize(
    ("library", "code", "call"),
    [
        (pd, "t['w'] = t['v'] * 2", "t = double_v(t)\nt"),
        (pd, "t.merge(u, on='k').groupby('group')['v'].sum()", "double_v(t, u)"),
        (pd, "t[t.v > 25]", "double_v(t)"),
        (pd, "t.plot(y='v')\nplt.show()", "double_v(t)"),
        (pl, "twice = t.select(pl.col('v') * 2)", "twice = double_v(t)\ntwice"),
    ],
)
def test_a_step_becomes_a_function_whose_doctest_stands_alone(step, library, code, call):
    t = library.DataFrame({"k": range(40), "v": range(40), "note": ["x"] * 40})
    u = library.DataFrame({"k": range(39, -1, -1), "group": ["a", "b"] * 20})
    session = step("double v in t", {"t": t, "u": u}, code, strategy="flat")
    before = session.final()
    session.correct("make it a function")
    result = session.final()
    assert (result.status, result.preview.table) == ("SUCCESS", before.preview.table)
    assert result.full_output.endswith(f"\n\n\n{call}")
    assert "note" not in result.full_output
    names = {"pd": pd, "pl": pl}
    exec(result.full_output.removesuffix(call), names)
    test = doctest.DocTestParser().get_doctest(names["double_v"].__doc__, names, "", "", 0)
    assert doctest.DocTestRunner().run(test) == (0, result.doctests_total)
    assert result.examples[-1].want


def test_a_fix_may_name_another_table(step):
    names = small() | {"u": pd.DataFrame({"w": [1]})}
    result = step("u['v'].sum()", names, "t['v'].sum()", repair=True, strategy="flat").final()
    assert (result.status, result.preview.output) == ("SUCCESS", "6")


def test_a_function_made_of_a_choice_has_a_doctest_that_the_other_option_fails(step):
    names = {"t": pd.DataFrame({"k": list("abcdabcdabcd"), "v": range(0, 36, 3)})}
    session = step("v by k in t", names, SUM, MEAN)
    session.final()
    session.answer(MEAN)
    session.final()
    session.correct("make it a function")
    rows = {"pd": pd}
    exec(session.final().examples[1].source, rows)
    assert rows["t"].k.duplicated().any()


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("```python\nt['v'] = t['v'] * 1", "PARTIAL"),
        ("```python\nt['v'] = t['v'] * 10\n```\nThis multiplies each", "SUCCESS"),
    ],
)
def test_the_start_of_code_that_was_cut_off_is_no_step_though_it_runs(reply, status):
    model = ScriptedModel(CutOff(reply))
    session = open_session(Task("v times 10"), Settings(), namespace=small(), model=model)
    result = session.final()
    assert result.status == status
    assert ("cut off" in result.verdict) == (result.completion is None) == (status == "PARTIAL")


def test_a_repair_is_told_that_the_missing_column_is_the_index(step):
    names = {"t": small()["t"].set_index("k")}
    result = step("count k", names, "t['k'].value_counts()", "t.index.value_counts()").final()
    assert "'k' is not a column of `t`: it is `t.index`." in result.requests[1].user


def test_a_new_flaw_is_repaired_whatever_the_round(step):
    replies = ["t['a']", "t['a']", "t['b']", "t['b']", "t['b']", SUM]
    result = step("total v by k", small(), *replies).final()
    assert [each.purpose for each in result.requests[:4]] == ["code", "repair", "code", "repair"]


def test_the_one_table_that_has_a_named_column_is_pointed_out(step):
    names = {**small(), "u": pd.DataFrame({"k": ["a"], "w": [1]})}
    asked = step("total v by k", names, SUM).final().requests[0].user
    assert "Only `t` has the column 'v'." in asked and "the column 'k'" not in asked


def test_a_text_of_several_lines_is_printed(step):
    result = step("as text", small(), "print(t.to_string())").final()
    assert result.code == "print(t.to_string())" and "\\n" not in result.preview.output
    assert step("the first", small(), "print(t.k[0])").final().code == "t.k[0]"


def test_a_model_that_is_fitted_on_several_cores_can_be_tried(step):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import cross_val_score

    names = {"t": pd.DataFrame({"k": [0, 1] * 4, "v": range(8)})}
    names.update(Forest=RandomForestClassifier, score=cross_val_score)
    code = "score(Forest(3, n_jobs=-1), t[['v']], t.k, cv=2, n_jobs=2)"
    result = step("score a forest", names, code).final()
    assert result.status == "SUCCESS" and "a copy of `t`," in result.verdict


def test_the_line_is_named_at_which_a_library_hid_a_guards_refusal(step, tmp_path):
    line = f"shutil.rmtree({str(tmp_path)!r}, ignore_errors=True)"
    result = step("tidy up", small(), f"import shutil\n{line}\nt.shape").final()
    assert f"A guard stopped `{line}`" in result.verdict and tmp_path.exists()


def test_lost_values_are_counted_among_those_of_all_sheets(step):
    book = {name: pd.DataFrame({"v": [f"x{n}", f"{n}1"]}) for n, name in enumerate("ab")}
    code = "for t in book.values():\n    t['v'] = pd.to_numeric(t['v'], errors='coerce')"
    assert "2 of 4 values" in step("make v numeric", {"book": book}, code).final().verdict


PLOT = "import matplotlib.pyplot as plt\n"


@pytest.mark.parametrize(
    ("reply", "last"),
    [
        ("class R:\n    def __str__(self): return 'fine'\nr = R()\nprint(r)", "print(r)"),
        (PLOT + "fig = t.v.plot().figure", "fig;"),
        (PLOT + "_ = plt.hist(t.v)", "_ = plt.hist(t.v)"),
    ],
)
def test_a_cell_ends_so_that_its_outcome_is_shown_well_and_once(step, reply, last, monkeypatch):
    monkeypatch.setattr("matplotlib.is_interactive", lambda: True)
    assert step("show t", small(), f"t.shape\n{reply}").final().code.endswith(f"\n{last}")


def test_a_number_is_previewed_beside_a_figure(step):
    result = step("plot and sum", small(), PLOT + "plt.plot(t.v)\nprint(t.v.sum())").final()
    assert result.preview.output == "6"


def test_a_new_grid_of_parameters_replaces_no_data(step):
    line = "grid = {'depth': range(2, 5)}"
    result = step("try deeper ones", {**small(), "grid": {"depth": [1]}}, f"{line}\nlen(t)").final()
    assert result.code.startswith(line)


def test_the_cause_is_said_of_an_error_that_holds_a_traceback(step):
    code = (
        "from sklearn import linear_model, model_selection\n"
        "model_selection.cross_val_score(linear_model.Ridge(), t, t.v, cv=2)"
    )
    verdict = step("score it", small(), code, max_iterations=1).final().verdict
    assert "could not convert string to float" in verdict and "Traceback" not in verdict


@pytest.mark.parametrize(
    ("reply", "has_doctest"),
    [
        ("int(t.v.sum())", True),
        ("print(t.to_string())", True),
        ("len(t.sample(2))", True),
        ("int(t.sample(2).v.sum()) + int(np.random.randint(99))", False),
        ("import time\nf'{len(t)} at ' + time.strftime('%H:%M:%S')", False),
        ("t.v[:0].mean(), t.v[:0].std()", False),
    ],
)
def test_a_function_gets_no_doctest_of_chance_the_clock_or_nothing(step, reply, has_doctest):
    session = step("sum it up", small(), reply)
    session.final()
    session.correct("make it a function")
    assert (">>>" in session.final().code) == has_doctest


def test_a_doubt_about_the_data_does_not_hide_the_outcome_that_most_give(step):
    marks = pd.DataFrame({"course": ["Art", "art", "Law"], "mark": [1, 2, 3]})
    replies = ("t['mean'] = t.mark.mean()", "t.groupby('course').mark.mean()")
    result = step("the mean mark for each course", {"t": marks}, *replies).final()
    assert [option.votes for option in result.question.options] == [1, 3]
