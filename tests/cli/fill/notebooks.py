"""Small notebooks for the tests of `fill`."""

import json
from pathlib import Path

from nbformat.v4 import new_code_cell, new_notebook


def prompt(name="twice", example="(4)", want="8"):
    return f'def {name}(n):\n    """Double n.\n\n    >>> {name}{example}\n    {want}\n    """'


def code(source, *tags, **fields):
    return new_code_cell(source, metadata={"tags": list(tags)} if tags else {}, **fields)


def slot(source, *tags, flags="", **fields):
    return code(f"%%complete {flags}".rstrip() + f"\n{source}", *tags, **fields)


def save(*cells, path="lab.ipynb", **fields):
    """Write a notebook as Jupyter does, and return its bytes."""
    notebook = {**new_notebook(), "cells": cells, **fields}
    data = (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()
    Path(path).write_bytes(data)
    return data


def save_bodies(bodies):
    Path("slots.json").write_text(json.dumps(bodies))
    return "--slots", "slots.json"


def cells_in(path="lab.ipynb"):
    """The cells, each with its source as one text."""
    cells = json.loads(Path(path).read_bytes())["cells"]
    return [{**cell, "source": "".join(cell["source"])} for cell in cells]
