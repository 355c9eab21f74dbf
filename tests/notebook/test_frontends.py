"""What each kind of front end is sent, and what the kernel does with its messages."""

import subprocess
import sys

import pytest

from doctest_complete.notebook.cells import Tag
from tests.kernel import PATIENCE, isolated_environment
from tests.prompts import MIDDLE, TRIPLE, fenced, split_opinions

LAB = {"cellId": "prompt", "deletedCells": []}
OTHER_WITH_WIDGETS = {"cellId": "prompt"}
WIDGET = "application/vnd.jupyter.widget-view+json"


class Link:
    """Stands where link.js would."""

    def __init__(self, kernel, run):
        opened = [c for c in run.contents("comm_open") if "token" in c["data"]["state"]]
        self.kernel, self.id = kernel, opened[0]["comm_id"]
        self.state = opened[0]["data"]["state"]
        self.closed = False
        self._follow(run)

    def _follow(self, run):
        self.said = []
        for content in run.contents("comm_msg"):
            if content["comm_id"] == self.id:
                self.state |= content["data"].get("state", {})
                self.said += filter(None, [content["data"].get("content")])
        self.closed |= any(c["comm_id"] == self.id for c in run.contents("comm_close"))
        return run

    def send(self, **content):
        message = {"comm_id": self.id, "data": {"method": "custom", "content": content}}
        return self._follow(self.kernel.listen(self.kernel.send("comm_msg", message)))

    def answer(self, text):
        return self.send(call=self.state["question"]["call"], answer=text)


@pytest.fixture
def asked(kernel, complete):
    return Link(kernel, complete(MIDDLE, split_opinions(), metadata=LAB))


def test_the_live_widget_gives_way_to_static_html(complete):
    run = complete(TRIPLE, fenced("return 3 * n"), metadata=LAB)
    assert WIDGET in run.contents("display_data")[0]["data"]
    assert [set(bundle) for bundle in run.displays] == [{"text/html", "text/plain"}]


def test_a_notebook_runner_gets_the_verdict_alone_with_lines_to_paste(kernel, complete):
    run = complete(MIDDLE, split_opinions())
    assert not run.contents("comm_open") and not run.stdout
    call, output = kernel.value("r.question.call, r.question.options[1].output")
    assert f">>> {call}\n    {output}" in run.text
    assert f"&gt;&gt;&gt; {call}\n{output}" in run.html


def test_a_console_gets_progress_as_text(complete):
    run = complete(TRIPLE, fenced("return 3 * n"), allow_stdin=True)
    assert "round 1" in run.stdout and run.text.startswith("SUCCESS")


def test_terminal_ipython_gets_plain_text(server, tmp_path):
    server.script = fenced("return 3 * n")
    script = tmp_path / "session.ipy"
    cell = f"%%complete {server.flags}\n{TRIPLE}"
    script.write_text(
        f"%load_ext doctest_complete\nshell = get_ipython()\nshell.run_cell({cell!r})\n"
        "print(triple(5), repr(shell.rl_next_input))"
    )
    command = [sys.executable, "-m", "IPython", str(script)]
    output = subprocess.check_output(
        command, env=isolated_environment(tmp_path), text=True, timeout=PATIENCE
    )
    assert "round 1" in output and "SUCCESS: " in output and "<div" not in output
    assert output.splitlines()[-1].startswith("15 'def triple")


def test_an_answer_needs_no_model_and_updates_everything(asked, kernel, server):
    requests = len(server.requests)
    call, options = asked.state["question"]["call"], asked.state["question"]["options"]
    run = asked.answer(options[1]["output"])
    assert len(server.requests) == requests
    assert "✓ Success" in run.html
    assert kernel.value("r.evidence, middle([9, 0, 5])") == ("user", 0)
    edit = asked.state["edit"]
    assert edit["text"] == kernel.value("r.full_output")
    assert edit["prompt"]["before"].endswith(MIDDLE)
    assert f">>> {call}\n    {options[1]['output']}\n" in edit["prompt"]["after"]


def test_an_answer_that_no_candidate_gives_goes_to_the_model(asked, kernel, server):
    server.script = fenced("return str(len(numbers) > 0)")
    asked.answer("'True'")
    assert any("Asking the model" in status["text"] for status in asked.said)
    assert kernel.value("r.examples[0].origin, r.examples[0].passed") == ("user", True)


def test_an_answer_that_nothing_passes_says_what_the_kernel_has(asked, kernel):
    run = asked.answer("'no such thing'")
    assert kernel.value("r.status, middle([9, 0, 5])") == ("PARTIAL", 5)
    assert "as it was before your answer" in run.html


def test_a_slip_in_an_answer_is_refused_and_the_question_stays(asked, kernel):
    for typed in ("four", "[1, 2", "2 + 2", " ", ">>> middle([1])\n1"):
        run = asked.answer(typed)
        assert not asked.said[-1]["busy"] and "as Python prints it" in asked.said[-1]["text"]
        assert not run.displays
    assert asked.state["question"] and kernel.value("r.evidence") != "user"


def test_an_answer_that_could_not_be_saved_is_shown_to_paste(asked):
    asked.answer(asked.state["question"]["options"][0]["output"])
    run = asked.send(report={"cell": "written", "prompt": False})
    assert "Your answer is not saved" in run.html


def test_elsewhere_the_question_is_a_widget_and_the_new_code_is_shown(kernel, complete):
    run = complete(MIDDLE, split_opinions(), metadata=OTHER_WITH_WIDGETS)
    link = Link(kernel, run)
    assert run.next_input and run.displays[-1][WIDGET]["model_id"] == link.id
    run = link.answer(link.state["question"]["options"][1]["output"])
    assert "Your answer is not saved" in run.html and "return numbers[" in run.text
    assert not link.state["edit"]


def test_a_link_closes_once_it_has_nothing_left_to_do(kernel, complete):
    link = Link(kernel, complete(TRIPLE, fenced("return 3 * n"), metadata=LAB))
    run = link.send(report={"cell": "edited", "prompt": False})
    assert "You edited the result cell" in run.html and link.closed


def test_running_again_withdraws_the_question(asked, complete):
    run = complete(TRIPLE, fenced("return 3 * n"), metadata=LAB)
    assert asked.id in [content["comm_id"] for content in run.contents("comm_close")]


@pytest.mark.parametrize(
    ("prompt_id", "name", "edited", "value"),
    [
        ("prompt", "triple", False, 30),
        ("the id before it was pasted", "triple", False, 30),
        ("prompt", "triple", True, 14),
        ("another prompt", "other", False, 14),
    ],
)
def test_a_queued_result_cell_runs_its_new_text(prompt_id, name, edited, value, kernel, server):
    old = f"{TRIPLE}    return n + 4"
    tag = Tag.of(old, prompt=prompt_id, name=name)
    server.script = fenced("return 3 * n")
    kernel.start(f"%%complete {server.flags} --fresh\n{TRIPLE}", LAB)
    assert kernel.run(old + "  # mine" * edited, {"cellId": "result", **tag.metadata()}).ok
    assert kernel.value("triple(10)") == value


def test_a_queued_line_outside_a_function_is_not_run_unread(kernel, server):
    tag = Tag.of("SIZE = 1", prompt="prompt", name="")
    server.script = fenced("SIZE = 2")
    kernel.start(f"%%complete {server.flags} --fresh\nSIZE = ", LAB)
    assert "rewritten" in kernel.run("SIZE = 1", tag.metadata()).stdout
    assert not kernel.value("'SIZE' in globals()")
