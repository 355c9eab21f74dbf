"""Which import supplies a name, and whether a module is there to import."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from doctest_complete.values import Fault

#: Modules whose members people use without the module's name. The first that has a name wins.
_HOMES = (
    *("collections", "itertools", "functools", "math", "heapq", "bisect", "statistics"),
    *("operator", "string", "copy", "fractions", "decimal", "datetime", "pathlib"),
    *("dataclasses", "typing", "random"),
)
#: Members that are much more likely to be a variable that the code forgot to define.
_EVERYDAY = {"e", "add", "sub", "mul", "mod", "index", "pos", "neg", "call", "field", "fields"}
#: Standard modules that do something when they are imported, or that nobody means.
_NEVER = {"this", "antigravity", "test", "turtle", "idlelib", "code", "token", "symbol", "chunk"}
#: The usual short names of third-party modules.
ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "pl": "polars",
    "plt": "matplotlib.pyplot",
    "sns": "seaborn",
    "nx": "networkx",
}


def undefined_name(fault: Fault | None) -> str:
    """The name that a NameError is about, or ""."""
    if fault is None or fault.error_type != "NameError":
        return ""
    found = re.match(r"name '(\w+)' is not defined", fault.error_message)
    return found[1] if found else ""


def is_importable(name: str) -> bool:
    """Whether an undefined name looks like a forgotten import, allowed or not."""
    return bool(import_for(name, {*ALIASES.values(), "matplotlib", "scipy"}))


def import_for(name: str, available: Collection[str], members: Collection[str] = ()) -> str:
    """The statement that binds `name`, or "". `members` are the attributes that the code reads
    from it, and `available` the third-party modules that may be used.

    >>> import_for("Counter", ()), import_for("np", ()), import_for("np", ["numpy"])
    ('from collections import Counter', '', 'import numpy as np')
    >>> import_for("datetime", (), ["timedelta"]), import_for("datetime", (), ["strptime"])
    ('import datetime', 'from datetime import datetime')
    """
    if name in ALIASES and ALIASES[name].partition(".")[0] in available:
        return f"import {ALIASES[name]} as {name}"
    if name in _NEVER or name in _EVERYDAY or name.startswith("_"):
        return ""
    home = _members().get(name)
    if name in sys.stdlib_module_names or name in available:
        # `datetime`, `random`, `copy` and `bisect` each name a module and a member of it.
        is_member = home == name and not (
            members and all(hasattr(import_module(name), member) for member in members)
        )
        if not is_member:
            return f"import {name}"
    return f"from {home} import {name}" if home else ""


def is_installed(module: str) -> bool:
    """Whether a top-level module can be imported. Nothing is imported to find out."""
    try:
        return module in sys.modules or find_spec(module) is not None
    except (ImportError, ValueError):
        return False


@cache
def _members() -> dict[str, str]:
    found: dict[str, str] = {}
    for home in _HOMES:
        module = import_module(home)
        for name in getattr(module, "__all__", None) or dir(module):
            found.setdefault(name, home)
    return found
