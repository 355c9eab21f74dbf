"""A script that ends the model's server when its owner has ended, however that came about."""

import sys
import time
from contextlib import suppress

import psutil


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main(owner_id: int, server_id: int) -> None:
    server = psutil.Process(server_id)
    with suppress(psutil.NoSuchProcess):
        owner = psutil.Process(owner_id)
        while _lives(owner) and _lives(server):
            time.sleep(0.5)
    server.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
