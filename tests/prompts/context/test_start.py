import ast

from tests.prompts.context.gathering import context_of

FILLER = "".join(f"def filler{n}():\n    return {n}\n\n" for n in range(200))
METHODS = "".join(f"    def other{n}(self):\n        return {n}\n\n" for n in range(200))


def test_a_short_start_is_kept_as_it_is():
    start = "import os  # why\n\n# A note.\nK = 1; L = 2\n\nclass A:\n    'Doc.'\n\n    x = 1"
    context = context_of(f"{start}\n\n    def f(self):\n        'Doc.'\n")
    assert (context.preamble, context.notices) == (start, ())


def test_a_long_start_is_cut_around_the_target():
    context = context_of(
        f"import os\ndef tax(n):\n    return n / 5\n{FILLER}"
        f"class Cart:\n    def __init__(self):\n        self.items = []\n{METHODS}"
        "    def total(self):\n        'The sum, with tax.'\n",
        budget=300,
    )
    assert len(context.preamble) <= 300
    for kept in ("import os", "return n / 5", "class Cart:", "self.items = []", "other199"):
        assert kept in context.preamble
    assert "too long" in context.notices[0]
    ast.parse(context.preamble + "\n    def total(self): ...")


def test_a_long_helper_is_cut_to_its_header():
    prompt = "def tax(n):\n" + "    n += 1\n" * 99 + "def f(n):\n    'Add tax.'\n"
    assert context_of(prompt, budget=100).preamble == "def tax(n):\n    ..."


def test_what_the_target_needs_from_below_it_is_moved_up():
    prompt = (
        "class A:\n    def f(self):\n        'Use RATE.'\n"
        "    def __init__(self):\n        self.n = 1\nRATE = 3\nprint(A().f())\n"
    )
    context = context_of(prompt)
    assert context.preamble == "RATE = 3\nclass A:\n    def __init__(self):\n        self.n = 1"
    assert context.notices == ()


def test_the_start_of_a_line_task_leaves_out_what_is_shown():
    assert context_of("xs = [1]\n\n# the largest\ntop = max(").preamble == "xs = [1]"


def test_a_method_sees_the_methods_below_it():
    prompt = "class Box:\n  def size(self):\n    'Its size.'\n  def rows(self):\n    return []\n"
    assert "def rows(self)" in context_of(prompt).preamble


def test_a_function_with_no_body_is_shown_as_a_comment_so_that_it_is_not_imitated():
    context = context_of(
        "class A:\n    def f(self):\n        'First.'\n\n"
        "    def g(self):\n        'Second.'\n    def h(self): ...\n"
        "    def k(self):\n        return 1\n"
    )
    assert context.preamble == (
        "class A:\n    # def g(self):\n    #     'Second.'\n    # def h(self):\n    #     ...\n"
        "    def k(self):\n        return 1"
    )
