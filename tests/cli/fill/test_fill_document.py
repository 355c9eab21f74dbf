import json

import nbformat
import pytest

from doctest_complete.cli.fill.document import Document
from doctest_complete.values.errors import InputError

SLOT = {"source": ["%%complete\n", "café"], "metadata": {"z": 1, "a": []}, "cell_type": "code"}
TEXT = {"cell_type": "markdown", "metadata": {}, "source": 'é [1] {"a"}, \\'}
RESULT = {"cell_type": "code", "metadata": {"tags": ["é"]}, "source": ["a\n", "naïve"]}


def notebook(*cells):
    return {"nbformat": 4, "metadata": {"cells": []}, "cells": list(cells), "nbformat_minor": 4}


def saved(value, encoding="utf-8", line_end="\n", start="", end="\n", **spelling):
    text = json.dumps(value, **{"indent": 1, "ensure_ascii": False, **spelling})
    return (start + text + end).replace("\n", line_end).encode(encoding)


def edited(tmp_path, data, replaced=(), added=()):
    """The file with cells put in place of, and after, those at some indexes."""
    path = tmp_path / "a.ipynb"
    path.write_bytes(data)
    document = Document(str(path))
    draft = document.draft()
    for index in replaced:
        draft[index][0] = replaced[index]
    for index in added:
        draft[index].append(added[index])
    return document.edited(draft)


STYLES = {
    "jupyter": {},
    "CRLF": {"line_end": "\r\n"},
    "no last line end": {"end": ""},
    "blank lines round it": {"start": "\n\n", "end": "\n\n"},
    "two spaces": {"indent": 2},
    "tabs": {"indent": "\t"},
    "no indent": {"indent": 0},
    "one line": {"indent": None},
    "minified": {"indent": None, "separators": (",", ":")},
    "escaped": {"ensure_ascii": True},
    "BOM": {"encoding": "utf-8-sig"},
    "UTF-16": {"encoding": "utf-16", "line_end": "\r\n"},
    "bare UTF-16": {"encoding": "utf-16-be"},
}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_an_edited_file_is_as_its_own_editor_would_have_saved_it(tmp_path, style):
    before = saved(notebook(SLOT, TEXT, TEXT, SLOT), **style)
    assert edited(tmp_path, before, replaced={1: RESULT}, added={3: RESULT}) == saved(
        notebook(SLOT, RESULT, TEXT, SLOT, RESULT), **style
    )


def test_a_byte_order_that_would_not_be_kept_is_refused(tmp_path):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        edited(tmp_path, saved(notebook(SLOT), "utf-16-be", start="\ufeff"))


def test_other_values_keep_their_spelling(tmp_path):
    odd = b'[1.50, 1E3, "\\/", "\\u0041"]'
    before = saved(notebook({**SLOT, "outputs": "ODD"}, {**TEXT, "x": "ODD"})).replace(
        b'"ODD"', odd
    )
    assert edited(tmp_path, before, added={0: RESULT}).count(odd) == 2


def test_an_edit_that_changes_no_value_changes_no_byte(tmp_path):
    before = saved(notebook(SLOT, RESULT)).replace(b'"tags": [', b'"tags" :[ ')
    reordered = dict(reversed(RESULT.items()))
    assert edited(tmp_path, before, replaced={1: reordered}) == before


def test_a_lone_surrogate_is_escaped(tmp_path):
    result = {**RESULT, "source": "\ud800"}
    after = edited(tmp_path, saved(notebook(SLOT)), added={0: result})
    assert json.loads(after.decode())["cells"][1] == result


def test_what_nbformat_wrote_stays_as_nbformat_would_write_it(tmp_path):
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("%%complete\né")])
    before = nbformat.writes(book).encode()
    book.cells.append(nbformat.v4.new_code_cell("a\nb"))
    result = json.loads(nbformat.writes(book))["cells"][1]
    assert edited(tmp_path, before, added={0: result}) == nbformat.writes(book).encode()


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([], "not a JSON object"),
        ({"cells": []}, "no 'nbformat'"),
        ({"nbformat": 3, "worksheets": []}, "old notebook format 3"),
        ({"nbformat": 4}, "no list of 'cells'"),
        ({**notebook(), "metadata": []}, "'metadata' is not an object"),
        (notebook(TEXT, "cell"), "cell 2 has no 'cell_type'"),
        (notebook({**TEXT, "source": [1]}), "source of cell 1"),
        (notebook({**TEXT, "metadata": {"tags": "optional"}}), "metadata of cell 1"),
    ],
)
def test_what_is_no_notebook_is_refused_with_its_cause(tmp_path, value, words):
    with pytest.raises(InputError, match=words):
        edited(tmp_path, saved(value))
