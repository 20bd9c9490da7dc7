# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Sends a MAD that no stock tool sends, through a user MAD device."""

import fcntl
import itertools
import os
import select
import struct
from contextlib import contextmanager
from typing import Callable, Iterator, Optional

from support.port import Port
from support.storage import umad_device

GET, SET, TRAP = 1, 2, 5
SUBNET, PERFORMANCE, BASEBOARD, DEVICE, APPLICATION = 1, 4, 5, 6, 0x2f

# From <rdma/ib_user_mad.h>
_REGISTER_AGENT, _ENABLE_PKEY = 0xc01c1b01, 0x1b03
_HEADER_SIZE = 64


def _mad(mgmt_class: int, method: int, attribute: int, modifier: int = 0,
         key: int = 0, base_version: int = 1) -> bytes:
    """All that comes before the data."""
    mad = struct.pack(">BBBB4xQH2xI", base_version, mgmt_class, 1, method, 1,
                      attribute, modifier)
    if mgmt_class != APPLICATION:
        mad += struct.pack(">Q32x", key)
    return mad


@contextmanager
def _agent(port: Port, lid: int, mgmt_class: int, timeout_ms: int,
           pkey_index: int = 0) -> Iterator[tuple[int, bytes]]:
    """Gives a descriptor, and the header of what is written to it."""
    qp = int(mgmt_class != SUBNET)
    with open(umad_device(port), "r+b", buffering=0) as device:
        fcntl.ioctl(device, _ENABLE_PKEY)
        agent = fcntl.ioctl(device, _REGISTER_AGENT, struct.pack(
            "20xBBB5x", qp, mgmt_class, 1))[:4]
        yield device.fileno(), (
            agent + struct.pack("4xI8x", timeout_ms) +
            struct.pack(">IIH26x", qp, 0x80010000 * qp, lid) +
            struct.pack("H6x", pkey_index))


@contextmanager
def flooding(port: Port, lid: int, mgmt_class: int, method: int,
             attribute: int,
             base_version: int = 1) -> Iterator[Callable[[int], None]]:
    """Gives a function that sends so many MADs, and waits for no answer."""
    mad = bytearray(_mad(mgmt_class, method, attribute,
                         base_version=base_version).ljust(256, b"\0"))
    ids = itertools.count(1)

    with _agent(port, lid, mgmt_class, 0) as (fd, header):
        def send(count: int) -> None:
            for tid in itertools.islice(ids, count):
                struct.pack_into(">Q", mad, 8, tid)
                os.write(fd, header + mad)

        yield send


def send_mad(port: Port, lid: int, mgmt_class: int, method: int,
             attribute: int, data: bytes = b"", modifier: int = 0,
             key: int = 0, pkey_index: int = 0,
             answered: bool = True) -> Optional[bytes]:
    """Returns the data of the answer, which must be a good one."""
    mad = _mad(mgmt_class, method, attribute, modifier, key)
    start = _HEADER_SIZE + len(mad)

    with _agent(port, lid, mgmt_class, 30000 if answered else 200,
                pkey_index) as (fd, header):
        os.write(fd, header + (mad + data).ljust(256, b"\0"))
        select.select([fd], [], [])
        answer = os.read(fd, _HEADER_SIZE + 256)

    timed_out = any(answer[4:8])
    assert timed_out != answered
    if timed_out:
        return None
    assert answer[_HEADER_SIZE + 4:_HEADER_SIZE + 6] == b"\0\0", "its status"
    return answer[start:]
