# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
`weft up` in a guest whose firmware runs on the host. This process stands for
the firmware: it serves the control socket, and each ends when the other does.
"""

import binascii
import fcntl
import itertools
import os
import signal
import socket
import stat
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Callable, NoReturn

from tunnel import PORT_NAME, Message, Port, Session, Stream, background

MODULES = ("ib_weft", "ib_uverbs", "ib_umad", "rdma_ucm")
FUNCTIONS = "/sys/bus/pci/devices"
BIND = "/sys/bus/pci/drivers/ib_weft/bind"
PORTS = "/sys/class/virtio-ports"
SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
PATIENCE = 60


def fail(why: str) -> NoReturn:
    print(f"weft: {why}", file=sys.stderr, flush=True)
    os._exit(1)


def wait_until(condition: Callable[[], bool], otherwise: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            fail(otherwise)
        time.sleep(0.01)


def load_modules() -> None:
    for name in MODULES:
        if (not os.path.exists(f"/sys/module/{name}") and
                os.spawnlp(os.P_WAIT, "modprobe", "modprobe", "-q", name)):
            fail(f"cannot load the module {name} "
                 f"('modprobe {name}' says more)")


def listen(path: str) -> socket.socket:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if os.path.lexists(path):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    os.fchmod(listener.fileno(), 0o600)
    listener.bind(path)
    listener.listen()
    return listener


def open_port() -> int:
    """The mourner of the last session may have it for a moment longer."""
    device, = (name for name in os.listdir(PORTS)
               if os.path.exists(f"{PORTS}/{name}/name") and
               open(f"{PORTS}/{name}/name").read().strip() == PORT_NAME)
    opened: list[int] = []

    def attempt() -> bool:
        with suppress(OSError):
            opened.append(os.open(f"/dev/{device}", os.O_RDWR))
        return bool(opened)

    wait_until(attempt, f"cannot open /dev/{device}")
    return opened[0]


def silence(keep_files: bool) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for fd in range(3):
        if not (keep_files and fd and os.path.isfile(f"/proc/self/fd/{fd}")):
            os.dup2(null, fd)


def forget(addresses: list[str]) -> None:
    """Removes the functions that QEMU cannot take away."""
    for address in addresses:
        with (suppress(FileNotFoundError),
              open(f"{FUNCTIONS}/{address}/remove", "w") as remove):
            remove.write("1")


def leave_a_mourner(session: Session, port: Port) -> None:
    """A child cleans up when this process has ended, even by SIGKILL."""
    watched, _ = os.pipe()
    if os.fork():
        os.close(watched)
        return
    os.setsid()
    silence(keep_files=False)
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd > 2 and fd not in (watched, port.fd):
            os.closerange(fd, fd + 1)
    os.read(watched, 1)
    session.send("dead")
    for message in port:
        if not session.take(message) and message["kind"] == "buried":
            forget(message["dead"])
            break
    os._exit(0)


def fork_until_ready() -> int:
    """The parent exits with 0 once the child writes to what is returned."""
    waiting, ready = os.pipe()
    if child := os.fork():
        os.close(ready)
        os._exit(0 if os.read(waiting, 1) else
                 os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) & 0xff)
    os.close(waiting)
    return ready


def files_among(arguments: list[str]) -> dict[str, str]:
    """The host does not see what the guest has written, such as a topology."""
    return {name: binascii.b2a_base64(open(name, "rb").read()).decode()
            for name in arguments if os.path.isfile(name)}


class StandIn:
    def __init__(self, session: Session, listener: socket.socket, ready: int):
        self._session = session
        self._listener = listener
        self._path = os.path.abspath(listener.getsockname())
        self._ready = ready
        self._stuck: list[str] = []
        self._numbers = itertools.count()

    def _open(self, **fields: object) -> Stream:
        stream = Stream(self._session, next(self._numbers))
        self._session.send("open", stream=stream.number, **fields)
        return stream

    def _relay(self, peer: socket.socket, **fields: object) -> None:
        stream = self._open(**fields)
        background(stream.splice, peer, partial(self._pass_on, stream))

    def _pass_on(self, client: Stream, fd: int) -> None:
        """A capture passes a socket, and a survey a file to fill."""
        if stat.S_ISSOCK(os.fstat(fd).st_mode):
            self._relay(socket.socket(fileno=fd), passed_with=client.number)
        else:
            background(self._open(passed_with=client.number, file=True).save,
                       fd)

    def _plug(self, addresses: list[str]) -> None:
        """One after the other, so that the kernel numbers them in order."""
        for index, address in enumerate(addresses):
            self._session.send("plug", index=index)
            wait_until(
                lambda: os.path.exists(f"{FUNCTIONS}/{address}/infiniband"),
                f"ib_weft did not take the card at {address}; see dmesg")
            # This is refused, but only when the probe under way has ended.
            with suppress(OSError), open(BIND, "w") as bind:
                bind.write(address)

    def _serve(self, addresses: list[str]) -> None:
        self._plug(addresses)
        if self._ready < 0:
            print("The fabric is up, on the host. See it with 'weft status'; "
                  "stop it with Ctrl-C or 'weft down'.", flush=True)
        else:
            os.setsid()
            os.chdir("/")
            silence(keep_files=True)
            os.write(self._ready, b"\0")
        while True:
            self._relay(self._listener.accept()[0])

    def _stop(self) -> None:
        forget(self._stuck)
        self._session.send("stop")

    def follow_signals(self) -> None:
        signal.sigwait(SIGNALS)
        background(self._stop)
        signal.sigwait(SIGNALS)
        os._exit(1)

    def obey(self, message: Message) -> None:
        print(message.get("log", ""), end="", file=sys.stderr, flush=True)
        if message["kind"] == "down":
            background(self._stop)
        elif message["kind"] == "started":
            self._stuck = message["addresses"] if message["stuck"] else []
            background(self._serve, message["addresses"])
        else:
            os.unlink(self._path)
            os._exit(message["status"])


def main(arguments: list[str]) -> None:
    if os.geteuid():
        fail("plugging cards needs root")
    ready = fork_until_ready() if "--detach" in arguments else -1
    try:
        fcntl.flock(os.open("/run/lock/weft-tunnel", os.O_CREAT, 0o600),
                    fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        fail("a fabric is running already; stop it with 'weft down'")
    load_modules()

    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    port = Port(open_port())
    session = Session(port, os.urandom(8).hex())
    leave_a_mourner(session, port)
    listener = listen(os.environ.get("WEFT_SOCKET") or "/run/weft/control")
    stand_in = StandIn(session, listener, ready)
    session.send("up", arguments=arguments, files=files_among(arguments),
                 directory=os.getcwd(), pid=os.getpid())
    background(stand_in.follow_signals)
    for message in port:
        if not session.take(message):
            stand_in.obey(message)
    fail("the host has hung up")


if __name__ == "__main__":
    main(sys.argv[1:])
