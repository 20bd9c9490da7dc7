# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Command lines for the test programs."""

from support.fabric import Fabric
from support.process import run


def scenario(program: str, name: str, fabric: Fabric) -> list[object]:
    """One scenario of a program, on all of the fabric's cards."""
    return [program, "-s", name, *(host.device for host in fabric.hosts)]


def as_nobody(*command: object) -> list[object]:
    """A command for a user with no rights but to the verbs devices."""
    # On a real system, rdma-core's udev rules do this.
    run("sh", "-c", "chmod 666 /dev/infiniband/uverbs*")
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
            *command]
