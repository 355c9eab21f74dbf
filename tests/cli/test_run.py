import gzip
import json
import signal
import socket
import sys
import threading
from pathlib import Path

import pytest

from doctest_complete.engine import api
from doctest_complete.holes.prompt import MAX_CHARACTERS
from doctest_complete.judge.result import Result
from tests.models.mocks import Provider, says

PROMPT = 'def twice(n):\n    """Double n, café.\n\n    >>> twice(4)\n    8\n    """'
RIGHT = "```python\ndef twice(n):\n    return 2 * n\n```"
WRONG = "```python\ndef twice(n):\n    return n\n```"
PATIENCE = 60
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and links")


def record(number=0, task_id="same"):
    return {
        "prompt": f"NUMBER_{number} = {number}\n\n" + PROMPT.replace("café", f"café {number}"),
        "metadata": {"task_id": task_id, "function_name": "twice", "ground_truth": "SECRET"},
    }


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def save(name, text):
    Path(name).write_text(text, encoding="utf-8")


def saved_results(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def statuses(results):
    return [result["status"] for result in results]


@pytest.fixture
def flags(server):
    server.script = RIGHT
    return server.flags.split()


@pytest.fixture
def run(shell, flags):
    return lambda *words: shell("run", *words, *flags)


@pytest.fixture
def quick(run):
    """For tests of files and order, which need no trials."""
    return lambda *words: run(*words, "--strategy", "oneshot", "--fresh")


def test_a_prompt_file_gives_one_result_and_its_progress(run):
    save("twice.py", PROMPT)
    finished = run("twice.py")
    [result] = finished.results
    assert (finished.code, result["status"], result["task_id"]) == (0, "SUCCESS", None)
    assert Result.from_dict(result).completion.strip() == "return 2 * n"
    assert "twice.py: round 1" in finished.err and "Done: 1 SUCCESS." in finished.err


MAIN = '\n\nif __name__ == "__main__":\n    '


@pytest.mark.parametrize(
    ("above", "below", "status"),
    [
        ("HERE = __file__\n", "", "SUCCESS"),
        ("import doctest\nHERE = __file__\n", MAIN + "doctest.testmod()", "SUCCESS"),
        ("from .units import ONE\n", "", "SUCCESS"),
        ("from maths.units import ONE\n", "", "SUCCESS"),
        ("import sys\n", MAIN + "print(twice(int(sys.argv[1])))", "SUCCESS"),
        ("", MAIN + "assert twice(3) == 6", "SUCCESS"),
        ("", MAIN + "assert twice(3) == 7", "PARTIAL"),
        ("", '\n\nif "__main__" == __name__:\n    assert twice(3) == 7', "PARTIAL"),
        ("", "\n\ndef test_it():\n    assert twice(3) == 7" + MAIN + "test_it()", "PARTIAL"),
    ],
)
def test_a_prompt_file_is_tried_as_its_module(run, server, above, below, status):
    Path("maths").mkdir()
    save("maths/__init__.py", "")
    save("maths/units.py", "ONE = 1")
    save("maths/doubling.py", above + PROMPT + below)
    finished = run("maths/doubling.py", "--strategy", "staged", "--max-iterations", "2")
    assert statuses(finished.results) == [status]
    assert str(Path.cwd()) not in str(server.requests)


def test_a_partial_result_exits_1(run, server):
    server.script = WRONG
    save("twice.py", PROMPT)
    finished = run("twice.py", "--max-iterations", 1)
    assert (finished.code, statuses(finished.results)) == (1, ["PARTIAL"])


def test_a_question_exits_1(run):
    save("f.py", "def f(x):")
    finished = run("f.py")
    assert (finished.code, statuses(finished.results)) == (1, ["NEEDS_INPUT"])


def test_a_line_record_may_stop_at_the_start_of_a_line(quick, server):
    server.script = "```python\ntotal = 1\ncount = 2\n```"
    save("a.json", json.dumps({"prompt": "total = 1\n", "metadata": {"line_no": 1}}))
    [result] = quick("a.json").results
    assert (result["task_type"], result["completion"]) == ("LINE", "count = 2")


def test_bad_records_are_errors_in_their_places_and_the_run_goes_on(quick):
    both = {"prompt": "x = ", "metadata": {"task_id": "b", "line_no": 1, "function_name": "f"}}
    no_target = {"prompt": "x = 1", "metadata": {"task_id": "c", "function_name": "f"}}
    huge = {"prompt": "x" * (MAX_CHARACTERS + 1), "metadata": {"line_no": 1}}
    save("a.jsonl", "{torn\n" + lines(record(task_id="a"), both, no_target, huge, 7))
    save("done.py", "def f():\n    return 1\n")
    save("b.json", json.dumps(record(task_id="d"), indent=2))
    finished = quick("a.jsonl", "done.py", "b.json")
    assert finished.code == 2
    assert [(result["task_id"], result["status"]) for result in finished.results] == [
        (None, "ERROR"),
        ("a", "UNVERIFIED"),
        ("b", "ERROR"),
        ("c", "ERROR"),
        *[(None, "ERROR")] * 3,
        ("d", "UNVERIFIED"),
    ]
    assert "a.jsonl:5: ERROR: The prompt" in finished.err and "1,000,000" in finished.err
    assert "--repair" in finished.results[-2]["summary"]


def test_a_fault_of_our_own_spoils_only_its_record(quick, monkeypatch):
    def solve(task, *arguments, solve=api.open_session, **keywords):
        return 1 / 0 if task.task_id == "bad" else solve(task, *arguments, **keywords)

    monkeypatch.setattr(api, "open_session", solve)
    save("a.jsonl", lines(record(task_id="bad"), record()))
    finished = quick("a.jsonl")
    assert statuses(finished.results) == ["ERROR", "UNVERIFIED"]
    assert "ZeroDivisionError" in finished.results[0]["summary"]


def test_the_reference_answer_reaches_neither_model_nor_result(run, server):
    save("a.jsonl", lines(record()))
    finished = run("a.jsonl")
    assert server.requests and "SECRET" not in json.dumps(server.requests) + finished.out


def test_root_gives_the_model_a_definition_from_disk(quick, server):
    Path("repo").mkdir()
    save("repo/helpers.py", 'def scale(value, factor):\n    """Marker words."""\n')
    prompt = 'from helpers import scale\n\ndef twice(n):\n    """Double n with scale."""'
    metadata = {"function_name": "twice", "fpath_tuple": ["main.py"]}
    save("a.jsonl", lines({"prompt": prompt, "metadata": metadata}))
    quick("a.jsonl", "--root", "repo")
    assert "scale(value, factor)" in json.dumps(server.requests)


TWO = lines(record(1), record(2))
RECORD_FILES = {
    "BOM": TWO.encode("utf-8-sig"),
    "CRLF": TWO.replace("\n", "\r\n").encode(),
    "UTF-16": TWO.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": ("\n" + TWO.replace("\n", "\n \n")).encode(),
    "no last line end": TWO.strip().encode(),
    "array": json.dumps([record(1), record(2)], indent=2).encode(),
    "array on one line": json.dumps([record(1), record(2)]).encode(),
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt", "a.jsonl.gz"])
@pytest.mark.parametrize("variant", RECORD_FILES)
def test_records_are_read_however_they_were_saved(quick, variant, name):
    data = RECORD_FILES[variant]
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    prompts = [result["prompt"] for result in quick(name).results]
    assert prompts == [record(1)["prompt"], record(2)["prompt"]]


@pytest.mark.parametrize(
    ("start", "line_end", "encoding"),
    [
        ("", "\n", "utf-8-sig"),
        ("", "\r\n", "utf-8"),
        ("", "\r\n", "utf-16"),
        ("\n\n", "\n", "utf-8"),
        ("# coding: latin-1\n", "\n", "latin-1"),
    ],
)
def test_a_prompt_is_read_however_it_was_saved(quick, start, line_end, encoding):
    Path("a.py").write_bytes((start + PROMPT).replace("\n", line_end).encode(encoding))
    [result] = quick("a.py").results
    assert (result["status"], result["prompt"]) == ("UNVERIFIED", start + PROMPT)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.py", PROMPT.encode("latin-1"), "Save it as UTF-8"),
        ("a.py", b"#" * (MAX_CHARACTERS + 1), "1,000,000"),
        ("a.jsonl", lines(record()).encode("latin-1"), "not UTF-8"),
        ("a.jsonl", b"\n", "no records"),
        ("a.json", b"[]", "must be a JSON object"),
    ],
    ids=["latin-1 prompt", "huge prompt", "latin-1 record", "empty", "empty array"],
)
def test_a_file_that_cannot_be_used_says_why(quick, name, data, words):
    Path(name).write_bytes(data)
    finished = quick(name)
    assert finished.code == 2 and words in finished.results[0]["summary"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PROMPT, ["UNVERIFIED"]),
        (TWO, ["UNVERIFIED"] * 2),
        ("title\n" + TWO, ["ERROR", "UNVERIFIED", "UNVERIFIED"]),
        ("", ["ERROR"]),
    ],
    ids=["prompt", "records", "bad first line", "nothing"],
)
def test_standard_input_is_a_prompt_or_records(quick, monkeypatch, text, expected):
    save("input", text)
    with Path("input").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert statuses(quick().results) == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.jsonl", "absent.jsonl"], "Cannot read absent.jsonl"),
        (["a.jsonl", "lab.ipynb"], "doctest-complete fill"),
        (["a.jsonl", "--jobs", 0], "--jobs must be"),
        (["a.jsonl", "--resume"], "add --output"),
        (["a.jsonl", "--output", "absent/out.jsonl"], "Cannot write absent/out.jsonl"),
        (["a.jsonl", "--output", "./a.jsonl"], "would overwrite a.jsonl"),
        (["a.jsonl", "--output", "link.jsonl", "--resume"], "would overwrite a.jsonl"),
    ],
)
def test_refusals_come_before_any_work(quick, server, words, message):
    save("a.jsonl", TWO)
    Path("link.jsonl").hardlink_to("a.jsonl")
    finished = quick(*words)
    assert (finished.code, finished.out, server.requests) == (2, "", [])
    assert message in finished.err and Path("a.jsonl").read_text(encoding="utf-8") == TWO


def test_results_are_not_appended_to_the_input_by_redirection(quick, monkeypatch):
    save("a.jsonl", TWO)
    with Path("a.jsonl").open("a") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert quick("a.jsonl").code == 2
    assert Path("a.jsonl").read_text(encoding="utf-8") == TWO


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_model_that_is_down_stops_the_run_with_one_message(shell, jobs):
    save("a.jsonl", lines(*map(record, range(20))))
    save("out.jsonl", "earlier results\n")
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}/v1"
        model = ["--model", "openai:x", "--base-url", url]
        finished = shell("run", "a.jsonl", "--output", "out.jsonl", "--jobs", jobs, *model)
    assert (finished.code, finished.err.count("doctest-complete:")) == (2, 1)
    assert "ERROR" not in finished.err and Path("out.jsonl").read_text() == "earlier results\n"


def test_jobs_send_requests_side_by_side_and_keep_the_order(run, server):
    together = threading.Barrier(3, timeout=PATIENCE)
    met = threading.Event()

    def reply(request):
        if not met.is_set():
            together.wait()
            met.set()
        return RIGHT

    server.script = reply
    save("a.jsonl", lines(*(record(n, str(n)) for n in range(4))))
    finished = run("a.jsonl", "--jobs", 3)
    statuses = [(r["task_id"], r["status"]) for r in finished.results]
    assert statuses == [(n, "SUCCESS") for n in "0123"], finished.err


@pytest.fixture
def whole_output(quick, server):
    """The lines of a finished run over four records that share one task_id."""
    save("a.jsonl", lines(*map(record, range(4))))
    save("out.jsonl", "to be replaced\n" * 9000)
    assert quick("a.jsonl", "--output", "out.jsonl").out == ""
    server.requests.clear()
    return Path("out.jsonl").read_bytes().splitlines(keepends=True)


@pytest.mark.parametrize(("cut", "redone"), [(0, 2), (4, 2), (200, 2), (-1, 1)])
def test_resume_does_only_the_rest(quick, server, whole_output, cut, redone):
    start = b"".join(whole_output[:2])
    Path("out.jsonl").write_bytes(start + whole_output[2][:cut])
    assert quick("a.jsonl", "--output", "out.jsonl", "--resume").code == 0
    assert [r["prompt"] for r in saved_results()] == [record(n)["prompt"] for n in range(4)]
    assert Path("out.jsonl").read_bytes().startswith(start)
    assert len(server.requests) == redone


def test_resume_starts_a_new_file_and_its_exit_code_covers_earlier_results(quick, server):
    save("a.jsonl", lines({}, record()))
    for _ in range(2):
        assert quick("a.jsonl", "--output", "out.jsonl", "--resume").code == 2
        assert statuses(saved_results()) == ["ERROR", "UNVERIFIED"]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("numbers", "content", "message"),
    [
        ([0, 2, 1, 3], None, "line 2 is not the result for a.jsonl:2"),
        ([0, 1], None, "line 3 is past the end"),
        ([0], b"my notes", "line 1 is not a result"),
        ([0], b'{"name": "x"}\n', "not a doctest_complete result"),
        ([0], b'{"format_version": 99}\n', "Upgrade"),
    ],
)
def test_resume_refuses_a_file_that_belongs_to_other_input(
    quick, whole_output, numbers, content, message
):
    content = content or b"".join(whole_output)
    Path("out.jsonl").write_bytes(content)
    save("a.jsonl", lines(*map(record, numbers)))
    finished = quick("a.jsonl", "--output", "out.jsonl", "--resume")
    assert finished.code == 2 and message in finished.err
    assert Path("out.jsonl").read_bytes() == content


@posix_only
@pytest.mark.parametrize("jobs", [1, 3])
def test_results_come_as_they_finish_and_ctrl_c_adds_none(spawn, server, flags, jobs):
    waiting, released = threading.Event(), threading.Event()

    def stall(request):
        waiting.set()
        released.wait(2 * PATIENCE)
        return RIGHT

    process = spawn("run", "--jobs", jobs, *flags)
    print(json.dumps(record(1)), file=process.stdin, flush=True)
    assert json.loads(process.stdout.readline())["status"] == "SUCCESS"
    server.script = stall
    print(json.dumps(record(2)), file=process.stdin, flush=True)
    try:
        assert waiting.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    finally:
        released.set()
    assert process.stdout.read() == ""
    assert process.stderr.read().endswith("doctest-complete: interrupted.\n")


def test_a_declined_record_is_an_error_and_a_bad_address_is_none(shell):
    Path("a.jsonl").write_text(lines(record(0), record(1)), encoding="utf-8")
    flags = ["--output", "out.jsonl", "--strategy", "oneshot", "--model", "openai:m", "--base-url"]
    with Provider() as server:
        refusal = says(finish="content_filter")
        server.answer = lambda body: refusal if "NUMBER_0" in str(body) else says(RIGHT)
        for url in (server.url, f"{server.url}/v1?key=1"):
            assert shell("run", "a.jsonl", *flags, url).code == 2
            rows = Path("out.jsonl").read_text(encoding="utf-8").splitlines()
            assert [json.loads(row)["status"] for row in rows] == ["ERROR", "UNVERIFIED"]
