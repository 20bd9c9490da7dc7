# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts for an outside program, on Weft or on Soft-RoCE."""

import json
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from support import excuses, rxe
from support.hosted import read_only_but
from support.paths import BUILD
from support.process import Process, run

PATIENCE = 150
WEFT = BUILD / "bin/weft"
CM_LISTENS = "rdma resource show cm_id | grep LISTEN"
PORT = "/sys/class/infiniband/$DEVICE/ports/1"


class Trial(ExitStack):
    """
    Scripts run as root, in a folder that all hosts share, and can write to no
    other of the machine's. SERVER is the address of host 1, and DEVICE and GID
    are what to use.
    """

    def __init__(self, folder: Path, hosts: int, *options: object):
        super().__init__()
        self.folder = folder
        self.hosts = hosts
        self.options = options
        self.env = {"WEFT_SOCKET": str(folder / "socket"),
                    "TMPDIR": "/dev/shm", "SERVER": "10.0.0.2",
                    "DEVICE": "weft_0", "GID": "0"}

    def boot(self) -> None:
        cluster = self.enter_context(Process(
            WEFT, "run", "--root", "--hosts", self.hosts, *self.options, "--",
            "sh", "-c", "echo up: $WEFT_HOSTS; exec sleep 1h", env=self.env,
            cwd=self.folder))

        @self.push
        def explain(failure: object, *_: object) -> None:
            """Only the run itself has the log of a host that has died."""
            if failure:
                with suppress(TimeoutError):
                    cluster.wait(5)
                print(cluster.output)

        self.names = cluster.wait_for("^up: (.*)\n", PATIENCE)[1].split()
        for host in range(self.hosts):
            self.on(host, read_only_but(self.folder) + "; dmesg --clear")

    def weft(self, *arguments: object) -> str:
        return run(WEFT, *arguments, env=self.env)

    def start(self, host: int, script: str) -> Process:
        return self.enter_context(Process(
            WEFT, "on", self.names[host], "bash", "-eo", "pipefail", "-c",
            script, env=self.env, cwd=self.folder))

    def on(self, host: int, script: str) -> str:
        return self.start(host, script).finish(PATIENCE)

    def serve(self, script: str, ready: str = CM_LISTENS) -> Process:
        """Starts it on host 1, and waits there until `ready` succeeds."""
        server = self.start(1, script)
        waiter = self.start(1, f"until {ready}; do sleep 0.1; done")
        server.wait_until(lambda: not waiter.running, ready)
        return server

    def carried(self) -> int:
        """Bytes to and from host 1, less those that went as IP."""
        *words, received, sent = map(int, self.on(1, f"""
            cat {PORT}/counters/port_*_data \\
                /sys/class/net/ib0/statistics/[rt]x_bytes""").split())
        return 4 * sum(words) - received - sent

    def warnings(self, *expected: str) -> list[str]:
        """As for a system test, those of the kernels that nothing excuses."""
        return [line for host in range(self.hosts) for line in self.on(
            host, "dmesg -tl emerg,alert,crit,err,warn;"
            "dmesg -t | sed -n '/card stopped/p'").splitlines()
            if not any(re.fullmatch(pattern, line)
                       for pattern in (*excuses.HARMLESS, *expected))]

    def struck(self) -> int:
        """How many packets were dropped, and how often a link went down."""
        faults = json.loads(self.weft("fault", "list", "--json"))["faults"]
        return (sum(int(fault["strikes"]) for fault in faults) +
                int(self.on(1, f"cat {PORT}/counters/link_downed")))


class RxeTrial(Trial):
    """Hosts have no Ethernet between them, so all ends are in the first."""

    def __init__(self, folder: Path):
        super().__init__(folder, 1, "--no-sm")
        self.env.update(SERVER=rxe.ADDRESS, DEVICE="rxe0",
                        GID=str(rxe.GID_INDEX))

    def boot(self) -> None:
        super().boot()
        self.on(0, f"""
            rmmod ib_weft; modprobe -a dummy rdma_rxe
            ip link add roce mtu 9000 up type dummy
            ip address add $SERVER/24 dev roce
            rdma link add rxe0 type rxe netdev roce
            until grep -q ffff:c000 {PORT}/gids/$GID
            do sleep 0.1; done 2>/dev/null""")

    def start(self, host: int, script: str) -> Process:
        return super().start(0, script)

    def carried(self) -> int:
        """At most: it counts only packets."""
        return 4096 * int(self.on(0, f"""
            cd {PORT}/hw_counters
            echo 0 >lifespan; cat rcvd_pkts"""))
