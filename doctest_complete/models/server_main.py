"""The wheel's llama.cpp, behind those of llama-server's arguments that `server.py` gives.

It is run as a script, so that no module in the user's folder can shadow one that it imports.
"""

import argparse
import csv
import os
import sys
import threading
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
    server = xllamacpp.Server(_parameters(xllamacpp, _arguments()))
    print(f"\n{READY}{server.listening_address}", flush=True)
    threading.Event().wait()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag, name in {**NUMBERS, "--threads": "threads"}.items():
        parser.add_argument(flag, dest=name, type=int, default=-1)
    for flag in (
        "--model",
        "--host",
        "--device",
        "--load-mode",
        "--cache-type-k",
        "--cache-type-v",
    ):
        parser.add_argument(flag)
    for flag in ("--kv-unified", "--no-ui", "--no-slots", "--no-warmup"):
        parser.add_argument(flag, action="store_true")
    return parser.parse_args()


def _parameters(xllamacpp: Any, given: argparse.Namespace) -> Any:
    parameters = xllamacpp.CommonParams()
    for name in NUMBERS.values():
        setattr(parameters, name, getattr(given, name))
    parameters.model.path = given.model
    parameters.hostnames = [given.host]
    parameters.api_keys = next(csv.reader([os.environ[KEY_VARIABLE]]))
    parameters.kv_unified = given.kv_unified
    parameters.ui = not given.no_ui
    parameters.endpoint_slots = not given.no_slots
    parameters.warmup = not given.no_warmup
    parameters.verbosity = 1  # Errors only.
    parameters.cpuparams.n_threads = given.threads
    parameters.load_mode = xllamacpp.llama_load_mode[f"LLAMA_LOAD_MODE_{given.load_mode.upper()}"]
    parameters.cache_type_k = xllamacpp.ggml_type[f"GGML_TYPE_{given.cache_type_k.upper()}"]
    parameters.cache_type_v = xllamacpp.ggml_type[f"GGML_TYPE_{given.cache_type_v.upper()}"]
    if given.device == "none":
        parameters.n_gpu_layers, parameters.no_op_offload = 0, True
    return parameters


if __name__ == "__main__":
    main()
