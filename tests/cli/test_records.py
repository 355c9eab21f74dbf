import pytest

from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.records import read_record


def test_a_body_record():
    metadata = {"function_name": "f", "task_id": "a/1", "fpath_tuple": ["repo", "pkg", "m.py"]}
    task = read_record({"prompt": "def f():", "metadata": metadata})
    assert task == Task("def f():", "FUNCTION_BODY", "a/1", "repo/pkg/m.py")


@pytest.mark.parametrize("metadata", [{"line_no": 0}, {"line_no": 3, "function_name": None}])
def test_the_metadata_decides_the_task_and_the_prompt_does_not(metadata):
    assert read_record({"prompt": "def f():\n", "metadata": metadata}).record_type == "LINE"


def test_lineno_is_not_line_no():
    record = {"prompt": "def f():", "metadata": {"function_name": "f", "lineno": 4}}
    assert read_record(record).record_type == "FUNCTION_BODY"


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ([], "must be a JSON object"),
        ({"metadata": {"line_no": 1}}, "needs a 'prompt'"),
        ({"prompt": 7, "metadata": {"line_no": 1}}, "needs a 'prompt'"),
        ({"prompt": " \n", "metadata": {"line_no": 1}}, "is empty"),
        ({"prompt": "x = "}, "needs a 'metadata'"),
        ({"prompt": "x = ", "metadata": {"lineno": 1}}, "neither"),
        ({"prompt": "x = ", "metadata": {"line_no": 0, "function_name": "f"}}, "both"),
    ],
)
def test_refusals_name_the_cause(record, words):
    with pytest.raises(InputError, match=words):
        read_record(record)


def test_the_reference_answer_is_never_read():
    class Watched(dict):
        def get(self, key, default=None):
            assert key != "ground_truth"
            return super().get(key, default)

    metadata = Watched(function_name="f", ground_truth="    return 42")
    assert "42" not in repr(read_record({"prompt": "def f():", "metadata": metadata}))
