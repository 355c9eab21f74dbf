"""Pickled messages over a pair of pipes, with large buffers sent as they are."""

from __future__ import annotations

import io
import os
import pickle
import select
import struct
import sys
import time
from collections.abc import Sequence
from typing import Any

_SIZE = struct.Struct("!Q")


class Channel:
    """Both methods raise EOFError once the other end has gone."""

    def __init__(self, incoming: io.RawIOBase, outgoing: io.RawIOBase) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    @classmethod
    def over(cls, incoming: int, outgoing: int) -> Channel:
        return cls(io.FileIO(incoming, "r"), io.FileIO(outgoing, "w"))

    @classmethod
    def take_standard_streams(cls) -> Channel:
        """Talk to the parent over stdin and stdout, and keep all other code away from them."""
        channel = cls.over(os.dup(0), os.dup(1))
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        os.close(nowhere)
        return channel

    def send(self, message: object) -> None:
        buffers: list[pickle.PickleBuffer] = []
        body = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
        self._write(_SIZE.pack(len(buffers)) + _SIZE.pack(len(body)) + body)
        for buffer in buffers:
            self._write(_SIZE.pack(buffer.raw().nbytes))
            self._write(buffer.raw())

    def receive(self) -> Any:
        count = self._read_size()
        body, *buffers = (self._read(self._read_size()) for _ in range(count + 1))
        return pickle.loads(body, buffers=buffers)

    def close(self) -> None:
        self.incoming.close()
        self.outgoing.close()

    def _write(self, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self.outgoing.write(rest) :]
            except OSError as error:
                raise EOFError from error

    def _read_size(self) -> int:
        return int(_SIZE.unpack(self._read(_SIZE.size))[0])

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            count = self.incoming.readinto(rest)
            if not count:
                raise EOFError
            rest = rest[count:]
        return data


def ready(channels: Sequence[Channel], seconds: float) -> list[Channel]:
    """Those that have a message or have closed, waiting up to `seconds` for the first."""
    if sys.platform == "win32":
        deadline = time.monotonic() + seconds
        while not (found := list(filter(_peek, channels))) and time.monotonic() < deadline:
            time.sleep(0.005)
        return found
    poll = select.poll()
    for channel in channels:
        poll.register(channel.incoming, select.POLLIN)
    descriptors = dict(poll.poll(1000 * seconds))
    return [channel for channel in channels if channel.incoming.fileno() in descriptors]


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _peek(channel: Channel) -> bool:
        """Windows cannot wait on a pipe, only look into it."""
        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(channel.incoming.fileno()))[0])
        except OSError:
            return True
