import ast

from doctest_complete.holes.template import read_template
from doctest_complete.prompts.context import gather
from doctest_complete.values import Task


def context_of(prompt, namespace=None, *, root=None, path=None, send_values=True, budget=4000):
    template = read_template(Task(prompt))

    def pick(told):
        return told.private() if send_values else told.public()

    return gather(template, namespace=namespace, root=root, path=path, pick=pick, budget=budget)


def about(prose, namespace=None, header="def f(x):", **options):
    """The preamble for a function with this docstring, which must be Python."""
    preamble = context_of(f'{header}\n    """{prose}"""\n', namespace, **options).preamble
    ast.parse(preamble)
    return preamble


def cell(source):
    namespace = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec", dont_inherit=True), namespace)
    return namespace
