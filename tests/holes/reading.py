"""Short ways to find a target and to read a delivered cell as plain doctest does."""

import doctest
import types
from dataclasses import replace

from doctest_complete.holes import delivery
from doctest_complete.holes.candidate import Filling, as_written, fill
from doctest_complete.holes.template import Template, read_template
from doctest_complete.prompts.reply import read_reply
from doctest_complete.values import Context, Task
from doctest_complete.values.attempts import Check


def find_target(task, **flags):
    template = read_template(task, **flags)
    return template and replace(template.first, notices=template.notices)


def filled(target, code):
    """The candidate for a prompt that has this one target. With None, it is as it was written."""
    template = Template((target,))
    if code is None:
        return as_written(template) or fill(template, {})
    return fill(template, {target.key: Filling(code)})


def deliver(target, code, checks, **options):
    checks = [replace(check, holes=(target.key,)) for check in checks]
    return delivery.deliver(filled(target, code), checks, **options)


def read(reply, target, names=()):
    context = Context(names=frozenset(names))
    return read_reply(reply, filled(target, ""), [target.key], context)


def read_code(reply, target):
    return read(reply, target).code


def lines_of(program):
    return min(program.new_lines), max(program.new_lines)


def cell(text, **flags):
    return find_target(Task(text), **flags)


def record(text, kind="FUNCTION_BODY"):
    return find_target(Task(text, kind))


def passing(examples):
    return [Check(each.source, each.want, each.origin, True) for each in examples]


def contract(examples):
    return [(each.source, each.want, each.origin) for each in examples]


def load(source):
    module = types.ModuleType("cell")
    exec(compile(source, "<cell>", "exec"), vars(module))
    return module


def plain_doctest(source):
    """The numbers of examples that fail and that run."""
    runner = doctest.DocTestRunner(verbose=False)
    for test in doctest.DocTestFinder().find(load(source)):
        runner.run(test)
    return runner.failures, runner.tries
