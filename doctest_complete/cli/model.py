"""Fetch, list, speed up or share the embedded model.

MODEL is local (the default), local:OWNER/NAME for a Hugging Face repository, or local:PATH.
"""

from __future__ import annotations

import argparse
import shlex
import socket
import sys
from collections.abc import Container
from dataclasses import replace

from tabulate import tabulate

from doctest_complete.models import native
from doctest_complete.models.catalogue import MEASURED, TASKS
from doctest_complete.models.engines import find_engine
from doctest_complete.models.server import WINDOW, Options, Server, new_key
from doctest_complete.models.store import Store, size_text
from doctest_complete.models.weights import Default, default_weights, find_weights
from doctest_complete.notebook import terminal
from doctest_complete.values.errors import InputError, ModelError
from doctest_complete.values.settings import ENV_PREFIX, PROVIDERS, Settings

MAX_SLOTS = 64
#: Slots draw on one pool of context, and few of them need their whole window at once.
TOKENS_FOR_A_SLOT = 1024
EVERY_ADDRESS = ("0.0.0.0", "::")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    pull = actions.add_parser("pull", help="download a model now, for use offline")
    listing = actions.add_parser("list", help="show the models that are ready, and others to pull")
    serve = actions.add_parser("serve", help="share one model among many kernels")
    build = actions.add_parser("build", help="compile llama.cpp for this machine, to run faster")
    for action, function in ((pull, _pull), (listing, _list), (serve, _serve), (build, _build)):
        action.set_defaults(action=function, model=None)
        action.allow_abbrev = False
    for action in (pull, serve):
        action.add_argument("model", nargs="?", metavar="MODEL", help="default: local")
    serve.add_argument("--host", default="127.0.0.1", help="the address (default: %(default)s)")
    serve.add_argument(
        "--port", type=int, default=8080, help="0 takes a free one (default: %(default)s)"
    )
    serve.add_argument(
        "--slots", type=int, default=8, help="replies written at once (default: %(default)s)"
    )


def main(arguments: argparse.Namespace) -> int:
    arguments.action(arguments, _settings(arguments.model))
    return 0


def _settings(model: str | None) -> Settings:
    provider = (model or "local").partition(":")[0]
    if provider not in PROVIDERS:
        model = f"local:{model}"
    elif provider != "local":
        raise InputError(f"{model} runs elsewhere. Name local or local:REPO_OR_PATH.")
    settings = Settings.resolve({"model": model})
    # The environment may name a remote model, for the other commands.
    return settings if settings.model.startswith("local") else replace(settings, model="local")


def _pull(arguments: argparse.Namespace, settings: Settings) -> None:
    find_engine(settings)
    weights = find_weights(settings)
    fetch = weights.fetch_best if isinstance(weights, Default) else weights.fetch
    print(fetch(terminal.ProgressLines(sys.stderr)))


def _build(arguments: argparse.Namespace, settings: Settings) -> None:
    print(native.build(settings.cache_path, terminal.ProgressLines(sys.stderr)))
    where = "the GPU" if find_engine(settings).uses_gpu else "the processor"
    print(f"New kernels use this build, on {where}. Delete it to go back.", file=sys.stderr)


def _list(arguments: argparse.Namespace, settings: Settings) -> None:
    store = Store(settings.cache_path)
    default = default_weights(store).name
    contents = store.contents()
    for repo, file in contents.items():
        mark = " (default)" if repo == default else ""
        print(f"local:{repo}{mark}\t{size_text(file.stat().st_size)}\t{file}")
    if default not in contents:
        print(f"The default, {default}, is not here: `model pull` fetches it.", file=sys.stderr)
    # Standard output stays a list of what is ready, for scripts.
    print(f"\n{_measured(contents)}", file=sys.stderr)


def _measured(ready: Container[str]) -> str:
    headers = ("Measured, for `model pull`", "size", f"right of {TASKS}", "CPU s a reply", "")
    rows = [
        (f"local:{repo}", f"{m.gigabytes} GB", m.right, m.seconds, "ready" if repo in ready else "")
        for repo, m in MEASURED.items()
    ]
    return tabulate(rows, headers, "plain", floatfmt=".1f")


def _serve(arguments: argparse.Namespace, settings: Settings) -> None:
    if not 1 <= arguments.slots <= MAX_SLOTS:
        raise InputError(f"--slots must be from 1 to {MAX_SLOTS}, not {arguments.slots}.")
    _check_address(arguments.host, arguments.port)
    engine = find_engine(settings)
    weights = find_weights(settings).fetch(terminal.ProgressLines(sys.stderr))
    own_key = (settings.api_key or "").strip()
    options = Options(
        str(weights),
        arguments.slots,
        context=max(WINDOW, arguments.slots * TOKENS_FOR_A_SLOT),
        host=arguments.host,
        port=arguments.port,
        key=own_key or new_key(),
    )
    server = Server(engine, options)
    try:
        port = server.url().rpartition(":")[2]
        host = socket.gethostname() if options.host in EVERY_ADDRESS else options.host
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        print(f"Serving {weights.name} until Ctrl-C. Give each user these:", file=sys.stderr)
        _hand_out("MODEL", f"openai:{weights.stem}")
        _hand_out("BASE_URL", f"http://{address}/v1")
        if own_key:
            # It may be a key to something else, left in the environment.
            print(f"and {ENV_PREFIX}API_KEY as it is set here.", file=sys.stderr)
        else:
            _hand_out("API_KEY", options.key)
        raise ModelError(
            f"The model's process stopped: {server.cause_of_death()}. Start it again, with fewer "
            "--slots if memory ran out."
        )
    except KeyboardInterrupt:
        pass  # This is how serving ends.
    finally:
        server.stop()


def _check_address(host: str, port: int) -> None:
    """Refuse before a download, and more clearly than llama.cpp would after it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if not host:
        raise InputError("--host is empty. Give an address, such as 127.0.0.1.")
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from None


def _hand_out(name: str, value: str) -> None:
    print(f"export {ENV_PREFIX}{name}={shlex.quote(value)}", flush=True)
