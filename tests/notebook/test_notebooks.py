"""The shipped notebooks run to their end, whatever the model answers."""

import os
import sysconfig
from pathlib import Path

import nbformat
import pytest

from tests.kernel import Kernel, isolated_environment
from tests.samples import fenced

FOLDER = Path(__file__).parents[2] / "notebooks"
BODIES = {
    "count_vowels": 'return sum(letter in "aeiou" for letter in text.lower())',
    "best_city": 'return df.groupby("city")["amount"].sum().idxmax()',
    "roll_dice": "return [random.randint(1, 6) for _ in range(n)]",
    "add": "self.counts[item] = self.counts.get(item, 0) + 1",
    "fetch_text": 'if not url.startswith("https://"):\n    raise ValueError(url)',
    "fahrenheit": "return celsius * 9 / 5 + 32",
    "average": "return sum(numbers) / len(numbers) if numbers else 0.0",
}


def knowing(request):
    text = request["messages"][-1]["content"]
    return fenced(BODIES[max(BODIES, key=lambda name: text.rfind(f"def {name}("))])


@pytest.fixture
def execute(server, tmp_path):
    """Run a notebook's cells as nbclient would, and give each cell's run by its id."""

    def run(name, script):
        server.script = script
        variables = {f"DOCTEST_COMPLETE_{key.upper()}": v for key, v in server.settings.items()}
        notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
        nbformat.validate(notebook)
        runs = {}
        variables["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        env = isolated_environment(tmp_path, PYTHONDONTWRITEBYTECODE="1", **variables)
        with Kernel(FOLDER, env) as kernel:
            for cell in notebook.cells:
                # A saved result cell would hide whether the prompt before it copes alone.
                if cell.cell_type == "code" and "doctest_complete" not in cell.metadata:
                    runs[cell.id] = kernel.run(cell.source)
                    assert runs[cell.id].ok, f"{cell.id}: {runs[cell.id].error}"
        return runs

    return run


def statuses(runs, *cells):
    return [runs[cell].text.partition(":")[0] for cell in cells]


@pytest.mark.parametrize("name", ["tour", "contract"])
def test_a_useless_model_stops_no_notebook(name, execute):
    runs = execute(name, "I would rather not (sorry).")
    assert any(run.text.startswith("PARTIAL") for run in runs.values())


def test_the_tour_shows_each_tier(execute):
    runs = execute("tour", knowing)
    cells = ["count-vowels", "roll-dice", "basket", "fetch-text", "import-line"]
    for tier, cell in enumerate(cells, 1):
        assert f"Tier {tier}:" in runs[cell].html
    assert set(statuses(runs, *cells[:4], "best-city", "fahrenheit", "average")) == {"SUCCESS"}


def test_the_analysis_runs_to_its_chart_on_its_saved_steps(server, tmp_path):
    """Each request gets the code that was saved below it, which must still pass every check."""
    variables = {f"DOCTEST_COMPLETE_{key.upper()}": v for key, v in server.settings.items()}
    cells = nbformat.read(FOLDER / "explore.ipynb", as_version=4).cells
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    with Kernel(FOLDER, isolated_environment(tmp_path, **variables)) as kernel:
        for source, below in zip(sources, [*sources[1:], ""], strict=True):
            server.script = fenced(below)
            run = kernel.run(source)
            assert run.ok, f"{source}: {run.error}"
            if source.startswith("%complete"):
                assert run.text.startswith("SUCCESS"), f"{source}: {run.text}"
                verdict = run.html
    assert "data:image/png" in verdict


def test_the_lab_teaches_the_same_with_any_model(execute):
    runs = execute("lab", "I would rather not (sorry).")
    replays = ["weak-replay", "gaming-replay", "repair-replay", "cycle-replay"]
    assert statuses(runs, *replays) == ["SUCCESS", "PARTIAL", "SUCCESS", "PARTIAL"]
    assert all("scripted-replay" in runs[cell].html for cell in replays)
    assert "Rejected:" in runs["gaming-replay"].html
    assert "3 rounds" in runs["repair-replay"].html
    assert "tried before" in runs["cycle-replay"].html
    assert "Look at line 11" in runs["hint"].text
    assert "3 files: 1 DIFFERS, 1 FAILED, 1 MISSING, 3 PASSED." in runs["marking"].stdout
