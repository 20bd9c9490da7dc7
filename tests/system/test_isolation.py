# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a user who is not root can do to other users, and to the host."""

import os
from pathlib import Path

import pytest

from support.command import as_nobody, scenario
from support.process import run

pytestmark = pytest.mark.debug
ROUNDS = int(os.environ.get("WEFT_ROUNDS", 3))


def careless(name, fabric):
    return as_nobody(*scenario("careless_user", name, fabric),
                     *(host.device for host in fabric.hosts))


def assert_cards_run(fabric):
    assert [(card["state"], card["dma_errors"])
            for card in fabric.status()["cards"]] == [("running", 0)] * 2


def test_the_keys_of_others_are_of_no_use(fabric):
    run(*careless("the_keys_of_others", fabric))
    run(*as_nobody(*scenario("driver_guards", "the_kernels_opcode", fabric)))
    assert_cards_run(fabric)


def test_a_qp_can_always_leave_its_groups(fabric):
    run(*careless("one_group_with_two_lids", fabric))
    assert_cards_run(fabric)


@pytest.mark.timeout(60 + 20 * ROUNDS)
def test_scribbling_harms_nobody_else(fabric, record):
    def count(name):
        return sum(int(host.read(f"hw_counters/{name}"))
                   for host in fabric.hosts)

    names = "error_completions", "drop_access_error"
    before = [count(name) for name in names]
    run(*careless("scribbling", fabric), timeout=40 + 20 * ROUNDS)
    met = {name: count(name) - old for name, old in zip(names, before)}
    record(met)
    assert met["error_completions"] > ROUNDS
    assert_cards_run(fabric)


def test_locked_memory_limits_a_user(fabric):
    run(*as_nobody(*scenario("driver_objects", "locked_memory", fabric)))


def test_the_rdma_cgroup_limits_objects(fabric):
    root = Path("/sys/fs/cgroup")
    group = root / "limited"
    (root / "cgroup.subtree_control").write_text("+rdma")
    group.mkdir()
    device = fabric.hosts[0].device
    (group / "rdma.max").write_text(f"{device} hca_object=10")
    run("sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh",
        *as_nobody(*scenario("driver_objects", "cgroup_limit", fabric)))
    assert (f"{device} hca_handle=0 hca_object=0"
            in (group / "rdma.current").read_text())
    # Linux 6.12 corrupts a list if a group is removed with a limit set.
    (group / "rdma.max").write_text(f"{device} hca_object=max")
    group.rmdir()


@pytest.mark.disruptive
def test_deregistered_memory_is_left_alone(fabric):
    a, b = fabric.hosts
    # Packets are then on their way at every moment, and some of them twice.
    run("weft", "fault", "delay", a, "50ms")
    run("weft", "fault", "duplicate", b, "--rate", "2%")
    run(*as_nobody("deregistering", a.device, b.device))
    assert_cards_run(fabric)
