"""What `fill` refuses before it starts a kernel."""

from pathlib import Path

import pytest
from nbclient import NotebookClient

from tests.cli.fill.notebooks import code, prompt, save, save_bodies, slot

BODY = "return 2 * n"


@pytest.fixture
def refused(shell, monkeypatch):
    monkeypatch.setattr(NotebookClient, "start_new_kernel", lambda *_, **__: pytest.fail("started"))

    def check(exit_code, message, *words):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        finished = shell("fill", "lab.ipynb", *words)
        assert (finished.code, finished.out) == (exit_code, "")
        assert message in finished.err
        assert {path: path.read_bytes() for path in Path().iterdir()} == before

    return check


@pytest.mark.parametrize("bodies", [{}, {"twice": " \n"}])
def test_a_required_slot_has_no_body(refused, bodies):
    save(slot(prompt()))
    refused(1, "no body for slot 'twice'", *save_bodies(bodies))


def test_a_key_names_no_slot(refused):
    save(slot(prompt(), "optional"))
    refused(1, "'twise' names no slot. Did you mean 'twice'?", *save_bodies({"twise": BODY}))


def test_a_bare_method_name_must_mean_one_slot(refused):
    method = 'class {}:\n    def add(self):\n        """Add."""'
    save(slot(method.format("A"), "optional"), slot(method.format("B"), "optional"))
    refused(1, "'add' names no slot", *save_bodies({"add": BODY}))


def test_two_slots_share_a_name(refused):
    save(slot(prompt()), code("pass"), slot(prompt(), "optional"))
    refused(1, "cells 1 and 3 share the name 'twice'")


def test_a_slot_with_no_function_is_named_by_its_id_or_else_its_number(refused):
    nameless = slot("import col")
    del nameless["id"]
    save(slot("a function that doubles a number", id="words"), nameless)
    refused(1, "The slots are words, slot-2.", *save_bodies({"x": BODY}))


def test_there_is_no_slot(refused):
    markdown = {"cell_type": "markdown", "metadata": {}, "source": "%%complete\n" + prompt()}
    save(markdown, code("%%completely\nx"), code("text = '''\n%%complete\n'''"))
    refused(1, "There is no slot")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (slot(prompt() + "\n    return n", id="a"), "--repair"),
        (slot(prompt(), flags="--sead 1", id="a"), "Did you mean --seed?"),
        (code("%%complete", id="a"), "Cannot fill slot 'a' (cell 1)"),
    ],
)
def test_a_slot_is_no_prompt(refused, cell, message):
    save(cell)
    refused(2, message)


def test_the_notebook_is_missing(refused):
    refused(2, "Cannot read lab.ipynb")


def test_the_notebook_is_unreadable(shell):
    Path("lab.ipynb").mkdir()
    finished = shell("fill", "lab.ipynb")
    assert finished.code == 2 and "Cannot read lab.ipynb" in finished.err


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is no notebook"),
        (b'{"cells": [', "is no notebook"),
        (b'{"a": 1}', "is no notebook"),
        (b'{"a": "\xe9"}', "Save it as UTF-8"),
    ],
)
def test_the_file_is_no_notebook(refused, data, message):
    Path("lab.ipynb").write_bytes(data)
    refused(2, message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "slots.json is not valid JSON"),
        ('[["twice", "return 8"]]', "slots.json is no JSON object"),
        ('{"twice": ["return 8"]}', "'twice' is not text"),
        ('{"twice": null}', "'twice' is not text"),
        ('{"twice": "return \\ud800"}', "'twice' has a lone surrogate"),
        ('{"twice": "return 8", "twice": "return 9"}', "gives 'twice' twice"),
    ],
)
def test_the_slots_file_is_bad(refused, text, message):
    save(slot(prompt()))
    Path("slots.json").write_text(text)
    refused(2, message, "--slots", "slots.json")


def test_the_slots_file_is_missing(refused):
    save(slot(prompt()))
    refused(2, "Cannot read slots.json", "--slots", "slots.json")


@pytest.mark.parametrize("output", ["absent/out.ipynb", ".", "slots.json"])
def test_the_output_cannot_be_written(refused, output):
    save(slot(prompt()))
    refused(2, output, *save_bodies({"twice": BODY}), "--output", output)


@pytest.mark.parametrize("version", [{"nbformat_minor": 99}, {"nbformat": 5, "nbformat_minor": 0}])
@pytest.mark.parametrize("words", [[], ["--output", "out.ipynb"]])
def test_the_format_is_newer_than_nbformat_knows(refused, version, words):
    save(slot(prompt()), **version)
    refused(3, "Upgrade nbformat", *words)


def test_each_function_of_a_slot_needs_a_body(refused):
    save(slot(f"{prompt()}\n\n{prompt('double')}", "optional"))
    refused(1, "no body for double in slot 'twice'", *save_bodies({"twice": BODY}))
