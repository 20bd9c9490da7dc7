# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
A guest's PCIe slots, and plugging cards into them through QMP.

QEMU aborts if it has to unplug a vfio-user function that has MSI-X. Such a
card is stuck: the guest only forgets it, and its slot is not used again.
Before the slots run out, the cards get MSI.
"""

import json
import socket
from typing import Any

MAX_CARDS = 8
SLOTS = 24
# A vCPU waits so long for a firmware that does not answer. QEMU's 5 s are too
# short for a loaded machine, and at 20 s Linux reports a lock-up.
TIMEOUT_MS = 15000


def address(slot: int) -> str:
    """The root ports are the only bridges, and are numbered in order."""
    return f"0000:{slot + 1:02x}:00.0"


def card(slot: int, path: str) -> dict[str, object]:
    return {"driver": "vfio-user-pci", "id": f"card{slot}",
            "bus": f"slot{slot}", "x-msg-timeout": TIMEOUT_MS,
            "socket": {"type": "unix", "path": path}}


def options(sockets: list[str]) -> list[str]:
    """For QEMU: a slot for each of these cards or, with none, empty slots."""
    ports = [f"pcie-root-port,id=slot{slot},chassis={slot + 1},"
             f"addr={16 + slot // 8:x}.{slot % 8},multifunction=on,"
             "io-reserve=0" for slot in range(len(sockets) or SLOTS)]
    cards = [json.dumps(card(*place)) for place in enumerate(sockets)]
    return [word for device in ports + cards for word in ("-device", device)]


class Refused(Exception):
    """Its text is for the user."""


class Machine:
    def __init__(self, monitor: socket.socket):
        self._file = monitor.makefile("rw")
        self._first_free = 0
        self._removable: set[str] = set()
        self._execute("qmp_capabilities")

    def _receive(self) -> Any:
        line = self._file.readline()
        if not line:
            raise ConnectionResetError("QEMU has ended")
        message = json.loads(line)
        if message.get("event") == "DEVICE_DELETED":
            self._removable.discard(message["data"].get("device"))
        return message

    def _execute(self, command: str, **arguments: object) -> None:
        print(json.dumps({"execute": command, "arguments": arguments}),
              file=self._file, flush=True)
        while "return" not in (message := self._receive()):
            if "error" in message:
                raise Refused(f"QEMU: {message['error']['desc']}")

    @property
    def needs_msi(self) -> bool:
        """Whether more stuck cards could leave no room for a fabric."""
        return self._first_free + 2 * MAX_CARDS > SLOTS

    def free_slots(self, count: int) -> list[int]:
        return list(range(self._first_free, self._first_free + count))

    def plug(self, slot: int, path: str, stuck: bool) -> None:
        self._execute("device_add", **card(slot, path))
        if stuck:
            self._first_free = slot + 1
        else:
            self._removable.add(f"card{slot}")

    def unplug(self) -> None:
        """Returns when the guest has let go of all that are not stuck."""
        for name in list(self._removable):
            self._execute("device_del", id=name)
        while self._removable:
            self._receive()
