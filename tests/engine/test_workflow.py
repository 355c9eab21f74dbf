import sqlite3

import pytest

from doctest_complete import CompleteError, complete
from doctest_complete.values.events import Classified, Contracted, Step, Tried
from tests.engine.prompts import BARE, DRAFTS, RIGHT, SQUARE, TRIPLE, passes_doctest
from tests.scripted import ScriptedModel

ROLL = 'import random\n\ndef roll(sides):\n    """A random throw of a die."""\n'
STACK = '''class Stack:
    def __init__(self):
        self.items = []

    def push(self, item):
        """Put item on top, and return the new size."""
'''
SAVE = '''def save(path):
    """Write the word 'done' to the file, and return its length.

    >>> save(target)
    4
    """
'''


def test_events_tell_the_steps_in_order(run):
    run(BARE, {"draft": DRAFTS, "code": RIGHT}, strategy="staged")
    kinds = (Step, Classified, Contracted, Tried)
    told = [getattr(e, "name", type(e)) for e in run.events if isinstance(e, kinds)]
    assert told == [
        "classify",
        "triple",
        Contracted,
        "contract",
        Contracted,
        "generate",
        "run",
        Tried,
        "deliver",
    ]


def test_a_varying_output_is_checked_by_its_properties(run):
    result = run(
        ROLL, {"draft": ">>> 1 <= roll(6) <= 6\nTrue", "code": "return random.randint(1, sides)"}
    )
    assert (result.status, result.tier, result.evidence) == ("SUCCESS", 2, "weak")
    assert passes_doctest(result)


def test_a_varying_output_is_never_recorded_exactly(run):
    result = run(ROLL, {"draft": ">>> roll(6000)\n0", "code": "return random.randint(1, sides)"})
    assert result.examples[0].source == "isinstance(roll(6000), int)"
    assert result.question is None
    assert passes_doctest(result)


def test_the_tier_is_reconsidered_when_the_code_turns_out_to_vary(run):
    prompt = 'def jitter(x):\n    """Move x a little."""\n'
    script = {
        "draft": [">>> jitter(1.0)\n1.1", ">>> 1 <= jitter(1.0) <= 2\nTrue"],
        "code": "import random\nreturn x + random.random()",
    }
    result = run(prompt, script, strategy="staged")
    assert (result.status, result.tier) == ("SUCCESS", 2)


@pytest.mark.parametrize(
    ("helper", "tier"),
    [("import os\nnoise = lambda: os.urandom(8).hex()", 2), ("noise = lambda: 'a'", 1)],
)
def test_only_a_run_shows_whether_a_helper_varies(run, helper, tier):
    exec(helper, names := {"__name__": "__main__"})
    script = {"draft": ">>> tag('b')\n'ba'", "code": "return word + noise()"}
    result = run('def tag(word):\n    """Add the noise."""\n', script, names)
    assert (result.status, result.tier) == ("SUCCESS", tier)


def test_todays_date_is_never_recorded(run):
    script = {"draft": ">>> age(2000)\n1", "code": "return datetime.date.today().year - born"}
    assert run('import datetime\ndef age(born):\n    """In years."""\n', script).tier == 2


def test_an_order_that_changes_between_processes_is_never_recorded(run):
    prompt = 'def letters(word):\n    """List the different letters."""\n'
    result = run(prompt, {"draft": ">>> letters('abcab')\n['z']", "code": "return list(set(word))"})
    assert result.tier == 2
    assert all(check.want == "True" for check in result.examples)


def test_a_method_gets_its_set_up_in_the_doctest_and_in_the_question(run):
    script = {
        "draft": ">>> s = Stack()\n>>> s.push('a')\n1",
        "code": "self.items.append(item)\nreturn len(self.items)",
    }
    first = run(STACK, script)
    assert (first.status, first.tier, first.question.setup) == ("SUCCESS", 3, ("s = Stack()",))
    result = run.answer(first, "1")
    assert result.evidence == "user"
    assert passes_doctest(result)


def test_a_draft_that_names_no_real_file_does_not_favour_code_that_hides_errors(run):
    prompt = 'def count_lines(path):\n    """Count the lines in a text file."""\n'
    plain = "with open(path) as file:\n    return len(file.readlines())"
    hiding = "try:\n    return len(open(path).readlines())\nexcept OSError:\n    return None"
    result = run(prompt, {"draft": ">>> count_lines('none.txt')\n3", "code": [hiding, plain]})
    assert (result.status, result.examples) == ("UNVERIFIED", ())


def test_a_model_that_continues_is_handed_the_start_of_its_answer(run, monkeypatch):
    monkeypatch.setattr(ScriptedModel, "continues", True)
    prompt = 'def count_lines(path):\n    """Count the lines in a text file."""\n'
    rest = {
        "draft": "('a\\\\nb')\n    >>> count_lines(path)\n    2\n    ",
        "code": "\n    return len(open(path).readlines())",
    }
    result = run(prompt, lambda request: request.prefill + rest[request.purpose])
    assert (result.status, result.tier, result.examples[-1].want) == ("SUCCESS", 3, "2")
    assert run.model.requests[0].prefill == f"```python\n{prompt.rstrip()}"
    assert passes_doctest(result)


@pytest.mark.parametrize(
    ("prompt", "banned"),
    [
        (TRIPLE, (" #",)),
        (f"{TRIPLE}    # Exercise 1.", (" #",)),
        (TRIPLE.replace("three", "3, as in 'item #3'"), ()),
    ],
)
def test_comments_are_banned_unless_the_task_speaks_of_a_hash(run, monkeypatch, prompt, banned):
    monkeypatch.setattr(ScriptedModel, "continues", True)
    run(prompt, lambda request: f"{request.prefill}\n    {RIGHT}")
    assert {request.banned for request in run.model.requests} == {banned}


@pytest.mark.parametrize(
    ("prompt", "ending"),
    [
        ("def triple(n):\n    # Thrice n.\n    pass", 'def triple(n):\n    """Thrice n."""'),
        ('def triple(n):  # Thrice """n""".', 'Thrice \\"\\"\\"n\\"\\"\\"."""'),
        (f"{TRIPLE}    # Be quick.", '    Be quick.\n\n    >>> triple(4)\n    12\n    """'),
        ("class A:\n  @staticmethod\n  def triple(n):\n    # Thrice n.", '      """Thrice n."""'),
    ],
)
def test_a_model_that_continues_is_not_handed_an_open_comment(run, monkeypatch, prompt, ending):
    monkeypatch.setattr(ScriptedModel, "continues", True)

    def carry_on(request):
        last = request.prefill.rpartition("\n")[2]
        return f"{request.prefill}\n{last.removesuffix(last.lstrip())}{RIGHT}"

    result = run(prompt, carry_on, strategy="oneshot")
    assert run.model.requests[0].prefill.endswith(ending)
    assert result.completion.strip() == RIGHT
    assert result.full_output.startswith(prompt.removesuffix("\n    pass"))


def test_a_function_that_asks_the_user_is_unverified_at_once(run):
    prompt = 'def ask_age():\n    """Ask the user for their age."""\n'
    result = run(prompt, {"draft": ">>> ask_age()\n10", "code": "return int(input('Age? '))"})
    assert (result.status, result.tier, run.purposes) == ("UNVERIFIED", 4, ["code", "draft"])
    assert "waits for somebody to type" in result.warnings[0]


def test_tier_4_is_never_better_than_weak(run):
    result = run(TRIPLE, RIGHT, tier=4)
    assert (result.status, result.evidence) == ("SUCCESS", "weak")
    assert "integration set-up" in result.full_output and "integration" in result.summary


def test_tier_5_runs_nothing_but_the_users_examples(run):
    result = run(BARE, RIGHT, tier=5)
    assert (result.status, result.stop_reason, run.purposes) == (
        "UNVERIFIED",
        "untestable",
        ["code"],
    )
    assert "# DOCTEST SKIPPED — Tier 5" in result.full_output
    assert run(TRIPLE, RIGHT, tier=5).evidence == "user"


def test_a_blocked_example_is_unverified_and_not_repaired(run, tmp_path):
    target = tmp_path / "out.txt"
    result = run(
        SAVE, "with open(path, 'w') as f:\n    return f.write('done')", {"target": str(target)}
    )
    assert (result.status, "repair" in run.purposes) == ("UNVERIFIED", False)
    assert "--isolation kernel" in result.verdict
    assert not target.exists()


def test_a_value_that_cannot_be_copied_is_named_with_the_way_out(run):
    prompt = 'def one():\n    """Select 1 through db.\n\n    >>> one()\n    1\n    """\n'
    code, db = "return db.execute('select 1').fetchone()[0]", sqlite3.connect(":memory:")
    assert run(prompt, code, {"db": db}).status == "SUCCESS"
    db.execute("create temp table only_here (n)")
    result = run(prompt, code, {"db": db}, fresh=True)
    assert result.status == "UNVERIFIED"
    assert "`db`" in result.verdict and "--isolation kernel" in result.verdict
    assert run(prompt, code, {"db": db}, isolation="kernel").status == "SUCCESS"
    db.close()


def test_a_failing_statement_is_skipped_and_is_not_the_codes_fault(run):
    prompt = f"K = int('three')\n\n{TRIPLE}"
    needless, needed = run(prompt, RIGHT), run(prompt, "return K * n")
    assert (needless.status, needed.status, run.purposes) == ("UNVERIFIED", "UNVERIFIED", ["code"])
    assert "K = int" in needless.verdict


@pytest.mark.usefixtures("reliable")
def test_an_example_that_misses_the_completed_line_proves_nothing(run):
    prompt = 'def sign(n):\n    """\n    >>> sign(5)\n    1\n    """\n'
    prompt += "    if n > 0:\n        return 1\n    return -"
    result = run(prompt, "1", strategy="staged")
    assert (result.status, result.evidence) == ("UNVERIFIED", "none")
    assert run(prompt, "1").evidence == "agreed"


def test_a_draft_that_breaks_before_the_function_runs_is_dropped(run):
    result = run(BARE, {"draft": ">>> triple(int('x'))\n9\n>>> triple(5)\n15", "code": RIGHT})
    assert result.status == "SUCCESS"
    assert any("int('x')" in warning for warning in result.warnings)


def test_a_draft_never_overrules_the_user(run):
    prompt = TRIPLE.replace("12\n", "12\n    >>> triple(1)  # drafted\n    4\n")
    asked = run(prompt, RIGHT)
    assert (asked.status, asked.question.call) == ("UNVERIFIED", "triple(1)")
    result = run.answer(asked, "3")
    assert (result.evidence, run.purposes) == ("user", [])
    assert passes_doctest(result)


def test_nothing_is_asked_of_the_model_where_nothing_says_what_is_wanted(run):
    result = run("def f(x):", RIGHT)
    assert (result.status, result.stop_reason, run.purposes) == ("NEEDS_INPUT", "question", [])
    assert run("def f(x):", "return x + 1", hint="add one").completion is not None
    assert "add one" in run.sent("code")


def test_the_models_guess_at_a_notebook_constant_is_discarded_if_it_fails(run):
    result = run(TRIPLE, "RATE = 9\n\ndef triple(n):\n    return RATE * n", {"RATE": 3})
    assert (result.status, result.completion.strip()) == ("SUCCESS", "return RATE * n")


def test_a_name_that_is_not_in_scope_is_warned_of(run):
    result = run(TRIPLE, "return 3 * n if n else fallback")
    assert any("`fallback`" in warning for warning in result.warnings)


def test_plain_words_get_a_header_first(run):
    result = run("multiply a number by three", {"header": BARE, "draft": DRAFTS, "code": RIGHT})
    assert (result.status, result.name, run.purposes[0]) == ("SUCCESS", "triple", "header")
    refused = run("multiply a number by three", "I would rather not.")
    assert (refused.status, "def line" in refused.question.text) == ("NEEDS_INPUT", True)


def test_contract_drafts_and_stops(run):
    result = run(BARE, DRAFTS, contract=True)
    assert (run.purposes, result.completion) == (["draft"], None)
    assert ">>> triple(5)  # drafted" in result.full_output
    assert run(result.full_output, RIGHT).examples[1].origin == "drafted"
    assert "draft" not in run.purposes


def test_no_doctests_delivers_the_code_alone(run):
    result = run(BARE, {"draft": DRAFTS, "code": RIGHT}, no_doctests=True)
    assert (result.status, ">>>" in result.full_output) == ("SUCCESS", False)


@pytest.mark.parametrize("code", ["return salaries[0]", "return int(f'x{salaries[0]}')"])
def test_a_remote_model_sees_no_data_in_a_diagnosis(run, code):
    prompt = 'def staff():\n    """Count the salaries.\n\n    >>> staff()\n    1\n    """\n'
    run(prompt, code, {"salaries": [987654]}, remote=True)
    assert "repair" in run.purposes and "987654" not in run.sent()
    run(prompt, code, {"salaries": [987654]}, remote=True, send_values=True)
    assert "987654" in run.sent("repair")


def test_no_model_sees_a_credential_in_a_diagnosis(run):
    secret = "sk-" + "a1B2c3D4" * 5
    result = run(TRIPLE, "return api_key * (n > 0)", {"api_key": secret})
    assert "repair" in run.purposes and secret not in run.sent()
    assert [sent.user for sent in result.requests] == [r.user for r in run.model.requests]


def test_a_seed_repeats_the_requests_and_each_batch_has_its_own(run):
    def seeds(**settings):
        run(TRIPLE, [f"return n + {k}" for k in range(20, 60)], max_iterations=4, **settings)
        return [request.seed for request in run.model.requests if request.samples > 1]

    assert seeds(seed=1) == seeds(seed=1) != seeds(seed=2)
    assert len(set(seeds())) == 2


@pytest.mark.parametrize(("requests", "kept"), [(0, None), (1, f"    {SQUARE}")])
def test_an_interrupt_keeps_the_best_attempt(run, requests, kept):
    def script(request):
        if len(run.model.requests) > requests:
            raise KeyboardInterrupt
        return SQUARE

    result = run(TRIPLE, script)
    assert (result.status, result.stop_reason) == ("PARTIAL", "interrupted")
    assert (result.completion and result.completion.rstrip()) == kept


def test_complete_takes_text_or_a_record(server):
    server.script = RIGHT
    assert complete(TRIPLE, **server.settings).evidence == "user"
    record = {"prompt": TRIPLE.rstrip(), "metadata": {"function_name": "triple", "task_id": "t/1"}}
    assert complete(record, **server.settings).task_id == "t/1"


def test_a_record_gets_no_import_that_may_stand_above_its_window(server):
    server.script = "return repeat(x, 2)"
    record = {"prompt": "def doubled(x):", "metadata": {"function_name": "doubled"}}
    assert complete(record, **server.settings).completion.strip() == server.script


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"source": 3}, "as text"),
        ({"source": TRIPLE, "namespace": [1]}, "globals"),
        ({"source": TRIPLE, "stratgy": "flat"}, "Did you mean strategy"),
        ({"source": TRIPLE, "timeout": 0}, "above 0"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, words):
    with pytest.raises(CompleteError, match=words):
        complete(**arguments)
