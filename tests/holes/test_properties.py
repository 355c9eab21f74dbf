"""Whatever a function and its examples look like, delivery keeps both."""

import doctest
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from doctest_complete.holes.delivery import with_examples
from doctest_complete.holes.placement import problem
from doctest_complete.values import Example
from tests.holes.reading import cell, contract, deliver, load, passing, plain_doctest

AWKWARD = [
    "'",
    '"',
    "'''",
    '"""',
    "\\",
    "\\n",
    "\n",
    "\t",
    "\r",
    "\0",
    " ",
    "#",
    "é",
    "字",
    "🙂",
    "a",
]
PRINTABLE = [piece for piece in AWKWARD if piece.isprintable()]
CODE = "text = '''a\n b'''\nif text == 'a\\n b':\n    return x"
DOCSTRINGS = [
    [],
    ['"""One line."""'],
    ["'Say \"é\"'"],
    ['"It\'s" " two"'],
    ["r'''Match \\d.'''"],
    ['"""Tab\\t, \\\\ and \\"""."""'],
    ['"""Odd space:', "\u2028", '"""'],
    ['"""Two', "", "paragraphs.", '"""'],
    ['"""Doc.', "", ">>> CALL(1)", '1"""'],
    ["r'''", ">>> CALL('\\n')", "'\\n'", "", "Notes.", "'''"],
]
STUBS = [[], ["pass"], ["..."], ["# keep this", "raise NotImplementedError"]]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=5).map("".join)


@st.composite
def prompts(draw):
    """A prompt, the rows of it that have to survive, and the name that calls its function."""
    unit = draw(st.sampled_from(["    ", "  ", "\t"]))
    in_class = draw(st.booleans())
    call, margin = ("A.f", unit) if in_class else ("f", "")
    decorators = ["@staticmethod"] * in_class + draw(st.sampled_from([[], ["@same"]]))
    header = draw(st.sampled_from([["def f(x):"], ["def f(", "x: 'é:' = '#',", ") -> str:  # a"]]))
    docstring = [row.replace("CALL", call) for row in draw(st.sampled_from(DOCSTRINGS))]
    stub = draw(st.sampled_from(STUBS))
    rows = ["def same(g): return g  # '''", *["class A:"] * in_class]
    rows += [margin + row for row in decorators + header]
    after = draw(st.sampled_from([[], [""], ["", "LAST = 1", ""]]))
    kept = rows + [margin + unit + row for row in stub[:-1]] + after
    rows += [row and margin + unit + row for row in docstring + stub] + after
    return draw(st.sampled_from(["\n", "\r\n"])).join(rows), kept, call


def examples(call):
    origins = st.sampled_from(["user", "drafted", "observed"])

    def shown(text, origin):
        return Example(f"{call}({text!r})", repr(text), origin)

    def printed(lines, origin):
        text = "\n".join(line.strip() for line in lines)
        want = "\n".join(line or "<BLANKLINE>" for line in text.split("\n"))
        return Example(f"for line in [{text!r}]:\n    print({call}(line))", want, origin)

    lines = st.lists(texts(PRINTABLE), min_size=1, max_size=3)
    one = st.builds(shown, texts(AWKWARD), origins) | st.builds(printed, lines, origins)
    return st.lists(one, max_size=3)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


@settings(max_examples=200)
@given(prompts(), st.data())
def test_delivery_keeps_the_prompt_and_doctest_reads_back_what_was_run(generated, data):
    prompt, kept, call = generated
    target = cell(prompt)
    run = [*target.examples, *data.draw(examples(call))]
    assert problem(target, CODE) is None
    delivered = deliver(target, CODE, passing(run))

    assert is_subsequence(kept, delivered.split("\r\n" if "\r" in prompt else "\n"))
    before = eval(call, vars(load(target.skeleton))).__doc__ or ""
    after = eval(call, vars(load(delivered))).__doc__ or ""
    assert after.split()[: len(before.split())] == before.split()

    read = doctest.DocTestParser().get_examples(after)
    assert [(re.sub(r"(  # (drafted|observed))?\n\Z", "", e.source), e.want) for e in read] == [
        (example.source, example.want + "\n") for example in run
    ]
    assert plain_doctest(delivered) == (0, len(run))


@settings(max_examples=100)
@given(prompts(), st.data())
def test_added_examples_come_back_with_their_origins(generated, data):
    prompt, _, call = generated
    target, added = cell(prompt), data.draw(examples(call))
    again = cell(with_examples(target, added))
    assert (again.qualname, again.header) == (target.qualname, target.header)
    assert again.prose.split() == target.prose.split()
    assert contract(again.examples) == contract([*target.examples, *added])
