from doctest_complete.holes.find import find_target
from doctest_complete.values import Task


def target_of(prompt, **options):
    return find_target(Task(prompt), **options)


def described(header, prose):
    return target_of(f'def {header}:\n    r"""{prose}\n    """\n')
