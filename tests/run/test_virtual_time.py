# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A run in virtual time is the same every time, with the model's times."""

import json
import os
import re
import signal

import pytest

from support import runs
from support.process import run

ROUNDS = int(os.environ.get("WEFT_ROUNDS", 2))


def pair(server, client):
    return ("--", "sh", "-ec",
            f"weft on host1 {server} >/dev/null & sleep 1; {client}; wait $!")


PINGPONG = pair("ibv_rc_pingpong -n 100", "ibv_rc_pingpong -n 100 host1")
PYTHON = """if True:
    import os, random, threading, time
    order, done = [], False
    def work(name):
        for _ in range(5):
            order.append(name)
            os.stat("/")
            time.sleep(random.random() / 1000)
    threads = [threading.Thread(target=work, args=(n,)) for n in "abc"]
    for thread in threads:
        thread.start()
    while len(order) < 15:
        pass
    print("".join(order), time.time(), id(order), hash("a"), os.getpid())
"""
LOSS = "weft-scenario 1\n" + "".join(
    f"0s fault drop host{host} --rate 1%\n" for host in range(4))
JOBS = {
    "pingpong": PINGPONG,
    "rping": pair("rping -s -C 10", "rping -c -a host1 -v -C 10"),
    "ib_write_lat": pair("ib_write_lat -n 50", "ib_write_lat -n 50 host1"),
    "threads": ("--", "waiting"),
    "python": ("--", "python3", "-Bc", PYTHON),
    "mpi": ("--hosts", 4, "--scenario", "loss", "--", "mpirun.openmpi",
            "-n", 4, "allreduce"),
}


@pytest.fixture
def virtual(weft, home):
    def call(*arguments, status=0, **options):
        done = weft("run", "--virtual-time", "--report", "report.json",
                    *arguments, **options)
        assert done.returncode == status, done.stdout + done.stderr
        done.report = json.loads((home / "report.json").read_text())
        return done

    return call


def essence(done):
    return (done.stdout, done.stderr, done.report["digest"],
            done.report["virtual_ns"])


@pytest.mark.timeout(120 + 30 * ROUNDS)
@pytest.mark.parametrize("job", JOBS)
def test_a_job_repeats_beside_a_busy_loop(virtual, spawn, home, job):
    (home / "loss").write_text(LOSS)
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))

    quiet = [virtual(*JOBS[job]) for _ in range(ROUNDS // 2)]
    spawn(*one_cpu, "sh", "-c", "while :; do :; done")
    busy = [virtual(*JOBS[job], under=one_cpu) for _ in range(ROUNDS // 2)]

    assert quiet[0].stdout and quiet[0].report["repeatable"]
    assert len({essence(done) for done in quiet + busy}) == 1
    if job == "mpi":
        assert quiet[0].stdout.count("has the right sums") == 4


def test_another_seed_gives_other_numbers_and_orders(virtual):
    first, second = (virtual("--seed", seed, *JOBS["python"])
                     for seed in (1, 2))

    assert first.stdout.split()[0] != second.stdout.split()[0]
    assert first.stdout.split()[3] != second.stdout.split()[3]
    assert first.report["digest"] != second.report["digest"]


def test_idle_time_is_skipped_and_computing_takes_none(virtual):
    done = virtual("--", "bash", "-c", """
        date -u +%F; sleep 600; echo $SECONDS
        start=$EPOCHREALTIME; for ((i = 0; i < 20000; i++)); do :; done
        echo $((${EPOCHREALTIME/.} - ${start/.}))""")

    day, slept, computed_us = done.stdout.split()
    assert (day, slept) == ("2030-01-01", "600") and int(computed_us) < 2
    assert 600e9 < done.report["virtual_ns"] < 605e9


def test_no_program_sees_an_uptime_of_zero_seconds(virtual):
    """nfsd would take each client of that second for an expired one."""
    assert virtual("--", "cat", "/proc/uptime").stdout.startswith("1.")


@pytest.mark.parametrize("seed", range(4))
def test_no_host_asks_the_sa_too_early(virtual, seed):
    """IPoIB would ask again after 0.3 s, or after 2 s."""
    done = virtual("--hosts", 3, "--seed", seed, "--", "true")

    assert done.report["virtual_ns"] < 0.3e9


def test_a_hang_times_out_by_the_virtual_clock(virtual):
    done = virtual("--timeout", "5m", "--", "ibv_rc_pingpong", status=124)

    assert done.report["virtual_ns"] == 300e9


def test_perftest_shows_the_arithmetic(virtual):
    def result(*options):
        line = " ".join(options)
        return virtual(*pair(line, f"{line} host1")).stdout.splitlines()[-2]

    # A packet of 4096 bytes has 26 more; then a doorbell, a switch, a card
    # and two cables of 2 m.
    gbits = float(result("ib_write_bw -n 500 --report_gbits").split()[3])
    latency = float(result("ib_write_lat -n 50").split()[4])

    assert 0.98 < gbits / (100 * 4096 / 4122) <= 1
    assert latency == pytest.approx(0.2 + 0.13 + 0.6 + 0.02, rel=0.1)


def test_input_is_part_of_the_run(virtual):
    text = "".join(f"{number}\n" for number in range(50000))
    first, second = (virtual("--", "sh", "-c", "md5sum; date +%N", input=text)
                     for _ in range(2))

    assert first.stdout.split()[0] == run("md5sum", input=text).split()[0]
    assert essence(first) == essence(second)


def test_input_that_comes_late_is_not_lost(weft):
    late = ("sh", "-c", '{ echo one; sleep 1; echo two; } | "$@"', "sh")

    done = weft("run", "--virtual-time", "--no-sm", "--", "cat", under=late)

    assert (done.stdout, done.returncode) == ("one\ntwo\n", 0)


def test_verify_finds_where_runs_part(weft, home):
    same = weft("run", "--verify", "--", "sh", "-c", "echo x >>log; cat log")
    other = weft("run", "--verify", "--", "sh", "-c",
                 "ping -qc 1 host1; touch file; stat -c %y file")

    assert (same.returncode, same.stdout) == (0, "x\n")
    assert "both runs are the same" in same.stderr
    assert other.returncode == 125
    assert re.search(r"first run has, at [\d.]+ s: output.*\n.*second has",
                     other.stderr)


def test_discard_leaves_the_files_as_they_were(virtual, home):
    def files():
        return run("sh", "-c", "find old -ls; grep -r . old")

    run("sh", "-ec", "mkdir -p old/deep old/gone; echo 1 >old/a;"
        "echo 2 >old/deep/b; echo 3 >old/gone/c; ln -s a old/link",
        **runs.UNPRIVILEGED)
    before = files()

    done = virtual("--discard", "--", "sh", "-ec", """
        cd old; echo more >>link; chmod 600 a; rm -r gone; mv deep moved
        weft on host1 sh -c 'echo new >moved/new; ln a hard; mkdir -m 0 shut'
        find . -path ./shut -prune -o -printf '%p %y\\n' | sort
        cat hard moved/*; stat -c %a a; /bin/pwd
        touch /etc/refused 2>/dev/null || echo refused
    """, env={"TMPDIR": str(home)})

    assert done.stdout.splitlines() == [
        ". d", "./a f", "./hard f", "./link l", "./moved d", "./moved/b f",
        "./moved/new f", "1", "more", "2", "new", "600", f"{home}/old",
        "refused"]
    assert files() == before
    assert sorted(os.listdir(home)) == ["old", "report.json"]


def test_a_scenario_strikes_hosts_and_the_manager(virtual, home):
    (home / "faults").write_text("""weft-scenario 2
        1s sm reboot host2
        3s host stop host1
        5s host continue host1
        packet 1 at host1 --opcode 0  host reboot host1
        20s sm kill
        22s host break-card host2""")
    arguments = ("--hosts", 3, "--scenario", "faults", "--", "bash", "-c", """
        reach() { ping -qc 1 -W 0.1 host1 >/dev/null && echo up || echo down; }
        sleep 2; weft on host2 pgrep -c opensm; pgrep -c opensm
        sleep 2; reach; sleep 2; reach
        weft on host1 ibv_rc_pingpong >/dev/null 2>&1 & sleep 1
        ibv_rc_pingpong host1 2>&1 | grep -o 'retry counter exceeded'
        sleep $((21 - SECONDS)); reach; weft on host2 pgrep -c opensm
        sleep 2; weft on host2 dmesg | grep -q 'card stopped' &&
            echo broken""")

    first, second = virtual(*arguments), virtual(*arguments)

    assert first.stdout.splitlines() == [
        "1", "0", "down", "up", "retry counter exceeded", "up", "0", "broken"]
    assert essence(first) == essence(second)


def test_a_capture_changes_nothing(virtual, home):
    plain = virtual(*PINGPONG)
    captured = virtual("--capture", "packets", *PINGPONG)

    assert essence(plain) == essence(captured)
    times = run("tshark", "-r", home / "packets/host1.pcap", "-Y",
                "infiniband.bth.opcode == 17", "-T", "fields", "-e",
                "frame.time_epoch").split()
    assert len(times) >= 200 and times[0].startswith("189345600")


@pytest.mark.parametrize("where", ["error", "1.1s"])
def test_gdb_while_the_cluster_stands_still(spawn, home, where):
    (home / "faults").write_text(
        "weft-scenario 2\npacket 9 at host1 --opcode 0x11  link down host1\n")
    stopped = spawn("weft", "run", "--stop-at", where, "--scenario", "faults",
                    *PINGPONG, **runs.UNPRIVILEGED)
    stopped.wait_for("look with")
    socket = re.search(r"WEFT_SOCKET=(\S+)", stopped.output)[1]

    for host in ("host0", "host1"):
        stack = run("weft", "on", host, "sh", "-c",
                    "gdb -batch -ex bt -p $(pidof ibv_rc_pingpong)", input="",
                    env={"WEFT_SOCKET": socket}, **runs.UNPRIVILEGED)
        assert "sched_yield" in stack
    os.kill(stopped.pid, signal.SIGINT)

    assert stopped.wait() == 125 and "Failed status" not in stopped.output


@pytest.mark.parametrize("arguments, words", [
    (("--stop-at", "soon"), "--stop-at must be"),
    (("--virtual-time", "--pace", 1), "needs no --pace"),
    (("--verify", "--cards", 2), "has one card"),
])
def test_bad_options(weft, arguments, words):
    done = weft("run", *arguments, "--", "true")

    assert done.returncode == 2 and words in done.stderr
