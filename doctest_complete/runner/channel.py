"""Pickled messages between two processes, with large buffers sent as they are."""

from __future__ import annotations

import multiprocessing
import pickle
import sys
from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import Any

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection


class Channel:
    """Both methods raise EOFError once the other end has gone."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.fileno, self.close = connection.fileno, connection.close

    @classmethod
    def pair(cls) -> tuple[Channel, Channel]:
        near, far = multiprocessing.Pipe()
        return cls(near), cls(far)

    @classmethod
    def inherited(cls, handle: int) -> Channel:
        return cls(Connection(handle))

    def send(self, message: object) -> None:
        buffers: list[pickle.PickleBuffer] = []
        body = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
        try:
            self._connection.send((body, len(buffers)))
            for buffer in buffers:
                self._connection.send_bytes(buffer.raw())
        except OSError as error:
            raise EOFError from error

    def receive(self) -> Any:
        try:
            body, count = self._connection.recv()
            # An array on bytes would be read-only.
            buffers = [bytearray(self._connection.recv_bytes()) for _ in range(count)]
        except OSError as error:
            raise EOFError from error
        return pickle.loads(body, buffers=buffers)


def ready(channels: Sequence[Channel], seconds: float) -> list[Channel]:
    """Those that have a message or have closed, waiting up to `seconds` for the first."""
    found = wait([channel._connection for channel in channels], seconds)
    return [channel for channel in channels if channel._connection in found]
