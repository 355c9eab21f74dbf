"""Prompts and checks that the engine's tests share."""

import doctest

TRIPLE = '''def triple(n):
    """Multiply n by three.

    >>> triple(4)
    12
    """
'''
BARE = '''def triple(n):
    """Multiply n by three."""
'''
RIGHT, ALSO_RIGHT, SQUARE, PLUS = "return 3 * n", "return n + n + n", "return n * n", "return n + 6"
DRAFTS = ">>> triple(3)\n9\n>>> triple(5)\n15"


def passes_doctest(result, **names):
    """Whether the delivered cell has examples, and the standard runner passes them all."""
    names["__name__"] = "cell"
    exec(result.full_output, names)
    runner = doctest.DocTestRunner(verbose=False)
    for test in doctest.DocTestFinder().find(
        names[result.name.split(".")[0]], globs=names, module=False
    ):
        runner.run(test)
    return runner.tries > 0 and runner.failures == 0
