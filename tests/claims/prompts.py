from doctest_complete.values import Task
from tests.holes.reading import find_target


def target_of(prompt, **options):
    return find_target(Task(prompt), **options)


def described(header, prose):
    return target_of(f'def {header}:\n    r"""{prose}\n    """\n')
