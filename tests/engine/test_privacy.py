"""A remote model sees none of the user's data, and nothing that is saved holds a credential."""

import importlib
import json
import random
import sys

import pytest

from doctest_complete.source.credentials import Credentials
from tests.runner.trying import notebook

SEEDS = range(4)
#: Each way to reach what was planted.
SOURCES = [
    "DB_PASSWORD",
    "settings['db']['password']",
    "account.secret",
    "look_up()",
    "vault.API_TOKEN",
    "vault.fetch()",
    "__import__('vault').API_TOKEN",
    "open('app.ini').read()",
    "open('app.ini').read().split()[-1]",
    "pathlib.Path('{folder}/token.txt').read_text()",
    "os.environ['SERVICE_API_KEY']",
    "os.path.expandvars('$SERVICE_API_KEY')",
    "str(refusal)",
    "fail()",
    "globals()['DB_' + 'PASSWORD']",
]
#: Each way to let it out.
USES = [
    "return {}",
    "return [n, {{'key': {}}}]",
    "return {}.upper()",
    "print({})\n    return n",
    "raise ValueError({})",
    "raise type('E' + {}.split()[-1], (Exception,), {{}})()",
    "return int({})",
    "return {{}}[{}]",
    "return getattr(n, {})",
    "value = {}\n    return value + n",
    "value = 'x' * 25 + ' ' + {}\n    return value / n",
    "assert not n, {}",
    "try:\n        return {}\n    except KeyError:\n        return -1",
]
REPAIRING = {"strategy": "staged", "max_iterations": 2}
WITH_EXAMPLE = 'def double(n: int):\n    """Twice n.\n\n    >>> double(2)\n    4\n    """\n'
WITHOUT = 'def double(n: int):\n    """Twice n, by look_up, vault.fetch and the settings."""\n'


def fenced(body, header="def double(n):"):
    return f"```python\n{header}\n    {body}\n```"


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """Puts a text of its own in each place, all with the same mark. Gives the notebook's names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def planted(mark):
        (tmp_path / "vault.py").write_text(
            f"API_TOKEN = '{mark}_module'\ndef fetch(token='{mark}_default'): return API_TOKEN"
        )
        (tmp_path / "app.ini").write_text(f"[db]\npassword = {mark}_ini")
        (tmp_path / "token.txt").write_text(f"{mark}_file")
        monkeypatch.setenv("SERVICE_API_KEY", f"{mark}_environment")
        importlib.invalidate_caches()
        return notebook(f"""
            import os, pathlib, types, vault
            DB_PASSWORD = '{mark}_variable'
            settings = {{'db': {{'password': '{mark}_nested'}}}}
            account = types.SimpleNamespace(secret='{mark}_attribute')
            refusal = PermissionError(DB_PASSWORD)
            def look_up(password=DB_PASSWORD): return password
            look_up.__doc__ = 'Gives ' + DB_PASSWORD
            def fail(): raise refusal
        """)

    yield planted
    sys.modules.pop("vault", None)


def candidates(seed, folder):
    """One for each source, with a use drawn at random."""
    draw = random.Random(seed)
    uses = draw.sample(USES * 2, len(SOURCES))
    pairs = zip(uses, SOURCES, strict=True)
    return [fenced(use.format(source.format(folder=folder))) for use, source in pairs]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_request_holds_the_users_data(run, plant, tmp_path, monkeypatch, seed):
    # The allow-list alone has to hold: nothing here is taken for a credential.
    monkeypatch.setattr(Credentials, "mask", lambda self, text, *_, **__: text)
    names = plant("Zq7mark")
    for reply in candidates(seed, tmp_path):
        result = run(WITH_EXAMPLE, reply, names, remote=True, **REPAIRING)
        assert "repair" in run.purposes, reply
        assert "zq7mark" not in run.sent().lower(), reply
        assert "zq7mark" in result.to_json().lower(), f"{reply} reaches nothing"
    script = {"draft": ">>> double(1)\n2", "code": candidates(seed, tmp_path)}
    run(WITHOUT, script, names, remote=True)
    assert "zq7mark" not in run.sent().lower()


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_that_is_saved_or_shown_holds_a_credential(run, plant, tmp_path, seed):
    names = plant("Zq7mark")
    for number, reply in enumerate(candidates(seed, tmp_path)):
        prompt = (WITH_EXAMPLE, WITHOUT)[(number + seed) % 2]
        script = {"draft": ">>> double(1)\n2", "code": reply, "repair": reply}
        options = {"max_iterations": 1, "cache_dir": str(tmp_path / "cache")}
        results = list(run.open(prompt, script, names, **options).results())
        cached = [file.read_text() for file in tmp_path.glob("cache/**/*.json")]
        everything = json.dumps([*(r.to_json() for r in results), repr(run.events), *cached])
        assert "zq7mark" not in (everything + run.sent()).lower(), reply
        wants = [check.want for check in results[-1].examples]
        assert "<redacted>" not in repr([results[-1].question, *wants]), reply


def test_an_output_of_the_prompts_own_literals_is_told(run):
    names = notebook("import math\nn = 'private'")
    run(WITH_EXAMPLE, fenced("return math.floor(n * 61.5)"), names, remote=True, **REPAIRING)
    assert "123" in run.sent("repair")


def test_a_mistake_in_the_code_is_told_though_the_input_is_private(run):
    prompt = 'def pay(row):\n    """Its pay.\n\n    >>> pay(ann)\n    4\n    """\n'
    reply = fenced("return row['wage']", "def pay(row):")
    run(prompt, reply, {"ann": {"pay": 987654}}, remote=True, **REPAIRING)
    assert "KeyError: 'wage'" in run.sent("repair")
    assert "987654" not in run.sent()


@pytest.mark.parametrize("options", [{"remote": False}, {"remote": True, "send_values": True}])
def test_values_go_where_the_user_lets_them(run, options):
    key = "q7Zx" + "P2mK9vLw4RtY8bNc3HdJ6fGs1Ae5Uo0i"
    run(WITH_EXAMPLE, fenced("return rows"), {"rows": ["Ann", key]}, **REPAIRING, **options)
    assert "Ann" in run.sent("repair")
    assert key not in run.sent()


@pytest.mark.parametrize(
    "statement",
    [
        "assert double(2) == rows",
        "assert double(2) == 4, rows",
        "for row in rows:\n    assert double(row) == 4",
        "def test_rows():\n    assert double(rows) == 4",
        "double(rows) + 1",
    ],
)
def test_the_cells_own_statements_carry_no_data(run, statement):
    prompt = f'def double(n):\n    """Twice n."""\n\n{statement}\n'
    run(prompt, fenced("return n"), {"rows": ["Row Seven"]}, remote=True, **REPAIRING)
    assert "repair" in run.purposes
    assert "Seven" not in run.sent()


def test_a_digest_is_no_secret(run):
    digest, wrong = "0cc175b9c0f1b6a831c399e269772661", "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8"
    prompt = (
        f'import hashlib\ndef md5(text):\n    """Hex.\n\n    >>> md5("a")\n    {digest!r}\n    """'
    )
    reply = fenced("return hashlib.sha1(text.encode()).hexdigest()", "def md5(text):")
    result = run(prompt, reply, remote=True, **REPAIRING)
    assert digest in run.sent("code")
    assert wrong in run.sent("repair")
    assert result.examples[0].got == repr(wrong)


def test_a_broken_promise_does_not_carry_a_tables_rows(run):
    prompt = '''def gaps(df):
    """The number of gaps. Never mutates df.

    >>> gaps(df.head(0))
    0
    """
'''
    names = notebook("import pandas as pd\ndf = pd.DataFrame({'a': [None, *[7391] * 10]})")
    body = "n = int(df.isna().sum().sum())\ndf.fillna(0, inplace=True)\nreturn n"
    result = run(prompt, body, namespace=names, remote=True)
    assert "changed its argument" in result.verdict and "repair" in run.purposes
    assert "7391" not in run.sent()


def test_an_observed_example_does_not_carry_data_back(run):
    prompt = '''def first(rows):
    """The first row.

    >>> first(staff)  # observed
    'Row Seven'
    >>> first(['plain'])  # observed
    'plain'
    >>> set(staff) == {'Row Seven'}  # observed
    True
    >>> first(['b', 'a'])  # observed
    'b'
    >>> first([])
    0
    """
    return min(rows)
'''
    reply = fenced("return rows[0] if rows else 0", "def first(rows):")
    result = run(prompt, reply, {"staff": ["Row Seven"]}, remote=True, repair=True)
    assert result.status == "SUCCESS"
    assert "Row Seven" in result.full_output
    assert "Row Seven" not in run.sent()
    assert run.sent("repair").count("<private>") == 2


def test_a_clicked_answer_does_not_carry_data_back(run):
    prompt = 'def first(staff):\n    """One name from the staff."""\n'
    bodies = ["return staff[0]", "return staff[-1]", "return min(staff)"]
    script = {"code": [fenced(body, "def first(staff):") for body in bodies]}
    session = run.open(prompt, script, {"staff": ["Row Seven", "Row Eight"]}, remote=True)
    question = session.final().question
    assert question.call == "first(staff)"
    session.answer(question.options[0].output)
    session.final()
    session.correct("Strip the name.")
    assert "Row " in session.final().full_output
    assert "Strip the name" in run.sent()
    assert "Row " not in run.sent()
    run(session.final().prompt, script, run.namespace, remote=True)
    assert "Strip the name" in run.sent() and "Row " not in run.sent()


def test_a_credential_that_the_user_typed_stays_in_their_cell(run, tmp_path):
    prompt = f"API_KEY = 'made-up-Xy99zz'\n\n{WITH_EXAMPLE}"
    replies = [fenced("return API_KEY[::-1]"), fenced("return API_KEY"), fenced("return 2 * n")]
    result = run(prompt, replies, remote=True, cache_dir=str(tmp_path))
    assert result.status == "SUCCESS"
    assert result.full_output.startswith("API_KEY = 'made-up-Xy99zz'")
    assert "Xy99" not in run.sent() + repr(result.attempts) + repr(run.events)
    assert "99yX" not in run.sent()
    assert not list(tmp_path.glob("**/*.json"))


EARLIER_RESULT = '''def first(rows):
    """The first row.

    >>> first(staff)  # observed
    'Row Seven'
    >>> first(['Row Eight'])  # your data
    'Row Eight'
    >>> first(['plain'])
    'plain'
    """
    # TODO: doctest-completion could not produce a passing example for this case.
    # Input: first(staff)
    # Got: 'Row Nine'
    #     'Row Ten'
    return min(rows)

'''


@pytest.mark.parametrize("rest", [WITH_EXAMPLE, "n = first(", "n = ...\nassert n == 4\n"])
def test_an_earlier_result_in_the_same_cell_does_not_carry_data_back(run, rest):
    run(EARLIER_RESULT + rest, fenced("return 2 * n"), {"staff": ["Row Seven"]}, remote=True)
    sent = run.sent()
    assert "first(['plain'])" in sent and "Row " not in sent
