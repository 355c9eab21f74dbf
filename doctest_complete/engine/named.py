"""Words about one of the notebook's own functions: "change `slug` to keep digits"."""

from __future__ import annotations

import ast
import difflib
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from doctest_complete.claims.answers import examples_in
from doctest_complete.claims.stated.cell import has_assert
from doctest_complete.claims.trees import nodes_in
from doctest_complete.engine.job import locate
from doctest_complete.holes.cell import is_plain_words, tree_in, without_docstrings
from doctest_complete.holes.choice import NO_METHOD
from doctest_complete.holes.delivery import with_examples
from doctest_complete.judge.audit.collect import Defined, collect, everything
from doctest_complete.source.bindings import mentioned_names, tree_of
from doctest_complete.source.syntax import Definition, as_module, first_line, path_to
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.words import one_line, words_in

_NAME = r"(?:(?:the|my|our) )?(?:function )?`?(?P<name>\w+(?:\.\w+)?)(?:\(\))?`?"
_CLASS = rf"(?:(?:the )?class )?{_NAME}"
_MORE = r"(?P<more>(?:(?:,| and|, and) `?\w+(?:\.\w+)?(?:\(\))?`?)*)"
_METHOD = r"(?P<method>(?:an?|the) (?:\S+ ){0,2}(?:method|field|attribute|property)\b)"
_WHY = r"(?:explain )?why (?:(?:does|is|did|wo)(?:n'?t)? )?"
_TESTS = r"(?:doc ?tests?|tests?|examples?|a contract)"
_CHANGE = (
    "change|edit|modify|update|rewrite|refactor|simplify|extend|adapt|improve|optimi[sz]e"
    "|speed up|make|let|have|teach|fix|repair|in"
)
_CHANGE_IN = "add|remove|use|allow|handle|support|ignore|skip|keep"
#: Each way to name a function, with the setting that it stands for. The first match decides.
_REQUESTS = {
    rf"{_WHY}{_NAME}{_MORE} (?:fail|not |wrong|broken|crash|work).*": "explain",
    rf"{_WHY}{_NAME} (?:give|return|raise|print|output|off ).*": "explain",
    rf"what(?:'s| is) wrong with {_NAME}{_MORE}\W*": "explain",
    rf".*(?<!type )hint (?:for|on|about|with) {_NAME}{_MORE}\W*": "explain",
    rf"(?:\w+ ){{0,4}}{_TESTS} (?:for|to|of) {_NAME}{_MORE}(?P<rest>.*)": "contract",
    rf"(?:test|doctest|document) {_NAME}{_MORE}\W*": "contract",
    rf"(?:fix|repair) {_NAME}{_MORE}\W*": "repair",
    rf"(?P<any>change|edit|modify|extend) {_CLASS} (?:to|so) .+": "hint",
    rf"(?:{_CHANGE}) {_NAME}\W+\w.*": "hint",
    rf"(?:{_CHANGE_IN}) .+ (?:to|from|in) {_NAME}\W*": "hint",
    rf"(?:add|write(?=.* method)) {_METHOD}.*? (?:to|for|in) {_CLASS}(?!\w).*": "hint",
    rf"give {_NAME} {_METHOD}.*": "hint",
    rf"{_NAME} (?:should|must|needs to) .+": "hint",
    rf"{_NAME}\W*": "",
}


@dataclass(frozen=True)
class Naming:
    """What words about a function come to: its source as the prompt, and the flag they mean."""

    task: Task
    settings: Settings
    #: Whether the prompt has the statements of a cell that raised, which the user did not name.
    has_other_cell: bool = False

    @classmethod
    def of(cls, task: Task, settings: Settings, names: Mapping[str, Any]) -> Naming | None:
        if task.record_type or settings.task or not is_plain_words(task.prompt):
            return None
        words, mark, examples = task.prompt.partition(">>>")
        said = re.sub(r"(?i)^(please|now|can you|could you),? ", "", one_line(words))
        for pattern, flag in _REQUESTS.items():
            found = re.fullmatch(pattern, said, re.IGNORECASE)
            if found and (meant := _meant(found, names)):
                sources = dict.fromkeys(_source(each) for each in collect(names, meant))
                source = _before_any_edit("\n\n".join(sources), task, flag)
                task = replace(task, prompt=source, only=tuple(meant))
                explains = flag == "explain" or settings.explain
                if checks := _failed_checks(meant, names) if explains else "":
                    task = replace(task, prompt=f"{task.prompt}\n{checks}")
                called = [name.rpartition(".")[2] for name in meant]
                given = examples_in(mark + examples, called, names) if mark else ()
                if given and (template := locate(task, replace(settings, contract=True))):
                    target = template.called_in(given[-1].source) or template.first
                    task = replace(task, prompt=with_examples(target, given))
                return cls(task, _with_flag(settings, flag, said), bool(checks))
        return None


def _before_any_edit(source: str, task: Task, flag: str) -> str:
    """The user's own code, where the kernel now has one of the attempts to change it."""
    now, versions = _bare(source), list(map(_bare, task.versions))
    if not versions or now.keys() != versions[0].keys():
        return source
    if now == versions[0]:  # They may have changed its docstring since.
        return task.versions[0] if source.strip() in task.replaces else source
    examples = (row.strip() for row in source.split("\n") if ">>>" in row and "  # " not in row)
    has_run = any(now.items() <= each.items() for each in versions)
    has_run &= all(row in task.replaces for row in examples)
    return task.versions[0] if has_run and flag in ("hint", "repair") else source


def _bare(cell: str) -> dict[str, str]:
    body = without_docstrings(cell).body
    return {node.name: ast.dump(node) for node in body if isinstance(node, Definition)}


def _with_flag(settings: Settings, flag: str, words: str) -> Settings:
    if flag == "hint":
        return replace(settings, hint=f"{words} {settings.hint}".strip())
    if flag == "explain":
        return replace(settings, explain=True)
    if flag:
        return replace(settings, contract=flag == "contract", repair=flag == "repair")
    return settings


def own_functions(names: Mapping[str, Any]) -> list[str]:
    """The names of the functions that the notebook itself defines."""
    return [each.name for each in everything(names) if each.parts[0].function]


def _meant(found: re.Match[str], names: Mapping[str, Any]) -> list[str]:
    """The functions, classes and methods that a request names. A near miss is an InputError."""
    groups = found.groupdict()
    said = [found["name"], *re.findall(r"(?:,|and) `?(?!and\b)([\w.]+)", groups.get("more") or "")]
    own = {part.name: part for each in everything(names) for part in each.parts}
    if "method" in groups:
        return [name for name in said if name in own and not own[name].function]
    # Words may go on to describe a new function, and a class is too often a plain word.
    is_list = "more" in groups and not words_in(groups.get("rest") or "")
    takes_classes = "more" in groups or "any" in groups
    known = [name for name in said if name in own and (own[name].function or takes_classes)]
    for name in (name for name in said if is_list and name not in own and name not in names):
        if known or "." in name or difflib.get_close_matches(name, own, 1, 0.75):
            collect(names, [name])
    return known if said[0] in known else []


def _source(defined: Defined) -> str:
    """The text of the top-level statement that defines a function, or a method's class."""
    site = next(filter(None, (part.site() for part in defined.parts)), None)
    # A dataclass has special methods that nobody wrote.
    if site is None and all(not p.function or p.name.endswith("__") for p in defined.parts):
        raise InputError(NO_METHOD)
    if site is None:
        raise InputError(
            f"The source of `{defined.name}` is not at hand. Paste it into the cell, "
            "with --contract, --hint or --repair."
        )
    path = path_to(tree_of(site.source), site.definition.lineno)
    node = path[0] if isinstance(path[0], ast.ClassDef) else path[-1]
    rows = site.source.split("\n")[first_line(node) - 1 : node.end_lineno]
    return textwrap.dedent("\n".join(rows)) + "\n"


def _failed_checks(meant: Sequence[str], names: Mapping[str, Any]) -> str:
    """The statements of the cell that raised last, if it used one of these functions.

    A later cell that asserts other values for the same calls is its corrected version.
    """
    from doctest_complete.tables.history import cells_of, failed_cell, read_cell

    def equated(tree: ast.AST) -> set[str]:
        found = nodes_in(tree, ast.Compare)
        return {ast.unparse(each.left) for each in found if isinstance(each.ops[0], ast.Eq)}

    roots = {name.partition(".")[0] for name in meant}
    with suppress(InputError):
        failed = _statements(text := failed_cell(names))
        later = takewhile(lambda cell: cell.strip() != text, reversed(cells_of(names)))
        ran = [_statements(read_cell(0, cell).code) for cell in later]
        same = (each for each in ran if has_assert(each) and equated(each) >= equated(failed))
        checks = next(same, failed) if equated(failed) else failed
        return ast.unparse(checks) if roots & mentioned_names(failed) else ""
    return ""


def _statements(cell: str) -> ast.Module:
    return as_module(*(node for node in tree_in(cell).body if not isinstance(node, Definition)))
