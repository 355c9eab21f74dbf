"""``doctest-complete check``."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from doctest_complete import cli

PASSING = 'def f():\n    """\n    >>> f()\n    \'é\'\n    """\n    return "é"\n'


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def check(source, *flags, name="lab.py"):
        if source is not None:
            data = source if isinstance(source, bytes) else textwrap.dedent(source).encode()
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(data)
        code = cli.main(["check", name, *flags])
        printed, errors = capfd.readouterr()
        assert errors == ""
        return code, printed.replace("\r\n", "\n")

    return check


def report(status, total, summary):
    return (
        f"STATUS: {status}\nTOTAL: {total}\nPASSED: {total}\nFAILED: 0\n---\nSUMMARY: {summary}\n"
    )


@pytest.mark.parametrize("isolation", ["process", "kernel"])
def test_the_report_and_nothing_else(check, isolation):
    source = '''\
        import sys
        print("noise"); print("noise", file=sys.stderr)
        def f(x):
            r"""
            >>> f(1)
            1
            >>> print("a\\nSTATUS: PASSED")
            b
            >>> f(0)
            """
            return 1 / x and 1
        if __name__ == "__main__":
            sys.exit(1)
    '''
    assert check(source, "--isolation", isolation) == (
        1,
        textwrap.dedent("""\
            STATUS: FAILED
            TOTAL: 3
            PASSED: 1
            FAILED: 2
            --- Failure 1 ---
            TEST: print("a\\nSTATUS: PASSED")
            EXPECTED: b
            GOT: a
                STATUS: PASSED
            LOCATION: lab.py:7
            --- Failure 2 ---
            TEST: f(0)
            EXPECTED: nothing
            GOT: Traceback (most recent call last):
                ZeroDivisionError: division by zero
            LOCATION: lab.py:9
            ---
            SUMMARY: 2 of 3 examples in lab.py failed.
        """),
    )


@pytest.mark.parametrize(
    "data",
    [
        PASSING.encode(),
        PASSING.encode("utf-8-sig"),
        PASSING.encode("utf-16"),
        PASSING.replace("\n", "\r\n").encode(),
        b"# coding: latin-1\n" + PASSING.encode("latin-1"),
    ],
)
def test_a_passing_file_however_it_was_saved(check, data):
    assert check(data) == (0, report("PASSED", 1, "The one example in lab.py passed."))


@pytest.mark.parametrize("source", ["", "x = 1", '">>> 1 / 0  # doctest: +SKIP"'])
def test_no_doctests(check, source):
    assert check(source) == (0, report("SKIPPED", 0, "lab.py has no doctests to run."))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1\ndef f(:", "lab.py does not compile: SyntaxError: invalid syntax (lab.py:2)."),
        ("x = 1\nawait x", "does not compile: SyntaxError"),
        ("x = '\0'", "does not compile"),
        ("import nope", "does not import: ModuleNotFoundError: No module named 'nope' (lab.py:1)"),
        ("raise ValueError('a\\nb')", "does not import: ValueError: a b"),
        ("open('new', 'w')", "does not import: Blocked"),
        ("while True: pass", "does not import: Timeout"),
        ('">>>1"', "cannot be read: ValueError: line 1 of the docstring for lab lacks blank"),
        (None, "Cannot read lab.py"),
    ],
)
def test_errors(check, source, words):
    code, printed = check(source, "--timeout", "0.1" if "Timeout" in words else "5")
    summary = printed.splitlines()[-1].removeprefix("SUMMARY: ")
    assert (code, printed) == (2, report("ERROR", 0, summary))
    assert words in summary


def test_every_docstring_is_found_with_fresh_names_and_its_own_lines(check):
    source = '''\
        """>>> leaked = "module"; leaked"""
        from os.path import join
        from statistics import mean
        def f():
            """A line that goes \\
            on, and one\\nthat breaks.

            >>> leaked
            """
        class A:
            """
            >>> "same"
            """
            @property
            def p(self):
                """
                >>> "same"
                """
            class B:
                @staticmethod
                def m():
                    """>>> "nested"
                    """
        def outer():
            def inner():
                """>>> 'doctest does not see this'"""
        __test__ = {"extra": """
        >>> "extra"
        """}
    '''
    _, printed = check(source)
    assert re.findall(r"LOCATION: lab.py:(\d+)", printed) == ["1", "8", "12", "17", "22", "28"]
    assert "NameError: name 'leaked'" in printed


def test_a_hang_does_not_stop_other_docstrings(check):
    source = '"""\n>>> while True: pass\n>>> 1\n1\n"""\n' + PASSING
    code, printed = check(source, "--timeout", "0.3")
    assert code == 1
    assert "TOTAL: 3\nPASSED: 1\nFAILED: 2" in printed
    assert "GOT: Timeout: still running after 0.3 s" in printed
    assert "GOT: not run" in printed


@pytest.mark.parametrize("name", ["work/lab.py", "work/__main__.py", "work/script", "work/json.py"])
def test_the_files_folder_is_importable_whatever_its_name(check, name):
    check("RATE = 3", name="work/rates.py")
    source = '""">>> RATE\n3"""\nfrom rates import RATE\nassert __name__ != "__main__"'
    assert check(source, name=name) == (
        0,
        report("PASSED", 1, f"The one example in {name} passed."),
    )


@pytest.mark.parametrize(("want", "named"), [("'é' ", True), ("'e' ", False)])
def test_a_space_that_nobody_can_see_is_named(check, want, named):
    code, printed = check(PASSING.replace("'é'", want))
    assert (code, "only in spaces" in printed) == (1, named)


def test_an_installed_copy_checks_a_file_beside_a_clone_of_itself(tmp_path):
    installed, clone = tmp_path / "site-packages", tmp_path / "clone"
    for folder in (installed, clone):
        shutil.copytree(Path(cli.__file__).parents[1], folder / "doctest_complete")
    (clone / "area.py").write_text('"""\n>>> 2 * 3\n6\n"""\n')
    done = subprocess.run(
        [sys.executable, "-m", "doctest_complete", "check", clone / "area.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("STATUS: PASSED")


@pytest.mark.parametrize("flags", [(), ("--strength",)])
@pytest.mark.parametrize("source", ['"""\n>>> KEY\n"""\n{}', "{}\nraise ValueError(KEY)"])
def test_no_credential_is_printed(check, monkeypatch, source, flags):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    _, printed = check(source.format("import os\nKEY = os.environ['DB_PASSWORD']"), *flags)
    assert "hunter2" not in printed and "<redacted>" in printed


@pytest.mark.parametrize("start", ["", "from .m import Point\n"])
def test_a_package_gives_out_the_module_that_is_checked(check, start):
    Path("p").mkdir()
    Path("p/__init__.py").write_text(start)
    source = '''\
        class Point:
            """
            >>> import p.m
            >>> p.m.Point is getattr(p, "Point", Point) is Point
            True
            """
        '''
    assert check(source, name="p/m.py")[0] == 0


def test_a_file_that_sets_its_own_name_is_still_the_one_that_is_checked(check):
    assert "TOTAL: 1\nPASSED: 1" in check(f"__name__ = 'other'\n{PASSING}")[1]


@pytest.mark.parametrize(("condition", "code"), [("True", 1), ("False", 0)])
def test_the_table_has_the_examples_of_a_function_under_an_if(check, condition, code):
    wrong = textwrap.indent(PASSING.replace('return "é"', "return 1"), "    ")
    assert check(f"if {condition}:\n{wrong}", "--strength")[0] == code


def test_a_package_that_has_built_on_the_module_stays_in_one_piece(check):
    Path("p").mkdir()
    Path("p/__init__.py").write_text("from .m import Shape\nfrom .square import Square\n")
    Path("p/square.py").write_text("from .m import Shape\nclass Square(Shape): pass\n")
    source = '''\
        class Shape:
            """
            >>> from p import Shape, Square
            >>> isinstance(Square(), Shape)
            True
            """
        '''
    assert check(source, name="p/m.py")[0] == 0
