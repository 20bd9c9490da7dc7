# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A `weft up --vfio-user` on the host, and the guest's calls to it."""

import binascii
import json
import os
import select
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Optional

from machine import MAX_CARDS, Refused

WEFT = Path(__file__).resolve().parents[4] / "build/bin/weft"


class Control:
    """A connection to a control socket."""

    def __init__(self, path: str):
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(path)
        except OSError:
            self._socket.close()
            raise
        self._answers = self._socket.makefile("rb")

    def call(self, line: bytes, fds: list[int]) -> Any:
        sent = socket.send_fds(self._socket, [line], fds)
        if line[sent:]:
            self._socket.sendall(line[sent:])
        answer = self._answers.readline()
        if not answer.endswith(b"\n"):
            raise ConnectionResetError("the fabric has hung up")
        return json.loads(answer)

    def close(self) -> None:
        self._answers.close()
        self._socket.close()


class Firmware:
    """One that is running."""

    def __init__(self, control: str):
        self.control = control
        try:
            connection = Control(control)
            status = connection.call(
                b'{"version": 1, "request": "status"}\n', [])["result"]
            connection.close()
        except OSError as error:
            raise Refused(f"no fabric answers at {control}: {error}")
        self.cards = [card for card in status["cards"] if "socket" in card]
        self.msix = any(card["interrupts"] == "MSI-X" for card in self.cards)
        self._pidfd = os.pidfd_open(status["pid"])

    def __del__(self) -> None:
        with suppress(AttributeError):
            os.close(self._pidfd)

    def choose(self, wanted: str) -> list[str]:
        """The sockets of so many free cards, or of those with these names."""
        free = [card for card in self.cards if not card["connected"]]
        if wanted.isdecimal():
            chosen = free[:int(wanted)]
            count = int(wanted)
        else:
            chosen = [card for name in wanted.split(",") for card in free
                      if name in (card["name"], card["description"])]
            count = len(wanted.split(","))
        if len(chosen) != count:
            names = ", ".join(card["name"] for card in free) or "none"
            raise Refused(f"cannot attach {wanted}; the cards that the fabric "
                          f"offers and no guest has are: {names}")
        if count > MAX_CARDS:
            raise Refused(f"this guest takes {MAX_CARDS} cards, "
                          f"not {count}")
        return [card["socket"] for card in chosen]

    @property
    def running(self) -> bool:
        return not select.select([self._pidfd], [], [], 0)[0]

    def wait(self) -> None:
        select.select([self._pidfd], [], [])

    def end(self, number: int = signal.SIGTERM) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._pidfd, number)
        self.wait()


def host_path(name: str, content: bytes, directory: str, folder: Path) -> str:
    """A file of the guest's as the host can read it: itself, or a copy."""
    with suppress(OSError):
        if Path(directory, name).read_bytes() == content:
            return name
    copy = folder / "files" / Path(name).name
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(content)
    return str(copy)


def start(arguments: list[str], files: dict[str, str], directory: str,
          folder: Path, log: Path) -> tuple[int, Optional[Firmware]]:
    """Runs `weft up` as the guest has asked. Returns its exit status too."""
    paths = {name: host_path(name, binascii.a2b_base64(text), directory,
                             folder) for name, text in files.items()}
    control = str(folder / "control")
    with open(log, "ab") as output:
        status = subprocess.call(
            [str(WEFT), "up", "--detach", "--vfio-user", str(folder / "cards"),
             *(paths.get(word, word) for word in arguments)],
            cwd=directory if os.path.isdir(directory) else folder,
            env={**os.environ, "WEFT_SOCKET": control},
            stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    running = not status and os.path.exists(control)
    return status, Firmware(control) if running else None
