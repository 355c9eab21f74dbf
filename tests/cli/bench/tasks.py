"""Small task files, and a way to run the command on them."""

import json

from doctest_complete import cli


def sample(name, reference="    return 2 * n\n", asserts=("candidate(21) == 42",), **fields):
    """A HumanEval-style task, which doubles a number unless it is told otherwise."""
    test = "def check(candidate):\n" + "".join(f"    assert {one}\n" for one in asserts)
    return {
        "task_id": f"Sample/{name}",
        "prompt": f'def {name}(n):\n    """Double the whole number n."""\n',
        "entry_point": name,
        "canonical_solution": reference,
        "test": test,
    } | fields


def write(path, *tasks):
    path.write_text("".join(json.dumps(task) + "\n" for task in tasks), encoding="utf-8")
    return str(path)


def bench(folder, *arguments):
    """Run the command on `folder`'s tasks.jsonl, and return its exit code."""
    tasks, output = folder / "tasks.jsonl", folder / "out"
    return cli.main(["bench", str(tasks), "--output", str(output), *" ".join(arguments).split()])
