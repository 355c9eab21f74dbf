"""Pickled messages between two processes, with large buffers sent as they are."""

from __future__ import annotations

import pickle
import sys
from typing import Any

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

Channel = Connection


def send(channel: Channel, message: object) -> None:
    """Raises EOFError once the other end has gone, as `receive` does."""
    buffers: list[pickle.PickleBuffer] = []
    body = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
    try:
        channel.send((body, len(buffers)))
        for buffer in buffers:
            channel.send_bytes(buffer.raw())
    except OSError as error:
        raise EOFError from error


def receive(channel: Channel) -> Any:
    try:
        body, count = channel.recv()
        # An array on bytes would be read-only.
        buffers = [bytearray(channel.recv_bytes()) for _ in range(count)]
    except OSError as error:
        raise EOFError from error
    return pickle.loads(body, buffers=buffers)
