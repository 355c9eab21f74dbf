"""The options of common libraries: read in the kernel, and set in a trial."""

from __future__ import annotations

import builtins
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any


def _flatten(group: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in group.items():
        if type(value) is dict:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _of_pandas(pandas: Any) -> dict[str, Any]:
    return dict(_flatten(pandas.options.d))


def _set_pandas(pandas: Any, options: dict[str, Any]) -> None:
    for name, value in _of_pandas(pandas).items():
        if options.get(name, value) != value:
            with suppress(Exception):
                pandas.set_option(name, options[name])


def _set_numpy(numpy: Any, options: tuple[dict[str, Any], dict[str, Any]]) -> None:
    numpy.seterr(**options[0])
    numpy.set_printoptions(**options[1])


def _of_matplotlib(matplotlib: Any) -> dict[str, Any]:
    """All but those that choose a screen."""
    settings = dict.items(matplotlib.rcParams)
    return {key: value for key, value in settings if not key.startswith(("backend", "interactive"))}


def _of_torch(torch: Any) -> tuple[Any, ...]:
    return torch.get_default_dtype(), torch.is_grad_enabled(), vars(torch._tensor_str.PRINT_OPTS)


def _set_torch(torch: Any, options: tuple[Any, ...]) -> None:
    torch.set_default_dtype(options[0])
    torch.set_grad_enabled(options[1])
    vars(torch._tensor_str.PRINT_OPTS).update(options[2])


def _of_logging(logging: Any) -> dict[str, int]:
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    return {name: each.level for name, each in loggers.items() if getattr(each, "level", 0)}


def _set_logging(logging: Any, levels: dict[str, int]) -> None:
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


def _of_warnings(warnings: Any) -> list[tuple[Any, ...]]:
    """With each category by its name, so that unpickling imports nothing."""
    return [
        (*each[:2], each[2].__module__, each[2].__name__, *each[3:]) for each in warnings.filters
    ]


def _set_warnings(warnings: Any, filters: list[tuple[Any, ...]]) -> None:
    warnings.resetwarnings()
    for action, message, home, name, *place in filters:
        if category := getattr(sys.modules.get(home), name, None):
            warnings.filters.append((action, message, category, *place))


def _set_display(display: Any, has_shell: bool) -> None:
    """With no shell it prints, and what a kernel shows is no part of a doctest's output."""
    if has_shell:
        display.print = lambda *values: None


#: For each library, how to read its options and how to set them.
LIBRARIES: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    "IPython.core.display_functions": (lambda it: hasattr(builtins, "display"), _set_display),
    "csv": (lambda csv: csv.field_size_limit(), lambda csv, it: csv.field_size_limit(it)),
    "decimal": (lambda decimal: decimal.getcontext(), lambda decimal, it: decimal.setcontext(it)),
    "locale": (lambda it: it.setlocale(it.LC_ALL), lambda it, name: it.setlocale(it.LC_ALL, name)),
    "logging": (_of_logging, _set_logging),
    "matplotlib": (_of_matplotlib, lambda matplotlib, it: dict.update(matplotlib.rcParams, it)),
    "numpy": (lambda numpy: (numpy.geterr(), numpy.get_printoptions()), _set_numpy),
    "numpy.random": (lambda it: it.get_state(legacy=False), lambda it, state: it.set_state(state)),
    "pandas": (_of_pandas, _set_pandas),
    "polars": (lambda polars: polars.Config.save(), lambda polars, it: polars.Config.load(it)),
    "random": (lambda random: random.getstate(), lambda random, it: random.setstate(it)),
    "sklearn": (lambda sklearn: sklearn.get_config(), lambda sklearn, it: sklearn.set_config(**it)),
    "sys": (lambda it: it.get_int_max_str_digits(), lambda it, n: it.set_int_max_str_digits(n)),
    "torch": (_of_torch, _set_torch),
    "torch.random": (lambda it: it.get_rng_state(), lambda it, state: it.set_rng_state(state)),
    "warnings": (_of_warnings, _set_warnings),
}
#: Those whose option is the state of a random generator.
GENERATORS = ("random", "numpy.random", "torch.random")


def capture(namespace: Mapping[str, Any], wanted: Iterable[str] = LIBRARIES) -> dict[str, bytes]:
    """Those of each library that is imported, pickled."""
    import cloudpickle

    libraries = sys.modules.keys() & wanted
    if namespace.keys().isdisjoint(("warnings", "filterwarnings", "simplefilter")):
        libraries.discard("warnings")  # The filters are not the user's, but a test runner's, say.
    options = {}
    for library in libraries:
        with suppress(Exception):  # An odd version or a half-finished import must not stop a trial.
            options[library] = cloudpickle.dumps(LIBRARIES[library][0](sys.modules[library]))
    return options


def apply(options: dict[str, bytes]) -> None:
    """Set, and take out of `options`, those of the libraries that are imported by now."""
    for library in sorted(options.keys() & sys.modules.keys()):
        with suppress(Exception):
            LIBRARIES[library][1](sys.modules[library], pickle.loads(options.pop(library)))


@contextmanager
def keeping_generators() -> Iterator[None]:
    """Afterwards the random generators are as they were."""
    before = capture({}, GENERATORS)
    try:
        yield
    finally:
        apply(before)


def reseed(names: dict[str, Any]) -> None:
    """In a trial: leave the notebook's seeds behind, so that what is random shows as such."""
    for library in sys.modules.keys() & GENERATORS:
        sys.modules[library].seed()
