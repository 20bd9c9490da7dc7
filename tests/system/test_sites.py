# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Verbs between the cards of two processes, over a TCP cable."""

import signal

import pytest

from support.network import make_key
from support.port import Traffic, run_pair, weft_ports
from support.process import wait_until

SIZE = 65536
COUNT = 10


@pytest.mark.disruptive
@pytest.mark.local_slot("starts a second firmware beside the first")
def test_verbs_cross_a_cable_that_comes_back(start_fabric, spawn, tmp_path):
    split = ("--sites", "a,b", "--key", make_key(tmp_path / "key"), "--site")
    fabric = start_fabric("star:2", attach=1, sm=False, options=(*split, "a"))
    fabric.manage()
    here, = fabric.hosts

    # The second time, the far site polls its connection.
    for spin in 0, 200:
        site = spawn("weft", "up", "star:2", *split, "b", "--spin", spin,
                     env={"WEFT_SOCKET": str(tmp_path / "control")})
        site.wait_for("The fabric is up")
        there, = (port for port in weft_ports() if port.device != here.device)
        there.wait_state("ACTIVE")
        traffic = Traffic(there)

        # -c checks the data.
        run_pair(there, here, "ibv_rc_pingpong", "-c", "-s", SIZE, "-n", COUNT)

        assert min(traffic.received, traffic.sent) > COUNT * SIZE
        site.kill(signal.SIGTERM)
        assert site.popen.returncode == 0, site.output
        wait_until(lambda: fabric.status()["links_up"] == 1, "a pulled cable")

    assert not fabric.status()["drops"]["bad_icrc"]
