# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What sites need to meet: TCP ports, a key, and a network of their own."""

import secrets
import socket
from contextlib import ExitStack
from pathlib import Path

from support.process import Process, run


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                 .getsockname()[1] for _ in range(count)]
    return ports


def make_key(path: Path) -> Path:
    path.touch(0o600)
    path.write_text(secrets.token_hex(32) + "\n")
    return path


class Lan(ExitStack):
    """
    Network namespaces on one bridge, with no way out. Host N has the address
    10.9.0.(N + 1). A user namespace makes root unnecessary.
    """

    def __init__(self, hosts: int):
        super().__init__()
        try:
            self._hub = self._hold("unshare", "-rn")
            self._ip(self._hub, "link add bridge0 up type bridge")
            self._hosts = [self._add_host(index) for index in range(hosts)]
        except BaseException:
            self.close()
            raise

    def _hold(self, *command: object) -> int:
        holder = Process(*command, "sh", "-c", "echo ready; exec sleep inf")
        self.enter_context(holder).wait_for("ready")
        return holder.pid

    @staticmethod
    def _enter(pid: int) -> list[object]:
        return ["nsenter", "--preserve-credentials", "-U", "-n", "-t", pid]

    def _ip(self, pid: int, *lines: str) -> None:
        run(*self._enter(pid), "ip", "-batch", "-", input="\n".join(lines))

    def _add_host(self, index: int) -> int:
        pid = self._hold(*self._enter(self._hub), "unshare", "-n")
        self._ip(self._hub,
                 f"link add to{index} type veth peer name eth0 netns {pid}",
                 f"link set to{index} master bridge0 up")
        self._ip(pid, f"address add {self.address(index)}/24 dev eth0",
                 "link set eth0 up", "link set lo up")
        return pid

    @staticmethod
    def address(index: int) -> str:
        return f"10.9.0.{index + 1}"

    def on(self, index: int) -> list[object]:
        """The words that run a command on a host."""
        return self._enter(self._hosts[index])

    def set_cut_off(self, index: int, cut: bool) -> None:
        """A host that is cut off sees nothing but silence."""
        self._ip(self._hub, f"link set to{index} " +
                 ("nomaster" if cut else "master bridge0"))
