# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the driver shows of itself, and who can use it."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from support.paths import TOP
from support.port import DEVICES
from support.manual import example
from support.process import attempt, run, wait_until
from support.command import scenario

TRACING = Path("/sys/kernel/tracing")


def rdma(*arguments):
    return json.loads(run("rdma", "-j", *arguments))


def test_identity(fabric):
    card = DEVICES / fabric.hosts[0].device
    assert (card / "hca_type").read_text() == "Weft\n"
    assert (card / "board_id").read_text() == "WEFT_1P\n"
    version = (card / "fw_ver").read_text().strip()
    assert version in run("weft", "--version").split()


def test_resources_are_shown_with_their_owner(fabric, spawn):
    program = spawn(*scenario("driver_objects", "one_of_each", fabric))
    qpn, pid = map(int, program.wait_for(r"qpn (\d+) pid (\d+)").groups())
    device = fabric.hosts[0].device

    def owned(kind):
        return [entry for entry in rdma("resource", "show", kind)
                if entry["ifname"] == device and entry.get("pid") == pid]

    (qp,) = owned("qp")
    assert (qp["lqpn"], qp["type"], qp["state"]) == (qpn, "RC", "RTS")
    assert [len(owned(kind)) for kind in ("cq", "mr", "srq")] == [1, 1, 1]
    details = run("rdma", "-dd", "resource", "show", "qp", "link",
                  f"{device}/1")
    assert re.search(r"type SMI state RTS.*\s+\w*sq_depth 128 ", details)

    program.kill()
    wait_until(lambda: not owned("qp") and not owned("mr"), "the clean-up")


def test_statistics_count_requests(fabric):
    def writes():
        link = f"{fabric.hosts[0].device}/1"
        return rdma("statistic", "show", "link", link)[0]["rx_write_requests"]

    before = writes()
    fabric.pair("ib_write_bw", "-F", "-n", 50, "-s", 64)
    assert writes() - before == 50


def test_tracepoints_follow_a_mad_and_a_qp(fabric):
    enable = TRACING / "events/weft/enable"
    (TRACING / "trace").write_text("")
    enable.write_text("1")
    try:
        fabric.hosts[1].run("smpquery", "nodeinfo", fabric.hosts[0].lid)
        run(*scenario("driver_guards", "the_kernels_opcode", fabric))
    finally:
        enable.write_text("0")

    trace = (TRACING / "trace").read_text()
    for event, fields in (
            ("post_send", r"qpn=0 position=\d+ opcode=2 length=256"),
            ("post_recv", r"qpn=0 position=\d+ length=296"),
            ("completion", "qpn=0 opcode=128 status=0 length=296"),
            ("doorbell", "qp=2 kick=[01]"),
            ("event", "type=0x1 "),
            ("cmd", r"opcode=0x28 number=\d+ err=0"),
            ("modify_qp", r"qpn=\d+ from=RTS to=SQD mask=0x1 err=0")):
        assert re.search(rf"weft_{event}: \S+ {fields}", trace), event


def test_rdma_core_takes_the_card_for_infiniband(fabric):
    script = f"""
        mount -t tmpfs none /run
        mkdir -p /run/udev/rules.d
        cp {TOP}/scripts/package/75-weft.rules /run/udev/rules.d
        udevadm test --action=change {DEVICES / fabric.hosts[0].device}"""

    assert re.search("^ *SYSTEMD_WANTS=.*rdma-load-modules@infiniband",
                     run("unshare", "--mount", "sh", "-ec", script), re.M)


@pytest.mark.disruptive
def test_a_card_in_a_network_namespace(fabric, spawn):
    inside = ("ip", "netns", "exec", "tenant")
    a, b = fabric.hosts
    mode = "rdma system set netns exclusive"
    # The mode changes only while there is no other namespace.
    wait_until(lambda: not attempt(*mode.split()).returncode, "exclusive mode")
    run("ip", "netns", "add", "tenant")
    try:
        run("rdma", "dev", "set", b.device, "netns", "tenant")
        assert run("ls", DEVICES).split() == [a.device]
        assert run(*inside, "ls", DEVICES).split() == [b.device]

        server = spawn(*inside, "ibping", "-S")
        lid = run(*inside, "cat", b.path / "lid").strip()
        server.wait_until(
            lambda: not attempt("ibping", "-c", 1, lid).returncode, "a ping")
        run(*inside, "driver_guards", "-s", "deregistering_under_a_receive",
            b.device, b.device)
        server.kill()
    finally:
        run("ip", "netns", "delete", "tenant")
        wait_until(lambda: not attempt("rdma", "system", "set", "netns",
                                       "shared").returncode, "shared mode")
    assert b.state == "ACTIVE"


@pytest.mark.disruptive
@pytest.mark.local_slot("the doctor asks a local fabric")
@pytest.mark.kernel_log(
    r"ib0: multicast join failed for \S+, status -\d+",
    # IPoIB has one folder there for the interfaces of all namespaces.
    r"debugfs: File 'ib0_(?:mcg|path)' in directory 'ipoib' already present!",
    r"debugfs: 'ib0_(?:mcg|path)' already exists in 'ipoib'")
def test_the_manuals_namespaces(fabric, tmp_path):
    """With opensm left running, the slip that a reader is likely to make."""
    def follow(*lines):
        run("bash", "-ec", "\n".join(['sudo() { "$@"; }', *lines]),
            env={"OSM_CACHE_DIR": str(tmp_path), "OSM_TMP_DIR": str(tmp_path)})

    def set_mode(mode):
        wait_until(lambda: not attempt("rdma", "system", "set", "netns",
                                       mode).returncode, f"{mode} mode")

    *move, manage = example("driver.md", "sudo rdma system").splitlines()
    inside = "ip", "netns", "exec", "tenant0"
    assert "subnet manager" not in run("weft", "status")
    set_mode("exclusive")  # earlier tests' namespaces take a while to go
    try:
        follow(*move)
        assert "No subnet manager answers" in run("weft", "status")
        for where in (), inside:
            assert "no subnet manager answers" in attempt(
                *where, "weft", "doctor").stdout
        fabric.sm.kill()

        follow(manage)
        wait_until(lambda: not attempt(*inside, "ping", "-nc1", "-W1",
                                       "192.0.2.11").returncode, "a ping")
        assert "subnet manager" not in run("weft", "status")
    finally:
        for pid in attempt("ip", "netns", "pids", "tenant0").stdout.split():
            os.kill(int(pid), signal.SIGKILL)
        attempt("rmmod", "ib_ipoib")
        for name in "tenant0", "tenant1":
            attempt("ip", "netns", "delete", name)
        set_mode("shared")
