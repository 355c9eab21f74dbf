"""The benchmarks and fuzzers are run by hand, so nothing else notices when their imports break."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# ai_magic_shell runs in jupyter-ai's environment.
SCRIPTS = sorted(
    {*ROOT.glob("benchmarks/*.py"), *ROOT.glob("tests/fuzz/*.py")}
    - {ROOT / "benchmarks" / "ai_magic_shell.py"}
)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_script_loads(script):
    assert callable(runpy.run_path(str(script))["main"])
