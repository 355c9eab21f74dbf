import pytest

from doctest_complete.cli.bench.grading import open_grader
from doctest_complete.values.settings import Settings


@pytest.fixture(scope="module")
def grader():
    with open_grader(Settings()) as runner:
        yield runner
