# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Usage: host_end.py FOLDER CONTROL CARDS QEMU ARGUMENT...

Becomes QEMU, and leaves a child that serves the guest's `weft up` until QEMU
ends. If CONTROL is empty, each `weft up` starts a fabric, with its sockets in
FOLDER. If not, the guest has the CARDS of the fabric that runs there.
"""

import json
import os
import signal
import socket
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Callable, ContextManager, Iterator, Optional

import firmware
import machine
from firmware import Control, Firmware
from machine import Machine, Refused
from tunnel import PORT_NAME, Message, Port, Session, Stream, background


@contextmanager
def as_socket(stream: Stream) -> Iterator[int]:
    ours, theirs = socket.socketpair()
    background(stream.splice, ours)
    with theirs:
        yield theirs.fileno()


@contextmanager
def as_file(stream: Stream) -> Iterator[int]:
    """What was written to it is in the guest's file by the end."""
    with open(os.memfd_create("passed"), "rb") as file:
        try:
            yield file.fileno()
            file.seek(0)
            stream.write(file.read())
        finally:
            stream.end()
            stream.close()


class Host:
    """What changes the machine or the fabric is a job, and jobs take turns."""

    def __init__(self, port: Port, guest: Machine, folder: Path,
                 joined: Optional[Firmware], sockets: list[str]):
        self._port = port
        self._guest = guest
        self._folder = folder
        self._joined = joined
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._log = folder / "firmware.log"
        # By client: what stands for the descriptor of its next request
        self._passed: dict[Stream, ContextManager[int]] = {}
        # These are of the guest's latest `weft up`.
        self._session: Optional[Session] = None
        self._firmware = joined
        self._slots = dict(zip(sockets, guest.free_slots(len(sockets))))
        self._pid = 0

    def _tell(self, session: Session, kind: str, **fields: object) -> None:
        with open(self._log, "a+", errors="replace") as log:
            log.seek(0)
            session.send(kind, log=log.read(), **fields)
            log.truncate(0)

    def _addresses(self) -> list[str]:
        return [machine.address(slot) for slot in self._slots.values()]

    def _finish(self, session: Optional[Session], status: int,
                surprise: bool = False) -> None:
        if not session or session is not self._session:
            return
        self._session = None
        if self._firmware and not self._joined:
            if surprise:
                self._firmware.end(signal.SIGKILL)
            self._guest.unplug()
            self._firmware.end()
        self._tell(session, "ended", status=status)

    def _bury(self, session: Session) -> None:
        self._finish(session, 1, surprise=True)
        alive = self._firmware and self._firmware.running
        session.send("buried", dead=[] if alive else self._addresses())

    def _watch(self, session: Session, running: Firmware) -> None:
        running.wait()
        self._jobs.put(partial(self._finish, session, 1))

    def _up(self, session: Session, request: Message) -> None:
        self._finish(self._session, 1, surprise=True)
        self._session = session
        self._pid = request["pid"]
        running = self._joined
        if not running:
            status, running = firmware.start(
                ["--msi"] * self._guest.needs_msi + request["arguments"],
                request["files"], request["directory"], self._folder,
                self._log)
            self._firmware = running
            if not running:
                return self._finish(session, status)
            sockets = running.choose(str(len(running.cards)))
            self._slots = dict(zip(sockets,
                                   self._guest.free_slots(len(sockets))))
        background(self._watch, session, running)
        self._tell(session, "started", addresses=self._addresses(),
                   stuck=running.msix and not self._joined)

    def _plug(self, session: Session, index: int) -> None:
        if session is self._session and self._firmware and not self._joined:
            path, slot = list(self._slots.items())[index]
            self._guest.plug(slot, path, stuck=self._firmware.msix)

    def _as_in_the_guest(self, status: Any) -> None:
        status["pid"] = self._pid
        for card in status["cards"]:
            if card["socket"] in self._slots:
                card["pci_address"] = machine.address(
                    self._slots[card["socket"]])

    def _answer(self, session: Session, stream: Stream, control: Control,
                line: bytes) -> None:
        request = None
        with suppress(ValueError, TypeError, KeyError):
            request = json.loads(line)["request"]
        if request == "down" and not self._joined:
            stream.write(b'{"result": {}}\n')
            session.send("down")
            return
        with ExitStack() as stack:
            passed = self._passed.pop(stream, None)
            answer = control.call(
                line, [stack.enter_context(passed)] if passed else [])
        if request == "status" and "result" in answer:
            self._as_in_the_guest(answer["result"])
        stream.write(json.dumps(answer).encode() + b"\n")

    def _serve_client(self, session: Session, stream: Stream,
                      path: str) -> None:
        rest = b""
        with suppress(OSError), closing(Control(path)) as control:
            for chunk in stream:
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    self._answer(session, stream, control, line + b"\n")
        with suppress(OSError):
            stream.end()
        stream.close()

    def _open(self, session: Session, message: Message) -> None:
        stream = Stream(session, message["stream"])
        if "passed_with" not in message:
            running = self._firmware
            background(self._serve_client, session, stream,
                       running.control if running else "")
        elif client := session.streams.get(message["passed_with"]):
            kind = as_file if message.get("file") else as_socket
            self._passed[client] = kind(stream)

    def _listen(self) -> None:
        session = Session(self._port, "")
        try:
            for message in self._port:
                if message.get("kind") == "up":
                    session = Session(self._port, message["session"])
                    self._jobs.put(partial(self._up, session, message))
                elif session.take(message):
                    pass
                elif message["kind"] == "open":
                    self._open(session, message)
                elif message["kind"] == "plug":
                    self._jobs.put(partial(self._plug, session,
                                           message["index"]))
                elif message["kind"] == "stop":
                    self._jobs.put(partial(self._finish, session, 0))
                elif message["kind"] == "dead":
                    self._jobs.put(partial(self._bury, session))
        except ConnectionError:
            pass
        finally:
            self._jobs.put(sys.exit)

    def run(self) -> None:
        background(self._listen)
        try:
            while True:
                try:
                    self._jobs.get()()
                except Refused as error:
                    with open(self._log, "a") as log:
                        print(f"weft: {error}", file=log)
                    self._finish(self._session, 1)
        finally:
            if self._firmware and not self._joined:
                self._firmware.end()


def main(folder: str, control: str, cards: str, *qemu: str) -> None:
    joined = Firmware(control) if control else None
    sockets = joined.choose(cards) if joined else []
    tunnel, qemus_tunnel = socket.socketpair()
    monitor, qemus_monitor = socket.socketpair()

    if os.fork():
        qemus_tunnel.set_inheritable(True)
        qemus_monitor.set_inheritable(True)
        os.execvp(qemu[0], [
            *qemu, *machine.options(sockets),
            "-chardev", f"socket,id=tunnel,fd={qemus_tunnel.fileno()}",
            "-device", f"virtserialport,chardev=tunnel,name={PORT_NAME}",
            "-chardev", f"socket,id=slots,fd={qemus_monitor.fileno()}",
            "-qmp", "chardev:slots"])

    # QEMU's end is the sign to clean up, whatever signal has caused it.
    os.setsid()
    qemus_tunnel.close()
    qemus_monitor.close()
    with suppress(ConnectionError):
        Host(Port(tunnel.fileno()), Machine(monitor), Path(folder), joined,
             sockets).run()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Refused as refusal:
        sys.exit(f"guest: {refusal}")
