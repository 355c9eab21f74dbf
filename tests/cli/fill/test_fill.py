"""`fill` with real kernels. One takes seconds to start, so each test looks at several things."""

import json
import re
import shutil
import signal
import stat
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from doctest_complete.notebook.cells import Tag
from tests.cli.fill.notebooks import cells_in, code, prompt, save, save_bodies, slot
from tests.kernel import Kernel

BODY = "return 2 * n"
METHOD = '''\
class Box:
    def size(self):
        """
        >>> Box().size()
        12
        """'''
NOTEBOOKS = Path(__file__).parents[3] / "notebooks"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and links")


def results_in(path="lab.ipynb"):
    """The result cells' sources, by the ids of their slots."""
    tags = [(cell["metadata"].get("doctest_complete"), cell["source"]) for cell in cells_in(path)]
    return {tag["prompt"]: source for tag, source in tags if tag}


@posix_only
def test_given_bodies_turn_a_lab_into_its_solution_sheet(shell):
    output = nbformat.v4.new_output("stream", text="saved é")
    cells = [
        code("import os\nprint('noise'); os.system('echo noise')", outputs=[output]),
        code("1 / 0"),
        code("[][0]", "raises-exception"),
        code("os._exit(1)", "skip-execution"),
        code("RATE = int(open('rate.txt').read())"),
        slot(prompt(), flags="--out checked", id="first"),
        code("SIX = twice(3)"),
        slot(prompt("spare"), "optional"),
        slot(METHOD, id="method"),
        code("open('seen.txt', 'w').write(f'{Box().size()} {checked.status}')"),
    ]
    Path("course").mkdir()
    Path("course/rate.txt").write_text("2")
    metadata = {"kernelspec": {"name": "absent", "display_name": "Absent"}}
    real = Path("real.ipynb")
    windows = b"\xef\xbb\xbf" + save(*cells, path=real, metadata=metadata).replace(b"\n", b"\r\n")
    real.write_bytes(windows)
    real.chmod(0o640)
    Path("course/lab.ipynb").symlink_to(real.absolute())
    bodies = {"twice": "    return RATE * n  # café", "size": "return twice(SIX)"}
    Path("slots.json").write_text(json.dumps(bodies, ensure_ascii=False), encoding="utf-16")

    finished = shell("fill", "course/lab.ipynb", "--slots", "slots.json")
    assert (finished.code, finished.out) == (0, ""), finished.err
    assert results_in(real) == {
        "first": prompt() + "\n    return RATE * n  # café",
        "method": METHOD + "\n        return twice(SIX)",
    }
    assert [cell for index, cell in enumerate(cells_in(real)) if index not in (6, 10)] == cells
    assert Path("course/seen.txt").read_text() == "12 SUCCESS"
    assert "cell 2 raised ZeroDivisionError" in finished.err and "IndexError" not in finished.err
    assert "'absent' is not installed" in finished.err and "noise" not in finished.err
    filled = real.read_bytes()
    assert filled.startswith(b"\xef\xbb\xbf") and filled.count(b"\n") == filled.count(b"\r\n")
    assert Path("course/lab.ipynb").is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640

    inode = real.stat().st_ino
    assert shell("fill", "course/lab.ipynb", "--slots", "slots.json").code == 0
    assert (real.read_bytes(), real.stat().st_ino) == (filled, inode)


def test_one_failing_body_keeps_every_slot_unfilled(shell):
    before = save(slot(prompt()), slot(prompt("double")), slot(prompt("spare"), "optional"))
    bodies = save_bodies({"twice": BODY, "double": "return n", "spare": "return 0"})
    finished = shell("fill", "lab.ipynb", *bodies, "--keep-partial")
    assert finished.code == 1 and Path("lab.ipynb").read_bytes() == before
    assert "given for slot 'double'" in finished.err and "given for slot 'spare'" in finished.err


def test_a_model_fills_every_kind_of_slot_once(shell, server):
    def reply(request):
        text = json.dumps(request)
        name = next((name for name in ("drafty", "worded", "kept") if name in text), "twice")
        return f"```python\n{prompt(name)}\n    return 2 * n  # reply {len(server.requests)}\n```"

    server.script = reply
    save(
        code("%load_ext doctest_complete\n%config CompleteMagics.model = 'openai:config'"),
        slot(prompt(), flags="--contract", id="draft"),
        slot(prompt(), flags="--model openai:own --fresh", id="twice"),
        slot(prompt("drafty"), flags="--contract", id="drafty"),
        slot("a function worded that doubles a number", id="words"),
        slot(prompt("kept"), id="kept"),
        code("open('seen.txt', 'w').write(str([twice(1), worded(2), kept(3)]))"),
    )
    finished = shell("fill", "lab.ipynb", *server.flags.split())
    assert (finished.code, finished.out) == (0, ""), finished.err
    assert list(results_in()) == ["twice", "drafty", "words", "kept"]
    assert all(BODY in source and "%%" not in source for source in results_in().values())
    assert server.requests[0]["model"] == "own" and server.requests[-1]["model"] == "scripted"
    assert Path("seen.txt").read_text() == "[2, 4, 6]" and "twice: round 1" in finished.err

    start, _, end = Path("lab.ipynb").read_bytes().rpartition(BODY.encode())
    edited = start + b"return 70 * n" + end
    Path("lab.ipynb").write_bytes(edited)
    server.requests.clear()
    finished = shell("fill", "lab.ipynb", *server.flags.split())
    assert (finished.code, server.requests, Path("lab.ipynb").read_bytes()) == (0, [], edited)
    assert Path("seen.txt").read_text() == "[2, 4, 210]" and "was edited" in finished.err
    assert "kept: PARTIAL" in finished.err and "twice: SUCCESS" in finished.err


def test_a_result_cell_that_stands_is_judged_by_the_notebook_as_it_is_now(shell, server):
    server.script = "```python\n    return RATE * n\n```"
    save(code("RATE = 2"), slot(prompt(), id="twice"))
    assert shell("fill", "lab.ipynb", *server.flags.split()).code == 0
    changed = save(code("RATE = 3"), *cells_in()[1:])
    server.requests.clear()
    finished = shell("fill", "lab.ipynb", *server.flags.split())
    assert (finished.code, server.requests, Path("lab.ipynb").read_bytes()) == (0, [], changed)
    assert "twice: PARTIAL" in finished.err


def test_a_result_cell_that_was_edited_is_judged_in_place_of_the_given_body(shell):
    save(slot(prompt(), id="twice"))
    save_bodies({"twice": BODY})
    assert shell("fill", "lab.ipynb", "--slots", "slots.json").code == 0
    Path("lab.ipynb").write_text(Path("lab.ipynb").read_text().replace(BODY, "return 70 * n"))
    finished = shell("fill", "lab.ipynb", "--slots", "slots.json")
    assert finished.code == 1 and "The edited cell of slot 'twice'" in finished.err


@pytest.mark.parametrize(
    "edited",
    [
        "def f(x):\n    return 2 * x\nt['w'] = t.nope.map(f)",
        'def f(x):\n    """\n    >>> f(1)\n    2\n    """\n    return x\nt["w"] = f(t.v)',
    ],
)
def test_an_edited_step_with_a_helper_is_judged_as_both(shell, edited):
    save(code("import pandas as pd\nt = pd.DataFrame({'v': [1, 2]})"), slot("add w", id="w"))
    save_bodies({"w": "t['w'] = t.v * 2"})
    assert shell("fill", "lab.ipynb", "--slots", "slots.json").code == 0
    cells = cells_in()
    cells[2]["source"] = edited
    save(*cells)
    finished = shell("fill", "lab.ipynb", "--slots", "slots.json")
    assert finished.code == 1 and "The edited cell of slot 'w'" in finished.err


def test_the_author_of_a_sheet_answers_for_what_an_edited_step_loses(shell):
    save(code("import pandas as pd\nt = pd.DataFrame({'v': ['1', 'x']})"), slot("add w", id="w"))
    save_bodies({"w": "t['w'] = t.v"})
    assert shell("fill", "lab.ipynb", "--slots", "slots.json").code == 0
    cells = cells_in()
    cells[2]["source"] = "t['w'] = pd.to_numeric(t.v, errors='coerce')"
    save(*cells)
    finished = shell("fill", "lab.ipynb", "--slots", "slots.json")
    assert finished.code == 0 and "'x'" in finished.err


def test_unfinished_results_are_written_only_with_keep_partial(shell, server):
    server.script = "```python\n    return n\n```"
    before = save(
        slot(prompt(), id="wrong"),
        slot("def f(x):", id="vague"),
        slot(prompt("spare"), "optional", id="spare"),
    )
    words = ["fill", "lab.ipynb", "--max-iterations", 1, *server.flags.split()]
    finished = shell(*words)
    assert finished.code == 1 and Path("lab.ipynb").read_bytes() == before
    assert "slot 'twice' (cell 1) ended PARTIAL" in finished.err
    assert "slot 'f' (cell 2) ended NEEDS_INPUT" in finished.err
    assert "Leaving out the optional slot 'spare'" in finished.err

    assert shell(*words, "--keep-partial", "--output", "out.ipynb").code == 0
    assert Path("lab.ipynb").read_bytes() == before
    first_lines = [source.splitlines()[0] for source in results_in("out.ipynb").values()]
    assert "PARTIAL" in first_lines[0] and first_lines[1].startswith("# NEEDS_INPUT: ")


def test_a_notebook_that_changed_meanwhile_is_left_as_the_other_writer_left_it(shell):
    before = save(slot(prompt()), code("with open('lab.ipynb', 'a') as file: file.write(' ')"))
    finished = shell("fill", "lab.ipynb", *save_bodies({"twice": BODY}))
    assert finished.code == 2 and "changed on disk" in finished.err
    assert Path("lab.ipynb").read_bytes() == before + b" "


def test_a_kernel_that_dies_is_one_message(shell):
    before = save(code("import os; os._exit(1)"), slot(prompt()))
    finished = shell("fill", "lab.ipynb", *save_bodies({"twice": BODY}))
    assert finished.code == 2 and Path("lab.ipynb").read_bytes() == before
    [message] = finished.err.splitlines()
    assert "The kernel died in cell 1" in message


def test_a_kernel_that_does_not_start_is_one_message(shell, monkeypatch, tmp_path):
    Path("kernels/broken").mkdir(parents=True)
    spec = {"argv": [str(tmp_path / "absent")], "display_name": "Broken", "language": "python"}
    Path("kernels/broken/kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    save(slot(prompt()), metadata={"kernelspec": {"name": "broken"}})
    finished = shell("fill", "lab.ipynb", *save_bodies({"twice": BODY}))
    [message] = finished.err.splitlines()
    assert finished.code == 2 and "The kernel 'broken' does not start" in message


def test_a_model_that_cannot_be_used_is_one_message(shell):
    before = save(slot(prompt()), slot(prompt("double")))
    finished = shell("fill", "lab.ipynb", "--model", "local:./absent.gguf")
    assert finished.code == 2 and Path("lab.ipynb").read_bytes() == before
    assert finished.err.count("absent.gguf") == 1


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix_only
@pytest.mark.parametrize(("name", "exit_code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_stopped_midway_it_leaves_the_old_file_and_no_kernel(
    spawn, tmp_path, monkeypatch, name, exit_code
):
    monkeypatch.chdir(tmp_path)
    stall = "import os, time\nos.symlink(str(os.getpid()), 'pid')\ntime.sleep(300)"
    before = save(slot(prompt()), code(stall))
    process = spawn("fill", "lab.ipynb", *save_bodies({"twice": BODY}))
    wait_for(Path("pid").is_symlink)
    process.send_signal(getattr(signal, name))
    assert process.wait(60) == exit_code
    wait_for(lambda: has_ended(int(Path("pid").readlink().name)))
    assert Path("lab.ipynb").read_bytes() == before
    assert len(process.stderr.read().splitlines()) <= 2


def test_the_documented_command_gives_a_sheet_that_runs_where_it_is_written(shell):
    manual = (NOTEBOOKS.parent / "docs" / "shell.md").read_text(encoding="utf-8")
    words = re.search(r"^doctest-complete (fill notebooks/.*)$", manual, re.MULTILINE)[1].split()
    shutil.copytree(NOTEBOOKS, "notebooks")
    assert shell(*words).code == 0
    sheet = Path(words[words.index("--output") + 1])
    before = sheet.read_bytes()
    nbformat.validate(nbformat.read(sheet, nbformat.NO_CONVERT))
    tags = [Tag.read(cell["metadata"]) for cell in cells_in(sheet)]
    assert [tag.filled for tag in tags if tag] == [True] * len(results_in(sheet)) != []
    again = shell("fill", sheet, "--slots", "notebooks/lab.slots.json")
    assert (again.code, sheet.read_bytes()) == (0, before) and "raised" not in again.err, again.err


def test_a_prompts_statements_take_effect_once_and_one_that_raises_fails_the_body(shell):
    def noting(name):
        return f"{prompt(name)}\nlog.append('{name}')"

    twin = noting("twin").replace('"""\nlog', f'"""\n    {BODY}\nlog')
    save(
        code("log = []"),
        slot(noting("twice")),
        slot(noting("edited")),
        slot(noting("twin")),
        code(twin),
        code("open('seen.txt', 'w').write(' '.join(log))"),
    )
    bodies = save_bodies(dict.fromkeys(("twice", "edited", "twin"), BODY))
    assert shell("fill", "lab.ipynb", *bodies).code == 0
    assert Path("seen.txt").read_text() == "twice edited twin"
    cells = cells_in()
    cells[4]["source"] += "  # Mine."
    save(*cells)
    assert shell("fill", "lab.ipynb", *bodies).code == 0
    assert Path("seen.txt").read_text() == "twice edited twin"

    save(slot(f"{prompt()}\n[][0]"))
    finished = shell("fill", "lab.ipynb", *save_bodies({"twice": BODY}))
    assert finished.code == 1 and "IndexError" in finished.err


def test_a_plain_sheet_needs_neither_the_extension_nor_a_model(shell):
    note = {"cell_type": "markdown", "id": "note", "metadata": {}, "source": "%doctests"}
    save(
        code("%load_ext doctest_complete"),
        code("%config CompleteMagics.seed = 1\nRATE = 2"),
        slot(prompt(), flags="--contract"),
        slot(prompt(), id="twice"),
        note,
        slot(prompt("spare"), "optional"),
        slot("plot the rate", "optional"),
        code("%doctests twice\nassert twice(5) == 10"),
    )
    bodies = save_bodies({"twice": "return RATE * n"})
    assert shell("fill", "lab.ipynb", *bodies, "--plain", "--output", "a.ipynb").code == 0
    assert [cell["source"] for cell in cells_in("a.ipynb")] == [
        "RATE = 2",
        prompt() + "\n    return RATE * n",
        "%doctests",
        prompt("spare"),
        "# plot the rate",
        "import doctest; doctest.testmod()\nassert twice(5) == 10",
    ]
    assert shell("fill", "lab.ipynb", *bodies).code == 0
    assert shell("fill", "lab.ipynb", *bodies, "--plain").code == 0
    assert Path("lab.ipynb").read_bytes() == Path("a.ipynb").read_bytes()
    NotebookClient(nbformat.read("a.ipynb", 4)).execute()


def test_the_labs_plain_sheet_runs_from_top_to_bottom(shell):
    shutil.copytree(NOTEBOOKS, "notebooks")
    slots, sheet = "notebooks/lab.slots.json", "notebooks/plain.ipynb"
    assert (
        shell("fill", "notebooks/lab.ipynb", "--slots", slots, "--plain", "--output", sheet).code
        == 0
    )
    with Kernel(Path("notebooks").absolute()) as kernel:
        cells = (cell for cell in nbformat.read(sheet, 4).cells if cell.cell_type == "code")
        assert [run.error for cell in cells if not (run := kernel.run(cell.source)).ok] == []
