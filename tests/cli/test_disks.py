# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What `weft up` says of a TCA's file that cannot be a disk."""

import os

import pytest


@pytest.mark.parametrize("make, error", [
    (lambda file: None, "no such file; make one with"),
    (lambda file: file.write_bytes(bytes(511)), "smaller than one block"),
    (os.mkfifo, "not a file or a block device"),
    (lambda file: file.write_bytes(bytes(512)), "in use by another TCA"),
])
def test_a_bad_disk_is_refused(weft, tmp_path, make, error):
    make(tmp_path / "disk")
    (tmp_path / "fabric").write_text(
        '#weft: version=1\n#weft: disk="disk"\nCa 1 "a"\n[1] "b"[1]\n\n'
        '#weft: disk="disk"\nCa 1 "b"\n[1] "a"[1]\n')
    done = weft("up", "--sim", tmp_path / "fabric")
    assert done.returncode == 1
    assert f"the disk {tmp_path}/disk: {error}" in done.stderr
