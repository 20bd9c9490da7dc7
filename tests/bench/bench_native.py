# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The firmware alone, through its rings: bandwidth and instructions."""

import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Iterator

from bench import Peer, Work
from support.paths import BUILD

IN_GUEST = False
MIB = 1 << 20
WRITES = 3200
BUSY_QPS = 10_000


def rings(*arguments: object) -> list[str]:
    return [f"{BUILD}/tests/bench/rings", *map(str, arguments)]


def bandwidth(*options: str) -> float:
    count = 2000
    seconds = float(subprocess.check_output(rings(MIB, count, *options)))
    return count * MIB / seconds / 1e6


def count_instructions(*arguments: object) -> int:
    with tempfile.NamedTemporaryFile() as profile:
        subprocess.run(["valgrind", "--quiet", "--tool=callgrind",
                        "--toggle-collect=rig_turn",
                        f"--callgrind-out-file={profile.name}",
                        *rings(*arguments)],
                       check=True, stdout=subprocess.DEVNULL)
        total = re.search(r"^totals: (\d+)", Path(profile.name).read_text(),
                          re.MULTILINE)
    assert total
    return int(total[1])


def instructions(*options: object, writes: int = WRITES) -> float:
    """Of the firmware, for one write. The difference leaves set-up out."""
    return (count_instructions(8, 2 * writes, *options) -
            count_instructions(8, writes, *options)) / writes


def per_hop() -> float:
    """A write is two packets: the request and its acknowledgement."""
    hops = 10
    further = instructions("--switches", 1 + hops) - instructions()
    return further / hops / 2


def budget(limit: int) -> list[Peer]:
    return [Peer("budget", lambda: limit, at_most=1)]


def works() -> Iterator[Work]:
    memcpy = partial(bandwidth, "--memcpy")
    yield Work("1 MiB writes, native", "MB/s", bandwidth,
               [Peer("memcpy", memcpy, at_least=0.85)])
    yield Work("1 MiB writes, native, with CRCs", "MB/s",
               partial(bandwidth, "--crc"),
               [Peer("memcpy", memcpy, at_least=0.2)])
    yield Work("One 8-byte write", "instr.", instructions, budget(1000),
               rounds=1)
    yield Work("One 8-byte write, of 32 posted together", "instr.",
               partial(instructions, "--batch", 32), budget(500), rounds=1)
    batched = partial(instructions, "--batch", 32, writes=32 * BUSY_QPS)
    yield Work(f"the same on {BUSY_QPS:,} QPs in turn", "instr.",
               partial(batched, "--busy-qps", BUSY_QPS),
               [Peer("one QP", batched, at_most=1.1)], rounds=1)
    yield Work("One 8-byte write beside 50,000 idle QPs", "instr.",
               partial(instructions, "--idle-qps", 50_000),
               [Peer("none idle", instructions, at_most=1.1)], rounds=1)
    yield Work("Each further switch, per packet", "instr.", per_hop,
               budget(100), rounds=1)
