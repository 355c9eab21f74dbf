"""pytest runs a cell's test in a folder of its own."""

import os
import tempfile
from pathlib import Path
from unittest.mock import Mock

from doctest_complete.runner.under_pytest import run_under_pytest


def test_the_folders_above_are_not_listed_however_full_they_are(tmp_path, monkeypatch):
    ran, scandir = [], Mock(wraps=os.scandir)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(os, "scandir", scandir)

    def test_it():
        ran.append(True)

    run_under_pytest("test_it", {"test_it": test_it}, Mock())
    listed = {str(call.args[0]) for call in scandir.call_args_list}
    assert ran and listed.isdisjoint(map(str, [tmp_path, *Path(tmp_path).parents]))
