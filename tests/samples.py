"""Prompts and scripted replies that the kernel and browser tests share."""

import itertools
import threading

from tests.kernel import PATIENCE

TRIPLE = 'def triple(n):\n    """Three times n.\n\n    >>> triple(2)\n    6\n    """\n'
MIDDLE = 'def middle(numbers):\n    """The middle one of a list of numbers."""\n'


def fenced(code):
    return f"```python\n{code}\n```"


def middle(expression):
    """A reply for MIDDLE that serves as a draft and as code, whichever is asked for."""
    docstring = '"""The middle.\n\n    >>> middle([7, 1, 4])\n    4\n    """'
    return fenced(f"def middle(numbers):\n    {docstring}\n    return {expression}")


BY_VALUE = middle("sorted(numbers)[len(numbers) // 2]")
BY_PLACE = middle("numbers[len(numbers) // 2]")


def asks_for_drafts(request):
    return "doctest examples" in request["messages"][-1]["content"]


def in_turn(*codes):
    """Replies for MIDDLE. Drafts are asked for at the same time as code, so they take no turn."""
    turns = itertools.cycle(codes)
    return lambda request: codes[0] if asks_for_drafts(request) else next(turns)


def split_opinions():
    """Replies for MIDDLE, of which two in three sort first."""
    return in_turn(BY_VALUE, BY_VALUE, BY_PLACE)


class Stall:
    """A script that gives its replies, then none until the block ends, and `then` the rest."""

    def __init__(self, *replies, then=lambda request: ""):
        self.replies = list(replies)
        self.reached = threading.Event()
        self._over = threading.Event()
        self._then = then

    def __call__(self, request):
        if asks_for_drafts(request):
            return self._then(request)
        if self.replies:
            return self.replies.pop(0)
        self.reached.set()
        self._over.wait(PATIENCE)
        return self._then(request)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._over.set()
