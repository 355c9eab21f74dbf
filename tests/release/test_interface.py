"""Programs and notebooks as they were written against release 0.1.0."""

import json

import pytest

import doctest_complete
from doctest_complete import CompleteError, Result, answer, cli, complete
from tests.engine.prompts import BARE, RIGHT, SQUARE, TRIPLE
from tests.kernel import Kernel

SETTINGS = {
    "strategy": "staged",
    "guidance": "all",
    "max_iterations": 2,
    "timeout": 30,
    "tier": 1,
    "task": "body",
    "hint": "multiply",
    "send_values": True,
    "no_doctests": True,
    "isolation": "kernel",
    "seed": 1,
    "fresh": True,
    "root": ".",
}
FLAGS = " ".join(
    f"--{name.replace('_', '-')} {'' if value is True else value}"
    for name, value in SETTINGS.items()
)
COMMANDS = {
    "run": "--output --resume --jobs --root --model --strategy --contract --repair",
    "check": "--timeout",
    "fill": "--slots --output --keep-partial --model",
    "bench": "--output --kind --skip --limit --give-example --answer-questions --no-baseline "
    "--rescore --report",
    "model": "pull list serve",
}


def test_the_public_names():
    assert set(doctest_complete.__all__) >= {"CompleteError", "Result", "answer", "complete"}


def test_a_program_with_every_setting(server, tmp_path):
    server.script = "return k * n"
    given = {**SETTINGS, **server.settings, "api_key": "unused", "cache_dir": str(tmp_path)}
    result = complete(TRIPLE, namespace={"k": 3}, **given)
    assert (result.status, result.evidence, result.stop_reason) == ("SUCCESS", "user", "passed")
    assert (result.task_type, result.name, result.doctests_total) == ("FUNCTION_BODY", "triple", 1)
    assert (result.examples[0].source, result.attempts[0].chosen) == ("triple(4)", True)
    assert Result.from_dict(json.loads(result.to_json())) == Result.from_dict(result.to_dict())


def test_a_program_that_answers_a_question(server):
    server.script = RIGHT
    result = complete(BARE.replace("(n)", "(n: int)"), **server.settings)
    truth = eval(result.question.call, {"triple": lambda n: 3 * n})
    assert result.question.options[0].output == str(truth)
    assert answer(result, str(truth), namespace={}, **server.settings).evidence == "user"


def test_a_program_that_drafts_and_repairs(server):
    server.script = ">>> triple(2)\n6"
    assert ">>> triple(2)" in complete(BARE, contract=True, **server.settings).full_output
    server.script = RIGHT
    assert RIGHT in complete(f"{TRIPLE}    {SQUARE}", repair=True, **server.settings).diff
    with pytest.raises(CompleteError):
        complete("")


def test_a_notebook_with_every_flag(server, tmp_path):
    server.script = RIGHT
    with Kernel(tmp_path) as kernel:
        assert kernel.run("%load_ext doctest_complete\n%config CompleteMagics.seed = 2").ok
        run = kernel.run(f"%%complete {server.flags} {FLAGS} --out r\n{TRIPLE}")
        assert run.next_input == kernel.value("r.full_output")
        assert kernel.value("r.status, triple(5)") == ("SUCCESS", 15)
        assert "PASSED" in kernel.run("%doctests triple --strength").text


@pytest.mark.parametrize("command", COMMANDS)
def test_the_shell_keeps_its_commands_and_flags(command, capsys):
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    shown = capsys.readouterr().out
    assert [word for word in COMMANDS[command].split() if word not in shown] == []
