# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Installs Weft from its packages and from a clone, on a machine with systemd and
Debian's own kernel. The clone is of the last commit.
"""

import os
import platform
import re
from pathlib import Path

import pytest

from support.paths import BUILD, TOP
from support.process import run

PATIENCE = 3600  # the first run fetches much, and guests may take turns
BOOT_TIMEOUT = 600
HERE = Path(__file__).parent
SUITE = (os.environ.get("WEFT_SUITE") or
         platform.freedesktop_os_release()["VERSION_CODENAME"])
OUT = BUILD / "chroot" / SUITE / "packages"
CHECKS = re.findall(r"^check_(\w+)\(\)", (HERE / "inside").read_text(), re.M)

pytestmark = pytest.mark.timeout(PATIENCE)


@pytest.fixture(scope="module")
def image():
    for words in ((SUITE, HERE / "make-image", "prepare"),
                  ("--scratch", SUITE, HERE / "make-image", "make")):
        run(TOP / "scripts/chroot", *words, timeout=PATIENCE)


def boot(number):
    turns = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
                 "weft/one-guest")
    run(*(["flock", turns] if turns.exists() else []),
        "timeout", "-k", 5, BOOT_TIMEOUT, "qemu-system-x86_64", "-M", "q35",
        "-accel", "tcg,thread=multi", "-cpu", "qemu64", "-smp", 2, "-m", "2G",
        "-nodefaults", "-display", "none", "-no-reboot",
        "-kernel", "vmlinuz", "-initrd", "initrd", "-append",
        "root=/dev/vda console=ttyS0 panic=-1 mitigations=off "
        "cryptomgr.notests no_timer_check",
        "-drive", "file=disk,format=raw,if=virtio,cache=unsafe",
        "-virtfs", f"local,mount_tag=tests,path={HERE},security_model=none,"
        "readonly=on",
        "-serial", f"file:console-{number}",
        "-serial", f"file:checks-{number}",
        cwd=OUT, timeout=PATIENCE)
    return (OUT / f"checks-{number}").read_text(errors="replace")


@pytest.fixture(scope="module")
def outcomes(image):
    """Each check's outcome, and what it printed."""
    return {name: (outcome, text) for text, outcome, name in re.findall(
        r"(.*?)^(passed|failed) (\w+)$", boot(1) + boot(2), re.M | re.S)}


def test_lintian_finds_nothing(image):
    assert re.findall(r"^(?:[EW]:|lintian exited).*",
                      (OUT / "lintian").read_text(), re.M) == []


def test_dkms_builds_without_a_warning(image):
    log = (OUT / "dkms").read_text()

    assert "ib_weft.ko" in log
    assert not re.search(r"\bwarning:", log, re.I)


@pytest.mark.parametrize("name", CHECKS)
def test_machine(outcomes, name):
    outcome, text = outcomes[name]

    assert outcome == "passed", text


def test_the_kernel_did_not_complain(outcomes):
    for number in 1, 2:
        console = (OUT / f"console-{number}").read_text(errors="replace")
        assert not re.search(r"BUG:|WARNING:|I/O error", console)
