# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Sends a MAD that no stock tool sends, through a user MAD device."""

import fcntl
import os
import select
import struct
from typing import Optional

from support.port import Port
from support.storage import umad_device

GET, SET = 1, 2
SUBNET, PERFORMANCE, BASEBOARD, DEVICE, APPLICATION = 1, 4, 5, 6, 0x2f

# From <rdma/ib_user_mad.h>
_REGISTER_AGENT, _ENABLE_PKEY = 0xc01c1b01, 0x1b03
_HEADER_SIZE = 64


def send_mad(port: Port, lid: int, mgmt_class: int, method: int,
             attribute: int, data: bytes = b"", modifier: int = 0,
             key: int = 0, pkey_index: int = 0,
             answered: bool = True) -> Optional[bytes]:
    """Returns the data of the answer, which must be a good one."""
    qp = int(mgmt_class != SUBNET)
    mad = struct.pack(">BBBB4xQH2xI", 1, mgmt_class, 1, method, 1, attribute,
                      modifier)
    if mgmt_class != APPLICATION:
        mad += struct.pack(">Q32x", key)
    start = _HEADER_SIZE + len(mad)

    with open(umad_device(port), "r+b", buffering=0) as device:
        fcntl.ioctl(device, _ENABLE_PKEY)
        agent = fcntl.ioctl(device, _REGISTER_AGENT, struct.pack(
            "20xBBB5x", qp, mgmt_class, 1))[:4]
        header = (agent + struct.pack("4xI8x", 30000 if answered else 200) +
                  struct.pack(">IIH26x", qp, 0x80010000 * qp, lid) +
                  struct.pack("H6x", pkey_index))
        os.write(device.fileno(), header + (mad + data).ljust(256, b"\0"))
        select.select([device], [], [])
        answer = os.read(device.fileno(), _HEADER_SIZE + 256)

    timed_out = any(answer[4:8])
    assert timed_out != answered
    if timed_out:
        return None
    assert answer[_HEADER_SIZE + 4:_HEADER_SIZE + 6] == b"\0\0", "its status"
    return answer[start:]
