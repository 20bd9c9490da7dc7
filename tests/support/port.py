# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The guest's RDMA ports, as sysfs and the stock tools show them."""

import re
from dataclasses import dataclass
from pathlib import Path

from support.process import DEADLINE, Process, run, wait_until

DEVICES = Path("/sys/class/infiniband")
EXCHANGE_PORT = 18515


@dataclass(frozen=True)
class Port:
    device: str
    number: int = 1

    def __str__(self) -> str:
        """The port as weft's commands name it."""
        return f"{self.device}:{self.number}"

    @property
    def path(self) -> Path:
        return DEVICES / self.device / "ports" / str(self.number)

    def read(self, name: str) -> str:
        return (self.path / name).read_text().strip()

    @property
    def state(self) -> str:
        """DOWN, INIT, ARMED or ACTIVE."""
        return self.read("state").split()[1]

    @property
    def phys_state(self) -> str:
        """Polling, Disabled, LinkUp..."""
        return self.read("phys_state").split()[1]

    @property
    def lid(self) -> int:
        return int(self.read("lid"), 16)

    @property
    def gid(self) -> str:
        return self.read("gids/0")

    @property
    def guid(self) -> int:
        return int(self.gid.replace(":", "")[16:], 16)

    @property
    def diag(self) -> tuple[str, ...]:
        """The options that make one of infiniband-diags use this port."""
        return ("-C", self.device, "-P", str(self.number))

    @property
    def verbs(self) -> tuple[str, ...]:
        """The same for perftest and the ibv_*_pingpong programs."""
        return ("-d", self.device, "-i", str(self.number))

    def run(self, tool: str, *arguments: object) -> str:
        """Runs one of infiniband-diags from this port."""
        return run(tool, *self.diag, *arguments)

    def fields(self, tool: str, *arguments: object) -> dict[str, str]:
        """The same, for a tool that prints lines of "Name:....value"."""
        return dict(re.findall(r"^\s*(\w[^:.\n]*):?\.+(.*)$",
                               self.run(tool, *arguments), re.M))

    def counter(self, name: str) -> int:
        return int(self.read(f"counters/{name}"))

    def counters(self) -> dict[str, int]:
        return {path.name: int(path.read_text())
                for path in (self.path / "counters").iterdir()}

    def wait_state(self, state: str) -> None:
        wait_until(lambda: self.state == state, f"{self} to be {state}")


class Traffic:
    """What a port has sent and received since this object was made."""

    def __init__(self, port: Port):
        self._port = port
        self._start = {name: port.counter(f"port_{name}_data")
                       for name in ("xmit", "rcv")}

    def _bytes(self, name: str) -> int:
        return 4 * (self._port.counter(f"port_{name}_data") -
                    self._start[name])

    @property
    def sent(self) -> int:
        """In bytes, with the headers."""
        return self._bytes("xmit")

    @property
    def received(self) -> int:
        return self._bytes("rcv")


def weft_ports() -> list[Port]:
    """Every port of every card, in order."""
    ports = [Port(path.parts[-3], int(path.name))
             for path in DEVICES.glob("weft_*/ports/*")]
    return sorted(ports, key=lambda p: (len(p.device), p.device, p.number))


def run_pair(server: Port, client: Port, program: object, *arguments: object,
             timeout: float = DEADLINE) -> tuple[str, str]:
    """
    Runs both ends of a program with the options of perftest or of
    ibv_rc_pingpong. Returns the server's output and the client's.
    """
    with Process(program, *server.verbs, *arguments) as listener:
        listener.wait_listening(EXCHANGE_PORT)
        with Process(program, *client.verbs, *arguments,
                     "127.0.0.1") as caller:
            try:
                output = caller.finish(timeout)
            except (AssertionError, TimeoutError) as error:
                raise AssertionError(
                    f"{error}\nThe server said:\n{listener.output}") from None
        return listener.finish(timeout), output
