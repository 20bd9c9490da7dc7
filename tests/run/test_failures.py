# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts that fail, runs that cannot start, and what is left of either."""

import json
import os
import re
import shutil
import signal

import pytest

from support import runs
from support.paths import BUILD, TOP
from support.process import wait_until

ROUNDS = int(os.environ.get("WEFT_ROUNDS", 5))


def lid(run, host):
    return int(run.on(host, "cat /sys/class/infiniband/*/ports/1/lid"), 16)


def states(run):
    return [host["state"] for host in
            json.loads(run.weft("host", "list", "--json"))["hosts"]]


def one_line(done, status=125):
    assert done.returncode == status, done.stderr
    assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def stream_writes(run):
    """From host0 to host1, until something fails."""
    options = ("ib_write_bw", "-F", "-s", 4096, "-t", 4, "-u", 12,
               "--run_infinitely", "-D", 1)
    server = run.start("host1", *options)
    server.wait_until(lambda: run.on("host1", "ss -Hltn"), "a listener")
    client = run.start("host0", *options, "host1")
    wait_for_traffic(run)
    return server, client


def wait_for_traffic(run):
    def sent():
        return int(run.on("host0", "cat /sys/class/infiniband/weft_0/ports/1/"
                          "counters/port_xmit_data"))

    before = sent()
    wait_until(lambda: sent() > before + (1 << 20), "traffic")


def test_a_killed_host_takes_its_link_down_and_can_reboot(cluster):
    run = cluster()
    before = lid(run, "host1")
    server, client = stream_writes(run)

    with server, client:
        run.weft("host", "kill", "host1")

        assert server.wait() == 125 and "host1 went down" in server.output
        client.wait_for("Failed status 12")
    assert states(run) == ["running", "off"]
    assert "Down" in run.weft("link", "show", "switch0:2")
    wait_until(lambda: "num:128" in run.on(
        "host0", "cat /run/opensm/*/opensm.log"), "the switch's trap")
    assert "is off" in one_line(run.attempt("on", "host1", "true"))

    run.weft("host", "reboot", "host1")

    assert lid(run, "host1") == before
    assert "1 received" in run.on("host1", "ping -c 1 host0")


def test_a_stopped_host_serves_rdma_but_no_mads(cluster):
    run = cluster()
    query = ("on", "host0", "smpquery", "-t", 200, "nodeinfo",
             lid(run, "host1"))
    server, client = stream_writes(run)

    with server, client:
        run.weft("host", "stop", "host1")

        assert states(run) == ["running", "stopped"]
        wait_for_traffic(run)
        assert run.attempt(*query).returncode
        run.weft("host", "continue", "host1")
        assert "Channel Adapter" in run.weft(*query)
        assert server.running and client.running


def test_a_stopped_manager_answers_once_it_continues(cluster):
    run = cluster()
    query = "on", "host1", "saquery", "-t", 500, "NodeRecord"

    run.weft("sm", "stop")

    wait_until(lambda: run.on("host0", "ps -C opensm -o state=") == "T\n",
               "a stopped opensm")
    assert run.attempt(*query).returncode
    assert "Channel Adapter" in run.weft("on", "host1", "smpquery", "nodeinfo",
                                         lid(run, "host0"))
    run.weft("sm", "continue")
    assert run.weft("on", "host1", "saquery").count("NodeRecord dump") == 3


def test_a_host_without_memory_fails_the_run(weft):
    done = weft("run", "--memory", "128M", "--report", "report.json", "--",
                "weft", "on", "host1", "python3", "-c",
                "[b'x' * 2 ** 20 + bytes(n) for n in range(500)]")

    assert done.returncode == 125
    assert "Kernel panic" in done.stderr
    assert re.search(r"^weft: host1 has run out of its 128 MiB.*--memory\n\Z",
                     done.stderr, re.M)
    assert json.load(open("report.json"))["status"] == 125


def test_a_panic_fails_the_run_with_its_log(cluster):
    run = cluster("--root", "--no-sm")
    run.on("host1", "echo last words >/dev/kmsg")
    hosts = json.loads(run.weft("host", "list", "--json"))["hosts"]

    os.kill(hosts[1]["pid"], signal.SIGILL)

    assert run.process.wait() == 125
    output = run.process.output
    assert "last words" in output and "Kernel panic" in output
    assert output.endswith("weft: the kernel of host1 has panicked\n")


def test_killing_the_commands_host_ends_the_run(weft):
    done = weft("run", "--no-sm", "--", "weft", "host", "kill", "host0")

    assert "host0 went down" in one_line(done)


def test_a_timeout_and_a_report(weft):
    late = weft("run", "--timeout", "1s", "--", "sleep", 100)
    done = weft("run", "--no-sm", "--seed", 9, "--report", "report.json", "--",
                "sh", "-c", "exit 3")

    assert "timed out" in one_line(late, 124)
    assert done.returncode == 3
    assert json.load(open("report.json")) == {"status": 3, "seed": 9}


@pytest.mark.parametrize("victim", ["run", "fabric"])
def test_nothing_is_left_after_kill_9(cluster, prefix, home, victim):
    run = cluster()
    run.weft("host", "stop", "host1")
    fabric = json.loads(run.weft("status", "--json"))["pid"]
    assert len(runs.processes(prefix)) >= 2 + 2 * 2

    os.kill(run.process.pid if victim == "run" else fabric, signal.SIGKILL)

    assert run.process.wait() == (-9 if victim == "run" else 125)
    wait_until(lambda: not runs.processes(prefix), "their end", timeout=10)
    assert not os.listdir(home)


@pytest.mark.timeout(60 + 10 * ROUNDS)
def test_runs_in_a_row_leave_nothing(weft, home):
    def own_files():
        return {entry.path for folder in ("/tmp", "/dev/shm", "/run", home)
                for entry in os.scandir(folder)
                if os.path.lexists(entry.path)
                and entry.stat(follow_symlinks=False).st_uid == runs.UID}

    before = own_files()
    for _ in range(ROUNDS):
        done = weft("run", "--", "sh", "-c", "ibstat; echo $WEFT_SOCKET")

        assert done.returncode == 0 and "State: Active" in done.stdout
        assert done.stdout.split()[-1] not in open("/proc/net/unix").read()
    assert own_files() <= before


@pytest.mark.parametrize("missing, cause", [
    ("linux", "host-missing"), ("providers", "host-provider")])
def test_a_missing_part_is_named(weft, prefix, home, missing, cause):
    shutil.copytree(prefix, home / "copy", ignore=lambda *_: [missing],
                    symlinks=True)
    env = {"PATH": f"{home}/copy/bin"}

    assert "'make host'" in one_line(weft("run", "--", "true", env=env))
    assert cause in weft("doctor", "--json", env=env).stdout


@pytest.mark.parametrize("under, cause, words", [
    (("prlimit", "--as=1000000000"), "host-memory", "ulimit -v"),
    (("/usr/bin/python3", TOP / "tests/run/confine.py", "--also", "seccomp",
      "--"), "host-sandbox", "forbids seccomp()"),
    (("unshare", "-m", "sh", "-c",
      'mount --bind /dev/null /usr/sbin/opensm && exec "$@"', "sh"),
     "opensm-missing", "install the opensm package"),
], ids=["memory", "host-sandbox", "opensm"])
def test_what_the_machine_lacks_is_named(weft, under, cause, words):
    if weft("--version", under=under, user=None).returncode:
        pytest.skip("hiding opensm takes root")

    assert words in one_line(weft("run", "--", "true", under=under, user=None))
    assert cause in weft("doctor", "--json", under=under, user=None).stdout


@pytest.mark.parametrize("arguments, status, words", [
    (("--memory", "12"), 2, "--memory must be a size"),
    (("--memory", "1T"), 2, "--memory must be a size"),
    (("--timeout", "soon"), 2, "--timeout must be a time"),
    (("--hosts", 0), 2, "--hosts must be a number from 1"),
    (("star:2", "--hosts", "host0,nobody"), 125, "nobody"),
    (("--scenario", "absent"), 125, "cannot read absent"),
    (("--scenario", "faults"), 125, "faults:2: no host is called 'host9'"),
    (("--report", "/proc/report"), 125, "cannot write /proc/report"),
])
def test_bad_options(weft, home, arguments, status, words):
    (home / "faults").write_text("weft-scenario 1\n9s host stop host9\n")

    done = weft("run", *arguments, "--", "echo", "ran")

    assert words in one_line(done, status)


def test_the_fabrics_process_under_the_sanitizers(weft, prefix, home):
    """The copy in the hosts has them too, and is left out."""
    shutil.copytree(prefix, home / "copy", symlinks=True)
    shutil.copy(BUILD / "san/bin/weft", home / "copy/bin")

    done = weft("run", "--", "sh", "-ec", f"""
        PATH='{prefix}/bin':$PATH
        weft host reboot host1; seq 100000 | weft on host1 tail -n 1
        weft top --count 1 >/dev/null; ping -qc 1 host1 >/dev/null
    """, env={"PATH": f"{home}/copy/bin:/usr/bin:/bin"})

    assert (done.stdout, done.stderr, done.returncode) == ("100000\n", "", 0)


def test_a_card_comes_back_under_the_others_traffic(cluster):
    run = cluster("--hosts", 3)
    server, client = stream_writes(run)

    with server, client:
        run.weft("host", "break-card", "host2")
        run.weft("card", "remove", "host2")
        assert run.on("host2", "ls /sys/class/infiniband") == ""
        run.weft("card", "add", "host2")

        wait_until(lambda: not run.attempt(
            "on", "host2", "ping", "-c", 1, "-W", 1, "host1").returncode, "IP")
        assert "PORT_ACTIVE" in run.on("host2", "ibv_devinfo")
        wait_for_traffic(run)
        assert server.running and client.running
