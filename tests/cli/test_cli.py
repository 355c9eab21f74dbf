import subprocess
import sys
from importlib.metadata import version

import pytest

from doctest_complete import cli


def test_version(shell, capfd):
    with pytest.raises(SystemExit, match="0"):
        shell("--version")
    assert capfd.readouterr().out == f"doctest-complete {version('doctest-complete')}\n"


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_each_command_has_help(shell, capfd, command):
    with pytest.raises(SystemExit, match="0"):
        shell(command, "--help")
    assert capfd.readouterr().out.startswith(f"usage: doctest-complete {command}")


@pytest.mark.parametrize("words", [[], ["walk"], ["run", "--jo", "2"]])
def test_bad_arguments_exit_2(shell, words):
    with pytest.raises(SystemExit, match="2"):
        shell(*words)


def test_a_bad_setting_is_one_line(shell):
    finished = shell("run", "--timeout", "soon")
    assert (finished.code, finished.out) == (2, "")
    assert finished.err == (
        "doctest-complete: --timeout must be a number of seconds above 0, not 'soon'.\n"
    )


def test_run_does_not_import_the_notebook_libraries():
    script = "import sys, doctest_complete.cli.run; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"IPython", "nbformat", "nbclient", "ipywidgets"} & set(modules)


def test_a_closed_pipe_is_quiet(spawn, tmp_path):
    (tmp_path / "many.jsonl").write_text("{}\n" * 2000)
    with (tmp_path / "log").open("w") as log:
        process = spawn("run", "many.jsonl", stderr=log)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(60) == cli.PIPE_CLOSED
    lines = (tmp_path / "log").read_text().splitlines()
    assert all(line.startswith("many.jsonl:") for line in lines)
