# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Fabrics under perftest, IPoIB and a mounted SRP disk, for tests that take their
cards away. All is kept small, so that the debug kernel starts one in seconds.
"""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Iterator

from support import ipoib, kernel, storage
from support.fabric import Fabric, Plan
from support.port import EXCHANGE_PORT
from support.process import Process, run, wait_until

_SRP = Path("/sys/module/ib_srp/parameters")
_PERFTEST = ("ib_write_bw", "-F", "-t", 2, "-s", 16384, "--run_infinitely",
             "-D", 1000)


class Bench(storage.Setup):
    """What stays from one fabric to the next. The firmware must see folder."""

    def __init__(self, folder: Path, seed: int):
        super().__init__()
        self.image = folder / "disk"
        self.mount_point = self.folder(Path("/run/loaded-disk"))
        self.target = ""
        self.random = random.Random(seed)
        run("mke2fs", "-q", "-b", 1024, self.image, 512)
        self._empty_disk = self.image.read_bytes()

        self.callback(kernel.load_modules)
        storage.load_srp(self)
        (_SRP / "reconnect_delay").write_text("1")
        self.enter_context(ipoib.namespaces())
        self.enter_context(ipoib.loaded("send_queue_size=16",
                                        "recv_queue_size=16"))
        # Or each program would load all of rdma-core's providers.
        self.mount("-t", "tmpfs", "none", "/etc/libibverbs.d")
        self.enter_context(kernel.setting("/sys/kernel/rcu_expedited", 1))

    @contextmanager
    def load(self) -> Iterator["Load"]:
        """A new fabric and a new disk, with all their users on the move."""
        self.image.write_bytes(self._empty_disk)
        # At 0 the disk fails with its card; else ib_srp tries to reconnect.
        (_SRP / "fast_io_fail_tmo").write_text(self.random.choice("0005"))
        plan = Plan(storage.HOSTS_AND_DISK.format(self.image), "a,b",
                    sm=False, config="single_thread TRUE")
        with closing(Fabric(plan)) as fabric, ExitStack() as stack:
            yield Load(self, fabric, stack)


class Load:
    """The client's card has the disk, and each kind of traffic."""

    def __init__(self, bench: Bench, fabric: Fabric, stack: ExitStack):
        self.fabric = fabric
        self._bench, self._stack = bench, stack
        self.server, self.client = bench.random.sample(fabric.hosts, 2)

        with ThreadPoolExecutor(1) as beside:
            ip = beside.submit(self._configure_ip)
            fabric.manage()
            disk = beside.submit(self._mount_disk)
            self._start_verbs()
            self._replies = ip.result()
            disk.result()
        self._writer = self._spawn("checked_disk", bench.mount_point / "file",
                                   128)
        self._spawn("busybox", "ping", "-q", "-i", 0.05, "-s", 3000,
                    ipoib.ADDRESSES[1])
        self.wait_for_progress()

    def _spawn(self, *command: object) -> Process:
        return self._stack.enter_context(Process(*command))

    def _configure_ip(self) -> Path:
        near, far = ipoib.interface(self.server), ipoib.interface(self.client)
        ipoib.ip(f"link set {far} netns {ipoib.NAMESPACES[1]} up",
                 f"address add {ipoib.ADDRESSES[0]}/24 dev {near}",
                 f"link set {near} up")
        ipoib.ip(f"address add {ipoib.ADDRESSES[1]}/24 dev {far}",
                 namespace=ipoib.NAMESPACES[1])
        return Path("/sys/class/net", near, "statistics/rx_packets")

    def _mount_disk(self) -> None:
        bench = self._bench
        bench.target = bench.target or storage.find_srp_target(self.client)
        disk = storage.add_srp_target(self.client,
                                      bench.target + storage.SHORT_SRP_QUEUES)
        run("busybox", "mount", "-t", "ext2", "-o", "noatime",
            storage.ready(disk), bench.mount_point)
        self._stack.callback(run, "busybox", "umount", bench.mount_point)

    def _start_verbs(self) -> None:
        (self.server.path / "hw_counters/lifespan").write_text("0")
        listener = self._spawn(*_PERFTEST, *self.server.verbs)
        self._survivor = self._spawn("survivor", "-s", "outlive_the_card",
                                     self.server.device, self.client.device)
        listener.wait_listening(EXCHANGE_PORT)
        self._perftest = self._spawn(*_PERFTEST, *self.client.verbs,
                                     "127.0.0.1")
        self._survivor.wait_for("busy")
        self._perftest.wait_until(self._writes, "its writes")
        # It spins, and would leave the rest of the guest one CPU.
        os.sched_setscheduler(self._perftest.pid, os.SCHED_IDLE,
                              os.sched_param(0))

    def _writes(self) -> int:
        return int(self.server.read("hw_counters/rx_write_requests"))

    def _progress(self) -> tuple[int, ...]:
        for program in self._writer, self._perftest, self._survivor:
            assert program.running, program.output
        return (len(self._writer.output), self._writes(),
                int(self._replies.read_text()))

    def wait_for_progress(self) -> None:
        before = self._progress()
        wait_until(lambda: all(map(int.__gt__, self._progress(), before)),
                   "the disk, perftest and ping to move")

    def signal(self, number: signal.Signals) -> None:
        os.kill(self.fabric.pid, number)

    def wait_for_verbs(self) -> None:
        """They must get the fatal event, and their requests flushed."""
        self._survivor.finish()
        assert self._perftest.wait() != 0
        assert "Completion with error" in self._perftest.output

    def wait_for_the_users(self) -> None:
        """The disk must fail too, and never have brought wrong data."""
        self.wait_for_verbs()
        assert self._writer.wait() == 1, self._writer.output
