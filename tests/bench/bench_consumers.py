# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IPoIB beside TCP on veth, and NVMe over RDMA beside rxe."""

import json
from functools import partial
from pathlib import Path
from typing import Iterator

from bench import Peer, Work
from bench.versus_rxe import contenders
from support import ipoib, rxe
from support.fabric import Fabric
from support.process import Process, run
from support.storage import Setup, connect_nvme

IN_GUEST = True
MIB = 1 << 20
SECONDS = 2
IPERF_PORT = 5201
DISK = Path("/run/bench-disk")


def iperf() -> float:
    with Process(*ipoib.on(0, "iperf3", "-s1", "-p", IPERF_PORT)) as server:
        server.wait_listening(IPERF_PORT)
        report = run(*ipoib.on(1, "iperf3", "-Jc", ipoib.ADDRESSES[0],
                               "-p", IPERF_PORT, "-t", SECONDS))
    bits: float = json.loads(report)["end"]["sum_received"]["bits_per_second"]
    return bits / 8 / MIB


def tcp_on_ipoib(fabric: Fabric) -> float:
    with ipoib.apart(fabric.hosts, "connected"):
        return iperf()


def tcp_on_veth() -> float:
    with ipoib.namespaces():
        ipoib.ip("link add veth0 type veth peer name veth1")
        for host in 0, 1:
            ipoib.hand_over(f"veth{host}", host, ipoib.MTU["connected"])
        return iperf()


def nvme_reads(address: str) -> float:
    with Setup() as setup:
        report = run("fio", "--name=bench", "--rw=randread", "--bs=64k",
                     "--direct=1", "--ioengine=libaio", "--iodepth=16",
                     "--time_based", f"--runtime={SECONDS}",
                     "--output-format=json",
                     f"--filename={connect_nvme(setup, address, DISK)}")
    rate: float = json.loads(report)["jobs"][0]["read"]["bw_bytes"]
    return rate / MIB


def works() -> Iterator[Work]:
    DISK.write_bytes(b"\1" * 32 * MIB)
    with contenders() as both:
        yield Work("iperf3 on IPoIB, connected mode", "MiB/s",
                   partial(tcp_on_ipoib, both.fabric),
                   [Peer("veth", tcp_on_veth, at_least=0.5)])
        with ipoib.crossed(*both.fabric.hosts) as (address, _):
            yield Work("fio on NVMe over RDMA, reads of 64 KiB", "MiB/s",
                       partial(nvme_reads, address),
                       [Peer("rxe", partial(nvme_reads, rxe.ADDRESS),
                             at_least=3)])
