import csv

import pytest

from doctest_complete.cli import main


@pytest.fixture
def marked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def mark(*flags):
        code = main(["check", "class", "--csv", "marks.csv", "--timeout", "1", *flags])
        with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
            return code, {(row["file"][6:-6], row["function"]): row for row in csv.DictReader(file)}

    return mark
