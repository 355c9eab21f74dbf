"""The words after a magic, and the settings that they make."""

from __future__ import annotations

import argparse
import difflib
import keyword
import shlex
from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from typing import Any, NoReturn

from doctest_complete.values.errors import InputError
from doctest_complete.values.settings import (
    FLAGS,
    Settings,
    add_flags,
    flag_name,
    given_flags,
)

#: What ``%config`` can set. It prints its values into the notebook, so the key is left out.
CONFIGURABLE = {setting.name: setting for setting in fields(Settings) if setting.name != "api_key"}


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(
            usage=argparse.SUPPRESS,
            add_help=False,
            allow_abbrev=False,
            formatter_class=partial(argparse.HelpFormatter, width=88, max_help_position=26),
        )
        self.color = False  # From Python 3.14 on, the help would hold escape codes.
        add_flags(self)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. %%complete? lists the flags.")


def flag_help() -> str:
    return _Parser().format_help()


def read_flags(line: str) -> dict[str, Any]:
    """Each flag's text, unchecked; None for one that is not given."""
    arguments, unknown = _Parser().parse_known_args(_words(line))
    if unknown:
        raise InputError(f"%%complete does not take {unknown[0]}. {_advice(unknown[0])}")
    return given_flags(arguments)


def read_settings(line: str, config: Mapping[str, Any]) -> Settings:
    """A flag beats `config`, which beats the environment.

    >>> read_settings("--hint 'costs $5 {each}'", {"hint": "none", "seed": 7}).hint
    'costs $5 {each}'
    """
    flags = read_flags(line)
    for name, value in config.items():
        if value is not None and flags.get(name) is None:
            CONFIGURABLE[name].metadata["kind"].read(f"%config CompleteMagics.{name}", value)
    return Settings.resolve(flags, config)


def without_contract(magic_line: str) -> str:
    """The magic line of the cell that ``--contract`` writes.

    >>> without_contract('%%complete --contract --hint "no --contract here"')
    "%%complete --hint 'no --contract here'"
    """
    return shlex.join(word for word in _words(magic_line) if word != "--contract")


def read_doctests_line(line: str) -> tuple[list[str], bool, str]:
    """The names, whether to measure strength, and the variable for the report.

    >>> read_doctests_line("f, A.g --out=r  # A comment.")
    (['f', 'A.g'], False, 'r')
    """
    words = line.partition("#")[0].replace(",", " ").replace("--out=", "--out ").split()
    out = ""
    if "--out" in words:
        at = words.index("--out")
        out, words[at : at + 2] = "".join(words[at + 1 : at + 2]), []
        if not out.isidentifier() or keyword.iskeyword(out):
            raise InputError("--out needs the name of a variable, such as --out report.")
    names = [word for word in words if word != "--strength"]
    if flag := next((name for name in names if name.startswith("-")), None):
        raise InputError(f"%doctests does not take {flag}. It takes names, --strength and --out.")
    return names, len(names) < len(words), out


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.whitespace += "\N{NO-BREAK SPACE}"
    # A backslash belongs to a Windows path or a pattern, and "#" to a hint.
    lexer.escape = lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:
        raise InputError(
            'A quote on the %%complete line is never closed. Write text as --hint "like this".'
        ) from None


def _advice(word: str) -> str:
    if not word.startswith("-"):
        return "The prompt goes on the lines below, and a --hint of several words in quotes."
    close = difflib.get_close_matches(word.partition("=")[0], map(flag_name, FLAGS), 1, 0.7)
    return f"Did you mean {close[0]}?" if close else "%%complete? lists the flags."
