import ast
import gc

from doctest_complete.source.syntax import parse


def test_a_parse_survives_another_that_begins_in_its_midst():
    """A collection can hand over to another thread. Here it starts the other parse itself."""
    source, interruptions = "x = [a, (b, c)]\n" * 2000, []

    def interrupt(phase, info):
        if not interruptions:
            interruptions.append(ast.parse("y = 1"))

    gc.collect()
    gc.callbacks.append(interrupt)
    try:
        tree = parse(source)
    finally:
        gc.callbacks.remove(interrupt)
    assert len(tree.body) == 2000
