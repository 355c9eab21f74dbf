"""Peak memory of a kernel, its worker and the embedded model, during real completions.

python -m benchmarks.memory [FLAGS OF %%complete]

Fetch the model first with ``doctest-complete model pull``, or its conversion is measured too.
"""

from __future__ import annotations

import shlex
import sys
import tempfile
import threading
from contextlib import suppress

import psutil

from doctest_complete.cli.bench.report import table
from doctest_complete.values.settings import Settings
from tests.cli.bench.workload import PLAIN, WITH_EXAMPLE
from tests.kernel import Kernel


class Peak:
    """Samples a process and its descendants while the block runs.

    RSS counts a shared page once for each process. PSS, which only Linux has, counts it once.
    """

    def __init__(self, pid: int, interval: float = 0.1) -> None:
        self.rss = self.pss = 0
        self._root, self._interval = psutil.Process(pid), interval
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Peak:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()
        self._sample()

    def _watch(self) -> None:
        while not self._done.wait(self._interval):
            self._sample()

    def _sample(self) -> None:
        usages = []
        for process in (self._root, *self._root.children(recursive=True)):
            with suppress(psutil.Error):
                usages.append(process.memory_full_info())
        self.rss = max(self.rss, sum(usage.rss for usage in usages))
        self.pss = max(self.pss, sum(getattr(usage, "pss", 0) for usage in usages))


def main() -> None:
    weights = {"DOCTEST_COMPLETE_CACHE_DIR": str(Settings.resolve().cache_path)}
    rows = []
    with tempfile.TemporaryDirectory() as folder, Kernel(folder, weights) as kernel:
        kernel.run("%load_ext doctest_complete")
        for name, prompt in {"a user's example": WITH_EXAMPLE, "no example": PLAIN}.items():
            with Peak(kernel.pid) as peak:
                run = kernel.run(f"%%complete --fresh --out r {shlex.join(sys.argv[1:])}\n{prompt}")
            if not run.ok:
                sys.exit(run.error)
            rows.append(
                {
                    "Prompt": name,
                    "Model": kernel.value("r.model"),
                    "Samples": str(kernel.value("sum(request.samples for request in r.requests)")),
                    "Peak RSS, MB": f"{peak.rss / 1e6:.0f}",
                    "Peak PSS, MB": f"{peak.pss / 1e6:.0f}" if peak.pss else "",
                }
            )
    print(table(rows))


if __name__ == "__main__":
    main()
