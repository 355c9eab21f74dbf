"""The wheel's llama.cpp, behind those of llama-server's arguments that `server.py` gives.

It is run as a script, so that no module in the user's folder can shadow one that it imports.
"""

import csv
import os
import sys
import threading
from itertools import pairwise
from typing import Any

READY = "listening on "
LIST_DEVICES = "--list-devices"
KEY_VARIABLE = "LLAMA_API_KEY"
#: Each argument that is a number, with its field of `CommonParams`.
NUMBERS = {
    "--port": "port",
    "--parallel": "n_parallel",
    "--ctx-size": "n_ctx",
    "--kv-unified-per-slot": "kv_unified_per_slot",
    "--batch-size": "n_batch",
    "--ubatch-size": "n_ubatch",
    "--cache-ram": "cache_ram_mib",
    "--sleep-idle-seconds": "sleep_idle_seconds",
}


def main() -> None:
    import xllamacpp

    if LIST_DEVICES in sys.argv:
        for device in xllamacpp.get_device_info():
            if device["name"] != "CPU":
                print(f"  {device['name']}: {device['description']}")
        return
    server = xllamacpp.Server(_parameters(xllamacpp, sys.argv))
    print(f"\n{READY}{server.listening_address}", flush=True)
    threading.Event().wait()


def _parameters(xllamacpp: Any, arguments: list[str]) -> Any:
    after = dict(pairwise(arguments))
    parameters = xllamacpp.CommonParams()
    for flag, name in NUMBERS.items():
        setattr(parameters, name, int(after[flag]))
    parameters.model.path = after["--model"]
    parameters.hostnames = [after["--host"]]
    parameters.api_keys = next(csv.reader([os.environ[KEY_VARIABLE]]))
    parameters.kv_unified = "--kv-unified" in arguments
    parameters.ui = "--no-ui" not in arguments
    parameters.endpoint_slots = "--no-slots" not in arguments
    parameters.warmup = "--no-warmup" not in arguments
    parameters.verbosity = 1  # Errors only.
    parameters.cpuparams.n_threads = int(after.get("--threads", -1))
    parameters.load_mode = xllamacpp.llama_load_mode[
        f"LLAMA_LOAD_MODE_{after['--load-mode'].upper()}"
    ]
    parameters.cache_type_k = xllamacpp.ggml_type[f"GGML_TYPE_{after['--cache-type-k'].upper()}"]
    parameters.cache_type_v = xllamacpp.ggml_type[f"GGML_TYPE_{after['--cache-type-v'].upper()}"]
    if after.get("--device") == "none":
        parameters.n_gpu_layers, parameters.no_op_offload = 0, True
    return parameters


if __name__ == "__main__":
    main()
