# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What every pytest suite has: deadlines, background programs, results."""

import os
import signal

import pytest

from support.process import Process

DEFAULT_TIMEOUT = 120


def pytest_addoption(parser):
    parser.addoption("--any-kernel", action="store_true",
                     help="run system tests whichever kernel they are for")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    marker = item.get_closest_marker("timeout")
    seconds = marker.args[0] if marker else DEFAULT_TIMEOUT

    def expire(*_):
        pytest.fail(f"still running after {seconds} s")

    signal.signal(signal.SIGALRM, expire)
    # It repeats, so that a clean-up which hangs is ended too.
    signal.setitimer(signal.ITIMER_REAL, seconds, 30)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


def pytest_runtest_logreport(report):
    """Tells scripts/test each outcome at once, in case the guest dies."""
    path = os.environ.get("WEFT_TEST_RESULTS")
    if path and (report.when == "call" or not report.passed):
        with open(path, "a") as results:
            print(report.outcome, report.nodeid, file=results)
    if path and report.failed:
        with open(f"{path}.log", "a") as log:
            print(f"==== {report.nodeid}", report.longreprtext,
                  *(text for _, text in report.sections), sep="\n", file=log)


@pytest.fixture
def spawn():
    """Starts programs in the background, and ends them with the test."""
    started = []

    def start(*command, **options):
        started.append(Process(*command, **options))
        return started[-1]

    yield start
    for process in reversed(started):
        process.kill()
