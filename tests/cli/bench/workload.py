"""Prompts, scripted replies and a kernel's vital signs, shared with the scripts in benchmarks/."""

from itertools import cycle

import psutil

PLAIN = 'def spread(numbers):\n    """How far the largest number is from the smallest."""\n'
WITH_EXAMPLE = PLAIN.replace('."""', '.\n\n    >>> spread([1, 4, 2])\n    3\n    """')
BODIES = (
    "max(numbers) - min(numbers)",
    "numbers[-1] - numbers[0]",
    "max(numbers)",
    "sum(numbers) - min(numbers)",
)


def reply(expression=BODIES[0]):
    """Serves for every request: it holds drafted examples as well as code."""
    examples = "".join(
        f"    >>> spread({numbers})\n    {max(numbers) - min(numbers)}\n"
        for numbers in ([1, 4, 2], [7], [5, -5, 0, 9])
    )
    return (
        f'```python\ndef spread(numbers):\n    """\n{examples}    """\n    return {expression}\n```'
    )


def disagreeing():
    """A script whose samples take turns among four functions."""
    bodies = cycle(BODIES)
    return lambda request: reply(next(bodies))


def vitals(kernel):
    """What would grow if completions leaked, over the kernel and all its descendants."""
    kernel.run("import gc; from ipywidgets import Widget; gc.collect();")
    root = psutil.Process(kernel.pid)
    family = [root, *root.children(recursive=True)]
    handles = "num_fds" if psutil.POSIX else "num_handles"
    return {
        "megabytes": round(sum(process.memory_info().rss for process in family) / 1e6, 1),
        "processes": len(family),
        "threads": sum(process.num_threads() for process in family),
        "open files": sum(getattr(process, handles)() for process in family),
        "widgets": kernel.value("sum(Widget in type(o).__mro__ for o in gc.get_objects())"),
    }


def complete_many(kernel, server, count):
    """Each prompt differs, and every other one has no example, so that it ends in a question."""
    server.script = disagreeing()
    for number in range(count):
        prompt = (WITH_EXAMPLE, PLAIN)[number % 2]
        run = kernel.run(f"%%complete {server.flags} --fresh\n# Try {number}.\n{prompt}")
        assert run.ok and run.next_input, run.error
