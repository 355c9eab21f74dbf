"""Prompts and scripted replies that the kernel and browser tests share."""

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


def split_opinions():
    """Replies for MIDDLE, of which two in three sort first."""
    by_value = middle("sorted(numbers)[len(numbers) // 2]")
    by_place = middle("numbers[len(numbers) // 2]")
    return [by_value, by_value, by_place] * 6


class Stall:
    """A script that gives its replies, and then none until the block ends."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.reached = threading.Event()
        self._over = threading.Event()

    def __call__(self, request):
        if self.replies:
            return self.replies.pop(0)
        self.reached.set()
        self._over.wait(PATIENCE)
        return ""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._over.set()
