# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""I/O on a block device."""

import mmap
import os
from pathlib import Path


def direct(disk: Path, offset: int, size: int = 0, data: bytes = b"") -> bytes:
    """Reads or writes past the page cache."""
    fd = os.open(disk, os.O_DIRECT | (os.O_WRONLY if data else os.O_RDONLY))
    try:
        with mmap.mmap(-1, size or len(data)) as buffer:
            if data:
                buffer[:] = data
            done = (os.pwritev if data else os.preadv)(fd, [buffer], offset)
            return buffer[:done]
    finally:
        os.close(fd)
