# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The frame for tests of the weft command that need no module."""

import os
import tempfile

import pytest

from support.paths import BUILD
from support.process import attempt


@pytest.fixture(autouse=True)
def private_weft(monkeypatch):
    """`weft` is the build with sanitizers, and has a socket of its own."""
    flavour = os.environ.get("WEFT_TEST_FLAVOUR", "san")
    monkeypatch.setenv("PATH", f"{BUILD}/{flavour}/bin:{os.environ['PATH']}")
    # A finding must not pass for an ordinary error exit.
    monkeypatch.setenv("ASAN_OPTIONS", "exitcode=99")
    monkeypatch.setenv("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")
    # Not under tmp_path, which can be too long for a socket's address.
    with tempfile.TemporaryDirectory() as directory:
        monkeypatch.setenv("WEFT_SOCKET", f"{directory}/control")
        yield


@pytest.fixture
def weft():
    """Runs weft, and returns its returncode, stdout and stderr."""
    def call(*arguments, **options):
        done = attempt("weft", *arguments, **options)
        assert 0 <= done.returncode < 99, f"weft crashed:\n{done.stderr}"
        return done

    return call
