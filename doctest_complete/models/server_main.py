"""The child process that runs llama.cpp. It reads its options, key included, on standard input.

It is run as a script, so that no module in the user's folder can shadow one that it imports.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

READY = "listening at "
CHECK = "--check"
CANNOT_IMPORT = 3
SMALL_MODEL = 600 * 10**6


def main() -> None:
    if CHECK in sys.argv:
        _import_engine()
        return
    options = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    parent = os.getppid()

    server = _start(_import_engine(), options)
    print(f"\n{READY}{server.listening_address}", flush=True)
    # A fork of the parent keeps the pipe open after the parent's death, so watch for that too.
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _import_engine() -> Any:
    # Threads that spin for long while they wait crawl as soon as other work shares the cores.
    # This is as quick on idle cores as the default of 300,000; 1,000 is a sixth slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        import xllamacpp
    except ImportError as error:
        print(error, flush=True)
        sys.exit(CANNOT_IMPORT)
    return xllamacpp


def _exit_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _start(xllamacpp: Any, options: dict[str, Any]) -> Any:
    if Path(options["weights"]).stat().st_size < SMALL_MODEL:
        # Small models run where memory is short, so their context is kept at 8 bits, not 16.
        parameters = _parameters(xllamacpp, options)
        parameters.cache_type_k = parameters.cache_type_v = xllamacpp.ggml_type.GGML_TYPE_Q8_0
        with suppress(RuntimeError):  # Not every architecture allows it.
            return xllamacpp.Server(parameters)
    return xllamacpp.Server(_parameters(xllamacpp, options))


def _parameters(xllamacpp: Any, options: dict[str, Any]) -> Any:
    parameters = xllamacpp.CommonParams()
    parameters.model.path = options["weights"]
    parameters.hostnames = [options["host"]]
    parameters.port = options["port"]
    parameters.api_keys = [options["key"]]
    parameters.ui = False
    parameters.endpoint_slots = False
    parameters.verbosity = 1  # Errors only.
    parameters.warmup = False
    parameters.sleep_idle_seconds = options["idle_seconds"]
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = options["threads"]
    parameters.n_parallel = options["slots"]
    parameters.n_ctx = options["context"]
    # In one pool of context, the samples of a request share their prompt.
    parameters.kv_unified = True
    parameters.kv_unified_per_slot = options["window"]
    parameters.cache_ram_mib = 0
    # A cancelled request is noticed only between batches.
    parameters.n_batch = parameters.n_ubatch = 64
    # llama.cpp repacks the weights for the CPU; a mapped file would stay in memory beside them.
    parameters.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    return parameters


if __name__ == "__main__":
    main()
