"""A script that ends the model's server when its owner has ended, however that came about.

Where the server ends first, its owner ends this script.
"""

import sys
import time
from contextlib import suppress

import psutil


def main(owner_id: int, server_id: int) -> None:
    server = psutil.Process(server_id)
    with suppress(psutil.Error):
        owner = psutil.Process(owner_id)
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    server.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
