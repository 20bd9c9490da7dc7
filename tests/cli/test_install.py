# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What `make install` does short of a guest; tests/packages has the rest."""

import pytest

from support.paths import TOP
from support.process import run

MAKE = "make", "-C", TOP


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if path.is_symlink() or not path.is_dir()}


@pytest.mark.timeout(900)
def test_install_and_uninstall_under_a_staging_folder(tmp_path):
    stage = tmp_path / "a stage"
    make = *MAKE, f"DESTDIR={stage}", "PREFIX=/opt/weft"
    settings = stage / "etc/weft/weft.conf"

    run(*make, "install-tools", "install-dev", timeout=900)

    assert {"opt/weft/bin/weft", "opt/weft/share/man/man1/weft-up.1",
            "opt/weft/include/infiniband/weftdv.h"} < files(stage)
    assert run(stage / "opt/weft/bin/weft_rd_pingpong", "--help")
    driver = (stage / "etc/libibverbs.d/weft.driver").read_text().split()[1]
    provider, = stage.glob(f"{driver[1:]}-rdmav*.so")
    assert provider.resolve() == stage / "opt/weft/lib/libweft.so.1"
    assert "ExecStart=/opt/weft/bin/weft up" in (
        stage / "opt/weft/lib/systemd/system/weft.service").read_text()

    settings.write_text("TOPOLOGY=pair\n")
    run(*make, "install-tools")
    run(*make, "uninstall")

    assert files(stage) == {"etc/weft/weft.conf"}
    assert settings.read_text() == "TOPOLOGY=pair\n"
