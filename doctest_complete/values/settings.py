"""Every setting, defined once for the magic, the Python API and the shell."""

from __future__ import annotations

import argparse
import difflib
import keyword
import math
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from doctest_complete.values.errors import InputError

ENV_PREFIX = "DOCTEST_COMPLETE_"
PROVIDERS = ("local", "openai", "gemini", "anthropic", "ollama")
STRATEGIES = ("search", "staged", "flat", "oneshot")
_FOR_ONE_RUN = ("contract", "fresh", "out")
_SWITCH_WORDS = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
}


@dataclass(frozen=True)
class Kind:
    """The values that a setting takes."""

    wanted: str
    metavar: str | None
    convert: Callable[[str], Any]
    accepts: Callable[[Any], bool] = lambda converted: converted is not None

    def read(self, label: str, value: object) -> Any:
        """`label` says where the value was given."""
        with suppress(TypeError, ValueError):
            converted = self.convert(str(value))
            if self.accepts(converted):
                return converted
        raise InputError(f"{label} must be {self.wanted}, not {value!r}.")


def _one_of(*choices: str) -> Kind:
    return Kind(f"one of {', '.join(choices)}", "|".join(choices), str, choices.__contains__)


def _is_model(spec: str) -> bool:
    provider, _, name = spec.partition(":")
    return spec == "local" or (provider in PROVIDERS and bool(name))


SWITCH = Kind("true or false", None, lambda word: _SWITCH_WORDS.get(word.lower()))
TEXT = Kind("text", "TEXT", str)
MODEL = Kind(
    "local, local:REPO_OR_PATH, openai:NAME, gemini:NAME, anthropic:NAME or ollama:NAME",
    "MODEL",
    str,
    _is_model,
)
URL = Kind("an http(s) address", "URL", str, lambda url: url.startswith(("http://", "https://")))
COUNT = Kind("a whole number from 1 to 100", "N", int, lambda n: 1 <= n <= 100)
SECONDS = Kind("a number of seconds above 0", "SECONDS", float, lambda s: 0 < s < math.inf)
TIER = Kind("a whole number from 1 to 5", "1-5", int, lambda n: 1 <= n <= 5)
SEED = Kind("a whole number from 0 to 2147483647", "N", int, lambda n: 0 <= n < 2**31)
NAME = Kind("a variable name", "NAME", str, lambda s: s.isidentifier() and not keyword.iskeyword(s))
FOLDER = Kind("a folder that exists", "DIR", os.path.expanduser, os.path.isdir)


def _setting(default: Any, kind: Kind, help: str, *, flag: bool = True) -> Any:
    return field(default=default, repr=flag, metadata={"kind": kind, "help": help, "flag": flag})


@dataclass(frozen=True)
class Settings:
    """Build one with `resolve`, which checks the values."""

    model: str = _setting("local", MODEL, f"the model: {MODEL.wanted}")
    base_url: str | None = _setting(None, URL, "the address of an OpenAI-compatible server")
    strategy: str = _setting("search", _one_of(*STRATEGIES), "how code is generated and chosen")
    guidance: str = _setting(
        "step", _one_of("step", "all"), "send only the rules for each step, or all of them"
    )
    max_iterations: int = _setting(5, COUNT, "rounds of generate and run")
    budget: float = _setting(60.0, SECONDS, "seconds for one target, then the best attempt")
    timeout: float = _setting(5.0, SECONDS, "seconds for one example")
    tier: int | None = _setting(None, TIER, "override the inferred tier")
    task: str | None = _setting(None, _one_of("body", "line", "step"), "override the inferred task")
    contract: bool = _setting(False, SWITCH, "draft the doctests and stop")
    repair: bool = _setting(False, SWITCH, "fix a finished function against its doctests")
    explain: bool = _setting(False, SWITCH, "say why a function fails, and show no solution")
    hint: str = _setting("", TEXT, "extra words for the model that stay out of the docstring")
    send_values: bool = _setting(False, SWITCH, "let a remote model see values, not only types")
    no_doctests: bool = _setting(False, SWITCH, "deliver the code without adding doctests")
    isolation: str = _setting(
        "process", _one_of("process", "kernel"), "run trials on a copy, or on the live objects"
    )
    seed: int | None = _setting(None, SEED, "make sampling repeatable")
    fresh: bool = _setting(False, SWITCH, "ignore the result cache")
    out: str | None = _setting(None, NAME, "store the Result in this notebook variable")
    root: str | None = _setting(None, FOLDER, "the folder whose modules may give context")
    gpu: bool = _setting(True, SWITCH, "let the embedded model use a GPU", flag=False)
    read_ahead: bool = _setting(
        True, SWITCH, "let the embedded model read new cells while the kernel is idle", flag=False
    )
    api_key: str | None = _setting(None, TEXT, "the key for the named model", flag=False)
    cache_dir: str | None = _setting(None, TEXT, "where results and weights go", flag=False)

    @classmethod
    def resolve(cls, *layers: Mapping[str, Any]) -> Settings:
        """Take each setting from the first layer that has it, else from the environment.

        >>> Settings.resolve({"timeout": "2", "seed": None}, {"timeout": 9, "seed": 1}).timeout
        2.0
        """
        for layer in layers:
            _refuse_unknown(layer)
        values = {}
        for setting in fields(cls):
            variable = ENV_PREFIX + setting.name.upper()
            sources = [(flag_name(setting.name), layer.get(setting.name)) for layer in layers]
            sources.append((variable, os.environ.get(variable) or None))
            for label, value in sources:
                if value is not None:
                    values[setting.name] = setting.metadata["kind"].read(label, value)
                    break
        if _has_anothers_address(str(values.get("model")), layers):
            del values["base_url"]
        settings = cls(**values)
        settings._refuse_conflicts()
        return settings

    def _refuse_conflicts(self) -> None:
        if self.contract and self.repair:
            raise InputError("--contract drafts doctests and --repair fixes code: choose one.")
        if self.repair and self.task == "line":
            raise InputError("--repair works on a whole function: leave out --task line.")
        if self.repair and self.strategy == "oneshot":
            raise InputError("--repair must run the doctests: choose another --strategy.")

    @property
    def stored(self) -> tuple[tuple[str, str], ...]:
        """The settings that an answer keeps, as text. An address loses any key that it holds."""
        values = {name: getattr(self, name) for name in FLAGS if name not in _FOR_ONE_RUN}
        if self.base_url:
            url = urlsplit(self.base_url)
            values["base_url"] = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        return tuple((name, str(value)) for name, value in values.items() if value is not None)

    @property
    def cache_path(self) -> Path:
        if self.cache_dir:
            return Path(self.cache_dir).expanduser()
        import platformdirs

        return platformdirs.user_cache_path("doctest_complete")


FLAGS = {setting.name: setting for setting in fields(Settings) if setting.metadata["flag"]}


def flag_name(name: str) -> str:
    """
    >>> flag_name("max_iterations")
    '--max-iterations'
    """
    return "--" + name.replace("_", "-")


def add_flags(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    """Give `parser` a flag for each setting. One that is not given parses as None."""
    for name, setting in FLAGS.items():
        if name in without:
            continue
        kind, help = setting.metadata["kind"], setting.metadata["help"]
        if kind is SWITCH:
            parser.add_argument(flag_name(name), action="store_true", default=None, help=help)
        else:
            default = f" (default: {setting.default})" if setting.default else ""
            parser.add_argument(flag_name(name), metavar=kind.metavar, help=help + default)


def given_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings among parsed arguments, as a layer for `Settings.resolve`."""
    return {name: value for name, value in vars(arguments).items() if name in FLAGS}


def _has_anothers_address(model: str, layers: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the address was set beside an ``openai:`` model, and another provider is chosen."""
    usual = {name: os.environ.get(ENV_PREFIX + name.upper()) for name in ("model", "base_url")}
    owner = next((each.get("model") for each in (*layers, usual) if each.get("base_url")), None)
    return str(owner).startswith("openai:") and not model.startswith("openai:")


def _refuse_unknown(layer: Mapping[str, Any]) -> None:
    names = [setting.name for setting in fields(Settings)]
    for name in layer:
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(names)}."
            raise InputError(f"There is no setting {name!r}. {fix}")


def split_words(line: str) -> tuple[str, str]:
    """The flags of ``%complete``, and its words as they were typed.

    >>> split_words("--hint 'by month' what's the  total? --fresh")
    (" --hint 'by month' --fresh", "what's the  total?")
    """
    valued = "|".join(flag_name(n) for n, s in FLAGS.items() if s.metadata["kind"] is not SWITCH)
    value = r"""(?:"[^"]*"|'[^']*'|\S+)"""
    flag = re.compile(rf"(?:^|\s+)((?:{valued})(?:=|\s+){value}|--[a-z]\S*)")
    return "".join(f" {found}" for found in flag.findall(line)), flag.sub("", line).strip()
