# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Messages and byte streams between a guest and its host, on one serial port.

Each message is a line of JSON that names its session, which is one `weft up`.
So what a killed process has left in the port misleads nobody.
"""

import binascii
import json
import os
import socket
import threading
from queue import SimpleQueue
from typing import Any, Callable, Iterator, Optional

Message = dict[str, Any]
PORT_NAME = "weft.tunnel"
CHUNK = 32768


def background(function: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Port:
    def __init__(self, fd: int):
        self.fd = fd
        self._lock = threading.Lock()

    def send(self, message: Message) -> None:
        # The first newline ends a line that was cut short.
        data = f"\n{json.dumps(message)}\n".encode()
        with self._lock:
            while data:
                data = data[os.write(self.fd, data):]

    def __iter__(self) -> Iterator[Message]:
        for line in open(self.fd, "rb", buffering=CHUNK, closefd=False):
            try:
                if line.startswith(b"{"):
                    yield json.loads(line)
            except ValueError:
                pass


class Session:
    def __init__(self, port: Port, name: str):
        self._port = port
        self.name = name
        self.streams: dict[int, Stream] = {}

    def send(self, kind: str, **fields: object) -> None:
        self._port.send({"session": self.name, "kind": kind, **fields})

    def take(self, message: Message) -> bool:
        """Deals with what is another session's, or a stream's."""
        if message.get("session") != self.name:
            return True
        if message["kind"] not in ("data", "more"):
            return False
        if stream := self.streams.get(message["stream"]):
            stream.deliver(message)
        return True


class Stream:
    """
    One chunk is under way in each direction, so that a reader which stops
    holds up its own writer and no other. An empty chunk is the end.
    """

    def __init__(self, session: Session, number: int):
        self._session = session
        self.number = number
        self._chunks: SimpleQueue[bytes] = SimpleQueue()
        self._taken = threading.Semaphore(0)
        session.streams[number] = self

    def deliver(self, message: Message) -> None:
        if message["kind"] == "more":
            self._taken.release()
        else:
            self._chunks.put(binascii.a2b_base64(message["data"]))

    def __iter__(self) -> Iterator[bytes]:
        while chunk := self._chunks.get():
            yield chunk
            self._session.send("more", stream=self.number)

    def _send(self, chunk: bytes) -> None:
        self._session.send("data", stream=self.number,
                           data=binascii.b2a_base64(chunk).decode())

    def write(self, data: bytes) -> None:
        """Returns when the other end has dealt with it."""
        for start in range(0, len(data), CHUNK):
            self._send(data[start:start + CHUNK])
            self._taken.acquire()

    def end(self) -> None:
        self._send(b"")

    def close(self) -> None:
        del self._session.streams[self.number]

    def save(self, fd: int) -> None:
        """Writes all that comes into a file, and closes both."""
        with open(fd, "wb") as file:
            for chunk in self:
                file.write(chunk)
                file.flush()
        self.close()

    def _drain(self, peer: socket.socket) -> None:
        for chunk in self:
            try:
                peer.sendall(chunk)
            except OSError:
                pass
        try:
            peer.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    def splice(self, peer: socket.socket,
               on_fd: Optional[Callable[[int], None]] = None) -> None:
        """Joins the stream to a socket, until both have ended."""
        drain = threading.Thread(target=self._drain, args=(peer,), daemon=True)
        drain.start()
        while True:
            try:
                data, fds, _, _ = socket.recv_fds(peer, CHUNK, bool(on_fd))
            except OSError:
                break
            if not data:
                break
            if fds and on_fd:
                on_fd(fds[0])
            self.write(data)
        self.end()
        drain.join()
        peer.close()
        self.close()
