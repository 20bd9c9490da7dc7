# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Setting up the kernel's storage targets, and taking them down again."""

from contextlib import ExitStack
from pathlib import Path

from support import kernel
from support.port import Port
from support.process import run, wait_until

CONFIGFS = Path("/sys/kernel/config")
# For the end of a target's line: a login then takes few commands.
SHORT_SRP_QUEUES = ",ch_count=1,queue_size=8,max_cmd_per_lun=4,max_sect=128"
# Hosts "a" and "b" on a switch, with a TCA that serves the file {}
HOSTS_AND_DISK = """#weft: version=1
Switch 3 "switch"
[1] "a"[1] # 4xEDR
[2] "b"[1] # 4xEDR
[3] "disk"[1] # 4xEDR

Ca 1 "a"
[1] "switch"[1]

Ca 1 "b"
[1] "switch"[2]

#weft: disk="{}"
Ca 1 "disk"
[1] "switch"[3]
"""


class Setup(ExitStack):
    """Steps that are undone in reverse, as configfs demands."""

    def modules(self, *names: str) -> None:
        run("modprobe", "-a", *names)
        self.callback(run, "rmmod", *names)
        if CONFIGFS.exists() and not CONFIGFS.is_mount():
            run("mount", "-t", "configfs", "configfs", CONFIGFS)

    def folder(self, path: Path, **attributes: object) -> Path:
        path.mkdir()
        self.callback(path.rmdir)
        for name, value in attributes.items():
            (path / name).write_text(f"{value}\n")
        return path

    def link(self, path: Path, target: Path) -> None:
        path.symlink_to(target)
        self.callback(path.unlink)

    def mount(self, *arguments: object) -> None:
        run("mount", *arguments)
        self.callback(run, "umount", arguments[-1])


def serve_srp(setup: Setup, server: Port, client: Port, file: Path) -> None:
    """Offers a file through ib_srpt, which the debug kernel does not have."""
    def name(port: Port) -> str:
        return port.gid.split(":", 4)[4]

    Path("/etc/target").mkdir(exist_ok=True)  # or the target core complains
    setup.modules("ib_srpt", "target_core_file")
    root = CONFIGFS / "target"
    store = setup.folder(
        setup.folder(root / "core/fileio_0") / "disk",
        control=f"fd_dev_name={file},fd_dev_size={file.stat().st_size},"
        "fd_buffered_io=1", enable=1)
    port = setup.folder(setup.folder(root / "srpt") / name(server))
    group = setup.folder(port / "tpgt_1")
    lun = setup.folder(group / "lun/lun_0")
    setup.link(lun / "disk", store)
    rights = setup.folder(group / "acls" / name(client))
    setup.link(setup.folder(rights / "lun_0") / "disk", lun)
    (group / "enable").write_text("1")


def ready(disk: Path) -> Path:
    """The node appears a moment before the disk can be read."""
    def first_block() -> bytes:
        try:
            with disk.open("rb", buffering=0) as blocks:
                return blocks.read(512)
        except OSError:
            return b""

    wait_until(first_block, f"{disk} to be ready")
    return disk


def umad_device(port: Port) -> str:
    return next(f"/dev/infiniband/{path.name}"
                for path in Path("/sys/class/infiniband_mad").glob("umad*")
                if (path / "ibdev").read_text().strip() == port.device and
                int((path / "port").read_text()) == port.number)


def find_srp_target(client: Port) -> str:
    """Describes the subnet's one other SRP target, as ib_srp wants it."""
    # ib_srpt announces itself on every card, the client's included.
    itself = f"dgid={client.gid.replace(':', '')}"
    target, = wait_until(
        lambda: [line for line in run("ibsrpdm", "-c", "-d",
                                      umad_device(client)).splitlines()
                 if itself not in line], "the SA to know of the target")
    return target


def add_srp_target(client: Port, target: str) -> Path:
    """Logs in, and returns the disk."""
    kernel.write(Path("/sys/class/infiniband_srp",
                      f"srp-{client.device}-{client.number}", "add_target"),
                 target)
    return wait_until(lambda: next(Path("/dev").glob("sd?"), None), "the disk")


def load_srp(setup: Setup) -> None:
    run("modprobe", "sd_mod")
    setup.modules("ib_srp")


def log_in_srp(setup: Setup, client: Port) -> Path:
    """Finds the subnet's one other SRP target, and returns its disk."""
    load_srp(setup)
    return add_srp_target(client, find_srp_target(client))


def connect_nvme(setup: Setup, address: str, file: Path) -> Path:
    """Offers a file through NVMe over RDMA, connects, and returns the disk."""
    name = "nqn.2014-08.org.nvmexpress:weft-test"
    setup.modules("nvmet_rdma", "nvme_rdma")
    root = CONFIGFS / "nvmet"
    subsystem = setup.folder(root / "subsystems" / name, attr_allow_any_host=1)
    setup.folder(subsystem / "namespaces/1", device_path=file, buffered_io=1,
                 enable=1)
    port = setup.folder(root / "ports/1", addr_trtype="rdma",
                        addr_adrfam="ipv4", addr_traddr=address,
                        addr_trsvcid=4420)
    setup.link(port / "subsystems" / name, subsystem)

    run("nvme", "connect", "-t", "rdma", "-a", address, "-s", 4420, "-n", name)
    setup.callback(run, "nvme", "disconnect", "-n", name)
    return wait_until(lambda: next(Path("/dev").glob("nvme*n1"), None),
                      "the disk")
