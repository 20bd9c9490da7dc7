# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Writes between two hosts, on the real CPU, beside memcpy and rxe."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Iterator

from bench import Peer, Work
from bench.bench_bandwidth import memcpy
from bench.bench_native import rings
from bench.bench_run import BANDWIDTH, RATE, perftest_column, writes
from support.perftest import calibrated
from support.process import run
from support.trial import RxeTrial

IN_GUEST = False
SMALL = 1_000_000
MANY = 19_200_000  # so that each of 10,000 QPs goes round its ring often


def on_rxe() -> float:
    """Both ends are in one host, since hosts have no Ethernet between them."""
    program = "ib_write_bw -F -n 3000 --noPeak -d $DEVICE -x $GID"
    with tempfile.TemporaryDirectory() as folder:
        with RxeTrial(Path(folder)) as trial:
            trial.boot()
            trial.serve(program, "ss -Hltn | grep -q .")
            output = trial.on(0, f"{program} $SERVER")
    return perftest_column(output, BANDWIDTH)


def firmware_rate() -> float:
    return SMALL / float(run(*rings(8, SMALL, "--batch", 32))) / 1e6


def on_each_of(qps: int) -> float:
    """
    perftest looks at every QP after each poll of 16 completions. With few
    requests to a completion, that loop of its own would be what is measured.
    """
    return writes(RATE, f"-s 8 -t 128 -Q 64 -q {qps} -n {MANY // qps}")


def works() -> Iterator[Work]:
    yield Work("ib_write_bw between hosts, 64 KiB", "MiB/s",
               partial(writes, BANDWIDTH, "-n 200000"),
               [Peer("memcpy", memcpy, at_least=0.6),
                Peer("rxe", lambda: calibrated(on_rxe), at_least=10)])
    small = partial(writes, RATE, f"-s 8 -n {SMALL}")
    yield Work("ib_write_bw between hosts, 8 bytes", "M/s", small,
               [Peer("budget", lambda: 4, at_least=1),
                Peer("firmware", firmware_rate)])
    yield Work("the same among 32 hosts", "M/s", partial(small, "--hosts", 32),
               [Peer("2 hosts", small, at_least=0.8)])
    for qps in 100, 10_000:
        yield Work(f"the same on {qps:,} busy QPs", "M/s",
                   partial(on_each_of, qps),
                   [Peer("1 QP", partial(on_each_of, 1), at_least=0.8)])
