# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Get and Set of subnet attributes that no stock tool sets, by libibmad."""

import ctypes
import struct
from contextlib import contextmanager
from typing import Iterator

from support.port import Port

GUID_INFO = 0x14
PORT_INFO = 0x15
PKEY_TABLE = 0x16
_BY_LID, _BY_ROUTE = 0x01, 0x81  # the subnet's two classes

_mad = ctypes.CDLL("libibmad.so.5")
_mad.mad_rpc_open_port.restype = ctypes.c_void_p
_mad.smp_query_via.restype = ctypes.c_void_p
_mad.smp_set_via.restype = ctypes.c_void_p


@contextmanager
def edit(source: Port, lid: int, attribute: int,
         modifier: int = 0) -> Iterator[bytearray]:
    """
    Reads an attribute, and writes back what the caller made of it. LID 0 is
    the source itself, even if that is Down.
    """
    handle = ctypes.c_void_p(_mad.mad_rpc_open_port(
        source.device.encode(), source.number,
        ctypes.byref(ctypes.c_int(_BY_LID if lid else _BY_ROUTE)), 1))
    assert handle, f"cannot open {source}"
    # An ib_portid_t starts with its LID.
    target = ctypes.create_string_buffer(struct.pack("i", lid), 256)
    buffer = ctypes.create_string_buffer(64)
    arguments = (buffer, target, attribute, modifier, 5000, handle)
    try:
        assert _mad.smp_query_via(*arguments), "the Get failed"
        data = bytearray(buffer.raw)
        if attribute == PORT_INFO:
            data[32] &= 0xf0  # no change of the port's state
            data[33] = 0
        yield data
        buffer.raw = bytes(data)
        assert _mad.smp_set_via(*arguments), "the Set failed"
    finally:
        _mad.mad_rpc_close_port(handle)
