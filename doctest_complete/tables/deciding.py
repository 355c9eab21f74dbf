"""Say what a prompt asks of the notebook's data. Only the reply tells a step from a function."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, replace

from doctest_complete.holes.cell import is_plain_words, without_magics
from doctest_complete.holes.prompt import check_size
from doctest_complete.holes.template import has_holes
from doctest_complete.source import inert
from doctest_complete.source.lines import with_lf
from doctest_complete.source.prose import DATA_FILE
from doctest_complete.source.syntax import Definition, parse
from doctest_complete.tables import frames, history
from doctest_complete.tables.history import Names
from doctest_complete.values import Task
from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import Settings
from doctest_complete.values.words import one_line, words_in

AS_FUNCTION = re.compile(
    r"(?i)(?:now |please )?(?:make|turn|wrap) (?:it|this|that) (?:in |into )?a function"
    r"(?: (?:called|named) `?(?P<name>[a-z_]\w*)`?)?\.?"
)
#: What a model is asked for a fix.
FIX_TASK = "Fix the code."
#: The prompt of a fix, to which corrections are added.
_FIX_IT = "fix the error above"
_FIX = re.compile(
    r"(?is)(?:please )?(?:fix|repair|debug) (?:it|this|that|(?:the|this|that|my) "
    r"(?:last |previous |above )?(?:\w*error|exception|traceback|cell)(?: above)?)"
    r"(?:[.!]?|[.,:;] (?P<hint>.+))"
)


@dataclass(frozen=True)
class Wish:
    prompt: str
    words: str = ""
    #: The user's own code, down to the comment that holds the words.
    lead: str = ""
    #: The statements to fix.
    broken: str = ""

    def corrected(self, text: str) -> Wish:
        """With more words, which the prompt holds too, so that it asks the same next time."""
        text = one_line(text)
        words = f"{self.words.rstrip('.')}; {text}" if self.words else text
        if self.lead:
            lead = f"{self.lead}\n# {text}"
            return replace(self, prompt=lead, words=words, lead=lead)
        if not self.broken:
            return replace(self, prompt=words, words=words)
        is_pasted = with_lf(self.prompt).strip() == self.broken
        return replace(
            self, prompt=self.prompt if is_pasted else f"{_FIX_IT}; {words}", words=words
        )


def wish_in(task: Task, settings: Settings, names: Names) -> Wish | None:
    """What the task asks, if it is a step."""
    forced, text = settings.task == "step", with_lf(task.prompt).strip()
    if task.record_type or (not forced and (settings.task or settings.contract)):
        return None
    if (hint := fix_asked(text, settings)) is not None:
        return Wish(task.prompt, hint, "", history.failed_cell(names))
    check_size(task.prompt)
    code, words = _split(text)
    if code:
        return _in_code(task.prompt, text, words, settings)
    if forced or _has_data_for(words, names):
        return Wish(task.prompt, words)
    return None


def fix_asked(prompt: str, settings: Settings) -> str | None:
    """Where it asks for a fix of the cell that raised last, any words on how."""
    if settings.repair and not prompt.strip():
        return ""
    fix = _FIX.fullmatch(prompt.strip())
    return fix and (fix["hint"] or "")


def wish_behind(prompt: str, broken: str) -> Wish:
    """What a stored step asked. `broken` is the code that it fixed, if any."""
    text = with_lf(prompt).strip()
    code, words = _split(text)
    if broken:
        fix = _FIX.fullmatch(text)
        return Wish(prompt, (fix and fix["hint"]) or "", broken=broken)
    return Wish(prompt, words or one_line(text), text if code and words else "")


def _split(text: str) -> tuple[str, str]:
    r"""The code, and the words of the comment in which it ends. With no code, all are words.

    >>> _split("x = 1  # one\n# double\n# it"), _split("total by region\n# only 2024")
    (('x = 1  # one', 'double it'), ('', 'total by region only 2024'))
    """
    rows = text.split("\n")
    cut = len(rows)
    while cut and rows[cut - 1].startswith("#"):
        cut -= 1
    code, words = "\n".join(rows[:cut]), " ".join(row.lstrip("# ") for row in rows[cut:])
    if is_plain_words(text):
        code, words = "", f"{without_magics(code)} {words}" if words else code
    return code, one_line(words)


def _in_code(prompt: str, text: str, comment: str, settings: Settings) -> Wish | None:
    tree, forced = parse(without_magics(text)), settings.task == "step"
    if settings.repair:
        defines = re.search(r"(?m)^\s*(?:async def|def|class) ", text)
        return Wish(prompt, broken=text) if forced or not defines else None
    is_asked = tree and comment and _asks_for_lines(tree, comment)
    if (tree and comment and forced) or (is_asked and not has_holes(text, or_doubtful_blanks=True)):
        return Wish(prompt, comment, lead=text)
    if forced and tree:
        raise InputError("Say what the step is to do, in a comment on the cell's last line.")
    return Wish(prompt, one_line(text)) if forced else None


def _asks_for_lines(tree: ast.Module, comment: str) -> bool:
    """A comment after a definition is about that; so is any in a cell that has a stub."""
    if not tree.body or isinstance(tree.body[-1], Definition):
        return False
    ends = [node.body[-1] for node in ast.walk(tree) if isinstance(node, Definition)]
    is_finished = all(isinstance(end, ast.Return | Definition) for end in ends)
    return is_finished and is_plain_words(comment)


def _has_data_for(words: str, names: Names) -> bool:
    """A list or a dict is data too, but only where the words or the last cell have it."""
    if AS_FUNCTION.fullmatch(words):
        return bool(history.last_step(names).code)
    data, last = history.data_in(names), "".join(c.code for c in history.cells_in(names)[-1:])
    in_hand = words_in(f"{words} {words.lower()} {last}")
    plain = {n for n in data if inert.is_container(data[n]) and not frames.sheets_in(data[n])}
    # So is an object of a library, such as a graph, where the words name it.
    kinds = (type(names[word]) for word in words_in(words) if word in names and word != "a")
    others = (kind for kind in kinds if not inert.home(kind).startswith("numpy"))
    is_named = any(inert.is_third_party(kind) and not issubclass(kind, type) for kind in others)
    if is_named and "function" not in words.lower():
        return True
    return bool(data.keys() - plain.difference(in_hand)) or bool(DATA_FILE.search(words))
