from doctest_complete.values import Task
from tests.holes.reading import find_target


def target_of(prompt, record_type=None, **flags):
    return find_target(Task(prompt, record_type), **flags)


def fenced(code):
    return f"```python\n{code}\n```"


TWICE = target_of('def twice(n):\n    """Double n."""\n')
TALLY = target_of(
    "class Tally:\n"
    "    def __init__(self):\n"
    "        self.total = 0\n\n"
    "    def add(self, n):\n"
    '        """Add n to the total."""\n'
)
