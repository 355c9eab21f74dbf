"""%%complete in a real kernel, with the real engine and runner and a scripted model."""

import doctest
import socket

import pytest

from tests.samples import MIDDLE, TRIPLE, fenced

RIGHT, WRONG = fenced("return 3 * n"), fenced("return n + 3")
DOCSTRING = '"""Three times n.\n\n    >>> triple(2)\n    6\n    """'
RUN_DOCTESTS = """
import builtins, concurrent.futures, doctest, __main__
# In a thread, since an example may start an event loop.
with concurrent.futures.ThreadPoolExecutor() as pool:
    tally = tuple(pool.submit(doctest.testmod, __main__).result())
vars(builtins).pop("_", None)
"""

#: For each kind of prompt: a cell to run first, the prompt, and the reply.
KINDS = {
    "braces and dollars": (
        "n = price = 99",
        'def tag(n):\n    """Gives {n} at $price.\n\n    >>> tag(1)\n    {1: \'$\'}\n    """',
        'Happy to help.\n```py\ndef tag(n):\n    return {n: "$"}\n```\nAnything else?',
    ),
    "reasoning": ("", TRIPLE, "<think>return n ** 3? No.</think>\ndef triple(n):\n  return 3 * n"),
    "stub": ("", f"{TRIPLE}    # Fill this in.\n    raise NotImplementedError\n", RIGHT),
    "tabs and CRLF": ("", TRIPLE.replace("    ", "\t").replace("\n", "\r\n"), RIGHT),
    "a constant": ("FACTOR = 3", TRIPLE, fenced("return FACTOR * n")),
    "a helper that calls it": (
        "def triple(n): return 0\ndef ninefold(n): return triple(triple(n))",
        TRIPLE.replace("triple(2)\n    6", "ninefold(2)\n    18"),
        RIGHT,
    ),
    "a coroutine": (
        "import asyncio",
        "async " + TRIPLE.replace("triple(2)", "asyncio.run(triple(2))"),
        RIGHT,
    ),
    "a method": (
        "",
        'class Log(list):\n    def note(self, word):\n        """Add it.\n\n'
        "        >>> log = Log()\n        >>> for word in 'ab':\n        ...     log.note(word)\n"
        "        >>> log\n        ['a', 'b']\n        \"\"\"\n",
        fenced("def note(self, word):\n    self.append(word)"),
    ),
    "a drafted backslash": (
        "",
        'def columns(row):\n    """Count the tab-separated columns."""',
        fenced(
            "def columns(row):\n    r'''Count.\n\n    >>> columns('a\\tb')\n    2\n    '''\n"
            "    return len(row.split('\\t'))"
        ),
    ),
    "a drafted NumPy scalar": (
        "import numpy",
        'def total(xs):\n    """The sum of a list of numbers, with NumPy."""',
        fenced(
            "def total(xs):\n    '''Sum.\n\n    >>> total([1, 2])\n    3\n    '''\n"
            "    return numpy.sum(xs)"
        ),
    ),
    "a line": ("", f"{TRIPLE}    return 3 * ", RIGHT),
    "magic lines": ("", f"%precision 3\n!echo ready\n\n{TRIPLE}", RIGHT),
    "quotes in a comment": ("", f"# Not a string: '''\n{TRIPLE}", RIGHT),
    "quotes in a string": ("", f'MARK = \'"""\'\n\n{TRIPLE}', RIGHT),
    "a common indent": ("", "".join(f"  {line}\n" for line in TRIPLE.splitlines()), RIGHT),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_new_cell_passes_plain_doctest(kind, kernel, complete):
    setup, prompt, reply = KINDS[kind]
    kernel.run(setup)
    run = complete(prompt, reply)
    assert run.ok, run.error
    assert kernel.value("r.status") == "SUCCESS", run.text
    assert run.next_input == kernel.value("r.full_output")
    assert kernel.run(run.next_input).ok
    kernel.run(RUN_DOCTESTS)
    failed, attempted = kernel.value("tally")
    assert attempted and not failed


def test_a_success_is_defined_at_once_with_its_source(kernel, complete):
    run = complete(f"%env COLOUR=teal\n{TRIPLE}", RIGHT)
    kernel.run("import inspect, os")
    assert kernel.value("triple(5), os.environ['COLOUR']") == (15, "teal")
    assert run.next_input.rstrip().endswith(kernel.value("inspect.getsource(triple)").rstrip())
    assert "is now defined" in run.html
    assert "3 * n" in kernel.value("inspect.getsource(triple)")
    assert "triple" in kernel.run("%doctests triple --strength").html


def test_the_prompt_and_the_hint_arrive_as_typed(kernel, complete, server):
    kernel.run("n = HOME = 'expanded'")
    prompt = f"{TRIPLE}    \n    return 3 * "
    complete(prompt, RIGHT, r"--hint 'keep {n}, $HOME, C:\new and #1'")
    assert kernel.value("r.prompt, r.completion") == (prompt, "n")
    assert r"keep {n}, $HOME, C:\new and #1" in server.requests[0]["messages"][-1]["content"]


def test_other_code_can_call_the_magic(kernel, server):
    server.script = RIGHT
    run = kernel.run(f"get_ipython().run_cell_magic('complete', {server.flags!r}, {TRIPLE!r})")
    assert run.next_input.startswith(TRIPLE)


@pytest.mark.parametrize(
    "reply",
    [
        WRONG,
        fenced(f"def triple(n):\n    {DOCSTRING.replace('6', '5')}\n    return n + 3"),
        fenced("while n:\n    continue"),
        fenced("return {2: 6, 5: 15}[n]"),
    ],
    ids=["wrong", "rewrites the example", "endless", "a table of the examples"],
)
def test_a_partial_result_is_not_defined(reply, kernel, complete):
    prompt = TRIPLE.replace("    6\n", "    6\n    >>> triple(5)\n    15\n")
    run = complete(prompt, reply, "--timeout 0.3 --strategy staged --max-iterations 2")
    assert kernel.value("r.status, 'triple' in globals()") == ("PARTIAL", False)
    assert ">>> triple(2)\n    6" in kernel.value("r.full_output")
    assert "✗ Partial" in run.html and "What to do" in run.html


def test_trials_leave_variables_and_files_alone(kernel, complete):
    kernel.run("import pathlib; queue = [1, 2]; notes = pathlib.Path('notes'); notes.touch()")
    prompt = 'def last():\n    """The end of the queue.\n\n    >>> last()\n    2\n    """'
    complete(prompt, fenced("return queue.pop()"))
    assert kernel.value("r.status, queue") == ("SUCCESS", [1, 2])
    complete(prompt, fenced("notes.unlink()\nreturn queue[-1]"))
    assert kernel.value("notes.exists(), hasattr(__builtins__, '_')") == (True, False)


@pytest.mark.parametrize(
    ("prompt", "line", "name"),
    [("from math import fl", "from math import floor", "floor"), ("SIZE = ", "SIZE = 4", "SIZE")],
)
def test_a_line_outside_a_function_is_never_run(prompt, line, name, kernel, complete):
    run = complete(prompt, fenced(line))
    assert line in run.next_input
    assert kernel.value(f"r.status, {name!r} in globals()") == ("UNVERIFIED", False)


def test_a_failing_line_of_the_prompt_is_reported_and_the_cell_still_comes(complete):
    run = complete(f"import no_such_module\n\n{TRIPLE}", RIGHT)
    assert "3 * n" in run.next_input
    assert "ModuleNotFoundError" in run.html and "✓ Success" not in run.html
    assert "is now defined" not in run.html


def test_needing_input_inserts_nothing(kernel, complete):
    run = complete("def g(a, b):", fenced("return a"))
    assert run.ok and run.next_input is None
    assert "Needs input" in run.html
    assert kernel.value("r.question.text") in run.text


def test_a_contract_is_a_new_prompt_with_the_other_flags(kernel, complete, server):
    run = complete(MIDDLE, fenced(">>> middle([7, 1, 4])\n4"), "--contract --hint 'sort first'")
    magic_line, prompt = run.next_input.split("\n", 1)
    assert magic_line == f"%%complete {server.flags} --fresh --out r --hint 'sort first'"
    assert ">>> middle([7, 1, 4])  # drafted" in prompt
    assert not kernel.value("'middle' in globals()")

    server.script = fenced("return sorted(numbers)[len(numbers) // 2]")
    kernel.run(run.next_input.replace("  # drafted", ""))
    assert kernel.value("r.evidence, middle([3, 9, 5])") == ("user", 5)


def test_a_repair_shows_its_diff(kernel, complete):
    run = complete(f"{TRIPLE}    return n + 3\n", RIGHT, "--repair")
    assert run.next_input == f"{TRIPLE}    return 3 * n\n"
    assert '<span class="dc-removed">' in run.html and "+    return 3 * n" in run.text


def test_a_function_that_needs_no_repair_is_defined_and_gets_no_cell(kernel, complete, server):
    run = complete(f"{TRIPLE}    return n * 3\n", WRONG, "--repair")
    assert run.next_input is None and not server.requests
    assert "left alone" in run.html
    assert kernel.value("triple(3)") == 9


def test_a_cached_result_is_labelled(kernel, server):
    server.script = RIGHT
    first, second = (kernel.run(f"%%complete {server.flags} --seed 41\n{TRIPLE}") for _ in "12")
    assert "From the cache" in second.html and "From the cache" not in first.html
    assert second.next_input == first.next_input


@pytest.mark.parametrize(
    ("flags", "prompt", "words"),
    [
        ("--max-iteration 2", TRIPLE, "Did you mean --max-iterations?"),
        ("--timeout soon", TRIPLE, "--timeout must be a number"),
        ("--seed", TRIPLE, "expected one argument"),
        ("--hint it's", TRIPLE, "never closed"),
        ("--hint two words", TRIPLE, "in quotes"),
        ("", f"{TRIPLE}    return 3 * n", "--repair"),
    ],
)
def test_bad_input_gets_one_message_and_no_traceback(flags, prompt, words, complete):
    run = complete(prompt, RIGHT, flags)
    assert run.error.startswith("UsageError") and words in run.error
    assert run.stderr.count("\n") == 1 and not run.contents("error")


def test_an_unreachable_model_leaves_no_half_drawn_view(kernel):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        cell = f"%%complete --model openai:none --base-url {url}\n{TRIPLE}"
        run = kernel.run(cell, {"cellId": "a"})
    assert run.error.startswith("UsageError") and not run.contents("error")
    assert run.displays == [{"text/plain": ""}]


def test_a_flag_beats_config_which_beats_the_environment(kernel, complete):
    def tier(flags=""):
        run = complete(TRIPLE, RIGHT, flags)
        return kernel.value("r.tier") if run.ok else run.error

    try:
        kernel.run("%env DOCTEST_COMPLETE_TIER=2")
        assert tier() == 2
        kernel.run("%config CompleteMagics.tier = 3")
        assert (tier(), tier("--tier 4")) == (3, 4)
        kernel.run("%config CompleteMagics.tier = 9")
        assert "%config CompleteMagics.tier must be" in tier()
    finally:
        kernel.run("%config CompleteMagics.tier = None\n%env DOCTEST_COMPLETE_TIER=")
    assert tier() == 1


def test_the_help_has_the_flags_and_an_example(kernel):
    page = kernel.run("%%complete?").reply["payload"][0]["data"]["text/plain"]
    assert "--max-iterations N" in page and ">>> slugify(" in page


@pytest.mark.parametrize(
    "cell",
    [
        f"# '''\ndef triple(n):\n    {DOCSTRING}",
        f"def triple(n): {DOCSTRING}",
        f"%env A='''\ndef triple(n):\n    {DOCSTRING}",
    ],
)
def test_an_ordinary_cell_keeps_its_doctests(cell, kernel):
    assert kernel.run(cell).ok
    assert doctest.DocTestParser().get_examples(kernel.value("triple.__doc__"))


def test_pasted_prompts_still_run_after_a_reload(kernel, complete):
    count = "len(get_ipython().input_transformers_cleanup)"
    before = kernel.value(count)
    assert kernel.run("%reload_ext doctest_complete").ok
    assert kernel.run(">>> for n in (1, 2):\n...     print(n)").stdout == "1\n2\n"
    assert kernel.value(count) == before
    assert complete(TRIPLE, RIGHT).next_input
