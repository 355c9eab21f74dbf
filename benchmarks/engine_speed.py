"""The embedded engine's tokens a second, beside llama.cpp's own server on the same file.

    doctest-complete model build
    python -m benchmarks.engine_speed [MODEL] [--runs 3]

MODEL is as for --model. The peer is the llama-server that `model build` compiled, with llama.cpp's
own settings. The servers take turns in each run, so leave the machine quiet.

Each figure is the median of --runs. Reading and one reply are as the server times them; eight
replies at once are timed here, with the reading of their short prompts.
"""

import argparse
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from doctest_complete.models import native
from doctest_complete.models.embedded import SAMPLES_AT_ONCE, SLOTS
from doctest_complete.models.engines import WHEEL, Engine, find_engine
from doctest_complete.models.plain_http import Site
from doctest_complete.models.server import Options, Server
from doctest_complete.models.weights import find_weights
from doctest_complete.notebook import terminal
from doctest_complete.values.settings import Settings

LONG_PROMPT = "".join(f"def add_{n}(x):\n    return x + {n}\n\n" for n in range(20))
#: No model ends its turn in the middle of this.
SHORT_PROMPT = "1, 2, 3,"
REPLY_TOKENS = 48


class OwnSettings(Options):
    def arguments(self, uses_gpu: bool) -> list[str]:
        size = ["--parallel", str(self.slots), "--ctx-size", str(self.context), "--kv-unified"]
        return ["--model", self.weights, "--port", "0", *size]


def timings(site: Site, prompt: str, tokens: int) -> dict[str, float]:
    body = {"prompt": prompt, "n_predict": tokens, "temperature": 0, "cache_prompt": False}
    return site.ask("/completion", body)["timings"]


def measure(site: Site) -> tuple[float, float, float]:
    alone = timings(site, LONG_PROMPT, REPLY_TOKENS)
    started = time.monotonic()
    with ThreadPoolExecutor(SAMPLES_AT_ONCE) as pool:
        replies = [
            pool.submit(timings, site, SHORT_PROMPT, REPLY_TOKENS) for _ in range(SAMPLES_AT_ONCE)
        ]
    written = sum(reply.result()["predicted_n"] for reply in replies)
    together = written / (time.monotonic() - started)
    return alone["prompt_per_second"], alone["predicted_per_second"], together


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?", metavar="MODEL")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    settings = Settings.resolve({"model": arguments.model})
    if not native.program(settings.cache_path).is_file():
        sys.exit("Run `doctest-complete model build` first.")
    file = find_weights(settings).fetch(terminal.ProgressLines(sys.stderr))
    built, ours = find_engine(settings), Options(str(file), SLOTS)
    contenders = {
        "Embedded, as installed": (Engine(WHEEL), ours),
        "Embedded, after `model build`": (built, ours),
        "`llama-server`": (built, OwnSettings(str(file), SAMPLES_AT_ONCE)),
    }
    with ExitStack() as stack:
        sites = {}
        for name, (engine, options) in contenders.items():
            server = Server(engine, options)
            stack.callback(server.stop)
            sites[name] = Site(server.url(), options.key)
            timings(sites[name], SHORT_PROMPT, 2)
        runs = [{name: measure(sites[name]) for name in sites} for _ in range(arguments.runs)]

    print(f"| Tokens a second, {file.name} | Prompt | One reply | {SAMPLES_AT_ONCE} at once |")
    print("|---|---|---|---|")
    for name in sites:
        columns = zip(*(run[name] for run in runs), strict=True)
        print(f"| {name} | {' | '.join(f'{statistics.median(each):.1f}' for each in columns)} |")


if __name__ == "__main__":
    main()
