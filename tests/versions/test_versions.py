# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Other kernels, releases of rdma-core and Debian, and architectures."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.manual import example
from support.paths import BUILD, TOP
from support.process import run

PATIENCE = 3600  # the first run fetches and builds much
GUEST = TOP / "scripts/guest"
MAKE = "make", "-C", TOP, f"-j{os.cpu_count()}", "WERROR=1"
CORE = ("tests/system/test_first_fabric.py", "tests/system/test_driver.py",
        "tests/system/test_confinement.py", "tests/system/test_doctor.py",
        "tests/system/test_verbs.py::test_scenario",
        "tests/system/test_verbs.py::test_on_four_hosts",
        "tests/system/test_ipoib.py")

pytestmark = pytest.mark.timeout(PATIENCE)


def call(*command, **options):
    return run(*command, cwd=TOP, timeout=PATIENCE, **options)


def debian(suite):
    """Gives a function that runs commands there, with all that tests need."""
    def there(*command):
        return call("scripts/chroot", suite, *command)

    there("scripts/install-deps", "build", "guest", "bench", "test")
    return there


@pytest.fixture(scope="module")
def trixie():
    return debian("trixie")


def core_tests(there, kernel, *before):
    """What scripts/test does, but for its record of the outcomes."""
    output = there("scripts/guest", "--no-build", "--no-fabric", "--kernel",
                   kernel, "--timeout", 900, "--", "env", *before,
                   "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "python3", "-m",
                   "pytest", "--any-kernel", *CORE)
    assert int(re.search(r"(\d+) passed", output)[1]) > 100


def test_linux_6_1():
    there = call if "bookworm" in Path("/etc/os-release").read_text() else (
        debian("bookworm"))

    there(*MAKE, "KERNEL=6.1", "all", "programs")
    core_tests(there, "6.1")


@pytest.mark.parametrize("kernel", ["stock", "newest"])
def test_debian_13_with_rdma_core_56(trixie, kernel):
    assert ".56." in trixie("pkg-config", "--modversion", "libibverbs")

    trixie(*MAKE, f"KERNEL={kernel}", "all", "programs")
    core_tests(trixie, kernel)


def test_the_demo_and_a_ci_job_on_a_bare_debian_13(tmp_path):
    """In a new tree, which has only what these two install."""
    job = example("installing.md", '"$WEFT"')
    project = r"check:\n\tibstat >results/ports\n"

    output = call("scripts/chroot", "trixie", "sh", "-ec", f"""
        scripts/demo
        export WEFT=$PWD
        mkdir /project && cd /project && printf '{project}' >Makefile
        {job}
        cat results/ports
    """, env={"XDG_CACHE_HOME": str(tmp_path)})

    shutil.rmtree(tmp_path / "weft", ignore_errors=True)
    assert output.count("State: Active") == 2 + 2


def test_cross_compiling_for_arm64():
    """In a scratch tree, since libisal-dev:arm64 displaces the native one."""
    built = "aarch64-linux-gnu"
    make = example("installing.md", "make CROSS").strip().replace(
        "HEADERS", "$(scripts/kernel arm64)/build")

    output = call("scripts/chroot", "--scratch", "trixie", "sh", "-ec", rf"""
        dpkg --add-architecture arm64
        apt-get update
        apt-get install -y make xz-utils libelf1 gcc-{built} qemu-user \
            pkgconf:arm64 $(grep ^build scripts/lib/packages |
                            grep -o 'lib[a-z0-9]*-dev' | sed 's/$/:arm64/')
        {make} -j$(nproc) WERROR=1
        qemu-aarch64 build/{built}/bin/weft check fat-tree:4,2 --json
        ! qemu-aarch64 build/{built}/bin/weft up 2>&1
    """)

    for name in "bin/weft", "lib/libweft.so.1", "modules/host/ib_weft.ko":
        assert "AArch64" in run("readelf", "-h",
                                BUILD / "chroot/trixie" / built / name)
    assert "No weft_slot.ko: the local slot is x86-64 only" in output
    assert '"links": 16' in output
    assert "weft: the local slot is x86-64 only" in output


def test_the_newest_rdma_core(tmp_path):
    """The scenarios find each verb in its slot, or they would fail."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    prefix = tmp_path / "newest"
    call("micromamba", "create", "-y", "-p", prefix, "--override-channels",
         "-c", "conda-forge", "rdma-core")
    call(*MAKE, "all", "programs")
    source = "tests/versions/reg_mr_ex.c"
    flags = (f"-isystem{prefix}/include",
             *call("make", "-s", "print-BASE_CFLAGS").split())
    call("clang-tidy", "--quiet", source, "--", *flags)
    call("cc", "-o", tmp_path / "reg_mr_ex", source, *flags,
         *(f"tests/system/programs/lib/{name}.c"
           for name in ("end", "scenario", "want")),
         f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-libverbs")
    # Only libibverbs: the tools and their other libraries stay Debian's.
    (tmp_path / "libibverbs.so.1").symlink_to(prefix / "lib/libibverbs.so.1")

    output = call(GUEST, "--no-build", "--timeout", 600, input=f"""
        set -e
        LD_LIBRARY_PATH={prefix}/lib weft doctor
        {prefix}/bin/ibv_devinfo
        {tmp_path}/reg_mr_ex weft_0 weft_1
        weft down
        LD_LIBRARY_PATH={tmp_path} PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \\
            python3 -m pytest tests/system/test_verbs.py::test_scenario
    """)

    assert output.count("PORT_ACTIVE") == 2
    assert "success: arrived" in output
    assert re.search(r"\b\d\d+ passed", output)
