import re

import pytest

from tests.holes.reading import cell, contract, deliver, passing, plain_doctest


def documented(*rows, prefix=""):
    body = "".join(f"    {row}\n" for row in rows)
    return f'def f(x):\n    {prefix}"""Doc.\n\n{body}    """\n'


def test_origins_come_from_comments():
    target = cell(
        documented(
            ">>> f(1)  # drafted",
            "1",
            ">>> f([2])  # observed  # doctest: +ELLIPSIS",
            "[...]",
            ">>> f('# drafted')  # drafted by me",
            "3",
        )
    )
    assert contract(target.examples) == [
        ("f(1)", "1", "drafted"),
        ("f([2])  # doctest: +ELLIPSIS", "[...]", "observed"),
        ("f('# drafted')  # drafted by me", "3", "user"),
    ]
    assert [example.line for example in target.examples] == [4, 6, 8]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ((">>> f(1)", "1", ">>>f(2)", "2"), "line 6 is malformed: it needs a space"),
        (("  >>> f(1)", "1"), "line 5 is malformed: its lines are not indented"),
        ((">>> f(1", "1"), "line 4 is malformed"),
        ((">>> f(1)  # doctest: +NOPE", "1"), "line 4 is malformed: its `# doctest:` directive"),
        ((">>> x = 1", "... f(x)"), "line 4 is malformed: each statement needs its own"),
        ((r">>> f('\\d\n')", "1"), "line 4 is malformed.*backslash"),
    ],
)
def test_a_malformed_example_is_set_aside_with_its_line(rows, message):
    [said] = cell(documented(*rows)).malformed
    assert re.search(message, said)


def test_a_comparison_with_no_output_expects_true():
    target = cell(documented(">>> f(1) == 1", ">>> y = f(2)", ">>> f(y) < 3"))
    assert [example.want for example in target.examples] == ["True", "", "True"]
    assert "line 4" in target.notices[0]
    assert plain_doctest(deliver(target, "return x", passing(target.examples))) == (0, 3)


@pytest.mark.parametrize("text", [r"'a\nb'", r"'a\tb'", r"'\x00'"])
def test_escapes_that_break_an_example_are_read_as_meant(text):
    target = cell(documented(f">>> f({text})", text))
    delivered = deliver(target, "return x", passing(target.examples))
    assert delivered == documented(f">>> f({text})", text, prefix="r") + "    return x\n"
    assert "r prefix" in target.notices[0]
    assert plain_doctest(delivered) == (0, 1)


@pytest.mark.parametrize(
    "prompt",
    [
        documented(r">>> f('é\\n')", r"'é\\n'"),
        documented(r">>> f('\u00e9\\n')", r"'\N{LATIN SMALL LETTER E WITH ACUTE}\\n'"),
        documented(r">>> f('é\n')", r"'é\n'", prefix="r"),
        documented(r">>> f('é\n')", r"'é\n'", prefix="r").replace("    ", "\t"),
        "def f(x):\n    " + r'''"Doc.\n" ">>> f('é\\n')\n'é\\n'"''',
    ],
)
def test_a_docstring_is_read_as_python_reads_it(prompt):
    target = cell(prompt)
    assert contract(target.examples) == [(r"f('é\n')", r"'é\n'", "user")]
    assert deliver(target, None, passing(target.examples)) == prompt


def test_an_example_on_the_first_line_means_the_same_in_every_python():
    target = cell('def f(x):\n    """>>> f(1)\n    1\n    """')
    assert [(example.want, example.line) for example in target.examples] == [("1", 2)]
    assert plain_doctest(deliver(target, "return x", passing(target.examples))) == (0, 1)
