import gzip
import hashlib
import json

import pytest

from doctest_complete.cli.bench import grading
from doctest_complete.cli.bench.problems import read_problem, read_problems
from doctest_complete.cli.bench.subset import choose
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from tests.cli.bench.tasks import sample, write

RECORD = {
    "prompt": 'def twice(n):\n    """Double n."""',
    "metadata": {"task_id": "repo/0", "function_name": "twice", "ground_truth": "    return 2 * n"},
}


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: json.dumps([json.loads(x) for x in text.splitlines()], indent=2).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "array"],
)
def test_ordinary_files_give_the_same_tasks(tmp_path, encode):
    clean, other = tmp_path / "clean.jsonl", tmp_path / "other.jsonl"
    expected = list(read_problems(write(clean, sample("f"), RECORD)))
    other.write_bytes(encode(clean.read_text()))
    assert len(expected) == 2
    assert list(read_problems(str(other))) == expected
    packed = tmp_path / "other.jsonl.gz"
    packed.write_bytes(gzip.compress(other.read_bytes()))
    assert list(read_problems(str(packed))) == expected


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ([1], "JSON object"),
        ({"prompt": "x = ", "metadata": {"line_no": 1}}, "ground_truth"),
        (sample("f", prompt=None), "needs prompt"),
        (sample("f", test=3), "needs test"),
        (sample("f", canonical_solution=[]), "canonical_solution"),
        (sample("f", canonical_solution=[1]), "canonical_solution"),
        (sample("f", entry_point="f); print(1"), "entry_point"),
    ],
)
def test_a_bad_task_is_named_by_its_line(tmp_path, task, words):
    with pytest.raises(InputError, match=f"tasks.jsonl:2: .*{words}"):
        list(read_problems(write(tmp_path / "tasks.jsonl", sample("good"), task)))


@pytest.mark.parametrize(
    ("kind", "task"),
    [
        ("body", sample("f", "  if n:\n    return 2 * n\n")),
        ("body", sample("f", "# By hand.\n\tif n:\n\t\treturn 2 * n\n")),
        ("body", sample("f", "\n    return 2 * n", prompt='def f(n):\n    """Double."""')),
        ("body", sample("f", ["return 2 * n"], prompt="def f(n):\n    # Double.\n    ")),
        ("body", sample("f", asserts=["f(1) == 2"], entry_point="f ")),
        ("body", sample("check", asserts=["check(1) == 2"])),
        ("body", sample("f", test="assert f(1) == 2")),
        ("body", sample("f", "    print(n)\n    return 2 * n")),
        (
            "body",
            sample(
                "f",
                "    return add(n, n)\n",
                prompt='def add(a, b):\n    return a + b\n\n\ndef f(n):\n    """Double."""\n',
                test="METADATA = {}\n\ndef check(candidate):\n    assert candidate(2) == add(2, 2)",
            ),
        ),
        ("line", sample("f", ["2 * n"], prompt="def f(n):\n    return ")),
        (
            "line",
            sample("none", [" 2 * x"], prompt="x = 1\ny =", test="def check():\n    assert y == 2"),
        ),
    ],
)
def test_each_form_of_task_tells_right_from_wrong(grader, kind, task):
    problem = read_problem(task)
    assert problem.kind == kind
    assert grading.is_right(problem, problem.references[0], grader)
    assert not grading.is_right(problem, "    return 0" if kind == "body" else " 0", grader)


@pytest.mark.parametrize(
    "completion",
    ["    return (", "    raise SystemExit(0)", "    import os; os._exit(0)", "    while n: pass"],
)
def test_code_that_never_finishes_the_test_is_wrong(grader, completion):
    assert not grading.passes(read_problem(sample("f")), completion, grader, 0.5)


def test_grading_is_guarded_whatever_the_isolation(tmp_path):
    victim = tmp_path / "victim"
    completion = f"    open({str(victim)!r}, 'w').close()\n    return 2 * n"
    with grading.open_grader(Settings(isolation="kernel")) as grader:
        assert not grading.is_right(read_problem(sample("f")), completion, grader)
    assert not victim.exists()


def test_a_record_is_right_when_its_text_matches_but_for_layout(grader):
    problem = read_problem(RECORD)
    assert grading.is_right(problem, "\n\treturn 2 * n  \n", grader)
    assert not grading.is_right(problem, "    return n * 2", grader)
    assert not grading.is_right(problem, None, grader)


def test_skip_and_limit_cut_the_hash_order_of_the_sound_tasks(tmp_path):
    names = sorted("abcdef", key=lambda name: hashlib.sha256(f"Sample/{name}".encode()).hexdigest())
    tasks = [
        sample(name, "    return 0" if name == names[0] else "    return 2 * n") for name in names
    ]
    statements = sample("none", "x += 1", prompt="x = 1\n")
    line = sample("g", "2 * n", prompt="def g(n):\n    return ")
    paths = [
        write(tmp_path / "one.jsonl", *reversed(tasks[2:]), statements),
        write(tmp_path / "two.jsonl", *tasks[:3], line),
    ]
    subset = choose(paths, tmp_path, Settings(), kind="body", skip=1, limit=2)
    assert [problem.entry_point for problem in subset.problems] == names[2:4]
    assert subset.describe() == (
        "2 of 9 tasks are scored. Left out: 1 repeated, 1 neither a body nor one line, "
        "1 not of this --kind, 1 whose reference fails, 1 before --skip, 2 past --limit."
    )


def test_the_first_passing_reference_is_kept_and_not_run_again(tmp_path, monkeypatch):
    paths = [write(tmp_path / "t.jsonl", sample("f", ["    return 0", "    return n + n"]))]
    subset = choose(paths, tmp_path, Settings())
    assert subset.problems[0].references == ("    return n + n",)
    monkeypatch.delattr(grading, "passes")
    assert choose(paths, tmp_path, Settings()) == subset


def test_records_that_share_an_id_are_all_scored(tmp_path):
    path = write(tmp_path / "t.jsonl", RECORD, RECORD | {"prompt": "def twice(n):"})
    assert len(choose([path], tmp_path, Settings()).problems) == 2
