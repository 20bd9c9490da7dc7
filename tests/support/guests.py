# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Guests that share a fabric on this machine, driven from outside."""

import errno
import fcntl
import json
import mmap
import os
import socket
import struct
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from support.paths import TOP
from support.process import Process

LIFETIME = 240
PATIENCE = 150

# Runs each script that appears in its folder, from every boot on.
_AGENT = """
    cd "$WEFT_OUT"
    exec 5<> <(:)
    while :; do
        until [ -e script ]; do read -rt 0.1 -u 5; done
        mv script running
        bash -e running >output 2>&1
        echo $? >ended && mv ended status
    done
"""


@contextmanager
def one_turn() -> Iterator[None]:
    """Waits as scripts/guest does, but once for all the guests of a test."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    queue = cache / "weft/one-guest"
    if not queue.exists():
        yield
        return
    with open(queue) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield


class Guest(Process):
    def __init__(self, control: Path, card: str, folder: Path, *options: str):
        self._folder = folder
        self._monitor = control.with_name(f"{card}.qmp")
        folder.mkdir()
        super().__init__(
            TOP / "scripts/guest", "--no-build", "--join", control, "--attach",
            card, "--cpus", 1, "--memory", "1G", "--timeout", LIFETIME,
            "--out", folder, "--monitor", self._monitor, *options, "--",
            "bash", "-c", _AGENT, env={"WEFT_TURN": "taken"})

    def start(self, script: str) -> None:
        (self._folder / "status").unlink(missing_ok=True)
        (self._folder / "new").write_text(script)
        (self._folder / "new").rename(self._folder / "script")

    def result(self) -> str:
        """The output of the script that was started, which must succeed."""
        status = self._folder / "status"
        self.wait_until(status.exists, "the script's end", PATIENCE)
        output = (self._folder / "output").read_text()
        assert status.read_text() == "0\n", output
        return output

    def run(self, script: str) -> str:
        self.start(script)
        return self.result()

    def qmp(self, command: str, event: str = "", **arguments: object) -> int:
        """Waits for the answer and the event. Returns QEMU's process ID."""
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.settimeout(PATIENCE)
            monitor.connect(str(self._monitor))
            for request in ({"execute": "qmp_capabilities"},
                            {"execute": command, "arguments": arguments}):
                monitor.sendall(json.dumps(request).encode())
            answers = 0
            with monitor.makefile() as lines:
                while answers < 2 or event:
                    message = json.loads(lines.readline())
                    assert "error" not in message, message
                    answers += "return" in message
                    event = "" if message.get("event") == event else event
            return int(struct.unpack("3i", monitor.getsockopt(
                socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


class Memory:
    """A guest's RAM. Wiped, it has no page until something touches one."""

    # A reset runs the copy of the BIOS that lies below.
    START = 2 << 20

    def __init__(self, qemu: int):
        self._file = open(next(
            link for link in Path(f"/proc/{qemu}/fd").iterdir()
            if "memory-backend-memfd" in os.readlink(link)), "r+b")

    def close(self) -> None:
        self._file.close()

    def wipe(self) -> None:
        with mmap.mmap(self._file.fileno(), 0) as pages:
            pages.madvise(mmap.MADV_REMOVE, self.START)

    @property
    def touched(self) -> int:
        """In bytes."""
        total, end = 0, self.START
        try:
            while True:
                start = os.lseek(self._file.fileno(), end, os.SEEK_DATA)
                end = os.lseek(self._file.fileno(), start, os.SEEK_HOLE)
                total += end - start
        except OSError as error:
            assert error.errno == errno.ENXIO
        return total
