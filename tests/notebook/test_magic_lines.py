"""Notebooks that use IPython's own lines: `%run`, `%time`, `%cd` and `!`."""

import pytest

from tests.samples import fenced

TABLE = "import pandas as pd\nt = pd.DataFrame({'amount': [10, 20]})"
PATIENTS = (
    "import pandas as pd\nt = pd.DataFrame({'diag': list(map(str.upper, ['zqx', 'b', 'b']))})"
)


def stub(header, call, output):
    return f'def {header}:\n    """\n    >>> {call}\n    {output}\n    """\n'


@pytest.fixture
def value(kernel):
    return lambda expression: kernel.run(f"print({expression})").stdout.strip()


@pytest.fixture
def repair(kernel, server):
    def run(cell, fix):
        assert not kernel.run(cell).ok
        server.script = fenced(fix)
        return kernel.run(f"%complete --repair {server.flags} --fresh --out r")

    return run


@pytest.mark.parametrize(("output", "status"), [(5, "SUCCESS"), (11, "PARTIAL")])
def test_a_scripts_function_keeps_its_own_globals(
    output, status, kernel, complete, value, tmp_path
):
    (tmp_path / "taxes.py").write_text("RATE = 2\ndef tax(x): return x * RATE")
    kernel.run(f"%run {tmp_path / 'taxes.py'}\nRATE = 5")
    complete(stub("gross(x)", "gross(2)", output), "return tax(x) + 1")
    assert value("r.status") == status


@pytest.mark.parametrize(
    ("setup", "every", "evidence"),
    [
        ("from numpy import *", "all", "weak"),
        ("import numpy", "numpy.all", "weak"),
        ("", "all", "user"),
    ],
)
def test_numpys_all_proves_nothing_of_a_generator(setup, every, evidence, kernel, complete, value):
    kernel.run(setup)
    claim = f"assert {every}(b == 2 * a for a, b in zip([1, 2], doubled([1, 2])))"
    complete(f"def doubled(xs):\n    ...\n{claim}", "return [2 * x for x in xs]")
    assert value("r.evidence") == evidence


@pytest.mark.parametrize(
    "cell",
    [
        "%time t['amout'].sum()",
        "u = t.head()\nn = %time u['amout'].sum()\nu",
        "%%time\n!echo\nt['amout'].sum()",
        "!echo\r\nu = t.head()\r\nu['amout'].sum()\r\n",
    ],
)
def test_a_cell_with_such_lines_is_fixed(cell, kernel, repair, server, value):
    kernel.run(TABLE)
    fix = cell.replace("amout", "amount").replace("\r", "").strip()
    assert repair(cell, fix).next_input == fix
    sent = str(server.requests[0])
    assert value("r.status") == "SUCCESS"
    assert ".sum()" in sent.partition("This is wrong")[2] and "echo" not in sent


def test_a_fix_is_not_blamed_for_a_name_that_a_shell_line_binds(kernel, repair, value):
    kernel.run(TABLE)
    cell = "files = !echo a\nt['amout'].sum() * len(files)\n"
    repair(f"n = 1\n{cell}", "n = 1\n" + cell.replace("amout", "amount"))
    assert value("r.status") == "UNVERIFIED"


def test_fixing_a_timed_cell_undoes_no_earlier_one(kernel, repair, value):
    kernel.run(TABLE)
    kernel.run("t['amount'] = t['amount'] * 2\nt['amout']")
    repair("%%time\nt['amuont']", "%%time\nt['amount']")
    assert value("t.amount.tolist()") == "[20, 40]"


def test_a_step_keeps_a_statement_that_the_reply_times(kernel, complete):
    kernel.run(TABLE)
    run = complete("double the amount in t", fenced("%time t['amount'] *= 2\nt.head()"))
    assert run.next_input == "t['amount'] *= 2\nt"


@pytest.mark.parametrize(
    ("line", "body", "status"),
    [
        ("%cd data", "return len(open('x.txt').read())", "UNVERIFIED"),
        ("%env ZQX=abc", "import os\nreturn len(os.environ['ZQX'])", "UNVERIFIED"),
        ("!touch x.txt", "return len(open('x.txt').read())", "UNVERIFIED"),
        ("!pip list", "return len(open('x.txt').read())", "PARTIAL"),
        ("%env ZQX=abc", "return 2 + 2", "PARTIAL"),
    ],
)
def test_code_is_not_blamed_for_a_line_that_no_trial_runs(line, body, status, complete, value):
    complete(f"{line}\n{stub('size()', 'size()', 3)}", body)
    assert value("r.status") == status


def test_what_a_function_displays_is_no_output(kernel, complete, value):
    kernel.run("from IPython.display import display")
    complete(stub("twice(n)", "twice(3)", 6), "display(n)\nreturn 2 * n")
    assert value("r.status") == "SUCCESS"


@pytest.mark.parametrize(
    "cells",
    [
        ["t = pd.get_dummies(t, prefix='')", "t = pd.read_csv('typo.csv')"],
        ["t = %time pd.get_dummies(t, prefix='')"],
        ["pd.get_dummies(t)", "t = _"],
        ["pd.get_dummies(t.reindex(range(4)), dtype=int)", "t = _"],
    ],
)
def test_an_encoders_labels_stay_private_however_they_came(cells, kernel, complete, server):
    for cell in (PATIENTS, *cells):
        kernel.run(cell)
    complete("the mean of each column of t", fenced("t.mean()"))
    assert server.requests and "ZQX" not in str(server.requests)


def test_flags_that_are_never_both_set_keep_their_names(kernel, complete, server):
    kernel.run(
        "import io, pandas as pd\ntext = 'm_read,m_lost\\nTrue,False\\nFalse,False\\nFalse,True'"
    )
    kernel.run("t = pd.read_csv(io.StringIO(text))")
    complete("the mean of each column of t", fenced("t.mean()"))
    assert "m_lost" in str(server.requests)
