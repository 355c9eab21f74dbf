"""The embedded engine's tokens a second, beside other servers that run the same file.

    python benchmarks/engine_speed.py [MODEL] [--llama-server URL] [--ollama URL NAME]

MODEL is as for --model, and `doctest-complete model pull MODEL` prints its FILE. Start the others
first, with as many threads as the machine has cores, and leave the machine quiet:

    llama-server -m FILE --parallel 8 --ctx-size 4096
    OLLAMA_NUM_PARALLEL=8 ollama serve
    echo "FROM FILE" > Modelfile && ollama create NAME

Each figure is the median of --runs. Reading and one reply are as the server times them; eight
replies at once are timed here, with the reading of their short prompts.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from doctest_complete.models.embedded import SAMPLES_AT_ONCE, SLOTS
from doctest_complete.models.providers import Endpoint
from doctest_complete.models.server import Options, Server, fetch_for_engine
from doctest_complete.models.weights import find_weights
from doctest_complete.notebook import terminal
from doctest_complete.values.settings import Settings

LONG_PROMPT = "".join(f"def add_{n}(x):\n    return x + {n}\n\n" for n in range(20))
#: No model ends its turn in the middle of this.
SHORT_PROMPT = "1, 2, 3,"
REPLY_TOKENS = 64
_serial = itertools.count(int(time.time()) % 1000)


@dataclass(frozen=True)
class Timing:
    reading_speed: float
    writing_speed: float
    written: int


Ask = Callable[[str, int], Timing]


def ask_llama(site: Endpoint, prompt: str, tokens: int) -> Timing:
    body = {"prompt": prompt, "n_predict": tokens, "temperature": 0, "cache_prompt": False}
    told = site.ask("/completion", body)["timings"]
    return Timing(told["prompt_per_second"], told["predicted_per_second"], told["predicted_n"])


def ask_ollama(site: Endpoint, name: str, prompt: str, tokens: int) -> Timing:
    options = {"num_predict": tokens, "temperature": 0, "repeat_penalty": 1}
    body = {"model": name, "prompt": prompt, "raw": True, "stream": False, "options": options}
    told = site.ask("/api/generate", body)
    return Timing(
        told["prompt_eval_count"] / told["prompt_eval_duration"] * 1e9,
        told["eval_count"] / told["eval_duration"] * 1e9,
        told["eval_count"],
    )


def measure(ask: Ask) -> tuple[float, float, float]:
    # A new beginning each time, since Ollama cannot be told to forget a prompt.
    timing = ask(f"{next(_serial)}\n{LONG_PROMPT}", REPLY_TOKENS)
    started = time.monotonic()
    with ThreadPoolExecutor(SAMPLES_AT_ONCE) as pool:
        replies = [pool.submit(ask, SHORT_PROMPT, REPLY_TOKENS) for _ in range(SAMPLES_AT_ONCE)]
    together = sum(reply.result().written for reply in replies) / (time.monotonic() - started)
    return timing.reading_speed, timing.writing_speed, together


def report(name: str, ask: Ask, runs: int) -> None:
    ask(SHORT_PROMPT, 2)  # Loads the weights.
    columns = zip(*(measure(ask) for _ in range(runs)), strict=True)
    figures = " | ".join(f"{statistics.median(column):.1f}" for column in columns)
    print(f"| {name} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?", default="local", metavar="MODEL")
    parser.add_argument("--llama-server", metavar="URL")
    parser.add_argument("--ollama", nargs=2, metavar=("URL", "NAME"))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    weights = find_weights(Settings.resolve({"model": arguments.model}))
    file = fetch_for_engine(weights, terminal.ProgressLines(sys.stderr))

    print(f"| Tokens a second, {file.name} | Prompt | One reply | {SAMPLES_AT_ONCE} at once |")
    print("|---|---|---|---|")
    server = Server(Options(str(file), SLOTS))
    try:
        own = Endpoint(server.url(), server.options.key)
        report("the embedded engine", partial(ask_llama, own), arguments.runs)
    finally:
        server.stop()
    if url := arguments.llama_server:
        report("llama-server", partial(ask_llama, Endpoint(url.rstrip("/"), None)), arguments.runs)
    if arguments.ollama:
        url, name = arguments.ollama
        report("Ollama", partial(ask_ollama, Endpoint(url.rstrip("/"), None), name), arguments.runs)


if __name__ == "__main__":
    main()
