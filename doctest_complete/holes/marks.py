"""How people mark the place where code is to go."""

from __future__ import annotations

import ast
import glob
import re
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase

from doctest_complete.holes.comments import TODO
from doctest_complete.source.lines import LITERAL, masked, without_comments
from doctest_complete.source.outline import is_whole
from doctest_complete.source.prose import is_prose
from doctest_complete.source.shallow import shape
from doctest_complete.source.syntax import parse
from doctest_complete.values.words import has_any

_HERE = r"(?:your[ _]\w+|code|solution|implementation|answer)(?:[ _]goes)?[ _]here"
_ASKS = (
    rf"{_HERE}|^\W*(?:your\ (?:code|solution)|implement)\W*$"
    r"|replace\ this\ (?:line|with)|(?:implement|fill\ in)\ (?:me|this)\b|fill\ (?:me|this)\ in\b"
)
_MARK = re.compile(rf"^[\W_]*(?:to[ -]?do\b|fixme\b)|{_ASKS}|^[#\s]+\.{{3,}}\s*$", re.IGNORECASE)
_ONLY_A_MARK = re.compile(
    rf"""[\W_]* (?: (?:todo|fixme) [\W_]* )?
         (?: (?: (?:write|put|add|insert|enter)\ )? (?: (?:your|the)\ )? {_HERE} [\W_]*
           | (?:your\ (?:code|solution)|fill\ (?:me|this)\ in) [\W_]*
           | replace\ this\ (?:line\ )?with\ your\ \w+ [\W_]*
           | (?:implement|fill\ in) (?:\ (?:me|this|it))? (?:\ function)? [\W_]* )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
#: A comment that gives up the line below it.
GIVES_UP = re.compile(r"(?i)\breplace (?:this|these) (?:lines?|code)\b|\breplace the .{1,12} below")
_WHAT = r"(?:[ _](?:of|your))*(?:[ _](?:solution|code|answer|problem|question|todo)\b|\W*$)"
_OPENS = re.compile(rf"\W*(?:(?:begin|start){_WHAT}|your code (?:starts|begins))", re.IGNORECASE)
_CLOSES = re.compile(rf"\W*(?:end{_WHAT}|your code ends)", re.IGNORECASE)
_STUB = re.compile(r"pass|\.\.\.|raise\s+NotImplemented(Error)?(\s*\(.*\))?", re.DOTALL)
_BLANK = re.compile(
    r"""(?<!\w) _{3,} (?!\w) | (?<![\w.]) (?: __(?i:fill|blank|todo)\w* | TODO\( )
      | =\ *(?:TODO|pass)$
      | (?:\b(?:return|yield|if|elif|while|in)|=) \s* (?:(?:\.\.\.|__),?\s*)+ :?$""",
    re.VERBOSE,
)
#: Finished code may bind ``__`` to what it throws away, but does not read it.
_SHORT_BLANK = re.compile(
    r"\bfor [\w, ()*]+? in\b|^\(?[\w, *)]+=(?!=)|\b(?:as|lambda) __\b|(?P<read>\b__\b)"
)
#: A blank in an f-string, or a TODO in triple quotes that stands for a value or a line of values.
_BLANK_IN_TEXT = re.compile(
    r"""\bf(["'])(?:(?!\1).)*\{_{3,}[}:!]
      | [(\[,=] \s* ("{3}|'{3}) TODO \2 | [(\[,] \s*\n\s* (?:"{3}|'{3}) \W{0,2} TODO\b""",
    re.VERBOSE,
)
#: What stands for a value in a line that is no Python: dots, question marks, or nothing.
_TORN = re.compile(r"\.\.\.|\?|\w= *[,)]")
_INDEX = re.compile(r"(?<=[\w)\]])\[[^][]*\]")
_DOTS = re.compile(r"(?<!\bis )(?<!\bis not )\.\.\.")
#: Between an exercise's markers: a None that no code could use, or a line that just stops.
_PLACEHOLDER = re.compile(
    r"(?:^|\b(?:if|elif|while|in) +|[-+*/@] *|range\()None\b"
    r"|\bNone *[-+*/@.]|=$|\b(?:if|while|in) *:$"
)
#: Values that may only hold a place, as `shape` spells them.
_DUMMY = re.compile(
    r"(?<!is )(?<!is not )\bNone\b|'[\s\\n]*(?:\.{3}|TODO\b[^']*)'"
    r"|(?:(?<= = )|(?<=^return ))(?:0|0\.0|''|\[\]|\{\})$"
)
_DUMMY_ARGUMENT = re.compile(
    r"""(?:print|format)\(None\) | \w=["']\.{3}["'] | [(=]\ *(?:"{3}|'{3}|["'])\s*TODO\b
      | ("{3}|'{3}) (?:(?!\1).)* \s\.{3}\s""",
    re.VERBOSE | re.DOTALL,
)
_GIVES = r"(?:return\b|yield\b|(?!def\b)[^=]+=)\s*"
_CONSTANT = r"None|True|False|NotImplemented|-?[\d.]+|'+|\[\]|\{\}|\(\)|set\(\)"
_STAND_IN = re.compile(rf"{_GIVES}(?:(?:{_CONSTANT})(?:,\s*(?:{_CONSTANT}))*)?")
#: As `shape` spells them.
_IDLE = {
    "print('')",
    *(f"return {value}" for value in ("0.0", "True", "False", "''", "[]", "{}", "()", "set()")),
}
_MARKER_STRING = re.compile(rf"(?:{_GIVES})?(?P<string>[\"'].*[\"'])", re.DOTALL)


def comments_in(text: str, start: int = 0, end: int = sys.maxsize) -> list[re.Match[str]]:
    return [found for found in LITERAL.finditer(text, start, end) if found["comment"]]


def is_mark(comment: str) -> bool:
    """
    >>> is_mark("# TODO: use a set"), is_mark("# Your code here"), is_mark("# a todo list")
    (True, True, False)
    """
    return bool(_MARK.search(comment)) and not comment.lstrip().startswith(TODO)


def is_only_a_mark(comment: str) -> bool:
    """Whether it says nothing about the function, so that it goes when the code comes.

    >>> is_only_a_mark("# YOUR CODE HERE"), is_only_a_mark("# TODO: use a set")
    (True, False)
    """
    return any(map(str.isalpha, comment)) and bool(_ONLY_A_MARK.fullmatch(comment))


def asks(comment: str) -> bool:
    """Whether it calls for the reader's code, which a TODO need not.

    >>> asks("# Your code here (use a loop)"), asks("# TODO: more code here")
    (True, False)
    """
    return bool(re.match(rf"\W*(?:{_HERE}|your code\W*$)", comment, re.IGNORECASE))


def is_request(comments: Sequence[str]) -> bool:
    """Whether the lines hold words that could ask for code: no marker, and no code that is off.

    >>> is_request(["# ---", "# Add the gates."]), is_request(["# df.head()"])
    (True, False)
    """
    first = next((each for each in comments if any(map(str.isalpha, each))), "")
    words = first.lstrip("# \t")
    is_off = parse(words) is not None and has_any(words, "=(.") and not has_blank(words)
    return says_something(first) and not is_off


def opens(comment: str) -> bool:
    """
    >>> opens("### BEGIN SOLUTION"), opens("### START CODE HERE ###"), opens("# start at one")
    (True, True, False)
    """
    return bool(_OPENS.match(comment))


def closes(comment: str) -> bool:
    return bool(_CLOSES.match(comment))


def is_stub(statement: str) -> bool:
    """Whether it is ``pass``, ``...``, ``raise NotImplementedError`` or a string with a TODO."""
    if statement.startswith(("'", '"')) and not masked(statement).strip("'"):
        return is_mark(statement)
    return bool(_STUB.fullmatch(statement) and parse(statement))


def has_blank(statement: str) -> bool:
    """
    >>> has_blank("if n > ____:"), has_blank("x = ..."), has_blank("x = a[..., 0]")
    (True, True, False)
    >>> has_blank("s.____()"), has_blank("f'Hi {____}'"), has_blank("'Hi ____'")
    (True, True, False)
    """
    code = without_comments(statement)
    bare = masked(statement).strip()
    is_found = _BLANK.search(bare) or _BLANK_IN_TEXT.search(code)
    return bool(is_found) or lacks_a_value(statement) or _is_torn(statement)


def _is_torn(statement: str) -> bool:
    """Whether it is no Python because something stands for a value, or a comment cuts it short.

    >>> [_is_torn(code) for code in ("t. ...", "x = ???", "x = YOUR CODE", "a = b /  # By what?")]
    [True, True, True, True]
    >>> [_is_torn(code) for code in ("a = b /", "x = = 1", "what does it do?")]
    [False, False, False]
    """
    bare = masked(statement).strip()
    code = statement.strip()[: len(bare)]
    stops = code != statement.strip() and bare.endswith((*"+-*/@.", " in", "if", "while"))
    stops |= has_any(code.replace(" ", ""), (":#", "=#"))
    has_sign = _TORN.search(bare) and not is_prose(bare.partition("...")[0])
    return bool(stops or has_sign or "YOUR CODE" in bare) and not is_whole(code)


def lacks_a_value(statement: str) -> bool:
    """
    >>> [lacks_a_value(code) for code in ("a, b =  # Both.", "n +=", "if n ==", "f(n=")]
    [True, True, False, False]
    """
    code = statement[: len(masked(statement).rstrip())].strip()
    tree = parse(f"{code} _") if code.endswith("=") else None
    return tree is not None and not isinstance(tree.body[-1], ast.Expr | ast.Assert | ast.Return)


def has_short_blank(statement: str) -> bool:
    """
    >>> has_short_blank("f(__)"), has_short_blank("(a, __), b = [(1, 2) for __ in xs]")
    (True, False)
    """
    return any(_SHORT_BLANK.findall(masked(statement)))


def holds_a_mark(statement: str) -> bool:
    """Whether a comment inside its brackets marks a gap."""
    return any(is_mark(each[0]) or opens(each[0]) for each in comments_in(statement))


def has_dummy_argument(statement: str) -> bool:
    """
    >>> [has_dummy_argument(code) for code in ("print(None)", "f(x='...')", "f(x, None)")]
    [True, True, False]
    """
    texts = (found[0] for found in LITERAL.finditer(statement) if not found["comment"])
    return bool(_DUMMY_ARGUMENT.search(statement)) or any(map(is_marker_string, texts))


def completes(given: str, written: str) -> bool:
    """Whether a statement is the given one, with something in the place of its dummies.

    >>> completes("f(a, b=None)", "f(a, b=2)"), completes("f(a, b=None)", "f(z, b=2)")
    (True, False)
    >>> completes(f"a = {[None] * 40}", f"a = {[0] * 80} + b")
    False
    """
    # `fnmatch` takes no longer for many wildcards, where a plain pattern would backtrack.
    return fnmatchcase(shape(written), "*".join(map(glob.escape, _DUMMY.split(shape(given)))))


def has_dummy(statement: str) -> bool:
    return bool(_DUMMY.search(shape(statement)))


def has_dots(statement: str) -> bool:
    """Whether ``...`` stands for a value. Finished code may use it so too, if seldom.

    >>> [has_dots(code) for code in ("print(...)", "v + ...", "a[..., 0]", "x is ...", "...")]
    [True, True, False, False, False]
    """
    code = masked(statement).strip()
    if code == "..." or re.match(r"(?:async +)?def\b|class\b|\w+ *:[^=]+= *\w+\(", code):
        return False
    while (shorter := _INDEX.sub(_operands_in, code)) != code:
        code = shorter
    return bool(_DOTS.search(code))


def _operands_in(index: re.Match[str]) -> str:
    """In an index, only dots that stand alone are NumPy's."""
    items = index[0][1:-1].split(",")
    return " ..." if any("..." in each and each.strip("() ") != "..." for each in items) else ""


def has_placeholder(statement: str) -> bool:
    """
    >>> [has_placeholder(code) for code in ("for i in range(None):", "s =", "if x is None:")]
    [True, True, False]
    """
    return bool(_PLACEHOLDER.search(masked(statement).strip()))


def is_marker_string(statement: str) -> bool:
    """
    >>> is_marker_string('"*** YOUR CODE HERE ***"'), is_marker_string("return 'TODO'")
    (True, False)
    """
    found = _MARKER_STRING.fullmatch(statement)
    if not found or not is_only_a_mark(found["string"]):
        return False
    return bool(re.search(_ASKS, found["string"], re.IGNORECASE))


def is_stand_in(statement: str) -> bool:
    """Whether it returns or assigns a constant, which beside a mark is no real code.

    >>> is_stand_in("return None"), is_stand_in("a, b = 0, []"), is_stand_in("return n")
    (True, True, False)
    """
    return bool(_STAND_IN.fullmatch(masked(statement).strip()))


def may_idle(statement: str) -> bool:
    """Whether it may be all that a stub has, and as well all that a finished function needs.

    >>> [may_idle(code) for code in ("return []", 'print("")', "return 'north'")]
    [True, True, False]
    """
    return shape(statement) in _IDLE


def says_something(comment: str) -> bool:
    return bool(comment.strip()) and not (opens(comment) or closes(comment))


def is_remark(comment: str) -> bool:
    """Whether it says more than where code is to go."""
    return says_something(comment) and not is_only_a_mark(comment)
