"""The notes that are written while the kernel is idle."""

import pytest

from doctest_complete.engine.steps.ahead import likely_request
from doctest_complete.models.server import WINDOW
from doctest_complete.tables import transcript
from doctest_complete.tables.scene import room_for
from doctest_complete.values.settings import Settings


def read_after(notebook, cell):
    notebook.run_cell(cell, store_history=True)
    return likely_request(notebook.user_ns, Settings()).user


def at_a_request(notebook, reader="embedded"):
    return transcript.transcript_of(notebook.user_ns, True, room_for(WINDOW), reader).text


def test_a_request_goes_on_from_what_was_read_ahead(notebook):
    read = read_after(notebook, "t['city'] = ['Oslo', 'Rome']")
    assert "# t['city']" in read
    assert at_a_request(notebook) in read


def test_a_remote_model_never_hears_of_data_that_were_removed_before_its_request(notebook):
    notebook.run_cell("t['who'] = ['ANN'.title(), 'BOB'.title()]", store_history=True)
    assert "'Ann'" in read_after(notebook, "t.head()")
    read_after(notebook, "t = t.drop(columns='who')")
    assert "'Ann'" not in at_a_request(notebook, "remote")


def test_large_tables_and_connections_are_left_for_the_request(notebook, monkeypatch):
    monkeypatch.setattr(transcript, "QUICK_VALUES", 3)
    at_a_request(notebook)
    read_after(notebook, "t['w'] = t['v'] * 4321")
    read = read_after(notebook, "import sqlite3; db = sqlite3.connect(':memory:')")
    assert "8642" not in read and "`db`" not in read
    assert "8642" in at_a_request(notebook) and "`db`" in at_a_request(notebook)
    notebook.user_ns["db"].close()


def test_a_note_that_fails_loses_no_cell(notebook, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        at_a_request(notebook)
        patch.setattr(transcript.Transcript, "_note", lambda *_: 1 / 0)
        read_after(notebook, "u = t * 2")
    assert "u = t * 2" in at_a_request(notebook)


def test_credentials_are_masked_and_with_no_data_nothing_is_read(notebook):
    assert "hunter2-xyz" not in read_after(notebook, "db_password = 'hunter2-xyz'")
    notebook.run_cell("del t", store_history=True)
    assert likely_request(notebook.user_ns, Settings()) is None
